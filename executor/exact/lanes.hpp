// Loops over the lanes of a warp.
#pragma once

#include <bit>

#include "executor/exact/code.hpp"
#include "executor/wide_vectors.hpp"

// Before a loop in which no lane reads what another writes. A result may then be an operand too, and the loop
// still becomes vector code without a test for that.
#if defined(__GNUC__) && !defined(__clang__)
#define WARPWISE_INDEPENDENT_LANES _Pragma("GCC ivdep")
#else
#define WARPWISE_INDEPENDENT_LANES
#endif

namespace warpwise::inline executor::exact {

inline constexpr Row lane_bits = [] {
  Row bits{};
  for (unsigned lane = 0; lane < lane_count; ++lane) bits[lane] = Lanes{1} << lane;
  return bits;
}();

inline unsigned first_lane(Lanes lanes) { return static_cast<unsigned>(std::countr_zero(lanes)); }
inline bool has_lane(Lanes lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }

inline Lanes true_lanes(const Row& row) {
  Lanes lanes = 0;
  WARPWISE_INDEPENDENT_LANES
  for (unsigned lane = 0; lane < lane_count; ++lane) lanes |= lane_bits[lane] & (0 - Lanes{row[lane] != 0});
  return lanes;
}

inline void copy_lanes(Row& to, const Row& from, Lanes lanes) {
  WARPWISE_INDEPENDENT_LANES
  for (unsigned lane = 0; lane < lane_count; ++lane)
    to[lane] ^= (to[lane] ^ from[lane]) & (0 - Lanes{(lanes & lane_bits[lane]) != 0});
}

template <class Visit>
void each_lane(Lanes lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

}  // namespace warpwise::inline executor::exact
