// The range around a predicted time, from the errors seen on measured launches of the same sort.
#pragma once

#include "hwdb/gpu.hpp"
#include "kernel/workload.hpp"
#include "model/prediction.hpp"

namespace warpwise {

// Also adds the assumption that a GPU was never measured, where that widens the range.
void set_range(const Workload& workload, const Gpu& gpu, Prediction& prediction);

}  // namespace warpwise
