// A memory request on a block's critical path: the queues that it passes, and when its data is there.
#include <algorithm>

#include "model/path_tracer.hpp"

namespace warpwise::inline model::path {

// Returns when L2 and DRAM are through with a request. Unless blocks run in step, that takes no time.
double PathTracer::use_memory_system(const RequestCost& cost, double sent) {
  if (load_.slowdown[Resource::L2] == 0) {
    note_use(Resource::L2, sent);
    if (dram_weight(cost) > 0) note_use(Resource::Dram, sent);
    return sent;
  }
  const double l2 = serve(Resource::L2, sent, cost.l2.longest() * l2_scale_);
  return std::max(l2, serve(Resource::Dram, sent, dram_weight(cost) * dram_scale_));
}

// When a request's data is there, having left the SM's port at `sent`.
double PathTracer::data_ready(WarpPath& warp, const RequestCost& cost, double sent) {
  double ready = sent + cost.latency_cycles;
  if (cost.l2_chance <= 0) return cost.fill == no_fill ? ready : std::max(ready, fills_[cost.fill]);
  // A request leaves the SM behind the stores before it.
  const double behind = std::max(0.0, sm_free_[Resource::StoreOut] - sent) + load_.store_wait_cycles;
  ready += behind * cost.l2_chance;
  ready += serve(Resource::Fill, sent, cost.fill_cycles) - sent + cost.l2_chance * load_.l2_extra_cycles;
  ready = std::max(
      ready, use_memory_system(cost, sent) + cost.latency_cycles + cost.l2_chance * load_.l2_extra_cycles);

  if (cost.dram_chance > 0) {
    Draws& draws = warp.in_flight;
    // Loads that are awaited together wait for DRAM if any of them misses.
    const double all_hit = draws.all_hit_chance * (1 - cost.dram_chance);
    const double chance = std::lerp(cost.dram_chance, 1 - all_hit, facts_.fitted.independent_miss_share);
    draws = {draws.own + std::max(cost.dram_draws, cost.dram_chance), draws.shared + cost.dram_draws,
             std::max(draws.chance, chance), all_hit};
    ready += chance * (load_.dram_extra_cycles + load_.dram_spread_cycles * expected_maximum(draws.own));
  }
  if (cost.fill != no_fill) fills_[cost.fill] = std::max(fills_[cost.fill], ready);
  return ready;
}

void PathTracer::request(WarpPath& warp, std::size_t event, double issued) {
  const RequestCost& cost = (*warp.requests)[event];
  const Action action = warp.segment->action;
  const bool bulk = action == Action::BulkLoad || action == Action::BulkStore;
  if (!bulk && action != Action::AsyncCopy) {
    const double start = std::max(issued, sm_free_[Resource::DataPort]);
    if (const double lost = queues_.lost_port_cycles(start, cost.port_cycles); lost > 0)
      sm_free_[Resource::DataPort] = start + lost;
  }
  const double served = serve(Resource::DataPort, issued, cost.port_cycles);
  double sent =
      serve(Resource::Texture, served - cost.port_cycles, cost.texture_cycles) - cost.texture_cycles;
  sent = serve(Resource::Constant, warp.scheduler_free[index_of(Resource::Constant)], sent,
               cost.constant_cycles) -
         cost.constant_cycles;
  const double out = serve(Resource::StoreOut, sent, cost.out_cycles);
  double ready = data_ready(warp, cost, std::max(sent, out - cost.out_cycles));
  if (!bulk && reads_memory(action) && warp.trace->events[event].footprint != no_footprint) {
    load_cycles_ += (*warp.sites)[event].weight * (ready - sent);
    // Scattered loads that wait for a line take their passes through the port once it is there, in order.
    constexpr double least_scattered_passes = 4;
    if (ready > sent + cost.latency_cycles + 1 &&
        cost.port_cycles >= least_scattered_passes * timing_.shared.wavefront_cycles)
      ready = misses_done_ =
          std::max(ready, misses_done_ + cost.port_cycles * load_.slowdown[Resource::DataPort]);
  }
  set_tokens(warp, ready, bulk ? issued : sent);
  if (!bulk)
    warp.now.at =
        std::max({warp.now.at, sent - facts_.fitted.port_queue_cycles,
                  out - timing_.queues.store_lines * line_bytes / timing_.l1.store_bytes_per_cycle});
  if (!bulk)
    charge(warp, last_instruction(warp), std::max(0.0, warp.now.at - issued - warp.segment->last_cycles));
  if (cost.out_cycles > 0) {
    warp.stores_done = std::max(out, use_memory_system(cost, sent)) + timing_.launch.store_drain_cycles;
  }
  if (action == Action::AsyncCopy)
    warp.copies.open_done = std::max(warp.copies.open_done, ready + timing_.shared.latency_cycles);
  if (action == Action::BulkStore)
    warp.bulk_stores.open_done = std::max(warp.bulk_stores.open_done, out + cost.latency_cycles);
  if (action == Action::BulkLoad) {
    warp.in_flight = {};
    arrive_at((*warp.sync_points)[event], warp, ready);
  }
}

}  // namespace warpwise::inline model::path
