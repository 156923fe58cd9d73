// The options that `banks` and `coalesce` share.
#pragma once

#include <vector>

#include "api/access_pattern.hpp"
#include "cli/command.hpp"

namespace warpwise {

// The GPU's and the pattern's options, then `others`.
std::vector<Option> with_access_options(const std::vector<Option>& others);
AccessPattern access_pattern_from(const Arguments& arguments);

}  // namespace warpwise
