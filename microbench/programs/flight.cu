// Bandwidth against bytes in flight, and what one SM can move to and from L2.
#include <numeric>

#include "words.cuh"

enum class Mode { Read, Write, Copy };

// Request r of the launch is at r * span, and a warp's `InFlight` requests are neighbours.
struct Walk {
  const char* from;
  char* to;
  size_t mask, first;
  u32 span, steps, zero;
  Lanes lanes;
};

// Each step's addresses wait for the last step's data, so a warp has exactly `InFlight` loads outstanding.
template <Mode Kind, int Bytes, int InFlight>
__global__ void walk(Walk plan) {
  const u32 warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32, warps = gridDim.x * blockDim.x / 32;
  const u32 mask = plan.mask, stride = warps * InFlight * plan.span;
  u32 at = plan.first + warp * InFlight * plan.span + plan.lanes.offset[threadIdx.x % 32];
  const Word<Bytes> noise = random_word<Bytes>(at);
#pragma unroll 1
  for (u32 step = 0; step < plan.steps; ++step) {
    const char* from = plan.from + (at & mask);
    char* to = plan.to + (at & mask);
    Word<Bytes> words[InFlight];
    u32 all = 0;
#pragma unroll
    for (int i = 0; i < InFlight; ++i)
      words[i] = Kind == Mode::Write ? noise : load_past_l1<Bytes>(from + i * plan.span);
#pragma unroll
    for (int i = 0; i < InFlight; ++i) {
      if (Kind != Mode::Read) store(to + i * plan.span, words[i]);
      if (Kind == Mode::Read) all ^= fold(words[i]);
    }
    at += stride + (all & plan.zero);
  }
  keep(at);
}

struct Region {
  const char* level;
  char* base;
  size_t bytes;
};

template <Mode Kind, int Bytes, int InFlight>
void add_curve(Series& series, const char* mode, const Region& region) {
  constexpr int launches = 2;
  const size_t side = Kind == Mode::Copy ? region.bytes / 2 : region.bytes, sms = sm_count();
  for (const int warps : {1, 2, 4, 8, 12, 16, 24, 32, 48, 64}) {
    const int blocks_per_sm = warps > 32 ? 2 : 1, threads = 32 * warps / blocks_per_sm;
    if (resident_blocks(walk<Kind, Bytes, InFlight>, threads) < blocks_per_sm) continue;
    const size_t step_bytes = sms * warps * InFlight * 32 * Bytes;
    // Enough to flush L2 between replays, and to dwarf the launch.
    const size_t wanted =
        std::max(std::min(3 * l2_bytes(), 8 * region.bytes), std::min(300 * step_bytes, 768 * MiB));
    Walk plan{region.base, region.base + region.bytes - side,
              side - 1,    0,
              32 * Bytes,  static_cast<u32>(wanted / step_bytes),
              0,           lanes_at([](u32 lane) { return lane * Bytes; })};
    const Reading time = microseconds_per_launch(launches, [&](cudaStream_t stream, int index) {
      plan.first = index * side / launches;
      walk<Kind, Bytes, InFlight><<<sms * blocks_per_sm, threads, 0, stream>>>(plan);
    });
    series.add({region.level, mode, Bytes, InFlight, warps},
               gbs((Kind == Mode::Copy ? 2.0 : 1.0) * plan.steps * step_bytes, time));
  }
}

template <Mode Kind>
void add_curves(Series& series, const char* mode, const Region& region) {
  add_curve<Kind, 4, 1>(series, mode, region);
  add_curve<Kind, 16, 1>(series, mode, region);
  if constexpr (Kind != Mode::Write) {  // nothing waits for a store
    add_curve<Kind, 4, 2>(series, mode, region);
    add_curve<Kind, 4, 4>(series, mode, region);
    add_curve<Kind, 4, 8>(series, mode, region);
    add_curve<Kind, 16, 2>(series, mode, region);
    add_curve<Kind, 16, 4>(series, mode, region);
  }
}

static void bytes_in_flight() {
  Series series("flight", "GB/s", {"level", "mode", "bytes", "in_flight", "warps_per_sm"});
  const Buffer buffer(dram_bytes());
  for (const Region& region :
       {Region{"l2", buffer.data, l2_resident_bytes()}, Region{"dram", buffer.data, buffer.bytes}}) {
    add_curves<Mode::Read>(series, "read", region);
    add_curves<Mode::Write>(series, "write", region);
    add_curves<Mode::Copy>(series, "copy", region);
  }
}

