#include "model/traffic.hpp"

#include <algorithm>
#include <cmath>

namespace warpwise {
namespace {

double l2_miss_share(const Gpu& gpu, double distance_bytes) {
  const auto size = static_cast<double>(gpu.device.l2_bytes);
  return miss_ramp(distance_bytes, gpu.timing.l2.all_hit_share * size, gpu.timing.l2.all_miss_share * size);
}

// Blocks that read each sector, among `blocks` consecutive ones.
double sharers_among(const Streams& streams, const Stream& stream, double blocks) {
  const double all = streams.at(stream, &Extent::read_sector_bytes, blocks);
  return all > 0 ? std::max(1.0, blocks * stream.growth.front().read_sector_bytes / all) : 1;
}

// Blocks land on SMs as if at random. With g sharers on S SMs, a sector is fetched by S (1 - (1 - 1/S)^g) of
// them.
void share_l1(const Streams& streams, const Stream& stream, const Placement& placement,
              StreamTraffic& traffic) {
  const double elsewhere = 1 - 1 / placement.sms;
  const double block_bytes = std::max(1.0, streams.total_line_bytes(1));
  const double together = sharers_among(streams, stream, placement.wave_blocks);
  const double by_chance = placement.sms * (1 - std::pow(elsewhere, together)) / together;
  // What every block reads is fetched once an SM; and blocks that stream through more than L1 holds drift
  // apart.
  const double in_step = std::clamp(placement.l1_bytes / (block_bytes * placement.blocks_per_sm), 0.5, 1.0);
  const double best =
      std::max(1 / placement.blocks_per_sm, by_chance * (1 - together / placement.wave_blocks));
  const double first_wave = std::lerp(1.0, std::min(1.0, best), in_step);
  // Later blocks also find what finished blocks left.
  const double remembered =
      std::min(placement.l1_bytes / block_bytes * placement.sms, placement.blocks) - placement.wave_blocks;
  const double later =
      remembered < 1 ? 1 : std::pow(elsewhere, sharers_among(streams, stream, remembered) - 1);
  const double not_left = std::lerp(later, 1.0, placement.wave_blocks / placement.blocks);
  traffic.l1_miss_share = first_wave * not_left;
  traffic.l1_wait_share = stream.random ? traffic.l1_miss_share : not_left;
}

// Working-set theory: with a memory of n blocks, each further block misses the slope of the footprint at n.
// What doubling the memory saves is reuse at the distance of n blocks' footprint, which L2 may or may not
// span.
double dram_bytes(const Streams& streams, const Stream& stream, double Extent::*field,
                  const Placement& placement, const Gpu& gpu, CacheState cache) {
  const double blocks = placement.blocks, whole = streams.at(stream, field, blocks);
  const auto misses_remembering = [&](double count) {
    const double further = std::min(2 * count, blocks), here = streams.at(stream, field, count);
    return further > count
               ? here + (blocks - count) * (streams.at(stream, field, further) - here) / (further - count)
               : whole;
  };
  double bytes =
      whole * (cache == CacheState::Warm ? l2_miss_share(gpu, streams.total_line_bytes(blocks)) : 1);
  double missed = whole;
  for (double count =
           placement.wave_blocks * std::exp2(std::ceil(std::log2(blocks / placement.wave_blocks)) - 1);
       count >= placement.wave_blocks; count /= 2) {
    const double more = std::max(missed, misses_remembering(count));
    bytes += (more - missed) * l2_miss_share(gpu, streams.total_line_bytes(std::min(1.5 * count, blocks)));
    missed = more;
  }
  return bytes;
}

// Random draws from a span larger than L2 hit in proportion to what L2 holds of it.
double random_miss_share(const Stream& stream, const Gpu& gpu) {
  const double held = gpu.timing.l2.common_hit_share * static_cast<double>(gpu.device.l2_bytes);
  return stream.random ? std::max(0.0, 1 - held / stream.span_bytes) : 0;
}

}  // namespace

std::vector<StreamTraffic> find_traffic(const Streams& streams, const Placement& placement, const Gpu& gpu,
                                        CacheState cache) {
  std::vector<StreamTraffic> all;
  for (const Stream& stream : streams.streams) {
    const auto per_block = [&](double Extent::*field) {
      const double own = stream.growth.front().*field;
      if (gpu.device.l2_bytes == 0)
        return 0.0;  // every transaction goes to DRAM, and is counted with its request
      const double by_distance = dram_bytes(streams, stream, field, placement, gpu, cache) / placement.blocks;
      return stream.random
                 ? std::max(
                       own * random_miss_share(stream, gpu),
                       std::min(by_distance, streams.at(stream, field, placement.blocks) / placement.blocks))
                 : by_distance;
    };
    StreamTraffic& traffic = all.emplace_back();
    if (placement.l1_bytes > 0) share_l1(streams, stream, placement, traffic);
    traffic.sharers = sharers_among(streams, stream, placement.wave_blocks);
    traffic.dram_read_bytes = per_block(&Extent::read_bytes);
    traffic.dram_write_bytes = per_block(&Extent::written_bytes);
    // A sector that is never written whole has to be read first. About half of such a sector is written.
    const double filled = stream.stored_bytes / std::max(1.0, stream.growth.back().written_bytes);
    if (!stream.random)
      traffic.dram_read_bytes = std::max(traffic.dram_read_bytes,
                                         traffic.dram_write_bytes * std::clamp(2 * (1 - filled), 0.0, 1.0));
    // A cold launch ends with its last writes still in L2.
    if (cache == CacheState::Cold)
      traffic.dram_write_bytes *=
          std::max(0.0, 1 - static_cast<double>(gpu.device.l2_bytes) * gpu.timing.l2.all_hit_share /
                                streams.total_line_bytes(placement.blocks));
  }
  return all;
}

CacheRoom room_for_one_block(const Streams& streams, const Placement& placement, const Gpu& gpu) {
  // While one block touches a new line, the whole wave touches this many.
  const double crowd = std::max(
      1.0, streams.total_line_bytes(placement.wave_blocks) / std::max(1.0, streams.total_line_bytes(1)));
  const double l2_lines = static_cast<double>(gpu.device.l2_bytes) / line_bytes / crowd;
  return {placement.l1_bytes / line_bytes / std::min(placement.blocks_per_sm, crowd),
          l2_lines * gpu.timing.l2.all_hit_share, l2_lines * gpu.timing.l2.all_miss_share,
          gpu.coalescing.l1_caches_loads && placement.l1_bytes > 0, fetches_whole_lines(gpu)};
}

}  // namespace warpwise
