// The times of a program's launches. Those that must take the same time are predicted once.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "jobs/program/kernels.hpp"
#include "jobs/program/l2_time.hpp"
#include "jobs/program/launch_groups.hpp"
#include "jobs/program/launch_series.hpp"
#include "jobs/program/program.hpp"
#include "jobs/program/workers.hpp"
#include "model/prediction.hpp"

namespace warpwise::inline jobs {

struct LaunchOutcome {
  SharedLaunch launch;      // the first of those that are alike
  std::string why_no_time;  // empty if there is one
  double cold_us = 0, warm_us = 0;
  CodeFetch code;
  double low_share = 1, high_share = 1;  // the range, over the time
  std::string cold_bottleneck, warm_bottleneck;
  double occupancy_percent = 0;
  double elapsed_ms = 0;  // of its thread's own time, to run the sample and the model
  std::vector<std::string> assumptions;
  std::vector<TouchedRange> touched;  // by `launch`
  TimeByL2 by_l2;
};

struct KnownLaunch {
  const LaunchOutcome* outcome = nullptr;
  std::vector<TouchedRange> touched;  // at this launch's own addresses
  bool is_approximate = false;        // the outcome is a neighbour's in a long series
};

// The launches must outlive it.
class LaunchTimes {
 public:
  LaunchTimes(const Gpu& gpu, LaunchProgress progress) : kernels_(gpu), progress_(std::move(progress)) {}

  ProgramKernels& kernels() { return kernels_; }
  void predict_all(std::span<const SharedLaunch> launches);
  // Null unless this launch, or one like it, has been predicted.
  const KnownLaunch* find(const KernelLaunch& launch);

 private:
  struct KernelTimes {
    std::optional<LaunchGroups> groups;
    std::shared_future<void> grouping;                        // the latest task that adds to them
    std::vector<std::shared_future<LaunchOutcome>> outcomes;  // of each group; empty unless it is predicted
    LaunchSeries series;                                      // of the groups
  };

  // Null if it cannot be read.
  std::shared_ptr<const Program> program_of(const KernelLaunch& launch);
  // One round of the predictions that the kernels' series ask for. False if they ask for none.
  bool predict_wanted(std::span<KernelTimes* const> kernels);
  template <class Future>
  void wait_for(const std::vector<Future>& futures, std::size_t later);

  ProgramKernels kernels_;
  LaunchProgress progress_;
  std::size_t done_ = 0;
  std::map<std::string, KernelTimes> by_kernel_;
  std::unordered_map<const KernelLaunch*, KnownLaunch> known_;
  Workers workers_;  // last, so that they stop before what they use goes
};

}  // namespace warpwise::inline jobs
