// The loops of conversions to and from floats.
#include <algorithm>
#include <cmath>
#include <limits>

#include "executor/exact/usual_loops.hpp"
#include "ir/float_bits.hpp"

namespace warpwise::inline executor::exact {
namespace {

// Out of range it saturates. NaN gives 0 between 32-bit types, and otherwise the top bit alone.
template <class To, class From>
LaneFunction float_to_integer() {
  return over_lanes([](From a) {
    using Limits = std::numeric_limits<To>;
    constexpr auto of_nan = static_cast<To>(sizeof(To) + sizeof(From) == 8 ? 0 : U64{1} << (width<To> - 1));
    const bool is_above = a >= static_cast<From>(Limits::max()),
               is_below = a <= static_cast<From>(Limits::min());
    const auto inside = static_cast<To>(is_above || is_below || std::isnan(a) ? 0 : a);
    return std::isnan(a) ? of_nan : is_above ? Limits::max() : is_below ? Limits::min() : inside;
  });
}

template <class Float>
LaneFunction integer_conversion(Type integer, bool to_float) {
  switch (integer) {
    case Type::U32:
      if (!to_float) return float_to_integer<U32, Float>();
      return over_lanes([](U32 a) { return a == 0 ? Float{0} : static_cast<Float>(a); });
    case Type::S32:
      if (!to_float) return float_to_integer<std::int32_t, Float>();
      return over_lanes([](std::int32_t a) { return static_cast<Float>(a); });
    case Type::U64:
      if (!to_float) return float_to_integer<U64, Float>();
      return over_lanes([](U64 a) { return a == 0 ? Float{0} : static_cast<Float>(a); });
    default:
      if (!to_float) return float_to_integer<std::int64_t, Float>();
      return over_lanes([](std::int64_t a) { return static_cast<Float>(a); });
  }
}

}  // namespace

LaneFunction conversion(Type to, Type from) {
  if (!is_float(to) || !is_float(from)) {
    const bool to_float = is_float(to);
    return (to_float ? to : from) == Type::F64 ? integer_conversion<double>(to_float ? from : to, to_float)
                                               : integer_conversion<float>(to_float ? from : to, to_float);
  }
  if (from == Type::F16) return usual::loop(usual::from_half);
  if (from == Type::Bf16) return over_lanes([](U32 a) { return a << 16; });
  if (to == Type::F64) return over_lanes([](float a) { return double{a}; });
  if (to == Type::F32) return over_lanes([](double a) { return static_cast<float>(a); });
  if (from == Type::F64 && to == Type::F16) {
    return over_lanes([](double a, Mode mode) -> U32 {
      return float_to_bits(a, Type::F16, static_cast<Rounding>(mode.bits));
    });
  }
  if (from == Type::F64) {
    return over_lanes([](double a, Mode mode) -> U32 {
      return float_to_bits(a, Type::Bf16, static_cast<Rounding>(mode.bits));
    });
  }
  if (to == Type::Bf16) {
    return over_lanes([](U32 a) {
      return (a & single_magnitude) > single_infinity ? 0x7fff : (a + 0x7fff + (a >> 16 & 1)) >> 16;
    });
  }
  return usual::loop(usual::to_half);
}

LaneFunction byte_float_conversion(bool to_byte) {
  if (!to_byte)
    return over_lanes([](U32 a, Mode mode) { return byte_to_float(a, static_cast<Element>(mode.bits)); });
  return over_lanes([](U32 a, Mode mode) {
    const U32 magnitude = a & single_magnitude;
    const U32 byte = static_cast<Element>(mode.bits) == Element::E4m3
                         ? std::min(narrowed_magnitude(magnitude, 3, 7), 0x7eU)
                         : std::min(narrowed_magnitude(magnitude, 2, 15), 0x7bU);
    return magnitude > single_infinity ? 0x7f : byte | (a >> 24 & 0x80);
  });
}

LaneFunction subnormal_flush(Type type) {
  if (type == Type::F16) return over_lanes([](U32 a) { return (a & 0x7c00) == 0 ? a & 0x8000 : a; });
  return usual::loop(usual::flush);
}

}  // namespace warpwise::inline executor::exact
