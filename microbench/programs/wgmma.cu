// Warpgroup matrix instructions (9.0 only): time by type, width and batch, what they leave to other
// work, and the sustained clock.
#include <cuda_fp16.h>

#include "harness.cuh"

constexpr int tile_bytes = (256 + 3 * 64) * 128;  // 128 B rows: B's, then A's for each of three warpgroups

// The accumulators are PTX registers, declared once and then named rather than passed as operands.
// EACHn(text, between, p) joins text(name) for n names that begin with p.
#define EACH2(text, between, p) text(p##a) between text(p##b)
#define EACH4(text, between, p) EACH2(text, between, p##a) between EACH2(text, between, p##b)
#define EACH8(text, between, p) EACH4(text, between, p##a) between EACH4(text, between, p##b)
#define EACH16(text, between, p) EACH8(text, between, p##a) between EACH8(text, between, p##b)
#define EACH32(text, between, p) EACH16(text, between, p##a) between EACH16(text, between, p##b)
#define EACH64(text, between, p) EACH32(text, between, p##a) between EACH32(text, between, p##b)
#define EACH128(text, between, p) EACH64(text, between, p##a) between EACH64(text, between, p##b)
#define NAME(name) #name
#define COMMA ","
#define CLEAR(name) "mov.b32 " #name ", 0;"
#define FOLD(name) "xor.b32 %0, %0, " #name ";"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define HOPPER_ASM(...) asm volatile(__VA_ARGS__)
#else
#define HOPPER_ASM(...)
#endif

#define WGMMA(Name, each, shape, a_operand, options)                                         \
  struct Name {                                                                              \
    static __device__ __forceinline__ void declare() {                                       \
      HOPPER_ASM(".reg .b32 " each(NAME, COMMA, sum) ";" each(CLEAR, "", sum));              \
    }                                                                                        \
    static __device__ __forceinline__ void issue(u64 a, u64 b, u32 word) {                   \
      HOPPER_ASM("wgmma.mma_async.sync.aligned." shape                                       \
                 " {" each(NAME, COMMA, sum) "}, " a_operand ", %1, 1" options ";" ::"l"(a), \
                 "l"(b), "r"(word), "r"(word + 1), "r"(word + 2), "r"(word + 3));            \
    }                                                                                        \
    static __device__ __forceinline__ u32 result() {                                         \
      u32 value = 0;                                                                         \
      HOPPER_ASM(each(FOLD, "", sum) : "+r"(value));                                         \
      return value;                                                                          \
    }                                                                                        \
  }
#define FROM_REGISTERS "{%2, %3, %4, %5}"

WGMMA(Fp16N16, EACH8, "m64n16k16.f32.f16.f16", "%0", ", 1, 1, 0, 0");
WGMMA(Fp16N32, EACH16, "m64n32k16.f32.f16.f16", "%0", ", 1, 1, 0, 0");
WGMMA(Fp16N64, EACH32, "m64n64k16.f32.f16.f16", "%0", ", 1, 1, 0, 0");
WGMMA(Fp16N128, EACH64, "m64n128k16.f32.f16.f16", "%0", ", 1, 1, 0, 0");
WGMMA(Fp16N256, EACH128, "m64n256k16.f32.f16.f16", "%0", ", 1, 1, 0, 0");
WGMMA(Fp16N32Registers, EACH16, "m64n32k16.f32.f16.f16", FROM_REGISTERS, ", 1, 1, 0");
WGMMA(Fp16N64Registers, EACH32, "m64n64k16.f32.f16.f16", FROM_REGISTERS, ", 1, 1, 0");
WGMMA(Fp16N128Registers, EACH64, "m64n128k16.f32.f16.f16", FROM_REGISTERS, ", 1, 1, 0");
WGMMA(Tf32N128, EACH64, "m64n128k8.f32.tf32.tf32", "%0", ", 1, 1");
WGMMA(Int8N128, EACH64, "m64n128k32.s32.s8.s8", "%0", "");
WGMMA(Fp8N128, EACH64, "m64n128k32.f32.e4m3.e4m3", "%0", ", 1, 1");

// Rows of 128 B under the 128 B swizzle, in groups of eight rows 1024 B apart.
__device__ inline u64 describe_tile(u32 address) {
  return (address & 0x3ffff) >> 4 | 1ull << 16 | 64ull << 32 | 1ull << 62;
}

enum class Data { Zeros, Fractions, Signed };

