#include "calibrate/least_squares.hpp"

#include <cmath>

#include "tests/catch.hpp"

namespace warpwise {

TEST_CASE("an exact line is recovered whatever the units") {
  std::vector<Equation> equations;
  for (const double bytes : {1e6, 1e8, 2e9}) equations.push_back({{1, bytes}, 1200 + bytes / 3000});
  const LinearSolution solution = solve_least_squares(equations);
  CHECK(solution.unknowns[0] == Approx(1200));
  CHECK(1 / solution.unknowns[1] == Approx(3000));
  CHECK(solution.free_directions.empty());
  for (const double residual : solution.residuals) CHECK(residual == Approx(0).margin(1e-9));
}

TEST_CASE("a mean has the textbook standard error, and it carries through a function") {
  const LinearSolution solution = solve_least_squares({{{1}, 9, 1}, {{1}, 10, 1}, {{1}, 11, 1}});
  CHECK(solution.unknowns[0] == Approx(10));
  CHECK(solution.residuals[0] == Approx(1));
  const double error = 1 / std::sqrt(3.0);
  CHECK(standard_error(solution, [](const Unknowns& x) { return x[0]; }).value() == Approx(error));
  CHECK(standard_error(solution, [](const Unknowns& x) { return 1 / x[0]; }).value() ==
        Approx(error / 100).epsilon(1e-3));
}

TEST_CASE("misses count as shares of what was observed") {
  // Minimises (x - 1)^2 + ((x - 100) / 100)^2.
  CHECK(solve_least_squares({{{1}, 1}, {{1}, 100}}).unknowns[0] == Approx(1.01 / 1.0001));
}

TEST_CASE("unknowns that always appear together are fixed only as a sum") {
  for (const std::vector<Equation>& equations :
       {std::vector<Equation>{{{1, 4}, 20}}, {{{1, 4}, 20}, {{1, 4}, 20}, {{2, 8}, 40}}}) {
    const LinearSolution solution = solve_least_squares(equations);
    CHECK_FALSE(standard_error(solution, [](const Unknowns& x) { return x[0]; }));
    CHECK_FALSE(standard_error(solution, [](const Unknowns& x) { return x[1]; }));
    CHECK(standard_error(solution, [](const Unknowns& x) { return x[0] + 4 * x[1]; }));
  }
}

}  // namespace warpwise
