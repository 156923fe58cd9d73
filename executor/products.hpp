// A matrix product's results are never computed. Yet once a tile's number passes through shared memory, every
// store there is in the slice, and with it all the arithmetic on those results.
#pragma once

#include <memory>

#include "ir/program.hpp"

namespace warpwise::inline executor {

// Machine code in which each store of values that come from products has no `values`. It stores unknown data.
std::shared_ptr<const Program> without_stored_products(std::shared_ptr<const Program> program);

}  // namespace warpwise::inline executor
