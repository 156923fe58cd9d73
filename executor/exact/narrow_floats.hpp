// Floats of 8 and 16 bits as singles, without branches, so that a loop over lanes becomes vector code.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "ir/exact_meaning.hpp"

namespace warpwise::inline executor::exact {

inline constexpr std::uint32_t single_magnitude = 0x7fffffff, single_infinity = 0x7f800000;

inline float half_to_float(std::uint32_t bits) {
  const std::uint32_t magnitude = bits & 0x7fff, shifted = (magnitude << 13) + (112U << 23);
  const std::uint32_t subnormal =
      std::bit_cast<std::uint32_t>(std::bit_cast<float>(shifted + (1U << 23)) - 0x1p-14F);
  const std::uint32_t is_subnormal = 0 - std::uint32_t{magnitude < 0x400},
                      special = magnitude >= 0x7c00 ? single_infinity : 0;
  return std::bit_cast<float>((subnormal & is_subnormal) | (shifted & ~is_subnormal) | special |
                              (bits & 0x8000) << 16);
}

inline float byte_to_float(std::uint32_t bits, Element format) {
  if (format == Element::E5m2) return half_to_float(bits << 8);
  constexpr std::uint32_t quiet_nan = 0x7fc00000;
  const float number = half_to_float((bits & 0x80) << 8 | (bits & 0x7f) << 7) * 256;
  return std::bit_cast<float>((bits & 0x7f) == 0x7f ? quiet_nan : std::bit_cast<std::uint32_t>(number));
}

// A finite magnitude to the nearest in a format of fewer bits, where it may pass the largest.
inline std::uint32_t narrowed_magnitude(std::uint32_t magnitude, std::uint32_t fraction_bits,
                                        std::uint32_t bias) {
  const std::uint32_t dropped = 23 - fraction_bits, rebias = (127 - bias) << 23;
  const std::uint32_t normal =
      (magnitude - rebias + (1U << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped;
  // Adding a number whose last place is the smallest subnormal rounds to a multiple of that.
  const std::uint32_t anchor = rebias + ((dropped + 1) << 23);
  const std::uint32_t subnormal =
      std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + std::bit_cast<float>(anchor)) - anchor;
  const std::uint32_t is_subnormal = 0 - std::uint32_t{magnitude < rebias + (1U << 23)};
  return (subnormal & is_subnormal) | (normal & ~is_subnormal);
}

inline std::uint32_t float_to_half(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = bits & single_magnitude,
                      half = std::min(narrowed_magnitude(magnitude, 10, 15), 0x7c00U);
  return magnitude > single_infinity ? 0x7fff : half | (bits >> 16 & 0x8000);
}

// Rounds once: an inexact single on the way is made odd, and so is never taken for a tie.
inline std::uint32_t double_to_half(double value) {
  const auto nearest = static_cast<float>(value);
  const auto excess = static_cast<float>(std::fabs(double{nearest}) - std::fabs(value));
  const std::uint32_t inward = std::bit_cast<std::uint32_t>(nearest) - std::uint32_t{excess > 0};
  return float_to_half(std::bit_cast<float>(inward | std::uint32_t{std::fabs(excess) > 0}));
}

}  // namespace warpwise::inline executor::exact
