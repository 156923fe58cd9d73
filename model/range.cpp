#include "model/range.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string_view>

#include "hwdb/derived.hpp"

namespace warpwise::inline model {
namespace {

// Of the time, from which a cause counts.
constexpr double hard_limit_share = 0.85, waiting_share = 0.55, cache_share = 0.7;
constexpr double unseen_work_factor = 4;  // on the upper end, where work may have been missed altogether
// What the model leaves out mostly slows a kernel down.
constexpr double share_above = 0.58;

bool is_calibrated(const Gpu& gpu) {
  const auto origin = gpu.origins.find("timing.dram.queue_cycles");
  return origin != gpu.origins.end() &&
         (origin->second.origin == Origin::Measured || origin->second.origin == Origin::Fitted);
}

double mean_instructions(const Workload& workload) {
  double total = 0;
  for (const CountedBlock& block : workload.work_map) total += block.weight * block.instructions;
  return total / static_cast<double>(workload.launch.grid.count());
}

bool has_uneven_blocks(const Workload& workload, double mean) {
  return std::ranges::any_of(workload.work_map,
                             [&](const CountedBlock& block) { return block.instructions > 1.5 * mean; });
}

// Whether several blocks, each with many times the mean work, hold most of it.
bool has_few_heavy_blocks(const Workload& workload, double mean) {
  constexpr double heavy_ratio = 20;
  double heavy_work = 0, heavy_blocks = 0;
  for (const CountedBlock& block : workload.work_map) {
    if (block.instructions < heavy_ratio * mean) continue;
    heavy_work += block.weight * block.instructions;
    heavy_blocks += block.weight;
  }
  return heavy_blocks >= 3 && 2 * heavy_work > mean * static_cast<double>(workload.launch.grid.count());
}

bool any_sample_assumes(const Workload& workload, Assumption::Kind kind) {
  return std::ranges::any_of(workload.samples, [&](const SampledBlock& sample) {
    return std::ranges::count(sample.trace.assumptions, kind, &Assumption::kind) > 0;
  });
}

// Of the time, the largest of these bounds.
double share_of_bounds(const Prediction& prediction, std::initializer_list<std::string_view> names) {
  const auto largest = std::ranges::find_first_of(prediction.bounds, names, {}, &Bound::name);
  return largest == prediction.bounds.end() ? 0 : std::min(1.0, largest->time_us / prediction.time_us);
}

double share_of_memory_accesses(const Prediction& prediction) {
  double share = 0;
  for (const InstructionCost& cost : prediction.instructions) share += cost.sectors > 0 ? cost.time_share : 0;
  return share;
}

// A card with a small power budget sinks far below its boost clock if it is kept busy for long.
void allow_for_power_limit(const Gpu& gpu, Prediction& prediction) {
  if (gpu.timing.clock.busy_share <= 0) return;
  double lowest_mhz = gpu.device.boost_clock_mhz * power_limited_share(gpu);
  // With their pipes full, cards of 70 W were seen halfway from there to their base clock.
  if (power_limited_share(gpu) < 1 && prediction.clock_mhz < gpu.device.boost_clock_mhz)
    lowest_mhz = std::midpoint(lowest_mhz, gpu.device.base_clock_mhz);
  const std::string& bound = prediction.bottleneck;
  const bool in_sms = bound != "dram" && bound != "launch" && bound != "latency" && bound != "sleep";
  const double slowest_us = prediction.time_us * prediction.clock_mhz / lowest_mhz;
  if (!in_sms || slowest_us <= prediction.time_high_us) return;
  prediction.time_high_us = slowest_us;
  prediction.assumptions.push_back(fmt::format(
      "The clock is taken to be {:.0f} MHz. Under lasting load {}'s power limit may lower it to about "
      "{:.0f}, which is the top of the range.",
      prediction.clock_mhz, gpu.name, lowest_mhz));
}

}  // namespace

void set_range(const Workload& workload, const Gpu& gpu, Prediction& prediction) {
  const KnownError& error = gpu.timing.error;
  const double at_limit = share_of_bounds(prediction, {"dram", "dispatch", "shared"});
  const bool hard_limit = std::max(at_limit, share_of_bounds(prediction, {"l1"})) > hard_limit_share;
  double width = error.steady_width;
  if (share_of_memory_accesses(prediction) * (1 - at_limit) > waiting_share ||
      (!hard_limit && !is_calibrated(gpu)))
    width = std::hypot(width, error.waiting_width);
  if (at_limit <= hard_limit_share &&
      share_of_bounds(prediction, {"l1", "l2", "crossbar", "atomics", "constant", "texture"}) > cache_share)
    width = std::hypot(width, error.cache_width);
  const double mean = mean_instructions(workload);
  if (any_sample_assumes(workload, Assumption::Kind::IrregularLoop) || has_uneven_blocks(workload, mean) ||
      workload.counters.local_requests > 0)
    width = std::hypot(width, error.irregular_width);
  if (has_few_heavy_blocks(workload, mean)) width = std::hypot(width, error.meeting_width);
  if (workload.program->level != Level::Sass && !hard_limit) width = std::hypot(width, error.ptx_width);
  if (workload.rests_on_unknown_data) width = std::hypot(width, error.unknown_data_width);
  if (!is_calibrated(gpu)) {
    width = std::hypot(width, error.range_width);
    prediction.assumptions.push_back(
        fmt::format("{} has not been calibrated: its timing rests on documented, published, inherited and "
                    "assumed values (see `warpwise gpus {}`).",
                    gpu.name, gpu.id));
  }
  prediction.time_low_us = prediction.time_us * std::exp(-(1 - share_above) * width);
  prediction.time_high_us = prediction.time_us * std::exp(share_above * width);
  allow_for_power_limit(gpu, prediction);
  if (any_sample_assumes(workload, Assumption::Kind::Unseen)) prediction.time_high_us *= unseen_work_factor;
}

}  // namespace warpwise::inline model
