// What the analytical model says of a launch.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/counters.hpp"

namespace warpwise::inline model {

// The time that the launch would take if only one thing limited it.
struct Bound {
  std::string name;  // issue, fp32, shared, l1, l2, dram, atomics, latency, dispatch, launch, ...
  double time_us = 0;
};

// What one instruction of the Program does over the whole launch.
struct InstructionCost {
  double executions = 0;    // by warps
  double active_lanes = 0;  // summed over those
  double time_share = 0;    // of the launch; a wait is charged to the instruction waited for
  double sectors = 0, ideal_sectors = 0;
  double wavefronts = 0, ideal_wavefronts = 0;
};

struct LineCost {
  std::string file;
  std::uint32_t line = 0;
  double time_share = 0;
  double warp_instructions = 0;
  std::string cause;                      // such as "global load, 8.0 times the sectors needed"
  std::vector<std::size_t> instructions;  // those that are issued and run, by their place in the program
};

struct Rate {
  std::string name;  // a level of memory or a kind of arithmetic, as the roofline names it
  double achieved = 0, peak = 0;

  [[nodiscard]] double share() const { return achieved / peak; }
};

struct Rates {
  std::vector<Rate> gbs, gflops;
};

// What a launch takes more if other kernels have pushed its code out of the instruction caches, or out of L2.
struct CodeFetch {
  double bytes = 0;  // that it brings into those caches
  double from_l2_us = 0, from_dram_us = 0;
};

struct Prediction {
  // Why there is no time: the launch spends it on something that the model lacks. Empty if there is one.
  // Otherwise only the counters, the waves and the assumptions are filled in.
  std::string withheld;
  double time_us = 0;
  double time_low_us = 0, time_high_us = 0;  // meant to hold four launches in five
  std::string bottleneck;                    // the name of the largest bound
  std::vector<Bound> bounds;                 // largest first
  CodeFetch code;                            // no part of the time
  Rates rates;
  Counters counters;
  double waves = 0;
  double clock_mhz = 0;                       // sustained
  std::vector<InstructionCost> instructions;  // parallel to Program::instructions
  std::vector<LineCost> lines;                // costliest first
  std::vector<std::string> assumptions;       // the workload's and the model's
};

}  // namespace warpwise::inline model
