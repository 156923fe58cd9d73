// A warp's lanes mostly reach one buffer, and an instruction mostly reaches the one that it reached before.
// So it keeps a window on that buffer, and tests all its lanes against the window at once, in 32 bits.
#pragma once

#include "executor/exact/machine.hpp"

namespace warpwise::inline executor::exact {

// One of a step's addresses, in every lane.
struct Addresses {
  const Row &low, &high;
  const Access& access;
  bool writes = false;
  unsigned number = 0;  // a copy has two
};

// The window with that lane's address. It has no buffer, or this throws, as find_region says; it also throws
// if the address is misaligned.
const Window& window_at(Warp& warp, const Step& step, const Addresses& addresses, unsigned lane);

// Returns the lanes that are in the window and aligned, and gives their offsets from Window::data().
Lanes locate(const Window& window, const Addresses& addresses, Row& offsets);

}  // namespace warpwise::inline executor::exact
