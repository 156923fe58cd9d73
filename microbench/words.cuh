// Loads and stores of 4, 8 and 16 bytes a lane.
#pragma once

#include <type_traits>

#include "harness.cuh"

template <int Bytes>
using Word = std::conditional_t<Bytes == 4, u32, std::conditional_t<Bytes == 8, uint2, uint4>>;

// Uses every part of a word, so that the compiler cannot narrow its load.
__device__ inline u32 fold(u32 word) { return word; }
__device__ inline u32 fold(uint2 word) { return word.x ^ word.y; }
__device__ inline u32 fold(uint4 word) { return word.x ^ word.y ^ word.z ^ word.w; }

template <int Bytes>
__device__ Word<Bytes> random_word(u32 seed) {
  if constexpr (Bytes == 4) {
    return scramble(seed);
  } else if constexpr (Bytes == 8) {
    return {scramble(seed), scramble(~seed)};
  } else {
    return {scramble(seed), scramble(~seed), scramble(3 * seed), scramble(5 * seed)};
  }
}

template <int Bytes>
__device__ Word<Bytes> load(const char* address) {
  return *reinterpret_cast<const Word<Bytes>*>(address);
}

// Never hits in L1, so that a small set can be read from L2 again and again.
template <int Bytes>
__device__ Word<Bytes> load_past_l1(const char* address) {
  return __ldcg(reinterpret_cast<const Word<Bytes>*>(address));
}

template <class Value>
__device__ void store(char* address, Value value) {
  *reinterpret_cast<Value*>(address) = value;
}
