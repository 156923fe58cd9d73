// Linearity is tested by trying random values, which works alike for PTX and for carries in machine code.
#include "executor/symbolic/inductions.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "executor/evaluate.hpp"

namespace warpwise::inline executor {
namespace {

// The part of some terms that depends on `inputs`. Everything else is a leaf with a random value in each
// lane.
class RandomTrial {
 public:
  RandomTrial(const TermGraph& graph, const std::vector<TermId>& roots, InputSet inputs, unsigned leaf_bits)
      : graph_(graph), inputs_(inputs), leaf_bits_(leaf_bits) {
    parts_ = graph.parts(roots, [=](const Term& term) { return (term.inputs & inputs) != 0; });
  }

  // Random values would not show the rare outcome of a comparison, nor what memory holds.
  [[nodiscard]] bool is_arithmetic() const {
    return std::ranges::none_of(parts_, [&](TermId id) {
      const Term& term = graph_[id];
      return (term.inputs & inputs_) != 0 &&
             (term.kind > Term::Kind::Operation || term.code == Opcode::Compare);
    });
  }
  [[nodiscard]] std::vector<TermId> carried_leaves() const {
    std::vector<TermId> leaves = parts_;
    std::erase_if(leaves, [&](TermId id) {
      return graph_[id].kind != Term::Kind::Carried || (graph_[id].inputs & inputs_) == 0;
    });
    return leaves;
  }

  // With the leaves that are among `inputs` at `fixed`, or random like the others.
  [[nodiscard]] LaneBits value_of(TermId root, std::optional<std::uint64_t> fixed = std::nullopt) const {
    std::vector<Value> values(parts_.size());
    const auto at = [&](TermId id) -> Value& {
      return values[std::ranges::lower_bound(parts_, id) - parts_.begin()];
    };
    for (const TermId id : parts_) {
      const Term& term = graph_[id];
      const bool moves = (term.inputs & inputs_) != 0;
      if (moves && term.kind == Term::Kind::Operation) {
        const auto& [a, b, c] = term.operands;
        evaluate(term.operation(), at(a), at(b), at(c), all_lanes, at(id));
      } else if (term.kind == Term::Kind::Constant || (moves && fixed)) {
        at(id) = Value::of(moves ? *fixed : term.bits);
      } else {
        at(id) = {.uniform = false, .bits = random_bits(id)};
      }
    }
    return at(root).bits;
  }
  // One lane is all ones, since a small step would hardly ever carry out of a random word.
  [[nodiscard]] LaneBits random_bits(TermId leaf) const {
    LaneBits bits{};
    for (unsigned lane = 0; lane < warp_lanes; ++lane)
      bits[lane] = (lane == 0 ? ~std::uint64_t{0} : scramble(std::uint64_t{leaf} * warp_lanes + lane)) &
                   low_mask(std::min<unsigned>(leaf_bits_, graph_[leaf].width));
    return bits;
  }

 private:
  const TermGraph& graph_;
  InputSet inputs_;
  unsigned leaf_bits_;
  std::vector<TermId> parts_;
};

// The mask under which next = previous + next(0), if there is one.
std::optional<std::uint64_t> induction_mask(const TermGraph& graph, InputSet inputs, TermId previous,
                                            TermId next) {
  const RandomTrial trial(graph, {previous, next}, inputs, 64);
  if (!trial.is_arithmetic()) return std::nullopt;
  const LaneBits before = trial.value_of(previous), after = trial.value_of(next),
                 step = trial.value_of(next, 0);
  const std::uint64_t mask = low_mask(static_cast<unsigned>(std::bit_width(std::ranges::max(after))));
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    if (((before[lane] + step[lane]) & mask) != after[lane]) return std::nullopt;
  }
  return mask;
}

class LoopCloser {
 public:
  LoopCloser(TermGraph& graph, unsigned depth, const std::vector<CarriedValue>& carried, Substitution& closed)
      : graph_(graph),
        inputs_(carried_input(depth)),
        iteration_(graph.variable(first_iteration_variable + depth)),
        closed_(closed),
        from_zero_(graph, inputs_),
        earlier_(graph, iteration_input(depth)) {
    earlier_.replace(iteration_, graph.apply(Opcode::Sub, Type::U64, iteration_, graph.constant(1)));
    for (const CarriedValue& value : carried) {
      from_zero_.replace(value.leaf, graph.constant(0));
      open_[value.leaf] = {value, RandomTrial(graph, {value.next}, inputs_, 64).carried_leaves()};
    }
  }

