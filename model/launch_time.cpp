#include "model/launch_time.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "model/atomics.hpp"

namespace warpwise {
namespace {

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

}  // namespace

LaunchTime time_launch(const LaunchFacts& facts, const BlockMix& mix) {
  const Placement& placement = facts.placement;
  const Gpu& gpu = facts.gpu;
  const LaunchTiming& launch = gpu.timing.launch;
  const double boost = gpu.device.boost_clock_mhz, turnaround = turnaround_cycles(facts);
  const Wave alone = solve_alone(facts, mix);
  LaunchTime result;
  result.wave = solve_wave(facts, mix, {placement.blocks_per_sm, placement.wave_blocks}, alone);

  // The launch's own cost covers the first turnaround.
  double cycles = cycles_with_stragglers(facts, mix, result.wave, alone,
                                         cycles_in_waves(facts, mix, result.wave, alone)) -
                  turnaround;
  Demands busy;
  for (std::size_t resource = 0; resource < resource_count; ++resource) {
    busy[resource] = users_of(resource, placement) * mix.demands[resource];
    // No resource is busy before the first block reaches it, or after the last has left it.
    if (busy[resource] > 0) cycles = std::max(cycles, busy[resource] + alone.path.idle_cycles[resource]);
  }
  const double atomic_cycles = contended_atomic_cycles(facts.workload, gpu);
  const double dispatch_us = placement.blocks * launch.block_dispatch_ns / 1000;
  cycles = std::max(cycles, atomic_cycles + alone.path.idle_cycles[Resource::L2]);
  result.clock_mhz =
      sustained_clock_mhz(gpu, mix.demands[Resource::Tensor] * placement.blocks / placement.sms / cycles);
  // DRAM keeps its own clock.
  const double running_us =
      std::max(cycles / result.clock_mhz - busy[Resource::Dram] * (1 / result.clock_mhz - 1 / boost) *
                                               std::pow(busy[Resource::Dram] / cycles, 3),
               dispatch_us - launch.dispatch_lead_us + alone.path.cycles / boost);
  result.time_us = launch.graph_us + running_us;

  std::map<std::string_view, double> bounds{{"launch", launch.graph_us}, {"dispatch", dispatch_us}};
  bounds["latency"] =
      (std::ceil(placement.blocks / placement.wave_blocks) * alone.cycles - turnaround) / result.clock_mhz;
  if (atomic_cycles > 0) bounds["atomics"] = atomic_cycles / boost;
  for (std::size_t resource = 0; resource < resource_count; ++resource) {
    double& bound = bounds[bound_names[resource]];
    bound = std::max(bound, busy[resource] / (resource < sm_resources ? result.clock_mhz : boost));
  }
  // Shared memory and L1 take turns at one port: the larger user is named for the whole of it.
  const double port_us = bounds["l1"],
               shared_us = port_us * mix.shared_port_cycles / std::max(1e-9, mix.demands[Resource::DataPort]);
  bounds["shared"] = 2 * shared_us > port_us ? port_us : shared_us;
  if (2 * shared_us > port_us) bounds["l1"] = port_us - shared_us;
  for (const auto& [name, time_us] : bounds) {
    if (time_us > 1e-9) result.bounds.push_back({std::string(name), time_us});
  }
  std::ranges::stable_sort(result.bounds, std::greater{}, &Bound::time_us);

  result.busiest = static_cast<Resource>(std::ranges::max_element(busy) - busy.begin());
  result.utilisation = std::min(1.0, busy[result.busiest] / (running_us * result.clock_mhz));
  result.mean_warps_per_sm = result.wave.path.warp_cycles * placement.blocks /
                             std::min(placement.sms, placement.blocks) / (running_us * result.clock_mhz);
  return result;
}

}  // namespace warpwise
