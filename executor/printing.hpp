// Kernels print to report what went wrong, so a branch on unknown data is taken not to lead to printf.
#pragma once

#include <optional>
#include <vector>

#include "ir/control_flow.hpp"
#include "ir/program.hpp"

namespace warpwise::inline executor {

// For each block whose last instruction decides whether printf is called: whether taking it does.
std::vector<std::optional<bool>> find_ways_to_print(const Program& program, const ControlFlow& flow);

}  // namespace warpwise::inline executor
