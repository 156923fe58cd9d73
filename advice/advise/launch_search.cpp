#include "advice/advise/launch_search.hpp"

#include <algorithm>
#include <cmath>

#include "advice/advise/program_edits.hpp"
#include "advice/advise/same_output.hpp"
#include "support/arithmetic.hpp"

namespace warpwise {
namespace {

// The usual sizes come first, since they win ties.
constexpr std::array<std::uint32_t, 6> block_thread_counts{256, 128, 512, 64, 1024, 32};
constexpr std::array<std::uint32_t, 6> block_widths{32, 64, 128, 256, 16, 8};

// A side that the kernel never reads was fixed when it was compiled.
std::vector<Dim3> candidate_blocks(const Program& program, const Launch& launch) {
  const std::array<bool, 3> free = axes_read(program, SpecialValue::BlockSizeX);
  std::vector<Dim3> blocks;
  const auto offer = [&](Dim3 block) {
    for (unsigned axis = 0; axis < 3; ++axis) {
      if (!free[axis] && size_along(block, axis) != size_along(launch.block, axis)) return;
    }
    if (block.count() > 0 && block != launch.block && std::ranges::count(blocks, block) == 0)
      blocks.push_back(block);
  };
  const auto [x, y, z] = launch.block;
  for (const std::uint32_t threads : block_thread_counts) {
    offer({threads / y / z, y, z});
    if (y * launch.grid.y == 1) continue;
    offer({x, threads / x / z, z});
    if (threads == block_thread_counts.back() || threads == block_thread_counts[4]) continue;
    for (const std::uint32_t width : block_widths) {
      if (width >= warp_lanes || threads == block_thread_counts.front())
        offer({width, threads / width / z, z});
    }
  }
  std::erase_if(blocks, [](const Dim3& block) { return block.count() % warp_lanes != 0; });
  return blocks;
}

std::uint32_t blocks_to_cover(std::uint64_t threads, std::uint64_t side) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(ceil_div(threads, side), UINT32_MAX));
}

// The ways in which kernels divide their work: a thread an element, a row of threads an element, or a block.
std::vector<Dim3> grids_for_block(const Launch& launch, const Dim3& block) {
  Dim3 covering;
  for (unsigned axis = 0; axis < 3; ++axis) {
    along(covering, axis) =
        blocks_to_cover(std::uint64_t{size_along(launch.grid, axis)} * size_along(launch.block, axis),
                        size_along(block, axis));
  }
  std::vector<Dim3> grids{covering};
  if (launch.grid.y == 1 && block.y != launch.block.y)
    grids.push_back(
        {blocks_to_cover(std::uint64_t{launch.grid.x} * launch.block.y, block.y), 1, launch.grid.z});
  if (launch.grid != grids.back()) grids.push_back(launch.grid);
  return grids;
}

// Dynamic shared memory is usually so much a thread, or a fixed amount.
std::vector<std::uint32_t> shared_sizes_for_block(const Launch& launch, const Dim3& block) {
  const std::uint64_t bytes = launch.dynamic_shared_bytes, threads = launch.block.count();
  const auto scaled = static_cast<std::uint32_t>(bytes / threads * block.count());
  if (bytes % threads != 0 || scaled == bytes) return {launch.dynamic_shared_bytes};
  return {std::min(scaled, launch.dynamic_shared_bytes), std::max(scaled, launch.dynamic_shared_bytes)};
}

bool is_faster(const Trial& trial, const Trial& other) {
  return trial.prediction.time_us < other.prediction.time_us;
}

// The first equivalent launch with this block.
std::optional<Trial> try_block(const WhatIf& what_if, const Trial& start, const Dim3& block) {
  const Launch& launch = start.prepared.launch;
  const bool uses_shared = std::ranges::any_of(
      start.workload.tallies, [](const InstructionTally& tally) { return tally.shared_requests > 0; });
  for (const Dim3& grid : grids_for_block(launch, block)) {
    for (const std::uint32_t bytes :
         uses_shared ? shared_sizes_for_block(launch, block) : std::vector{launch.dynamic_shared_bytes}) {
      PreparedLaunch changed = start.prepared;
      changed.launch.block = block;
      changed.launch.grid = grid;
      changed.launch.dynamic_shared_bytes = bytes;
      std::optional<Trial> trial = what_if.run(std::move(changed));
      if (trial && launch_is_equivalent(start, *trial, what_if.gpu)) return trial;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Trial> find_faster_block(const WhatIf& what_if, const Trial& start) {
  const Program& program = *start.prepared.kernel.program;
  std::optional<Trial> best;
  if (program.required_block) return best;
  for (const Dim3& block : candidate_blocks(program, start.prepared.launch))
    keep_faster(best, try_block(what_if, start, block));
  return best && is_faster(*best, start) ? best : std::nullopt;
}

std::optional<Trial> find_faster_grid(const WhatIf& what_if, const Trial& start) {
  const Launch& launch = start.prepared.launch;
  const std::array<bool, 3> free = axes_read(*start.prepared.kernel.program, SpecialValue::GridSizeX);
  const double wave =
      start.prepared.occupancy.blocks_per_sm * static_cast<double>(what_if.gpu.device.sm_count);
  std::optional<Trial> best;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const double across = static_cast<double>(launch.grid.count()) / size_along(launch.grid, axis);
    const std::uint32_t cluster = size_along(launch.cluster, axis);
    for (const double waves : {1.0, 0.5, 2.0, 4.0, 16.0}) {
      PreparedLaunch changed = start.prepared;
      along(changed.launch.grid, axis) =
          round_down(static_cast<std::uint32_t>(waves * wave / across), cluster);
      if (!free[axis] || changed.launch.grid == launch.grid || changed.launch.grid.count() == 0) continue;
      std::optional<Trial> trial = what_if.run(std::move(changed));
      if (trial && is_faster(*trial, start) && launch_is_equivalent(start, *trial, what_if.gpu))
        keep_faster(best, std::move(trial));
    }
  }
  return best;
}

}  // namespace warpwise
