#include "executor/symbolic/overruns.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "executor/effort.hpp"
#include "executor/symbolic/formula.hpp"
#include "ir/grid_position.hpp"
#include "support/bits.hpp"

namespace warpwise::inline executor {
namespace {

constexpr double overrun_effort = 4 * millisecond_effort, access_effort = overrun_effort / 4;
constexpr std::size_t most_overrun_terms = 50'000;  // that their formulas may add

// Whether the access runs and ends past `shared_bytes`. Iterations past a loop's end count as its last.
TermId overrun_term(Paths& paths, const SharedAccess& access, std::uint64_t shared_bytes) {
  TermGraph& graph = paths.graph;
  const TermId start = graph.apply(Opcode::Add, Type::U32, access.address, graph.constant(access.offset));
  const TermId offset =
      graph.apply(Opcode::And, Type::U32, start, graph.constant(low_mask(shared_offset_bits)));
  const TermId end = graph.apply(Opcode::Add, Type::U32, offset, graph.constant(access.bytes));
  TermId term = graph.apply(Opcode::Compare, Type::U32, end, graph.constant(shared_bytes), {}, Greater);
  for (std::uint32_t at = access.condition; at != 0; at = paths.conditions[at].parent)
    term = graph.both(paths.conditions[at].term, term);
  for (std::uint32_t at = access.loop; at != no_index; at = paths.loops[at].parent) {
    const PathLoop& loop = paths.loops[at];
    const TermId iteration = graph.variable(first_iteration_variable + loop.depth);
    const TermId last = graph.apply(Opcode::Sub, Type::U64, loop.trips, graph.constant(1));
    Substitution within(graph, iteration_input(loop.depth));
    within.replace(iteration, graph.apply(Opcode::Min, Type::U64, iteration, last));
    term = within(term);
  }
  return term;
}

// Halves boxes, depth first, until the formula holds throughout one. Threads are halved last.
std::optional<VariableBox> find_witness(const SiteFormula& formula, const VariableBox& whole,
                                        const LaunchMemory& memory, double& effort) {
  BoundsEvaluator evaluator(formula, memory);
  std::vector<VariableBox> open{whole};
  for (const double limit = effort + access_effort; !open.empty() && effort < limit;) {
    VariableBox box = open.back();
    open.pop_back();
    const FormulaBounds bounds = evaluator.within(box, effort);
    if (bounds.least > 0) return box;
    if (bounds.most == 0 || bounds.varies == 0) continue;
    unsigned widest = thread_variable;
    for (unsigned variable = first_block_variable; variable < variable_count; ++variable) {
      if ((bounds.varies >> variable & 1) != 0 &&
          (widest == thread_variable || box[variable].count > box[widest].count))
        widest = variable;
    }
    const auto [first, count] = box[widest];
    box[widest] = {first + count / 2, count - count / 2};
    open.push_back(box);
    box[widest] = {first, count / 2};
    open.push_back(box);
  }
  return std::nullopt;
}

// Of the accesses that differ only in a constant offset, the two at the ends.
std::vector<SharedAccess> outermost_accesses(const std::vector<SharedAccess>& accesses) {
  std::map<std::tuple<std::uint32_t, TermId, std::uint32_t>, std::pair<SharedAccess, SharedAccess>> ends;
  const auto start = [](const SharedAccess& each) { return static_cast<std::int32_t>(each.offset); };
  for (const SharedAccess& access : accesses) {
    auto& [low, high] =
        ends.try_emplace({access.condition, access.address, access.loop}, access, access).first->second;
    low = std::ranges::min(low, access, {}, start);
    high = std::ranges::max(high, access, {}, start);
  }
  std::vector<SharedAccess> outermost;
  for (const auto& [key, both] : ends) {
    outermost.push_back(both.second);
    if (both.first.offset != both.second.offset) outermost.push_back(both.first);
  }
  return outermost;
}

}  // namespace

std::optional<std::uint64_t> find_overrunning_block(Paths& paths, std::uint64_t shared_bytes,
                                                    const Launch& launch, const LaunchMemory& memory) {
  if (shared_bytes > low_mask(shared_offset_bits)) return std::nullopt;
  const VariableBox whole = whole_launch(launch);
  const std::size_t most_terms = paths.graph.size() + most_overrun_terms;
  double effort = 0;
  for (const SharedAccess& access : outermost_accesses(paths.shared_accesses)) {
    if (effort > overrun_effort || paths.graph.size() > most_terms) break;
    if ((paths.graph[access.address].inputs & (unknown_input | opaque_input)) != 0) continue;
    const TermId overruns = overrun_term(paths, access, shared_bytes);
    const InputSet inputs = paths.graph[overruns].inputs;
    // What depends on the thread alone shows in any block.
    if ((inputs & (unknown_input | opaque_input)) != 0 || (inputs & (block_inputs | iteration_inputs)) == 0)
      continue;
    const SiteFormula formula = make_formula(paths.graph, overruns, paths.graph.constant(1));
    if (const std::optional<VariableBox> box = find_witness(formula, whole, memory, effort)) {
      const auto* axes = &(*box)[first_block_variable];
      return block_at(launch.grid, {axes[0].first, axes[1].first, axes[2].first});
    }
  }
  return std::nullopt;
}

}  // namespace warpwise::inline executor
