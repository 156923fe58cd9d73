#include "executor/symbolic/terms.hpp"

#include <algorithm>
#include <bit>

#include "executor/evaluate.hpp"

namespace warpwise::inline executor {
namespace {

std::uint64_t hash_of(const Term& term) {
  std::uint64_t hash = 0;
  for (const auto field :
       {static_cast<std::uint8_t>(term.kind), static_cast<std::uint8_t>(term.code),
        static_cast<std::uint8_t>(term.type), static_cast<std::uint8_t>(term.from), term.mode})
    hash = hash << 8 | field;
  hash = scramble(hash ^ std::uint64_t{term.operands[0]} << 40) + term.bits;
  hash = scramble(hash) + (std::uint64_t{term.operands[1]} << 32 | term.operands[2]);
  return scramble(scramble(hash) + term.buffers);
}

InputSet own_inputs(const Term& term) {
  using enum Term::Kind;
  return term.kind == Variable  ? InputSet{1} << term.bits
         : term.kind == Carried ? carried_input(term.mode)
         : term.kind == Load    ? loaded_input
         : term.kind == Unknown ? unknown_input
         : term.kind == Opaque  ? opaque_input
                                : 0;
}

}  // namespace

// The operand that an operation merely hands on, if it does.
const TermId* TermGraph::shortcut(const Term& term) const {
  const auto& [a, b, c] = term.operands;
  const auto is = [&](TermId id, std::uint64_t bits) { return is_constant(id) && terms_[id].bits == bits; };
  const auto whole = [&](const TermId& id) { return terms_[id].width <= bits_of(term.type) ? &id : nullptr; };
  if (term.code == Opcode::Move) return whole(a);
  if (term.code == Opcode::Select && (a == b || is_constant(c))) return whole(is(c, 0) ? b : a);
  if (term.type != Type::Pred) return nullptr;
  const Term& first = terms_[a];
  if (term.code == Opcode::Not && first.kind == Term::Kind::Operation && first.code == Opcode::Not)
    return whole(first.operands[0]);
  if (term.code != Opcode::And && term.code != Opcode::Or) return nullptr;
  const std::uint64_t decisive = term.code == Opcode::Or ? 1 : 0;
  if (is(a, decisive) || is(b, 1 - decisive)) return whole(a);
  return is(b, decisive) || is(a, 1 - decisive) ? whole(b) : nullptr;
}

TermId TermGraph::add(Term term) {
  const bool computes = term.kind == Term::Kind::Operation;
  if (const TermId* same = computes ? shortcut(term) : nullptr) return *same;
  const bool passes_pointers = computes ? term.code != Opcode::Compare : term.kind == Term::Kind::Opaque;
  term.inputs = own_inputs(term);
  for (const TermId operand : term.operands) {
    term.inputs |= terms_[operand].inputs;
    if (passes_pointers) term.buffers |= terms_[operand].buffers;
  }
  const auto [a, b, c] = term.operands;
  if (computes && term.inputs == 0) {
    term = {.bits = evaluate_lane(term.operation(), terms_[a].bits, terms_[b].bits, terms_[c].bits),
            .buffers = term.buffers};
  }
  unsigned width = 64;
  if (term.kind == Term::Kind::Constant) {
    width = static_cast<unsigned>(std::bit_width(term.bits));
  } else if (computes && term.code == Opcode::Select) {
    width = std::min<unsigned>(bits_of(term.type), std::max(terms_[a].width, terms_[b].width));
  } else if (computes && term.code != Opcode::Pack && term.code != Opcode::MulWideAdd) {
    width = term.code == Opcode::Compare ? 1 : bits_of(term.type);
  }
  term.width = static_cast<std::uint8_t>(width);
  if (2 * terms_.size() >= by_hash_.size()) {
    by_hash_.assign(std::max<std::size_t>(4 * by_hash_.size(), 1024), unwritten_term);
    for (TermId id = 1; id < terms_.size(); ++id) place_of(terms_[id]) = id;
  }
  TermId& place = place_of(term);
  if (place != unwritten_term) return place;
  place = static_cast<TermId>(terms_.size());
  terms_.push_back(term);
  return place;
}

TermId& TermGraph::place_of(const Term& term) {
  for (std::uint64_t at = hash_of(term);; ++at) {
    TermId& place = by_hash_[at & (by_hash_.size() - 1)];
    if (place == unwritten_term || terms_[place] == term) return place;
  }
}

std::vector<TermId> TermGraph::parts(const std::vector<TermId>& roots,
                                     const std::function<bool(const Term&)>& descends) const {
  // Operands are older than what is made of them, so one pass downwards finds all.
  std::vector<std::uint64_t> marks(1);
  const auto mark = [&](TermId id) { marks[id / 64] |= std::uint64_t{1} << id % 64; };
  for (const TermId root : roots) marks.resize(std::max<std::size_t>(marks.size(), root / 64 + 1));
  mark(unwritten_term);
  std::ranges::for_each(roots, mark);
  std::vector<TermId> found;
  for (std::size_t word = marks.size(); word-- > 0;) {
    while (marks[word] != 0) {
      const auto id = static_cast<TermId>(64 * word + std::bit_width(marks[word]) - 1);
      marks[word] ^= std::uint64_t{1} << id % 64;
      found.push_back(id);
      if (id != unwritten_term && descends(terms_[id])) std::ranges::for_each(terms_[id].operands, mark);
    }
  }
  std::ranges::reverse(found);
  return found;
}

TermId Substitution::operator()(TermId root) {
  const auto settled = [&](TermId id) { return (graph_[id].inputs & inputs_) == 0 || done_.contains(id); };
  const auto result = [&](TermId id) { return (graph_[id].inputs & inputs_) == 0 ? id : done_.at(id); };
  for (std::vector<TermId> open; !settled(root);) {
    if (open.empty()) open.push_back(root);
    Term term = graph_[open.back()];
    if (const auto waiting = std::ranges::find_if_not(term.operands, settled);
        waiting != term.operands.end()) {
      open.push_back(*waiting);
      continue;
    }
    for (TermId& operand : term.operands) operand = result(operand);
    done_[open.back()] = graph_.add(term);
    open.pop_back();
  }
  return result(root);
}

}  // namespace warpwise::inline executor
