// The conversation with the recorder in one process of the program.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "jobs/record/data_keeper.hpp"
#include "jobs/record/inbox.hpp"
#include "jobs/record/measurements.hpp"
#include "jobs/record/recorded_code.hpp"
#include "support/descriptor.hpp"

namespace warpwise::inline jobs {

// What all of a program's processes share.
struct RecordSession {
  std::string device, failure;
  EarlyCode early_code;
  std::optional<DataKeeper> keeper;  // empty until the device is known, and if warpwise has none like it
  EventLog log;
};

class RecordedProcess {
 public:
  RecordedProcess(int socket, RecordSession& session)
      : socket_(socket), inbox_(socket), session_(session), measurements_(session.log) {}

  [[nodiscard]] int socket() const { return socket_.get(); }
  // Deals with the messages that have come, at least one. False if the process has gone.
  bool serve();
  void finish() { measurements_.finish(); }

 private:
  void take(const wire::Message& message);
  void take_device(std::string_view body);
  void prepare(std::string_view body);
  void take_launch(std::string_view body);
  void add_event(const wire::Call& call, ProgramEvent event);
  MemoryRead read_memory(std::uint64_t address, const std::string& variable, std::uint64_t bytes);

  Descriptor socket_;
  Inbox inbox_;
  RecordSession& session_;
  RecordedCode code_;
  Measurements measurements_;
  std::map<std::string, std::deque<KeptLaunch>, std::less<>> prepared_;  // by the body of the message
};

}  // namespace warpwise::inline jobs
