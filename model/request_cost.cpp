#include "model/request_cost.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace warpwise {
namespace {

constexpr double word_bytes = 4;
constexpr double lines_per_dram_draw = 8;  // lines this close arrive together

double replay_cycles(double wavefronts, const Timing& timing) {
  return timing.shared.conflict_latency_cycles * std::max(0.0, wavefronts - 1);
}

double cycles_per_ns(const Gpu& gpu) { return gpu.device.boost_clock_mhz / 1000; }

// A line of n sectors takes the longer of a request's slot and its bytes' time.
double l2_read_ns(double lines, double sectors, const L2Timing& l2) {
  return std::max(lines / l2.read_requests_per_ns, sectors * sector_bytes / l2.read_gbs);
}

// A write is a header and its sectors, so its time is linear between one sector and a whole line.
double l2_write_ns(const Footprint& footprint, const L2Timing& l2) {
  const double one = 1 / l2.write_requests_per_ns, whole_line = line_bytes / l2.write_gbs;
  const double partial = std::max(0.0, 1 / l2.partial_writes_per_ns - one);
  double ns = 0;
  for (const LineUse& use : footprint.lines) {
    ns += one + (whole_line - one) * (std::popcount(use.sectors) - 1) / 3 +
          partial * std::popcount<unsigned>(use.sectors & ~use.whole);
  }
  return ns;
}

RequestCost cost_in_sm(const Instruction& instruction, const Event& event, const Timing& timing,
                       double schedulers) {
  RequestCost cost;
  if (event.space == Space::Shared) {
    const bool atomic = instruction.action == Action::Atomic;
    const double port =
        event.wavefronts * (atomic ? timing.shared.atomic_cycles : timing.shared.wavefront_cycles);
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
  cost.fill_cycles = static_cast<float>(
      std::max(sectors * sector_bytes / timing.l1.fill_bytes_per_cycle, lines * timing.l1.request_cycles));
  // Requests for one line from neighbouring SMs merge on their way.
  const double merged = std::lerp(
      std::min(1.0, timing.l2.common_read_gbs > 0 ? timing.l2.read_gbs / timing.l2.common_read_gbs : 1), 1.0,
      1 / outlook.sharers);
  cost.l2_cycles = static_cast<float>(l2_read_ns(lines, sectors, timing.l2) * merged * cycles_per_ns(gpu));
  if (reuse.missed_sectors <= 0) return;
  const auto any = [](double chance, double tries) {
    return tries < 1 ? chance * tries : 1 - std::pow(1 - std::min(chance, 1.0), tries);
  };
  const double span_lines = static_cast<double>(footprint.lines.back().line) + 1;
  const double draws = std::min<double>(reuse.missed_lines, std::max(1.0, span_lines / lines_per_dram_draw));
  const double dram_share = std::min(
      1.0, (reuse.new_sectors * outlook.dram_wait_share + reuse.evicted_sectors) / reuse.missed_sectors);
  cost.l2_chance = static_cast<float>(any(outlook.l1_wait_share, draws));
  cost.dram_chance = std::min(cost.l2_chance, static_cast<float>(any(dram_share, draws)));
  cost.dram_draws =
      static_cast<float>(dram_share * std::min<double>(reuse.missed_lines, span_lines / lines_per_dram_draw));
}

}  // namespace

RequestCost cost_of_request(const Instruction& instruction, const Event& event, const Footprint* footprint,
                            const RequestReuse& reuse, const StreamOutlook& outlook, const Gpu& gpu) {
  const Timing& timing = gpu.timing;
  if (event.lanes == 0 || event.space == Space::Generic) return {};
  if (footprint == nullptr)
    return event.space == Space::Global ? RequestCost{}
                                        : cost_in_sm(instruction, event, timing, gpu.issue.schedulers);

  const Action action = instruction.action;
  const bool bulk = action == Action::BulkLoad || action == Action::BulkStore;
  const auto lines = static_cast<double>(footprint->lines.size());
  RequestCost cost;
  cost.fill = reuse.fill;
  // Even lanes that read one address each get their own copy, a word a pass.
  const double passes =
      bulk ? event.amount / double{line_bytes}
      : action == Action::AsyncCopy
          ? std::max(1.0, instruction.bytes / word_bytes * std::popcount(event.lanes) / warp_lanes)
          : std::max<double>(event.wavefronts,
                             instruction.bytes / word_bytes * std::popcount(event.lanes) / warp_lanes);
  const double port =
      std::max(passes * timing.shared.wavefront_cycles, bulk ? 0 : lines * timing.l1.tag_cycles);
  cost.port_cycles = static_cast<float>(port);
  cost.latency_cycles = static_cast<float>(
      timing.l1.latency_cycles +
      (bulk ? timing.l1.bulk_latency_cycles : replay_cycles(port / timing.shared.wavefront_cycles, timing)));

  if (action == Action::Store || action == Action::BulkStore) {
    double partial = 0;
    for (const LineUse& use : footprint->lines) partial += std::popcount<unsigned>(use.sectors & ~use.whole);
    cost.l2_sectors = static_cast<float>(footprint->sectors);
    cost.out_cycles =
        static_cast<float>((footprint->sectors + partial) * sector_bytes / timing.l1.store_bytes_per_cycle);

    cost.l2_cycles = static_cast<float>(l2_write_ns(*footprint, timing.l2) * cycles_per_ns(gpu));
    return cost;
  }
  StreamOutlook path = outlook;
  if (instruction.bypasses_l1 || bulk || action == Action::Atomic)
    path.l1_miss_share = path.l1_wait_share = 1;
  add_read(*footprint, reuse, path, gpu, cost);
  if (action == Action::Atomic) {
    // Lanes on one word go one after another.
    const double sectors = std::max<double>(footprint->sectors, event.amount);
    cost.l2_sectors = 0;
    cost.out_cycles = static_cast<float>(sectors * sector_bytes / timing.l1.store_bytes_per_cycle);
    cost.l2_cycles = static_cast<float>(sectors / timing.l2.atomic_sectors_per_ns * cycles_per_ns(gpu));
    cost.latency_cycles += static_cast<float>(timing.l2.far_extra_cycles / 2);
    if (instruction.results.empty()) cost.fill_cycles = 0;
  } else if (!bulk && !(action == Action::AsyncCopy && instruction.bypasses_l1)) {
    // A fill is written into the array through the same port.
    cost.port_cycles +=
        static_cast<float>(cost.l2_sectors * sector_bytes / line_bytes * timing.shared.wavefront_cycles);
  }
  return cost;
}

}  // namespace warpwise
