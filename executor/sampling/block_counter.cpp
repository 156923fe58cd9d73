#include "executor/sampling/block_counter.hpp"

#include <algorithm>

#include "ir/grid_position.hpp"
#include "ir/tensor_memory.hpp"
#include "ir/trace_walk.hpp"

namespace warpwise::inline executor {
namespace {

bool reads_special(const Step& step, SpecialValue which) {
  return std::ranges::any_of(step.operations, [&](const PlannedOperation& planned) {
    return planned.operation.code == Opcode::Special &&
           static_cast<SpecialValue>(planned.operation.mode) == which;
  });
}

float trips_of(const WorkSite& site, const BlockTrace& trace, const ControlFlow& flow) {
  if (site.kind == WorkSite::Kind::Loop) return static_cast<float>(trace.most_trips[site.loop]);
  if (site.kind == WorkSite::Kind::Trap) return 0;  // a block that gets there is a suspect instead
  const auto holds_it = [first = flow.blocks[site.block].first](const Run& run) {
    return first - run.first < run.count;
  };
  return std::ranges::any_of(trace.warps,
                             [&](const WarpTrace& warp) { return std::ranges::any_of(warp.runs, holds_it); })
             ? 1
             : 0;
}

}  // namespace

// Where even the branches need a whole cluster, the sample had better find its traces made already.
BlockCounter::BlockCounter(const Executor& full)
    : executor_(full, SliceGoal::Branches), runner_(executor_.runs_clusters() ? full : executor_) {
  const Launch& launch = full.launch();
  in_pairs_ = works_in_pairs(full.program());
  using enum SpecialValue;
  // Branch shares and atomic counters give each thread of the grid a draw of its own.
  bool draws = !launch.branch_shares.empty();
  warps_differ_ = executor_.plan().warps_communicate || launch.block.count() % warp_lanes != 0;
  for (const std::vector<Step>& steps : executor_.plan().steps) {
    for (const Step& step : steps) {
      draws |= (step.action == Action::Atomic && !step.results.empty()) || reads_special(step, Sm);
      for (const SpecialValue which : {ThreadX, ThreadY, ThreadZ, Warp})
        warps_differ_ |= reads_special(step, which);
      for (std::size_t axis = 0; axis < 3; ++axis)
        steers_[axis] |= reads_special(step, std::array{BlockX, BlockY, BlockZ}[axis]);
    }
  }
  if (!draws) return;
  steers_.fill(true);
  warps_differ_ = true;
}

std::uint64_t BlockCounter::timed_block(std::uint64_t block) const {
  if (!in_pairs_) return block;
  const Launch& launch = executor_.launch();
  const auto [cluster, rank] = cluster_place(launch.grid, launch.cluster, block);
  return block_in_cluster(launch.grid, launch.cluster, {cluster, rank & ~1U});
}

std::uint64_t BlockCounter::path_key(std::uint64_t block) const {
  const Dim3& grid = executor_.launch().grid;
  GridPosition position = position_in(grid, timed_block(block));
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!steers_[axis]) position[axis] = 0;
  }
  return block_at(grid, position);
}

std::optional<BlockWork> BlockCounter::recall(std::uint64_t block) const {
  const auto found = reports_.find(path_key(block));
  return found == reports_.end() ? std::nullopt : std::optional(found->second);
}

bool BlockCounter::guessed_in(std::uint32_t loop) const {
  const ControlFlow& flow = executor_.plan().flow;
  return std::ranges::any_of(
      guessed_, [&](std::uint32_t instruction) { return flow.block_of(instruction).loop == loop; });
}

std::uint32_t BlockCounter::most_thinning() const {
  return executor_.plan().warps_communicate || !warps_differ_ ? 1 : executor_.warp_count();
}

BlockWork BlockCounter::visit(std::uint64_t block, std::uint32_t thinning) {
  if (const std::optional<BlockWork> known = recall(block)) return *known;
  const WarpChoice choice =
      warps_differ_ ? WarpChoice{turn_++ % thinning, thinning} : WarpChoice{0, executor_.warp_count()};
  const BlockTrace trace = runner_.run_block(timed_block(block), choice, effort_);
  visited_ += 1.0 / thinning;
  if (trace.suspect && (!suspect_ || (suspect_->guessed && !trace.suspect->guessed)))
    suspect_ = trace.suspect;
  for (const Assumption& assumption : trace.assumptions) {
    if (assumption.kind == Assumption::Kind::Unseen) unseen_.insert(assumption);
    if (assumption.kind == Assumption::Kind::Branch || assumption.kind == Assumption::Kind::TripCount ||
        assumption.kind == Assumption::Kind::Polling)
      guessed_.insert(assumption.instruction);
  }
  BlockWork report;
  for (const WorkSite& site : executor_.sites().by_block)
    report.site_trips.push_back(trips_of(site, trace, executor_.plan().flow));
  for (const WarpTrace& warp : trace.warps) {
    const double length = instructions_in(warp);
    report.instructions += length * choice.step;
    report.longest_warp = std::max(report.longest_warp, length);
  }
  if (thinning == 1) reports_.emplace(path_key(block), report);
  return report;
}

}  // namespace warpwise::inline executor
