// ask h100-sxm examples/saxpy.toml
#include <cstdio>
#include <warpwise/warpwise.hpp>

namespace ww = warpwise::v1;

int main(int count, char** words) {
  if (count != 3) return std::fputs("usage: ask GPU LAUNCH.toml\n", stderr), 2;
  try {
    std::printf("warpwise %s\n", ww::version().c_str());
    const ww::Occupancy fit = ww::occupancy(words[1], {256, 72});
    std::printf("256 threads of 72 registers: %u blocks an SM, limited by %s\n", fit.blocks_per_sm,
                fit.limiters.front().c_str());
    const ww::Prediction prediction = ww::predict(words[1], words[2]);
    if (!prediction.obstacle.empty())
      return std::printf("cannot launch: %s\n", prediction.obstacle.c_str()), 1;
    std::printf("%.1f us, bound by %s\n", prediction.time_us, prediction.bottleneck.c_str());
  } catch (const ww::Error& error) {
    return std::fprintf(stderr, "%s\n", error.what()), 2;
  }
}
