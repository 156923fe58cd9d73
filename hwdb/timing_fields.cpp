#include "hwdb/timing_fields.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace warpwise::inline hwdb {
namespace {

// A macro, so that a key cannot differ from the member that it names.
#define WARPWISE_TIMING_FIELD(path, unit)                                        \
  TimingField {                                                                  \
    "timing." #path, unit, [](Timing& timing) -> double& { return timing.path; } \
  }

std::vector<TimingField> scalar_timing_fields() {
  return {
      WARPWISE_TIMING_FIELD(core.taken_branch_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.barrier_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.barrier_warp_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.mbarrier_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.cluster_barrier_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.fence_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.forward_branch_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.instruction_cache_bytes, "B"),
      WARPWISE_TIMING_FIELD(core.instruction_miss_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.mbarrier_warp_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.near_instruction_cache_bytes, "B"),
      WARPWISE_TIMING_FIELD(core.near_instruction_miss_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.crowded_instruction_miss_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.join_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.far_jump_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.prefetched_code_bytes, "B"),
      WARPWISE_TIMING_FIELD(core.code_prefetch_bytes_per_cycle, "B/cycle"),
      WARPWISE_TIMING_FIELD(core.drifted_instruction_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.wide_product_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(core.matrix_result_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(tensor.wgmma_latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(tensor.wgmma_issue_share, "share"),
      WARPWISE_TIMING_FIELD(tensor.sustained_clock_share, "share"),
      WARPWISE_TIMING_FIELD(tensor.active_clock_share, "share"),
      WARPWISE_TIMING_FIELD(tensor.streamed_load, "share"),
      WARPWISE_TIMING_FIELD(tensor.fp64_interval_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(tmem.columns, "count"),
      WARPWISE_TIMING_FIELD(tmem.product_latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(tmem.pair_latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(tmem.queue_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(tmem.access_latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(tmem.access_bytes_per_cycle, "B/cycle"),
      WARPWISE_TIMING_FIELD(shared.latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(shared.wavefront_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(shared.conflict_latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(shared.shuffle_latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(shared.shuffle_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(shared.atomic_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(shared.remote_latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(shared.remote_bytes_per_cycle, "B/cycle"),
      WARPWISE_TIMING_FIELD(shared.remote_request_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(shared.remote_packet_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(shared.remote_ask_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(shared.swap_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(shared.swap_window_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(shared.port_groups, "count"),
      WARPWISE_TIMING_FIELD(l1.latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l1.tag_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l1.fill_bytes_per_cycle, "B/cycle"),
      WARPWISE_TIMING_FIELD(l1.store_bytes_per_cycle, "B/cycle"),
      WARPWISE_TIMING_FIELD(l1.request_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l1.constant_latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l1.constant_address_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l1.bulk_latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l1.bulk_least_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l1.bulk_bytes_per_cycle, "B/cycle"),
      WARPWISE_TIMING_FIELD(l1.uniform_constant_bytes, "B"),
      WARPWISE_TIMING_FIELD(l1.uniform_constant_miss_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l1.constant_cache_bytes, "B"),
      WARPWISE_TIMING_FIELD(l1.constant_miss_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l1.bulk_store_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l1.tag_bank_low_mask, "bits"),
      WARPWISE_TIMING_FIELD(l1.tag_bank_high_mask, "bits"),
      WARPWISE_TIMING_FIELD(l1.fitting_share, "share"),
      WARPWISE_TIMING_FIELD(l1.thrashing_share, "share"),
      WARPWISE_TIMING_FIELD(l2.latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l2.latency_spread_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l2.sector_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l2.farthest_sm_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l2.far_extra_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l2.queue_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l2.read_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(l2.write_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(l2.copy_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(l2.common_read_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(l2.read_requests_per_ns, "1/ns"),
      WARPWISE_TIMING_FIELD(l2.write_requests_per_ns, "1/ns"),
      WARPWISE_TIMING_FIELD(l2.partial_writes_per_ns, "1/ns"),
      WARPWISE_TIMING_FIELD(l2.all_hit_share, "share"),
      WARPWISE_TIMING_FIELD(l2.all_miss_share, "share"),
      WARPWISE_TIMING_FIELD(l2.written_hit_share, "share"),
      WARPWISE_TIMING_FIELD(l2.written_miss_share, "share"),
      WARPWISE_TIMING_FIELD(l2.common_hit_share, "share"),
      WARPWISE_TIMING_FIELD(l2.atomic_address_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l2.float_atomic_address_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l2.atomic_line_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l2.atomic_sectors_per_ns, "1/ns"),
      WARPWISE_TIMING_FIELD(l2.atomic_fetch_sectors_per_ns, "1/ns"),
      WARPWISE_TIMING_FIELD(l2.poll_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l2.hand_over_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l2.flag_store_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(l2.read_request_flits, "count"),
      WARPWISE_TIMING_FIELD(l2.dirty_hit_share, "share"),
      WARPWISE_TIMING_FIELD(l2.dirty_miss_share, "share"),
      WARPWISE_TIMING_FIELD(l2.cleaning_depth_share, "share"),
      WARPWISE_TIMING_FIELD(l2.cleaning_share, "share"),
      WARPWISE_TIMING_FIELD(dram.latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(dram.queue_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(dram.copy_queue_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(dram.latency_spread_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(dram.read_share, "share"),
      WARPWISE_TIMING_FIELD(dram.write_share, "share"),
      WARPWISE_TIMING_FIELD(dram.copy_share, "share"),
      WARPWISE_TIMING_FIELD(dram.scattered_share, "share"),
      WARPWISE_TIMING_FIELD(dram.scattered_write_share, "share"),
      WARPWISE_TIMING_FIELD(dram.partial_write_share, "share"),
      WARPWISE_TIMING_FIELD(dram.granule_bytes, "B"),
      WARPWISE_TIMING_FIELD(dram.write_wait_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(dram.drift_read_loss, "share"),
      WARPWISE_TIMING_FIELD(dram.drift_write_loss, "share"),
      WARPWISE_TIMING_FIELD(dram.drifted_cut_bytes, "B"),
      WARPWISE_TIMING_FIELD(dram.updated_cut_bytes, "B"),
      WARPWISE_TIMING_FIELD(launch.graph_us, "us"),
      WARPWISE_TIMING_FIELD(launch.block_dispatch_ns, "ns"),
      WARPWISE_TIMING_FIELD(launch.dispatch_lead_us, "us"),
      WARPWISE_TIMING_FIELD(launch.block_turnaround_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(launch.warp_start_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(launch.store_drain_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(launch.refill_warps, "warps"),
      WARPWISE_TIMING_FIELD(launch.refill_block_factor, "count"),
      WARPWISE_TIMING_FIELD(launch.cold_constant_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(launch.lone_parameter_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(launch.crowded_parameter_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(host.pinned_to_device_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(host.pinned_to_host_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(host.pageable_to_device_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(host.pageable_to_host_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(host.duplex_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(host.copy_us, "us"),
      WARPWISE_TIMING_FIELD(host.chunk_us, "us"),
      WARPWISE_TIMING_FIELD(host.cached_bytes_pinned, "B"),
      WARPWISE_TIMING_FIELD(host.cached_bytes_pageable, "B"),
      WARPWISE_TIMING_FIELD(host.pinned_to_device_large_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(host.pinned_to_host_large_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(host.pageable_to_device_large_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(host.pageable_to_host_large_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(host.duplex_large_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(host.inline_bytes_pinned, "B"),
      WARPWISE_TIMING_FIELD(host.inline_bytes_pageable, "B"),
      WARPWISE_TIMING_FIELD(host.inline_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(host.fetch_us, "us"),
      WARPWISE_TIMING_FIELD(host.staging_bytes, "B"),
      WARPWISE_TIMING_FIELD(host.first_stage_gbs, "GB/s"),
      WARPWISE_TIMING_FIELD(host.staging_us, "us"),
      WARPWISE_TIMING_FIELD(queues.memory_instructions, "count"),
      WARPWISE_TIMING_FIELD(queues.miss_lines, "count"),
      WARPWISE_TIMING_FIELD(queues.waiting_loads, "count"),
      WARPWISE_TIMING_FIELD(queues.store_lines, "count"),
      WARPWISE_TIMING_FIELD(queues.l2_slices, "count"),
      WARPWISE_TIMING_FIELD(queues.dram_channels, "count"),
      WARPWISE_TIMING_FIELD(layout.l1_ways, "count"),
      WARPWISE_TIMING_FIELD(layout.l1_tag_banks, "count"),
      WARPWISE_TIMING_FIELD(layout.l2_partitions, "count"),
      WARPWISE_TIMING_FIELD(layout.interleave_bytes, "B"),
      WARPWISE_TIMING_FIELD(layout.dram_page_bytes, "B"),
      WARPWISE_TIMING_FIELD(layout.atomic_unit_bytes, "B"),
      WARPWISE_TIMING_FIELD(layout.instruction_bytes, "B"),
      WARPWISE_TIMING_FIELD(layout.instruction_line_bytes, "B"),
      WARPWISE_TIMING_FIELD(layout.code_chunk_bytes, "B"),
      WARPWISE_TIMING_FIELD(layout.constant_line_bytes, "B"),
      WARPWISE_TIMING_FIELD(sleep.shortest_period_ns, "ns"),
      WARPWISE_TIMING_FIELD(sleep.longest_period_ns, "ns"),
      WARPWISE_TIMING_FIELD(texture.load_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(texture.sample_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(texture.per_line_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(texture.load_latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(texture.sample_latency_cycles, "cycles"),
      WARPWISE_TIMING_FIELD(untimed.print_us, "us"),
      WARPWISE_TIMING_FIELD(untimed.print_thread_us, "us"),
      WARPWISE_TIMING_FIELD(untimed.heap_us, "us"),
      WARPWISE_TIMING_FIELD(untimed.heap_thread_us, "us"),
      WARPWISE_TIMING_FIELD(clock.highest_mhz, "MHz"),
      WARPWISE_TIMING_FIELD(clock.most_share, "share"),
      WARPWISE_TIMING_FIELD(clock.over_base_share, "share"),
      WARPWISE_TIMING_FIELD(clock.least_share, "share"),
      WARPWISE_TIMING_FIELD(clock.held_share, "share"),
      WARPWISE_TIMING_FIELD(clock.busy_share, "share"),
      WARPWISE_TIMING_FIELD(reference.sms, "SMs"),
      WARPWISE_TIMING_FIELD(reference.l2_size_bytes, "B"),
      WARPWISE_TIMING_FIELD(reference.clock_mhz, "MHz"),
      WARPWISE_TIMING_FIELD(error.steady_width, "share"),
      WARPWISE_TIMING_FIELD(error.waiting_width, "share"),
      WARPWISE_TIMING_FIELD(error.cache_width, "share"),
      WARPWISE_TIMING_FIELD(error.irregular_width, "share"),
      WARPWISE_TIMING_FIELD(error.meeting_width, "share"),
      WARPWISE_TIMING_FIELD(error.ptx_width, "share"),
      WARPWISE_TIMING_FIELD(error.unknown_data_width, "share"),
      WARPWISE_TIMING_FIELD(error.range_width, "share"),
  };
}
#undef WARPWISE_TIMING_FIELD

std::vector<TimingField> all_timing_fields() {
  std::vector<TimingField> fields;
  for (std::size_t i = 0; i < pipe_count; ++i) {
    const std::string stem = "timing.pipes." + std::string(pipe_key(static_cast<Pipe>(i)));
    fields.push_back({stem + ".interval_cycles", "cycles",
                      [i](Timing& t) -> double& { return t.pipes[i].interval_cycles; }});
    fields.push_back({stem + ".latency_cycles", "cycles",
                      [i](Timing& t) -> double& { return t.pipes[i].latency_cycles; }});
  }
  for (std::size_t i = 0; i < matrix_type_count; ++i) {
    const std::string type(matrix_type_key(static_cast<MatrixType>(i)));
    fields.push_back({"timing.tensor.mma_fma_per_cycle." + type, "FMA/cycle",
                      [i](Timing& t) -> double& { return t.tensor.mma_fma_per_cycle[i]; }});
    fields.push_back({"timing.tensor.wgmma_fma_per_cycle." + type, "FMA/cycle",
                      [i](Timing& t) -> double& { return t.tensor.wgmma_fma_per_cycle[i]; }});
  }
  for (TimingField& field : scalar_timing_fields()) fields.push_back(std::move(field));
  return fields;
}

}  // namespace

std::span<const TimingField> timing_fields() {
  static const std::vector<TimingField> fields = all_timing_fields();
  return fields;
}

const TimingField* find_timing_field(std::string_view key) {
  const auto fields = timing_fields();
  const auto found = std::ranges::find(fields, key, &TimingField::key);
  return found == fields.end() ? nullptr : &*found;
}

std::string_view pipe_key(Pipe pipe) {
  static constexpr std::array<std::string_view, pipe_count> keys = {
      "none",    "fp32",      "int_mul", "alu",     "fp16",   "fp64",   "sfu",
      "convert", "convert64", "tensor",  "uniform", "branch", "memory", "constant"};
  return keys.at(static_cast<std::size_t>(pipe));
}

std::string_view matrix_type_key(MatrixType type) {
  static constexpr std::array<std::string_view, matrix_type_count> keys = {"fp16", "tf32", "int8",
                                                                           "fp8",  "fp64", "fp4"};
  return keys.at(static_cast<std::size_t>(type));
}

}  // namespace warpwise::inline hwdb
