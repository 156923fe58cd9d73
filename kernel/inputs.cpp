#include "kernel/inputs.hpp"

#include <algorithm>

namespace warpwise {
namespace {

std::uint64_t along(const Dim3& size, unsigned axis) { return std::array{size.x, size.y, size.z}[axis]; }

std::uint64_t coordinate(std::uint64_t linear, const Dim3& size, unsigned axis) {
  for (unsigned lower = 0; lower < axis; ++lower) linear /= along(size, lower);
  return axis == 2 ? linear : linear % along(size, axis);
}

Value special_value(SpecialValue which, const WarpState& warp) {
  const Launch& launch = warp.block.launch;
  const unsigned axis = static_cast<unsigned>(which) % 3;
  if (which <= SpecialValue::ThreadZ || which == SpecialValue::Lane) {
    Value value;
    for (unsigned lane = 0; lane < warp_lanes; ++lane) {
      value.bits[lane] =
          which == SpecialValue::Lane ? lane : coordinate(warp.index * warp_lanes + lane, launch.block, axis);
    }
    value.uniform =
        std::ranges::all_of(value.bits, [&](std::uint64_t bits) { return bits == value.bits[0]; });
    return value;
  }
  if (which <= SpecialValue::BlockSizeZ) return Value::of(along(launch.block, axis));
  if (which <= SpecialValue::BlockZ) return Value::of(coordinate(warp.block.block, launch.grid, axis));
  if (which <= SpecialValue::GridSizeZ) return Value::of(along(launch.grid, axis));
  if (which <= SpecialValue::ClusterSizeZ) return Value::of(along(launch.cluster, axis));
  if (which == SpecialValue::Warp) return Value::of(warp.index);
  if (which == SpecialValue::DynamicSharedBytes) return Value::of(launch.dynamic_shared_bytes);
  return Value::of(which == SpecialValue::SmCount ? warp.block.sm_count
                                                  : warp.block.block % warp.block.sm_count);
}

}  // namespace

Value read_input(const PlannedOperation& planned, const WarpState& warp) {
  const Operation& operation = planned.operation;
  if (operation.code == Opcode::Special)
    return special_value(static_cast<SpecialValue>(operation.mode), warp);
  const LaunchMemory& memory = warp.block.memory;
  const Value& offset = warp.at(planned.a);
  const Space space = operation.code == Opcode::Parameter ? Space::Parameter : Space::Constant;
  Value value;
  if (operation.code != Opcode::Unknown && offset.uniform) {
    const Datum datum = memory.read(space, offset.bits[0] & 0xffffffff, operation.type);
    value.bits.fill(datum.bits);
    value.unknown = datum.unknown ? all_lanes : offset.unknown;
    return value;
  }
  const std::uint64_t key = scramble(warp.steps << 16 ^ planned.result) + warp.index;
  value.uniform = false;
  value.unknown = offset.unknown;
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    const Datum datum = operation.code == Opcode::Unknown
                            ? memory.stand_in(key * warp_lanes + lane, operation.type)
                            : memory.read(space, offset.bits[lane] & 0xffffffff, operation.type);
    value.bits[lane] = datum.bits;
    value.unknown |= static_cast<LaneMask>(datum.unknown) << lane;
  }
  return value;
}

}  // namespace warpwise
