#include "executor/symbolic/work_sites.hpp"

#include <algorithm>
#include <set>

namespace warpwise::inline executor {
namespace {

// Code behind a branch is long from this many instructions, or from half of the loop or kernel around it.
constexpr double long_code = 200, least_long_code = 16;
// In unrolled code each branch's formula repeats those before it. Past so many terms, short code gets none.
constexpr std::size_t most_site_terms = 300'000;
constexpr InputSet unseen_inputs = unknown_input | opaque_input;

class SiteFinder {
 public:
  SiteFinder(const Plan& plan, Paths paths)
      : plan_(plan), paths_(std::move(paths)), graph_(paths_.graph), calls_(plan.loops.size()) {
    found_.by_loop.resize(plan.loops.size());
    for (const PathLoop& loop : paths_.loops) ++calls_[loop.loop];
  }

  WorkSites find() {
    for (std::uint32_t at = 0; at < paths_.loops.size(); ++at) add_loop(at);
    for (std::uint32_t at = 1; at < paths_.conditions.size(); ++at) add_code(at);
    return std::move(found_);
  }

 private:
  // A loop in a function that is called from several places has no one formula.
  [[nodiscard]] bool is_unique(std::uint32_t loop) const { return calls_[paths_.loops[loop].loop] == 1; }

  void add_loop(std::uint32_t at) {
    const PathLoop& loop = paths_.loops[at];
    const std::uint32_t header = plan_.flow.loops[loop.loop].header;
    const std::uint32_t before = paths_.conditions[loop.entered].block;
    add({.block = header,
         .entry = before == no_index ? header : before,
         .loop = loop.loop,
         .instructions = loop.instructions,
         .repeats = loop.parent != no_index || plan_.loops[loop.loop].has_inner_loops},
        loop.entered, loop.trips, loop.parent);
    if (!is_unique(at)) return;
    LoopSites& own = found_.by_loop[loop.loop];
    own.depth = loop.depth;
    for (std::uint32_t outer = loop.parent; outer != no_index; outer = paths_.loops[outer].parent)
      own.outer.insert(own.outer.begin(), paths_.loops[outer].loop);
    if (!loop.counted) return;
    own.trips = make_formula(graph_, graph_.constant(1), loop.trips);
    SiteFormula exit = make_formula(graph_, loop.early_exit, graph_.constant(1));
    if ((exit.inputs & iteration_input(loop.depth)) != 0 && (exit.inputs & unseen_inputs) == 0)
      own.sites.push_back(
          {.kind = WorkSite::Kind::Exit, .block = header, .instructions = 1, .formula = std::move(exit)});
  }

  void add_code(std::uint32_t at) {
    const PathCondition& condition = paths_.conditions[at];
    const bool in_loop = condition.loop != no_index;
    const double around =
        in_loop ? paths_.loops[condition.loop].instructions : static_cast<double>(plan_.stores_data.size());
    const bool is_long =
        condition.sleeps || condition.instructions >= std::clamp(around / 2, least_long_code, long_code);
    if (!is_long && !condition.traps &&
        !(in_loop && (condition.accesses_memory || condition.instructions > 0)))
      return;
    using enum WorkSite::Kind;
    add({.kind = condition.traps ? Trap
                 : is_long       ? LongCode
                                 : ShortCode,
         .block = condition.block,
         .entry = condition.block == no_index ? 0 : condition.block,
         .instructions = condition.sleeps || (condition.accesses_memory && !is_long)
                             ? 0
                             : std::max(1.0, condition.instructions),
         .repeats = in_loop},
        at, graph_.constant(1), condition.loop);
  }

  // Adds the site to each loop around it, from the inside out, and then to the grid.
  void add(WorkSite site, std::uint32_t path, TermId trips, std::uint32_t loop) {
    using enum WorkSite::Kind;
    TermId condition = graph_.constant(1);
    for (;; loop = paths_.loops[loop].parent) {
      for (; path != (loop == no_index ? 0 : paths_.loops[loop].entered);
           path = paths_.conditions[path].parent) {
        const PathCondition& each = paths_.conditions[path];
        condition = graph_.both(each.term, condition);
        if ((graph_[each.term].inputs & unseen_inputs) != 0) site.branches.push_back(each.branch);
      }
      const InputSet inputs = graph_[condition].inputs | graph_[trips].inputs;
      if (site.kind == ShortCode && (loop == no_index || (inputs & (unseen_inputs | loaded_input)) != 0))
        return;
      if (site.kind == ShortCode && terms_ > most_site_terms) return;
      const InputSet along = loop == no_index ? block_inputs : iteration_input(paths_.loops[loop].depth);
      if ((inputs & along) != 0 && (loop == no_index || is_unique(loop)) &&
          seen_.emplace(loop, condition, trips, site.kind == ShortCode ? no_index : site.block).second) {
        site.formula = make_formula(graph_, condition, trips);
        terms_ += site.formula.terms.size();
        site.periodic = site.kind == ShortCode && wraps_along(graph_, condition, along);
        if (((site.formula.inputs | site.formula.hidden_inputs) & along) != 0)
          (loop == no_index ? found_.by_block : found_.by_loop[paths_.loops[loop].loop].sites)
              .push_back(site);
      }
      // Short code counts only for the loop that it is in, and the loop's own trips for those around it.
      if (loop == no_index || site.kind == ShortCode) return;
      // Seen from outside, the iteration is any from 0 up, and those past the end count as the last.
      const PathLoop& left = paths_.loops[loop];
      const TermId iteration = graph_.variable(first_iteration_variable + left.depth);
      Substitution within(graph_, along);
      const TermId last = graph_.apply(Opcode::Sub, Type::U64, left.trips, graph_.constant(1));
      within.replace(iteration, graph_.apply(Opcode::Min, Type::U64, iteration, last));
      condition = within(condition);
      trips = within(trips);
    }
  }

  const Plan& plan_;
  Paths paths_;
  TermGraph& graph_;
  std::vector<std::uint32_t> calls_;  // of each planned loop
  std::set<std::tuple<std::uint32_t, TermId, TermId, std::uint32_t>> seen_;
  WorkSites found_;
  std::size_t terms_ = 0;  // in all formulas
};

}  // namespace

WorkSites find_work_sites(const Plan& plan, Paths paths) { return SiteFinder(plan, std::move(paths)).find(); }

}  // namespace warpwise::inline executor
