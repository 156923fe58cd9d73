// What a launch pays once, while its first blocks fetch their code and constants.
#pragma once

#include "model/prediction.hpp"
#include "model/wave.hpp"

namespace warpwise::inline model {

struct ColdStart {
  double cycles = 0;  // of a launch that follows itself
  CodeFetch code;
};

ColdStart find_cold_start(const LaunchFacts& facts, const BlockMix& mix, const Wave& alone);

}  // namespace warpwise::inline model
