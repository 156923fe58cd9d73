// Reads of one line by several SMs merge on their way to L2, if they ask for the same sectors at the same
// time.
#pragma once

#include "memory/traffic/traffic.hpp"

namespace warpwise::inline memory {

// Sets the stream's shares of requests. It needs its sharing.
void merge_reads(const Stream& stream, const Dim3& grid, const Placement& placement, const L2Timing& l2,
                 const Fitted& fitted, StreamTraffic& traffic);

}  // namespace warpwise::inline memory
