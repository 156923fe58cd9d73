// A test of an mbarrier does not stop its warp: only the branch on its result does. Pipelined kernels test
// the next stage early, go on with other work, and wait in a loop later if the test failed.
#pragma once

#include "ir/program.hpp"

namespace warpwise::inline frontends::sass {

// Makes such early tests fail at once, so that the wait falls where the warp really stops. The loop then
// costs only the wait.
void fail_early_probes(Program& program);

}  // namespace warpwise::inline frontends::sass
