#include "model/atomics.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <unordered_map>

#include "ir/trace_walk.hpp"
#include "support/bits.hpp"

namespace warpwise::inline model {
namespace {

// Floating-point additions to one sector wait for each other's result. Any request waits for its unit, which
// neighbouring lines share.
enum class Contention : std::uint8_t { Sector, Unit };

constexpr double standard_errors = 1.5;

struct UnitLoad {
  double total = 0, squares = 0;  // over the sampled blocks, of the cycles that each puts on it
};

using CyclesByUnit = std::unordered_map<std::uint64_t, double>;
// Adds what a request to global memory puts on each unit, `site.weight` times.
using LoadCounter = std::function<void(const EventSite& site, const Event&, const Footprint&, CyclesByUnit&)>;

void add_contention(const Instruction& instruction, const Event& event, const Footprint& footprint,
                    double weight, const Timing& timing, Contention contention, CyclesByUnit& cycles) {
  // A flag that many warps store to or poll takes turns at the unit too.
  const bool flag = contention == Contention::Unit && footprint.sectors == 1 &&
                    (instruction.action == Action::Store || instruction.polls);
  if (instruction.action != Action::Atomic && !flag) return;
  const L2Timing& l2 = timing.l2;
  const double repeat_cycles =
      is_float(instruction.type) ? l2.float_atomic_address_cycles : l2.atomic_address_cycles;
  const auto unit_lines =
      static_cast<std::uint64_t>(std::max(1.0, timing.layout.atomic_unit_bytes / line_bytes));
  for (const LineUse& use : footprint.lines) {
    // A pass serves one lane on each word, a sector at a time.
    const double sectors = std::popcount(use.sectors);
    const double passes =
        1 + std::max(0.0, event.amount - 1.0) * use.lanes / std::popcount(event.lanes) / sectors;
    const std::uint64_t line = event.address / line_bytes + use.line;
    if (contention == Contention::Unit) {
      cycles[line / unit_lines] +=
          weight * (instruction.action == Action::Load
                        ? l2.poll_cycles
                        : passes * std::max(l2.atomic_address_cycles, sectors * l2.atomic_line_cycles / 4));
      continue;
    }
    for (unsigned left = use.sectors; left != 0; left &= left - 1)
      cycles[line * 4 + std::countr_zero(left)] += weight * passes * repeat_cycles;
  }
}

CyclesByUnit cycles_by_unit(const BlockTrace& block, const EventIndex& index, const LoadCounter& count) {
  CyclesByUnit cycles;
  for (const WarpTrace& warp : block.warps) {
    const std::vector<EventSite> sites = index.sites(warp);
    std::vector<double> moves(sites.size(), 1);  // repeats that take an event elsewhere
    for (const Repeat& repeat : warp.repeats) {
      for (std::uint32_t at = repeat.first_event; at < repeat.end_event; ++at) {
        if (repeat.strides[at - repeat.first_event] != 0) moves[at] *= static_cast<double>(repeat.times) + 1;
      }
    }
    for (std::size_t at = 0; at < sites.size(); ++at) {
      const Event& event = warp.events[at];
      if (event.space != Space::Global || event.footprint == no_footprint) continue;
      count({sites[at].instruction, sites[at].weight / moves[at]}, event, block.footprints[event.footprint],
            cycles);
    }
  }
  return cycles;
}

// With loads x_b on a unit from each of k sampled blocks, the products x_a x_b of distinct blocks estimate
// its squared mean load without the bias of a small sample. Their sum over the units, divided by the summed
// means, is the mean load of the unit that an atomic meets.
double hottest_load(const Workload& workload, const LoadCounter& counter) {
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
    for (const auto& [unit, cycles] : cycles_by_unit(sample.trace, index, counter)) {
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

// Blocks that run together may all update one word, which the later ones then leave for another. So this
// compares a few blocks with others half a wave on, and goes by the pair that has least in common.
double load_within_a_wave(const Workload& workload, const Placement& placement, const LoadCounter& counter) {
  constexpr std::size_t pairs = 3, most_events = 256;  // of a warp: such blocks are quick to run
  const auto apart = static_cast<std::uint64_t>(placement.wave_blocks / 2);
  const BlockTrace& typical = workload.samples.front().trace;
  if (!workload.trace_block || placement.blocks < 4 * placement.wave_blocks ||
      typical.warps.front().events.size() > most_events)
    return 0;
  const EventIndex index(*workload.program);
  CyclesByUnit own = cycles_by_unit(typical, index, counter);
  std::vector<double> loads;
  for (std::uint64_t pair = 0; pair < pairs && !own.empty(); ++pair) {
    const std::uint64_t first = scramble(pair + 1) % (workload.launch.grid.count() - apart);
    own = cycles_by_unit(workload.trace_block(first), index, counter);
    CyclesByUnit other = cycles_by_unit(workload.trace_block(first + apart), index, counter);
    double total = 0, products = 0;
    for (const auto& [unit, cycles] : own) total += cycles, products += cycles * other[unit];
    loads.push_back(total > 0 ? placement.blocks * products / total : 0);
  }
  std::ranges::sort(loads);
  return loads.size() == pairs ? loads[pairs / 2] : 0;
}

}  // namespace

double contended_atomic_cycles(const Workload& workload, const Gpu& gpu, const Placement& placement) {
  const auto hottest = [&](Contention contention) {
    const LoadCounter counter = [&](const EventSite& site, const Event& event, const Footprint& footprint,
                                    CyclesByUnit& cycles) {
      add_contention(workload.program->instructions[site.instruction], event, footprint, site.weight,
                     gpu.timing, contention, cycles);
    };
    return std::max(hottest_load(workload, counter), load_within_a_wave(workload, placement, counter));
  };
  return std::max(hottest(Contention::Unit), hottest(Contention::Sector));
}

// A trace has the word only where all lanes agree on it. Otherwise they are taken to spread over their
// sectors.
double atomics_on_a_word(const Workload& workload, const std::vector<bool>& wanted) {
  return hottest_load(workload, [&](const EventSite& site, const Event& event, const Footprint& footprint,
                                    CyclesByUnit& updates) {
    if (!wanted[site.instruction]) return;
    if (static_cast<int>(event.amount) == std::popcount(event.lanes)) {
      updates[event.address] += site.weight * event.amount;
      return;
    }
    const double word_share = workload.program->instructions[site.instruction].bytes / double{sector_bytes};
    for (const LineUse& use : footprint.lines) {
      for (unsigned left = use.sectors; left != 0; left &= left - 1) {
        updates[(event.address / line_bytes + use.line) * line_bytes +
                std::countr_zero(left) * sector_bytes] +=
            site.weight * use.lanes * word_share / std::popcount(use.sectors);
      }
    }
  });
}

}  // namespace warpwise::inline model
