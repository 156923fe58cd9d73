// What a launch takes from L2 and from DRAM, by stream and by instruction. Model and engine both start from
// it.
#pragma once

#include <array>
#include <vector>

#include "hwdb/fitted.hpp"
#include "hwdb/gpu.hpp"
#include "memory/traffic/placement.hpp"
#include "memory/traffic/streams.hpp"

namespace warpwise::inline memory {

// How the blocks of a launch share what one stream reads, or what it writes.
struct Sharing {
  double own_bytes = 0, own_line_bytes = 0;  // that the mean block touches, in sectors and in whole lines
  double distinct_bytes = 0;                 // of the whole launch
  double adjacent_share = 0;                 // of a block's sectors, those that the block before touches too
  // The blocks that touch each sector and each line, among those of one wave, two, four and so on.
  std::vector<double> sector_sharers{1}, line_sharers{1};
};

// Between DRAM and L2.
struct Transfers {
  double read_bytes = 0, written_bytes = 0;
  double written_lines = 0;
  double completed_sectors = 0;  // of those read: written only in part, or by an atomic
};

struct StreamTraffic {
  Sharing read, written;
  Transfers dram;            // the mean block's
  double l1_miss_share = 1;  // of a block's own misses, those that no other block on its SM fetched
  // Those that no earlier block left: a fetch under way has to be waited for too.
  double l1_wait_share = 1;
  // Of the misses, those that do not merge with another SM's on their way: if L2 limits the launch, and if
  // not.
  double l2_request_share = 1, unqueued_request_share = 1;
  double crossing_share = 0;  // of the lines new to the block, those fetched from another partition of L2
  double far_share = 0;       // of the hits in L2, those that wait for another partition
};

struct RequestTraffic {
  double first_miss_share = 0;  // of the sectors that are new to the block, those that L2 lacks
  double refetched_share = 0;   // of all that it asks for, those that the block had and L2 has lost since
  Transfers per_sector;         // that it asks of L1
};

struct Traffic {
  Streams streams;
  std::vector<StreamTraffic> of_stream;
  std::vector<RequestTraffic> of_instruction;
};

Traffic find_traffic(const Workload& workload, const Gpu& gpu, const Placement& placement, CacheState cache,
                     const Fitted& fitted = fitted_constants());

// The distinct bytes that a stream touches in the whole launch, on any GPU.
struct Extent {
  double read_bytes = 0, written_bytes = 0;  // in sectors
  double line_bytes = 0;                     // the room that they take in a cache
};

struct StreamExtents {
  Streams streams;
  std::vector<Extent> of_stream;  // 0 for local memory
};

StreamExtents find_extents(const Workload& workload);

}  // namespace warpwise::inline memory
