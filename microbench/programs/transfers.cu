// Copies between host and device, timed on the host from the first call to the end of the wait.
#include <chrono>
#include <cstring>

#include "harness.cuh"

constexpr size_t largest = 128 * MiB;

struct Pinned {
  char* data = nullptr;
  Pinned() {
    check(cudaMallocHost(&data, largest));
    std::memset(data, 0x5a, largest);
  }
  Pinned(const Pinned&) = delete;
  ~Pinned() { cudaFreeHost(data); }
};

template <class Enqueue>
Reading host_microseconds(Enqueue enqueue, int readings = 5) {
  return repeat(
      [&] {
        const auto start = std::chrono::steady_clock::now();
        enqueue();
        check(cudaDeviceSynchronize());
        return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
      },
      readings);
}

static void copy(void* to, const void* from, size_t bytes, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

static std::vector<cudaStream_t> make_streams(int count) {
  std::vector<cudaStream_t> streams(count);
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));
  return streams;
}

static void single_copies() {
  Series series("transfer.copy", "us", {"memory", "direction", "bytes"}),
      queued("transfer.queued", "us", {"direction", "copies", "bytes"});
  const Pinned up, down;
  std::vector<char> pageable(largest, 0x5a);
  const Buffer in(largest), out(largest);
  const auto streams = make_streams(2);
  for (size_t bytes = 512; bytes <= largest; bytes *= 4) {
    const int readings = bytes <= MiB ? 15 : 3;
    for (const auto& [memory, host] : {std::pair{"pinned", up.data}, {"pageable", pageable.data()}}) {
      series.add({memory, "to_device", bytes},
                 host_microseconds([&, from = host] { copy(in.data, from, bytes, streams[0]); }, readings));
      series.add({memory, "to_host", bytes},
                 host_microseconds([&, to = host] { copy(to, out.data, bytes, streams[0]); }, readings));
    }
    series.add({"pinned", "both", bytes}, host_microseconds(
                                              [&] {
                                                copy(in.data, up.data, bytes, streams[0]);
                                                copy(down.data, out.data, bytes, streams[1]);
                                              },
                                              readings));
  }
  constexpr size_t copies = 128;
  for (const size_t bytes : {4 * KiB, 256 * KiB}) {
    queued.add({"to_device", copies, bytes}, host_microseconds([&] {
                 for (size_t i = 0; i < copies; ++i)
                   copy(in.data + i * bytes, up.data + i * bytes, bytes, streams[0]);
               }));
    queued.add({"to_host", copies, bytes}, host_microseconds([&] {
                 for (size_t i = 0; i < copies; ++i)
                   copy(down.data + i * bytes, out.data + i * bytes, bytes, streams[0]);
               }));
  }
}

__global__ void transform(const float* in, float* out, int steps) {
  const size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = in[i];
#pragma unroll 16
  for (int step = 0; step < steps; ++step) x = fmaf(x, 0.999f, 0.001f);
  out[i] = x;
}

// Copy in, compute and copy out, chunk by chunk in four streams. Zero chunks is the kernel alone.
static void overlap() {
  Series series("transfer.overlap", "us", {"bytes", "steps", "chunks"});
  const Pinned up, down;
  const Buffer in(largest), out(largest);
  const auto streams = make_streams(4);
  const auto compute = [&](size_t at, size_t bytes, int steps, cudaStream_t stream) {
    transform<<<bytes / 4 / 256, 256, 0, stream>>>(in.as<float>() + at / 4, out.as<float>() + at / 4, steps);
  };
  for (const size_t bytes : {4 * MiB, 64 * MiB}) {
    for (const int steps : {256, 2048, 6144}) {
      series.add({bytes, steps, 0}, host_microseconds([&] { compute(0, bytes, steps, streams[0]); }, 3));
      for (const size_t chunks : {1, 2, 4, 8, 16, 64}) {
        const size_t part = bytes / chunks;
        series.add({bytes, steps, chunks}, host_microseconds(
                                               [&] {
                                                 for (size_t i = 0; i < chunks; ++i) {
                                                   const cudaStream_t stream = streams[i % streams.size()];
                                                   copy(in.data + i * part, up.data + i * part, part, stream);
                                                   compute(i * part, part, steps, stream);
                                                   copy(down.data + i * part, out.data + i * part, part,
                                                        stream);
                                                 }
                                               },
                                               3));
      }
    }
  }
}

int main() { return run_benchmarks({{"transfer.copy", single_copies}, {"transfer.overlap", overlap}}); }
