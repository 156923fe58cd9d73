// Waits that a bound leaves out: behind a line that is on its way, behind another fence, and for a launch's
// tail.
#include <map>

#include "harness.cuh"

// Each lane reads `Loads` words of a line of its own, which L1 lacks.
template <int Loads>
__global__ void read_after_miss(const u32* data, int rounds, u32 zero) {
  u32 sum = 0;
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const u32* line = data + (round * blockDim.x + threadIdx.x) * 32 + (sum & zero);
    u32 words[Loads];
#pragma unroll
    for (int i = 0; i < Loads; ++i)
      asm volatile("ld.global.u32 %0, [%1];" : "=r"(words[i]) : "l"(line + i % 8 * (zero + 1)));
#pragma unroll
    for (int i = 0; i < Loads; ++i) sum += words[i];
  }
  watch.stop(sum);
}

template <int... Loads>
void misses() {
  Series series("l1.after_miss", "cycles", {"loads", "warps"});
  const Buffer data(16 * MiB);
  const auto add = [&](int loads, auto kernel) {
    for (const int warps : {1, 2, 4, 8}) {
      series.add({loads, warps}, cycles_per_round(64, [&](int rounds) {
                   kernel<<<1, 32 * warps>>>(data.as<u32>(), rounds, 0);
                 }));
    }
  };
  (add(Loads, read_after_miss<Loads>), ...);
}

template <bool Stores>
__global__ void keep_fencing(volatile u32* words, int rounds) {
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    if (Stores) words[blockIdx.x * blockDim.x + threadIdx.x] = round;
    __threadfence();
    __syncthreads();
  }
  watch.stop(0);
}

static void fences() {
  Series series("fence.crowded", "cycles", {"kind", "blocks", "warps"});
  const Buffer data(16 * MiB);
  for (const int blocks : {1, 32, sm_count(), 4 * sm_count()}) {
    for (const int warps : {1, 4, 16}) {
      for (const auto& [kind, kernel] :
           {std::pair{"device", &keep_fencing<false>}, {"store+device", &keep_fencing<true>}}) {
        series.add({kind, blocks, warps}, cycles_per_round(32, [&, fence = kernel](int rounds) {
                     fence<<<blocks, 32 * warps>>>(data.as<u32>(), rounds);
                   }));
      }
    }
  }
}

enum class Work { Sums, SumsAndBarriers, SharedLoads };

template <Work Kind>
__global__ void fill_sm(u32* sm_of_block, int rounds) {
  extern __shared__ volatile float words[];
  float x[4] = {1.0f * threadIdx.x, 2, 3, 4};
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < (Kind == Work::SharedLoads ? 8 : 64); ++i) {
      x[i % 4] =
          Kind == Work::SharedLoads ? x[i % 4] + words[threadIdx.x * 2 + i] : fmaf(x[i % 4], x[i % 4], 0.1f);
    }
    if (Kind == Work::SumsAndBarriers) __syncthreads();
  }
  keep(__float_as_uint(x[0] + x[1] + x[2] + x[3]));
  __syncthreads();
  u32 sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  if (threadIdx.x == 0) sm_of_block[blockIdx.x] = sm;
}

// Shared memory holds an SM to `resident` blocks.
template <Work Kind>
void add_tails(Series& times, Series& fullest, const char* work) {
  const Buffer out(MiB);
  allow_shared(fill_sm<Kind>, max_shared_bytes());
  for (const int resident : {2, 4, 8}) {
    const size_t shared = ((max_shared_bytes() + KiB) / resident - KiB) / KiB * KiB;
    for (const double waves : {0.55, 1.0, 1.2, 1.5, 2.38, 4.36}) {
      const int blocks = static_cast<int>(waves * resident * sm_count());
      times.add({work, resident, blocks}, microseconds_per_launch(4, [&](cudaStream_t stream, int) {
                  fill_sm<Kind><<<blocks, 256, shared, stream>>>(out.as<u32>(), 100);
                }));
      std::map<u32, int> counts;
      int most = 0;
      for (const u32 sm : out.download<u32>(blocks)) most = std::max(most, ++counts[sm]);
      fullest.add({work, resident, blocks}, {static_cast<double>(most)});
    }
  }
}

static void tails() {
  Series times("launch.tail", "us", {"work", "blocks_per_sm", "blocks"});
  Series fullest("launch.fullest_sm", "count", {"work", "blocks_per_sm", "blocks"});
  add_tails<Work::Sums>(times, fullest, "sums");
  add_tails<Work::SumsAndBarriers>(times, fullest, "sums+barriers");
  add_tails<Work::SharedLoads>(times, fullest, "shared");
}

int main() {
  return run_benchmarks(
      {{"l1.after_miss", misses<1, 2, 4, 8>}, {"fence.crowded", fences}, {"launch.tail", tails}});
}
