#include "executor/symbolic/formula.hpp"

#include <algorithm>

#include "executor/evaluate.hpp"
#include "ir/grid_position.hpp"

namespace warpwise::inline executor {
namespace {

bool is_computed(const Term& term) {
  return term.kind == Term::Kind::Operation || term.kind == Term::Kind::Load;
}

Value load_lanes(const Term& term, const Value& address, const LaunchMemory& memory) {
  Value value{.unknown = address.unknown, .uniform = address.uniform};
  for (unsigned lane = 0; lane < (address.uniform ? 1 : warp_lanes); ++lane) {
    const Datum datum = memory.read(static_cast<Space>(term.mode), address.bits[lane], term.type, Type::U32);
    value.bits[lane] = datum.bits;
    if (datum.unknown) value.unknown |= address.uniform ? all_lanes : 1U << lane;
  }
  if (address.uniform) value.bits.fill(std::uint64_t{value.bits[0]});
  return value;
}

// `false and x` is false, and `true or x` true, whatever x is.
LaneMask decided_by_one(const Term& term, const Value& a, const Value& b) {
  if (term.type != Type::Pred || (term.code != Opcode::And && term.code != Opcode::Or)) return 0;
  const LaneMask flip = term.code == Opcode::And ? all_lanes : 0;
  return ((a.true_lanes() ^ flip) & ~a.unknown) | ((b.true_lanes() ^ flip) & ~b.unknown);
}

}  // namespace

SiteFormula make_formula(const TermGraph& graph, TermId condition, TermId trips) {
  const std::vector<TermId> parts = graph.parts({condition, trips}, is_computed);
  const auto place = [&](TermId id) {
    return static_cast<TermId>(std::ranges::lower_bound(parts, id) - parts.begin());
  };
  SiteFormula formula{.condition = place(condition), .trips = place(trips)};
  formula.terms.reserve(parts.size());
  for (const TermId id : parts) {
    Term term = graph[id];
    for (TermId& operand : term.operands) operand = is_computed(term) ? place(operand) : 0;
    // What cannot be evaluated is the same everywhere, as far as evaluation goes.
    term.inputs = term.kind == Term::Kind::Variable ? term.inputs : term.inputs & ~variable_inputs;
    for (const TermId operand : is_computed(term) ? term.operands : std::array<TermId, 3>{})
      term.inputs |= formula.terms.empty() ? 0 : formula.terms[operand].inputs;
    formula.inputs |= term.inputs;
    formula.terms.push_back(term);
  }
  if ((formula.inputs & opaque_input) == 0) return formula;
  for (const TermId id : graph.parts({condition}, is_computed)) {
    if (graph[id].kind == Term::Kind::Opaque) formula.hidden_inputs |= graph[id].inputs & variable_inputs;
  }
  return formula;
}

VariableBox whole_launch(const Launch& launch) {
  VariableBox whole;
  whole.fill({0, any_iteration});
  whole[thread_variable].count = launch.block.count();
  for (unsigned axis = 0; axis < 3; ++axis)
    whole[first_block_variable + axis].count = sides_of(launch.grid)[axis];
  return whole;
}

void LaneEvaluator::set(unsigned variable, const Value& value) {
  variables_[variable] = value;
  changed_ |= 1U << variable;
}

void LaneEvaluator::set_corner(const VariableBox& box) {
  for (unsigned variable = 0; variable < variable_count; ++variable) {
    const Value& now = variables_[variable];
    if (!now.uniform || now.bits[0] != box[variable].first) set(variable, Value::of(box[variable].first));
  }
}

LaneBits LaneEvaluator::evaluate(double& effort) {
  constexpr double load_effort = 4;
  for (std::size_t at = 0; at < values_.size(); ++at) {
    const Term& term = formula_.terms[at];
    if (started_ && (term.inputs & changed_) == 0) continue;
    const auto& [a, b, c] = term.operands;
    effort += term.kind == Term::Kind::Load ? load_effort : 1;
    if (term.kind == Term::Kind::Operation) {
      executor::evaluate(term.operation(), values_[a], values_[b], values_[c], all_lanes, values_[at]);
      values_[at].unknown &= ~decided_by_one(term, values_[a], values_[b]);
    } else if (term.kind == Term::Kind::Load) {
      values_[at] = load_lanes(term, values_[a], memory_);
    } else {
      values_[at] = term.kind == Term::Kind::Variable ? variables_[term.bits] : Value::of(term.bits);
      if (term.kind > Term::Kind::Variable) values_[at].unknown = all_lanes;
    }
  }
  started_ = true;
  changed_ = 0;
  const Value &condition = values_[formula_.condition], &trips = values_[formula_.trips];
  LaneBits result{};
  for_each_lane(condition.true_lanes() | condition.unknown, [&](unsigned lane) {
    result[lane] = (trips.unknown >> lane & 1) != 0 ? guessed_trips : trips.bits[lane];
  });
  return result;
}

}  // namespace warpwise::inline executor
