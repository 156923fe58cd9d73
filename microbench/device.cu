// Describes the GPU as JSON; with an argument, prints only the target to compile for.
#include "harness.cuh"

__global__ void spin(long long cycles) {
  const Stopwatch watch;
  for (const long long end = clock64() + cycles; clock64() < end;) {
  }
  watch.stop(0);
}

static void describe() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  int driver = 0;
  check(cudaDriverGetVersion(&driver));
  const Reading clock = repeat([] {
    spin<<<1, 32>>>(20'000'000);
    const Lap lap = read_lap();
    return 1000.0 * lap.cycles / lap.nanoseconds;
  });
  std::printf(
      "{\"name\":\"%s\",\"compute_capability\":\"%d.%d\",\"sm_count\":%d,\"boost_mhz\":%d,\"measured_mhz\":%."
      "1f,"
      "\"measured_mhz_spread\":%.3f,\"memory_mhz\":%d,\"bus_bits\":%d,\"l2_bytes\":%d,\"memory_bytes\":%zu,"
      "\"integrated\":%s,\"cuda_driver\":%d,\"cuda_runtime\":%d}",
      properties.name, properties.major, properties.minor, sm_count(), attribute(cudaDevAttrClockRate) / 1000,
      clock.value, clock.spread, attribute(cudaDevAttrMemoryClockRate) / 1000, properties.memoryBusWidth,
      properties.l2CacheSize, properties.totalGlobalMem, properties.integrated ? "true" : "false", driver,
      CUDART_VERSION);
}

int main(int argc, char**) {
  try {
    if (capability() < 75) throw std::runtime_error("the benchmarks need compute capability 7.5 or later");
    if (argc == 1) {
      describe();
    } else {
      std::printf("%d%s\n", capability(), capability() == 90 ? "a" : "");  // wgmma needs sm_90a
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "microbench: %s\n", error.what());
    return 2;
  }
}
