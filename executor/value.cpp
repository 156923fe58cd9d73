#include "executor/value.hpp"

#include "executor/wide_vectors.hpp"

namespace warpwise::inline executor {

WARPWISE_WIDE_VECTORS LaneMask lanes_not_zero(const LaneBits& bits) {
  std::uint64_t mask = 0;
  for (std::uint64_t lane = 0; lane < warp_lanes; ++lane)
    mask |= static_cast<std::uint64_t>(bits[lane] != 0) << lane;
  return static_cast<LaneMask>(mask);
}

WARPWISE_WIDE_VECTORS void blend(Value& to, const Value& from, LaneMask lanes) {
  to.spread();
  WARPWISE_LANES_APART
  for (std::uint64_t lane = 0; lane < warp_lanes; ++lane)
    to.bits[lane] ^= (to.bits[lane] ^ from.bits[lane]) & (0 - (std::uint64_t{lanes} >> lane & 1));
  to.unknown = (to.unknown & ~lanes) | (from.unknown & lanes);
  to.loaded_at = from.loaded_at;
  to.uniform = false;
}

}  // namespace warpwise::inline executor
