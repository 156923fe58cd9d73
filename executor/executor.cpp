#include "executor/executor.hpp"

#include <algorithm>
#include <deque>

#include "executor/products.hpp"
#include "executor/range_tests.hpp"
#include "executor/symbolic/overruns.hpp"
#include "executor/turns.hpp"
#include "ir/grid_position.hpp"
#include "support/arithmetic.hpp"

namespace warpwise::inline executor {
namespace {

constexpr std::uint64_t most_cluster_blocks = 16;
constexpr std::uint64_t shape_effort = 50;  // of a request unlike any before it

// The GPU checks a shared access against the block's allocation, which is whole units and has the driver's
// part.
std::uint64_t shared_allocation(const Program& program, const Launch& launch, const Gpu& gpu) {
  constexpr std::uint64_t widest_alignment = 1024;  // of dynamic shared memory, which PTX leaves to ptxas
  if (program.level == Level::Sketch) return ~std::uint64_t{0};
  const bool aligns = program.level == Level::Ptx && launch.dynamic_shared_bytes > 0;
  const std::uint64_t reserve =
      program.level == Level::Ptx
          ? 0
          : std::max<std::uint64_t>(gpu.shared.reserved_bytes, program.first_shared_offset);
  return round_up(round_up<std::uint64_t>(program.static_shared_bytes, aligns ? widest_alignment : 1) +
                      launch.dynamic_shared_bytes + reserve,
                  std::max<std::uint64_t>(gpu.shared.allocation_unit_bytes, 1));
}

// A load whose value is needed may read a store to the same buffer that comes before it, or in the same loop.
// So may a tensor copy, whose map the kernel may have made.
bool add_read_back(const Program& program, const Plan& plan, const std::vector<GlobalAccess>& accesses,
                   ReadBack& read_back) {
  std::set<std::uint32_t> loads, stores, maps;
  for (const std::vector<Step>& steps : plan.steps) {
    for (const Step& step : steps) {
      if (step.action == Action::Store || step.action == Action::Atomic) stores.insert(step.index);
      if (step.action != Action::LoadMatrix && !step.results.empty()) loads.insert(step.index);
      if (program.instructions[step.index].tensor) maps.insert(step.index);
    }
  }
  const std::size_t before = read_back.size();
  for (auto load = accesses.begin(); load != accesses.end(); ++load) {
    if (!loads.contains(load->instruction) && (!maps.contains(load->instruction) || load->buffers == 0))
      continue;
    for (auto store = accesses.begin();
         store != accesses.end() &&
         (store < load || (load->outer != no_index && store->outer == load->outer));
         ++store) {
      const bool may_alias = (store->buffers & load->buffers) != 0 || store->buffers == load->buffers;
      if (may_alias && store != load && stores.contains(store->instruction))
        read_back.insert({load->instruction, store->instruction});
    }
  }
  return read_back.size() > before;
}

void note_address_axes(const std::vector<GlobalAccess>& accesses, Plan& plan) {
  for (std::vector<Step>& steps : plan.steps) {
    for (Step& step : steps) {
      if (step.action != Action::Atomic) continue;
      for (const GlobalAccess& access : accesses) {
        if (access.instruction == step.index)
          step.address_axes |= (access.inputs & block_inputs) >> first_block_variable;
      }
    }
  }
}

}  // namespace

Executor::Executor(std::shared_ptr<const Program> program, const Launch& launch, const Gpu& gpu,
                   LoadWatcher watcher, StandIns stand_ins)
    : Executor(with_range_tests_decided(without_stored_products(std::move(program)), launch, gpu), launch,
               gpu, SliceGoal::Requests, std::move(watcher), stand_ins) {}

Executor::Executor(std::shared_ptr<const Program> program, Launch launch, const Gpu& gpu, SliceGoal goal,
                   LoadWatcher watcher, StandIns stand_ins)
    : program_(std::move(program)),
      launch_(std::move(launch)),
      memory_(*program_, launch_, std::move(watcher), stand_ins),
      rules_{gpu.banks, gpu.coalescing},
      sm_count_(std::max<std::uint32_t>(gpu.device.sm_count, 1)),
      shared_bytes_(shared_allocation(*program_, launch_, gpu)) {
  prepare(goal, {}, std::nullopt);
}

Executor::Executor(const Executor& other, SliceGoal goal)
    : program_(other.program_),
      launch_(other.launch_),
      memory_(*program_, launch_, other.memory_.watcher(), other.memory_.stand_ins()),
      rules_(other.rules_),
      sm_count_(other.sm_count_),
      shared_bytes_(other.shared_bytes_) {
  prepare(goal, other.analysis_->read_back, other.plan().usual_data);
}

Executor::Executor(const Executor& other, const Guesses& guesses)
    : program_(other.program_),
      launch_(other.launch_),
      memory_(*program_, launch_, {}, guesses.stand_ins),
      rules_(other.rules_),
      sm_count_(other.sm_count_),
      shared_bytes_(other.shared_bytes_),
      analysis_(other.analysis_) {
  launch_.guess = guesses.branches;
  launch_.other_images = guesses.images;
  launch_.max_block_instructions = std::min(launch_.max_block_instructions, guesses.most_block_instructions);
}

// Following the paths shows which stores are read back. Their values are then needed too, and so on.
void Executor::prepare(SliceGoal goal, ReadBack read_back, std::optional<Type> usual_data) {
  analysis_ = std::make_shared<Analysis>();
  Plan& plan = analysis_->plan;
  std::optional<Paths> paths;
  do {
    plan = make_plan(*program_, goal, read_back, usual_data);
    paths = follow_paths(*program_, plan, launch_, memory_);
  } while (paths && goal == SliceGoal::Requests &&
           add_read_back(*program_, plan, paths->accesses, read_back));
  analysis_->read_back = std::move(read_back);
  analysis_->sites.by_loop.resize(plan.loops.size());
  if (!paths) return;
  for (const PathLoop& loop : paths->loops) plan.loops[loop.loop].inductions = loop.inductions;
  note_address_axes(paths->accesses, plan);
  if (goal == SliceGoal::Requests)
    analysis_->overrunning_block = find_overrunning_block(*paths, shared_bytes_, launch_, memory_);
  analysis_->sites = find_work_sites(plan, std::move(*paths));
}

bool Executor::runs_clusters() const {
  const std::uint64_t size = launch_.cluster.count();
  const bool is_whole = clusters_of(launch_.grid, launch_.cluster).count() * size == launch_.grid.count();
  return size > 1 && size <= most_cluster_blocks && is_whole && plan().uses_mbarriers &&
         plan().warps_communicate;
}

BlockTrace Executor::run_block(std::uint64_t block) const {
  double effort = 0;
  return run_block(block, {}, effort);
}

BlockTrace Executor::run_every_iteration(std::uint64_t block) const {
  double effort = 0;
  return run_block(block, {}, effort, Skipping::Never);
}

BlockTrace Executor::run_block(std::uint64_t block, WarpChoice choice, double& effort,
                               Skipping skipping) const {
  const bool in_cluster = runs_clusters();
  const bool is_kept = in_cluster || (plan().goal == SliceGoal::Requests && choice.step == 1 &&
                                      skipping == Skipping::Foreseeable);
  if (std::optional<BlockTrace> kept = is_kept ? kept_.find(block, skipping) : std::nullopt)
    return std::move(*kept);
  const auto [cluster, rank] = cluster_place(launch_.grid, launch_.cluster, block);
  std::vector<std::uint64_t> blocks(in_cluster ? launch_.cluster.count() : 1, block);
  for (std::uint32_t each = 0; in_cluster && each < blocks.size(); ++each)
    blocks[each] = block_in_cluster(launch_.grid, launch_.cluster, {cluster, each});
  std::vector<BlockTrace> traces = run_together(blocks, choice, effort, skipping);
  if (is_kept) kept_.keep(traces, skipping);
  return std::move(traces[in_cluster ? rank : 0]);
}

std::vector<BlockTrace> Executor::run_together(const std::vector<std::uint64_t>& blocks, WarpChoice choice,
                                               double& effort, Skipping skipping) const {
  ClusterState cluster{{}, Phases(blocks.size())};
  std::deque<BlockState> states;
  for (const std::uint64_t block : blocks) {
    states.push_back({*program_, plan(), launch_, memory_, sm_count_, block, RequestShapes(rules_), sites(),
                      analysis_->profiles, shared_bytes_, skipping, cluster,
                      static_cast<std::uint32_t>(states.size()),
                      cluster_place(launch_.grid, launch_.cluster, block).rank});
    states.back().most_trips.resize(plan().loops.size());
    cluster.blocks.push_back(&states.back());
  }
  std::vector<BlockTrace> traces(blocks.size());
  if (plan().warps_communicate) {
    std::vector<WarpRunner> warps;
    warps.reserve(warp_count() * blocks.size());
    for (BlockState& state : states) {
      for (std::uint32_t index = 0; index < warp_count(); ++index) warps.emplace_back(state, index);
    }
    run_in_turns(warps, cluster);
    for (std::size_t at = 0; at < warps.size(); ++at)
      traces[at / warp_count()].warps.push_back(warps[at].take_trace());
  } else {
    WarpRunner warp(states.front(), choice.first);
    for (std::uint32_t index = choice.first; index < warp_count(); index += choice.step) {
      if (index != choice.first) warp.restart(index);
      warp.run();
      traces.front().warps.push_back(warp.take_trace());
    }
  }
  for (BlockState& state : states) {
    BlockTrace& trace = traces[state.member];
    state.effort += shape_effort * state.shapes.count();
    effort += static_cast<double>(state.effort);
    effort_ += state.effort;
    trace.block = state.block;
    trace.footprints = state.shapes.take_footprints();
    trace.assumptions.assign(state.assumptions.begin(), state.assumptions.end());
    trace.most_trips = std::move(state.most_trips);
    trace.suspect = state.suspect;
    trace.mbarrier_counts = std::move(state.mbarrier_counts);
  }
  return traces;
}

}  // namespace warpwise::inline executor
