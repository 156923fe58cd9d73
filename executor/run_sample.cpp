#include "executor/run_sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "executor/executor.hpp"
#include "executor/faults.hpp"
#include "executor/sampling/strata.hpp"
#include "executor/stuck_barriers.hpp"
#include "ir/trace_walk.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace warpwise::inline executor {
namespace {

constexpr std::uint64_t most_block_threads = 1024;

void check_shape(const Launch& launch) {
  if (launch.grid.count() == 0 || launch.block.count() == 0 || launch.cluster.count() == 0) {
    throw InputError("a grid, block or cluster must be at least 1 in every dimension");
  }
  if (launch.grid.count() > limits::max_grid_blocks) {
    throw InputError(fmt::format("a grid of {} is past the limit of {} blocks", to_string(launch.grid),
                                 limits::max_grid_blocks));
  }
  if (launch.block.count() > most_block_threads) {
    throw InputError(fmt::format("a block of {} is past the limit of {} threads", to_string(launch.block),
                                 most_block_threads));
  }
}

std::string assumption_text(Assumption::Kind kind, const std::string& lines, const Launch& launch) {
  switch (kind) {
    case Assumption::Kind::Address:
      return fmt::format(
          "Addresses at {} depend on unknown data, taken as random; give the buffer as @FILE.npy.", lines);
    case Assumption::Kind::Branch:
      return fmt::format(
          "Branches at {} depend on unknown data, taken as random (floats between 0 and 1); give the buffer "
          "as @FILE.npy, or a branch share in a launch file.",
          lines);
    case Assumption::Kind::TripCount:
      return fmt::format(
          "Loops at {} end on unknown data, and are taken to run at most {} times; give the buffer as "
          "@FILE.npy, or unknown_trips in a launch file.",
          lines, launch.unknown_trips);
    case Assumption::Kind::NoPrint:
      return fmt::format(
          "Unknown data decides at {} whether printf is called. It is taken not to be, and each call would "
          "add "
          "to the time; give the buffer as @FILE.npy, or a branch share in a launch file.",
          lines);
    case Assumption::Kind::Polling:
      return fmt::format("Loops at {} wait for other blocks, and are counted as if they succeeded at once.",
                         lines);
    case Assumption::Kind::Ticket:
      return fmt::format("Blocks are taken to draw in turn from the atomic counters at {}.", lines);
    case Assumption::Kind::IrregularLoop:
      return fmt::format("Irregular loops at {} are extrapolated from a sample of their iterations.", lines);
    case Assumption::Kind::DivisionByZero:
      return fmt::format(
          "An address or a branch follows from a division by zero at {}, taken to give what the hardware "
          "does; check the arguments.",
          lines);
    case Assumption::Kind::SlowPath:
      return fmt::format(
          "Divisions, roots or sines at {} meet operands such as 0, for which they take a slow path.", lines);
    case Assumption::Kind::Image:
      return fmt::format(
          "The textures and surfaces at {} are not known. They are taken to have 32-bit channels, filtering "
          "and coordinates that are not normalised; `warpwise run` knows the real ones.",
          lines);
    case Assumption::Kind::Unseen:
      return fmt::format(
          "Code at {} may run in rare blocks or iterations that were neither sampled nor ruled out. Only "
          "what was "
          "seen of it is counted, so the time may be far off.",
          lines);
    default:
      return fmt::format(
          "The tensor maps at {} are not given, so sizes come from the mbarrier; describe them in a launch "
          "file.",
          lines);
  }
}

std::string list_lines(const std::set<std::uint32_t>& lines) {
  constexpr std::size_t most_listed = 6;
  std::string text = lines.size() == 1 ? "line " : "lines ";
  std::size_t listed = 0;
  for (const std::uint32_t line : lines) {
    if (listed == most_listed) return text + fmt::format(" and {} more", lines.size() - listed);
    text += (listed++ == 0 ? "" : ", ") + std::to_string(line);
  }
  return text;
}

void state_assumptions(Workload& workload) {
  std::map<Assumption::Kind, std::set<std::uint32_t>> lines;
  for (const SampledBlock& sample : workload.samples) {
    for (const Assumption& assumption : sample.trace.assumptions)
      lines[assumption.kind].insert(line_of(workload.program->instructions[assumption.instruction]));
  }
  workload.assumptions = workload.program->assumptions;
  for (const auto& [kind, where] : lines) {
    workload.assumptions.push_back(assumption_text(kind, list_lines(where), workload.launch));
    workload.rests_on_unknown_data |=
        kind != Assumption::Kind::IrregularLoop && kind != Assumption::Kind::Ticket &&
        kind != Assumption::Kind::DivisionByZero && kind != Assumption::Kind::SlowPath;
  }
}

void check_faults(const Executor& executor, Workload& workload) {
  const Suspect* best = nullptr;
  for (const SampledBlock& sample : workload.samples) {
    const std::optional<Suspect>& suspect = sample.trace.suspect;
    if (suspect && (best == nullptr ||
                    std::pair(suspect->guessed, suspect->block) < std::pair(best->guessed, best->block)))
      best = &*suspect;
  }
  if (const auto assumption = best != nullptr ? confirm_fault(executor, *best) : std::nullopt)
    workload.assumptions.push_back(*assumption);
  check_overrunning_block(executor);
  for (const SampledBlock& sample : workload.samples) check_barriers(executor.program(), sample.trace);
}

struct BlockTracer {
  std::shared_ptr<const Executor> executor;
  std::shared_ptr<const Program> program;  // as it was given

