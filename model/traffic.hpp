// The reuse between blocks and between launches: what each stream still takes from L2 and from DRAM.
#pragma once

#include <vector>

#include "hwdb/gpu.hpp"
#include "model/block_reuse.hpp"
#include "model/streams.hpp"

namespace warpwise {

// How the launch spreads over the GPU.
struct Placement {
  double blocks = 1, sms = 1;
  double blocks_per_sm = 1;  // at once
  double wave_blocks = 1;    // at once on the whole GPU
  double l1_bytes = 0;
};

inline bool fetches_whole_lines(const Gpu& gpu) {
  return gpu.coalescing.rule == CoalescingRule::Lines && gpu.coalescing.l1_caches_loads;
}

struct StreamTraffic {
  double l1_miss_share = 1;  // of a block's own misses, those that no other block on its SM fetched
  double l1_wait_share =
      1;               // and those that no earlier block left: a fetch under way has to be waited for too
  double sharers = 1;  // blocks of one wave that read each sector
  // A block's mean share of what moves, before what it evicts itself.
  double dram_read_bytes = 0, dram_write_bytes = 0;
};

std::vector<StreamTraffic> find_traffic(const Streams& streams, const Placement& placement, const Gpu& gpu,
                                        CacheState cache);

CacheRoom room_for_one_block(const Streams& streams, const Placement& placement, const Gpu& gpu);

}  // namespace warpwise
