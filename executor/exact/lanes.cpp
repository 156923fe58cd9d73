#include "executor/exact/lanes.hpp"

namespace warpwise::inline executor::exact {

WARPWISE_WIDE_VECTORS Lanes true_lanes(const Row& row) {
  Lanes lanes = 0;
  WARPWISE_INDEPENDENT_LANES
  for (unsigned lane = 0; lane < lane_count; ++lane) lanes |= lane_bits[lane] & (0 - Lanes{row[lane] != 0});
  return lanes;
}

WARPWISE_WIDE_VECTORS void copy_lanes(Row& to, const Row& from, Lanes lanes) {
  WARPWISE_INDEPENDENT_LANES
  for (unsigned lane = 0; lane < lane_count; ++lane)
    to[lane] ^= (to[lane] ^ from[lane]) & (0 - Lanes{(lanes & lane_bits[lane]) != 0});
}

}  // namespace warpwise::inline executor::exact
