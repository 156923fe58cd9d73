#include "memory/traffic/l1_sharing.hpp"

#include <algorithm>
#include <cmath>

#include "memory/traffic/l2_stack.hpp"

namespace warpwise::inline memory {
namespace {

// Among any number of consecutive blocks.
double sharers_among(const std::vector<double>& sharers, double blocks, const Placement& placement) {
  if (blocks <= placement.wave_blocks)
    return std::pow(sharers.front(),
                    std::log(std::max(1.0, blocks)) / std::log(placement.wave_blocks + 1e-9));
  const double level =
      std::min(std::log2(blocks / placement.wave_blocks), static_cast<double>(sharers.size() - 1));
  const auto below = static_cast<std::size_t>(level);
  return std::lerp(sharers[below], sharers[std::min(below + 1, sharers.size() - 1)],
                   level - static_cast<double>(below));
}

// Blocks land on SMs as if at random. With g sharers on S SMs, a sector is fetched by S (1 - (1 - 1/S)^g) of
// them.
double fetching_sms(double sharers, const Placement& placement) {
  return placement.sms * (1 - std::pow(1 - 1 / placement.sms, sharers));
}

// The finished blocks, of the whole GPU, whose lines their SMs' L1 still hold.
double blocks_remembered(const Traffic& traffic, const Placement& placement) {
  double low = 1, high = placement.blocks;
  for (int step = 0; step < 16; ++step) {
    const double blocks = std::sqrt(low * high);
    double bytes = 0;
    for (const StreamTraffic& stream : traffic.of_stream) {
      const Sharing& larger =
          stream.read.own_line_bytes >= stream.written.own_line_bytes ? stream.read : stream.written;
      const double sharers = sharers_among(larger.line_sharers, blocks, placement);
      bytes += blocks * larger.own_line_bytes / sharers * fetching_sms(sharers, placement) / placement.sms;
    }
    (bytes > placement.l1_bytes ? high : low) = blocks;
  }
  return low - placement.wave_blocks;
}

// Of what the resident blocks of one SM ask for, the share that is distinct. Gathers meet by chance. The
// first wave deals a line's sharers out to the SMs in turn. Later blocks start at different times, so they
// share only what nearly every block reads.
double distinct_on_sm(double sharers, bool random, const Placement& placement) {
  const double everywhere = sharers / placement.wave_blocks, least = 1 / placement.blocks_per_sm;
  if (random) return std::clamp(fetching_sms(sharers, placement) / sharers * (1 - everywhere), least, 1.0);
  const double dealt = std::clamp(placement.sms / sharers, least, 1.0);
  return std::lerp(std::lerp(1.0, dealt, std::min(1.0, everywhere)), dealt,
                   placement.wave_blocks / placement.blocks);
}

}  // namespace

void share_l1(const Placement& placement, Traffic& traffic) {
  const double remembered = blocks_remembered(traffic, placement);
  for (std::size_t number = 0; number < traffic.of_stream.size(); ++number) {
    StreamTraffic& stream = traffic.of_stream[number];
    const std::vector<double>& sharers = stream.read.sector_sharers;
    // Later blocks also find what finished blocks left.
    const double later = std::pow(1 - 1 / placement.sms, sharers_among(sharers, remembered, placement) - 1);
    const double not_left = std::lerp(later, 1.0, placement.wave_blocks / placement.blocks);
    stream.l1_miss_share =
        distinct_on_sm(sharers.front(), traffic.streams.streams[number].random, placement) * not_left;
    stream.l1_wait_share = traffic.streams.streams[number].random ? stream.l1_miss_share : not_left;
  }
}

CacheRoom room_for_one_block(const Traffic& traffic, const Placement& placement, const Gpu& gpu,
                             const Fitted& fitted) {
  const double lines = placement.l1_bytes / line_bytes;
  CacheRoom room{.lines = lines,
                 .hit_lines = gpu.timing.l1.fitting_share * lines,
                 .miss_lines = gpu.timing.l1.thrashing_share * lines,
                 .caches_loads = gpu.coalescing.l1_caches_loads && placement.l1_bytes > 0,
                 .fetches_lines = fetches_whole_lines(gpu)};
  for (const std::uint32_t stream : traffic.streams.of_instruction) {
    room.crowds.push_back(placement.blocks_per_sm *
                          (stream == no_stream ? 1
                           : traffic.streams.streams[stream].local
                               ? std::max(1 / placement.blocks_per_sm, fitted.local_l1_share)
                               : distinct_on_sm(traffic.of_stream[stream].read.line_sharers.front(),
                                                traffic.streams.streams[stream].random, placement)));
  }
  return room;
}

}  // namespace warpwise::inline memory
