// What one memory request takes of each resource, and how far it has to go.
#pragma once

#include <algorithm>
#include <cstdint>

#include "hwdb/gpu.hpp"
#include "model/block_reuse.hpp"

namespace warpwise {

struct RequestCost {
  float port_cycles = 0, fill_cycles = 0, out_cycles = 0;  // of the SM
  float constant_cycles = 0;
  float l2_cycles = 0;                   // of the whole GPU
  float latency_cycles = 0;              // with nothing missing L1
  float l2_chance = 0, dram_chance = 0;  // that any of it comes from there, or beyond
  float dram_draws = 0;                  // independent DRAM latencies that it waits for
  float l2_sectors = 0;
  std::uint32_t fill = no_fill;
};

// In proportion to the request's part in its block's DRAM traffic.
inline double dram_weight(const RequestCost& cost) {
  if (cost.l2_cycles == 0) return 0;
  return cost.out_cycles > 0 ? std::max(cost.l2_sectors, 1.0F) : cost.l2_sectors * cost.dram_chance;
}

// What the rest of the launch means for one stream's requests in one block.
struct StreamOutlook {
  double l1_miss_share = 1, l1_wait_share = 1;
  double sharers = 1;
  double dram_wait_share = 0;  // of the sectors new to the block, those that it waits on DRAM for
};

// `footprint` is null for a request that stays in the SM.
RequestCost cost_of_request(const Instruction& instruction, const Event& event, const Footprint* footprint,
                            const RequestReuse& reuse, const StreamOutlook& outlook, const Gpu& gpu);

}  // namespace warpwise
