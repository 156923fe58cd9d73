#include "model/cold_start.hpp"

#include <algorithm>

#include "memory/fixed_constants.hpp"

namespace warpwise::inline model {
namespace {

// Less code than this is prefetched before a warp can reach its end.
constexpr double least_awaited_code_bytes = 8192;

// Only a loop's first iteration fetches anything, so those that were skipped are left out.
double traced_cycles(const LaunchFacts& facts, const BlockMix& mix, const Wave& alone, CodeSource source) {
  Load load = alone.load;
  load.first_on_sm = source;
  return trace_block_path(facts, mix.classes.back().cost, load).traced_cycles;
}

double fetched_code_bytes(const LaunchFacts& facts) {
  const std::vector<Instruction>& code = facts.workload.program->instructions;
  double bytes = 0;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (code[at].issued &&
        (bytes < facts.gpu.timing.core.prefetched_code_bytes || facts.workload.tallies[at].executions > 0))
      bytes += facts.gpu.timing.layout.instruction_bytes;
  }
  return bytes;
}

}  // namespace

ColdStart find_cold_start(const LaunchFacts& facts, const BlockMix& mix, const Wave& alone) {
  const double cached = traced_cycles(facts, mix, alone, CodeSource::InstructionCache);
  const double tables = std::max(0.0, mix.classes.back().cost.constant_lines - 1) *
                        first_read_cycles(false, facts.placement.blocks, facts.gpu);
  ColdStart start{std::max(0.0, cached - alone.path.traced_cycles) + tables, {fetched_code_bytes(facts)}};
  if (facts.workload.program->level != Level::Sass || start.code.bytes < least_awaited_code_bytes)
    return start;
  const auto more_us = [&](CodeSource source) {
    return std::max(0.0, traced_cycles(facts, mix, alone, source) - cached) /
           facts.gpu.device.boost_clock_mhz;
  };
  start.code.from_l2_us = more_us(CodeSource::L2);
  start.code.from_dram_us = more_us(CodeSource::Dram);
  return start;
}

}  // namespace warpwise::inline model
