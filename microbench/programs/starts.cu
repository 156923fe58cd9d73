// What a short kernel pays once: for the lines of its parameters, and for code that the caches do not hold.
#include "harness.cuh"

constexpr int line_words = 16, most_lines = 48;

struct Parameters {
  float word[most_lines * line_words];
};

// Reads one word of every `Step`th line.
template <int Lines, int Step>
__global__ void read_parameters(const Parameters parameters) {
  float x = threadIdx.x;
#pragma unroll
  for (int line = 0; line < Lines; ++line) x = fmaf(x, x, parameters.word[line * Step * line_words]);
  keep(__float_as_uint(x));
}

template <int Step, int... Lines>
void add_parameters(Series& series) {
  const auto add = [&](int lines, void (*kernel)(Parameters)) {
    for (const int blocks : {1, sm_count()}) {
      series.add({lines, Step, blocks}, microseconds_per_launch(100, [=](cudaStream_t stream, int) {
                   kernel<<<blocks, 128, 0, stream>>>({});
                 }));
    }
  };
  (add(Lines, read_parameters<Lines, Step>), ...);
}

static void parameters() {
  Series series("start.parameters", "us", {"lines", "step", "blocks"});
  add_parameters<1, 1, 2, 4, 8, 16, 32, 48>(series);
  add_parameters<4, 2, 4, 8, 12>(series);
}

// Runs `Run` instructions and jumps over `Skipped`, `Jumps` times a round.
template <int Jumps, int Run, int Skipped>
__global__ void jump_over(int rare, int rounds) {
  float x = threadIdx.x;
  const Stopwatch watch;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int jump = 0; jump < Jumps; ++jump) {
#pragma unroll
      for (int i = 0; i < Run; ++i) x = fmaf(x, x, 0.125f);
      if (rare + round != jump) continue;
#pragma unroll
      for (int i = 0; i < Skipped; ++i) x = fmaf(x, x, 0.25f + jump);
    }
  }
  watch.stop(__float_as_uint(x));
}

// Past the instruction caches of every SM, so that the next launch finds its code in L2.
__global__ void replace_code() {
  float x = threadIdx.x;
#pragma unroll
  for (int kib = 0; kib < 192; ++kib) {
#pragma unroll
    for (int i = 0; i < 64; ++i) x = fmaf(x, x, 0.5f);
  }
  keep(__float_as_uint(x));
}

__global__ void replace_data(const u32* words) { keep(words[(blockIdx.x * blockDim.x + threadIdx.x) * 8]); }

template <int Jumps, int Run, int Skipped>
void add_jumps(Series& series, const Buffer& large) {
  const auto add = [&](const char* code, bool leaves_sm, bool leaves_l2) {
    series.add({Jumps, Run, Skipped, code}, repeat([&] {
                 if (leaves_sm) replace_code<<<2 * sm_count(), 32>>>();
                 if (leaves_l2) replace_data<<<large.bytes / 32 / 256, 256>>>(large.as<u32>());
                 jump_over<Jumps, Run, Skipped><<<sm_count(), 128>>>(-1000, 1);
                 return static_cast<double>(read_lap().cycles);
               }));
  };
  add("sm", false, false);
  add("l2", true, false);
  add("dram", true, true);
  series.add({Jumps, Run, Skipped, "loop"}, cycles_per_round(8, [](int rounds) {
               jump_over<Jumps, Run, Skipped><<<sm_count(), 128>>>(-1000, rounds);
             }));
}

template <int Jumps, int Run, int... Skipped>
void add_distances(Series& series, const Buffer& large) {
  (add_jumps<Jumps, Run, Skipped>(series, large), ...);
}

