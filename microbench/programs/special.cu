// What a kernel's first instructions read: special registers, and constants at fixed addresses.
#include "harness.cuh"

constexpr int unroll = 4;
__constant__ u32 words[64];

struct Words {
  u32 word[8];
};

enum class Source { Thread, Block, Constant, Sm };

template <Source Kind>
__device__ u32 read_one(int i) {
  if constexpr (Kind == Source::Thread) return i == 0 ? threadIdx.x : i == 1 ? threadIdx.y : threadIdx.z;
  if constexpr (Kind == Source::Block) return i == 0 ? blockIdx.x : i == 1 ? blockIdx.y : blockIdx.z;
  if constexpr (Kind == Source::Constant) return words[4 * i];
  u32 sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  return sm;
}

// A call through a pointer keeps the compiler from reading these once, before the loop.
template <Source Kind, int Reads>
__device__ __noinline__ uint3 read_in_call(uint3 values) {
  if (Reads > 0) values.x = read_one<Kind>(0);
  if (Reads > 1) values.y = read_one<Kind>(1);
  if (Reads > 2) values.z = read_one<Kind>(2);
  return values;
}

template <Source Kind, int Reads>
__global__ void keep_calling(int rounds) {
  uint3 (*volatile hidden)(uint3) = read_in_call<Kind, Reads>;
  const auto read = hidden;
  uint3 values{scramble(threadIdx.x), threadIdx.x, ~threadIdx.x};
  u32 result = 0;
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    values = read(values);
    result += values.x ^ values.y ^ values.z;
  }
  watch.stop(result);
}

// Constants at fixed addresses go through uniform registers, unless only some lanes may want them.
template <int Reads>
__device__ __noinline__ Words read_if_wanted(Words values, u32 wanted) {
#pragma unroll
  for (int i = 0; i < Reads; ++i) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p ld.const.u32 %0, [%2]; }"
                 : "+r"(values.word[i])
                 : "r"(wanted), "l"(__cvta_generic_to_constant(words + 4 * i)));
  }
  return values;
}

template <int Reads>
__global__ void keep_reading_lanes(int rounds) {
  Words (*volatile hidden)(Words, u32) = read_if_wanted<Reads>;
  const auto read = hidden;
  Words values{};
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) values = read(values, threadIdx.x + 1);
  watch.stop(values.word[0]);
}

// The SM's number may change, so it is read every time; all lanes agree, so into a uniform register.
template <int Reads>
__global__ void keep_reading_sm(int rounds) {
  u32 result = threadIdx.x;
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < Reads; ++i) result = result * result + read_one<Source::Sm>(i);
    if (Reads == 0) result = result * result + 1;
  }
  watch.stop(result);
}

// Cycles of one scheduler for a round of one of its warps.
static void add_rounds(Series& series, const char* source, int reads, void (*kernel)(int)) {
  for (const int warps : {1, 4, 16, 32}) {
    const auto launch = [=](int rounds) { kernel<<<1, 32 * warps>>>(rounds); };
    series.add({source, reads, warps}, cycles_per_round(256, launch) / ((warps + 3) / 4));
  }
}

template <Source Kind>
void add_calls(Series& series, const char* source) {
  add_rounds(series, source, 0, keep_calling<Kind, 0>);
  add_rounds(series, source, 1, keep_calling<Kind, 1>);
  add_rounds(series, source, 2, keep_calling<Kind, 2>);
  add_rounds(series, source, 3, keep_calling<Kind, 3>);
}

static void reads() {
  Series series("special.round", "cycles", {"source", "reads", "warps"});
  add_calls<Source::Thread>(series, "thread");
  add_calls<Source::Block>(series, "block");
  add_calls<Source::Constant>(series, "constant");
  add_rounds(series, "lane_constant", 0, keep_reading_lanes<0>);
  add_rounds(series, "lane_constant", 1, keep_reading_lanes<1>);
  add_rounds(series, "lane_constant", 4, keep_reading_lanes<4>);
  add_rounds(series, "lane_constant", 8, keep_reading_lanes<8>);
  add_rounds(series, "sm", 0, keep_reading_sm<0>);
  add_rounds(series, "sm", 1, keep_reading_sm<1>);
  add_rounds(series, "sm", 4, keep_reading_sm<unroll>);
}

int main() { return run_benchmarks({{"special", reads}}); }
