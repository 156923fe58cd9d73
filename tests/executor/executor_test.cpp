#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "ir/float_bits.hpp"
#include "tests/catch.hpp"
#include "tests/ptx_workload.hpp"

namespace warpwise::testing {
namespace {

bool assumes(const Workload& workload, const std::string& words) {
  return std::ranges::any_of(workload.assumptions,
                             [&](const std::string& text) { return text.find(words) != std::string::npos; });
}

std::size_t stored_events(const Workload& workload) {
  return workload.samples[0].trace.warps[0].events.size();
}

TEST_CASE("nested loops are skipped, and expand to the addresses that running them gives") {
  std::mt19937 random(1);
  for (int round = 0; round < 12; ++round) {
    const std::uint32_t outer = 1 + random() % 90, inner = 1 + random() % 200,
                        pitch = 32 * (1 + random() % 50);
    const std::string body = "mul.lo.u32 %r4, %r2, " + std::to_string(pitch) +
                             "; mad.lo.u32 %r4, %r3, 64, %r4; add.u32 %r4, %r4, %t;" + store_at("%r4");
    const Workload workload =
        workload_with(loop("%r2", "%n", loop("%r3", std::to_string(inner), body)), launch_with(1, 32, outer));
    std::vector<std::uint64_t> expected, seen;
    for (std::uint64_t row = 0; row < outer; ++row) {
      for (std::uint64_t column = 0; column < inner; ++column)
        expected.push_back(4 * (row * pitch + column * 64));
    }
    for (const Event& store : stores_of(workload, 0)) seen.push_back(store.address);
    CHECK(seen == expected);
    CHECK(workload.counters.global_store_sectors == 4.0 * outer * inner);
    CHECK(stored_events(workload) < 400);
  }
}

TEST_CASE("a billion iterations are counted exactly from a handful") {
  const Workload workload =
      workload_with(loop("%r2", "%n", store_at("%t")), launch_with(1, 32, 1'000'000'007));
  CHECK(workload.counters.global_store_requests == 1'000'000'007);
  CHECK(stored_events(workload) < 100);
}

TEST_CASE("lanes leave a skipped loop at their own trip counts") {
  const Workload workload = workload_with("mad.lo.u32 %r3, %t, 100, 50;" + loop("%r2", "%r3", store_at("%t")),
                                          launch_with(1, 32, 0));
  std::uint64_t lanes = 0;
  for (const Event& store : stores_of(workload, 0)) lanes += std::popcount(store.lanes);
  CHECK(lanes == 100 * 31 * 32 / 2 + 50 * 32);
}

TEST_CASE("work done every seventh iteration is not skipped away") {
  const std::string body =
      "rem.u32 %r3, %r2, 7; setp.ne.u32 %p0, %r3, 6; @%p0 bra SKIP;" + store_at("%t") + "SKIP:\n";
  CHECK(workload_with(loop("%r2", "%n", body), launch_with(1, 32, 70'000)).counters.global_store_requests ==
        Approx(10'000).epsilon(0.03));
}

TEST_CASE("a triangular nest is extrapolated to its area") {
  const std::string row = "bar.sync 0; mov.u32 %r3, %t; setp.ge.u32 %p0, %r3, %r2; @%p0 bra NEXT; ROW:\n" +
                          store_at("%r3") +
                          "add.u32 %r3, %r3, 128; setp.lt.u32 %p1, %r3, %r2; @%p1 bra ROW; NEXT:\n";
  CHECK(workload_with(loop("%r2", "%n", row), launch_with(1, 128, 4000)).counters.global_store_requests ==
        Approx(4000.0 * 4000 / 2 / 32).epsilon(0.05));
}

TEST_CASE("lanes reconverge in every iteration, even past a break") {
  const std::string body =
      "and.b32 %r3, %t, 1; setp.eq.u32 %p0, %r3, 0; @%p0 bra JOIN; setp.eq.u32 %p1, %t, 1; @%p1 bra OUT; "
      "JOIN:\n" +
      store_at("%t");
  const std::vector<Event> stores =
      stores_of(workload_with(loop("%r2", "3", body) + "OUT:\n" + store_at("%t"), launch_with(1, 32, 0)), 0);
  REQUIRE(stores.size() == 4);
  CHECK(stores[2].lanes == ~LaneMask{2});
  CHECK(stores[3].lanes == ~LaneMask{0});
}

TEST_CASE("a value passes between warps through shared memory and a barrier") {
  const std::string body =
      "setp.eq.u32 %p0, %t, 63; @%p0 st.shared.u32 [tile], %n; bar.sync 0; ld.shared.u32 %r2, [tile];" +
      store_at("%r2");
  const Workload workload = workload_with(body, launch_with(1, 64, 1234));
  CHECK(stores_of(workload, 0).at(0).address == 4 * 1234);
  CHECK_FALSE(workload.rests_on_unknown_data);
}

TEST_CASE("an index buffer is followed if given, and is a stated assumption if not") {
  const std::string body = load_from("%i") + store_at("%r9");
  std::vector<std::uint32_t> indices(32);
  std::iota(indices.begin(), indices.end(), 64);
  const Workload known = workload_with(body, launch_with(1, 32, 0, indices));
  CHECK(known.counters.global_store_sectors == 4);
  CHECK_FALSE(known.rests_on_unknown_data);
  const Workload unknown = workload_with(body, launch_with(1, 32, 0));
  CHECK(unknown.counters.global_store_sectors == 32);
  CHECK(unknown.rests_on_unknown_data);
  CHECK(assumes(unknown, "depend on unknown data"));
}

TEST_CASE("a loop that ends on unknown data runs the stated number of times") {
  Launch launch = launch_with(1, 32, 0);
  launch.unknown_trips = 5;
  const Workload workload = workload_with(load_from("%i") + loop("%r2", "%r9", store_at("%t")), launch);
  CHECK(workload.counters.global_store_requests == 5);
  CHECK(assumes(workload, "at most 5 times"));
}

TEST_CASE("a spin ends although its first test is known") {
  const Workload workload = workload_with(
      "mov.u32 %r9, %n;\nL: setp.eq.u32 %p0, %r9, 7; @%p0 bra END; ld.volatile.global.u32 %r9, [%in]; bra "
      "L;\nEND:" +
          store_at("%t"),
      launch_with(1, 32, 0));
  CHECK(workload.counters.global_store_requests == 1);
  CHECK(assumes(workload, "wait for other blocks"));
}

TEST_CASE("a branch share decides a branch on unknown data") {
  const auto program =
      program_with(load_from("%i") + "setp.eq.u32 %p0, %r9, 7; @%p0 bra END;\n" + store_at("%i") + "END:");
  const auto branch = std::ranges::find_if(program->instructions,
                                           [](const Instruction& each) { return each.guard != no_slot; });
  Launch launch = launch_with(1, 1024, 0);
  launch.branch_shares[line_of(*branch)] = 0.75;
  const Workload workload = make_workload(program, launch, hopper());
  double lanes = 0;
  for (std::size_t warp = 0; warp < 32; ++warp) {
    for (const Event& store : stores_of(workload, 0, warp)) lanes += std::popcount(store.lanes);
  }
  CHECK(lanes == Approx(256).epsilon(0.15));
}

TEST_CASE("a loop that never ends is cut off, with its line") {
  CHECK_THROWS_WITH(
      workload_with(
          "mov.u32 %r2, 0;\nL: add.u32 %r2, %r2, 1; add.u32 %r3, %r2, 1; add.u32 %r4, %r3, 1; bra L;",
          launch_with(1, 32, 0)),
      ContainsSubstring("test.ptx:10") && ContainsSubstring("does not seem to end"));
}

TEST_CASE("addresses that wrap stay within a table's length of it") {
  const std::string wrapped = "mad.lo.u32 %r3, %r2, 32, %t; and.b32 %r3, %r3, 16383;" + store_at("%r3");
  const Workload workload = workload_with(loop("%r2", "%n", wrapped), launch_with(1, 32, 100'000));
  const std::vector<Event> stores = stores_of(workload, 0);
  CHECK(stores.size() == 100'000);
  std::set<std::uint64_t> places;
  for (const Event& store : stores) places.insert(store.address % 65536);
  CHECK(places.size() == 512);
  CHECK(std::ranges::max(stores, {}, &Event::address).address < 2 * 65536);
  CHECK(stored_events(workload) < 200);
}

TEST_CASE("a remainder that falls is not extrapolated below zero") {
  const std::string body =
      "mul.lo.u32 %r3, %r2, 999; rem.u32 %r3, %r3, 1000; shl.b32 %r3, %r3, 5;" + store_at("%r3");
  std::vector<std::uint64_t> expected, seen;
  for (std::uint64_t turn = 0; turn < 5000; ++turn) expected.push_back(turn * 999 % 1000 * 128);
  for (const Event& store : stores_of(workload_with(loop("%r2", "%n", body), launch_with(1, 32, 5000)), 0))
    seen.push_back(store.address);
  CHECK(seen == expected);
}

TEST_CASE("a search through given data ends where the data says") {
  std::vector<std::uint32_t> haystack(4000);
  haystack[300] = 1;
  const std::string body = load_from("%r2") + "setp.ne.u32 %p0, %r9, 0; @%p0 bra FOUND;" + store_at("%t");
  const Workload workload =
      workload_with(loop("%r2", "%n", body) + "FOUND:", launch_with(1, 32, 4000, haystack));
  CHECK(workload.counters.global_store_requests == 300);
}

TEST_CASE("a loop that a float counts is skipped, with the trips that rounding gives it") {
  std::uint64_t trips = 0;
  for (float time = 0; time < 5000; time += 0.001F) ++trips;
  const Workload workload =
      workload_with("mov.f32 %f0, 0f00000000; L:" + store_at("%t") +
                        "add.f32 %f0, %f0, 0f3A83126F; setp.lt.f32 %p0, %f0, 0f459C4000; @%p0 bra L;",
                    launch_with(1, 32, 0));
  CHECK(workload.counters.global_store_requests == trips);
  CHECK(stored_events(workload) < 3000);
}

TEST_CASE("a table of indices in shared memory is filled whole") {
  const std::string fill =
      "mad.lo.u32 %r3, %r2, 32, %t; mov.u32 %r4, tile; mad.lo.u32 %r4, %r3, 4, %r4; st.shared.u32 [%r4], "
      "%r3;";
  const Workload workload = workload_with(
      loop("%r2", "128", fill) + "bar.sync 0; ld.shared.u32 %r5, [tile+8000];" + store_at("%r5"),
      launch_with(1, 32, 0));
  CHECK(stores_of(workload, 0).at(0).address == 8000);
  CHECK_FALSE(workload.rests_on_unknown_data);
}

TEST_CASE("a barrier reduces a predicate over the whole block") {
  const std::string count = "setp.lt.u32 %p0, %t, 70; barrier.red.popc.u32 %r2, 0, %p0;" + store_at("%r2");
  CHECK(stores_of(workload_with(count, launch_with(1, 128, 0)), 0).at(0).address == 4 * 70);
  CHECK_FALSE(workload_with(count, launch_with(1, 128, 0)).rests_on_unknown_data);
  const std::string some_leave = "setp.ge.u32 %p1, %t, 96; @%p1 bra END;" + count + "END:";
  CHECK(workload_with(some_leave, launch_with(1, 128, 0)).rests_on_unknown_data);
  // Every warp goes round for as long as the last thread asks it to.
  const std::string converge =
      "mov.u32 %r2, 0; L:" + store_at("%t") +
      "add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, %t; barrier.red.or.pred %p1, 0, %p0; @%p1 bra L;";
  CHECK(workload_with(converge, launch_with(1, 128, 0)).counters.global_store_requests == 4 * 127);
}

TEST_CASE("unknown pointers are aligned, and unknown counters small") {
  const std::string through =
      "ld.global.u64 %d1, [%in]; mul.wide.u32 %d2, %t, 4; add.u64 %d1, %d1, %d2; st.global.u32 [%d1], %t;";
  CHECK(workload_with(through, launch_with(1, 32, 0)).counters.global_store_sectors == 4);
  const std::string append =
      "mul.wide.u32 %d1, %t, 4; add.u64 %d1, %d1, %in; atom.global.add.u32 %r2, [%d1], 1;"
      "setp.ge.u32 %p0, %r2, 100; @%p0 bra END;" +
      store_at("%t") + "END:";
  CHECK(stores_of(workload_with(append, launch_with(1, 32, 0)), 0).at(0).lanes == ~LaneMask{0});
}

TEST_CASE("stand-ins look like the type that the kernel uses them as") {
  const auto share_below_half = [](const std::string& test) {
    const std::string body = ".reg .b16 %h<2>; mul.wide.u32 %d1, %i, 8; add.u64 %d1, %d1, %in;" + test +
                             "@!%p0 bra END;" + store_at("%i") + "END:";
    double lanes = 0;
    const Workload workload = workload_with(body, launch_with(1, 1024, 0));
    for (std::size_t warp = 0; warp < 32; ++warp) {
      for (const Event& store : stores_of(workload, 0, warp)) lanes += std::popcount(store.lanes);
    }
    return lanes / 1024;
  };
  CHECK(share_below_half("ld.global.v2.b32 {%r2, %r3}, [%d1]; mov.b64 %d2, {%r2, %r3};"
                         "setp.lt.f64 %p0, %d2, 0d3FE0000000000000;") == Approx(0.5).margin(0.06));
  CHECK(share_below_half("ld.global.b32 %r2, [%d1]; mov.b32 {%h0, %h1}, %r2; cvt.f32.f16 %f0, %h1;"
                         "setp.lt.f32 %p0, %f0, 0f3F000000;") == Approx(0.5).margin(0.06));
}

TEST_CASE("an asynchronous copy fetches more sectors into rows that are not aligned to them") {
  const auto sectors = [](const std::string& pitch) {
    const std::string body =
        "shr.u32 %r2, %t, 2; and.b32 %r3, %t, 3; shl.b32 %r3, %r3, 4; mov.u32 %r4, tile; add.u32 %r4, %r4, "
        "%r3;"
        "mad.lo.u32 %r4, %r2, " +
        pitch +
        ", %r4; mul.wide.u32 %d1, %t, 16; add.u64 %d1, %d1, %in;"
        "cp.async.cg.shared.global [%r4], [%d1], 16;";
    return workload_with(body, launch_with(1, 32, 0)).counters.global_load_sectors;
  };
  CHECK(sectors("64") == 16);
  CHECK(sectors("80") == 20);  // as Nsight Compute counts for dense_int8
}

TEST_CASE("narrow floats round as IEEE 754 says") {
  for (std::uint64_t bits = 0; bits <= 0x7c00; ++bits) {
    if (float_to_bits(float_from_bits(bits, Type::F16), Type::F16) != bits) FAIL(bits);
  }
  CHECK(float_to_bits(2049, Type::F16) == 0x6800);  // a tie goes to even
  CHECK(float_to_bits(2049, Type::F16, Rounding::Up) == 0x6801);
  CHECK(float_to_bits(1e6, Type::F16) == 0x7c00);
  CHECK(float_to_bits(-1e6, Type::F16, Rounding::Zero) == 0xfbff);
  CHECK(float_to_bits(1.5, Type::Bf16) == 0x3fc0);
  CHECK(float_to_bits(16777217, Type::F32, Rounding::Up) == 0x4b800001);
}

}  // namespace
}  // namespace warpwise::testing
