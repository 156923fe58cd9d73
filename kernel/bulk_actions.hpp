// Copies made by the copy engine: linear ones, and boxes of a tensor map.
#pragma once

#include "kernel/warp_state.hpp"

namespace warpwise {

void perform_bulk_copy(const Step& step, LaneMask lanes, WarpState& warp);

}  // namespace warpwise
