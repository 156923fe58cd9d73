#include "model/line_costs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace warpwise::inline model {
namespace {

constexpr double notable_waste = 1.2;

std::vector<double> demand_by_instruction(const LaunchFacts& facts, const BlockMix& mix, Resource resource) {
  const Program& program = *facts.workload.program;
  std::vector<double> demand(program.instructions.size());
  for (std::size_t at = 0; at < demand.size() && index_of(resource) < scheduler_resources; ++at) {
    const double executions = facts.workload.tallies[at].executions;
    if (executions == 0) continue;
    if (resource == Resource::Tensor) demand[at] += facts.workload.tallies[at].matrix_fma;
    for (const Use& use : uses_of(program.instructions[at], program, facts.gpu))
      demand[at] += use.resource == resource ? executions * use.cycles : 0;
  }
  for (const auto& [cost, size, share] : mix.classes) {
    for (std::size_t warp = 0; warp < cost.sites.size(); ++warp) {
      for (std::size_t event = 0; event < cost.sites[warp].size(); ++event) {
        const RequestCost& request = cost.requests[warp][event];
        Demands demands{};
        add_request(request, 1, demands);
        demands[Resource::Constant] = request.constant_cycles;
        demands[Resource::Dram] = dram_weight(request);
        demand[cost.sites[warp][event].instruction] +=
            facts.placement.blocks * share * cost.sites[warp][event].weight * demands[resource];
      }
    }
  }
  return demand;
}

std::string_view kind_of_work(const Instruction& instruction) {
  constexpr std::array<std::string_view, pipe_count> by_pipe{
      "instruction issue",  "fp32 arithmetic", "integer multiplies", "integer arithmetic",
      "fp16 arithmetic",    "fp64 arithmetic", "special functions",  "conversions",
      "64-bit conversions", "tensor cores",    "integer arithmetic", "branches",
      "memory access",      "constant loads"};
  switch (instruction.action) {
    case Action::Load:
    case Action::LoadMatrix:
      return "load";
    case Action::Store:
    case Action::StoreMatrix:
      return "store";
    case Action::Atomic:
      return "atomic";
    case Action::Shuffle:
      return "shuffles";
    case Action::AsyncCopy:
    case Action::BulkLoad:
    case Action::BulkStore:
      return "asynchronous copy";
    case Action::AsyncWait:
    case Action::BulkWait:
      return "wait for asynchronous copies";
    case Action::Barrier:
    case Action::MbarrierWait:
    case Action::ClusterWait:
      return "wait at a barrier";
    case Action::WgmmaWait:
    case Action::TmemMma:
      return "tensor cores";
    case Action::TmemLoad:
    case Action::TmemStore:
    case Action::TmemCopy:
      return "tensor memory";
    case Action::Fence:
      return "fence";
    default:
      return by_pipe[static_cast<std::size_t>(instruction.pipe)];
  }
}

// By instruction: the sectors that an asynchronous copy asks for again, because of where they land.
std::vector<double> split_sectors(const Workload& workload) {
  const std::vector<Instruction>& code = workload.program->instructions;
  std::vector<double> sectors(code.size());
  if (std::ranges::count(code, Action::AsyncCopy, &Instruction::action) == 0) return sectors;
  const EventIndex index(*workload.program);
  for (const SampledBlock& sample : workload.samples) {
    for (const WarpTrace& warp : sample.trace.warps) {
      const std::vector<EventSite> sites = index.sites(warp);
      for (std::size_t at = 0; at < sites.size(); ++at) {
        if (code[sites[at].instruction].action == Action::AsyncCopy)
          sectors[sites[at].instruction] += sample.weight * sites[at].weight * warp.events[at].amount;
      }
    }
  }
  return sectors;
}

std::string cause_of(const Instruction& instruction, const InstructionCost& cost, double split_sectors) {
  const std::string_view kind = kind_of_work(instruction);
  if (instruction.image != ImageAccess::No) return fmt::format("texture {}", kind);
  if (instruction.space == Space::Local && has_event(instruction.action))
    return fmt::format("local {} (a spill, or an array on the stack)", kind);
  if (cost.sectors > notable_waste * cost.ideal_sectors &&
      2 * split_sectors > cost.sectors - cost.ideal_sectors)
    return fmt::format("{} whose layout in shared memory splits sectors, {:.1f} times those needed", kind,
                       cost.sectors / cost.ideal_sectors);
  if (cost.sectors > notable_waste * cost.ideal_sectors)
    return fmt::format("global {}, {:.1f} times the sectors needed", kind, cost.sectors / cost.ideal_sectors);
  if (cost.wavefronts > notable_waste * cost.ideal_wavefronts)
    return fmt::format("shared {}, {:.1f}-way bank conflict", kind, cost.wavefronts / cost.ideal_wavefronts);
  if (cost.sectors > 0 || cost.wavefronts > 0)
    return fmt::format("{} {}", cost.sectors > 0 ? "global" : "shared", kind);
  const double lanes = cost.active_lanes / cost.executions;
  const bool needs_one_lane = kind_of(instruction.action) == ActionKind::TensorMemory;
  return lanes * notable_waste < warp_lanes && !needs_one_lane
             ? fmt::format("{}, {:.0f} of {} lanes active", kind, lanes, warp_lanes)
             : std::string(kind);
}

}  // namespace

