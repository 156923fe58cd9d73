// Branches, barriers and fences.
#include "harness.cuh"

constexpr int unroll = 16;

__device__ inline void dependent_step(float& x) {
  asm volatile("fma.rn.f32 %0, %0, %0, 0f3E000000;" : "+f"(x));
}

// What a round takes beyond its chain is the taken branch.
template <int Steps>
__global__ void short_loop(int rounds) {
  float x = random_fraction(threadIdx.x);
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < Steps; ++i) dependent_step(x);
  }
  watch.stop(__float_as_uint(x));
}

// Lanes below `split` go one way and the rest the other, 16 dependent steps each.
__global__ void two_ways(int rounds, u32 split) {
  float x = random_fraction(threadIdx.x);
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    if (((threadIdx.x + round) & 31) < split) {
#pragma unroll
      for (int i = 0; i < 16; ++i) dependent_step(x);
    } else {
#pragma unroll
      for (int i = 0; i < 16; ++i) x = fmaf(x, x, 0.0625f);
    }
    __syncwarp();
  }
  watch.stop(__float_as_uint(x));
}

static void branches() {
  Series loop("branch.loop", "cycles", {"steps", "warps"}),
      divergence("branch.two_ways", "cycles", {"paths", "warps"});
  for (const int warps : {1, 32}) {
    const int threads = 32 * warps;
    loop.add({1, warps}, cycles_per_round(256, [=](int n) { short_loop<1><<<1, threads>>>(n); }));
    loop.add({8, warps}, cycles_per_round(256, [=](int n) { short_loop<8><<<1, threads>>>(n); }));
    loop.add({16, warps}, cycles_per_round(256, [=](int n) { short_loop<16><<<1, threads>>>(n); }));
    loop.add({32, warps}, cycles_per_round(256, [=](int n) { short_loop<32><<<1, threads>>>(n); }));
    divergence.add({1, warps}, cycles_per_round(256, [=](int n) { two_ways<<<1, threads>>>(n, 32); }));
    divergence.add({2, warps}, cycles_per_round(256, [=](int n) { two_ways<<<1, threads>>>(n, 16); }));
  }
}

constexpr int skips = 4;

// A step, then a branch over `Skipped` more unless its bit of `entered` is set. With `PerLane` the compiler
// cannot tell that the lanes agree, and brackets each branch with a convergence barrier.
template <int Skipped, bool PerLane>
__global__ void skip_ahead(int rounds, u32 entered, u32 zero) {
  float x = random_fraction(threadIdx.x);
  if (PerLane) entered += threadIdx.x & zero;
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int skip = 0; skip < skips; ++skip) {
      dependent_step(x);
      if ((entered >> skip & 1) == 0) continue;
#pragma unroll
      for (int i = 0; i < Skipped; ++i) dependent_step(x);
    }
  }
  watch.stop(__float_as_uint(x));
}

template <int Skipped, bool PerLane>
void add_skips(Series& series) {
  for (const int warps : {1, 32}) {
    for (const int taken : {0, 2, skips}) {
      const auto launch = [=](int n) { skip_ahead<Skipped, PerLane><<<1, 32 * warps>>>(n, ~0u << taken, 0); };
      series.add({PerLane ? "lane" : "warp", Skipped, taken, warps}, cycles_per_round(256, launch));
    }
  }
}

template <int... Skipped>
void forward_branches() {
  Series series("branch.forward", "cycles", {"condition", "skipped", "taken", "warps"});
  (add_skips<Skipped, false>(series), ...);
  (add_skips<Skipped, true>(series), ...);
}

enum class Wait { Block, Mbarrier, Cluster, ClusterRelaxed, BlockFence, DeviceFence, StoreThenFence };

