// The operations that bring values into a warp: special registers, parameters, constants and stand-ins.
#pragma once

#include "kernel/warp_state.hpp"

namespace warpwise {

Value read_input(const PlannedOperation& planned, const WarpState& warp);

}  // namespace warpwise
