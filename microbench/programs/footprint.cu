// Bandwidth of one launch repeated, against its footprint: from all in L2 to all in DRAM.
#include "words.cuh"

constexpr int threads = 256, in_flight = 4;
constexpr size_t chunk = threads * in_flight * 16;

// A block's chunk of each of `Reads` arrays goes to its chunk of `to`, if `Writes`.
template <int Reads, bool Writes, bool PastL1 = false>
__device__ void move_chunk(const char* from, char* to, size_t array_bytes, size_t index) {
  const size_t at = index * chunk + threadIdx.x * 16;
  uint4 words[in_flight];
#pragma unroll
  for (int i = 0; i < in_flight; ++i) {
    words[i] = random_word<16>(at);
    for (int array = 0; array < Reads; ++array) {
      const char* address = from + array * array_bytes + at + i * threads * 16;
      const uint4 word = PastL1 ? load_past_l1<16>(address) : load<16>(address);
      words[i] = array == 0 ? word
                            : uint4{words[i].x ^ word.x, words[i].y ^ word.y, words[i].z ^ word.z,
                                    words[i].w ^ word.w};
    }
  }
  u32 all = 0;
#pragma unroll
  for (int i = 0; i < in_flight; ++i) {
    if (Writes) store(to + at + i * threads * 16, words[i]);
    all ^= fold(words[i]);
  }
  if (!Writes) keep(all);
}

template <int Reads, bool Writes>
__global__ void one_chunk_a_block(const char* from, char* to, size_t array_bytes) {
  move_chunk<Reads, Writes>(from, to, array_bytes, blockIdx.x);
}

// A grid that fits at once lands on the same SMs each time, so `shift` decides who reads what.
__global__ void read_in_turns(const char* from, u32 chunks, u32 shift) {
  for (u32 index = (blockIdx.x + shift) % gridDim.x; index < chunks; index += gridDim.x)
    move_chunk<1, false>(from, nullptr, 0, index);
}

// `sharers` neighbouring blocks, and so as many SMs, read each chunk.
__global__ void read_together(const char* from, u32 sharers) {
  move_chunk<1, false, true>(from, nullptr, 0, blockIdx.x / sharers);
}

static void add_footprint(Series& series, char* base, size_t bytes) {
  const int launches = std::clamp<int>(512 * MiB / bytes, 2, 24), resident = 4 * sm_count();
  const u32 chunks = bytes / chunk;
  const auto add = [&](const char* mode, double moved, auto launch) {
    series.add({mode, bytes / MiB}, gbs(moved, microseconds_per_launch(launches, launch)));
  };
  using Stream = cudaStream_t;
  add("read", bytes,
      [&](Stream s, int) { one_chunk_a_block<1, false><<<chunks, threads, 0, s>>>(base, nullptr, 0); });
  add("read_same_sm", bytes,
      [&](Stream s, int) { read_in_turns<<<resident, threads, 0, s>>>(base, chunks, 0); });
  add("read_other_sm", bytes,
      [&](Stream s, int i) { read_in_turns<<<resident, threads, 0, s>>>(base, chunks, 37 * i); });
  add("read_by_2", 2.0 * bytes,
      [&](Stream s, int) { read_together<<<2 * chunks, threads, 0, s>>>(base, 2); });
  add("read_by_8", 8.0 * bytes,
      [&](Stream s, int) { read_together<<<8 * chunks, threads, 0, s>>>(base, 8); });
  add("write", bytes,
      [&](Stream s, int) { one_chunk_a_block<0, true><<<chunks, threads, 0, s>>>(nullptr, base, 0); });
  add("update", 2.0 * bytes,
      [&](Stream s, int) { one_chunk_a_block<1, true><<<chunks, threads, 0, s>>>(base, base, 0); });
  add("copy", bytes, [&](Stream s, int) {
    one_chunk_a_block<1, true><<<chunks / 2, threads, 0, s>>>(base, base + bytes / 2, 0);
  });
  const size_t third = chunks / 3 * chunk;
  add("triad", 3.0 * third, [&](Stream s, int) {
    one_chunk_a_block<2, true><<<chunks / 3, threads, 0, s>>>(base, base + 2 * third, third);
  });
}

static void footprints() {
  Series series("footprint", "GB/s", {"mode", "footprint_mib"});
  const Buffer buffer(dram_bytes());
  size_t last = 0;
  for (const int percent : {8,  16, 24, 32,  40,  48,  56,  64,  68,  72,  76,  80,
                            84, 88, 96, 104, 112, 128, 144, 160, 200, 256, 320, 640}) {
    const size_t bytes = l2_bytes() * percent / 100 / MiB * MiB;
    if (bytes > last && bytes < buffer.bytes) add_footprint(series, buffer.data, bytes);
    last = bytes;
  }
  add_footprint(series, buffer.data, buffer.bytes);
}

int main() { return run_benchmarks({{"footprint", footprints}}); }
