#include "jobs/program/profiled_time.hpp"

#include "hwdb/database.hpp"
#include "tests/catch.hpp"

using namespace warpwise;

// The first times are the model's, and those expected are from recordings of PyTorch and CuPy on an H200.
TEST_CASE("a profiler lists a tiny kernel as shorter than its period in a graph") {
  const Gpu gpu = load_gpu("h200");
  CHECK(profiled_us(1.08, 1, gpu) == Approx(0.75).epsilon(0.1));
  CHECK(profiled_us(1.39, 36, gpu) == Approx(1.09).epsilon(0.1));
  CHECK(profiled_us(2.66, 2304, gpu) == Approx(2.66).epsilon(0.02));
  CHECK(profiled_us(0, 1, gpu) == 0);
}
