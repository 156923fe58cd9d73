#include "executor/symbolic/paths.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "executor/symbolic/step_terms.hpp"

namespace warpwise::inline executor {
namespace {

constexpr std::size_t most_terms = 400'000, most_copied_values = 100'000'000, most_followed_calls = 8;

// The threads that arrive at `block` under `condition`. With no block, they return from their function.
struct Arriving {
  std::uint32_t block = no_index, condition = 0;
  std::vector<TermId> values;
};

// Where the threads go that enter a loop's body or a function.
struct Outcome {
  std::vector<Arriving> leaving, again;
};

class PathFollower {
 public:
  PathFollower(const Program& program, const Plan& plan, const Launch& launch, const LaunchMemory& memory,
               std::uint32_t probed)
      : program_(program),
        plan_(plan),
        flow_(plan.flow),
        graph_(paths_.graph),
        steps_(program, plan, launch, memory, graph_),
        probed_(probed) {
    paths_.conditions.push_back({graph_.constant(1)});
    paths_.reached.resize(flow_.blocks.size());
    paths_.guards.resize(program.instructions.size());
  }

  std::optional<Paths> follow() {
    follow_region({0, 0, std::vector<TermId>(steps_.place_count())}, no_index);
    if (lost_) return std::nullopt;
    for (const auto& [at, address] : probes_) {
      paths_.probed_inputs |= graph_[address].inputs;
      for (std::uint32_t each = at; each != 0; each = conditions()[each].parent)
        paths_.probed_inputs |= graph_[conditions()[each].term].inputs;
    }
    paths_.parameter_loads = steps_.parameter_loads();
    return std::move(paths_);
  }

 private:
  std::vector<PathCondition>& conditions() { return paths_.conditions; }

  std::uint32_t extend_path(std::uint32_t parent, TermId term, std::uint32_t branch) {
    if (graph_.is_constant(term) && graph_[term].bits != 0) return parent;
    conditions().push_back({term, parent, conditions()[parent].length + 1, branch, loop_});
    return static_cast<std::uint32_t>(conditions().size() - 1);
  }

  std::uint32_t common_start(std::uint32_t a, std::uint32_t b) {
    for (; a != b; ++work_) {
      std::uint32_t& longer = conditions()[a].length >= conditions()[b].length ? a : b;
      longer = conditions()[longer].parent;
    }
    return a;
  }

  TermId conjunction(std::uint32_t last, std::uint32_t start) {
    TermId all = graph_.constant(1);
    for (; last != start; last = conditions()[last].parent) all = graph_.both(conditions()[last].term, all);
    return all;
  }

  // The paths that parted last meet first, so that `c or not c` cancels.
  Arriving merge(std::vector<Arriving> all) {
    while (all.size() > 1 && !lost_) {
      std::size_t first = 0, second = 1;
      const auto shared = [&](std::size_t a, std::size_t b) {
        return conditions()[common_start(all[a].condition, all[b].condition)].length;
      };
      for (std::size_t a = 0; a < all.size(); ++a) {
        for (std::size_t b = a + 1; b < all.size(); ++b) {
          if (all.size() > 2 && shared(a, b) > shared(first, second))
            std::tie(first, second) = std::pair(a, b);
        }
      }
      merge_pair(all[first], all[second]);
      all.erase(all.begin() + static_cast<std::ptrdiff_t>(second));
      check_size();
    }
    return std::move(all.front());
  }

  void merge_pair(Arriving& kept, const Arriving& other) {
    const std::uint32_t start = common_start(kept.condition, other.condition);
    const TermId one = conjunction(kept.condition, start), two = conjunction(other.condition, start);
    for (std::size_t place = 0; place < kept.values.size(); ++place) {
      TermId& value = kept.values[place];
      if (const TermId second = other.values[place]; second != value && second != unwritten_term)
        value = value == unwritten_term ? second : graph_.select(one, value, second);
    }
    kept.condition = graph_.negation(one) == two
                         ? start
                         : extend_path(start, graph_.apply(Opcode::Or, Type::Pred, one, two),
                                       conditions()[kept.condition].branch);
  }

  void check_size() { lost_ |= graph_.size() > most_terms || work_ > most_copied_values; }

  // The blocks of a function, or of one loop, in the order of their ranks.
  Outcome follow_region(Arriving entry, std::uint32_t loop) {
    Outcome outcome;
    std::map<std::uint32_t, std::vector<Arriving>> waiting;
    waiting[flow_.blocks[entry.block].rank].push_back(std::move(entry));
    while (!waiting.empty() && !lost_) {
      Arriving here = merge(std::move(waiting.extract(waiting.begin()).mapped()));
      const std::uint32_t inner = flow_.blocks[here.block].loop;
      lost_ |= inner != loop && (inner == no_index || flow_.loops[inner].header != here.block);
      if (lost_) break;
      for (Arriving& next :
           inner == loop ? follow_block(std::move(here)) : follow_loop(std::move(here), inner)) {
        const bool leaves = next.block == no_index ||
                            (loop != no_index && !flow_.loops[loop].holds(flow_.blocks[next.block]));
        const bool again = loop != no_index && next.block == flow_.loops[loop].header;
        (leaves  ? outcome.leaving
         : again ? outcome.again
                 : waiting[flow_.blocks[next.block].rank])
            .push_back(std::move(next));
      }
      check_size();
    }
    return outcome;
  }

