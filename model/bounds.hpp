// The time that a launch would take if only one thing limited it.
#pragma once

#include <vector>

#include "model/prediction.hpp"
#include "model/wave.hpp"

namespace warpwise::inline model {

// The cycles for which each thing is busy over the whole launch.
struct Totals {
  Demands busy{};
  double scheduler = 0;  // with what its pipes cost each other
  double l2_slices = 0;  // without the link between the partitions
  double atomics = 0, dispatch = 0;
};

Totals totals_of(const LaunchFacts& facts, const BlockMix& mix);

// No resource is busy before the first block reaches it, or after the last has left it.
double least_cycles(const LaunchFacts& facts, const Totals& totals, const BlockPath& alone);

// Largest first.
std::vector<Bound> name_bounds(const LaunchFacts& facts, const BlockMix& mix, const Totals& totals,
                               const Wave& alone, double clock_mhz);

}  // namespace warpwise::inline model
