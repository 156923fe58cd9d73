#include "model/wave.hpp"

#include <algorithm>
#include <cmath>

namespace warpwise::inline model {
namespace {

constexpr double tolerance = 0.002;
constexpr int most_steps = 8;
constexpr double fullest = 0.999;

double blocks_using(std::size_t resource, const Crowd& crowd) {
  return resource < sm_resources ? crowd.on_sm : crowd.on_gpu;
}

double queue_cycles(double scale_cycles, double utilisation) {
  const double busy = std::min(utilisation, fullest);
  return scale_cycles * busy / (1 - busy);
}

double dram_queue_cycles(const BlockMix& mix, const DramTiming& dram, const Fitted& fitted,
                         double utilisation) {
  const double writing = mix.dram_write_bytes / std::max(1.0, mix.dram_read_bytes + mix.dram_write_bytes);
  const double weight = dram.copy_queue_cycles > 0 ? fitted.copy_queue_weight : 0;
  const double scale =
      std::lerp(dram.queue_cycles, dram.copy_queue_cycles, weight * 4 * writing * (1 - writing));
  return queue_cycles(scale, fitted.dram_queue_fill * utilisation) / fitted.dram_queue_fill +
         (1 - weight) * dram.write_wait_cycles * utilisation * writing;
}

// Loads and stores share the way into L2, where a sector written takes as long as a line asked for.
double store_wait_cycles(const BlockMix& mix, const Fitted& fitted, double l2_utilisation) {
  if (mix.l2_write_sectors <= 0 || mix.demands[Resource::L2] <= 0) return 0;
  const double input_utilisation = l2_utilisation * mix.l2_in_cycles / mix.demands[Resource::L2];
  return queue_cycles(fitted.l2_input_queue_cycles, input_utilisation) * mix.l2_write_sectors /
         (mix.l2_write_sectors + mix.l2_read_sectors / 4);
}

Load load_at(const LaunchFacts& facts, const BlockMix& mix, const Crowd& crowd, double cycles) {
  const Timing& timing = facts.gpu.timing;
  Demands utilisation;
  for (std::size_t resource = 0; resource < resource_count; ++resource)
    utilisation[resource] = blocks_using(resource, crowd) * mix.demands[resource] / cycles;
  Load load;
  std::fill_n(load.slowdown.begin(), sm_resources, 1);
  load.dram_cycles = mix.demands[Resource::Dram];
  for (std::size_t resource = 0; resource < sm_resources; ++resource) {
    if (mix.demands[resource] <= 0) continue;
    // A block gets what the others leave of the resource (Schweitzer's mean-value approximation).
    const double others = std::max(0.0, 1 - mix.busiest[resource] / (crowd.on_sm * mix.demands[resource]));
    load.slowdown[resource] =
        1 / (1 - facts.fitted.met_block_share * others * std::min(utilisation[resource], 1.0));
  }
  const double dram_queue = dram_queue_cycles(mix, timing.dram, facts.fitted, utilisation[Resource::Dram]);
  // A single wave ends with the SM farthest from L2. Later blocks go to whichever is free.
  const double farthest = timing.l2.farthest_sm_cycles * facts.placement.wave_blocks / facts.placement.blocks;
  load.l2_extra_cycles = timing.l2.latency_cycles - timing.l1.latency_cycles + farthest +
                         queue_cycles(timing.l2.queue_cycles, utilisation[Resource::L2]);
  load.store_wait_cycles = store_wait_cycles(mix, facts.fitted, utilisation[Resource::L2]);
  load.dram_extra_cycles = timing.dram.latency_cycles - timing.l2.latency_cycles + dram_queue;
  load.dram_spread_cycles =
      timing.dram.latency_spread_cycles +
      std::min(dram_queue, timing.dram.latency_cycles / 2) * facts.fitted.spread_per_queue_cycle;
  return load;
}

Wave wave_under(const LaunchFacts& facts, const BlockMix& mix, const Load& load) {
  Wave wave{turnaround_cycles(facts), load, {}};
  double most_work = 0;
  for (const BlockClass& each : mix.classes) {
    const BlockPath path = trace_block_path(facts, each.cost, load);
    wave.class_cycles.push_back(path.cycles);
    wave.path.cycles += each.share * path.cycles;
    wave.path.traced_cycles = path.traced_cycles;
    wave.path.load_cycles += each.share * path.load_cycles;
    wave.path.warp_cycles += each.share * path.warp_cycles;
    if (each.share * each.size.work() < most_work) continue;
    most_work = each.share * each.size.work();
    wave.path.phases = path.phases;
    wave.path.idle_cycles = path.idle_cycles;
  }
  wave.cycles += wave.path.cycles;
  return wave;
}

// L1 keeps only so many loads waiting, and each holds its place until its data is there (Little's law). A
// stencil that asks several times for each line on its way runs out of places long before DRAM is busy.
double with_waiting_loads(const Wave& wave, const Crowd& crowd, const QueueSizes& queues,
                          double knee_exponent) {
  if (queues.waiting_loads <= 0) return wave.cycles;
  const double use = crowd.on_sm * wave.path.load_cycles / queues.waiting_loads / wave.cycles;
  return wave.cycles * std::pow(1 + std::pow(use, knee_exponent), 1 / knee_exponent);
}

}  // namespace

// The part of it that grows with the warps is their first constant load, which the block's path holds
// already.
double turnaround_cycles(const LaunchFacts& facts) { return facts.gpu.timing.launch.block_turnaround_cycles; }

Wave solve_alone(const LaunchFacts& facts, const BlockMix& mix) {
  return wave_under(facts, mix, load_at(facts, mix, {}, HUGE_VAL));
}

Wave solve_in_step(const LaunchFacts& facts, const BlockMix& mix, const Crowd& crowd) {
  Load load = load_at(facts, mix, crowd, HUGE_VAL);
  for (std::size_t resource = 0; resource < resource_count; ++resource) {
    if (mix.busiest[resource] > 0)
      load.slowdown[resource] =
          std::max(1.0, blocks_using(resource, crowd) * mix.demands[resource] / mix.busiest[resource]);
  }
  return wave_under(facts, mix, load);
}

Wave solve_wave(const LaunchFacts& facts, const BlockMix& mix, const Crowd& crowd, const Wave& alone) {
  double floor = 0;
  for (std::size_t resource = 0; resource < resource_count; ++resource)
    floor = std::max(floor, blocks_using(resource, crowd) * mix.demands[resource]);
  // The excess, log(path(T) / T), falls as T grows. It is close to linear in log(T - floor), where the secant
  // method then needs few steps.
  struct Trial {
    double slack, excess;
  };
  Wave wave;
  const auto attempt = [&](double slack) {
    const double cycles = floor + std::exp(slack);
    wave = wave_under(facts, mix, load_at(facts, mix, crowd, cycles));
    return Trial{slack, std::log(with_waiting_loads(wave, crowd, facts.gpu.timing.queues,
                                                    facts.fitted.waiting_loads_exponent) /
                                 cycles)};
  };
  const double least_slack = std::log(std::max(floor * tolerance, 1e-3));
  Trial last =
      attempt(std::log(std::max(alone.cycles - floor, 0.0) + 0.06 * std::min(floor, alone.cycles) + 1e-3));
  double low = least_slack - 1, high = HUGE_VAL, slope = 0;
  double slack = last.slack;
  for (int step = 0; step < most_steps; ++step) {
    (last.excess > 0 ? low : high) = last.slack;
    const double share = 1 - floor / (floor + std::exp(last.slack));  // d log T / d slack
    slack =
        last.slack - std::clamp(last.excess / std::min(step == 0 ? -share - 0.15 : slope, -share), -3.0, 3.0);
    if (slack <= low || slack >= high) slack = (low + high) / 2;
    slack = std::max(slack, least_slack);
    if (std::fabs(std::exp(slack) - std::exp(last.slack)) < tolerance * (floor + std::exp(slack))) break;
    const Trial next = attempt(slack);
    slope = (next.excess - last.excess) / (next.slack - last.slack);
    last = next;
  }
  wave.cycles = floor + std::exp(slack);
  return wave;
}

}  // namespace warpwise::inline model