  void charge(std::uint32_t condition, std::uint32_t block, double instructions) {
    for (; condition != 0; condition = conditions()[condition].parent, ++work_) {
      PathCondition& each = conditions()[condition];
      each.instructions += instructions;
      if (each.block == no_index) each.block = block;
    }
  }

  void note_shared_access(const Step& step, const Arriving& here, TermId guard) {
    const Instruction& instruction = program_.instructions[step.index];
    if (!moves_words(step.action) || instruction.space != Space::Shared) return;
    paths_.shared_accesses.push_back({extend_path(here.condition, guard, step.index), loop_,
                                      steps_.value_at(here.values, step.address),
                                      static_cast<std::uint32_t>(instruction.offset), instruction.bytes});
  }

  void note_step(const Step& step, const Arriving& here, TermId guard) {
    const bool global = steps_.is_global_access(step);
    if (!global && step.action != Action::Trap && step.action != Action::Sleep && step.index != probed_)
      return;
    const std::uint32_t condition = extend_path(here.condition, guard, step.index);
    const TermId address = steps_.value_at(here.values, step.address);
    if (step.index == probed_) probes_.emplace_back(condition, address);
    PathCondition& own = conditions()[condition];
    own.traps |= step.action == Action::Trap;
    own.sleeps |= step.action == Action::Sleep;
    own.accesses_memory |= global;
    std::uint32_t outer = loop_;
    while (outer != no_index && paths_.loops[outer].parent != no_index) outer = paths_.loops[outer].parent;
    if (global)
      paths_.accesses.push_back({step.index, graph_[address].buffers, outer, graph_[address].inputs});
  }

  std::vector<Arriving> follow_block(Arriving here) {
    const BasicBlock& block = flow_.blocks[here.block];
    paths_.reached[here.block] = true;
    charge(here.condition, here.block, block.count);
    for (std::uint32_t loop = loop_; loop != no_index; loop = paths_.loops[loop].parent)
      paths_.loops[loop].instructions += block.count;
    for (const Step& step : plan_.steps[here.block]) {
      const TermId guard = steps_.guard_of(step, here.values);
      const bool never = graph_.is_constant(guard) && graph_[guard].bits == 0;
      paths_.guards[step.index].fails |= never || !graph_.is_constant(guard);
      if (never) continue;
      paths_.guards[step.index].holds = true;
      steps_.compute(step, guard, here.values);
      note_step(step, here, guard);
      note_shared_access(step, here, guard);
      if (is_control(step.action)) return transfer(step, guard, std::move(here));
      steps_.move_data(step, guard, conditions()[here.condition].term, here.values);
    }
    here.block = block.next;
    return block.next == no_index ? std::vector<Arriving>{} : std::vector{std::move(here)};
  }

  std::vector<Arriving> transfer(const Step& step, TermId guard, Arriving here) {
    const BasicBlock& block = flow_.blocks[here.block];
    std::vector<Arriving> next;
    work_ += here.values.size();
    if (!graph_.is_constant(guard) && block.next != no_index)
      next.push_back(
          {block.next, extend_path(here.condition, graph_.negation(guard), step.index), here.values});
    if (step.action == Action::Exit || step.action == Action::Trap) return next;
    here.condition = extend_path(here.condition, guard, step.index);
    here.block = step.action == Action::Call ? block.callee : block.taken;
    if (step.action != Action::Call) {
      next.push_back(std::move(here));
      return next;
    }
    // A function that calls itself is followed once.
    std::vector<Arriving> returned;
    if (calls_.size() < most_followed_calls && std::ranges::count(calls_, block.callee) == 0) {
      calls_.push_back(block.callee);
      returned = follow_region(here, no_index).leaving;
      calls_.pop_back();
    } else {
      paths_.follows_all_calls = false;
      returned.push_back(here);
      for (TermId& value : returned.back().values)
        value = value == unwritten_term ? value : graph_.opaque(value);
    }
    if (returned.empty() || block.next == no_index) return next;
    next.push_back(merge(std::move(returned)));
    next.back().block = block.next;
    for (const Place place : step.saved) next.back().values[place] = here.values[place];
    return next;
  }

