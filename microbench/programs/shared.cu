// Shared memory: latency, rates by width and pattern, atomics, and another block's memory in a cluster.
#include "words.cuh"

constexpr int unroll = 16;
constexpr int array_bytes = 32 * KiB;

enum class Access { Load, Store, LoadMatrix, AddInt, AddIntFetch, AddFloat };

// Volatile, so that repeated accesses to one address all stay.
template <int Bytes>
__device__ u32 load_shared(u32 address) {
  uint4 v{};
  if constexpr (Bytes == 4) asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(v.x) : "r"(address));
  if constexpr (Bytes == 8)
    asm volatile("ld.volatile.shared.v2.u32 {%0, %1}, [%2];" : "=r"(v.x), "=r"(v.y) : "r"(address));
  if constexpr (Bytes == 16)
    asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                 : "r"(address));
  return v.x;
}

template <int Bytes>
__device__ void store_shared(u32 address, uint4 v) {
  if constexpr (Bytes == 4) asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(address), "r"(v.x));
  if constexpr (Bytes == 8)
    asm volatile("st.volatile.shared.v2.u32 [%0], {%1, %2};" ::"r"(address), "r"(v.x), "r"(v.y));
  if constexpr (Bytes == 16)
    asm volatile("st.volatile.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(v.x), "r"(v.y),
                 "r"(v.z), "r"(v.w));
}

template <Access Kind, int Bytes>
__device__ u32 access_once(char* pointer, uint4 value) {
  const u32 address = shared_address(pointer);
  if constexpr (Kind == Access::Load) return load_shared<Bytes>(address);
  if constexpr (Kind == Access::Store) store_shared<Bytes>(address, value);
  if constexpr (Kind == Access::AddInt) atomicAdd(reinterpret_cast<u32*>(pointer), value.x);
  if constexpr (Kind == Access::AddIntFetch) return atomicAdd(reinterpret_cast<u32*>(pointer), value.x);
  if constexpr (Kind == Access::AddFloat) atomicAdd(reinterpret_cast<float*>(pointer), 1.0f);
  if constexpr (Kind == Access::LoadMatrix) {
    uint4 v;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                 : "r"(address));
    return fold(v);
  }
  return 0;
}

// Successive accesses are `Step` bytes apart, and each warp starts `warp_step` bytes after the last.
template <Access Kind, int Bytes, int Step>
__global__ void __launch_bounds__(1024) access_shared(int rounds, Lanes lanes, u32 warp_step, u32 zero) {
  __shared__ __align__(128) char array[array_bytes];
  for (int i = threadIdx.x; i < array_bytes / 4; i += blockDim.x) reinterpret_cast<u32*>(array)[i] = 0;
  u32 offset = lanes.offset[threadIdx.x % 32] + threadIdx.x / 32 * warp_step, result = 0;
  const uint4 value = random_word<16>(threadIdx.x);
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round, offset += zero) {
#pragma unroll
    for (int i = 0; i < unroll; ++i) result ^= access_once<Kind, Bytes>(array + offset + i * Step, value);
  }
  watch.stop(result);
}

template <Access Kind, int Bytes, int Step = 512>
Reading cycles_per_access(int warps, const Lanes& lanes, u32 warp_step = 0) {
  const auto launch = [&](int rounds) {
    access_shared<Kind, Bytes, Step><<<1, 32 * warps>>>(rounds, lanes, warp_step, 0);
  };
  return cycles_per_round(16, launch) / (unroll * warps);
}

template <Access Kind, int Bytes>
void add_patterns(Series& series, const char* access) {
  const auto add = [&](const char* pattern, int warps, auto element_of) {
    const Lanes lanes = lanes_at([&](u32 lane) { return element_of(lane) * Bytes; });
    series.add({access, Bytes, pattern, warps}, cycles_per_access<Kind, Bytes>(warps, lanes));
  };
  for (const int warps : {1, 4, 32}) add("linear", warps, [](u32 lane) { return lane; });
  for (const int warps : {1, 4, 32}) add("broadcast", warps, [](u32) { return 0; });
  add("lane/2", 32, [](u32 lane) { return lane / 2; });
  add("lane/8", 32, [](u32 lane) { return lane / 8; });
  add("lane/16", 32, [](u32 lane) { return lane / 16; });
  add("lane%8", 32, [](u32 lane) { return lane % 8; });
  add("lane%16", 32, [](u32 lane) { return lane % 16; });
  add("lane*2", 32, [](u32 lane) { return lane * 2; });
  add("lane*8", 32, [](u32 lane) { return lane * 8; });
  add("lane*32", 32, [](u32 lane) { return lane * 32; });
}

static void rates() {
  Series series("shared.interval", "cycles", {"access", "bytes", "pattern", "warps"});
  add_patterns<Access::Load, 4>(series, "load");
  add_patterns<Access::Load, 8>(series, "load");
  add_patterns<Access::Load, 16>(series, "load");
  add_patterns<Access::Store, 4>(series, "store");
  add_patterns<Access::Store, 8>(series, "store");
  add_patterns<Access::Store, 16>(series, "store");
  add_patterns<Access::LoadMatrix, 16>(series, "ldmatrix");
}

