// What a launch costs, how fast blocks start, and how long a block's slot stays empty after it.
#include "harness.cuh"

// Each thread makes `Loads` dependent loads, and then perhaps a store.
template <int Loads, bool Stores>
__global__ void tiny(const u32* in, u32* out, u32 zero) {
  const u32 thread = blockIdx.x * blockDim.x + threadIdx.x;
  u32 value = 0;
#pragma unroll
  for (int i = 0; i < Loads; ++i) value = in[thread + i * gridDim.x * blockDim.x + (value & zero)];
  if (Stores) out[thread] = value;
  if (!Stores && Loads > 0) keep(value);
}

template <int Loads, bool Stores>
void add_body(Series& series, const char* body) {
  const Buffer in(16 * MiB), out(4 * MiB);
  for (const int blocks : {1, sm_count(), 4 * sm_count(), 8 * sm_count(), 16 * sm_count()}) {
    series.add({body, blocks}, microseconds_per_launch(200, [&](cudaStream_t stream, int) {
                 tiny<Loads, Stores><<<blocks, 256, 0, stream>>>(in.as<u32>(), out.as<u32>(), 0);
               }));
  }
}

// Once a process has launched graphs in enough streams (eight, on an H200), each launch in a later graph
// costs more. Kernels are validated in that state.
static void use_many_streams() {
  const Buffer out(4 * MiB);
  const auto launch = [&](cudaStream_t stream, int) {
    tiny<0, true><<<512, 1, 0, stream>>>(nullptr, out.as<u32>(), 0);
  };
  for (int i = 0; i < 12; ++i) {
    check(cudaStreamCreateWithFlags(&timer().stream, cudaStreamNonBlocking));
    for (int graph = 0; graph < 2; ++graph) {
      timer().microseconds([&] { launch(timer().stream, 0); });
      microseconds_per_launch(200, launch);
    }
  }
}

static void launches() {
  Series first("launch.one_stream", "us", {"body", "blocks"});
  add_body<0, true>(first, "store");
  use_many_streams();
  Series graph("launch.graph", "us", {"body", "blocks"}), stream("launch.stream", "us", {"blocks"});
  add_body<0, false>(graph, "empty");
  add_body<1, false>(graph, "load");
  add_body<0, true>(graph, "store");
  add_body<1, true>(graph, "load+store");
  add_body<2, true>(graph, "load+load+store");
  constexpr int count = 1000;
  const auto enqueue = [] {
    for (int i = 0; i < count; ++i) tiny<0, false><<<1, 256, 0, timer().stream>>>(nullptr, nullptr, 0);
  };
  stream.add({1}, repeat([&] { return timer().microseconds(enqueue) / count; }));
}

// With the most shared memory an SM holds one block, so that its turnaround sets the rate.
static void dispatch() {
  Series series("launch.dispatch", "ns", {"warps", "shared_kib"});
  constexpr int blocks = 1 << 17;
  allow_shared(tiny<0, false>, max_shared_bytes());
  for (const int warps : {1, 2, 4, 8, 12, 16, 24, 32}) {
    for (const size_t shared_kib : {size_t{0}, size_t{48}, max_shared_bytes() / KiB}) {
      const auto launch = [=](cudaStream_t stream, int) {
        tiny<0, false><<<blocks, 32 * warps, shared_kib * KiB, stream>>>(nullptr, nullptr, 0);
      };
      series.add({warps, shared_kib}, microseconds_per_launch(2, launch) * (1000.0 / blocks));
    }
  }
}

// Every warp lives for `cycles` from its own start.
template <bool Stores>
__global__ void linger(u32 cycles, u32* out) {
  const u32 start = clock();
  while (static_cast<u32>(clock()) - start < cycles) {
  }
  if (Stores) out[blockIdx.x % 1024 * blockDim.x + threadIdx.x] = start;
}

// Shared memory holds residency to `resident` blocks; what a wave takes beyond its lingering is turnaround.
template <bool Stores>
void add_turnarounds(Series& series, const char* ending, u32 cycles, u32* out) {
  constexpr int waves = 64;
  allow_shared(linger<Stores>, max_shared_bytes());
  for (const int warps : {1, 4, 8, 16, 32}) {
    for (const int resident : {1, 2, 4, 8}) {
      const size_t crowding = (max_shared_bytes() + KiB) / resident - KiB;
      for (const size_t shared : {size_t{0}, crowding / KiB * KiB}) {
        if (resident_blocks(linger<Stores>, 32 * warps, shared) != resident) continue;
        const int blocks = waves * resident * sm_count();
        const Reading time = microseconds_per_launch(2, [&](cudaStream_t stream, int) {
          linger<Stores><<<blocks, 32 * warps, shared, stream>>>(cycles, out);
        });
        series.add({ending, cycles, warps, resident, shared / KiB}, time * (1000.0 / waves));
      }
    }
  }
}

static void turnaround() {
  Series series("launch.wave", "ns", {"ending", "life_cycles", "warps", "blocks_per_sm", "shared_kib"});
  const Buffer out(4 * MiB);
  add_turnarounds<false>(series, "exit", 3000, out.as<u32>());
  add_turnarounds<true>(series, "store", 3000, out.as<u32>());
}

int main() {
  return run_benchmarks({{"launch", launches}, {"launch.dispatch", dispatch}, {"launch.wave", turnaround}});
}
