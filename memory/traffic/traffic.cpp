#include "memory/traffic/traffic.hpp"

#include <algorithm>
#include <cmath>

#include "memory/traffic/l1_sharing.hpp"
#include "memory/traffic/read_merging.hpp"
#include "memory/traffic/replay.hpp"

namespace warpwise::inline memory {
namespace {

// An instruction with fewer sampled sectors than this leans on the others of its stream.
constexpr double prior_sectors = 8;

// The instructions of a stream that read, or those that write.
struct Side {
  TouchCounts counts;
  double requested_sectors = 0, touched_sectors = 0;  // by the stream's sample block

  // From a sum over the sampled touches to that block.
  [[nodiscard]] double per_block(double count) const {
    return counts.sectors > 0 ? count / counts.sectors * touched_sectors : 0;
  }
};

// A stream with no line in the sample has few lines in all, so the span of its addresses tells enough.
TouchCounts count_unsampled(const Stream& stream, const Side& side, bool writes, const GridSample& sample,
                            const Placement& placement, double hit_chance) {
  const double span_sectors = std::min(static_cast<double>(stream.high - stream.low) / sector_bytes,
                                       static_cast<double>(sample.thinning * line_sectors));
  const double own = std::min(side.touched_sectors, span_sectors),
               distinct = std::min(own * placement.blocks, span_sectors) / placement.blocks;
  TouchCounts counts{.sectors = side.touched_sectors,
                     .first_sectors = own,
                     .first_lines = std::ceil(own / line_sectors),
                     .adjacent_sectors = own - distinct,
                     .distinct_sectors = distinct};
  for (std::size_t level = 0; level < wave_doublings; ++level) {
    const double blocks =
        std::min(placement.blocks, std::ldexp(placement.wave_blocks, static_cast<int>(level)));
    counts.new_sectors[level] =
        distinct < own / placement.wave_blocks ? std::max(distinct, own / blocks) : distinct;
    counts.new_lines[level] = counts.new_sectors[level] * counts.first_lines / own;
  }
  (writes ? counts.dram.dirtied_sectors : counts.dram.fetched_sectors) = distinct * (1 - hit_chance);
  counts.first_misses = counts.dram.fetched_sectors;
  return counts;
}

Sharing sharing_of(const Stream& stream, const Side& side, const GridSample& sample,
                   const Placement& placement) {
  const TouchCounts& counts = side.counts;
  if (counts.first_sectors <= 0) return {};
  const double distinct = std::max(counts.distinct_sectors, counts.first_sectors / placement.blocks);
  Sharing sharing{side.per_block(counts.first_sectors) * sector_bytes * stream.fullness,
                  side.per_block(counts.first_lines) * line_bytes * stream.fullness,
                  side.per_block(distinct) * sector_bytes * placement.blocks *
                      coverage(stream.fullness, counts.first_sectors / distinct),
                  counts.adjacent_sectors / counts.first_sectors,
                  {},
                  {}};
  for (std::size_t level = 0; level < wave_doublings; ++level) {
    const double blocks = std::min(static_cast<double>(sample.blocks),
                                   std::ldexp(placement.wave_blocks, static_cast<int>(level)));
    const auto sharers = [&](double all, double fresh) {
      return stream.local || fresh <= 0 ? 1 : std::clamp(all / fresh, 1.0, blocks);
    };
    sharing.sector_sharers.push_back(sharers(counts.first_sectors, counts.new_sectors[level]));
    sharing.line_sharers.push_back(sharers(counts.first_lines, counts.new_lines[level]));
    if (blocks == static_cast<double>(sample.blocks)) break;
  }
  return sharing;
}

// A replay that ends early may not come to see blocks repeat the addresses of others, and it samples few
// lines of a small array. So the blocks that have addresses of their own bound the bytes, and give them if
// they tile the span.
void bound_distinct_bytes(const Stream& stream, const Dim3& grid, Sharing& sharing) {
  const GridPosition sides = sides_of(grid);
  double blocks = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const bool moves = stream.local || stream.motion.free_axes[axis] ||
                       std::ranges::count(stream.motion.digits, axis, &Digit::axis) > 0;
    blocks *= moves ? static_cast<double>(sides[axis]) : 1;
  }
  const double most = sharing.own_bytes / std::clamp(stream.fullness, 1e-9, 1.0) * blocks,
               span = static_cast<double>(stream.high - stream.low);
  const bool tiles =
      !stream.random && !stream.local && stream.fullness > 0.9 && std::fabs(most - span) < 0.02 * span;
  sharing.distinct_bytes = tiles ? std::min(most, span) : std::min(sharing.distinct_bytes, most);
}

// The mean block's.
Transfers transfers_of(const Stream& stream, const Side& side, bool writes, double blocks) {
  const TouchOutcome& dram = side.counts.dram;
  const auto bytes = [&](double sectors) {
    return sectors <= 0 ? 0
                        : side.per_block(sectors) * sector_bytes *
                              coverage(stream.fullness, side.counts.first_sectors / sectors);
  };
  Transfers transfers{bytes(dram.fetched_sectors), bytes(dram.dirtied_sectors)};
  if (!writes) return transfers;
  if (dram.dirtied_sectors > 0)
    transfers.written_lines =
        transfers.written_bytes / sector_bytes * std::max(0.0, dram.dirtied_lines) / dram.dirtied_sectors;
  // A sector that is not written whole while L2 holds it has to be read. About half of such a sector is
  // written.
  const double partial_bytes = bytes(dram.partial_sectors);
  const double filled =
      stream.stored_bytes / blocks / std::max({1e-9, transfers.written_bytes, partial_bytes});
  transfers.read_bytes += partial_bytes * (stream.random  ? 1
                                           : stream.local ? 0
                                                          : std::clamp(2 * (1 - filled), 0.0, 1.0));
  transfers.completed_sectors = transfers.read_bytes / sector_bytes;
  return transfers;
}

Transfers plus(const Transfers& a, const Transfers& b, double factor) {
  return {a.read_bytes + factor * b.read_bytes, a.written_bytes + factor * b.written_bytes,
          a.written_lines + factor * b.written_lines, a.completed_sectors + factor * b.completed_sectors};
}

// A read or a write leaves a line at its home, and a copy in the SM's partition. A write ends the other
// copies, which the first reader in each partition then fetches again. In the first wave, blocks land where
// they did in the last run.
void place_in_partitions(const Stream& stream, const Placement& placement, double partitions,
                         StreamTraffic& traffic) {
  const double others = 1 - 1 / partitions,
               from_dram = std::min(1.0, traffic.dram.read_bytes / std::max(1.0, traffic.read.own_bytes));
  const double moved_share = stream.random ? 1 : 1 - placement.wave_blocks / placement.blocks;
  if (stream.buffer_written && !stream.local)
    traffic.far_share = others * others * moved_share / traffic.read.sector_sharers.back();
  traffic.crossing_share = std::lerp(traffic.far_share, others, from_dram);
}

RequestTraffic traffic_of_instruction(const TouchCounts& own, double requested_sectors,
                                      double touched_sectors, const Side& side, const Transfers& transfers,
                                      double fullness) {
  const TouchCounts& all = side.counts;
  if (all.sectors <= 0 || fullness <= 0) return {};
  const auto share = [](double own_part, double own_whole, double part, double whole) {
    return (own_part + prior_sectors * part / std::max(whole, 1e-9)) / (own_whole + prior_sectors);
  };
  const double touched_share = requested_sectors > 0 ? touched_sectors / requested_sectors
                                                     : side.touched_sectors / side.requested_sectors;
  const auto moved = [](const TouchCounts& counts) {
    return counts.dram.fetched_sectors + std::max(0.0, counts.dram.dirtied_sectors);
  };
  const double part =
      moved(all) > 0 ? share(moved(own), own.sectors, moved(all), all.sectors) / (moved(all) / all.sectors)
                     : 0;
  return {share(own.first_misses, own.first_sectors, all.first_misses, all.first_sectors),
          share(own.later_misses, own.sectors, all.later_misses, all.sectors) * touched_share,
          plus({}, transfers, part * touched_share / side.touched_sectors / fullness)};
}

}  // namespace

