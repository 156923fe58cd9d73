// The engine's only source of variety: a fixed function of its input, so that every run is the same.
#pragma once

#include <cstdint>

namespace warpwise {

constexpr std::uint64_t scramble(std::uint64_t value) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  value = (value + 1) * golden_ratio;
  value = (value ^ (value >> 32)) * golden_ratio;
  return value ^ (value >> 29);
}

}  // namespace warpwise
