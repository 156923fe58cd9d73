// How fast whole lines stream through DRAM, and between the partitions of L2.
#pragma once

#include <algorithm>

#include "hwdb/gpu.hpp"

namespace warpwise::inline model {

inline bool has_stream_rates(const Gpu& gpu) {
  const Timing& timing = gpu.timing;
  return std::min({gpu.device.bandwidth_gbs, timing.dram.read_share, timing.dram.write_share,
                   timing.dram.copy_share, timing.l2.read_gbs, timing.l2.write_gbs}) > 0;
}

// The bytes that the datasheet's bandwidth would move in the same time. Turning the bus round costs most when
// reads and writes are equal.
inline double streaming_peak_bytes(double read_bytes, double write_bytes, const DramTiming& dram) {
  if (read_bytes + write_bytes <= 0) return 0;
  const double mixing = std::max(0.0, 1 / dram.copy_share - (1 / dram.read_share + 1 / dram.write_share) / 2);
  return read_bytes / dram.read_share + write_bytes / dram.write_share +
         4 * read_bytes * write_bytes / (read_bytes + write_bytes) * mixing;
}

// Of all lines, those whose home is not the partition of the SM that uses them.
inline double other_partitions_share(const Gpu& gpu) {
  return 1 - 1 / std::max(1.0, gpu.timing.layout.l2_partitions);
}

// Reads and writes share the link between the partitions. It is what limits writes to L2, and it keeps up
// with DRAM.
inline double link_gbs(const Gpu& gpu) {
  return std::max(0.5, other_partitions_share(gpu)) *
         std::max(gpu.timing.l2.write_gbs, gpu.device.bandwidth_gbs * gpu.timing.dram.read_share);
}

}  // namespace warpwise::inline model
