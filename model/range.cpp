#include "model/range.hpp"

#include <fmt/core.h>

#include <cmath>

namespace warpwise {
namespace {

// Half-widths in log(time) that hold four launches in five; independent causes add in quadrature.
constexpr double at_a_hard_limit = 0.06;  // DRAM or dispatch all but fills the time
constexpr double otherwise = 0.15;
constexpr double without_machine_code = 0.15;
constexpr double on_unknown_data = 0.15;
constexpr double on_unmeasured_gpu = 0.2;

bool is_calibrated(const Gpu& gpu) {
  const auto origin = gpu.origins.find("timing.dram.queue_cycles");
  return origin != gpu.origins.end() &&
         (origin->second.origin == Origin::Measured || origin->second.origin == Origin::Fitted);
}

}  // namespace

void set_range(const Workload& workload, const Gpu& gpu, Prediction& prediction) {
  const Bound& largest = prediction.bounds.front();
  const bool hard_limit =
      (largest.name == "dram" || largest.name == "dispatch") && largest.time_us > 0.85 * prediction.time_us;
  double width = hard_limit ? at_a_hard_limit : otherwise;
  if (workload.program->level != Level::Sass && !hard_limit) width = std::hypot(width, without_machine_code);
  if (workload.rests_on_unknown_data) width = std::hypot(width, on_unknown_data);
  if (!is_calibrated(gpu)) {
    width = std::hypot(width, on_unmeasured_gpu);
    prediction.assumptions.push_back(
        fmt::format("{} has not been calibrated: its timing rests on documented, published, inherited and "
                    "assumed values (see `warpwise gpus {}`).",
                    gpu.name, gpu.id));
  }
  prediction.time_low_us = prediction.time_us * std::exp(-width);
  prediction.time_high_us = prediction.time_us * std::exp(width);
}

}  // namespace warpwise
