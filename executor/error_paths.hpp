// Kernels trap or print to report what went wrong, so a branch on unknown data is taken to lead to neither.
#pragma once

#include <optional>
#include <vector>

#include "ir/control_flow.hpp"
#include "ir/program.hpp"

namespace warpwise::inline executor {

// Whether the code from `index` runs straight into a trap, as a failed assertion does.
bool runs_into_trap(const Program& program, const ControlFlow& flow, std::uint32_t index);

// For each block whose last instruction decides whether printf is called: whether taking it does.
std::vector<std::optional<bool>> find_ways_to_print(const Program& program, const ControlFlow& flow);

}  // namespace warpwise::inline executor
