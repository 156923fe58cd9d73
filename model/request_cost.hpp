// What one memory request takes of each resource, and how far it has to go.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "hwdb/fitted.hpp"
#include "hwdb/gpu.hpp"
#include "memory/traffic/block_reuse.hpp"

namespace warpwise::inline model {

// Each slice of L2 looks up tags, takes requests in and sends data out, side by side, and so does the link
// between L2's partitions. Cycles of the whole GPU.
template <class Number>
struct L2Work {
  Number tags = 0, in = 0, out = 0, across = 0;

  [[nodiscard]] Number longest() const { return std::max({tags, in, out, across}); }
};

struct RequestCost {
  float port_cycles = 0, fill_cycles = 0, out_cycles = 0;  // of the SM
  float constant_cycles = 0, texture_cycles = 0;
  L2Work<float> l2;
  float latency_cycles = 0;              // with nothing missing L1
  float l2_chance = 0, dram_chance = 0;  // that any of it comes from there, or beyond
  float dram_draws = 0;                  // independent DRAM latencies that it waits for
  float l2_sectors = 0;
  bool in_store_group = false;
  float unmerged_share = 1;  // of those, the ones that do not merge with another SM's on their way
  std::uint32_t fill = no_fill;
};

// In proportion to the request's part in its block's DRAM traffic.
inline double dram_weight(const RequestCost& cost) {
  if (cost.l2.tags == 0) return 0;
  return cost.out_cycles > 0 ? std::max(cost.l2_sectors, 1.0F) : cost.l2_sectors * cost.dram_chance;
}

// What the rest of the launch means for one instruction's requests in one block.
struct StreamOutlook {
  double l1_miss_share = 1, l1_wait_share = 1;
  double l2_request_share = 1, unqueued_request_share = 1;  // see StreamTraffic
  double crossing_share = 0;       // of the lines new to the block, those fetched from the other half of L2
  double far_share = 0;            // of the hits in L2, those that wait for its other half
  double dram_wait_share = 0;      // of the sectors new to the block, those that it waits on DRAM for
  double refetched_share = 0;      // of all its sectors, those that the block had and L2 has lost since
  double l1_lines = 0;             // which bound the misses under way; 0: no bound
  double atomic_units = HUGE_VAL;  // that the atomics of one wavespread over
  const Fitted* fitted = &fitted_constants();
};

// `footprint` is null for a request that stays in the SM.
RequestCost cost_of_request(const Instruction& instruction, const Event& event, const Footprint* footprint,
                            const RequestReuse& reuse, const StreamOutlook& outlook, const Gpu& gpu);

}  // namespace warpwise::inline model
