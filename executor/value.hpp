// A slot's contents in one warp.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "ir/trace.hpp"
#include "support/bits.hpp"

namespace warpwise::inline executor {

using LaneBits = std::array<std::uint64_t, warp_lanes>;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

LaneMask lanes_not_zero(const LaneBits& bits);

struct Value {
  // Lanes that hold a stand-in: a plausible random number in place of data that the launch did not give.
  // Stand-ins are computed with like any value, which keeps range checks off compilers' slow paths.
  LaneMask unknown = 0;
  std::uint32_t loaded_at = 0;  // the warp's step at the latest load that this depends on; 0: none
  bool uniform = true;          // if set, all lanes are equal
  // Most values are uniform, and writing 32 copies of each would fill the host's caches. So a warp's own
  // values may hold only the first, until `spread` is called.
  bool is_scalar = false;
  LaneBits bits{};

  static Value of(std::uint64_t scalar) {
    Value value;
    value.bits.fill(scalar);
    return value;
  }

  void set_scalar(std::uint64_t scalar, LaneMask unknown_lanes, std::uint32_t step) {
    unknown = unknown_lanes;
    loaded_at = step;
    uniform = is_scalar = true;
    bits[0] = scalar;
  }
  Value& spread() {
    if (std::exchange(is_scalar, false)) bits.fill(std::uint64_t{bits[0]});
    return *this;
  }
  [[nodiscard]] std::uint64_t in(unsigned lane) const { return bits[is_scalar ? 0 : lane]; }

  [[nodiscard]] LaneMask true_lanes() const {
    if (uniform) return bits[0] != 0 ? all_lanes : 0;
    return lanes_not_zero(bits);
  }
};

template <class Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

// Copies `lanes` of `from`, and keeps the others.
void blend(Value& to, const Value& from, LaneMask lanes);

// The low bits that `type` names, extended by its sign.
constexpr std::uint64_t extend(std::uint64_t bits, Type type) {
  const unsigned spare = 64 - bits_of(type);
  return is_signed(type) ? static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << spare) >> spare)
                         : bits << spare >> spare;
}

}  // namespace warpwise::inline executor
