#include "model/launch_time.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "model/atomics.hpp"
#include "model/interference.hpp"

namespace warpwise {
namespace {

// The first wave lies this far from random phases towards lockstep, and keeps that for this many long waits.
constexpr double in_step_share = 0.5, phases_in_step = 16;
constexpr double self_limited_share = 0.8;

// The blocks that use one copy of a resource over the whole launch.
double users_of(std::size_t resource, const Placement& placement) {
  return resource < sm_resources ? std::ceil(placement.blocks / placement.sms) : placement.blocks;
}

// The busiest SM runs whole waves, and then what is left at the lower occupancy.
double cycles_in_waves(const LaunchFacts& facts, const BlockMix& mix, const Wave& full, const Wave& alone) {
  const Placement& placement = facts.placement;
  const double waves = std::floor(placement.blocks / placement.wave_blocks),
               left = placement.blocks - waves * placement.wave_blocks;
  if (left == 0) return waves * full.cycles;
  const double share = left / placement.wave_blocks;
  // After many waves the tail is too small a part to be worth solving.
  const double tail = waves >= 30
                          ? std::lerp(alone.cycles, full.cycles, share)
                          : solve_wave(facts, mix, {std::ceil(left / placement.sms), left}, alone).cycles;
  return waves * full.cycles + tail;
}

// Blocks start in order. One that is still running when the rest are done finishes at its own pace.
double cycles_with_stragglers(const LaunchFacts& facts, const BlockMix& mix, const Wave& full,
                              const Wave& alone, double even_cycles) {
  const std::vector<SampledBlock>& samples = facts.workload.samples;
  std::vector<std::size_t> order(samples.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t sample) { return samples[sample].trace.block; });
  double all_work = 0;
  for (const std::size_t sample : order) all_work += samples[sample].weight * mix.sample_work[sample];
  const double mean_work = all_work / facts.placement.blocks;
  double latest = even_cycles, work_before = 0;
  for (const std::size_t sample : order) {
    const double size = mix.sample_work[sample] / mean_work;
    const bool first_wave = static_cast<double>(samples[sample].trace.block) < facts.placement.wave_blocks;
    const double start = first_wave ? 0 : work_before / all_work * (even_cycles - full.cycles);
    const double unfinished = 1 - (even_cycles - start) / (size * full.cycles);
    latest = std::max(latest, even_cycles + unfinished * size * alone.cycles);
    work_before += samples[sample].weight * mix.sample_work[sample];
  }
  return latest;
}

// The clock drops a step as soon as tensor cores are used at all, and further as their power nears the limit.
double sustained_clock_mhz(const Gpu& gpu, double tensor_utilisation) {
  const TensorTiming& tensor = gpu.timing.tensor;
  if (tensor_utilisation <= 0 || tensor.sustained_clock_share <= 0) return gpu.device.boost_clock_mhz;
  const double active = tensor.active_clock_share > 0 ? tensor.active_clock_share : 1;
  return gpu.device.boost_clock_mhz *
         std::lerp(active, tensor.sustained_clock_share, std::clamp(2 * tensor_utilisation - 1, 0.0, 1.0));
}

// The first wave starts in step: all its blocks load, then compute, then store, with less overlap than later
// ones. Dispatch staggers them, and every long wait mixes them further.
double cycles_lost_in_step(const LaunchFacts& facts, const BlockMix& mix, const Wave& full,
                           const Wave& alone) {
  const Placement& placement = facts.placement;
  const double stagger = placement.wave_blocks * facts.gpu.timing.launch.block_dispatch_ns *
                         facts.gpu.device.boost_clock_mhz / 1000;
  const double excess = solve_in_step(facts, mix, {placement.blocks_per_sm, placement.wave_blocks}).cycles -
                        full.cycles - stagger / 2;
  return in_step_share * std::max(0.0, excess) *
         std::min(1.0, phases_in_step / std::max(1.0, alone.path.phases));
}

// The cycles for which each thing is busy over the whole launch.
struct Totals {
  Demands busy{};
  double atomics = 0, dispatch = 0;
};

Totals totals_of(const LaunchFacts& facts, const BlockMix& mix) {
  Totals totals;
  for (std::size_t resource = 0; resource < resource_count; ++resource)
    totals.busy[resource] = users_of(resource, facts.placement) * mix.demands[resource];
  totals.atomics = contended_atomic_cycles(facts.workload, facts.gpu);
  totals.dispatch = facts.placement.blocks * facts.gpu.timing.launch.block_dispatch_ns *
                    facts.gpu.device.boost_clock_mhz / 1000;
  return totals;
}

// No resource is busy before the first block reaches it, or after the last has left it.
double least_cycles(const LaunchFacts& facts, const Totals& totals, const BlockPath& alone) {
  const double lead = facts.gpu.timing.launch.dispatch_lead_us * facts.gpu.device.boost_clock_mhz;
  double cycles =
      std::max({totals.dispatch - lead + alone.cycles, totals.atomics + alone.idle_cycles[Resource::L2],
                scheduler_cycles(totals.busy) + alone.idle_cycles[Resource::Issue]});
  for (std::size_t resource = 0; resource < resource_count; ++resource)
    cycles = std::max(cycles, totals.busy[resource] + alone.idle_cycles[resource]);
  return cycles;
}

std::vector<Bound> name_bounds(const LaunchFacts& facts, const BlockMix& mix, const Totals& totals,
                               const Wave& alone, double clock_mhz) {
  const double boost = facts.gpu.device.boost_clock_mhz,
               waves = std::ceil(facts.placement.blocks / facts.placement.wave_blocks);
  std::map<std::string_view, double> bounds{
      {"launch", facts.gpu.timing.launch.graph_us},
      {"dispatch", totals.dispatch / boost},
      {"atomics", totals.atomics / boost},
      {"latency", (waves * alone.cycles - turnaround_cycles(facts)) / clock_mhz}};
  double busiest = 0;
  for (std::size_t resource = 0; resource < resource_count; ++resource) {
    double& bound = bounds[bound_names[resource]];
    bound = std::max(bound, totals.busy[resource] / (resource < sm_resources ? clock_mhz : boost));
    if (resource < sm_resources) busiest = std::max(busiest, waves * mix.busiest[resource] / clock_mhz);
  }
  // A large block can fill a resource by itself. Its path is then that resource's time, and no matter of
  // latency.
  if (busiest > self_limited_share * bounds["latency"])
    bounds["latency"] = std::max(0.0, bounds["latency"] - busiest);
  // Shared memory and L1 take turns at one port: the larger user is named for the whole of it.
  const double port_us = bounds["l1"],
               shared_us = port_us * mix.shared_port_cycles / std::max(1e-9, mix.demands[Resource::DataPort]);
  bounds["shared"] = 2 * shared_us > port_us ? port_us : shared_us;
  if (2 * shared_us > port_us) bounds["l1"] = port_us - shared_us;
  std::vector<Bound> named;
  for (const auto& [name, time_us] : bounds) {
    if (time_us > 1e-9) named.push_back({std::string(name), time_us});
  }
  std::ranges::stable_sort(named, std::greater{}, &Bound::time_us);
  return named;
}

}  // namespace