  std::vector<Induction> close() {
    for (auto& [leaf, value] : open_) find_induction(value);
    // A copy of other values is what the previous iteration made of them.
    for (bool progress = true; progress;) {
      progress = false;
      for (auto& [leaf, value] : open_) {
        if (value.closed ||
            !std::ranges::all_of(value.needs, [&](TermId need) { return open_.at(need).closed; }))
          continue;
        settle(value, after_first(value, earlier_(closed_(value.carried.next))));
        progress = true;
      }
    }
    Substitution first_time(graph_, inputs_);
    for (const auto& [leaf, value] : open_)
      first_time.replace(leaf, value.closed ? closed_(leaf) : value.carried.initial);
    for (auto& [leaf, value] : open_) {
      if (!value.closed)
        settle(value, graph_.opaque(value.carried.initial, iteration_, first_time(value.carried.next)));
    }
    std::erase_if(inductions_,
                  [&](const Induction& each) { return each.high == no_place && paired_.contains(each.low); });
    return inductions_;
  }

 private:
  struct Open {
    CarriedValue carried;
    std::vector<TermId> needs;  // the carried leaves in `next`
    bool closed = false;
  };

  void settle(Open& value, TermId term) {
    closed_.replace(value.carried.leaf, term);
    value.closed = true;
  }
  TermId after_first(const Open& value, TermId later) {
    return graph_.select(graph_.apply(Opcode::Compare, Type::U64, iteration_, {}, {}, Equal),
                         value.carried.initial, later);
  }
  TermId stepped(Type type, TermId initial, TermId next) {
    return graph_.apply(Opcode::MulAdd, type, iteration_, from_zero_(next), initial);
  }

  void find_induction(Open& value) {
    const CarriedValue& own = value.carried;
    if (own.next == own.leaf) return settle(value, own.initial);
    if (value.needs.size() > 2 || std::ranges::count(value.needs, own.leaf) == 0) return;
    if (value.needs.size() == 2)
      return find_pair(open_.at(value.needs[value.needs[0] == own.leaf ? 1 : 0]), value);
    const std::optional<std::uint64_t> mask = induction_mask(graph_, inputs_, own.leaf, own.next);
    if (!mask) return;
    inductions_.push_back({own.place, no_place, *mask});
    const Type type = *mask > low_mask(32) ? Type::U64 : Type::U32;
    const TermId term = stepped(type, own.initial, own.next);
    settle(value, *mask == low_mask(bits_of(type))
                      ? term
                      : after_first(value, graph_.apply(Opcode::And, type, term, graph_.constant(*mask))));
  }

  void find_pair(Open& low, Open& high) {
    const auto pack = [&](TermId CarriedValue::*field) {
      return graph_.apply(Opcode::Pack, Type::U64, low.carried.*field, high.carried.*field);
    };
    if (induction_mask(graph_, inputs_, pack(&CarriedValue::leaf), pack(&CarriedValue::next)) != low_mask(64))
      return;
    inductions_.push_back({low.carried.place, high.carried.place, low_mask(64)});
    paired_.insert(low.carried.place);
    const TermId whole = stepped(Type::U64, pack(&CarriedValue::initial), pack(&CarriedValue::next));
    if (!low.closed) settle(low, graph_.apply(Opcode::Move, Type::U32, whole));
    settle(high, graph_.apply(Opcode::ShiftRight, Type::U64, whole, graph_.constant(32)));
  }

