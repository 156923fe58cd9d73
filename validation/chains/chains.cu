// Runs a list of streaming launches in a row, and prints the median time that CUPTI gives for each.
//
//   chains LIST PASSES
//
// A line of LIST is `STEP KIB FIRST SECOND TO`, with the three arrays as offsets in KiB. See measure.py.
#include <cupti_activity.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

constexpr int threads = 128;
constexpr size_t pool_bytes = size_t{3} << 30;

template <int Reads, bool Writes, int Words>
__device__ void move_chunk(const uint4* first, const uint4* second, uint4* to) {
  const size_t at = size_t{blockIdx.x} * threads * Words + threadIdx.x;
  uint4 words[Words];
  for (int i = 0; i < Words; ++i) {
    const unsigned hash = (at + i) * 2654435761U;
    words[i] = Reads > 0 ? first[at + i * threads] : uint4{hash, ~hash, hash * 3, hash * 5};
    if (Reads < 2) continue;
    const uint4 more = second[at + i * threads];
    words[i] = {words[i].x + more.x, words[i].y + more.y, words[i].z + more.z, words[i].w + more.w};
  }
  unsigned all = 0;
  for (int i = 0; i < Words; ++i) {
    if (Writes) to[at + i * threads] = {words[i].x + 1, words[i].y + 1, words[i].z + 1, words[i].w + 1};
    all ^= words[i].x ^ words[i].y ^ words[i].z ^ words[i].w;
  }
  if (!Writes && all == 0x12345678 && words[0].x == 1) to[at].x = all;
}

template <int Reads, bool Writes, int Words>
__global__ void step(const uint4* first, const uint4* second, uint4* to) {
  move_chunk<Reads, Writes, Words>(first, second, to);
}

template <bool Writes>
__global__ void flush(const uint4* first, const uint4* second, uint4* to) {
  move_chunk<Writes ? 0 : 1, Writes, 4>(first, second, to);
}

__global__ void idle(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

struct Line {
  std::string step;
  size_t kib, first, second, to;
};

static std::vector<std::pair<uint64_t, uint64_t>> spans;

static void give_buffer(uint8_t** buffer, size_t* bytes, size_t* most_records) {
  *buffer = static_cast<uint8_t*>(std::aligned_alloc(8, *bytes = 32 << 20));
  *most_records = 0;
}

static void take_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t filled) {
  for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, filled, &record) == 0;) {
    const auto* kernel = reinterpret_cast<CUpti_ActivityKernel9*>(record);
    spans.emplace_back(kernel->start, kernel->end);
  }
  std::free(buffer);
}

static void launch(const Line& line, uint4* pool) {
  const auto run = [&](auto kernel, size_t block_kib) {
    kernel<<<line.kib / block_kib, threads>>>(pool + line.first * 64, pool + line.second * 64,
                                              pool + line.to * 64);
  };
  const std::string& name = line.step;
  if (name == "read") run(step<1, false, 4>, 8);
  if (name == "fill") run(step<0, true, 4>, 8);
  if (name == "copy") run(step<1, true, 4>, 8);
  if (name == "add") run(step<2, true, 4>, 8);
  if (name == "fill2") run(step<0, true, 2>, 4);
  if (name == "copy2") run(step<1, true, 2>, 4);
  if (name == "add2") run(step<2, true, 2>, 4);
  if (name == "clean") run(flush<false>, 8);
  if (name == "dirty") run(flush<true>, 8);
  if (name == "idle") idle<<<1, 1>>>(line.kib * 2000);
}

int main(int, char** arguments) {
  const int passes = std::atoi(arguments[2]);  // 0: one pass, for a profiler to time
  std::vector<Line> lines;
  std::ifstream list(arguments[1]);
  for (Line line; list >> line.step >> line.kib >> line.first >> line.second >> line.to;)
    lines.push_back(line);
  uint4* pool = nullptr;
  cudaMalloc(&pool, pool_bytes);
  flush<true><<<pool_bytes / 8192, threads>>>(pool, pool, pool);
  cudaDeviceSynchronize();
  if (passes > 0) {
    cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  }
  for (int pass = 0; pass < std::max(1, passes); ++pass) {
    for (const Line& line : lines) launch(line, pool);
  }
  cudaDeviceSynchronize();
  if (passes == 0) return 0;
  cuptiActivityFlushAll(1);
  if (cudaGetLastError() != cudaSuccess || spans.size() != passes * lines.size()) return 1;
  std::sort(spans.begin(), spans.end());
  for (size_t at = 0; at < lines.size(); ++at) {
    std::vector<uint64_t> times;
    for (size_t each = at; each < spans.size(); each += lines.size())
      times.push_back(spans[each].second - spans[each].first);
    std::sort(times.begin(), times.end());
    std::printf("%.2f\n", times[passes / 2] / 1e3);
  }
}
