// The few blocks that are timed, standing for all that were sampled, and the mean block's demands.
#pragma once

#include <vector>

#include "model/block_cost.hpp"

namespace warpwise {

struct BlockClass {
  BlockCost cost;
  double work = 0;   // of the timed block
  double share = 0;  // of the grid, scaled by the class's mean work against the timed block's
};

struct BlockMix {
  std::vector<BlockClass> classes;  // by rising work
  std::vector<double> sample_work;  // parallel to the workload's samples
  Demands demands{}, busiest{};
  double shared_port_cycles = 0;
  double l2_read_sectors = 0, l2_write_sectors = 0;
  double dram_read_bytes = 0, dram_write_bytes = 0;
};

BlockMix mix_blocks(const LaunchFacts& facts);

}  // namespace warpwise