std::vector<InstructionCost> find_instruction_costs(const LaunchFacts& facts, const BlockMix& mix,
                                                    const LaunchTime& time) {
  const std::vector<InstructionTally>& tallies = facts.workload.tallies;
  std::vector<double> waiting(tallies.size());
  const auto by_time = [](const BlockClass& each) { return each.share * each.size.work(); };
  trace_block_path(facts, std::ranges::max_element(mix.classes, {}, by_time)->cost, time.wave.load, &waiting);
  const std::vector<double> demand = demand_by_instruction(facts, mix, time.busiest);
  const double all_waiting = std::max(1e-9, std::reduce(waiting.begin(), waiting.end())),
               all_demand = std::reduce(demand.begin(), demand.end());
  const double by_demand = all_demand > 0 ? time.utilisation : 0;
  std::vector<InstructionCost> costs;
  for (std::size_t at = 0; at < tallies.size(); ++at) {
    const InstructionTally& tally = tallies[at];
    const double share = (1 - by_demand) * waiting[at] / all_waiting +
                         (demand[at] > 0 ? by_demand * demand[at] / all_demand : 0);
    costs.push_back({tally.executions, tally.active_lanes, share, tally.sectors, tally.ideal_sectors,
                     tally.wavefronts, tally.ideal_wavefronts});
  }
  return costs;
}

std::vector<LineCost> sum_by_line(const Workload& workload, const std::vector<InstructionCost>& costs) {
  const Program& program = *workload.program;
  const std::vector<double> split = split_sectors(workload);
  struct Sum {
    LineCost line;
    std::size_t costliest = 0;
  };
  const bool has_sources = std::ranges::any_of(program.instructions,
                                               [](const Instruction& each) { return each.source.line != 0; });
  std::map<SourceLine, Sum> sums;
  SourceLine where;
  for (std::size_t at = 0; at < costs.size(); ++at) {
    const Instruction& instruction = program.instructions[at];
    // What the compiler gave no line belongs to the line before it.
    if (instruction.source.line != 0 || !has_sources) where = {instruction.source.file, line_of(instruction)};
    if (costs[at].executions == 0 || where.line == 0) continue;
    Sum& sum = sums.try_emplace(where, Sum{{}, at}).first->second;
    sum.line.time_share += costs[at].time_share;
    if (instruction.issued) {
      sum.line.warp_instructions += costs[at].executions;
      sum.line.instructions.push_back(at);
    }
    if (costs[at].time_share > costs[sum.costliest].time_share) sum.costliest = at;
  }
  std::vector<LineCost> lines;
  for (auto& [place, sum] : sums) {
    sum.line.file =
        has_sources && place.file < program.files.size() ? program.files[place.file] : program.input_path;
    sum.line.line = place.line;
    sum.line.cause =
        cause_of(program.instructions[sum.costliest], costs[sum.costliest], split[sum.costliest]);
    lines.push_back(std::move(sum.line));
  }
  std::ranges::stable_sort(lines, std::greater{}, &LineCost::time_share);
  return lines;
}

}  // namespace warpwise::inline model