// A round is `Batch` instructions and a wait for them. Operands cycle through four slices of a tile.
template <class Instruction, int Batch>
__global__ void __launch_bounds__(384) multiply_tiles(int rounds, Data data) {
  extern __shared__ __align__(1024) __half tile[];
  for (int i = threadIdx.x; i < tile_bytes / 2; i += blockDim.x) {
    const float fraction = random_fraction(i + 1);
    tile[i] = __float2half(data == Data::Zeros ? 0 : data == Data::Fractions ? fraction : 2 * fraction - 1);
  }
  HOPPER_ASM("fence.proxy.async.shared::cta;" ::: "memory");
  const u32 warpgroup = __shfl_sync(~0u, threadIdx.x / 128, 0), word = scramble(threadIdx.x) & 0xbbffbbffu;
  const u64 b = describe_tile(shared_address(tile)),
            a = describe_tile(shared_address(tile) + (256 + 64 * warpgroup) * 128);
  Instruction::declare();
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    HOPPER_ASM("wgmma.fence.sync.aligned;");
#pragma unroll
    for (int i = 0; i < Batch; ++i) Instruction::issue(a + i % 4 * 2, b + i % 4 * 2, word);
    HOPPER_ASM("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  }
  watch.stop(Instruction::result());
}

template <class Instruction, int Batch>
void add_batch(Series& series, const char* type, int n, const char* a_from) {
  allow_shared(multiply_tiles<Instruction, Batch>, tile_bytes);
  for (const int warpgroups : {1, 2, 3}) {
    const auto launch = [=](int rounds) {
      multiply_tiles<Instruction, Batch><<<1, 128 * warpgroups, tile_bytes>>>(rounds, Data::Signed);
    };
    series.add({type, n, a_from, Batch, warpgroups}, cycles_per_round(32, launch));
  }
}

template <class Instruction>
void add_shape(Series& series, const char* type, int n, const char* a_from) {
  add_batch<Instruction, 1>(series, type, n, a_from);
  add_batch<Instruction, 4>(series, type, n, a_from);
  add_batch<Instruction, 16>(series, type, n, a_from);
}

static void batches() {
  if (capability() != 90) return;
  Series series("wgmma.batch", "cycles", {"type", "n", "a_from", "batch", "warpgroups"});
  add_shape<Fp16N16>(series, "fp16", 16, "shared");
  add_shape<Fp16N32>(series, "fp16", 32, "shared");
  add_shape<Fp16N64>(series, "fp16", 64, "shared");
  add_shape<Fp16N128>(series, "fp16", 128, "shared");
  add_shape<Fp16N256>(series, "fp16", 256, "shared");
  add_shape<Fp16N32Registers>(series, "fp16", 32, "registers");
  add_shape<Fp16N64Registers>(series, "fp16", 64, "registers");
  add_shape<Fp16N128Registers>(series, "fp16", 128, "registers");
  add_shape<Tf32N128>(series, "tf32", 128, "shared");
  add_shape<Int8N128>(series, "int8", 128, "shared");
  add_shape<Fp8N128>(series, "fp8", 128, "shared");
}

enum class Side { Nothing, Shift, SharedLoad, AsyncCopy, BulkLoad };
constexpr int stages = 4, stage_bytes = 32768, side_steps = 256;
__device__ u32 side_rounds;

__device__ inline void wait_for_phase(u32 barrier, u32 phase) {
  HOPPER_ASM("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(
                 barrier),
             "r"(phase & 1));
}

