// Accesses that do not fill their lines: at random, at a stride, and down the columns of a matrix.
#include "words.cuh"

constexpr int threads = 256, per_thread = 8;

// Groups of lanes take `piece` aligned bytes each, from anywhere in a table of `pieces` of them.
template <bool Stores, int Bytes>
__global__ void at_random(char* table, u32 pieces, u32 piece, u32 seed) {
  const u32 thread = blockIdx.x * threads + threadIdx.x, group = thread >> (31 - __clz(piece / Bytes));
  const Word<Bytes> noise = random_word<Bytes>(thread);
  u32 all = 0;
#pragma unroll
  for (int i = 0; i < per_thread; ++i) {
    char* address = table + __umulhi(scramble(group * per_thread + i + seed), pieces) * piece +
                    (thread * Bytes & (piece - 1));
    if (Stores) store(address, noise);
    if (!Stores) all ^= fold(load<Bytes>(address));
  }
  keep(all);
}

template <bool Stores, int Bytes>
Reading random_pieces_per_ns(char* table, size_t table_bytes, u32 piece) {
  constexpr u32 accesses = 4 << 20;
  const u32 blocks = accesses / (threads * per_thread) * (piece / Bytes);
  return 1e-3 * accesses / microseconds_per_launch(3, [&](cudaStream_t stream, int index) {
           at_random<Stores, Bytes>
               <<<blocks, threads, 0, stream>>>(table, table_bytes / piece, piece, index * accesses);
         });
}

template <bool Stores>
void add_random(Series& series, const char* mode, const Buffer& buffer) {
  std::vector<size_t> sizes{64 * KiB, 256 * KiB, MiB};
  for (const int percent : {8, 16, 32, 48, 64, 80, 100, 128, 200, 512}) {
    const size_t bytes = l2_bytes() * percent / 100 / MiB * MiB;
    if (bytes > sizes.back() && bytes < buffer.bytes) sizes.push_back(bytes);
  }
  sizes.push_back(buffer.bytes);
  for (const size_t bytes : sizes) {
    series.add({mode, 4, bytes / KiB}, random_pieces_per_ns<Stores, 4>(buffer.data, bytes, 4));
    for (const u32 piece : {32, 64, 128})
      series.add({mode, piece, bytes / KiB}, random_pieces_per_ns<Stores, 16>(buffer.data, bytes, piece));
  }
}

static void random_accesses() {
  Series series("random", "1/ns", {"mode", "piece_bytes", "table_kib"});
  const Buffer buffer(dram_bytes() / 2);
  add_random<false>(series, "read", buffer);
  add_random<true>(series, "write", buffer);
}

// Access i is to row i % rows and column i / rows, for a power of two of rows.
template <bool Stores>
__global__ void down_columns(char* base, u32 row_bits, u32 pitch, u32 column_bytes, u32 column_mask) {
  u32 all = 0;
#pragma unroll
  for (int i = 0; i < per_thread; ++i) {
    const u32 index = (blockIdx.x * per_thread + i) * threads + threadIdx.x;
    char* address =
        base + (index & ((1u << row_bits) - 1)) * pitch + (index >> row_bits & column_mask) * column_bytes;
    if (Stores) store(address, index);
    if (!Stores) all ^= load_past_l1<4>(address);
  }
  keep(all);
}

struct Columns {
  size_t rows, pitch, columns, column_bytes, accesses;
};

template <bool Stores>
Reading column_words_per_ns(char* base, const Columns& shape) {
  return 1e-3 * shape.accesses / microseconds_per_launch(2, [&](cudaStream_t stream, int) {
           down_columns<Stores><<<shape.accesses / (threads * per_thread), threads, 0, stream>>>(
               base, __builtin_ctzll(shape.rows), shape.pitch, shape.column_bytes, shape.columns - 1);
         });
}

// One word a stride. Passes after the first take the next line of each row, so no line is soon met again.
static void strides() {
  Series series("stride", "1/ns", {"level", "mode", "stride_bytes"});
  const Buffer buffer(dram_bytes());
  for (const bool dram : {false, true}) {
    const size_t bytes = dram ? buffer.bytes / 2 : l2_resident_bytes();
    for (const size_t stride :
         {8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 4224, 8192, 16384, 16512, 65536}) {
      const size_t row = floor_power_of_two(stride), rows = bytes / row,
                   columns = std::max<size_t>(1, row / 128);
      const Columns shape{rows, stride, columns, 128, dram ? std::min(rows * columns, 32 * MiB) : 8 * MiB};
      series.add({dram ? "dram" : "l2", "read", stride}, column_words_per_ns<false>(buffer.data, shape));
      series.add({dram ? "dram" : "l2", "write", stride}, column_words_per_ns<true>(buffer.data, shape));
    }
  }
}

// Every word of a square matrix, column by column: each sector is met eight times.
static void columns() {
  Series series("columns", "1/ns", {"mode", "side", "padding"});
  const Buffer buffer(512 * MiB);
  for (const size_t side : {1024, 2048, 4096, 8192}) {
    for (const size_t padding : {0, 32}) {
      const Columns shape{side, 4 * (side + padding), side, 4, side * side};
      series.add({"read", side, padding}, column_words_per_ns<false>(buffer.data, shape));
      series.add({"write", side, padding}, column_words_per_ns<true>(buffer.data, shape));
    }
  }
}

int main() {
  return run_benchmarks({{"random", random_accesses}, {"stride", strides}, {"columns", columns}});
}
