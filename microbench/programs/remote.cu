// Rates of access to the shared memory of other blocks in a cluster, with one block an SM.
#include "words.cuh"

constexpr int unroll = 8, threads = 1024;
constexpr u32 array_bytes = 32 * KiB;

enum class Access { Load, Store, Add };
enum class Pattern { Linear, Scattered, ScatteredBlocks };

#if __CUDA_ARCH__ >= 900
template <Access Kind, int Bytes>
__device__ u32 access_remote(u32 address, u32 value) {
  uint4 v{};
  if constexpr (Kind == Access::Load && Bytes == 4)
    asm volatile("ld.shared::cluster.u32 %0, [%1];" : "=r"(v.x) : "r"(address));
  if constexpr (Kind == Access::Load && Bytes == 16)
    asm volatile("ld.shared::cluster.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                 : "r"(address));
  if constexpr (Kind == Access::Store && Bytes == 4)
    asm volatile("st.shared::cluster.u32 [%0], %1;" ::"r"(address), "r"(value));
  if constexpr (Kind == Access::Store && Bytes == 16)
    asm volatile("st.shared::cluster.v4.u32 [%0], {%1, %1, %1, %1};" ::"r"(address), "r"(value));
  if constexpr (Kind == Access::Add)
    asm volatile("red.relaxed.cluster.shared::cluster.add.u32 [%0], %1;" ::"r"(address), "r"(value));
  return fold(v);
}

__device__ inline void cluster_barrier() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}
#endif

// Lanes address the cluster's next block, or with ScatteredBlocks any block but their own.
template <Access Kind, int Bytes>
__global__ void __launch_bounds__(threads) access_others(int rounds, Pattern pattern, u32 blocks, u32 zero) {
#if __CUDA_ARCH__ >= 900
  extern __shared__ __align__(128) char array[];
  u32 address[unroll], result = 0;
#pragma unroll
  for (int i = 0; i < unroll; ++i) {
    const u32 index = i * threads + threadIdx.x, random = scramble(index + blockIdx.x * unroll * threads);
    const u32 offset = (pattern == Pattern::Linear ? index : random) * Bytes % array_bytes;
    const u32 ahead = 1 + (pattern == Pattern::ScatteredBlocks ? (random >> 16) % (blocks - 1) : 0);
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(address[i])
        : "r"(shared_address(array) + offset), "r"((blockIdx.x + ahead) % blocks));
  }
  cluster_barrier();
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < unroll; ++i) result ^= access_remote<Kind, Bytes>(address[i] += zero, threadIdx.x);
  }
  cluster_barrier();
  watch.stop(result);
#endif
}

template <Access Kind, int Bytes>
void add_patterns(Series& series, const char* access) {
  const auto kernel = access_others<Kind, Bytes>;
  allow_shared(kernel, max_shared_bytes());
  for (const u32 blocks : {2, 4, 8}) {
    cudaLaunchAttribute size{cudaLaunchAttributeClusterDimension};
    size.val.clusterDim = {blocks, 1, 1};
    cudaLaunchConfig_t config{dim3(blocks), dim3(threads), max_shared_bytes(), nullptr, &size, 1};
    int most_clusters = 0;
    check(cudaOccupancyMaxActiveClusters(&most_clusters, kernel, &config));
    for (const auto& [clusters, count] : {std::pair{"one", 1}, {"all", most_clusters}}) {
      config.gridDim.x = count * blocks;
      for (const auto& [name, pattern] : {std::pair{"linear", Pattern::Linear},
                                          {"scattered", Pattern::Scattered},
                                          {"scattered_blocks", Pattern::ScatteredBlocks}}) {
        const auto launch = [&, chosen = pattern](int rounds) {
          check(cudaLaunchKernelEx(&config, kernel, rounds, chosen, blocks, 0u));
        };
        series.add({access, Bytes, name, blocks, clusters},
                   cycles_per_round(8, launch) / (unroll * threads / 32));
      }
    }
  }
}

// Cycles of one SM for a warp's access, while it serves as many from the others.
static void rates() {
  if (capability() < 90) return;
  Series series("shared.remote", "cycles", {"access", "bytes", "pattern", "blocks", "clusters"});
  add_patterns<Access::Load, 4>(series, "load");
  add_patterns<Access::Load, 16>(series, "load");
  add_patterns<Access::Store, 4>(series, "store");
  add_patterns<Access::Store, 16>(series, "store");
  add_patterns<Access::Add, 4>(series, "add");
}

int main() { return run_benchmarks({{"shared.remote", rates}}); }
