// Global atomics that meet on one line take turns, however many SMs send them.
#pragma once

#include "hwdb/gpu.hpp"
#include "kernel/workload.hpp"

namespace warpwise {

// The cycles for which the most contended line is busy over the whole launch.
double contended_atomic_cycles(const Workload& workload, const Gpu& gpu);

}  // namespace warpwise
