#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "hwdb/database.hpp"
#include "jobs/program/l2_time.hpp"
#include "tests/catch.hpp"
#include "tests/measured_rows.hpp"
#include "tests/ptx_workload.hpp"

using namespace warpwise;

namespace {

constexpr double mebibyte = 1 << 20;

TouchedRange array_of(std::uint64_t number, std::uint64_t mebibytes, bool is_read) {
  return {{buffer_address(number), mebibytes << 20}, static_cast<double>(mebibytes << 20), is_read};
}

// Of a row of validation/chains/h200.csv.
std::vector<TouchedRange> ranges_of_step(const std::vector<std::string>& row) {
  const auto is = [&](std::string_view step) { return row[0].starts_with(step); };
  std::map<std::uint64_t, TouchedRange> arrays;
  const auto array = [&](std::size_t column) -> TouchedRange& {
    const AddressRange range{std::stoull(row[column]) << 10, std::stoull(row[1]) << 10};
    return arrays
        .try_emplace(range.address, TouchedRange{range, static_cast<double>(range.bytes), false, false})
        .first->second;
  };
  if (is("read") || is("clean") || is("copy") || is("add")) array(2).is_read = true;
  if (is("add")) array(3).is_read = true;
  if (is("fill") || is("dirty") || is("copy") || is("add")) array(4).is_written = true;
  std::vector<TouchedRange> touched;
  for (const auto& [address, range] : arrays) touched.push_back(range);
  return touched;
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace

TEST_CASE("chains of launches move the bytes and take the times that an H200 measured") {
  const Gpu gpu = load_gpu("h200");
  L2History l2(gpu);
  std::vector<double> time_errors, byte_errors;
  for (const std::vector<std::string>& row : measured_rows("chains/h200.csv")) {
    const bool starts = row[0] == "clean" || row[0] == "dirty";
    if (starts) l2 = L2History(gpu);
    if (row[0] == "clean") continue;
    const L2Use use = l2.use(ranges_of_step(row));
    if (starts || row[0] == "idle" || std::stod(row[5]) < 5) continue;
    time_errors.push_back(std::abs(streaming_us(use, gpu) / std::stod(row[5]) - 1));
    if (row.size() < 8 || row[6].empty()) continue;
    byte_errors.push_back((std::abs(use.missed_bytes - 1024 * std::stod(row[6])) +
                           std::abs(use.written_back_bytes - 1024 * std::stod(row[7]))) /
                          (use.read_bytes + use.written_bytes));
  }
  REQUIRE(time_errors.size() > 1800);
  REQUIRE(byte_errors.size() > 200);
  std::ranges::sort(time_errors);
  CHECK(mean_of(time_errors) < 0.046);
  CHECK(time_errors[time_errors.size() * 9 / 10] < 0.1);
  CHECK(mean_of(byte_errors) < 0.06);
}

TEST_CASE("L2 keeps dirty lines until later traffic has them written back") {
  L2History l2(load_gpu("h200"));
  SECTION("lines that are written again are not written back") {
    l2.use({array_of(0, 16, false)});
    CHECK(l2.use({array_of(0, 16, false)}).written_back_bytes == 0);
  }
  SECTION("a read as large as L2 leaves some of them, and no clean line") {
    l2.use({array_of(0, 20, false)});
    l2.use({array_of(1, 2, false), array_of(2, 2, true)});
    l2.use({array_of(3, 48, true)});
    CHECK(l2.use({array_of(1, 2, true)}).missed_bytes == 0);
    CHECK(l2.use({array_of(2, 2, true)}).missed_bytes == Approx(2 * mebibyte));
  }
  SECTION("each is written back once") {
    double bytes = l2.use({array_of(0, 128, false)}).written_back_bytes;
    const double by_small = l2.use({array_of(1, 1, true)}).written_back_bytes;
    CHECK(by_small < mebibyte);
    bytes += by_small + l2.use({array_of(2, 256, true)}).written_back_bytes;
    CHECK(bytes == Approx(128 * mebibyte));
  }
}

// The lone times are an H200's, of column sums that wait for each load.
TEST_CASE("a launch that memory does not limit lies between its cold and its warm time") {
  const Gpu gpu = load_gpu("h200");
  const TimeByL2 by_l2({array_of(0, 2, true)}, {30.9}, {12.2}, gpu);
  const auto time_us = [&](double missed) {
    return by_l2.time_us({2 * mebibyte, 0, missed * mebibyte}, gpu);
  };
  CHECK(time_us(2) == Approx(30.9));
  CHECK(time_us(1) == Approx((30.9 + 12.2) / 2).epsilon(0.01));
  CHECK(time_us(0) == Approx(12.2));
  CHECK(by_l2.memory_share({2 * mebibyte, 0, 2 * mebibyte}, gpu) < 0.01);
  const TimeByL2 streaming({array_of(0, 96, true)}, {22.7}, {22.7}, gpu);
  CHECK(streaming.memory_share({96 * mebibyte, 0, 96 * mebibyte}, gpu) > 0.9);
  L2History l2(gpu);
  l2.use({array_of(0, 2, false)});
  CHECK(by_l2.time_us(l2.use({array_of(0, 2, true)}), gpu) == Approx(16.4).epsilon(0.1));
}

TEST_CASE("neighbouring arrays in one allocation keep ranges of their own") {
  constexpr std::uint64_t bytes = 4 << 20;
  const std::string copy = testing::load_from("%i") + "st.global.u32 [%d8+4194304], %r9;\n";
  const Workload workload = testing::workload_with(copy, testing::launch_with(4096, 256, 0));
  const std::vector<std::uint64_t> starts{buffer_address(0), buffer_address(0) + bytes};
  const std::vector<TouchedRange> touched = touched_ranges(workload, starts, 4);
  REQUIRE(touched.size() == 2);
  for (const bool is_output : {false, true}) {
    const TouchedRange& each = touched[is_output ? 1 : 0];
    CHECK(each.range == AddressRange{starts[is_output ? 1 : 0], bytes});
    CHECK(each.bytes == Approx(bytes).epsilon(0.02));
    CHECK(each.is_read != is_output);
    CHECK(each.is_written == is_output);
  }
}
