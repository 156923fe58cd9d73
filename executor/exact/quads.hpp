// Four lanes in a vector of 16 bytes, which every processor has. For the shuffles that no compiler finds.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

namespace warpwise::inline executor::exact {

using Quad [[gnu::vector_size(16)]] = std::uint32_t;

inline Quad quad_at(const void* bytes) {
  Quad quad;
  std::memcpy(&quad, bytes, sizeof quad);
  return quad;
}
inline void put_quad(void* bytes, Quad quad) { std::memcpy(bytes, &quad, sizeof quad); }

// a0 b0 a1 b1, and a2 b2 a3 b3.
inline std::array<Quad, 2> zipped(Quad a, Quad b) {
  return {__builtin_shufflevector(a, b, 0, 4, 1, 5), __builtin_shufflevector(a, b, 2, 6, 3, 7)};
}
// The reverse.
inline std::array<Quad, 2> unzipped(Quad a, Quad b) {
  return {__builtin_shufflevector(a, b, 0, 2, 4, 6), __builtin_shufflevector(a, b, 1, 3, 5, 7)};
}

inline std::array<Quad, 4> transposed(const std::array<Quad, 4>& rows) {
  const auto [a, b] = zipped(rows[0], rows[2]);
  const auto [c, d] = zipped(rows[1], rows[3]);
  const auto [first, second] = zipped(a, c);
  const auto [third, fourth] = zipped(b, d);
  return {first, second, third, fourth};
}

}  // namespace warpwise::inline executor::exact
