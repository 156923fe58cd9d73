// Occupancy at many points, from columns of numbers into columns of numbers.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "occupancy/occupancy.hpp"

namespace warpwise {

// By keyword, such as "regs". Each has a value for every point, or one for all of them.
using InputColumns = std::map<std::string, std::span<const std::int64_t>>;

// All of one length.
struct OccupancyColumns {
  std::span<std::int32_t> blocks_per_sm, warps_per_sm;
  std::span<double> occupancy;
  std::span<std::uint8_t> limiters;  // a bit for each Limiter
};

// `block` has what the inputs do not. Throws InputError for a value out of range, and names its keyword.
void compute_occupancy_points(const Gpu& gpu, BlockResources block, const InputColumns& inputs,
                              const OccupancyColumns& outputs);

}  // namespace warpwise
