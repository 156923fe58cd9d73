// Chooses the blocks that stand for a grid: a few where all are alike, many where their work differs.
#pragma once

#include <vector>

#include "kernel/executor.hpp"
#include "kernel/workload.hpp"

namespace warpwise {

// The first is an interior block; its neighbour along each axis is among the rest, where the grid has one.
std::vector<SampledBlock> sample_blocks(const Executor& executor, const Dim3& grid);

}  // namespace warpwise