  BlockTrace operator()(std::uint64_t block) const { return executor->run_block(block); }
};

void tally_samples(Workload& workload) {
  const Program& program = *workload.program;
  workload.tallies.resize(program.instructions.size());
  for (const SampledBlock& sample : workload.samples)
    tally_block(program, sample.trace, sample.weight, workload.tallies);
  workload.counters = counters_of(program, workload.tallies);
}

// The instructions of all its warps, and of the longest.
std::pair<double, double> lengths_of(const BlockTrace& block) {
  double all = 0, longest = 0;
  for (const WarpTrace& warp : block.warps) {
    const double length = instructions_in(warp);
    all += length;
    longest = std::max(longest, length);
  }
  return {all, longest};
}

}  // namespace

Workload make_workload(std::shared_ptr<const Program> program, Launch launch, const Gpu& gpu,
                       LoadWatcher watcher, StandIns stand_ins) {
  check_shape(launch);
  Workload workload;
  const auto executor = std::make_shared<const Executor>(program, launch, gpu, std::move(watcher), stand_ins);
  workload.trace_block = BlockTracer{executor, program};
  sample_blocks(*executor, workload);
  workload.program = std::move(program);
  workload.launch = std::move(launch);
  tally_samples(workload);
  state_assumptions(workload);
  check_faults(*executor, workload);
  return workload;
}

std::shared_ptr<const Executor> executor_of(const Workload& workload, const Gpu& gpu) {
  const auto* const tracer = workload.trace_block.target<BlockTracer>();
  return tracer != nullptr && tracer->program == workload.program
             ? tracer->executor
             : std::make_shared<const Executor>(workload.program, workload.launch, gpu);
}

Workload run_sample_again(const Workload& like, const std::shared_ptr<const Executor>& executor) {
  Workload workload{.program = like.program, .launch = executor->launch(), .work_map = like.work_map};
  workload.trace_block = BlockTracer{executor, like.program};
  std::vector<std::pair<double, double>> growth;
  for (const SampledBlock& sample : like.samples) {
    workload.samples.push_back({executor->run_block(sample.trace.block), sample.weight});
    const auto before = lengths_of(sample.trace), after = lengths_of(workload.samples.back().trace);
    growth.emplace_back(after.first / before.first, after.second / before.second);
  }
  for (CountedBlock& block : workload.work_map) {
    block.instructions *= growth[block.sample].first;
    block.longest_warp *= growth[block.sample].second;
  }
  tally_samples(workload);
  state_assumptions(workload);
  return workload;
}

Workload grid_of(BlockTrace block, const Workload& like) {
  Workload workload{.program = like.program, .launch = like.launch};
  workload.samples.push_back({std::move(block), static_cast<double>(like.launch.grid.count())});
  tally_samples(workload);
  return workload;
}

std::vector<InstructionTally> tally_exactly(const std::shared_ptr<const Program>& program,
                                            const Launch& launch, const Gpu& gpu) {
  check_shape(launch);
  const Executor executor(program, launch, gpu);
  std::vector<InstructionTally> tallies(program->instructions.size());
  for (std::uint64_t block = 0; block < launch.grid.count(); ++block) {
    const BlockTrace trace = executor.run_every_iteration(block);
    if (trace.suspect) confirm_fault(executor, *trace.suspect);
    tally_block(*program, trace, 1, tallies);
  }
  return tallies;
}

}  // namespace warpwise::inline executor
