// Register-bank conflicts, and the clock under a full fp32 load.
// A register's bank is its number's parity. 16 B loads and stores need aligned registers, which pins
// x and z to the even bank and y and w to the odd one.
#include "harness.cuh"

constexpr int vectors = 4, repeats = 24;
constexpr int round_length = 2 * vectors * repeats;

// Letters give the banks of the two factors and the sum; r is one register used throughout, which the
// operand reuse cache can hold. ptxas moves the sums to avoid anything worse than two reads of one bank.
enum class Banks { Eo, Eoe, EoeOeo, Roe, Rre };

template <Banks Pattern>
__device__ void two_operations(float4& sum, const float4& a, const float4& b, const float4& fixed) {
  if constexpr (Pattern == Banks::Eo) sum.x += a.y, sum.z += a.w;
  if constexpr (Pattern == Banks::Eoe) sum.x = fmaf(a.x, b.y, sum.x), sum.z = fmaf(a.z, b.w, sum.z);
  if constexpr (Pattern == Banks::EoeOeo) sum.x = fmaf(a.x, b.y, sum.x), sum.y = fmaf(a.y, b.x, sum.y);
  if constexpr (Pattern == Banks::Roe) sum.x = fmaf(fixed.x, b.y, sum.x), sum.z = fmaf(fixed.x, b.w, sum.z);
  if constexpr (Pattern == Banks::Rre)
    sum.x = fmaf(fixed.x, fixed.y, sum.x), sum.z = fmaf(fixed.x, fixed.y, sum.z);
}

__device__ inline float4 load_whole(const float4* address) {
  float4 v;
  asm volatile("ld.volatile.global.v4.f32 {%0, %1, %2, %3}, [%4];"
               : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
               : "l"(address));
  return v;
}

template <Banks Pattern>
__global__ void __launch_bounds__(1024, 1) accumulate(const float4* in, float4* out, int rounds) {
  float4 sum[vectors], a[vectors], b[vectors];
  in += threadIdx.x * 3 * vectors;
  for (int i = 0; i < vectors; ++i) {
    sum[i] = load_whole(in + 3 * i), a[i] = load_whole(in + 3 * i + 1), b[i] = load_whole(in + 3 * i + 2);
  }
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < vectors * repeats; ++i) {
      const int v = i % vectors;
      two_operations<Pattern>(sum[v], a[v], b[v], a[0]);
    }
  }
  watch.stop(0);
  for (int i = 0; i < vectors; ++i) out[threadIdx.x * vectors + i] = sum[i];
}

template <Banks Pattern>
void add_pattern(Series& series, const char* name) {
  const Buffer in(MiB), out(MiB);
  for (const int warps : {4, 8, 16, 32}) {
    const auto launch = [&](int rounds) {
      accumulate<Pattern><<<1, 32 * warps>>>(in.as<float4>(), out.as<float4>(), rounds);
    };
    series.add({name, warps}, cycles_per_round(32, launch) / (round_length * warps / 4));
  }
}

static void banks() {
  Series series("registers.interval", "cycles", {"banks", "warps"});
  add_pattern<Banks::Eo>(series, "eo");
  add_pattern<Banks::Eoe>(series, "eoe");
  add_pattern<Banks::EoeOeo>(series, "eoe+oeo");
  add_pattern<Banks::Roe>(series, "roe");
  add_pattern<Banks::Rre>(series, "rre");
}

static void sustained_clock() {
  Series series("clock.ffma", "MHz", {"work", "graph_ms"});
  const Buffer in(MiB), out(MiB);
  const int sms = sm_count();
  add_sustained_clock(series, "random", [&](cudaStream_t stream, int rounds) {
    accumulate<Banks::Roe><<<sms, 512, 0, stream>>>(in.as<float4>(), out.as<float4>(), rounds);
  });
}

int main() { return run_benchmarks({{"registers", banks}, {"clock.ffma", sustained_clock}}); }
