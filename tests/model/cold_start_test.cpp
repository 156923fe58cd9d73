#include "tests/catch.hpp"
#include "tests/model/predicted.hpp"

namespace warpwise::testing {
namespace {

// Runs a few instructions of every `step`, through `kibibytes` of machine code.
CodeFetch fetch_of(int kibibytes, int step) {
  std::string body = "setp.eq.u32 %p0, %n, 0;\n";
  for (int jump = 0; jump < 64 * kibibytes / step; ++jump) {
    const std::string label = "over" + std::to_string(jump);
    body += "@%p0 bra " + label + ";\n" + times(step - 1, "fma.rn.f32 %f0, %f0, %f1, %f1;\n") + label + ":\n";
  }
  Workload workload = workload_with(body + "st.global.f32 [%out], %f0;\n", launch_with(1, 32, 0));
  auto program = std::make_shared<Program>(*workload.program);
  program->level = Level::Sass;
  workload.program = program;
  return predict_workload(workload, hopper(), {1, 0, 0}, CacheState::Warm).code;
}

// The figures are those of the microbenchmark start.pass, with 8 instructions of each 64.
TEST_CASE("code past what a launch prefetches takes a round trip for each KiB that runs") {
  const double cycles_per_us = hopper().device.boost_clock_mhz;
  const CodeFetch prefetched = fetch_of(62, 64), larger = fetch_of(96, 64);
  CHECK(prefetched.from_dram_us == prefetched.from_l2_us);
  CHECK(prefetched.from_dram_us < 0.5);
  CHECK((larger.from_l2_us - prefetched.from_l2_us) * cycles_per_us == Approx(4 * 2400).epsilon(0.15));
  CHECK((larger.from_dram_us - prefetched.from_dram_us) * cycles_per_us == Approx(4 * 5500).epsilon(0.15));
  CHECK(fetch_of(96, 512).from_dram_us < larger.from_dram_us / 3);
}

}  // namespace
}  // namespace warpwise::testing
