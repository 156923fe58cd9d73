// Buffers and the two clocks that every benchmark uses: SM cycles inside a kernel, and time around a graph.
#pragma once

#include <cstdint>

#include "results.cuh"

using u32 = uint32_t;
using u64 = unsigned long long;
constexpr size_t KiB = 1024, MiB = 1024 * KiB;

inline int attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}
inline int sm_count() { return attribute(cudaDevAttrMultiProcessorCount); }
inline int warps_per_sm() { return attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / 32; }
inline size_t l2_bytes() { return attribute(cudaDevAttrL2CacheSize); }
inline size_t max_shared_bytes() { return attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin); }
inline int capability() {
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
}

inline size_t floor_power_of_two(size_t value) { return size_t{1} << (63 - __builtin_clzll(value)); }
inline size_t free_bytes() {
  size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free;
}
// Powers of two: a set that stays in L2 even when each half of a split L2 keeps a copy, and one far larger.
inline size_t l2_resident_bytes() { return floor_power_of_two(l2_bytes() / 4); }
inline size_t dram_bytes() { return floor_power_of_two(std::min(2048 * MiB, free_bytes() / 2)); }

__host__ __device__ inline u32 scramble(u32 x) {
  x = (x ^ (x >> 16)) * 0x7feb352du;
  x = (x ^ (x >> 15)) * 0x846ca68bu;
  return x ^ (x >> 16);
}
__device__ inline float random_fraction(u32 seed) { return (scramble(seed) >> 8) * 0x1p-24f; }

static __global__ void fill_random(float* words, size_t count) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    words[i] = random_fraction(i + 1);
  }
}

// Device memory holding random floats in [0, 1): zeros would draw less power, and so flatter the clock.
class Buffer {
 public:
  explicit Buffer(size_t size, bool filled = true) : bytes(size) {
    check(cudaMalloc(&data, size));
    if (filled) fill_random<<<1024, 256>>>(as<float>(), size / 4);
    check(cudaDeviceSynchronize());
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data); }

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }
  template <class T>
  std::vector<T> download(size_t count) const {
    std::vector<T> values(count);
    check(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

  char* data = nullptr;
  size_t bytes;
};

// A byte offset for each lane of a warp.
struct Lanes {
  u32 offset[32];
};
template <class Offset>
Lanes lanes_at(Offset offset_of) {
  Lanes lanes{};
  for (u32 lane = 0; lane < 32; ++lane) lanes.offset[lane] = offset_of(lane);
  return lanes;
}

// Makes `value` needed without storing it, bar one value in 2^32.
static __device__ u32 kept;
__device__ inline void keep(u32 value) {
  if (value == 0x9e3779b9u) kept = value;
}

__device__ inline u64 nanoseconds() {
  u64 now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

struct Lap {
  long long cycles;
  u64 nanoseconds;
};
static __device__ Lap last_lap;

// Times block 0 up to a barrier. Every thread of a block constructs it and stops it.
class Stopwatch {
 public:
  __device__ Stopwatch() {
    start_.nanoseconds = nanoseconds();
    start_.cycles = clock64();  // before the barrier: after it, other warps could keep this one waiting
    __syncthreads();
  }
  // `result` depends on all the timed work.
  __device__ void stop(u32 result) const {
    keep(result);
    __syncthreads();
    const long long cycles = clock64() - start_.cycles;
    if (threadIdx.x == 0 && blockIdx.x == 0) last_lap = {cycles, nanoseconds() - start_.nanoseconds};
  }

 private:
  Lap start_;
};

inline Lap read_lap() {
  check(cudaGetLastError());
  Lap lap{};
  check(cudaMemcpyFromSymbol(&lap, last_lap, sizeof lap));
  return lap;
}

// Cycles for one more round of `launch(rounds)`. Taking a difference removes the start and the end.
template <class Launch>
Reading cycles_per_round(int rounds, Launch launch) {
  const auto lap = [&](int count) {
    launch(count);
    return static_cast<double>(read_lap().cycles);
  };
  return repeat([&] { return (lap(2 * rounds) - lap(rounds)) / rounds; });
}

// Times whatever `enqueue` puts in `stream`.
class Timer {
 public:
  Timer() {
    check(cudaStreamCreate(&stream));
    check(cudaEventCreate(&start_));
    check(cudaEventCreate(&stop_));
  }
  template <class Enqueue>
  double microseconds(Enqueue enqueue) const {
    check(cudaEventRecord(start_, stream));
    enqueue();
    check(cudaGetLastError());
    check(cudaEventRecord(stop_, stream));
    check(cudaEventSynchronize(stop_));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_, stop_));
    return 1000.0 * milliseconds;
  }

  cudaStream_t stream{};

 private:
  cudaEvent_t start_{}, stop_{};
};
inline Timer& timer() {
  static Timer shared;
  return shared;
}

// `launches` calls of `launch(stream, index)`, back to back.
class Graph {
 public:
  template <class Launch>
  Graph(int launches, Launch launch) {
    cudaGraph_t graph{};
    check(cudaStreamBeginCapture(timer().stream, cudaStreamCaptureModeRelaxed));
    for (int i = 0; i < launches; ++i) launch(timer().stream, i);
    check(cudaGetLastError());
    check(cudaStreamEndCapture(timer().stream, &graph));
    check(cudaGraphInstantiateWithFlags(&ready_, graph, 0));
    check(cudaGraphDestroy(graph));
  }
  Graph(const Graph&) = delete;
  ~Graph() { cudaGraphExecDestroy(ready_); }

  void replay() const { check(cudaGraphLaunch(ready_, timer().stream)); }

 private:
  cudaGraphExec_t ready_{};
};

// Time of one launch among many in a graph. An untimed replay goes first, to hide the host's share.
template <class Launch>
Reading microseconds_per_launch(int launches, Launch launch) {
  const Graph graph(launches, launch);
  std::vector<double> values;
  for (int i = 0; i < 3; ++i) {
    graph.replay();
    values.push_back(timer().microseconds([&] { graph.replay(); }) / launches);
  }
  return summarise(values);
}

inline Reading gbs(double bytes, Reading microseconds) { return bytes / 1000 / microseconds; }

// The SM clock at the end of graphs of several lengths. `launch(stream, rounds)` fills the GPU and uses a
// Stopwatch.
template <class Launch>
void add_sustained_clock(Series& series, const char* work, Launch launch) {
  constexpr int trial_rounds = 200;
  launch(timer().stream, trial_rounds);
  const int rounds_per_ms = static_cast<int>(1e6 * trial_rounds / read_lap().nanoseconds) + 1;
  for (const int milliseconds : {1, 5, 20, 50}) {
    const Graph graph(milliseconds, [&](cudaStream_t stream, int) { launch(stream, rounds_per_ms); });
    series.add({work, milliseconds}, repeat([&] {
                 graph.replay();
                 const Lap lap = read_lap();
                 return 1000.0 * lap.cycles / lap.nanoseconds;
               }));
  }
}

template <class Kernel>
void allow_shared(Kernel kernel, size_t bytes) {
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes)));
}

template <class Kernel>
int resident_blocks(Kernel kernel, int threads, size_t shared_bytes = 0) {
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes));
  return blocks;
}

__device__ inline u32 shared_address(const void* pointer) {
  return static_cast<u32>(__cvta_generic_to_shared(pointer));
}
