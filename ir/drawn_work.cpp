#include "ir/drawn_work.hpp"

#include <algorithm>
#include <vector>

#include "ir/trace_walk.hpp"

namespace warpwise::inline ir {
namespace {

// 0 unless one warp draws for the whole block. Where several do, they take slots for what they have found.
double draws_of(const BlockTrace& block) {
  double most = 0;
  for (const Assumption& assumption : block.assumptions) {
    if (assumption.kind != Assumption::Kind::Ticket) continue;
    std::vector<double> by_warp;
    for (const WarpTrace& warp : block.warps) {
      const std::vector<double> weights = run_weights(warp);
      double draws = 0;
      for (std::size_t index = 0; index < warp.runs.size(); ++index) {
        if (assumption.instruction - warp.runs[index].first < warp.runs[index].count) draws += weights[index];
      }
      if (draws > 0) by_warp.push_back(draws);
    }
    if (by_warp.size() == 1) most = std::max(most, by_warp.front());
  }
  return most;
}

}  // namespace

double lead_left_by_drawing(const Workload& workload) {
  if (workload.work_map.empty()) return 1;
  const CountedBlock& longest = *std::ranges::max_element(workload.work_map, {}, &CountedBlock::instructions);
  const double draws = draws_of(workload.samples[longest.sample].trace);
  if (draws < 2) return 1;
  double blocks = 0, instructions = 0;
  for (const CountedBlock& block : workload.work_map) {
    blocks += block.weight;
    instructions += block.weight * block.instructions;
  }
  // The last block to end is on average half a tile behind the others.
  const double lead = longest.instructions - instructions / blocks, tile = longest.instructions / draws;
  return std::min(1.0, tile / 2 / std::max(1.0, lead));
}

}  // namespace warpwise::inline ir
