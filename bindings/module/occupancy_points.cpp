#include "bindings/module/occupancy_points.hpp"

#include <fmt/core.h>

#include "support/error.hpp"

namespace warpwise {
namespace {

class Column {
 public:
  Column(const InputColumns& inputs, const char* name, std::size_t points, std::int64_t least,
         std::int64_t most)
      : name_(name), least_(least), most_(most) {
    const auto found = inputs.find(name);
    if (found == inputs.end() || (found->second.size() != 1 && found->second.size() != points))
      throw InputError(fmt::format("{} needs one value, or one for each of {} points", name, points));
    values_ = found->second.data();
    step_ = found->second.size() == 1 ? 0 : 1;
  }

  bool varies() const { return step_ != 0; }

  std::int64_t operator[](std::size_t point) const {
    const std::int64_t value = values_[point * step_];
    if (value < least_ || value > most_) refuse(value);
    return value;
  }

 private:
  [[noreturn]] void refuse(std::int64_t value) const {
    throw InputError(fmt::format("{}: {} is not between {} and {}", name_, value, least_, most_));
  }

  const char* name_;
  std::int64_t least_, most_;
  const std::int64_t* values_ = nullptr;
  std::size_t step_ = 0;
};

std::uint8_t limiter_bits(const Occupancy& occupancy) {
  unsigned bits = 0;
  for (std::size_t at = 0; at < limiter_count; ++at)
    bits |= static_cast<unsigned>(occupancy.limited_by(static_cast<Limiter>(at))) << at;
  return static_cast<std::uint8_t>(bits);
}

}  // namespace

void compute_occupancy_points(const Gpu& gpu, BlockResources block, const InputColumns& inputs,
                              const OccupancyColumns& outputs) {
  const std::size_t points = outputs.occupancy.size();
  if (outputs.blocks_per_sm.size() != points || outputs.warps_per_sm.size() != points ||
      outputs.limiters.size() != points)
    throw InputError("the output columns differ in length");
  constexpr std::int64_t most_bytes = INT64_MAX / 4;  // so that their sum cannot wrap
  const Column threads(inputs, "block", points, 1, UINT32_MAX), regs(inputs, "regs", points, 0, UINT32_MAX),
      smem(inputs, "smem", points, 0, most_bytes), dyn_smem(inputs, "dyn_smem", points, 0, most_bytes),
      barriers(inputs, "barriers", points, 0, UINT32_MAX), carveout(inputs, "carveout", points, -1, 100);
  const bool rare_ones_vary = barriers.varies() || carveout.varies();
  for (std::size_t at = 0; at < points; ++at) {
    block.threads = static_cast<std::uint32_t>(threads[at]);
    block.registers_per_thread = static_cast<std::uint32_t>(regs[at]);
    block.static_shared_bytes = static_cast<std::uint64_t>(smem[at]);
    block.dynamic_shared_bytes = static_cast<std::uint64_t>(dyn_smem[at]);
    if (at == 0 || rare_ones_vary) {
      block.barriers = static_cast<std::uint32_t>(barriers[at]);
      block.carveout_percent =
          carveout[at] < 0 ? std::nullopt : std::optional(static_cast<int>(carveout[at]));
    }
    const Occupancy occupancy = compute_occupancy(gpu, block);
    outputs.blocks_per_sm[at] = static_cast<std::int32_t>(occupancy.blocks_per_sm);
    outputs.warps_per_sm[at] = static_cast<std::int32_t>(occupancy.warps_per_sm);
    outputs.occupancy[at] = occupancy.occupancy;
    outputs.limiters[at] = limiter_bits(occupancy);
  }
}

}  // namespace warpwise
