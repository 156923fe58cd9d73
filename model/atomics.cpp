#include "model/atomics.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "kernel/trace_walk.hpp"

namespace warpwise {
namespace {

constexpr std::uint64_t unit_bytes = 4 * line_bytes;  // neighbouring lines share an atomic unit

constexpr double standard_errors = 1.5;

struct UnitLoad {
  double total = 0, squares = 0;  // over the sampled blocks, of the cycles that each puts on it
};

std::unordered_map<std::uint64_t, double> cycles_by_unit(const Program& program, const BlockTrace& block,
                                                         const EventIndex& index, const L2Timing& l2) {
  std::unordered_map<std::uint64_t, double> cycles;
  for (const WarpTrace& warp : block.warps) {
    const std::vector<EventSite> sites = index.sites(warp);
    std::vector<double> moves(sites.size(), 1);  // repeats that take an event elsewhere
    for (const Repeat& repeat : warp.repeats) {
      for (std::uint32_t at = repeat.first_event; at < repeat.end_event; ++at) {
        if (repeat.strides[at - repeat.first_event] != 0) moves[at] *= static_cast<double>(repeat.times) + 1;
      }
    }
    for (std::size_t at = 0; at < sites.size(); ++at) {
      const Instruction& instruction = program.instructions[sites[at].instruction];
      const Event& event = warp.events[at];
      if (instruction.action != Action::Atomic || event.space != Space::Global ||
          event.footprint == no_footprint)
        continue;
      const double repeat_cycles =
          is_float(instruction.type) ? l2.float_atomic_address_cycles : l2.atomic_address_cycles;
      const Footprint& footprint = block.footprints[event.footprint];
      for (const LineUse& use : footprint.lines) {
        // A pass serves one lane on each word, a sector at a time.
        const double sectors = std::popcount(use.sectors);
        const double passes = 1 + (event.amount - 1.0) * use.lanes / std::popcount(event.lanes) / sectors;
        const double busy = std::max(passes * repeat_cycles, passes * sectors * l2.atomic_line_cycles / 4);
        cycles[(event.address + use.line * line_bytes) / unit_bytes] += sites[at].weight / moves[at] * busy;
      }
    }
  }
  return cycles;
}

}  // namespace

// With loads x_b on a unit from each of k sampled blocks, the products x_a x_b of distinct blocks estimate
// its squared mean load without the bias of a small sample. Their sum over the units, divided by the summed
// means, is the mean load of the unit that an atomic meets.
double contended_atomic_cycles(const Workload& workload, const Gpu& gpu) {
  if (workload.counters.global_atomic_requests == 0) return 0;
  const EventIndex index(*workload.program);
  const auto blocks = static_cast<double>(workload.launch.grid.count());
  std::unordered_map<std::uint64_t, UnitLoad> loads;
  double count = 0, busiest = 0;
  std::vector<std::uint64_t> taken;
  for (const SampledBlock& sample : workload.samples) {
    // Neighbours share lines for reasons that do not hold across the grid.
    const auto near = [&](std::uint64_t other) {
      return std::fabs(static_cast<double>(other) - static_cast<double>(sample.trace.block)) < blocks / 200;
    };
    if (std::ranges::any_of(taken, near)) continue;
    taken.push_back(sample.trace.block);
    ++count;
    for (const auto& [unit, cycles] : cycles_by_unit(*workload.program, sample.trace, index, gpu.timing.l2)) {
      loads[unit] = {loads[unit].total + cycles, loads[unit].squares + cycles * cycles};
      busiest = std::max(busiest, cycles);
    }
  }
  double total = 0, products = 0;
  for (const auto& [unit, load] : loads) {
    total += load.total;
    products += load.total * load.total - load.squares;
    // A unit that is clearly hotter than the rest counts with the low end of its confidence interval.
    const double mean = load.total / count, variance = std::max(0.0, load.squares / count - mean * mean);
    if (count > 2)
      busiest = std::max(busiest, blocks * (mean - standard_errors * std::sqrt(variance / (count - 1))));
  }
  return count > 1 && total > 0 ? std::max(busiest, blocks * products / (count - 1) / total) : busiest;
}

}  // namespace warpwise
