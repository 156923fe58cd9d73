// Global atomics that meet on one line take turns, however many SMs send them.
#pragma once

#include <vector>

#include "hwdb/gpu.hpp"
#include "ir/workload.hpp"
#include "memory/traffic/placement.hpp"

namespace warpwise::inline model {

// The cycles for which the most contended line is busy over the whole launch.
double contended_atomic_cycles(const Workload& workload, const Gpu& gpu, const Placement& placement);

// Of the `wanted` instructions over the whole launch, the lanes that come to the word of a typical one.
double atomics_on_a_word(const Workload& workload, const std::vector<bool>& wanted);

}  // namespace warpwise::inline model
