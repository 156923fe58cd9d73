// Global atomics: the time that a warp's request takes on the whole GPU, by what the requests share.
#include "harness.cuh"

constexpr int threads = 256, per_thread = 8;

// Each request goes to one of `targets` places `pitch` bytes apart, and its first `active` lanes add their
// offsets. With `lanes_apart` each lane picks its own place.
struct Pattern {
  const char* name;
  u32 active, targets, pitch;
  bool lanes_apart;
  Lanes lanes;
};

template <class Value, bool Fetch>
__global__ void add_atomically(char* base, Pattern pattern) {
  const u32 thread = blockIdx.x * threads + threadIdx.x, chooser = pattern.lanes_apart ? thread : thread / 32;
  if (thread % 32 >= pattern.active) return;
  base += pattern.lanes.offset[thread % 32] * (sizeof(Value) / 4);
  Value all = 0;
#pragma unroll
  for (int i = 0; i < per_thread; ++i) {
    char* address = base + __umulhi(scramble(chooser * per_thread + i), pattern.targets) * pattern.pitch *
                               (sizeof(Value) / 4);
    const Value old = atomicAdd(reinterpret_cast<Value*>(address), static_cast<Value>(thread % 3 + 1));
    if (Fetch) all += old;
  }
  keep(static_cast<u32>(all));
}

static std::vector<Pattern> patterns() {
  const Lanes same{}, linear = lanes_at([](u32 lane) { return lane * 4; });
  const u32 resident_lines = l2_resident_bytes() / 256;
  std::vector<Pattern> all{
      {"one_lane", 1, 1, 0, false, same},
      {"one_lane", 1, 32, 4, false, same},
      {"one_lane_by_line", 1, resident_lines, 128, false, same},
      {"all_lanes_one_word", 32, 1, 0, false, same},
      {"all_lanes_one_word", 32, resident_lines, 128, false, same},
      {"four_words", 32, 1, 0, false, lanes_at([](u32 lane) { return lane % 4 * 4; })},
      {"one_sector", 8, 1, 0, false, linear},
      {"word_a_sector", 4, 1, 0, false, lanes_at([](u32 lane) { return lane * 32; })},
  };
  for (const u32 lines : {1u, 2u, 4u, 8u, 32u, 128u, 1024u, resident_lines})
    all.push_back({"whole_line", 32, lines, 128, false, linear});
  for (const u32 words : {32u, 256u, 1024u, 4096u, 65536u, 32 * resident_lines, 1u << 26})
    all.push_back({"random_words", 32, words, 4, true, same});
  return all;
}

template <class Value, bool Fetch>
void add_operation(Series& series, const char* operation, const Buffer& buffer) {
  for (const Pattern& pattern : patterns()) {
    // Few targets are slow enough to need fewer requests.
    const int blocks = sm_count() * (pattern.targets < 1000 ? 4 : 32);
    const Reading time = microseconds_per_launch(2, [&](cudaStream_t stream, int) {
      add_atomically<Value, Fetch><<<blocks, threads, 0, stream>>>(buffer.data, pattern);
    });
    series.add({operation, pattern.name, pattern.targets},
               time * (1000.0 / (blocks * threads / 32 * per_thread)));
  }
}

static void rates() {
  Series series("atomic.interval", "ns", {"operation", "pattern", "targets"});
  const Buffer buffer(513 * MiB);
  add_operation<u32, false>(series, "red.u32", buffer);
  add_operation<u32, true>(series, "atom.u32", buffer);
  add_operation<float, false>(series, "red.f32", buffer);
  add_operation<float, true>(series, "atom.f32", buffer);
  add_operation<double, false>(series, "red.f64", buffer);
}

__global__ void chain_atomics(u32* words, int rounds) {
  u32 value = threadIdx.x;
  const Stopwatch watch;
#pragma unroll 8
  for (int round = 0; round < rounds; ++round)
    value = atomicAdd(words + round % 64 * 1056 + threadIdx.x, value);
  watch.stop(value);
}

static void latency() {
  const Buffer words(MiB);
  Series series("atomic.latency", "cycles", {"lanes"});
  for (const int lanes : {1, 32})
    series.add({lanes}, cycles_per_round(
                            256, [&](int rounds) { chain_atomics<<<1, lanes>>>(words.as<u32>(), rounds); }));
}

int main() { return run_benchmarks({{"atomic.interval", rates}, {"atomic.latency", latency}}); }
