// A warp's lanes mostly reach one buffer, and an instruction mostly reaches the one that it reached before.
// So it keeps a window on that buffer, and tests all its lanes against the window at once, in 32 bits.
#pragma once

#include "executor/exact/machine.hpp"

namespace warpwise::inline executor::exact {

// One of a step's addresses, in every lane.
struct Addresses {
  const Row &low, &high;
  const Access& access;
  bool writes = false;
  unsigned number = 0;  // a copy has two
};

// The window with that lane's address. It has no buffer, or this throws, as find_region says; it also throws
// if the address is misaligned.
const Window& window_at(Warp& warp, const Step& step, const Addresses& addresses, unsigned lane);

// The one that the step used before, if any.
inline Window& last_window(Warp& warp, const Step& step, unsigned number = 0) {
  Window& window = warp.block->windows[2 * step.mode + number];
  // Local memory is each warp's own.
  if (window.lane_bytes != 0)
    window.buffer = window.in_frames && warp.frames ? &warp.frames->buffer : nullptr;
  return window;
}

inline void add_lane_offsets(std::uint32_t lane_bytes, Row& offsets) {
  if (lane_bytes == 0) return;
  for (unsigned lane = 0; lane < lane_count; ++lane) offsets[lane] += lane * lane_bytes;
}

// Returns the lanes that are in the window and aligned, and gives their offsets from Window::data().
inline Lanes locate(Window window, const Row& low, const Row& high, Row& offsets) {
  Lanes inside = 0;
  WARPWISE_INDEPENDENT_LANES
  for (unsigned lane = 0; lane < lane_count; ++lane) {
    inside |= lane_bits[lane] & (0 - Lanes{window.holds(low[lane], high[lane])});
    offsets[lane] = low[lane] - window.first;
  }
  add_lane_offsets(window.lane_bytes, offsets);
  return inside;
}

// Whether that would return every lane, which is quicker to find.
inline bool locate_all(const Window& window, const Row& low, const Row& high, Row& offsets) {
  const std::uint32_t first = window.first, span = window.span, misalignment = window.misalignment;
  std::uint32_t bits = 0, rests = 0, others = 0;
  WARPWISE_INDEPENDENT_LANES
  for (unsigned lane = 0; lane < lane_count; ++lane) {
    offsets[lane] = low[lane] - first;
    bits |= offsets[lane];
    rests |= span - offsets[lane];
  }
  if (window.high_mask != 0) {
    for (unsigned lane = 0; lane < lane_count; ++lane) others |= high[lane] ^ window.high;
  }
  add_lane_offsets(window.lane_bytes, offsets);
  return (((bits | rests) & Window::sign) | (bits & misalignment) | others) == 0;
}

}  // namespace warpwise::inline executor::exact
