// Where the warps of a block meet on its critical path.
#include <algorithm>
#include <utility>

#include "model/path_tracer.hpp"

namespace warpwise::inline model::path {

void PathTracer::arrive(SyncPoint& sync_point, WarpPath& warp, double time) {
  sync_point.opens.meet({time, warp.now.skipped});
  const Draws draws = std::exchange(warp.exposed, {});
  sync_point.draws = {std::max(sync_point.draws.own, draws.own), sync_point.draws.shared + draws.shared,
                      std::max(sync_point.draws.chance, draws.chance),
                      sync_point.draws.all_hit_chance * draws.all_hit_chance};
}

// Each warp has already waited for the slowest of its own draws; together they wait for the slowest of all.
double PathTracer::straggler_cycles(const Draws& draws) const {
  const auto blocks = static_cast<double>(facts_.workload.launch.cluster.count());
  const double any_miss_chance = std::max(draws.chance, 1 - draws.all_hit_chance);
  return (any_miss_chance - draws.chance) * load_.dram_extra_cycles +
         draws.chance * load_.dram_spread_cycles *
             std::max(0.0, expected_maximum(draws.shared * blocks) - expected_maximum(draws.own));
}

void PathTracer::arrive_at(std::uint32_t number, WarpPath& warp, double time) {
  if (number == no_sync_point) return;
  SyncPoint& sync_point = sync_points_[number];
  arrive(sync_point, warp, time);
  if (sync_point.missing > 0 && --sync_point.missing == 0) open(sync_point);
}

void PathTracer::open(SyncPoint& sync_point) {
  sync_point.missing = 0;
  sync_point.opens.at += straggler_cycles(sync_point.draws);
  for (const std::uint32_t index : std::exchange(sync_point.waiting, {})) {
    pass_sync_point(warps_[index], sync_point);
    next_segment(warps_[index]);
    ready_.emplace(warps_[index].now.at, index);
  }
}

// Phases are matched approximately, so a sync point can wait for an arrival that waits for it.
bool PathTracer::open_stuck_sync_point() {
  const auto stuck = std::ranges::find_if(
      sync_points_, [](const SyncPoint& sync_point) { return !sync_point.waiting.empty(); });
  if (stuck != sync_points_.end()) open(*stuck);
  return stuck != sync_points_.end();
}

void PathTracer::pass_sync_point(WarpPath& warp, const SyncPoint& sync_point) {
  const double delay =
      warp.segment->action == Action::Barrier ? timing_.core.barrier_cycles : timing_.core.mbarrier_cycles;
  const double before = warp.now.at;
  const double skipped = warp.now.skipped;
  warp.now.meet({sync_point.opens.at + delay, sync_point.opens.skipped});
  // The wait may be for iterations that it skipped and another warp ran.
  warp.own_skipped -= std::max(0.0, skipped - warp.now.skipped);
  charge(warp, last_instruction(warp), warp.now.at - before);
  count_phase(warp, warp.now.at - before);
}

}  // namespace warpwise::inline model::path
