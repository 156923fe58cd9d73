// Latency and issue interval of each arithmetic pipe, alone and in mixes.
// A chain is x[n+1] = op(x[n], x[n-1]), which ptxas can neither fold nor shorten.
#include "harness.cuh"

constexpr int round_length = 192;  // operations a round: enough to hide the loop, few enough to stay cached

#define OPERATION(Name, Type, constraint, code)                              \
  struct Name {                                                              \
    using Value = Type;                                                      \
    static __device__ Value apply(Value x, Value y) {                        \
      Value z;                                                               \
      asm volatile(code : "=" constraint(z) : constraint(x), constraint(y)); \
      return z;                                                              \
    }                                                                        \
  }
#define OPERATION32(Name, code) OPERATION(Name, u32, "r", code)
#define OPERATION64(Name, code) OPERATION(Name, u64, "l", code)

OPERATION32(Ffma, "fma.rn.f32 %0, %1, 0f3F000001, %2;");
OPERATION32(Fadd, "add.rn.f32 %0, %1, %2;");
OPERATION32(Fmul, "mul.rn.f32 %0, %1, %2;");
OPERATION32(Imad, "mad.lo.u32 %0, %1, 1664525, %2;");
OPERATION32(ImadHigh, "mul.hi.u32 %0, %1, %2;");
OPERATION64(ImadWide, "{ .reg .b32 a, b; mov.b64 {a, b}, %1; mul.wide.u32 %0, a, b; }");
OPERATION32(Dot4, "dp4a.u32.u32 %0, %1, %2, 0;");
OPERATION32(Add, "add.u32 %0, %1, %2;");
OPERATION32(Shift, "shf.l.wrap.b32 %0, %1, %2, 7;");
OPERATION32(Permute, "prmt.b32 %0, %1, %2, 0x5140;");
OPERATION32(CompareSelect, "{ .reg .pred p; setp.lt.f32 p, %1, %2; selp.b32 %0, %1, 77, p; }");
OPERATION32(Hfma2, "fma.rn.f16x2 %0, %1, %1, %2;");
OPERATION64(Dfma, "fma.rn.f64 %0, %1, %1, 0d3FC0000000000000;");
OPERATION64(Dadd, "add.rn.f64 %0, %1, 0d3FC0000000000000;");
OPERATION32(Exp2, "ex2.approx.ftz.f32 %0, %1;");
OPERATION32(Rsqrt, "rsqrt.approx.ftz.f32 %0, %1;");
OPERATION32(Tanh, "tanh.approx.f32 %0, %1;");
OPERATION32(CountOnes, "popc.b32 %0, %1;");
OPERATION32(FloatToInt, "cvt.rzi.s32.f32 %0, %1;");
OPERATION32(IntToFloat, "cvt.rn.f32.s32 %0, %1;");
OPERATION32(HalfToFloat, "{ .reg .b16 a, b; mov.b32 {a, b}, %1; cvt.f32.f16 %0, b; }");
OPERATION64(DoubleToLong, "cvt.rzi.s64.f64 %0, %1;");
OPERATION32(FloatViaDouble, "{ .reg .f64 d; cvt.rn.f64.s32 d, %1; cvt.rn.f32.f64 %0, d; }");
OPERATION32(Shuffle, "shfl.sync.bfly.b32 %0, %1, 1, 31, -1;");
OPERATION32(Vote, "{ .reg .pred p; setp.lt.u32 p, %1, %2; vote.sync.ballot.b32 %0, p, -1; }");
OPERATION32(Match, "match.any.sync.b32 %0, %1, -1;");
#if __CUDA_ARCH__ >= 800
OPERATION32(FloatToHalves, "cvt.rn.f16x2.f32 %0, %1, %2;");
OPERATION32(Bfma2, "fma.rn.bf16x2 %0, %1, %1, %2;");
OPERATION32(Reduce, "redux.sync.add.u32 %0, %1, -1;");
#else
struct FloatToHalves : Add {};
struct Bfma2 : Add {};
struct Reduce : Add {};
#endif

template <class Operation, int Chains>
struct ChainSet {
  typename Operation::Value now[Chains], before[Chains];

  __device__ explicit ChainSet(u32 seed) {
    for (int i = 0; i < Chains; ++i) {
      now[i] = scramble(seed + i) * 0x100000001ull;
      before[i] = scramble(seed - i - 1) * 0x100000001ull;
    }
  }
  __device__ void step(int i) {
    const auto next = Operation::apply(now[i], before[i]);
    before[i] = now[i];
    now[i] = next;
  }
  __device__ u32 result() const {
    u64 all = 0;
    for (int i = 0; i < Chains; ++i) all ^= now[i];
    return all ^ (all >> 32);
  }
};

// `Index` tells apart two uses of one operation in a mix.
template <int Index, class Operation, int Chains>
struct Member : ChainSet<Operation, Chains> {
  __device__ Member() : ChainSet<Operation, Chains>(threadIdx.x * 977 + Index * 64) {}
};

