#include "model/interference.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace warpwise::inline model {

// Code that takes the pipes in turn fills them all at once. Code that uses one after another leaves the rest
// idle, and only other warps can fill them.
double scheduler_cycles(const LaunchFacts& facts, const BlockMix& mix) {
  const double busiest =
      *std::max_element(mix.demands.begin(), mix.demands.begin() + index_of(Resource::Tensor) + 1);
  double in_order = 0;
  for (const BlockClass& each : mix.classes) in_order += each.share * each.cost.in_order_cycles;
  const double warps = facts.placement.blocks_per_sm *
                       static_cast<double>(mix.classes.back().cost.trace->warps.size()) /
                       facts.gpu.issue.schedulers;
  return busiest +
         std::max(0.0, in_order - busiest) * std::min(1.0, facts.fitted.pipe_weight / std::sqrt(warps));
}

// The way to L2 and on to DRAM has deep queues, so its stages count as one part.
double with_interference(double cycles, double scheduler_cycles, const Demands& busy, const Fitted& fitted) {
  using enum Resource;
  const std::array parts{scheduler_cycles, std::max({busy[DataPort], busy[Texture], busy[Constant]}),
                         std::max({busy[L2], busy[Fill], busy[StoreOut], busy[Dram]})};
  const double exponent = fitted.interference_exponent, busiest = std::ranges::max(parts);
  double others = -std::pow(busiest, exponent);
  for (const double part : parts) others += std::pow(part, exponent);
  return std::pow(std::pow(std::max(cycles, busiest), exponent) + fitted.part_weight * others, 1 / exponent);
}

}  // namespace warpwise::inline model