// Both return their rounds of `side_steps`. Here a step is 128 B.
__device__ inline u32 load_in_bulk(u32 spare, u32 barriers, const char* source, volatile int& done) {
  u32 round = 0;
  for (; round < stages || !done; ++round) {
    const u32 barrier = barriers + round % stages * 8;
    if (round >= stages) wait_for_phase(barrier, round / stages - 1);
    HOPPER_ASM("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "n"(stage_bytes));
    HOPPER_ASM("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                   spare + round % stages * stage_bytes),
               "l"(source + round % 64 * stage_bytes), "n"(stage_bytes), "r"(barrier));
  }
  for (u32 i = round - stages; i < round; ++i) wait_for_phase(barriers + i % stages * 8, i / stages);
  return round;
}

// Here it is one instruction of each of four warps.
template <Side side>
__device__ u32 work_beside(u32 spare, const char* source, volatile int& done, u32& result) {
  const u32 thread = threadIdx.x % 128;
  u32 round = 0, x[8];
  for (int i = 0; i < 8; ++i) x[i] = scramble(thread + i);
  for (; side != Side::Nothing && !done; ++round) {
#pragma unroll
    for (int i = 0; i < side_steps; ++i) {
      const u32 place = thread * 16 + i % 32 * 2048;
      if (side == Side::Shift) HOPPER_ASM("shf.l.wrap.b32 %0, %0, %1, 7;" : "+r"(x[i % 8]) : "r"(thread));
      if (side == Side::SharedLoad)
        HOPPER_ASM("ld.volatile.shared.b32 %0, [%1];" : "=r"(x[i % 8]) : "r"(spare + thread * 4 + i * 512));
      if (side == Side::AsyncCopy) {
        HOPPER_ASM("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(spare + place), "l"(source + place));
        if (i % 8 == 7) HOPPER_ASM("cp.async.commit_group; cp.async.wait_group 3;");
      }
    }
  }
  HOPPER_ASM("cp.async.wait_all;");
  for (int i = 0; i < 8; ++i) result ^= x[i];
  return round;
}

// Up to two warpgroups multiply without a pause, and a third does something else until they are done.
template <class Instruction, Side side>
__global__ void __launch_bounds__(384) multiply_beside(int rounds, int warpgroups, const char* source) {
  extern __shared__ __align__(1024) __half tile[];
  __shared__ volatile int done;
  __shared__ u64 arrived[stages];
  for (int i = threadIdx.x; i < tile_bytes / 2; i += blockDim.x) tile[i] = __float2half(random_fraction(i + 1));
  if (threadIdx.x < stages)
    HOPPER_ASM("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared_address(arrived + threadIdx.x)));
  done = 0;
  HOPPER_ASM("fence.proxy.async.shared::cta;" ::: "memory");
  const int warpgroup = __shfl_sync(~0u, threadIdx.x / 128, 0);
  const u64 b = describe_tile(shared_address(tile)),
            a = describe_tile(shared_address(tile) + (256 + 64 * warpgroup) * 128);
  u32 result = 0;
  const Stopwatch watch;
  if (warpgroup == 2) {
    const u32 spare = shared_address(tile) + tile_bytes;
    if (side != Side::BulkLoad) side_rounds = work_beside<side>(spare, source, done, result);
    if (side == Side::BulkLoad && threadIdx.x == 256)
      side_rounds = load_in_bulk(spare, shared_address(arrived), source, done);
    __syncwarp();
  } else if (warpgroup < warpgroups) {
    Instruction::declare();
#pragma unroll 1
    for (int round = 0; round < rounds; ++round) {
      HOPPER_ASM("wgmma.fence.sync.aligned;");
#pragma unroll
      for (int i = 0; i < 16; ++i) Instruction::issue(a + i % 4 * 2, b + i % 4 * 2, 0);
      HOPPER_ASM("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
    }
    result = Instruction::result();
    done = 1;
  } else if (warpgroups == 0) {
    for (const long long start = clock64(); clock64() - start < rounds * 1000;) __nanosleep(100);
    done = 1;
  }
  watch.stop(result);
}

template <class Instruction, Side side>
void add_side(Series& series, int n, const char* name, const char* source) {
  constexpr int shared_bytes = tile_bytes + stages * stage_bytes, rounds = 400;
  allow_shared(multiply_beside<Instruction, side>, shared_bytes);
  for (const int warpgroups : {0, 1, 2}) {
    double cycles[2], steps[2];
    for (const int longer : {0, 0, 1}) {
      multiply_beside<Instruction, side><<<1, 384, shared_bytes>>>(rounds * (1 + longer), warpgroups, source);
      cycles[longer] = read_lap().cycles;
      u32 count;
      check(cudaMemcpyFromSymbol(&count, side_rounds, sizeof count));
      steps[longer] = double(count) * side_steps;
    }
    const double added = cycles[1] - cycles[0];
    if (warpgroups > 0) series.add({n, name, warpgroups, "product"}, {added / (16 * rounds * warpgroups), 0});
    if (steps[1] > steps[0]) series.add({n, name, warpgroups, "step"}, {added / (steps[1] - steps[0]), 0});
  }
}

template <class Instruction>
void add_sides(Series& series, int n, const char* source) {
  add_side<Instruction, Side::Nothing>(series, n, "nothing", source);
  add_side<Instruction, Side::Shift>(series, n, "shift", source);
  add_side<Instruction, Side::SharedLoad>(series, n, "shared_load", source);
  add_side<Instruction, Side::AsyncCopy>(series, n, "async_copy", source);
  add_side<Instruction, Side::BulkLoad>(series, n, "bulk_load", source);
}

// The operands of products with n = 64 fill the data port, and those with n = 256 take 5/8 of it.
static void sides() {
  if (capability() != 90) return;
  Series series("wgmma.beside", "cycles", {"n", "side", "warpgroups", "each"});
  const Buffer source(64 * stage_bytes);
  add_sides<Fp16N64>(series, 64, source.data);
  add_sides<Fp16N256>(series, 256, source.data);
}

template <class Instruction, int Batch>
void add_load(Series& series, const char* work, int warpgroups, Data data) {
  const int sms = sm_count();
  allow_shared(multiply_tiles<Instruction, Batch>, tile_bytes);
  add_sustained_clock(series, work, [=](cudaStream_t stream, int rounds) {
    multiply_tiles<Instruction, Batch><<<sms, 128 * warpgroups, tile_bytes, stream>>>(rounds, data);
  });
}

static void sustained_clock() {
  if (capability() != 90) return;
  Series series("clock.wgmma", "MHz", {"work", "graph_ms"});
  // Lightest first, so that no load pays for the heat of the one before.
  add_load<Fp16N16, 1>(series, "fractions_tenth_load", 1, Data::Fractions);
  add_load<Fp16N64, 1>(series, "fractions_third_load", 1, Data::Fractions);
  add_load<Fp16N128, 1>(series, "fractions_half_load", 1, Data::Fractions);
  add_load<Fp16N256, 16>(series, "zeros", 2, Data::Zeros);
  add_load<Fp16N256, 16>(series, "fractions", 2, Data::Fractions);
  add_load<Fp16N256, 16>(series, "random", 2, Data::Signed);
}

int main() { return run_benchmarks({{"wgmma", batches}, {"wgmma.beside", sides}, {"clock.wgmma", sustained_clock}}); }
