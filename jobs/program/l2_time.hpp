// A launch's time with what it finds in L2, from its times with a cold and with a warm one.
#pragma once

#include <vector>

#include "jobs/program/l2_history.hpp"
#include "model/prediction.hpp"

namespace warpwise::inline jobs {

// The least time in which L2 and DRAM move those bytes, as a copy does. With the launch itself.
double streaming_us(const L2Use& use, const Gpu& gpu);

// Of a launch that runs by itself.
struct LoneTime {
  double time_us = 0;
  std::vector<Bound> bounds;  // may be empty
};

class TimeByL2 {
 public:
  TimeByL2() = default;
  TimeByL2(const std::vector<TouchedRange>& touched, const LoneTime& cold, const LoneTime& warm,
           const Gpu& gpu);

  // Between a cold L2 (0) and one that its own last run left (1).
  [[nodiscard]] double warm_share(const L2Use& use) const;
  [[nodiscard]] double time_us(const L2Use& use, const Gpu& gpu) const;
  // Of that time: 1 if only DRAM and the link between L2's partitions limit the launch.
  [[nodiscard]] double memory_share(const L2Use& use, const Gpu& gpu) const;

 private:
  struct Parts {
    double missed_share = 0, far_bytes = 0, written_back_bytes = 0;
    double more_dram_us = 0;  // than a stream of its lines takes: they are scattered, or fetched again
    double other_us = 0;      // if the way to DRAM never limited it
  };

  [[nodiscard]] Parts parts_of(const LoneTime& lone, const L2Use& use, const Gpu& gpu) const;
  [[nodiscard]] double memory_us(const L2Use& use, double more_dram_us, const Gpu& gpu) const;

  bool has_time_ = false;
  double moved_share_ = 1;   // of its lines' bytes: it may want few of their sectors
  double miss_wait_us_ = 0;  // that its critical path is longer if all of its reads miss
  Parts cold_, warm_;
};

}  // namespace warpwise::inline jobs
