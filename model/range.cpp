#include "model/range.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace warpwise {
namespace {

// Widths in log(time) that held four measured launches in five. Independent causes add in quadrature.
constexpr double at_a_hard_limit = 0.24;  // one well-understood resource all but fills the time
constexpr double otherwise = 0.33;
constexpr double on_sampled_loops = 0.25;
constexpr double without_machine_code = 0.35;
constexpr double on_unknown_data = 0.25;
constexpr double on_unmeasured_gpu = 0.4;
// What the model leaves out mostly slows a kernel down.
constexpr double share_above = 0.7;

bool is_calibrated(const Gpu& gpu) {
  const auto origin = gpu.origins.find("timing.dram.queue_cycles");
  return origin != gpu.origins.end() &&
         (origin->second.origin == Origin::Measured || origin->second.origin == Origin::Fitted);
}

}  // namespace

void set_range(const Workload& workload, const Gpu& gpu, Prediction& prediction) {
  const Bound& largest = prediction.bounds.front();
  const bool understood = largest.name == "dram" || largest.name == "dispatch" || largest.name == "shared" ||
                          largest.name == "l1";
  const bool hard_limit = understood && largest.time_us > 0.85 * prediction.time_us;
  double width = hard_limit ? at_a_hard_limit : otherwise;
  const std::vector<Doubt>& doubts = workload.samples.front().trace.doubts;
  if (std::ranges::count(doubts, Doubt::Kind::IrregularLoop, &Doubt::kind) > 0)
    width = std::hypot(width, on_sampled_loops);
  if (workload.program->level != Level::Sass && !hard_limit) width = std::hypot(width, without_machine_code);
  if (workload.rests_on_unknown_data) width = std::hypot(width, on_unknown_data);
  if (!is_calibrated(gpu)) {
    width = std::hypot(width, on_unmeasured_gpu);
    prediction.assumptions.push_back(
        fmt::format("{} has not been calibrated: its timing rests on documented, published, inherited and "
                    "assumed values (see `warpwise gpus {}`).",
                    gpu.name, gpu.id));
  }
  prediction.time_low_us = prediction.time_us * std::exp(-(1 - share_above) * width);
  prediction.time_high_us = prediction.time_us * std::exp(share_above * width);
}

}  // namespace warpwise
