// A loop whose volatile loads and atomics all give what they gave before is waiting for another thread.
#pragma once

#include <bit>
#include <utility>

#include "executor/exact/machine.hpp"

namespace warpwise::inline executor::exact {

// After such an access. A hash that repeats by chance only ends the warp's turn early.
inline void note_poll(Warp& warp, const Step& step, Lanes lanes) {
  if (step.out.empty()) return;
  const Row &address = warp.rows[step.in[0]], &first = warp.rows[step.out.front()],
            &last = warp.rows[step.out.back()];
  std::uint32_t hash = step.mode + 1;
  for (unsigned lane = 0; lane < lane_count; ++lane) {
    const std::uint32_t word = (address[lane] << 9) + first[lane] + std::rotl(last[lane], 20);
    hash +=
        (word ^ word >> 15) * (0x9e3779b1U * (2 * lane + 1)) & (0 - Lanes{(lanes & lane_bits[lane]) != 0});
  }
  const bool is_same = std::exchange(warp.poll_hashes[step.mode % warp.poll_hashes.size()], hash) == hash;
  (is_same ? warp.polled_same : warp.polled_new) = true;
}

}  // namespace warpwise::inline executor::exact