  std::vector<Arriving> follow_loop(Arriving here, std::uint32_t planned) {
    const unsigned depth = loop_ == no_index ? 0 : paths_.loops[loop_].depth + 1;
    lost_ |= depth == most_loop_depth;
    if (lost_) return {};
    const auto own = static_cast<std::uint32_t>(paths_.loops.size());
    const std::uint32_t entered = here.condition;
    paths_.loops.push_back(
        {.loop = planned, .parent = std::exchange(loop_, own), .depth = depth, .entered = entered});
    std::vector<CarriedValue> carried;
    for (const Place place : steps_.carried_places(planned)) {
      const TermId leaf = graph_.add({.kind = Term::Kind::Carried,
                                      .mode = static_cast<std::uint8_t>(depth),
                                      .bits = std::uint64_t{own} << 32 | place,
                                      .buffers = graph_[here.values[place]].buffers});
      carried.push_back({place, leaf, std::exchange(here.values[place], leaf), leaf});
    }
    const std::size_t first_condition = conditions().size(), first_probe = probes_.size();
    const std::size_t first_shared = paths_.shared_accesses.size();
    Outcome outcome = follow_region(std::move(here), planned);
    std::uint32_t again = 0;
    if (outcome.again.empty()) {
      again = extend_path(entered, graph_.constant(0), no_index);
    } else {
      const Arriving merged = merge(std::move(outcome.again));
      for (CarriedValue& value : carried) value.next = merged.values[value.place];
      again = merged.condition;
    }
    loop_ = paths_.loops[own].parent;
    if (lost_) return {};

    Substitution closed(graph_, carried_input(depth));
    paths_.loops[own].inductions = close_carried_values(graph_, depth, carried, closed);
    for (std::size_t at = first_condition; at < conditions().size(); ++at)
      conditions()[at].term = closed(conditions()[at].term);
    for (std::size_t at = first_shared; at < paths_.shared_accesses.size(); ++at)
      paths_.shared_accesses[at].address = closed(paths_.shared_accesses[at].address);
    for (std::size_t at = own + 1; at < paths_.loops.size(); ++at) {
      for (TermId* term : {&paths_.loops[at].trips, &paths_.loops[at].early_exit}) *term = closed(*term);
    }
    const TermId last = count_loop(paths_.loops[own], again);
    // How far the loop runs decides what happens in it, too.
    for (std::size_t at = first_probe; at < probes_.size(); ++at)
      probes_[at].second = graph_.apply(Opcode::Add, Type::U64, closed(probes_[at].second), last);
    return leave_loop(std::move(outcome.leaving), paths_.loops[own], closed, last, again);
  }

  // Returns the number of the last iteration.
  TermId count_loop(PathLoop& loop, std::uint32_t again) {
    std::vector<TermId> tests;
    for (std::uint32_t each = again; each != loop.entered; each = conditions()[each].parent)
      tests.push_back(conditions()[each].term);
    const TripCount count = count_trips(graph_, loop.depth, tests);
    Substitution first(graph_, iteration_input(loop.depth));
    first.replace(graph_.variable(first_iteration_variable + loop.depth), graph_.constant(0));
    loop.early_exit = count.early_exit;
    loop.counted = count.limit.has_value();
    const bool by_limit = graph_.is_constant(count.early_exit);
    loop.trips = by_limit && graph_[count.early_exit].bits != 0 ? graph_.constant(1)
                 : loop.counted                                 ? *count.limit
                                                                : graph_.opaque(first(count.early_exit));
    return by_limit ? graph_.apply(Opcode::Sub, Type::U64, loop.trips, graph_.constant(1))
                    : graph_.opaque(loop.trips, first(count.early_exit));
  }

  // Values and conditions after the loop are those of its last iteration.
  std::vector<Arriving> leave_loop(std::vector<Arriving> leaving, const PathLoop& loop, Substitution& closed,
                                   TermId last, std::uint32_t again) {
    Substitution at_end(graph_, iteration_input(loop.depth));
    at_end.replace(graph_.variable(first_iteration_variable + loop.depth), last);
    std::map<std::uint32_t, std::uint32_t> copies{{loop.entered, loop.entered}};
    for (Arriving& each : leaving) {
      for (TermId& value : each.values) value = at_end(closed(value));
      // Who comes as far as the last test in the last iteration leaves by it.
      if (again != loop.entered && conditions()[each.condition].parent == conditions()[again].parent)
        each.condition = conditions()[again].parent;
      std::vector<std::uint32_t> inside;
      for (; !copies.contains(each.condition); each.condition = conditions()[each.condition].parent)
        inside.push_back(each.condition);
      each.condition = copies.at(each.condition);
      for (auto at = inside.rbegin(); at != inside.rend(); ++at)
        each.condition = copies[*at] =
            extend_path(each.condition, at_end(conditions()[*at].term), conditions()[*at].branch);
    }
    return leaving;
  }

  const Program& program_;
  const Plan& plan_;
  const ControlFlow& flow_;
  Paths paths_;
  TermGraph& graph_;
  StepTerms steps_;
  std::uint32_t probed_;
  std::vector<std::pair<std::uint32_t, TermId>> probes_;  // condition and address
  std::vector<std::uint32_t> calls_;
  std::uint32_t loop_ = no_index;  // the innermost open one, in paths_.loops
  std::size_t work_ = 0;
  bool lost_ = false;
};

}  // namespace

std::optional<Paths> follow_paths(const Program& program, const Plan& plan, const Launch& launch,
                                  const LaunchMemory& memory, std::uint32_t probed) {
  return PathFollower(program, plan, launch, memory, probed).follow();
}

}  // namespace warpwise::inline executor