// Requests that take `piece` bytes from each line they touch, all in L2.
template <Mode Kind, int Bytes>
void add_pieces(Series& series, const char* mode, const Buffer& buffer) {
  constexpr u32 in_flight = 4, steps = 96, warps = 32;
  for (const u32 piece : {Bytes, 32, 64, 128}) {
    const u32 lines = 32 * Bytes / piece;
    const Lanes lanes = lanes_at([=](u32 lane) { return lane * Bytes / piece * 128 + lane * Bytes % piece; });
    const Walk plan{buffer.data, buffer.data, buffer.bytes - 1,
                    0,           lines * 128, std::max(steps, 4 * steps / lines),
                    0,           lanes};
    for (const int sms : {1, sm_count() / 4, sm_count() / 2, sm_count()}) {
      const Reading time = microseconds_per_launch(2, [&](cudaStream_t stream, int) {
        walk<Kind, Bytes, in_flight><<<sms, 32 * warps, 0, stream>>>(plan);
      });
      series.add({mode, Bytes, piece, sms}, 1e-3 * sms * warps * in_flight * plan.steps * lines / time);
    }
  }
}

static void line_rates() {
  Series series("l2.lines", "1/ns", {"mode", "bytes", "piece_bytes", "sms"});
  const Buffer buffer(l2_resident_bytes());
  add_pieces<Mode::Read, 4>(series, "read", buffer);
  add_pieces<Mode::Read, 16>(series, "read", buffer);
  add_pieces<Mode::Write, 4>(series, "write", buffer);
  add_pieces<Mode::Write, 16>(series, "write", buffer);
}

// Reads from L2 for `cycles`; blocks in one group of `sharers` read the same lines. Counts 2 KiB steps.
__global__ void pull(const char* base, u32 mask, u32 sharers, u32 cycles, u32* steps) {
  const u32 groups = (gridDim.x + sharers - 1) / sharers, part = (mask + 1) / groups / 2048, start = clock();
  const u32 advance = blockDim.x / 32 % part;
  u32 count = 0;
  base += blockIdx.x / sharers * part * 2048 + threadIdx.x % 32 * 16;
  for (u32 at = threadIdx.x / 32 % part; static_cast<u32>(clock()) - start < cycles; ++count) {
    u32 all = 0;
    for (int i = 0; i < 4; ++i) all ^= fold(load_past_l1<16>(base + at * 2048 + i * 512));
    keep(all);
    at += at + advance < part ? advance : advance - part;
  }
  if (threadIdx.x % 32 == 0) atomicAdd(steps + blockIdx.x, count);
}

// Each SM is counted apart, since SMs in a crowded part of the chip get less than others.
static void fill_rates() {
  constexpr u32 cycles = 200'000;
  Series series("l1.fill", "B/cycle", {"sms", "sharers", "statistic"});
  const int all = sm_count();
  const Buffer buffer(l2_resident_bytes()), steps(4 * all);
  const auto add = [&](int sms, int sharers) {
    for (int pass = 0; pass < 2; ++pass) {
      check(cudaMemset(steps.data, 0, steps.bytes));
      pull<<<sms, 1024>>>(buffer.data, buffer.bytes - 1, sharers, cycles, steps.as<u32>());
    }
    const std::vector<u32> counts = steps.download<u32>(sms);
    const double scale = 2048.0 / cycles;
    series.add({sms, sharers, "least"}, {scale * *std::min_element(counts.begin(), counts.end())});
    series.add({sms, sharers, "mean"}, {scale * std::accumulate(counts.begin(), counts.end(), 0.0) / sms});
    series.add({sms, sharers, "most"}, {scale * *std::max_element(counts.begin(), counts.end())});
  };
  for (int sms = 1; sms < all; sms += std::min(sms, 16)) add(sms, 1);
  for (const int sharers : {1, 2, 4, 8, 16, all}) add(all, sharers);
}

int main() {
  return run_benchmarks({{"flight", bytes_in_flight}, {"l2.lines", line_rates}, {"l1.fill", fill_rates}});
}
