// What a launch loses at its end, when too few blocks are left to keep its bottleneck busy.
#pragma once

#include "model/bounds.hpp"

namespace warpwise::inline model {

// `running_cycles` are those of the launch without this.
double ending_cycles(const LaunchFacts& facts, const BlockMix& mix, const Totals& totals, const Wave& alone,
                     double running_cycles);

}  // namespace warpwise::inline model
