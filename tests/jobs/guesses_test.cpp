#include "jobs/predict/guesses.hpp"

#include "model/predict.hpp"
#include "tests/catch.hpp"
#include "tests/ptx_workload.hpp"

namespace warpwise::testing {
namespace {

TEST_CASE("loops within loops on unknown data are cut off, and leave a wide range") {
  std::string body = "add.u32 %r2, %r2, 1;" + load_from("%r2");
  for (const std::string label : {"A", "B", "C", "D", "E", "F"}) {
    body = label + ": " + body + "add.u32 %r2, %r2, 1;" + load_from("%r2") +
           "and.b32 %r9, %r9, 15; setp.eq.u32 %p0, %r9, 0; @%p0 bra " + label + ";\n";
  }
  const Workload workload = workload_with("mov.u32 %r2, 0;" + body + store_at("%r2"), launch_with(1, 32, 0));
  const Residency residency{.blocks_per_sm = 1};
  Prediction prediction = predict_workload(workload, hopper(), residency, CacheState::Warm);
  const double top_us = prediction.time_high_us;
  widen_for_guesses(workload, hopper(), residency, CacheState::Warm, prediction);
  CHECK(prediction.time_high_us > 1000 * top_us);
}

}  // namespace
}  // namespace warpwise::testing
