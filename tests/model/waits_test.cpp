// Waits that the microbenchmarks l1.after_miss, fence.crowded and launch.tail measured on an H200.
#include <fmt/core.h>

#include "tests/catch.hpp"
#include "tests/model/predicted.hpp"

namespace warpwise::testing {
namespace {

const Gpu& h200() {
  static const Gpu gpu = load_gpu("h200");
  return gpu;
}

// What one more iteration of `body` takes, in one block.
double cycles_a_round(const std::string& body, std::uint32_t threads) {
  const auto time_us = [&](std::uint32_t rounds) {
    return predicted(loop("%r2", "%n", body), launch_with(1, threads, rounds), 1, h200()).time_us;
  };
  return (time_us(200) - time_us(100)) / 100 * h200().device.boost_clock_mhz;
}

TEST_CASE("loads of lines that are on their way pass through L1 after those have come") {
  const auto round_of = [](int loads) {
    std::string body = "mad.lo.u32 %r3, %r2, 32, %t; mul.wide.u32 %d0, %r3, 128; add.u64 %d0, %d0, %in;\n";
    for (int i = 0; i < loads; ++i) body += fmt::format("ld.global.f32 %f{}, [%d0+{}];\n", i + 1, 4 * i);
    for (int i = 0; i < loads; ++i) body += fmt::format("add.f32 %f0, %f0, %f{};\n", i + 1);
    return cycles_a_round(body + "st.shared.f32 [tile], %f0;\n", 32);
  };
  CHECK(round_of(8) / round_of(1) == Approx(622.0 / 396).epsilon(0.15));
}

TEST_CASE("a fence after stores waits for another that is under way") {
  const std::string fence = "membar.gl; bar.sync 0;\n";
  CHECK(cycles_a_round(fence, 128) == Approx(299).epsilon(0.15));
  CHECK(cycles_a_round(store_at("%t") + fence, 128) == Approx(425).epsilon(0.2));
  CHECK(cycles_a_round(store_at("%t") + fence, 512) == Approx(714).epsilon(0.2));
}

TEST_CASE("an SM whose two blocks fill its schedulers takes the next ones in pairs") {
  std::string sums;
  for (int i = 0; i < 64; ++i) sums += fmt::format("fma.rn.f32 %f{0}, %f{0}, %f9, %f9;\n", i % 4);
  const std::string body = loop("%r2", "%n", sums) + "st.global.v4.f32 [%out], {%f0, %f1, %f2, %f3};\n";
  const auto time_us = [&](std::uint32_t blocks_on_sm) {
    return predicted(body, launch_with(132 * blocks_on_sm, 256, 100), 2, h200()).time_us;
  };
  CHECK(time_us(3) / time_us(2) == Approx(1.91).epsilon(0.1));
  CHECK(time_us(4) / time_us(2) == Approx(1.91).epsilon(0.1));
}

TEST_CASE("atomics of a wave take turns on its word, though later waves go to others") {
  const auto atomics_us = [](int blocks_a_word) {
    const std::string body = fmt::format(
        "setp.ne.u32 %p0, %t, 0; @%p0 ret; div.u32 %r2, %r0, {}; mul.wide.u32 %d0, %r2, 4096;"
        "add.u64 %d0, %d0, %out; red.global.add.f32 [%d0], %f0;\n",
        blocks_a_word);
    const std::vector<Bound> bounds = predicted(body, launch_with(1 << 18, 128, 0), 16, h200()).bounds;
    return std::ranges::find(bounds, "atomics", &Bound::name)->time_us;
  };
  CHECK(atomics_us(1 << 13) == Approx(atomics_us(1 << 18)));
  CHECK(atomics_us(16) < atomics_us(1 << 18) / 10);
}

}  // namespace
}  // namespace warpwise::testing
