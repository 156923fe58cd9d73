// One block's critical path: each warp in order, through its waits and its barriers.
//
// The block's own warps queue for the SM's resources, first come first served. Other blocks appear only as a
// Load: they slow each resource down, and lengthen the latency of memory.
#pragma once

#include <optional>
#include <vector>

#include "model/block_cost.hpp"
#include "model/cold_caches.hpp"

namespace warpwise::inline model {

struct Load {
  // At least 1 in the SM; 0 for L2 and DRAM where the latencies below stand for their queues.
  Demands slowdown{};
  double dram_cycles = 0;                 // the block's demand
  double l2_extra_cycles = 0;             // beyond an L1 hit
  double dram_extra_cycles = 0;           // beyond an L2 hit
  double store_wait_cycles = 0;           // of a load, behind the stores that queue for L2
  double dram_spread_cycles = 0;          // standard deviation
  std::optional<CodeSource> first_on_sm;  // set for a block that finds no code or constants there
};

struct BlockPath {
  double cycles = 0;         // from the first instruction to the last
  double traced_cycles = 0;  // of those, without the iterations that were skipped
  double warp_cycles = 0;    // summed over the warps
  double load_cycles = 0;    // summed over the loads that go through L1, from their start to their data
  double phases = 0;         // waits one after another; one shorter than L2's latency counts as a part
  Demands idle_cycles{};     // before each resource's first use and after its last
};

// If given, `cycles_by_instruction` gains each warp's time; a wait is charged to the instruction waited for.
BlockPath trace_block_path(const LaunchFacts& facts, const BlockCost& block, const Load& load,
                           std::vector<double>* cycles_by_instruction = nullptr);

}  // namespace warpwise::inline model
