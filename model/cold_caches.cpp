#include "model/cold_caches.hpp"

#include <algorithm>

#include "memory/fixed_constants.hpp"

namespace warpwise::inline model {
namespace {

constexpr std::size_t lines_fetched_ahead = 4;

}  // namespace

ColdCaches::ColdCaches(const LaunchFacts& facts, CodeSource source)
    : facts_(facts), source_(source), segments_(facts.segments.list.size(), -1) {
  double offset = 0;
  for (const Instruction& instruction : facts.workload.program->instructions) {
    offsets_.push_back(offset);
    offset += instruction.issued ? facts.gpu.timing.layout.instruction_bytes : 0;
  }
  code_lines_.resize(static_cast<std::size_t>(offset / facts.gpu.timing.layout.instruction_line_bytes) + 1,
                     -1);
  code_chunks_.resize(code_lines_.size(), -1);
}

double ColdCaches::ready_at(const Segment& segment, double now) {
  double& ready = segments_[static_cast<std::size_t>(&segment - facts_.segments.list.data())];
  if (ready >= 0) return ready;
  const std::vector<Instruction>& code = facts_.workload.program->instructions;
  for (std::uint32_t at = segment.first; at < segment.first + segment.count; ++at) {
    now = code_ready_at(at, now);
    if (code[at].fixed_constant) now = constant_ready_at(*code[at].fixed_constant, now);
  }
  return ready = now;
}

// Code is fetched ahead in a straight line, so a warp waits where it jumps further. A launch prefetches the
// start of its kernel. Past that, what no instruction cache holds comes a chunk at a time, when it is missed.
double ColdCaches::code_ready_at(std::uint32_t instruction, double now) {
  const Timing& timing = facts_.gpu.timing;
  const double offset = offsets_[instruction];
  const auto line = static_cast<std::size_t>(offset / timing.layout.instruction_line_bytes);
  if (code_lines_[line] >= 0) return std::max(now, code_lines_[line]);
  if (source_ != CodeSource::InstructionCache) {
    double& chunk = code_chunks_[static_cast<std::size_t>(
        offset / std::max(timing.layout.code_chunk_bytes, timing.layout.instruction_line_bytes))];
    const double latency = source_ == CodeSource::L2 ? timing.l2.latency_cycles : timing.dram.latency_cycles;
    if (chunk < 0)
      chunk = offset < timing.core.prefetched_code_bytes
                  ? offset / std::max(1.0, timing.core.code_prefetch_bytes_per_cycle)
                  : now + latency;
    now = std::max(now, chunk);
  }
  bool is_ahead = line == 0;
  for (std::size_t back = 1; back <= std::min(line, lines_fetched_ahead + 1); ++back)
    is_ahead = is_ahead || code_lines_[line - back] >= 0;
  const double streamed = facts_.fitted.exposed_fetch_share * timing.core.near_instruction_miss_cycles *
                          timing.layout.instruction_line_bytes / timing.layout.instruction_bytes;
  return code_lines_[line] = now + streamed + (is_ahead ? 0 : timing.core.far_jump_cycles);
}

double ColdCaches::constant_ready_at(std::uint32_t place, double now) {
  const auto [line, is_new] = constant_lines_.try_emplace(constant_line_of(place, facts_.gpu), now);
  if (!is_new) return std::max(now, line->second);
  const bool parameter = is_parameter(place);
  if (parameter ? ++parameter_lines_ > covered_parameter_lines : ++other_lines_ > 1)
    line->second += first_read_cycles(parameter, facts_.placement.blocks, facts_.gpu);
  return line->second;
}

}  // namespace warpwise::inline model
