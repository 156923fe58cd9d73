// The instruction caches: cycles an instruction against the size of a loop, on every SM at once.
#include "harness.cuh"

constexpr int instruction_bytes = 16, chains = 4;

template <int LoopKib>
__global__ void long_loop(int rounds) {
  float x[chains];
  for (int i = 0; i < chains; ++i) x[i] = random_fraction(threadIdx.x + i);
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int kib = 0; kib < LoopKib; ++kib) {
#pragma unroll
      for (int i = 0; i < 1024 / instruction_bytes; ++i)
        x[i % chains] = fmaf(x[i % chains], x[i % chains], 0.125f);
    }
  }
  watch.stop(__float_as_uint(x[0] + x[1] + x[2] + x[3]));
}

template <int LoopKib>
void add_size(Series& series) {
  const int sms = sm_count();
  for (const int warps : {4, 16}) {
    const auto launch = [=](int rounds) { long_loop<LoopKib><<<sms, 32 * warps>>>(rounds); };
    series.add({LoopKib, warps},
               cycles_per_round(8, launch) / (LoopKib * 1024 / instruction_bytes * warps / 4));
  }
}

template <int... LoopKib>
void loop_sizes() {
  Series series("instructions.interval", "cycles", {"loop_kib", "warps"});
  (add_size<LoopKib>(series), ...);
}

int main() { return run_benchmarks({{"instructions", loop_sizes<8, 24, 48, 96, 120, 160, 256>}}); }
