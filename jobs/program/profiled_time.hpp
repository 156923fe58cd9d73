// A kernel's duration in a program, as a profiler lists it.
#pragma once

#include "hwdb/gpu.hpp"

namespace warpwise::inline jobs {

// `time_us` is the model's: from one launch to the next, in a graph that repeats the kernel.
double profiled_us(double time_us, double blocks, const Gpu& gpu);

}  // namespace warpwise::inline jobs
