#include "jobs/run/product_values.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "jobs/program/workers.hpp"

namespace warpwise::inline jobs::standin {
namespace {

constexpr std::size_t panel_side = 128;  // a panel of a stays in the cache

// Four columns of a at a time, which saves loads and stores of the sums.
void add_four_columns(double* sums, std::size_t rows, std::array<const double*, 4> a,
                      std::array<double, 4> factors) {
  using Two [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = double;
  const auto [a0, a1, a2, a3] = a;
  const auto [f0, f1, f2, f3] = factors;
  const auto two = [](const double* first) -> Two { return *reinterpret_cast<const Two*>(first); };
  std::size_t row = 0;
  for (; row + 2 <= rows; row += 2) {
    *reinterpret_cast<Two*>(sums + row) +=
        (f0 * two(a0 + row) + f1 * two(a1 + row)) + (f2 * two(a2 + row) + f3 * two(a3 + row));
  }
  if (row < rows) sums[row] += (f0 * a0[row] + f1 * a1[row]) + (f2 * a2[row] + f3 * a3[row]);
}

void add_to_panel(const RealProduct& product, std::size_t top, std::size_t first_column) {
  static constexpr std::array<double, panel_side> zeros{};  // past the last column of a
  const auto [sums, a, b, sign, m, n, k] = product;
  for (std::size_t left = 0; left < k; left += panel_side) {
    for (std::size_t column = first_column; column < std::min(first_column + panel_side, n); ++column) {
      for (std::size_t inner = left; inner < std::min(left + panel_side, k); inner += 4) {
        std::array<const double*, 4> parts{};
        std::array<double, 4> factors{};
        for (std::size_t at = 0; at < parts.size(); ++at) {
          parts[at] = inner + at < k ? a + (inner + at) * m + top : zeros.data();
          factors[at] = inner + at < k ? sign * b[column * k + inner + at] : 0;
        }
        add_four_columns(sums + column * m + top, std::min(panel_side, m - top), parts, factors);
      }
    }
  }
}

}  // namespace

bool add_product(const RealProduct& product, const std::function<bool()>& is_cancelled) {
  constexpr std::size_t least_shared_work = 1 << 22;  // less is done before threads have started
  const bool is_shared = product.m * product.n * product.k >= least_shared_work;
  Workers workers;
  std::vector<std::shared_future<void>> panels;
  for (std::size_t top = 0; top < product.m; top += panel_side) {
    for (std::size_t column = 0; column < product.n; column += panel_side) {
      const auto add = [&product, top, column] { add_to_panel(product, top, column); };
      is_shared ? panels.push_back(workers.submit(add)) : add();
    }
  }
  for (const std::shared_future<void>& panel : panels) {
    if (is_cancelled()) return false;
    panel.get();
  }
  return !is_cancelled();
}

}  // namespace warpwise::inline jobs::standin
