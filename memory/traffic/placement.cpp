#include "memory/traffic/placement.hpp"

#include <algorithm>
#include <cmath>

namespace warpwise::inline memory {
namespace {

// Left to itself, the driver sets shared memory aside for the blocks that refill an SM, up to half the array.
std::uint32_t carveout_in_use(const Gpu& gpu, const Residency& residency, std::uint32_t block_bytes) {
  const std::uint32_t least = residency.shared_carveout_bytes;
  if (residency.carveout_is_set || !gpu.shared.carveout_by_percent) return least;
  const auto blocks = static_cast<std::uint32_t>(std::min<double>(
      gpu.limits.blocks_per_sm, gpu.timing.launch.refill_block_factor * residency.blocks_per_sm));
  const std::vector<std::uint32_t>& steps = gpu.shared.carveout_steps_bytes;
  const auto step = std::ranges::lower_bound(steps, std::min(gpu.l1.size_bytes / 2, block_bytes * blocks));
  return step == steps.end() ? least : std::max(least, *step);
}

}  // namespace

Placement place_launch(const Workload& workload, const Gpu& gpu, const Residency& residency) {
  Placement placement;
  placement.blocks = static_cast<double>(workload.launch.grid.count());
  const double per_sm = std::max(1U, residency.blocks_per_sm);
  // Large clusters leave some SMs without a block.
  placement.sms =
      residency.resident_blocks > 0 ? std::ceil(residency.resident_blocks / per_sm) : gpu.device.sm_count;
  placement.wave_blocks = std::min(
      placement.blocks, residency.resident_blocks > 0 ? residency.resident_blocks : per_sm * placement.sms);
  placement.blocks_per_sm = std::min(per_sm, std::ceil(placement.wave_blocks / placement.sms));
  const std::uint32_t block_bytes = workload.program->static_shared_bytes +
                                    workload.launch.dynamic_shared_bytes + gpu.shared.reserved_bytes;
  const std::uint32_t carveout = carveout_in_use(gpu, residency, block_bytes);
  placement.l1_bytes = gpu.l1_bytes(carveout);
  placement.most_blocks_per_sm = per_sm;
  const auto warps = static_cast<double>(workload.samples.front().trace.warps.size());
  if (residency.resident_blocks == 0 && warps <= gpu.timing.launch.refill_warps) {
    const std::uint32_t slots = gpu.limits.blocks_per_sm;
    const double room = block_bytes > 0 ? std::min(slots, carveout / block_bytes) : slots;
    placement.most_blocks_per_sm =
        std::clamp(room, per_sm, std::max(1.0, gpu.timing.launch.refill_block_factor) * per_sm);
  }
  return placement;
}

}  // namespace warpwise::inline memory
