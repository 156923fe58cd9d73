#include "executor/exact/windows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "executor/exact/places.hpp"

namespace warpwise::inline executor::exact {
namespace {

[[gnu::noinline]] Window open_window(Warp& warp, const Step& step, const Addresses& addresses,
                                     unsigned lane) {
  constexpr std::uint64_t reach = 1 << 29;  // to each side, so that offsets have no sign
  const Access& access = addresses.access;
  const std::uint32_t low = addresses.low[lane], high = addresses.high[lane];
  const std::uint64_t address = (low | std::uint64_t{high} << 32) + static_cast<std::uint64_t>(access.offset);
  const Region region = find_region(warp, step, access.space, address, access.bytes, addresses.writes);
  if (region.buffer == nullptr) return {};
  const std::uint64_t misalignment = access.bytes - 1;
  if ((address & misalignment) != 0) {
    throw Stop{ExactStatus::BadAddress, step.instruction,
               fmt::format("block {} accesses {} bytes at {:#x}, which is misaligned", warp.block->number,
                           access.bytes, address)};
  }
  const std::uint64_t offset = (address & region.mask) - region.start;
  // Where the upper word counts, a window ends before that changes.
  const bool is_wide = region.mask >> 32 != 0;
  const std::uint64_t before =
      std::min({offset, reach, is_wide ? std::uint64_t{low} : reach}) & ~misalignment;
  const std::uint64_t after =
      std::min({region.bytes - access.bytes - offset, reach, is_wide ? std::uint64_t{~low} : reach});
  return {.buffer = region.buffer,
          .offset = offset - before,
          .high = high,
          .high_mask = is_wide ? ~0U : 0,
          .first = static_cast<std::uint32_t>(low - before),
          .span = static_cast<std::uint32_t>(before + after),
          .misalignment = static_cast<std::uint32_t>(misalignment),
          .lane_bytes = static_cast<std::uint32_t>(region.lane_bytes),
          .is_global = region.is_global,
          .in_frames = warp.frames && region.buffer == &warp.frames->buffer};
}

}  // namespace

const Window& window_at(Warp& warp, const Step& step, const Addresses& addresses, unsigned lane) {
  Window& window = last_window(warp, step, addresses.number);
  if (window.buffer == nullptr || !window.holds(addresses.low[lane], addresses.high[lane]))
    window = open_window(warp, step, addresses, lane);
  return window;
}

}  // namespace warpwise::inline executor::exact