LaunchTime time_launch(const LaunchFacts& facts, const BlockMix& mix) {
  const Placement& placement = facts.placement;
  const Wave alone = solve_alone(facts, mix);
  const Totals totals = totals_of(facts, mix);
  LaunchTime result;
  result.wave = solve_wave(facts, mix, {placement.blocks_per_sm, placement.wave_blocks}, alone);

  // The launch's own cost covers the first turnaround.
  const double steady = cycles_with_stragglers(facts, mix, result.wave, alone,
                                               cycles_in_waves(facts, mix, result.wave, alone)) -
                        turnaround_cycles(facts);
  const double cycles = std::max(with_interference(std::max(steady, least_cycles(facts, totals, alone.path)),
                                                   totals.busy, totals.dispatch),
                                 steady + cycles_lost_in_step(facts, mix, result.wave, alone));

  // DRAM keeps its own clock, so a slower SM matters less the more DRAM is the limit.
  result.clock_mhz = sustained_clock_mhz(
      facts.gpu, mix.demands[Resource::Tensor] * placement.blocks / placement.sms / cycles);
  const double running_us = cycles / std::lerp(result.clock_mhz, facts.gpu.device.boost_clock_mhz,
                                               std::pow(totals.busy[Resource::Dram] / cycles, 4));
  result.time_us = facts.gpu.timing.launch.graph_us + running_us;
  result.bounds = name_bounds(facts, mix, totals, alone, result.clock_mhz);
  result.busiest = static_cast<Resource>(std::ranges::max_element(totals.busy) - totals.busy.begin());
  result.utilisation = totals.busy[result.busiest] / cycles;
  result.mean_warps_per_sm =
      result.wave.path.warp_cycles * placement.blocks / std::min(placement.sms, placement.blocks) / cycles;
  return result;
}

}  // namespace warpwise
