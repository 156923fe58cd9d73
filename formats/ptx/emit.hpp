// Lays lowered routines out as a Program's instructions, with dense slots and register dependences.
#pragma once

#include <vector>

#include "formats/ptx/linker.hpp"
#include "formats/ptx/routine.hpp"

namespace warpwise::ptx {

// `routines` is parallel to the linker's functions, and is used up.
void emit(std::vector<Routine>& routines, Linker& linker, int sm);

}  // namespace warpwise::ptx