static void code() {
  Series series("start.code", "cycles", {"jumps", "run", "skipped", "code"});
  const Buffer large(floor_power_of_two(8 * l2_bytes()));
  add_jumps<1, 64, 0>(series, large);
  add_jumps<1, 256, 0>(series, large);
  add_jumps<1, 1024, 0>(series, large);
  add_distances<4, 4, 17, 47, 101, 211, 431>(series, large);
  add_distances<12, 4, 17, 47, 101, 211, 431>(series, large);
  add_distances<32, 4, 17, 47, 101, 211>(series, large);
  add_distances<12, 48, 47, 211, 431>(series, large);
}

constexpr int stretches = 16, stretch_instructions = 512;
static __device__ u32 stretch_ends[stretches];

// Runs `Run` instructions and jumps over `Skipped`, once through 128 KiB, and notes when each 8 KiB ends.
template <int Run, int Skipped>
__global__ void pass_through(int rare) {
  float x[4] = {1.0f * threadIdx.x, 2.0f * threadIdx.x, 3.0f * threadIdx.x, 4.0f * threadIdx.x};
  u32 ends[stretches];
  const u32 start = clock();
#pragma unroll
  for (int stretch = 0; stretch < stretches; ++stretch) {
#pragma unroll
    for (int at = 0; at < stretch_instructions; at += Run + Skipped) {
#pragma unroll
      for (int i = 0; i < Run - 2; ++i) asm volatile("fma.rn.f32 %0, %0, %0, 0.125;" : "+f"(x[i % 4]));
      if (rare != stretch * stretch_instructions + at) continue;
#pragma unroll
      for (int i = 0; i < Skipped; ++i) asm volatile("fma.rn.f32 %0, %0, %0, 0.25;" : "+f"(x[i % 4]));
    }
    ends[stretch] = clock();
  }
  keep(__float_as_uint(x[0] + x[1] + x[2] + x[3]));
  if (threadIdx.x != 0 || blockIdx.x != 0) return;
#pragma unroll
  for (int stretch = 0; stretch < stretches; ++stretch) stretch_ends[stretch] = ends[stretch] - start;
}

// For each stretch, the median of its end over several calls of `launch`.
template <class Launch>
std::vector<Reading> read_stretch_ends(Launch launch) {
  std::vector<std::vector<double>> readings(stretches);
  for (int trial = 0; trial < 10; ++trial) {
    launch();
    u32 ends[stretches];
    check(cudaMemcpyFromSymbol(ends, stretch_ends, sizeof ends));
    for (int stretch = 0; stretch < stretches && trial > 0; ++stretch)
      readings[stretch].push_back(ends[stretch]);
  }
  std::vector<Reading> medians;
  for (const std::vector<double>& values : readings) medians.push_back(summarise(values));
  return medians;
}

template <int Run, int Skipped>
void add_pass(Series& series, const Buffer& large) {
  const auto add = [&](const char* code, int blocks, bool leaves_sm, bool leaves_l2) {
    const std::vector<Reading> ends = read_stretch_ends([&] {
      pass_through<Run, Skipped><<<blocks, 128>>>(-1);
      if (leaves_sm) replace_code<<<2 * sm_count(), 32>>>();
      if (leaves_l2) replace_data<<<large.bytes / 32 / 256, 256>>>(large.as<u32>());
      pass_through<Run, Skipped><<<blocks, 128>>>(-1);
    });
    for (int stretch = 0; stretch < stretches; ++stretch)
      series.add({Run, Skipped, code, blocks, 8 * (stretch + 1)}, ends[stretch]);
  };
  for (const int blocks : {1, sm_count()}) {
    add("sm", blocks, false, false);
    add("l2", blocks, true, false);
    add("dram", blocks, true, true);
  }
}

static void passes() {
  Series series("start.pass", "cycles", {"run", "skipped", "code", "blocks", "kib"});
  const Buffer large(floor_power_of_two(8 * l2_bytes()));
  add_pass<512, 0>(series, large);
  add_pass<8, 56>(series, large);
  add_pass<8, 504>(series, large);
  add_pass<128, 384>(series, large);
}

int main() {
  return run_benchmarks({{"start.parameters", parameters}, {"start.code", code}, {"start.pass", passes}});
}
