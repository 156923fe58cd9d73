// Warp-level matrix instructions: latency, rate by type, and the clock that a full load sustains.
#include "harness.cuh"

constexpr int round_length = 64;

struct Fragments {
  u32 a[4], b[2];
};

#define MMA_4_4_2(code)                                                                          \
  asm volatile("mma.sync.aligned." code " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])                                  \
               : "r"(f.a[0]), "r"(f.a[1]), "r"(f.a[2]), "r"(f.a[3]), "r"(f.b[0]), "r"(f.b[1]))

enum class Shape { Fp16K8, Int8M8, Fp16, Fp16Sum16, Bf16, Tf32, Int8, Fp8, Fp64, Fp64M16 };

template <Shape Kind>
__device__ void multiply(u32 (&c)[4], [[maybe_unused]] double (&wide)[4], const Fragments& f) {
  if constexpr (Kind == Shape::Fp16K8) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
        : "r"(f.a[0]), "r"(f.a[1]), "r"(f.b[0]));
  }
  if constexpr (Kind == Shape::Int8M8) {
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+r"(c[0]), "+r"(c[1])
                 : "r"(f.a[0]), "r"(f.b[0]));
  }
#if __CUDA_ARCH__ >= 800
  [[maybe_unused]] const double x = __hiloint2double(f.a[1], f.a[0]), y = __hiloint2double(f.b[1], f.b[0]),
                                z = __hiloint2double(f.a[3], f.a[2]);
  if constexpr (Kind == Shape::Fp16) MMA_4_4_2("m16n8k16.row.col.f32.f16.f16.f32");
  if constexpr (Kind == Shape::Bf16) MMA_4_4_2("m16n8k16.row.col.f32.bf16.bf16.f32");
  if constexpr (Kind == Shape::Tf32) MMA_4_4_2("m16n8k8.row.col.f32.tf32.tf32.f32");
  if constexpr (Kind == Shape::Int8) MMA_4_4_2("m16n8k32.row.col.s32.s8.s8.s32");
  if constexpr (Kind == Shape::Fp16Sum16) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%0,%1};"
                 : "+r"(c[0]), "+r"(c[1])
                 : "r"(f.a[0]), "r"(f.a[1]), "r"(f.a[2]), "r"(f.a[3]), "r"(f.b[0]), "r"(f.b[1]));
  }
  if constexpr (Kind == Shape::Fp64) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(wide[0]), "+d"(wide[1])
                 : "d"(x), "d"(y));
  }
#endif
#if __CUDA_ARCH__ >= 890
  if constexpr (Kind == Shape::Fp8) MMA_4_4_2("m16n8k32.row.col.f32.e4m3.e4m3.f32");
#endif
#if __CUDA_ARCH__ >= 900
  if constexpr (Kind == Shape::Fp64M16) {
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+d"(wide[0]), "+d"(wide[1]), "+d"(wide[2]), "+d"(wide[3])
        : "d"(x), "d"(z), "d"(y));
  }
#endif
}

// Random signs and fractions under small exponents: finite in every type.
__device__ inline u32 random_operand(u32 seed) { return (scramble(seed) & 0x87f787f7u) | 0x38003800u; }

template <Shape Kind, int Chains>
__global__ void __launch_bounds__(512) multiply_chains(int rounds) {
  Fragments fragments[Chains];
  u32 c[Chains][4] = {}, seed = threadIdx.x * 64;
  double wide[Chains][4] = {};
  for (Fragments& f : fragments) {
    for (u32& word : f.a) word = random_operand(++seed);
    for (u32& word : f.b) word = random_operand(++seed);
  }
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < round_length; ++i)
      multiply<Kind>(c[i % Chains], wide[i % Chains], fragments[i % Chains]);
  }
  u32 result = 0;
#pragma unroll
  for (int i = 0; i < 4 * Chains; ++i) result ^= c[i / 4][i % 4] ^ __double2hiint(wide[i / 4][i % 4]);
  watch.stop(result);
}

struct MmaSeries {
  Series latency{"mma.latency", "cycles", {"type"}}, rate{"mma.rate", "FMA/cycle", {"type", "warps"}};

  template <Shape Kind>
  void add(const char* type, int first_capability, double fma) {
    if (capability() < first_capability) return;
    latency.add({type},
                cycles_per_round(16, [](int n) { multiply_chains<Kind, 1><<<1, 32>>>(n); }) / round_length);
    for (const int warps : {4, 8, 16}) {
      rate.add({type, warps}, fma * round_length * warps / cycles_per_round(16, [=](int n) {
                                multiply_chains<Kind, 4><<<1, 32 * warps>>>(n);
                              }));
    }
  }
};

static void rates() {
  MmaSeries series;
  series.add<Shape::Fp16K8>("fp16.m16n8k8", 75, 16 * 8 * 8);
  series.add<Shape::Int8M8>("int8.m8n8k16", 75, 8 * 8 * 16);
  series.add<Shape::Fp16>("fp16.m16n8k16", 80, 16 * 8 * 16);
  series.add<Shape::Fp16Sum16>("fp16_sum16.m16n8k16", 80, 16 * 8 * 16);
  series.add<Shape::Bf16>("bf16.m16n8k16", 80, 16 * 8 * 16);
  series.add<Shape::Tf32>("tf32.m16n8k8", 80, 16 * 8 * 8);
  series.add<Shape::Int8>("int8.m16n8k32", 80, 16 * 8 * 32);
  series.add<Shape::Fp64>("fp64.m8n8k4", 80, 8 * 8 * 4);
  // 9.0 and 10.x have no such instruction: ptxas converts to fp16.
  series.add<Shape::Fp8>("fp8.m16n8k32", capability() == 89 ? 89 : 120, 16 * 8 * 32);
  series.add<Shape::Fp64M16>("fp64.m16n8k4", 90, 16 * 8 * 4);
}

static void sustained_clock() {
  Series series("clock.mma", "MHz", {"work", "graph_ms"});
  const auto kernel = capability() < 80 ? multiply_chains<Shape::Fp16K8, 4> : multiply_chains<Shape::Fp16, 4>;
  const int sms = sm_count();
  add_sustained_clock(series, "random",
                      [=](cudaStream_t stream, int rounds) { kernel<<<sms, 512, 0, stream>>>(rounds); });
}

int main() { return run_benchmarks({{"mma", rates}, {"clock.mma", sustained_clock}}); }
