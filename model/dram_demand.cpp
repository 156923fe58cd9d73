#include "model/dram_demand.hpp"

#include <algorithm>
#include <cmath>

#include "model/stream_rates.hpp"

namespace warpwise::inline model {
namespace {

// Single granules far apart leave the bus idle between them. A line is written back in one go.
double scattered_peak_bytes(const Transfers& moved, const DramTiming& dram) {
  const double write_bytes = dram.granule_bytes / dram.scattered_write_share;
  return (moved.read_bytes - moved.completed_sectors * sector_bytes) / dram.scattered_share +
         moved.written_lines * write_bytes +
         moved.completed_sectors * std::max(0.0, dram.granule_bytes / dram.partial_write_share - write_bytes);
}

// What a stream costs beyond its bytes at the streaming rates.
double piecemeal_peak_bytes(const Stream& stream, const StreamTraffic& traffic,
                            const DramPieces<double>& pieces, double blocks, const DramTiming& dram,
                            const Fitted& fitted) {
  const double reads = traffic.dram.read_bytes, writes = traffic.dram.written_bytes;
  const double drift = stream.rounds / (stream.rounds + fitted.half_drift_rounds);
  double bytes = drift * (dram.drift_read_loss * reads + dram.drift_write_loss * writes);
  if (pieces.granules > 0 && dram.scattered_share > 0) {
    const double single =
        pieces.granules_apart + pieces.lone_granules * (stream.random ? 1 : fitted.lone_granule_share);
    bytes += std::clamp(single / pieces.granules, 0.0, 1.0) * reads *
             (1 / dram.scattered_share - 1 / dram.read_share);
  }
  if (stream.random || writes <= 0 || dram.partial_write_share <= 0) return bytes;

  const double own_bytes = traffic.written.own_bytes,
               distinct_bytes = traffic.written.distinct_bytes / blocks;
  const double lone = std::clamp(pieces.lone_lines, 0.0, pieces.cut_lines);
  const double cuts = std::lerp(lone, pieces.cut_lines, drift) / 2;
  const double updated = std::min(1.0, std::min(reads, traffic.read.own_bytes) / std::max(1e-9, writes));
  const double cut_bytes = cuts * (updated * dram.updated_cut_bytes + drift * dram.drifted_cut_bytes);
  // A sector that lanes write in parts, each in a line of its own, is fetched: once however many blocks write
  // to it.
  const double shared_sectors = (own_bytes - distinct_bytes) / sector_bytes;
  const double first = std::clamp(1 - shared_sectors / std::max(1.0, pieces.part_sectors), 1.0 / 16, 1.0);
  const double late = first * first * pieces.spread_parts;
  return bytes + std::min(1.0, writes / std::max(1.0, distinct_bytes)) *
                     (cut_bytes + late * dram.granule_bytes / dram.partial_write_share);
}

}  // namespace

// The demand is counted in the bytes that the datasheet's bandwidth would move in the same time.
void add_dram_demand(const LaunchFacts& facts, BlockMix& mix) {
  const DramTiming& dram = facts.gpu.timing.dram;
  double streamed_reads = mix.dram_read_bytes, streamed_writes = mix.dram_write_bytes, peak_bytes = 0;
  for (std::size_t number = 0; number < facts.traffic.of_stream.size(); ++number) {
    const StreamTraffic& traffic = facts.traffic.of_stream[number];
    const Stream& stream = facts.traffic.streams.streams[number];
    const double reads = traffic.dram.read_bytes, writes = traffic.dram.written_bytes;
    mix.dram_read_bytes += reads;
    mix.dram_write_bytes += writes;
    if (stream.random && stream.run_bytes <= dram.granule_bytes &&
        std::min({dram.scattered_share, dram.scattered_write_share, dram.partial_write_share}) > 0) {
      peak_bytes += scattered_peak_bytes(traffic.dram, dram);
      continue;
    }
    DramPieces<double> pieces;
    for (const BlockClass& each : mix.classes) pieces.add(each.cost.pieces[number], each.share);
    peak_bytes += piecemeal_peak_bytes(stream, traffic, pieces, facts.placement.blocks, dram, facts.fitted);
    streamed_reads += reads;
    streamed_writes += writes;
  }
  peak_bytes += streaming_peak_bytes(streamed_reads, streamed_writes, dram);
  const Device& device = facts.gpu.device;
  mix.demands[Resource::Dram] = mix.busiest[Resource::Dram] =
      peak_bytes / device.bandwidth_gbs * device.boost_clock_mhz / 1000;
}

}  // namespace warpwise::inline model
