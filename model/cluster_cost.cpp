#include "model/cluster_cost.hpp"

#include <bit>

namespace warpwise::inline model {

// The blocks of a cluster are taken to receive as much as they send.
RequestCost with_cluster_cost(RequestCost cost, const Instruction& instruction, const Event& event,
                              const Timing& timing) {
  if (instruction.action != Action::BulkLoad || event.lanes == 0) return cost;
  if (instruction.space == Space::Shared) {
    const double sending = event.amount / std::max(1.0, timing.shared.remote_bytes_per_cycle);
    cost.port_cycles = static_cast<float>(2 * timing.shared.wavefront_cycles * event.amount / line_bytes);
    cost.out_cycles = static_cast<float>(sending);
    cost.latency_cycles =
        static_cast<float>(sending + timing.shared.remote_latency_cycles / 2 + timing.l1.bulk_latency_cycles);
    return cost;
  }
  // L2 is read once for a multicast, but each receiver takes in all of it.
  const auto receivers = static_cast<float>(std::max(1, std::popcount(event.receivers)));
  cost.port_cycles = 0;  // the copy engine has a way of its own into shared memory
  // A multicast fills the links of neighbouring SMs at once, and comes no faster than other loads.
  if (receivers == 1 && timing.l1.bulk_bytes_per_cycle > timing.l1.fill_bytes_per_cycle)
    cost.fill_cycles *= static_cast<float>(timing.l1.fill_bytes_per_cycle / timing.l1.bulk_bytes_per_cycle);
  cost.fill_cycles = std::max(
      receivers * cost.fill_cycles,
      static_cast<float>(std::max(timing.l1.bulk_least_cycles, event.wavefronts * timing.l1.request_cycles)));
  return cost;
}

}  // namespace warpwise::inline model
