#include "engine/machine_model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hwdb/required_rates.hpp"
#include "ir/trace.hpp"
#include "support/error.hpp"

namespace warpwise::inline engine {
namespace {

void require_range(const Gpu& gpu, std::string_view key, double value, double least, double most) {
  if (value >= least && value <= most) return;
  gpu.require(key);
  throw InputError(
      fmt::format("the engine needs {} between {} and {}, and {} has {}", key, least, most, gpu.name, value));
}

// The upper bounds keep the engine's own tables within memory.
void check_structure(const Gpu& gpu) {
  constexpr double most_entries = 65536, most_cache_bytes = 1U << 30;
  const QueueSizes& queues = gpu.timing.queues;
  gpu.require_device();
  require_range(gpu, "device.sm_count", gpu.device.sm_count, 1, 4096);
  require_range(gpu, "device.boost_clock_mhz", gpu.device.boost_clock_mhz, 1, 1e6);
  require_range(gpu, "device.bandwidth_gbs", gpu.device.bandwidth_gbs, 1e-3, 1e12);
  require_range(gpu, "device.l2_bytes", static_cast<double>(gpu.device.l2_bytes), 0, most_cache_bytes);
  require_range(gpu, "l1.size_bytes", gpu.l1.size_bytes, 0, most_cache_bytes / 64);
  require_range(gpu, "issue.schedulers", gpu.issue.schedulers, 1, 64);
  require_range(gpu, "issue.width", gpu.issue.width, 1, 8);
  require_range(gpu, "issue.interval_cycles", gpu.issue.interval_cycles, 1, 1024);
  require_range(gpu, "limits.warps_per_sm", gpu.limits.warps_per_sm, 1, 64.0 * gpu.issue.schedulers);
  require_range(gpu, "timing.queues.memory_instructions", queues.memory_instructions, 1, most_entries);
  require_range(gpu, "timing.queues.miss_lines", queues.miss_lines, 1, most_entries);
  require_range(gpu, "timing.queues.store_lines", queues.store_lines, 1, most_entries);
  require_range(gpu, "timing.queues.dram_channels", queues.dram_channels, 1, most_entries);
  require_range(gpu, "timing.dram.latency_cycles", gpu.timing.dram.latency_cycles, 1, 1e9);
  require_range(gpu, "timing.dram.read_share", gpu.timing.dram.read_share, 1e-3, 1e3);
  require_range(gpu, "timing.dram.write_share", gpu.timing.dram.write_share, 1e-3, 1e3);
  const MemoryGeometry& layout = gpu.timing.layout;
  require_range(gpu, "timing.layout.l1_ways", layout.l1_ways, 1, 256);
  require_range(gpu, "timing.layout.interleave_bytes", layout.interleave_bytes, line_bytes, most_cache_bytes);
  require_range(gpu, "timing.layout.dram_page_bytes", layout.dram_page_bytes, line_bytes, most_cache_bytes);
  require_range(gpu, "timing.layout.atomic_unit_bytes", layout.atomic_unit_bytes, line_bytes,
                most_cache_bytes);
  require_range(gpu, "timing.layout.instruction_bytes", layout.instruction_bytes, 1, most_entries);
  require_range(gpu, "timing.layout.instruction_line_bytes", layout.instruction_line_bytes,
                layout.instruction_bytes, most_entries);
  require_range(gpu, "timing.layout.constant_line_bytes", layout.constant_line_bytes, 1, most_entries);
  require_range(gpu, "timing.shared.port_groups", gpu.timing.shared.port_groups, 0, 64);
  require_range(gpu, "timing.l1.tag_bank_low_mask", gpu.timing.l1.tag_bank_low_mask, 0, UINT32_MAX);
  require_range(gpu, "timing.l1.tag_bank_high_mask", gpu.timing.l1.tag_bank_high_mask, 0, UINT32_MAX);
  if (gpu.device.l2_bytes == 0) return;
  require_range(gpu, "timing.queues.l2_slices", queues.l2_slices, 1, most_entries);
  require_range(gpu, "timing.l2.all_hit_share", gpu.timing.l2.all_hit_share, 0, 4);
  require_range(gpu, "timing.l2.all_miss_share", gpu.timing.l2.all_miss_share, 0, 4);
}

// For the rates that refine those required: one that is not known does not limit.
double time_for(double amount, double rate) { return rate > 0 ? amount / rate : 0; }

}  // namespace

MachineModel make_machine_model(const Gpu& gpu) {
  check_structure(gpu);
  require_rates(gpu);
  MachineModel machine{.gpu = &gpu, .timing = gpu.timing};
  const double clock = machine.cycles_per_ns = gpu.device.boost_clock_mhz / 1000;
  machine.l2_bytes = static_cast<double>(gpu.device.l2_bytes);

  const L2Timing& l2 = gpu.timing.l2;
  machine.l2_read_sector_cycles = time_for(sector_bytes * clock, l2.read_gbs);
  machine.l2_read_request_cycles = time_for(clock, l2.read_requests_per_ns);
  machine.l2_write_sector_cycles = time_for(sector_bytes * clock, l2.write_gbs);
  machine.l2_write_request_cycles = time_for(clock, l2.write_requests_per_ns);
  machine.l2_partial_write_cycles = time_for(clock, l2.partial_writes_per_ns);
  // The common rate is that of eight readers a line, of whom the first pays in full.
  constexpr double readers = 8;
  const double mean_sector_cycles = time_for(sector_bytes * clock, std::max(l2.read_gbs, l2.common_read_gbs));
  machine.l2_common_sector_cycles =
      std::max(0.0, (readers * mean_sector_cycles - machine.l2_read_sector_cycles) / (readers - 1));
  machine.l2_write_blocks_read_cycles =
      std::max(0.0, time_for(2 * sector_bytes * clock, l2.copy_gbs) - machine.l2_read_sector_cycles);
  machine.l2_atomic_sector_cycles = time_for(clock, l2.atomic_sectors_per_ns);
  machine.l2_fetching_atomic_sector_cycles =
      std::max(machine.l2_atomic_sector_cycles, time_for(clock, l2.atomic_fetch_sectors_per_ns));

  const DramTiming& dram = gpu.timing.dram;
  const double peak_byte_cycles = clock / gpu.device.bandwidth_gbs;
  machine.dram_read_byte_cycles = peak_byte_cycles / dram.read_share;
  machine.dram_write_byte_cycles = peak_byte_cycles / dram.write_share;
  machine.dram_scattered_byte_cycles =
      std::max(machine.dram_read_byte_cycles, time_for(peak_byte_cycles, dram.scattered_share));
  machine.dram_turnaround_byte_cycles =
      std::max(0.0, time_for(2 * peak_byte_cycles, dram.copy_share) - machine.dram_read_byte_cycles -
                        machine.dram_write_byte_cycles);
  machine.dram_scattered_write_cycles =
      time_for(dram.granule_bytes * peak_byte_cycles, dram.scattered_write_share);
  machine.dram_partial_write_cycles =
      time_for(dram.granule_bytes * peak_byte_cycles, dram.partial_write_share);

  machine.dispatch_cycles = gpu.timing.launch.block_dispatch_ns * clock;
  machine.fill_sector_cycles = time_for(sector_bytes, gpu.timing.l1.fill_bytes_per_cycle);
  machine.bulk_sector_cycles = time_for(
      sector_bytes, std::max(gpu.timing.l1.fill_bytes_per_cycle, gpu.timing.l1.bulk_bytes_per_cycle));
  machine.store_sector_cycles = time_for(sector_bytes, gpu.timing.l1.store_bytes_per_cycle);

  const SharedTiming& shared = gpu.timing.shared;
  const bool by_packets = shared.remote_packet_cycles > 0;
  machine.remote_packet_cycles =
      by_packets ? shared.remote_packet_cycles : time_for(sector_bytes, shared.remote_bytes_per_cycle);
  machine.remote_ask_cycles =
      by_packets ? shared.remote_ask_cycles
                 : std::max(0.0, shared.remote_request_cycles - machine.remote_packet_cycles);
  if (const auto groups = static_cast<std::uint32_t>(shared.port_groups);
      groups > 1 && gpu.issue.schedulers % groups == 0) {
    machine.port_turns = groups;
    machine.group_schedulers = gpu.issue.schedulers / groups;
  }

  const MemoryGeometry& layout = gpu.timing.layout;
  machine.interleave_lines = static_cast<std::uint64_t>(layout.interleave_bytes) / line_bytes;
  machine.dram_page_lines = static_cast<std::uint64_t>(layout.dram_page_bytes) / line_bytes;
  machine.atomic_unit_lines = static_cast<std::uint64_t>(layout.atomic_unit_bytes) / line_bytes;
  return machine;
}

}  // namespace warpwise::inline engine