Traffic find_traffic(const Workload& workload, const Gpu& gpu, const Placement& placement, CacheState cache,
                     const Fitted& fitted) {
  Traffic traffic{find_streams(workload)};
  const Streams& streams = traffic.streams;
  const GridSample sample =
      sample_grid(workload, streams, placement, static_cast<double>(gpu.device.l2_bytes), fitted);
  const Replay replay = replay_grid(workload, streams, sample, placement, gpu, cache, fitted);

  std::vector<std::array<Side, 2>> sides(streams.streams.size());
  const auto side_of = [&](std::size_t at) {
    return writes_memory(workload.program->instructions[at].action) ? 1U : 0U;
  };
  for (std::size_t at = 0; at < streams.of_instruction.size(); ++at) {
    if (streams.of_instruction[at] == no_stream) continue;
    Side& side = sides[streams.of_instruction[at]][side_of(at)];
    side.counts.add(replay.of_instruction[at]);
    side.requested_sectors += sample.requested_sectors[at];
    side.touched_sectors += sample.touched_sectors[at];
  }
  std::vector<std::array<Transfers, 2>> transfers(sides.size());
  for (std::size_t number = 0; number < sides.size(); ++number) {
    const Stream& stream = streams.streams[number];
    for (const unsigned writes : {0, 1}) {
      Side& side = sides[number][writes];
      if (side.counts.sectors == 0 && side.touched_sectors > 0)
        side.counts = count_unsampled(stream, side, writes != 0, sample, placement, replay.warm_hit_chance);
      // With no L2, every transaction goes to DRAM, and is counted with its request.
      if (gpu.device.l2_bytes > 0)
        transfers[number][writes] = transfers_of(stream, side, writes != 0, placement.blocks);
    }
    StreamTraffic& added =
        traffic.of_stream.emplace_back(StreamTraffic{sharing_of(stream, sides[number][0], sample, placement),
                                                     sharing_of(stream, sides[number][1], sample, placement),
                                                     plus(transfers[number][0], transfers[number][1], 1)});
    for (Sharing* sharing : {&added.read, &added.written})
      bound_distinct_bytes(stream, workload.launch.grid, *sharing);
    merge_reads(stream, workload.launch.grid, placement, gpu.timing.l2, fitted, added);
    place_in_partitions(stream, placement, std::max(1.0, gpu.timing.layout.l2_partitions), added);
  }
  if (placement.l1_bytes > 0) share_l1(placement, traffic);

  traffic.of_instruction.resize(streams.of_instruction.size());
  for (std::size_t at = 0; at < streams.of_instruction.size(); ++at) {
    const std::uint32_t number = streams.of_instruction[at];
    if (number == no_stream) continue;
    traffic.of_instruction[at] = traffic_of_instruction(
        replay.of_instruction[at], sample.requested_sectors[at], sample.touched_sectors[at],
        sides[number][side_of(at)], transfers[number][side_of(at)], streams.streams[number].fullness);
  }
  return traffic;
}

StreamExtents find_extents(const Workload& workload) {
  // A large cache lets the sample be thin, and so follow much of the grid.
  Gpu gpu;
  gpu.device.l2_bytes = std::uint64_t{1} << 28;
  const auto blocks = static_cast<double>(workload.launch.grid.count());
  Traffic traffic = find_traffic(workload, gpu, {.blocks = blocks, .wave_blocks = std::min(blocks, 1024.0)},
                                 CacheState::Cold);
  StreamExtents extents{std::move(traffic.streams)};
  const auto line_bytes_of = [](const Sharing& side) {
    return side.distinct_bytes * side.own_line_bytes / std::max(1e-9, side.own_bytes) *
           side.sector_sharers.back() / side.line_sharers.back();
  };
  for (std::size_t number = 0; number < traffic.of_stream.size(); ++number) {
    const StreamTraffic& stream = traffic.of_stream[number];
    extents.of_stream.push_back(
        extents.streams.streams[number].local
            ? Extent{}
            : Extent{stream.read.distinct_bytes, stream.written.distinct_bytes,
                     std::max(line_bytes_of(stream.read), line_bytes_of(stream.written))});
  }
  return extents;
}

}  // namespace warpwise::inline memory
