// Pairs the times that the GPU reports, late and in its own order, with one process's events.
#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "frontends/recording/wire.hpp"
#include "jobs/record/event_log.hpp"

namespace warpwise::inline jobs {

class Measurements {
 public:
  explicit Measurements(EventLog& log) : log_(log) {}

  // The call made the event of that number. `launch` is null for other events.
  void expect(std::uint32_t correlation, std::size_t event, const SharedLaunch& launch);
  void add(const wire::Copy& copy) { addresses_[copy.correlation] = copy; }
  void add(const wire::Activity& activity, std::string_view symbol);

  // Writes the copies, and the kernels that ran though no launch of them was seen.
  void finish();

 private:
  struct Expected {
    std::size_t event = 0;
    SharedLaunch launch;
  };
  bool pair(const wire::Activity& activity, std::string_view symbol);
  [[nodiscard]] MemoryCopy copy_of(const wire::Activity& activity) const;

  EventLog& log_;
  std::map<std::uint32_t, std::size_t> first_events_;
  std::map<std::uint32_t, std::list<Expected>> expected_;
  std::map<std::uint64_t, wire::Copy> addresses_;
  std::vector<std::pair<wire::Activity, std::string>> unpaired_;
};

}  // namespace warpwise::inline jobs
