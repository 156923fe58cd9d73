// The resident blocks as a closed queueing network.
//
// If a block holds its slot for T cycles, N of them keep a resource busy a share N D / T of the time. That
// sets the Load, and the Load sets the block's path, which must come out as T again. The path shortens as T
// grows, so there is one such T.
#pragma once

#include "model/block_mix.hpp"
#include "model/block_path.hpp"

namespace warpwise::inline model {

struct Crowd {
  double on_sm = 1, on_gpu = 1;  // resident blocks
};

struct Wave {
  double cycles = 0;  // for which the mean block holds its slot
  Load load;
  BlockPath path;                      // the mean over the classes; `traced_cycles` is the last one's
  std::vector<double> class_cycles{};  // each class's path
};

// From one block's last instruction to the first of the next in its slot.
double turnaround_cycles(const LaunchFacts& facts);

// The mean block on an otherwise idle GPU.
Wave solve_alone(const LaunchFacts& facts, const BlockMix& mix);

// Blocks that start together all want the same resource at the same moment.
Wave solve_in_step(const LaunchFacts& facts, const BlockMix& mix, const Crowd& crowd);

Wave solve_wave(const LaunchFacts& facts, const BlockMix& mix, const Crowd& crowd, const Wave& alone);

}  // namespace warpwise::inline model
