// Writes events in the program's order, while their data is still being cut down on other threads.
#pragma once

#include <deque>
#include <future>
#include <set>
#include <string>

#include "frontends/recording/folder.hpp"
#include "jobs/record/record.hpp"

namespace warpwise::inline jobs {

class EventLog {
 public:
  EventLog(const std::string& folder, const std::string& program) : writer_(folder, program) {}

  // Returns the event's number. With a `launch`, the event is that once it is ready.
  std::size_t add(ProgramEvent event, std::shared_future<SharedLaunch> launch = {});

  // As RecordingWriter's. Only launches are measured late.
  void insert(std::size_t before, const ProgramEvent& event);
  void set_measured(std::size_t launch, const MeasuredSpan& span);

  [[nodiscard]] std::size_t size() const { return size_; }
  void note(const std::string& sentence);  // once
  MeasuredSpan span_of(std::uint64_t start_ns, std::uint64_t end_ns);
  RecordingWriter& writer() { return writer_; }

  void write_what_is_ready();
  void write_all();                            // may throw as check_interrupt does
  void write_all_at_once();                    // launches that are not ready have no data
  [[nodiscard]] RecordResult summary() const;  // of what has been written

 private:
  struct Waiting {
    ProgramEvent event;
    std::shared_future<SharedLaunch> launch;
  };
  void write_first();
  void count(const ProgramEvent& event);

  RecordingWriter writer_;
  std::deque<Waiting> waiting_;
  std::size_t size_ = 0;
  RecordResult summary_;
  std::set<std::string, std::less<>> kernels_;
  std::vector<ProgramEvent> with_data_;
  std::optional<std::uint64_t> first_ns_;
};

}  // namespace warpwise::inline jobs
