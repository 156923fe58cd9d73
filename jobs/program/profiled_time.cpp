#include "jobs/program/profiled_time.hpp"

#include <algorithm>
#include <cmath>

namespace warpwise::inline jobs {

// Recordings differ from such a graph in two ways. A short launch is listed without the start of its period,
// unless dispatch fills that. A longer one that uses every SM takes a little more, for a cause that is not
// known.
double profiled_us(double time_us, double blocks, const Gpu& gpu) {
  constexpr double short_launch_factor = 3;  // against the cost of any launch
  constexpr double program_launch_us = 0.45;
  const LaunchTiming& launch = gpu.timing.launch;
  if (time_us <= launch.dispatch_lead_us) return time_us;
  const double dispatch_us = blocks * launch.block_dispatch_ns / 1000;
  const double left_out_us =
      std::clamp(2 * launch.dispatch_lead_us - dispatch_us, 0.0, launch.dispatch_lead_us);
  const double added_us = program_launch_us * std::min(1.0, blocks / std::max(1U, gpu.device.sm_count));
  const double shortness = std::pow(std::min(1.0, short_launch_factor * launch.graph_us / time_us), 2);
  return time_us + std::lerp(added_us, -left_out_us, shortness);
}

}  // namespace warpwise::inline jobs