template <Wait Kind>
__device__ void wait_once([[maybe_unused]] u32 mbarrier, [[maybe_unused]] u32 parity,
                          [[maybe_unused]] volatile u32* word) {
  if constexpr (Kind == Wait::Block) __syncthreads();
  if constexpr (Kind == Wait::BlockFence) __threadfence_block();
  if constexpr (Kind == Wait::StoreThenFence) *word = parity;
  if constexpr (Kind == Wait::DeviceFence || Kind == Wait::StoreThenFence) __threadfence();
#if __CUDA_ARCH__ >= 900
  if constexpr (Kind == Wait::Cluster)
    asm volatile("barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;");
  if constexpr (Kind == Wait::ClusterRelaxed)
    asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;");
  if constexpr (Kind == Wait::Mbarrier) {
    if (threadIdx.x % 32 == 0) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(mbarrier));
    asm volatile(
        "{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(
            mbarrier),
        "r"(parity));
  }
#endif
}

template <Wait Kind>
__global__ void keep_waiting(int rounds, u32* words) {
  __shared__ u64 mbarrier;
#if __CUDA_ARCH__ >= 900
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(&mbarrier)), "r"(blockDim.x / 32));
#endif
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < unroll; ++i) wait_once<Kind>(shared_address(&mbarrier), i % 2, words + threadIdx.x);
  }
  watch.stop(0);
}

template <Wait Kind>
Reading cycles_per_wait(int warps) {
  const Buffer words(4 * KiB);
  return cycles_per_round(
             8, [&](int rounds) { keep_waiting<Kind><<<1, 32 * warps>>>(rounds, words.as<u32>()); }) /
         unroll;
}

static void barriers() {
  Series alone("barrier.block", "cycles", {"warps"}),
      full("barrier.full_sm", "ns", {"warps", "blocks_per_sm"});
  for (const int warps : {1, 2, 4, 8, 16, 24, 32}) {
    alone.add({warps}, cycles_per_wait<Wait::Block>(warps));
    constexpr int rounds = 256;
    const int resident = resident_blocks(keep_waiting<Wait::Block>, 32 * warps),
              blocks = resident * sm_count();
    const auto launch = [&](cudaStream_t stream, int) {
      keep_waiting<Wait::Block><<<blocks, 32 * warps, 0, stream>>>(rounds, nullptr);
    };
    full.add({warps, resident}, microseconds_per_launch(2, launch) * (1000.0 / (rounds * unroll)));
  }
}

static void fences() {
  Series series("fence", "cycles", {"kind"});
  series.add({"block"}, cycles_per_wait<Wait::BlockFence>(1));
  series.add({"device"}, cycles_per_wait<Wait::DeviceFence>(1));
  series.add({"store+device"}, cycles_per_wait<Wait::StoreThenFence>(1));
}

static void hopper_barriers() {
  if (capability() < 90) return;
  Series mbarrier("barrier.mbarrier", "cycles", {"warps"}),
      cluster("barrier.cluster", "cycles", {"order", "blocks"});
  for (const int warps : {1, 4, 8, 16}) mbarrier.add({warps}, cycles_per_wait<Wait::Mbarrier>(warps));
  for (const u32 blocks : {2, 4, 8}) {
    cudaLaunchAttribute size{cudaLaunchAttributeClusterDimension};
    size.val.clusterDim = {blocks, 1, 1};
    const cudaLaunchConfig_t config{dim3(blocks), dim3(128), 0, nullptr, &size, 1};
    for (const auto& [order, kernel] : {std::pair{"release", &keep_waiting<Wait::Cluster>},
                                        {"relaxed", &keep_waiting<Wait::ClusterRelaxed>}}) {
      const auto launch = [&, wait = kernel](int rounds) {
        check(cudaLaunchKernelEx(&config, wait, rounds, nullptr));
      };
      cluster.add({order, blocks}, cycles_per_round(8, launch) / unroll);
    }
  }
}

int main() {
  return run_benchmarks({{"branch", branches},
                         {"branch.forward", forward_branches<16, 24, 32, 64, 128>},
                         {"barrier", barriers},
                         {"fence", fences},
                         {"barrier.cluster", hopper_barriers}});
}
