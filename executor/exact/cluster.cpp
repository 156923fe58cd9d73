// Starts the blocks of a cluster, and gives their warps turns.
#include <algorithm>

#include "executor/exact/machine.hpp"
#include "support/arithmetic.hpp"
#include "support/bits.hpp"

namespace warpwise::inline executor::exact {
namespace {

constexpr std::uint64_t slice_instructions = 1 << 15;
constexpr std::size_t shared_granule_bytes = 128;

Row& special_row(Warp& warp, SpecialValue first, unsigned axis = 0) {
  return warp.storage[static_cast<Ref>(first) + axis];
}

std::array<std::uint32_t, 3> axes_of(const Dim3& size) { return {size.x, size.y, size.z}; }

std::array<std::uint32_t, 3> position_in(const Dim3& size, std::uint64_t number) {
  return {static_cast<std::uint32_t>(number % size.x), static_cast<std::uint32_t>(number / size.x % size.y),
          static_cast<std::uint32_t>(number / size.x / size.y)};
}

// What stays the same from block to block.
void set_up(Warp& warp, Run& run, std::uint32_t index) {
  const Launch& launch = run.launch;
  warp.run = &run;
  warp.storage.resize(run.code.row_count);
  warp.unknown.resize(run.code.row_count);
  warp.rows = {{warp.storage.data(), run.constants.data()}};
  warp.present =
      static_cast<Lanes>(low_mask(static_cast<unsigned>(launch.block.count()) - index * lane_count));
  for (unsigned lane = 0; lane < lane_count; ++lane) {
    const auto thread = position_in(launch.block, index * lane_count + lane);
    for (unsigned axis = 0; axis < 3; ++axis)
      special_row(warp, SpecialValue::ThreadX, axis)[lane] = thread[axis];
    special_row(warp, SpecialValue::Lane)[lane] = lane;
  }
  for (unsigned axis = 0; axis < 3; ++axis) {
    special_row(warp, SpecialValue::BlockSizeX, axis).fill(axes_of(launch.block)[axis]);
    special_row(warp, SpecialValue::GridSizeX, axis).fill(axes_of(launch.grid)[axis]);
    special_row(warp, SpecialValue::ClusterSizeX, axis).fill(axes_of(run.cluster)[axis]);
  }
  special_row(warp, SpecialValue::Warp).fill(index);
  special_row(warp, SpecialValue::DynamicSharedBytes).fill(launch.dynamic_shared_bytes);
  special_row(warp, SpecialValue::SmCount).fill(run.options.sm_count);
}

void restart(Warp& warp, const std::array<std::uint32_t, 3>& position, std::uint32_t sm) {
  for (unsigned axis = 0; axis < 3; ++axis)
    special_row(warp, SpecialValue::BlockX, axis).fill(position[axis]);
  special_row(warp, SpecialValue::Sm).fill(sm);
  for (const Ref ref : warp.run->code.zeroed_rows) warp.storage[ref].fill(0);
  if (warp.has_unknown) std::ranges::fill(warp.unknown, 0);
  warp.has_unknown = warp.polled_same = warp.polled_new = false;
  warp.poll_hashes = {};
  warp.at_cluster_barrier = 0;
  warp.live = warp.present;
  warp.paths.push_back({.lanes = warp.live});
  if (warp.frames) warp.frames->clear();
}

}  // namespace

void OwnBuffer::clear() {
  std::ranges::fill(storage, 0);
  buffer.set_known(0, storage.size());
}

Cluster::Cluster(Run& run) : last_buffers(run.code.accesses.size()), run_(run) {
  const Program& program = run.code.program;
  const std::size_t shared_bytes = std::size_t{program.first_shared_offset} + program.static_shared_bytes +
                                   run.launch.dynamic_shared_bytes;
  for (std::uint32_t rank = 0; rank < run.cluster.count(); ++rank) {
    Block& block = blocks.emplace_back(round_up(shared_bytes, shared_granule_bytes));
    block.cluster = this;
    block.rank = rank;
    block.windows.resize(2 * run.code.accesses.size());
    for (std::uint32_t index = 0; std::uint64_t{index} * lane_count < run.launch.block.count(); ++index) {
      Warp& warp = block.warps.emplace_back();
      warp.block = &block;
      set_up(warp, run, index);
    }
  }
}

void Cluster::start(std::uint64_t number) {
  const Dim3 &grid = run_.launch.grid, &size = run_.cluster;
  const auto corner = position_in({grid.x / size.x, grid.y / size.y, grid.z / size.z}, number);
  for (Block& block : blocks) {
    auto position = position_in(size, block.rank);
    for (unsigned axis = 0; axis < 3; ++axis) position[axis] += corner[axis] * axes_of(size)[axis];
    block.number = position[0] + grid.x * (position[1] + std::uint64_t{grid.y} * position[2]);
    block.live_warps = block.warps.size();
    block.shared.clear();
    for (NamedBarrier& barrier : block.barriers) barrier.warps = 0;
    for (Warp& warp : block.warps)
      restart(warp, position, block.number % std::max(run_.options.sm_count, 1U));
  }
}

Cluster::Progress Cluster::advance(std::uint64_t& instructions) {
  for (const std::uint64_t end = instructions + slice_instructions; instructions < end;) {
    bool moved = false, polls = false, is_live = false;
    for (Block& block : blocks) {
      for (Warp& warp : block.warps) {
        if (warp.live == 0 || warp.at_barrier) continue;
        const Turn turn = take_turn(warp);
        instructions += turn.instructions;
        moved |= turn.moved;
        polls |= turn.polls;
        settle_barriers(warp);
      }
      is_live |= block.live_warps != 0;
    }
    if (!is_live) return Progress::Finished;
    if (!moved) throw deadlock();
    if (polls) return Progress::Waiting;
  }
  return Progress::Running;
}

std::uint64_t Cluster::state_hash() const {
  std::uint64_t hash = 0;
  for (const Block& block : blocks) {
    for (const Warp& warp : block.warps) {
      for (const Path& path : warp.paths)
        hash = scramble(scramble(hash + path.lanes) + path.block) + path.step;
      if (warp.live == 0) continue;
      for (const Row& row : warp.storage) {
        for (const std::uint32_t word : row) hash = hash * 0x100000001b3 + word;
      }
    }
  }
  return hash;
}

Stop Cluster::deadlock() const {
  Stop stop{ExactStatus::Deadlock};
  for (const Block& block : blocks) {
    for (const Warp& warp : block.warps) {
      for (const Path& path : warp.paths) {
        const CodeBlock& code = run_.code.blocks[path.block];
        const Step& step = path.step < code.steps.size() ? code.steps[path.step] : code.end;
        // The GPU may let such lanes pass, with undefined results.
        if (path.waits && step.kind != StepKind::Act)
          return {ExactStatus::Undecidable, step.instruction, "it waits for lanes that do not come"};
        if (stop.instruction != no_index && !path.yielded) continue;
        stop.instruction = step.instruction;
        stop.cause = "block " + std::to_string(block.number) + " waits here for ever";
      }
    }
  }
  return stop;
}

}  // namespace warpwise::inline executor::exact
