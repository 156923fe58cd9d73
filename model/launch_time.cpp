#include "model/launch_time.hpp"

#include <algorithm>
#include <cmath>

#include "model/bounds.hpp"
#include "model/clock.hpp"
#include "model/cold_start.hpp"
#include "model/ending.hpp"
#include "model/interference.hpp"
#include "model/uneven_blocks.hpp"

namespace warpwise::inline model {
namespace {

constexpr double typical_blocks = 4;  // on an SM, at which in_step_share holds

// A warp that exits frees its slot and registers, and a new block starts once there are enough for all its
// warps. Half a block's worth are idle on average. Returns the cycles that a wave's worth of blocks then
// takes.
double refilled_cycles(const LaunchFacts& facts, const BlockMix& mix, const Wave& full, const Wave& alone) {
  const Placement& placement = facts.placement;
  const auto warps = static_cast<double>(facts.workload.samples.front().trace.warps.size());
  const double turnaround = turnaround_cycles(facts);
  const double held_share = (full.path.warp_cycles / warps + turnaround) / (full.path.cycles + turnaround);
  const double blocks = std::min({placement.most_blocks_per_sm, placement.blocks / placement.sms,
                                  (placement.blocks_per_sm - (1 - 1 / warps) / 2) / held_share});
  if (blocks < 1.02 * placement.blocks_per_sm) return full.cycles;
  return solve_wave(facts, mix, {blocks, blocks * placement.sms}, alone).cycles * placement.blocks_per_sm /
         blocks;
}

// The busiest SM runs whole waves, and then what is left at the lower occupancy.
double cycles_in_waves(const LaunchFacts& facts, const BlockMix& mix, const Wave& full, const Wave& alone) {
  const Placement& placement = facts.placement;
  const double waves = std::floor(placement.blocks / placement.wave_blocks),
               left = placement.blocks - waves * placement.wave_blocks;
  // The first wave finds no room to refill.
  const double saved =
      waves > 1 ? (waves - 1) * std::max(0.0, full.cycles - refilled_cycles(facts, mix, full, alone)) : 0;
  if (left == 0) return waves * full.cycles - saved;
  const double share = left / placement.wave_blocks;
  // After many waves the tail is too small a part to be worth solving.
  const double tail = waves >= 30
                          ? std::lerp(alone.cycles, full.cycles, share)
                          : solve_wave(facts, mix, {std::ceil(left / placement.sms), left}, alone).cycles;
  return waves * full.cycles + tail - saved;
}

// The first wave starts in step: all its blocks load, then compute, then store, with less overlap than later
// ones. Dispatch staggers them, and every long wait mixes them further.
double cycles_lost_in_step(const LaunchFacts& facts, const BlockMix& mix, const Wave& full,
                           const Wave& alone) {
  const Placement& placement = facts.placement;
  const double stagger = placement.wave_blocks * facts.gpu.timing.launch.block_dispatch_ns *
                         facts.gpu.device.boost_clock_mhz / 1000;
  const double excess = solve_in_step(facts, mix, {placement.blocks_per_sm, placement.wave_blocks}).cycles -
                        full.cycles - stagger * facts.fitted.stagger_share;
  const double phases = alone.path.phases;
  const double kept = phases / (phases + facts.fitted.half_loss_phases) *
                      std::min(1.0, facts.fitted.phases_in_step / std::max(1.0, phases));
  return facts.fitted.in_step_share * kept *
         std::pow(placement.blocks_per_sm / typical_blocks, -facts.fitted.drift_exponent) *
         std::max(0.0, excess);
}

// Blocks that start together read together, and then write together. So the parts of L2, which later waves
// use side by side, take turns.
double cycles_of_l2_in_turns(const LaunchFacts& facts, const BlockMix& mix) {
  double in_turns = 0;
  for (const BlockClass& each : mix.classes) in_turns += each.share * each.cost.l2_request_cycles;
  return facts.fitted.l2_in_step_share * facts.placement.wave_blocks *
         std::max(0.0, in_turns - mix.demands[Resource::L2]);
}

}  // namespace

LaunchTime time_launch(const LaunchFacts& facts, const BlockMix& mix) {
  const Placement& placement = facts.placement;
  const Wave alone = solve_alone(facts, mix);
  const Totals totals = totals_of(facts, mix);
  const ColdStart start = find_cold_start(facts, mix, alone);
  LaunchTime result;
  result.wave = solve_wave(facts, mix, {placement.blocks_per_sm, placement.wave_blocks}, alone);

  // The launch's own cost covers the first turnaround.
  const double even = cycles_in_waves(facts, mix, result.wave, alone);
  const double steady =
      cycles_with_uneven_blocks(facts, mix, result.wave, alone, even) - turnaround_cycles(facts);
  // Where the SMs wait for the dispatcher, that takes up the loss.
  const double slack = std::max(0.0, totals.dispatch - steady);
  const double lost = std::max(0.0, cycles_lost_in_step(facts, mix, result.wave, alone) - slack);
  const double in_turns = std::max(0.0, cycles_of_l2_in_turns(facts, mix) - slack);
  // The parts hold each other up while all blocks run, however long the last one then takes.
  const double least = least_cycles(facts, totals, alone.path);
  const double crowded = std::max(least, std::min(steady, even - turnaround_cycles(facts)));
  const double held_up = std::max(0.0, least - steady) +
                         with_interference(crowded, totals.scheduler, totals.busy, facts.fitted) - crowded;
  // Both are a lack of overlap, so part of the smaller is in the larger already.
  const double running = start.cycles + steady + std::max(lost, held_up) +
                         std::min(lost, held_up) * facts.fitted.loss_overlap + in_turns;
  const double cycles = running + ending_cycles(facts, mix, totals, alone, running);

  // L2 and DRAM keep their own clocks, so a slower SM matters less the more they are the limit.
  Demands powered = mix.demands;
  powered[Resource::Tensor] *= tensor_power_share(facts.workload, facts.gpu);
  // The clock follows the load within microseconds, so a half idle ending does not raise it for the rest.
  result.clock_mhz = sustained_clock_mhz(facts.gpu, powered, running * placement.sms / placement.blocks);
  double running_us =
      cycles /
      std::lerp(result.clock_mhz, facts.gpu.device.boost_clock_mhz,
                std::pow(std::max(totals.busy[Resource::Dram], totals.busy[Resource::L2]) / cycles, 4));
  for (std::size_t resource = 0; resource < sm_resources; ++resource)
    running_us =
        std::max(running_us, (totals.busy[resource] + alone.path.idle_cycles[resource]) / result.clock_mhz);
  result.time_us = facts.gpu.timing.launch.graph_us + running_us;
  result.code = start.code;
  result.bounds = name_bounds(facts, mix, totals, alone, result.clock_mhz);
  result.busiest = static_cast<Resource>(std::ranges::max_element(totals.busy) - totals.busy.begin());
  result.utilisation = totals.busy[result.busiest] / cycles;
  result.mean_warps_per_sm =
      result.wave.path.warp_cycles * placement.blocks / std::min(placement.sms, placement.blocks) / cycles;
  return result;
}

}  // namespace warpwise::inline model
