// From waves to the whole launch: full waves, the tail, uneven blocks, dispatch and the launch itself.
#pragma once

#include <vector>

#include "model/prediction.hpp"
#include "model/wave.hpp"

namespace warpwise::inline model {

struct LaunchTime {
  double time_us = 0;
  double clock_mhz = 0;
  std::vector<Bound> bounds;  // largest first
  CodeFetch code;
  Wave wave;  // a full one
  Resource busiest = Resource::Issue;
  double utilisation = 0;  // of the busiest resource
  double mean_warps_per_sm = 0;
};

LaunchTime time_launch(const LaunchFacts& facts, const BlockMix& mix);

}  // namespace warpwise::inline model
