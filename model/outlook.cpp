#include "model/outlook.hpp"

#include <algorithm>

namespace warpwise::inline model {
namespace {

constexpr double least_atomic_units = 64;  // a small table is a matter for contended_atomic_cycles

}  // namespace

StreamOutlook outlook_of(const LaunchFacts& facts, std::uint32_t instruction, bool late) {
  const std::uint32_t number = facts.traffic.streams.of_instruction[instruction];
  if (facts.gpu.device.l2_bytes == 0) return {.dram_wait_share = 1};
  if (number == no_stream) return {};
  const Stream& stream = facts.traffic.streams.streams[number];
  const StreamTraffic& traffic = facts.traffic.of_stream[number];
  const RequestTraffic& own = facts.traffic.of_instruction[instruction];
  const double sharers = traffic.read.sector_sharers.front();
  // Blocks that read a line at the same moment all wait for DRAM, though it is fetched once.
  const double waiting =
      stream.random || (late && sharers > 1.05) ? 1 : std::min(sharers, facts.fitted.most_waiting_sharers);
  const double wave_bytes =
      facts.placement.wave_blocks * traffic.written.own_line_bytes / traffic.written.line_sharers.front();
  return {
      .l1_miss_share = traffic.l1_miss_share,
      .l1_wait_share = traffic.l1_wait_share,
      .l2_request_share = traffic.l2_request_share,
      .unqueued_request_share = traffic.unqueued_request_share,
      .crossing_share = traffic.crossing_share,
      .far_share = traffic.far_share,
      .dram_wait_share = std::min(1.0, own.first_miss_share * waiting),
      .refetched_share = own.refetched_share,
      .l1_lines = stream.local
                      ? 0
                      : std::min(facts.placement.l1_bytes / line_bytes, facts.gpu.timing.queues.miss_lines),
      .atomic_units = std::max(least_atomic_units, wave_bytes / facts.gpu.timing.layout.atomic_unit_bytes),
      .fitted = &facts.fitted};
}

}  // namespace warpwise::inline model
