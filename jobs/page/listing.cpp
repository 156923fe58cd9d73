#include "jobs/page/listing.hpp"

#include <algorithm>
#include <tuple>

namespace warpwise::inline jobs {
namespace {

constexpr std::size_t most_listed_lines = 40, most_listed_instructions = 6;
constexpr double least_listed_share = 0.005;

ListedLine listed_line(const PredictResult& result, const LineCost& cost) {
  const Program& program = *result.prepared.kernel.program;
  const std::vector<InstructionCost>& costs = result.prediction.instructions;
  std::vector<std::size_t> chosen = cost.instructions;
  ListedLine line{cost, source_text(result.prepared.kernel, cost.file, cost.line)};
  std::ranges::stable_sort(chosen, std::greater{}, [&](std::size_t at) { return costs[at].time_share; });
  line.other_instructions = chosen.size() - std::min(chosen.size(), most_listed_instructions);
  chosen.resize(chosen.size() - line.other_instructions);
  std::ranges::sort(chosen);
  for (const std::size_t at : chosen) {
    const Instruction& instruction = program.instructions[at];
    line.instructions.push_back(
        {instruction.text.empty() ? instruction.name : instruction.text, costs[at].time_share});
  }
  return line;
}

}  // namespace

CostListing list_costs(const PredictResult& result) {
  const std::vector<Instruction>& instructions = result.prepared.kernel.program->instructions;
  CostListing listing{.has_source = std::ranges::any_of(
                          instructions, [](const Instruction& each) { return each.source.line != 0; })};
  for (const LineCost& cost : result.prediction.lines) {
    // Where the time is spread thinly over all lines, the costliest still say what the kernel does.
    const double least = std::min(least_listed_share, result.prediction.lines.front().time_share / 2);
    if (listing.lines.size() < most_listed_lines && cost.time_share >= least) {
      listing.lines.push_back(listed_line(result, cost));
    } else {
      ++listing.hidden_lines;
      listing.hidden_share += cost.time_share;
    }
  }
  std::ranges::sort(listing.lines, {},
                    [](const ListedLine& line) { return std::tie(line.cost.file, line.cost.line); });
  return listing;
}

}  // namespace warpwise::inline jobs
