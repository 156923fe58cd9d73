// The operations that most steps are. A call through a pointer that the processor did not foresee takes as
// long as one of them, so run_plain_steps has them inline, behind branches, which it foresees far better.
#pragma once

#include <cmath>
#include <tuple>

#include "executor/exact/narrow_floats.hpp"
#include "executor/exact/over_lanes.hpp"

namespace warpwise::inline executor::exact::usual {

using S32 = std::int32_t;

inline constexpr auto move = [](U32 a) { return a; };
inline constexpr auto select = [](U32 a, U32 b, U32 c) { return c != 0 ? a : b; };
inline constexpr auto both = [](U32 a, U32 b) { return a & b; };
inline constexpr auto either = [](U32 a, U32 b) { return a | b; };
inline constexpr auto differ = [](U32 a, U32 b) { return a ^ b; };

template <class T>
inline constexpr auto add = [](T a, T b) { return a + b; };
template <class T>
inline constexpr auto subtract = [](T a, T b) { return a - b; };
template <class T>
inline constexpr auto multiply = [](T a, T b) { return a * b; };
template <class T>
inline constexpr auto multiply_add = [](T a, T b, T c) { return a * b + c; };
inline constexpr auto fused = [](float a, float b, float c) { return std::fma(a, b, c); };
template <class T>
inline constexpr auto least = [](T a, T b) { return a < b ? a : b; };
template <class T>
inline constexpr auto most = [](T a, T b) { return a < b ? b : a; };

template <class T>
inline constexpr auto absolute = [](T a) { return a >> (width<T> - 1) != 0 ? 0 - a : a; };
inline constexpr auto flush = [](U32 a) { return (a & single_infinity) == 0 ? a & ~single_magnitude : a; };
inline constexpr auto from_half = [](U32 a) { return half_to_float(a); };
inline constexpr auto to_half = [](float a) { return float_to_half(a); };

// The mode is a Relation. Its negation has both of the other bits.
template <class T>
inline constexpr auto below = [](T a, T b, Mode m) { return U32{a < b} ^ (m.bits / Equal & 1); };
template <class T>
inline constexpr auto above = [](T a, T b, Mode m) { return U32{b < a} ^ (m.bits / Equal & 1); };
template <class T>
inline constexpr auto equal = [](T a, T b, Mode m) { return U32{a == b} ^ (m.bits / Less & 1); };

// See lane_loops.hpp.
inline constexpr auto shift_left = [](U32 a, Mode m) { return a << m.bits; };
template <class T>
inline constexpr auto field =
    [](U32 a, Mode m) { return static_cast<T>(a << (m.bits >> 8)) >> (m.bits & 0xff); };
inline constexpr auto funnel = [](U32 low, U32 high, Mode m) {
  return low >> m.bits | high << (32 - m.bits);
};
inline constexpr auto insert = [](U32 a, U32 b, Mode m) {
  const U32 first = m.bits & 0xff, mask = ~0U >> (32 - (m.bits >> 8)) << first;
  return (a & ~mask) | (b << first & mask);
};
template <class T>
inline constexpr auto index = [](T a, Halves base, Mode m) {
  return Halves{static_cast<U32>(a) << m.bits, static_cast<U32>(a >> (32 - m.bits))} + base;
};

using All = decltype(std::tuple(fused, add<float>, multiply<float>, subtract<float>, add<U32>, add<Halves>,
                                shift_left, field<U32>, field<S32>, both, either, differ, move, select,
                                subtract<U32>, multiply<U32>, multiply_add<U32>, least<S32>, most<S32>,
                                below<S32>, above<S32>, equal<U32>, below<U32>, funnel, insert, index<S32>,
                                index<U32>, least<U32>, absolute<U32>, flush, from_half, to_half));
inline constexpr std::size_t count = std::tuple_size_v<All>;

// As over_lanes, but with the operation's number if it is one of these.
template <class Function, std::size_t number = 0>
LaneFunction loop(Function function) {
  if constexpr (number == count) {
    return over_lanes(function);
  } else if constexpr (std::is_same_v<Function, std::tuple_element_t<number, All>>) {
    LaneFunction found = over_lanes(function);
    found.usual = number;
    return found;
  } else {
    return loop<Function, number + 1>(function);
  }
}

}  // namespace warpwise::inline executor::exact::usual
