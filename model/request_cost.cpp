#include "model/request_cost.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "memory/tag_banks.hpp"
#include "memory/texture_unit.hpp"
#include "model/stream_rates.hpp"

namespace warpwise::inline model {
namespace {

constexpr double word_bytes = 4;

double replay_cycles(double wavefronts, const Timing& timing) {
  return timing.shared.conflict_latency_cycles * std::max(0.0, wavefronts - 1);
}

double cycles_per_ns(const Gpu& gpu) { return gpu.device.boost_clock_mhz / 1000; }

// Requests reach L2 in flits of one sector. A read is less than a flit; a line written in part needs one more
// for its mask, and an atomic for its operation.
L2Work<float> l2_work(double tag_ns, double flits, double sectors_out, const Gpu& gpu) {
  const L2Timing& l2 = gpu.timing.l2;
  const auto cycles = [&](double ns) { return static_cast<float>(ns * cycles_per_ns(gpu)); };
  return {cycles(tag_ns), cycles(flits * sector_bytes / l2.write_gbs),
          cycles(sectors_out * sector_bytes / l2.read_gbs)};
}

// Writes go through to their line's home, and reads come from there unless the SM's partition has a copy.
float crossing_cycles(double sectors, const Gpu& gpu) {
  return static_cast<float>(sectors * sector_bytes / link_gbs(gpu) * cycles_per_ns(gpu));
}

// What reads take of the way into L2. For whole lines, that is what makes a copy slower than its writes
// alone.
double request_flits(double lines, double sectors, const L2Timing& l2) {
  const double by_copy =
      l2.copy_gbs > 0 ? std::min(2 * l2.write_gbs / l2.copy_gbs - 1, l2.write_gbs / l2.read_gbs) : 0;
  return std::max(lines * l2.read_request_flits, sectors * by_copy);
}

void add_write(const Footprint& footprint, const Gpu& gpu, RequestCost& cost) {
  double flits = footprint.sectors;
  for (const LineUse& use : footprint.lines) flits += use.sectors != use.whole ? 1 : 0;
  cost.l2_sectors = static_cast<float>(footprint.sectors);
  cost.out_cycles = static_cast<float>(flits * sector_bytes / gpu.timing.l1.store_bytes_per_cycle);
  cost.l2 = l2_work(static_cast<double>(footprint.lines.size()) / gpu.timing.l2.write_requests_per_ns, flits,
                    0, gpu);
  cost.l2.across = crossing_cycles(footprint.sectors * other_partitions_share(gpu), gpu);
}

// Lanes on one word go one after another, each pass a request of its own.
void add_atomic(const Instruction& instruction, const Event& event, const Footprint& footprint,
                const Gpu& gpu, double atomic_units, RequestCost& cost) {
  double requests = 0, sectors = 0, flits = 0;
  for (const LineUse& use : footprint.lines) {
    const double own = std::popcount(use.sectors);
    const double passes = std::max(1.0, std::min<double>(event.amount, use.lanes - own + 1));
    // The later passes carry from one sector to all of them.
    const double sent = std::min<double>(use.lanes, std::midpoint(own + passes - 1, own * passes));
    requests += passes;
    sectors += sent;
    flits += sent + std::min(passes, use.lanes - passes);
  }
  const bool returns = !instruction.results.empty();
  cost.l2_sectors = 0;
  cost.out_cycles = static_cast<float>(flits * sector_bytes / gpu.timing.l1.store_bytes_per_cycle);
  const L2Timing& l2 = gpu.timing.l2;
  const double sector_flits = l2.write_gbs / sector_bytes / l2.atomic_sectors_per_ns;
  cost.l2 = l2_work(requests / l2.atomic_sectors_per_ns, std::max(flits, sectors * sector_flits),
                    returns ? sectors : 0, gpu);
  // The fewer units a table has, the more often a request finds its own busy.
  const auto crowding = static_cast<float>(sectors * l2.atomic_address_cycles / atomic_units);
  cost.l2.tags += crowding;
  cost.l2.in += crowding;
  cost.latency_cycles += static_cast<float>(gpu.timing.l2.far_extra_cycles / 2);
  if (!returns) cost.fill_cycles = 0;
}

// An access whose guard fails in every lane still passes through the port, unless it is a load into nothing.
RequestCost cost_when_guarded_off(const Instruction& instruction, const Timing& timing) {
  const bool passes = is_lane_access(instruction.action) && instruction.pipe == Pipe::Memory &&
                      (instruction.action != Action::Load || !instruction.writes.empty());
  return {.port_cycles = passes ? static_cast<float>(timing.shared.wavefront_cycles) : 0};
}

RequestCost cost_in_sm(const Instruction& instruction, const Event& event, const Timing& timing,
                       double schedulers) {
  RequestCost cost;
  if (event.space == Space::Shared) {
    const bool atomic = instruction.action == Action::Atomic;
    const double port =
        event.wavefronts * (!atomic ? timing.shared.wavefront_cycles
                            : instruction.atomic == AtomicKind::CompareSwap
                                ? std::max(timing.shared.swap_cycles, timing.shared.atomic_cycles)
                                : timing.shared.atomic_cycles);
    cost.port_cycles = static_cast<float>(port);
    cost.latency_cycles = static_cast<float>(
        (event.remote ? timing.shared.remote_latency_cycles : timing.shared.latency_cycles) +
        replay_cycles(event.wavefronts, timing));
    if (event.remote) {
      // Lanes in a row travel together; atomics and scattered words go one by one.
      const double lanes = std::popcount(event.lanes);
      const bool singly = atomic || event.wavefronts > event.detail;
      cost.out_cycles = static_cast<float>(singly ? lanes * timing.shared.remote_request_cycles
                                                  : lanes * instruction.bytes /
                                                        std::max(1.0, timing.shared.remote_bytes_per_cycle));
    }
  } else {
    const double serial = timing.l1.constant_address_cycles * (event.amount - 1);
    cost.constant_cycles = static_cast<float>(serial * schedulers);
    cost.latency_cycles = static_cast<float>(timing.l1.constant_latency_cycles + serial);
  }
  return cost;
}

void add_read(const Footprint& footprint, const RequestReuse& reuse, const StreamOutlook& outlook,
              const Gpu& gpu, RequestCost& cost) {
  const Timing& timing = gpu.timing;
  const double lines = reuse.missed_lines * outlook.l1_miss_share,
               sectors = reuse.missed_sectors * outlook.l1_miss_share;
  cost.l2_sectors = static_cast<float>(sectors);
  cost.unmerged_share = static_cast<float>(outlook.unqueued_request_share);
  cost.fill_cycles = static_cast<float>(
      std::max(sectors * sector_bytes / timing.l1.fill_bytes_per_cycle, lines * timing.l1.request_cycles));
  if (reuse.missed_sectors <= 0) return;
  const double share = outlook.l2_request_share, new_share = reuse.new_sectors / reuse.missed_sectors,
               evicted_share = std::clamp(outlook.refetched_share * footprint.sectors / reuse.missed_sectors,
                                          0.0, std::max(0.0, 1 - new_share));
  // A line from another partition of L2 is looked up in both.
  const double elsewhere = new_share * outlook.crossing_share + evicted_share * other_partitions_share(gpu);
  cost.l2 = l2_work((lines * share + reuse.missed_lines * elsewhere) / timing.l2.read_requests_per_ns,
                    share * request_flits(lines, sectors, timing.l2), std::max(sectors, lines) * share, gpu);
  cost.l2.across = crossing_cycles(reuse.missed_sectors * elsewhere, gpu);
  const auto any = [](double chance, double tries) {
    return tries < 1 ? chance * tries : 1 - std::pow(1 - std::min(chance, 1.0), tries);
  };
  const double span_lines = static_cast<double>(footprint.lines.back().line) + 1;
  const double draws =
      std::min<double>(reuse.missed_lines, std::max(1.0, span_lines / outlook.fitted->lines_per_dram_draw));
  const double dram_share = std::min(1.0, new_share * outlook.dram_wait_share + evicted_share);
  cost.l2_chance = static_cast<float>(any(outlook.l1_wait_share, draws));
  cost.dram_chance = std::min(cost.l2_chance, static_cast<float>(any(dram_share, draws)));
  const double far_chance =
      (cost.l2_chance - cost.dram_chance) * any(outlook.far_share * new_share, std::max(1.0, draws));
  const double further_sectors = reuse.missed_sectors / std::max(1e-3F, reuse.missed_lines) - 1;
  cost.latency_cycles += static_cast<float>(far_chance * timing.l2.far_extra_cycles +
                                            cost.l2_chance * further_sectors * timing.l2.sector_cycles);
  // Little's law: each miss holds a line of L1 until its data is there.
  if (outlook.l1_lines > 0) {
    const double held_cycles =
        std::lerp(timing.l2.latency_cycles, timing.dram.latency_cycles, cost.dram_chance);
    cost.fill_cycles = std::max(cost.fill_cycles, static_cast<float>(lines * held_cycles / outlook.l1_lines));
  }
  cost.dram_draws = static_cast<float>(
      dram_share * std::min<double>(reuse.missed_lines, span_lines / outlook.fitted->lines_per_dram_draw));
}

}  // namespace

RequestCost cost_of_request(const Instruction& instruction, const Event& event, const Footprint* footprint,
                            const RequestReuse& reuse, const StreamOutlook& outlook, const Gpu& gpu) {
  const Timing& timing = gpu.timing;
  if (event.space == Space::Generic && event.lanes != 0) return {};
  if (event.lanes == 0) return cost_when_guarded_off(instruction, timing);
  if (footprint == nullptr)
    return event.space == Space::Global ? RequestCost{}
                                        : cost_in_sm(instruction, event, timing, gpu.issue.schedulers);

  const Action action = instruction.action;
  const bool bulk = action == Action::BulkLoad || action == Action::BulkStore;
  RequestCost cost;
  cost.fill = reuse.fill;
  // Even lanes that read one address each get their own copy, a word a pass.
  const double passes =
      bulk ? event.amount / double{line_bytes}
           : std::max({1.0, static_cast<double>(event.wavefronts),
                       instruction.bytes / word_bytes * std::popcount(event.lanes) / warp_lanes});
  const double port =
      std::max(passes * timing.shared.wavefront_cycles,
               bulk ? 0 : tag_lookup_cycles(event.address / line_bytes, footprint->lines, timing));
  cost.port_cycles = static_cast<float>(port);
  cost.latency_cycles = static_cast<float>(
      timing.l1.latency_cycles +
      (bulk ? timing.l1.bulk_latency_cycles : replay_cycles(port / timing.shared.wavefront_cycles, timing)));

  if (instruction.image != ImageAccess::No) {
    const TextureCycles unit = texture_cycles(instruction, event, *footprint, timing.texture);
    cost.texture_cycles = static_cast<float>(unit.busy);
    cost.latency_cycles = static_cast<float>(unit.busy + unit.latency);
  }

  if (action == Action::Store || action == Action::BulkStore) {
    add_write(*footprint, gpu, cost);
    return cost;
  }
  StreamOutlook path = outlook;
  if (instruction.bypasses_l1 || bulk || action == Action::Atomic)
    path.l1_miss_share = path.l1_wait_share = 1;
  if (bulk) path.l1_lines = 0;  // the copy engine's reads take no line of L1
  RequestReuse fetched = reuse;
  // A copy to a destination that is not aligned asks again for the sectors that it splits.
  if (action == Action::AsyncCopy && event.amount > 0) {
    fetched.missed_sectors += static_cast<float>(event.amount);
    fetched.missed_lines += static_cast<float>(event.amount);
    path.l2_request_share = path.unqueued_request_share = 1;
  }
  add_read(*footprint, fetched, path, gpu, cost);
  if (action == Action::Atomic) {
    add_atomic(instruction, event, *footprint, gpu, outlook.atomic_units, cost);
  } else if (!bulk && !(action == Action::AsyncCopy && instruction.bypasses_l1)) {
    // A fill is written into the array through the same port.
    cost.port_cycles +=
        static_cast<float>(cost.l2_sectors * sector_bytes / line_bytes * timing.shared.wavefront_cycles);
  }
  return cost;
}

}  // namespace warpwise::inline model
