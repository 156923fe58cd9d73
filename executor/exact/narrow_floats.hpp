// Floats of 8 and 16 bits as singles, without branches, so that a loop over lanes becomes vector code.
#pragma once

#include <bit>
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

}  // namespace warpwise::inline executor::exact
