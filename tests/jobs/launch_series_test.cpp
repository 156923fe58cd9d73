#include "jobs/program/launch_series.hpp"

#include <cmath>
#include <functional>

#include "tests/catch.hpp"

namespace warpwise {
namespace {

struct SeriesScore {
  std::size_t predicted = 0;
  double worst_error = 0;
  bool has_two_sources = true;
};

// The launches come `batch` at a time. A program that reads its timer after each one gives batches of 1.
SeriesScore score_series(
    std::size_t count, std::size_t batch, const std::function<double(std::size_t)>& time_of,
    const std::function<std::uint64_t(std::size_t)>& blocks_of = [](std::size_t) { return 100; }) {
  LaunchSeries series;
  SeriesScore score;
  while (series.size() < count) {
    for (std::size_t added = 0; added < batch; ++added) series.add(blocks_of(series.size()), 256);
    for (auto wanted = series.wanted(); !wanted.empty(); wanted = series.wanted()) {
      for (const std::size_t launch : wanted) series.set_time(launch, time_of(launch));
      score.predicted += wanted.size();
    }
  }
  for (std::size_t launch = 0; launch < count; ++launch) {
    const double taken = time_of(series.source_of(launch).value());
    if (series.source_of(launch) != launch) {
      const std::size_t second = series.second_source_of(launch);
      score.has_two_sources &= series.source_of(second) == second && series.source_of(launch) != second;
    }
    score.worst_error = std::max(score.worst_error, std::abs(taken / time_of(launch) - 1));
  }
  return score;
}

TEST_CASE("a smooth series of launches is predicted at few of them") {
  const auto shrinking = [](std::size_t row) {
    return 3 + std::pow(8192 - static_cast<double>(row), 2) / 1e5;
  };
  const SeriesScore score = score_series(8192, 8192, shrinking);
  CHECK(score.predicted < 450);
  CHECK(score.worst_error < 0.05);
  CHECK(score.has_two_sources);
  CHECK(score_series(8192, 1, [](std::size_t) { return 20.0; }).predicted == 128 + 6 * 16);
}

TEST_CASE("a step in a series is found at its place") {
  const SeriesScore score = score_series(4000, 4000, [](std::size_t at) { return at < 2345 ? 10.0 : 30.0; });
  CHECK(score.predicted < 250);
  CHECK(score.worst_error == 0);
}

TEST_CASE("every launch of a short or ragged series is predicted") {
  const std::size_t batch = GENERATE(1, 1000);
  CHECK(score_series(128, 1, [](std::size_t) { return 5.0; }).predicted == 128);
  CHECK(score_series(1000, batch, [](std::size_t at) { return at % 100 == 50 ? 90.0 : 5.0; }).predicted ==
        1000);
}

TEST_CASE("a launch of an unusual grid does not take its neighbours' time") {
  const std::size_t batch = GENERATE(1, 1000);
  const auto blocks_of = [](std::size_t at) -> std::uint64_t { return at == 777 ? 5000 : 100; };
  const auto time_of = [&](std::size_t at) { return static_cast<double>(blocks_of(at)); };
  CHECK(score_series(1000, batch, time_of, blocks_of).worst_error == 0);
}

}  // namespace
}  // namespace warpwise
