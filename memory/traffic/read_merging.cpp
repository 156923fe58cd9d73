#include "memory/traffic/read_merging.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace warpwise::inline memory {
namespace {

// Of a wave's blocks, those with the very addresses of one that starts in the same round of the SMs, and of
// the one just before. Halos and windows that only overlap are read at other times, or in other pieces.
struct EqualBlocks {
  double share = 0, adjacent_share = 0;
};

EqualBlocks equal_blocks(const Motion& motion, const Dim3& grid, const Placement& placement) {
  const bool wanders = motion.drift_bytes != 0 || motion.most_steps > 0;
  std::vector<std::array<std::uint64_t, 3>> places;  // the offset, the free index and the block
  for (std::uint64_t block = 0; block < static_cast<std::uint64_t>(placement.wave_blocks); ++block) {
    const GridPosition position = position_in(grid, block);
    places.push_back({offset_by(motion.digits, position),
                      wanders ? motion.free_index(position, sides_of(grid)) : 0, block});
  }
  std::ranges::sort(places);
  EqualBlocks equal;
  for (std::size_t at = 1; at < places.size(); ++at) {
    const auto &earlier = places[at - 1], &later = places[at];
    if (earlier[0] != later[0] || earlier[1] != later[1]) continue;
    const auto distance = static_cast<double>(later[2] - earlier[2]);
    equal.share += distance <= placement.sms ? 1 / placement.wave_blocks : 0;
    equal.adjacent_share += distance == 1 ? 1 / placement.wave_blocks : 0;
  }
  return equal;
}

}  // namespace

// The whole first wave starts together, and later mostly the blocks that follow each other. They then drift
// apart in their loops, less so where each has an SM to itself.
void merge_reads(const Stream& stream, const Dim3& grid, const Placement& placement, const L2Timing& l2,
                 const Fitted& fitted, StreamTraffic& traffic) {
  if (stream.random || stream.local || l2.common_read_gbs <= l2.read_gbs ||
      traffic.read.sector_sharers.front() <= 1)
    return;
  EqualBlocks equal{1 - 1 / traffic.read.sector_sharers.front(), traffic.read.adjacent_share};
  if (!stream.unknown_order) {
    const EqualBlocks ruled = equal_blocks(stream.motion, grid, placement);
    equal = {std::min(equal.share, ruled.share), std::min(equal.adjacent_share, ruled.adjacent_share)};
  }
  const double started = std::lerp(std::lerp(equal.adjacent_share, equal.share, fitted.later_merged_share),
                                   equal.share, placement.wave_blocks / placement.blocks);
  const double drifted = (1 - fitted.lone_block_merged_share / placement.blocks_per_sm) * stream.rounds /
                         (stream.rounds + fitted.half_merged_rounds);
  const auto unmerged = [&](double in_step) {
    return std::lerp(1.0, l2.read_gbs / l2.common_read_gbs,
                     std::min(1.0, in_step / fitted.fully_merged_share));
  };
  traffic.unqueued_request_share = unmerged(started * (1 - drifted));
  traffic.l2_request_share =
      unmerged(std::lerp(started * (1 - drifted), equal.share, fitted.queued_merged_share));
}

}  // namespace warpwise::inline memory