// Lanes share `addresses` words, which the warps either share too or each have to themselves.
static void atomics() {
  Series series("shared.atomic", "cycles", {"operation", "addresses", "warps", "words"});
  for (const u32 addresses : {32, 16, 4, 1}) {
    const Lanes lanes = lanes_at([=](u32 lane) { return lane % addresses * 4; });
    for (const auto [warps, warp_step] : {std::pair{1, 128}, {8, 128}, {32, 128}, {8, 0}, {32, 0}}) {
      const char* words = warp_step == 0 ? "common" : "own";
      series.add({"add.u32", addresses, warps, words},
                 cycles_per_access<Access::AddInt, 4, 0>(warps, lanes, warp_step));
      series.add({"fetch_add.u32", addresses, warps, words},
                 cycles_per_access<Access::AddIntFetch, 4, 0>(warps, lanes, warp_step));
      series.add({"add.f32", addresses, warps, words},
                 cycles_per_access<Access::AddFloat, 4, 0>(warps, lanes, warp_step));
    }
  }
}

// Broadcast loads between independent FFMAs, which compete with them for issue slots and register ports.
template <int Bytes, int Ffmas>
__global__ void __launch_bounds__(512) load_and_multiply(int rounds) {
  __shared__ __align__(128) char array[unroll * 16];
  float x[8];
  for (int i = 0; i < 8; ++i) x[i] = random_fraction(threadIdx.x + i);
  u32 result = 0;
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < unroll; ++i) {
      const float factor = __uint_as_float(load_shared<Bytes>(shared_address(array) + 16 * i));
#pragma unroll
      for (int k = i * Ffmas; k < (i + 1) * Ffmas; ++k) x[k % 8] = fmaf(x[k % 8], factor, 0.5f);
    }
  }
  for (const float value : x) result ^= __float_as_uint(value);
  watch.stop(result);
}

template <int Bytes, int... Ffmas>
void add_mixes(Series& series) {
  (series.add(
       {Bytes, Ffmas},
       cycles_per_round(32, [](int n) { load_and_multiply<Bytes, Ffmas><<<1, 512>>>(n); }) / (unroll * 4)),
   ...);
}

// Cycles of one scheduler for a load and its FFMAs.
static void mixes() {
  Series series("shared.mix", "cycles", {"bytes", "ffmas"});
  add_mixes<4, 2, 4, 8, 16>(series);
  add_mixes<16, 4, 8, 16, 32>(series);
}

// Each word holds its own address. With `Remote`, the words are those of the cluster's other block.
template <int Bytes, bool Remote>
__global__ void chase_shared(int rounds, u32 stride) {
  __shared__ __align__(128) u32 array[array_bytes / 4];
  u32* word = array + threadIdx.x * stride / 4;
  u32 address = shared_address(word);
#if __CUDA_ARCH__ >= 900
  if (Remote) asm("mapa.shared::cluster.u32 %0, %0, 1;" : "+r"(address));
#endif
  *word = address;
#if __CUDA_ARCH__ >= 900
  if (Remote) asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
#endif
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < (blockIdx.x == 0 ? rounds : 0); ++round) {
#pragma unroll
    for (int i = 0; i < unroll; ++i) {
      if (!Remote) address = load_shared<Bytes>(address);
#if __CUDA_ARCH__ >= 900
      if (Remote) asm volatile("ld.shared::cluster.u32 %0, [%0];" : "+r"(address));
#endif
    }
  }
  watch.stop(address);
#if __CUDA_ARCH__ >= 900
  if (Remote) asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
#endif
}

template <int Bytes>
void add_latencies(Series& series) {
  for (const u32 stride : {1, 2, 8, 32}) {
    const auto launch = [=](int rounds) { chase_shared<Bytes, false><<<1, 32>>>(rounds, stride * Bytes); };
    series.add({Bytes, stride}, cycles_per_round(16, launch) / unroll);
  }
}

static void latencies() {
  Series series("shared.latency", "cycles", {"bytes", "stride"});
  add_latencies<4>(series);
  add_latencies<8>(series);
  add_latencies<16>(series);
}

static void remote_latency() {
  if (capability() < 90) return;
  cudaLaunchAttribute size{cudaLaunchAttributeClusterDimension};
  size.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{dim3(2), dim3(32), 0, nullptr, &size, 1};
  const auto launch = [&](int rounds) {
    check(cudaLaunchKernelEx(&config, chase_shared<4, true>, rounds, 4u));
  };
  Series("shared.remote_latency", "cycles", {"blocks"}).add({2}, cycles_per_round(16, launch) / unroll);
}

int main() {
  return run_benchmarks({{"shared.latency", latencies},
                         {"shared.interval", rates},
                         {"shared.mix", mixes},
                         {"shared.atomic", atomics},
                         {"shared.remote_latency", remote_latency}});
}
