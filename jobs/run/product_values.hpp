// The product of two real matrices, on all cores.
#pragma once

#include <cstddef>
#include <functional>

namespace warpwise::inline jobs::standin {

// sums += sign a b. Each is stored by columns: sums is m by n, a is m by k, and b is k by n.
struct RealProduct {
  double* sums = nullptr;
  const double *a = nullptr, *b = nullptr;
  double sign = 1;
  std::size_t m = 0, n = 0, k = 0;
};

// False if it was cancelled, which is asked on the caller's thread only.
bool add_product(const RealProduct& product, const std::function<bool()>& is_cancelled);

}  // namespace warpwise::inline jobs::standin
