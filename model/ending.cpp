#include "model/ending.hpp"

#include <algorithm>
#include <cmath>

namespace warpwise::inline model {
namespace {

// SMs that lie far from L2, or that share their link with many, end last and then leave it half idle.
double l2_ending_cycles(const Fitted& fitted, const Totals& totals, const Wave& alone,
                        double running_cycles) {
  using enum Resource;
  if (totals.busy[L2] <= 0) return 0;  // the links carry only copies within clusters
  const double busy = std::max({totals.busy[L2], totals.busy[Fill], totals.busy[StoreOut]});
  return fitted.l2_ending_share * alone.cycles * std::pow(busy / running_cycles, 2);
}

// A scheduler prefers its oldest warps, so the youngest block of an SM ends nearly alone, with its waits
// exposed. Where an SM holds two like blocks, they end together and it takes two more, while other SMs get
// none.
double scheduler_ending_cycles(const LaunchFacts& facts, const BlockMix& mix, const Totals& totals,
                               const Wave& alone, double running_cycles) {
  const Placement& placement = facts.placement;
  if (placement.blocks_per_sm < 2) return 0;
  const double blocks = std::ceil(placement.blocks / placement.sms), each = totals.scheduler / blocks;
  const double utilisation = totals.scheduler / running_cycles;
  const double unpaired = placement.blocks_per_sm == 2 && mix.classes.size() == 1 ? std::fmod(blocks, 2) : 0;
  return facts.fitted.scheduler_ending_share * std::max(0.0, alone.path.cycles - each) *
             std::pow(utilisation, 2) +
         unpaired * each * std::min(1.0, std::pow(utilisation / facts.fitted.pairing_utilisation, 2));
}

}  // namespace

double ending_cycles(const LaunchFacts& facts, const BlockMix& mix, const Totals& totals, const Wave& alone,
                     double running_cycles) {
  if (running_cycles <= 0) return 0;
  return l2_ending_cycles(facts.fitted, totals, alone, running_cycles) +
         scheduler_ending_cycles(facts, mix, totals, alone, running_cycles);
}

}  // namespace warpwise::inline model