  TermGraph& graph_;
  InputSet inputs_;
  TermId iteration_;
  Substitution& closed_;
  Substitution from_zero_, earlier_;
  std::map<TermId, Open> open_;
  std::vector<Induction> inductions_;
  std::set<Place> paired_;
};

// The iterations, the failing one included, for which `relation` holds between a comparison's operands.
std::optional<TermId> trips_by_comparison(TermGraph& graph, unsigned depth, const Term& test,
                                          unsigned relation) {
  using enum Opcode;
  const InputSet along = iteration_input(depth);
  const unsigned order = relation & (Less | Greater), width = bits_of(test.type);
  const bool unequal = order == (Less | Greater);
  if (is_float(test.type) || order == 0 || width < 32 || (unequal && (relation & Equal) != 0))
    return std::nullopt;
  // The loop goes on while the gap from `low` up to `high` is open.
  const TermId low = test.operands[order == Greater ? 1 : 0], high = test.operands[order == Greater ? 0 : 1];
  const TermId gap = graph.apply(Sub, test.type, high, low),
               iteration = graph.variable(first_iteration_variable + depth);
  const RandomTrial trial(graph, {gap}, along, 8);
  if ((graph[gap].inputs & along) == 0 || !trial.is_arithmetic() || wraps_along(graph, gap, along))
    return std::nullopt;
  const LaneBits first = trial.value_of(gap, 0), second = trial.value_of(gap, 1), later = trial.value_of(gap),
                 when = trial.random_bits(iteration);
  const Type signed_type = width == 32 ? Type::S32 : Type::S64;
  const std::uint64_t closing = extend(first[0] - second[0], signed_type);
  bool fixed = true;
  for (unsigned lane = 0; lane < warp_lanes; ++lane) {
    if (((first[lane] + when[lane] * (second[lane] - first[lane]) - later[lane]) & low_mask(width)) != 0)
      return std::nullopt;
    fixed &= extend(first[lane] - second[lane], signed_type) == closing;
  }
  if (fixed && (closing == 0 || (!unequal && static_cast<std::int64_t>(closing) < 0))) return std::nullopt;
  const auto at = [&](TermId term, std::uint64_t number) {
    Substitution then(graph, along);
    then.replace(iteration, graph.constant(number));
    return then(term);
  };
  const auto wide = [&](Opcode code, TermId a, TermId b = {}) { return graph.apply(code, Type::S64, a, b); };
  const TermId one = graph.constant(1);
  TermId step = fixed ? graph.constant(closing)
                      : graph.widen(graph.apply(Sub, test.type, at(gap, 0), at(gap, 1)), signed_type);
  TermId distance = wide(Sub, graph.widen(at(high, 0), test.type), graph.widen(at(low, 0), test.type));
  if ((relation & Equal) != 0) distance = wide(Add, distance, one);
  if (unequal) {
    // The gap closes modulo 2^width. A small one on the wrong side belongs to a thread that never enters the
    // loop.
    const TermId margin = graph.constant(1 << 24);
    distance =
        graph.select(graph.apply(Compare, Type::S64, step, {}, {}, Less), wide(Neg, distance), distance);
    distance = wide(Sub, graph.apply(Add, width == 32 ? Type::U32 : Type::U64, distance, margin), margin);
    step = wide(Abs, step);
  }
  step = wide(Max, step, one);
  return wide(Add, wide(Div, wide(Add, wide(Max, distance), wide(Sub, step, one)), step), one);
}

}  // namespace

bool wraps_along(const TermGraph& graph, TermId term, InputSet inputs) {
  const auto moves = [=](const Term& part) { return (part.inputs & inputs) != 0; };
  return std::ranges::any_of(graph.parts({term}, moves), [&](TermId id) {
    using enum Opcode;
    const Term& part = graph[id];
    if (!moves(part) || part.kind != Term::Kind::Operation || part.type == Type::Pred) return false;
    // The upper word of a pair, a carry and a sign are parts of plain 64-bit arithmetic.
    const std::uint64_t shift = graph[part.operands[1]].bits;
    if (part.code == ShiftRight) return shift != (part.type == Type::S32 ? 31 : 32);
    return part.code == Div || (part.code >= Rem && part.code <= Xor) || part.code == MulHigh ||
           part.code == Logic3 || part.code > Pack;
  });
}

std::vector<Induction> close_carried_values(TermGraph& graph, unsigned depth,
                                            const std::vector<CarriedValue>& carried, Substitution& closed) {
  return LoopCloser(graph, depth, carried, closed).close();
}

TripCount count_trips(TermGraph& graph, unsigned depth, std::vector<TermId> conditions) {
  TripCount count;
  TermId goes_on = graph.constant(1);
  while (!conditions.empty()) {
    const TermId condition = conditions.back();
    conditions.pop_back();
    const auto is = [&](TermId id, Opcode code) {
      return graph[id].kind == Term::Kind::Operation && graph[id].code == code;
    };
    const bool negated = is(condition, Opcode::Not);
    const TermId inner = negated ? graph[condition].operands[0] : condition;
    const Term test = graph[inner];
    if (test.type == Type::Pred && is(inner, negated ? Opcode::Or : Opcode::And)) {
      for (const TermId part : {test.operands[0], test.operands[1]})
        conditions.push_back(negated ? graph.negation(part) : part);
      continue;
    }
    const std::optional<TermId> trips =
        is(inner, Opcode::Compare)
            ? trips_by_comparison(graph, depth, test, negated ? ~unsigned{test.mode} : test.mode)
            : std::nullopt;
    if (trips) {
      count.limit = count.limit ? graph.apply(Opcode::Min, Type::S64, *count.limit, *trips) : *trips;
    } else {
      goes_on = graph.both(goes_on, condition);
    }
  }
  count.early_exit = graph.negation(goes_on);
  return count;
}

}  // namespace warpwise::inline executor
