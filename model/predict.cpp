#include "model/predict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "hwdb/required_rates.hpp"
#include "hwdb/running_clock.hpp"
#include "ir/tensor_memory.hpp"
#include "model/clock.hpp"
#include "model/fetch.hpp"
#include "model/hand_overs.hpp"
#include "model/line_costs.hpp"
#include "model/peaks.hpp"
#include "model/range.hpp"
#include "model/retries.hpp"
#include "model/untimed.hpp"
#include "support/error.hpp"

namespace warpwise::inline model {
namespace {

// How far the time of waits between blocks has been from its estimate, either way.
constexpr double least_wait_share = 0.5, most_wait_factor = 1.6;

Residency within_tensor_memory(Residency residency, const Workload& workload, const Gpu& gpu) {
  const std::uint32_t blocks = blocks_in_tensor_memory(workload, gpu);
  if (blocks >= residency.blocks_per_sm) return residency;
  residency.resident_blocks = residency.resident_blocks / residency.blocks_per_sm * blocks;
  residency.blocks_per_sm = blocks;
  return residency;
}

// Raises the time to a bound that is no part of the blocks' critical paths.
void hold_to(const Bound& floor, const Gpu& gpu, Prediction& prediction) {
  if (gpu.timing.launch.graph_us + floor.time_us <= prediction.time_us || floor.time_us <= 0) return;
  prediction.time_us = gpu.timing.launch.graph_us + floor.time_us;
  std::erase_if(prediction.bounds, [&](const Bound& bound) { return bound.name == floor.name; });
  prediction.bounds.push_back(floor);
  std::ranges::stable_sort(prediction.bounds, std::greater{}, &Bound::time_us);
}

// Where the warps are mostly asleep, the critical path is named for that and not for latency.
void name_sleeps(const Program& program, Prediction& prediction) {
  double asleep = 0;
  for (std::size_t at = 0; at < program.instructions.size(); ++at) {
    if (program.instructions[at].action == Action::Sleep) asleep += prediction.instructions[at].time_share;
  }
  for (Bound& bound : prediction.bounds) {
    if (asleep > 0.5 && bound.name == "latency") bound.name = "sleep";
  }
}

void add_waits(const BlockWaits& waits, const Gpu& gpu, Prediction& prediction) {
  constexpr double least_mentioned_share = 0.01;
  const double before_us = prediction.time_us, added_us = waits.added_cycles / prediction.clock_mhz;
  if (added_us > least_mentioned_share * before_us) {
    prediction.time_us += added_us;
    prediction.bounds.push_back({waiting_bound, added_us});
    std::ranges::stable_sort(prediction.bounds, std::greater{}, &Bound::time_us);
  }
  hold_to({hand_over_bound, waits.serial_cycles / prediction.clock_mhz}, gpu, prediction);
  if (prediction.time_us > before_us) prediction.assumptions.push_back(waits.account);
}

}  // namespace

Prediction predict_workload(const Workload& workload, const Gpu& boosted, const Residency& residency,
                            CacheState cache) {
  return predict_workload(workload, boosted, residency, cache, fitted_constants());
}

Prediction predict_workload(const Workload& workload, const Gpu& boosted, const Residency& residency,
                            CacheState cache, const Fitted& fitted) {
  require_rates(boosted);
  require_tensor_memory(*workload.program, boosted);
  const Gpu gpu = at_light_load(boosted, lowers_clock(workload));
  LaunchFacts facts{workload,
                    gpu,
                    fitted,
                    place_launch(workload, gpu, within_tensor_memory(residency, workload, gpu)),
                    cut_into_segments(*workload.program, gpu, fitted),
                    {}};
  facts.traffic = find_traffic(workload, gpu, facts.placement, cache, fitted);
  const BlockMix mix = mix_blocks(facts);
  const LaunchTime time = time_launch(facts, mix);

  Prediction prediction;
  prediction.time_us = time.time_us;
  prediction.bounds = time.bounds;
  prediction.code = time.code;
  prediction.clock_mhz = time.clock_mhz;
  const double blocks = facts.placement.blocks;
  prediction.waves =
      blocks / (residency.resident_blocks > 0 ? residency.resident_blocks
                                              : std::max(1U, residency.blocks_per_sm) * facts.placement.sms);
  prediction.counters = workload.counters;
  prediction.counters.l2_read_sectors = blocks * mix.l2_read_sectors;
  prediction.counters.l2_write_sectors = blocks * mix.l2_write_sectors;
  prediction.counters.dram_read_bytes = blocks * mix.dram_read_bytes;
  prediction.counters.dram_write_bytes = blocks * mix.dram_write_bytes;
  const double resident_warps =
      facts.placement.blocks_per_sm * static_cast<double>(workload.samples.front().trace.warps.size());
  prediction.counters.achieved_occupancy_percent =
      100 * std::min(time.mean_warps_per_sm, resident_warps) / gpu.limits.warps_per_sm;
  prediction.instructions = find_instruction_costs(facts, mix, time);
  prediction.lines = sum_by_line(workload, prediction.instructions);
  prediction.assumptions = workload.assumptions;

  hold_to({"instruction_fetch", fetch_time_us(workload, gpu, facts.placement)}, gpu, prediction);
  for (const Bound& peak : times_at_peak(workload, boosted, prediction.counters))
    hold_to(peak, gpu, prediction);
  const double unhindered_us = prediction.time_us;
  const double l2_cycles = facts.placement.blocks * mix.demands[Resource::L2];
  BlockWaits waits = find_hand_overs(workload, gpu, facts.placement);
  if (waits.serial_cycles + waits.added_cycles == 0)
    waits = find_retries(facts, (unhindered_us - gpu.timing.launch.graph_us) * time.clock_mhz, l2_cycles);
  add_waits(waits, gpu, prediction);
  name_sleeps(*workload.program, prediction);
  prediction.bottleneck = prediction.bounds.front().name;
  prediction.rates = find_rates(workload, boosted, prediction);
  set_range(workload, gpu, prediction);
  const double waits_us = prediction.time_us - unhindered_us;
  prediction.time_low_us = std::min(prediction.time_low_us, unhindered_us + least_wait_share * waits_us);
  prediction.time_high_us = std::max(prediction.time_high_us, unhindered_us + most_wait_factor * waits_us);
  allow_for_untimed_work(find_untimed_work(workload, gpu, facts.placement, prediction.time_us), prediction);
  return prediction;
}

Prediction require_time(Prediction prediction) {
  if (!prediction.withheld.empty()) throw InputError("the kernel has no time: " + prediction.withheld);
  return prediction;
}

}  // namespace warpwise::inline model
