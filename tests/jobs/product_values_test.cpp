#include "jobs/run/product_values.hpp"

#include <vector>

#include "tests/catch.hpp"

namespace warpwise {
namespace {

TEST_CASE("a product that the cores share has every panel once") {
  constexpr std::size_t m = 259, n = 131, k = 133;  // no side is a multiple of a panel's, or even
  std::vector<double> a(m * k), b(k * n), sums(m * n, 1), expected = sums;
  for (std::size_t at = 0; at < a.size(); ++at) a[at] = static_cast<double>(at % 17);
  for (std::size_t at = 0; at < b.size(); ++at) b[at] = static_cast<double>(at % 13);
  for (std::size_t at = 0; at < expected.size(); ++at) {
    for (std::size_t inner = 0; inner < k; ++inner)
      expected[at] -= a[inner * m + at % m] * b[at / m * k + inner];
  }
  const standin::RealProduct product{sums.data(), a.data(), b.data(), -1, m, n, k};
  CHECK(standin::add_product(product, [] { return false; }));
  CHECK((sums == expected));
  CHECK(!standin::add_product(product, [] { return true; }));
}

}  // namespace
}  // namespace warpwise