template <class... Members>
struct Mix : Members... {
  __device__ void step(int i) { (Members::step(i), ...); }
  __device__ u32 result() const { return (Members::result() ^ ...); }
};

template <int Chains, class... Members>
__global__ void run_chains(int rounds) {
  Mix<Members...> mix;
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < round_length / static_cast<int>(sizeof...(Members)); ++i) mix.step(i % Chains);
  }
  watch.stop(mix.result());
}

// Cycles for each operation of one scheduler; an SM has four.
template <int Chains, class... Operations, int... Index>
Reading cycles_each(int warps, std::integer_sequence<int, Index...>) {
  const auto launch = [=](int rounds) {
    run_chains<Chains, Member<Index, Operations, Chains>...><<<1, 32 * warps>>>(rounds);
  };
  return cycles_per_round(16, launch) / (round_length * std::max(1, warps / 4));
}
template <int Chains, class... Operations>
Reading cycles_each(int warps) {
  return cycles_each<Chains, Operations...>(warps, std::make_integer_sequence<int, sizeof...(Operations)>{});
}

struct PipeSeries {
  Series latency{"pipe.latency", "cycles", {"operation"}};
  Series interval{"pipe.interval", "cycles", {"operation", "warps"}};

  template <class Operation>
  void add(const char* name) {
    latency.add({name}, cycles_each<1, Operation>(1));
    for (const int warps : {4, 16}) interval.add({name, warps}, cycles_each<8, Operation>(warps));
  }
};

static void single_pipes() {
  PipeSeries series;
  series.add<Ffma>("ffma");
  series.add<Fadd>("fadd");
  series.add<Fmul>("fmul");
  series.add<Imad>("imad");
  series.add<ImadHigh>("imad_high");
  series.add<ImadWide>("imad_wide");
  series.add<Dot4>("dp4a");
  series.add<Add>("add");
  series.add<Shift>("shift");
  series.add<Permute>("permute");
  series.add<CompareSelect>("compare_select");
  series.add<Hfma2>("hfma2");
  series.add<Dfma>("dfma");
  series.add<Dadd>("dadd");
  series.add<Exp2>("exp2");
  series.add<Rsqrt>("rsqrt");
  series.add<Tanh>("tanh");
  series.add<CountOnes>("popc");
  series.add<FloatToInt>("f32_to_s32");
  series.add<IntToFloat>("s32_to_f32");
  series.add<HalfToFloat>("f16_to_f32");
  series.add<DoubleToLong>("f64_to_s64");
  series.add<FloatViaDouble>("s32_to_f64_to_f32");
  series.add<Shuffle>("shuffle");
  series.add<Vote>("compare_vote");
  series.add<Match>("match");
  if (capability() < 80) return;
  series.add<FloatToHalves>("f32_to_f16x2");
  series.add<Bfma2>("bfma2");
  series.add<Reduce>("redux");
}

// Operations in turn: the mean interval shows which of them share a unit.
static void mixes() {
  Series series("pipe.mix", "cycles", {"operations"});
  series.add({"ffma+imad"}, cycles_each<4, Ffma, Imad>(16));
  series.add({"ffma+ffma+imad"}, cycles_each<4, Ffma, Ffma, Imad>(16));
  series.add({"ffma+shift"}, cycles_each<4, Ffma, Shift>(16));
  series.add({"ffma+ffma+shift"}, cycles_each<4, Ffma, Ffma, Shift>(16));
  series.add({"imad+shift"}, cycles_each<4, Imad, Shift>(16));
  series.add({"ffma+imad+shift"}, cycles_each<4, Ffma, Imad, Shift>(16));
  series.add({"ffma+imad_wide"}, cycles_each<4, Ffma, ImadWide>(16));
  series.add({"shift+imad_wide"}, cycles_each<4, Shift, ImadWide>(16));
  series.add({"ffma+hfma2"}, cycles_each<4, Ffma, Hfma2>(16));
  series.add({"ffma+dfma"}, cycles_each<4, Ffma, Dfma>(16));
  series.add({"shift+dfma"}, cycles_each<4, Shift, Dfma>(16));
  series.add({"shift+s32_to_f32"}, cycles_each<4, Shift, IntToFloat>(16));
  series.add({"exp2+f32_to_s32"}, cycles_each<4, Exp2, FloatToInt>(16));
  series.add({"exp2+f64_to_s64"}, cycles_each<4, Exp2, DoubleToLong>(16));
  series.add({"exp2+shuffle"}, cycles_each<4, Exp2, Shuffle>(16));
}

// Dependent FFMAs: how warps and independent chains together fill a scheduler.
static void issue() {
  Series series("pipe.issue", "cycles", {"chains", "warps"});
  for (const int warps : {4, 8, 12, 16, 20, 32}) {
    series.add({1, warps}, cycles_each<1, Ffma>(warps));
    series.add({2, warps}, cycles_each<2, Ffma>(warps));
    series.add({4, warps}, cycles_each<4, Ffma>(warps));
  }
}

int main() { return run_benchmarks({{"pipe", single_pipes}, {"pipe.mix", mixes}, {"pipe.issue", issue}}); }
