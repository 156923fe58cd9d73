// A million occupancy points, against NVIDIA's header in the same run where the build has found it.
#include "occupancy/occupancy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "hwdb/database.hpp"
#ifdef WARPWISE_HAS_CUDA_OCCUPANCY
#include "tests/occupancy/reference.hpp"
#endif

namespace {

// The best of five passes.
template <class Blocks>
double time_points_ms(const char* name, Blocks blocks_of) {
  double best_ms = 1e9;
  std::uint64_t sum = 0;
  for (int pass = 0; pass < 5; ++pass) {
    const auto start = std::chrono::steady_clock::now();
    for (std::uint32_t i = 0; i < 1'000'000; ++i)
      sum += blocks_of({32 + i % 32 * 32, 16 + i % 113, i % 49'153});
    best_ms = std::min(
        best_ms, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  fmt::print("{:18} {:6.1f} ms (sum of blocks {})\n", name, best_ms, sum);
  return best_ms;
}

}  // namespace

int main() {
  using namespace warpwise;
  const Gpu gpu = load_gpu("h100-sxm");
  [[maybe_unused]] const double ours_ms = time_points_ms(
      "warpwise", [&](const BlockResources& block) { return compute_occupancy(gpu, block).blocks_per_sm; });
#ifdef WARPWISE_HAS_CUDA_OCCUPANCY
  const cudaOccDeviceProp device = reference_device(gpu);
  const double theirs_ms = time_points_ms("cuda_occupancy.h", [&](const BlockResources& block) {
    return reference_occupancy(device, block).activeBlocksPerMultiprocessor;
  });
  fmt::print("ratio {:.2f}\n", ours_ms / theirs_ms);
#endif
}
