// Constants that a whole warp reads from one address, by footprint, on every SM at once.
#include "harness.cuh"

constexpr u32 line_bytes = 64, line_words = line_bytes / 4, table_bytes = 8 * KiB;
__constant__ __align__(256) float table[table_bytes / 4];

// A round reads `Words` of one line through a uniform register, and with `Loads` as many words from L1.
// With `stagger` 1, each block starts at a line of its own.
template <int Words, bool Loads>
__global__ void __launch_bounds__(128, 16)
    walk_lines(int rounds, u32 bytes, u32 stagger, const float* in, u32 zero) {
  u32 at = (scramble(blockIdx.x) >> 16) * stagger * bytes >> 16 & ~(line_bytes - 1);
  float x[2] = {random_fraction(threadIdx.x), 0.5f};
  in += threadIdx.x;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round, in += zero) {
    const float* line = reinterpret_cast<const float*>(reinterpret_cast<const char*>(table) + at);
#pragma unroll
    for (int i = 0; i < Words; ++i) x[i % 2] = fmaf(Loads ? in[32 * i] : x[i % 2], line[i], x[i % 2]);
    at += line_bytes;
    at &= static_cast<int>(at - bytes) >> 31;  // wraps; a select would leave the uniform datapath
  }
  keep(__float_as_uint(x[0] + x[1]));
}

// The same with the addresses in the instructions; the first 3.5 lines stay in registers.
// Warps wait for up to `stagger` cycles first.
template <int Lines>
__global__ void __launch_bounds__(128, 16) unrolled_lines(int rounds, u32 stagger) {
  const u32 start = clock(), wait = scramble(threadIdx.x / 32 + 32 * blockIdx.x) % (stagger + 1);
  while (static_cast<u32>(clock()) - start < wait) {
  }
  __syncwarp();
  float x[2] = {random_fraction(threadIdx.x), random_fraction(~threadIdx.x)};
#pragma unroll 1
  for (int round = 0; round < rounds; round += Lines) {
#pragma unroll
    for (int i = 0; i < Lines * line_words; ++i) x[i % 2] = fmaf(x[i % 2], table[i], x[i % 2]);
  }
  keep(__float_as_uint(x[0] + x[1]));
}

// A scheduler's time for one line of one of its `warps`. `launch(blocks, stream, lines to read)`.
template <class Launch>
Reading ns_per_line(int warps, Launch launch) {
  constexpr int rounds = 768;  // a multiple of every unrolled footprint
  const int blocks = warps * sm_count();
  const auto time = [&](int count) {
    return microseconds_per_launch(2, [&](cudaStream_t stream, int) { launch(blocks, stream, count); });
  };
  const Reading once = time(rounds), twice = time(2 * rounds);
  return Reading{twice.value - once.value, std::max(once.spread, twice.spread)} * (1000.0 / (rounds * warps));
}

static std::vector<int> warp_counts() { return {1, 2, 4, 8, warps_per_sm() / 4}; }

template <int Words, bool Loads>
void add_walks(Series& series, u32 schedulers) {
  const Buffer in(64 * KiB);
  for (const u32 lines : {1, 2, 3, 4, 5, 6, 8, 12, 16, 32, 64, 128}) {
    for (const int warps : warp_counts()) {
      if (schedulers == 1 && warps > 1) continue;
      for (const u32 stagger : {0, 1}) {
        const auto launch = [&](int blocks, cudaStream_t stream, int rounds) {
          walk_lines<Words, Loads><<<blocks, 32 * schedulers, 0, stream>>>(rounds, lines * line_bytes,
                                                                           stagger, in.as<float>(), 0);
        };
        series.add(
            {Words, Loads ? Words : 0, schedulers, lines * line_bytes, warps, stagger ? "apart" : "together"},
            ns_per_line(warps, launch));
      }
    }
  }
}

static void indexed() {
  Series series("uniform.indexed", "ns", {"words", "loads", "schedulers", "bytes", "warps", "start"});
  add_walks<16, false>(series, 4);
  add_walks<16, false>(series, 1);
  add_walks<2, false>(series, 4);
  add_walks<16, true>(series, 4);
}

template <int Lines>
void add_unrolled(Series& series) {
  for (const int warps : warp_counts()) {
    for (const u32 stagger : {0, 4096}) {
      const auto launch = [&](int blocks, cudaStream_t stream, int rounds) {
        unrolled_lines<Lines><<<blocks, 128, 0, stream>>>(rounds, stagger);
      };
      series.add({Lines * line_bytes, warps, stagger ? "apart" : "together"}, ns_per_line(warps, launch));
    }
  }
}

template <int... Lines>
void fixed() {
  Series series("uniform.fixed", "ns", {"bytes", "warps", "start"});
  (add_unrolled<Lines>(series), ...);
}

int main() {
  return run_benchmarks(
      {{"uniform.indexed", indexed}, {"uniform.fixed", fixed<1, 6, 8, 12, 16, 32, 64, 128>}});
}
