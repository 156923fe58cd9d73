// The time of each event of a program, given what the events before it left in L2.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "jobs/program/code_history.hpp"
#include "jobs/program/launch_times.hpp"
#include "model/libraries/price.hpp"

namespace warpwise::inline jobs {

struct CallOutcome {
  LibraryTime time;
  std::string why_no_time;  // empty if there is one
};

struct EventTime {
  double time_us = 0;
  double l2_share = 0;                     // see TimeByL2::warm_share
  const LaunchOutcome* outcome = nullptr;  // of a launch
  bool has_time = false;
  const CallOutcome* call = nullptr;  // of a library's call
  bool is_approximate = false;        // see KnownLaunch
};

class EventTimes {
 public:
  EventTimes(const Gpu& gpu, LaunchProgress progress)
      : gpu_(gpu), l2_(gpu), code_(gpu), launches_(gpu, std::move(progress)) {}

  void add(ProgramEvent event) { events_.push_back(std::move(event)); }
  [[nodiscard]] const std::vector<ProgramEvent>& events() const { return events_; }
  ProgramKernels& kernels() { return launches_.kernels(); }
  [[nodiscard]] const Gpu& gpu() const { return gpu_; }

  // Times the events of each range, from its first up to but not including its second.
  void time(const std::vector<std::pair<std::size_t, std::size_t>>& ranges);
  [[nodiscard]] const EventTime& at(std::size_t event) const { return times_.at(event).value(); }

 private:
  [[nodiscard]] std::size_t lead_in_of(std::size_t first) const;
  L2Use use_data(const std::vector<TouchedRange>& touched);
  EventTime follow(const ProgramEvent& event);
  const CallOutcome& outcome_of(const LibraryShape& shape);
  std::optional<double> copy_us(const MemoryCopy& copy, const L2Use& use);

  Gpu gpu_;
  std::vector<ProgramEvent> events_;
  std::vector<std::optional<EventTime>> times_;
  L2History l2_;
  CodeHistory code_;
  std::size_t followed_ = 0;  // both are as this event finds them
  std::map<std::tuple<MemoryCopy::Kind, std::uint64_t, bool>, std::optional<double>> host_copies_;
  std::map<std::string, CallOutcome> calls_;  // by the text of the shape
  LaunchTimes launches_;
};

// When each event starts, if the host did nothing but make the calls and the GPU did one thing at a time.
class Schedule {
 public:
  explicit Schedule(const Gpu& gpu) : host_(gpu.timing.host) {}

  double start(const ProgramEvent& event, double time_us);
  [[nodiscard]] double end_us() const { return gpu_free_us_; }
  [[nodiscard]] double gap_us() const { return gap_us_; }

 private:
  HostTiming host_;
  double host_free_us_ = 0, gpu_free_us_ = 0, gap_us_ = 0;
  bool has_started_ = false, is_in_graph_ = false;
};

}  // namespace warpwise::inline jobs
