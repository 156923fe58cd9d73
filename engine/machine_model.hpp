// A GPU's file, turned into the cycles and sizes that the units work in.
#pragma once

#include <cstdint>

#include "hwdb/gpu.hpp"

namespace warpwise::inline engine {

struct MachineModel {
  const Gpu* gpu = nullptr;
  Timing timing;
  double cycles_per_ns = 0;
  double l2_bytes = 0;  // 0: requests go straight to DRAM

  // Service times on the whole GPU.
  double l2_read_sector_cycles = 0, l2_read_request_cycles = 0;
  double l2_write_sector_cycles = 0, l2_write_request_cycles = 0, l2_partial_write_cycles = 0;
  double l2_common_sector_cycles = 0;      // read by several SMs at once, so delivered to them together
  double l2_write_blocks_read_cycles = 0;  // per sector: reads and writes overlap only partly
  double l2_atomic_sector_cycles = 0;
  double l2_fetching_atomic_sector_cycles = 0;
  double dram_read_byte_cycles = 0, dram_scattered_byte_cycles = 0, dram_write_byte_cycles = 0;
  double dram_turnaround_byte_cycles = 0;  // more, for each pair of a byte read and a byte written
  double dram_scattered_write_cycles = 0, dram_partial_write_cycles = 0;  // per granule
  double dispatch_cycles = 0;

  // And on one SM's two links to the crossbar. 0: they never limit.
  double fill_sector_cycles = 0, store_sector_cycles = 0;
  double bulk_sector_cycles = 0;  // the same for a bulk load that is not a multicast
  // On its link to the other SMs of a cluster.
  double remote_packet_cycles = 0, remote_ask_cycles = 0;

  // Schedulers that share their queues to shared memory and L1, and the groups of them that take turns there.
  std::uint32_t group_schedulers = 1, port_turns = 1;
  // Timing::layout in lines of 128 B.
  std::uint64_t interleave_lines = 1, dram_page_lines = 1, atomic_unit_lines = 1;
};

// Throws InputError where the file lacks a value that every kernel needs. `gpu` must outlive the result.
MachineModel make_machine_model(const Gpu& gpu);

}  // namespace warpwise::inline engine
