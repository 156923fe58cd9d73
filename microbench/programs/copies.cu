// Asynchronous copies between global and shared memory: cp.async from 8.0, bulk copies from 9.0.
#include "harness.cuh"

// Where the rounds of a launch read: all blocks advance together through `mask + 1` bytes.
struct Source {
  char* base;
  size_t mask;

  __device__ char* at(int round, u32 block_bytes) const {
    return base + ((static_cast<size_t>(round) * gridDim.x + blockIdx.x) * block_bytes & mask);
  }
};

// A round is `Batch` copies a thread and a wait for them.
template <int Bytes, int Batch>
__global__ void copy_async(Source source, int rounds) {
  extern __shared__ __align__(128) char stage[];
  const Stopwatch watch;
#if __CUDA_ARCH__ >= 800
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const char* from = source.at(round, blockDim.x * Bytes * Batch);
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      const u32 at = (i * blockDim.x + threadIdx.x) * Bytes, to = shared_address(stage) + at;
      if constexpr (Bytes == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from + at));
      if constexpr (Bytes == 4)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from + at));
    }
    asm volatile("cp.async.commit_group; cp.async.wait_group 0;");
  }
#endif
  watch.stop(0);
}

constexpr int max_stages = 4;

// One thread keeps `stages` copies of `bytes` outstanding; a round is one copy.
template <bool Stores>
__global__ void copy_bulk(Source source, int rounds, u32 bytes, int stages) {
  extern __shared__ __align__(128) char stage[];
  const Stopwatch watch;
#if __CUDA_ARCH__ >= 900
  __shared__ u64 arrived[max_stages];
  for (int i = 0; i < stages; ++i)
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared_address(arrived + i)));
  asm volatile("fence.proxy.async.shared::cta;");
  const int stage_bits = 31 - __clz(stages);
#pragma unroll 1
  for (int round = 0; round < rounds + stages; ++round) {
    const int slot = round & (stages - 1);
    const u32 barrier = shared_address(arrived + slot), buffer = shared_address(stage) + slot * bytes;
    char* global = source.at(round, bytes);
    if (Stores) {
      asm volatile(
          "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" ::"l"(
              global),
          "r"(buffer), "r"(bytes));
      if (stages == 1) asm volatile("cp.async.bulk.wait_group 0;");
      if (stages > 1) asm volatile("cp.async.bulk.wait_group %0;" ::"n"(max_stages - 1));
      continue;
    }
    if (round >= stages) {
      asm volatile(
          "{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(
              barrier),
          "r"(((round >> stage_bits) - 1) & 1));
    }
    if (round >= rounds) continue;
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes));
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            buffer),
        "l"(global), "r"(bytes), "r"(barrier));
  }
  if (Stores) asm volatile("cp.async.bulk.wait_group 0;");
#endif
  watch.stop(0);
}

// Calls `measure(level, sms, next_source)` for one SM and all SMs from L2, and for all SMs from DRAM.
template <class Measure>
void for_each_source(Measure measure) {
  const Buffer buffer(dram_bytes());
  const auto resident = [&] { return Source{buffer.data, l2_resident_bytes() / 2 - 1}; };
  measure("l2", 1, resident);
  measure("l2", sm_count(), resident);
  int turn = 0;  // each launch starts where none has lately read
  measure("dram", sm_count(), [&] {
    return Source{buffer.data + ++turn * 23 % 61 * (buffer.bytes / 128), buffer.bytes / 2 - 1};
  });
}

template <int Bytes, int Batch>
void add_async(Series& series) {
  allow_shared(copy_async<Bytes, Batch>, 64 * KiB);
  for_each_source([&](const char* level, int sms, auto next_source) {
    for (const int warps : {1, 4, 8, 32}) {
      const auto launch = [&](int rounds) {
        copy_async<Bytes, Batch><<<sms, 32 * warps, 32 * warps * Bytes * Batch>>>(next_source(), rounds);
      };
      series.add({level, sms, Bytes, Batch, warps}, cycles_per_round(128, launch));
    }
  });
}

static void asynchronous() {
  if (capability() < 80) return;
  Series series("copy.async", "cycles", {"level", "sms", "bytes", "batch", "warps"});
  add_async<4, 1>(series);
  add_async<4, 4>(series);
  add_async<16, 1>(series);
  add_async<16, 4>(series);
}

template <bool Stores>
void add_bulk(Series& series, const char* mode) {
  allow_shared(copy_bulk<Stores>, 64 * KiB);
  for_each_source([&](const char* level, int sms, auto next_source) {
    for (const u32 bytes : {128, 1024, 4096, 16384}) {
      for (const int stages : {1, max_stages}) {
        const auto launch = [&](int rounds) {
          copy_bulk<Stores><<<sms, 1, stages * bytes>>>(next_source(), rounds, bytes, stages);
        };
        series.add({level, sms, mode, bytes, stages}, cycles_per_round(128, launch));
      }
    }
  });
}

static void bulk() {
  if (capability() < 90) return;
  Series series("copy.bulk", "cycles", {"level", "sms", "mode", "bytes", "stages"});
  add_bulk<false>(series, "load");
  add_bulk<true>(series, "store");
}

int main() { return run_benchmarks({{"copy.async", asynchronous}, {"copy.bulk", bulk}}); }
