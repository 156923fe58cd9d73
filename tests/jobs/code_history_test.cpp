#include "jobs/program/code_history.hpp"

#include "hwdb/database.hpp"
#include "tests/catch.hpp"

using namespace warpwise;

TEST_CASE("a kernel's code is found where the launches since its last one left it") {
  CodeHistory history(load_gpu("h200"));
  const CodeFetch large{.bytes = 80 << 10, .from_l2_us = 1, .from_dram_us = 3};
  CHECK(history.fetch_us(1, large) == 3);
  CHECK(history.fetch_us(1, large) == 0);
  SECTION("small kernels and data leave it in the instruction caches") {
    for (int launch = 0; launch < 100; ++launch) history.fetch_us(2, {.bytes = 8 << 10});
    history.use_data(0, 1 << 30);
    CHECK(history.fetch_us(1, large) == 0);
  }
  SECTION("other code pushes it out to L2, however often the same data is used") {
    history.fetch_us(2, large);
    for (int launch = 0; launch < 100; ++launch) history.use_data(0, 16 << 20);
    CHECK(history.fetch_us(1, large) == 1);
  }
  SECTION("other code and much data push it out to DRAM") {
    history.fetch_us(2, large);
    history.use_data(0, 1 << 30);
    CHECK(history.fetch_us(1, large) == 3);
  }
}
