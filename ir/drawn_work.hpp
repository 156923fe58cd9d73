// Blocks that draw tile after tile from a counter.
#pragma once

#include "ir/workload.hpp"

namespace warpwise::inline ir {

// Traces deal the tiles in turn. On a GPU a block that drew short ones draws again sooner, so the blocks end
// within a tile of each other. Returns the share of the longest block's lead over the mean that is left: 1 if
// blocks draw nothing.
double lead_left_by_drawing(const Workload& workload);

}  // namespace warpwise::inline ir
