// Values as functions of the thread, the block and the iterations of loops. Terms form a graph in which
// constants are folded and equal terms are shared.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

#include "ir/operation.hpp"

namespace warpwise::inline executor {

// The variables: the thread's number in its block, the block's x, y and z, and each open loop's iteration.
inline constexpr unsigned most_loop_depth = 8;
inline constexpr unsigned thread_variable = 0, first_block_variable = 1, first_iteration_variable = 4;
inline constexpr unsigned variable_count = first_iteration_variable + most_loop_depth;

// What a term depends on: a bit for each variable, and those below.
using InputSet = std::uint32_t;
inline constexpr InputSet thread_input = 1, block_inputs = 0xe, variable_inputs = (1U << variable_count) - 1;
inline constexpr InputSet iteration_inputs = variable_inputs & ~(thread_input | block_inputs);
inline constexpr InputSet unknown_input = 1U << 24, opaque_input = 1U << 25, loaded_input = 1U << 26;
constexpr InputSet iteration_input(unsigned depth) { return 1U << (first_iteration_variable + depth); }
constexpr InputSet carried_input(unsigned depth) { return 1U << (variable_count + depth); }

using TermId = std::uint32_t;
inline constexpr TermId unwritten_term = 0;  // a slot that nothing has written, and so holds 0

struct Term {
  enum class Kind : std::uint8_t {
    Constant,   // `bits`
    Variable,   // number `bits`
    Carried,    // what the previous iteration of the loop at depth `mode` left in place `bits`
    Operation,  // `code` on the operands
    Load,       // `type` at the first operand, in the Space `mode`
    Unknown,    // data that the launch does not give
    Opaque,     // follows from the operands in a way that only running the kernel shows
  };
  Kind kind = Kind::Constant;
  Opcode code = Opcode::Move;
  Type type = Type::U64, from = Type::U32;
  std::uint8_t mode = 0;
  std::array<TermId, 3> operands{};
  std::uint64_t bits = 0;
  std::uint64_t buffers = 0;  // a bit for each buffer whose address went into it
  // These follow from the rest.
  InputSet inputs = 0;
  std::uint8_t width = 64;  // higher bits are 0

  bool operator==(const Term&) const = default;
  [[nodiscard]] Operation operation() const {
    return {.code = code, .type = type, .mode = mode, .from = from};
  }
};

class TermGraph {
 public:
  TermGraph() : terms_{{.width = 0}} {}

  [[nodiscard]] const Term& operator[](TermId id) const { return terms_[id]; }
  [[nodiscard]] std::size_t size() const { return terms_.size(); }
  [[nodiscard]] bool is_constant(TermId id) const { return terms_[id].kind == Term::Kind::Constant; }

  TermId add(Term term);
  TermId constant(std::uint64_t bits, std::uint64_t buffers = 0) {
    return add({.bits = bits, .buffers = buffers});
  }
  TermId variable(unsigned number) { return add({.kind = Term::Kind::Variable, .bits = number}); }
  TermId unknown() { return add({.kind = Term::Kind::Unknown, .bits = terms_.size()}); }
  TermId opaque(TermId a, TermId b = {}, TermId c = {}) {
    return add({.kind = Term::Kind::Opaque, .operands = {a, b, c}, .bits = terms_.size()});
  }
  TermId apply(Opcode code, Type type, TermId a, TermId b = {}, TermId c = {}, std::uint8_t mode = 0) {
    return add(
        {.kind = Term::Kind::Operation, .code = code, .type = type, .mode = mode, .operands = {a, b, c}});
  }
  TermId widen(TermId a, Type from) {
    return add({.kind = Term::Kind::Operation, .code = Opcode::Convert, .from = from, .operands = {a}});
  }
  TermId negation(TermId a) { return apply(Opcode::Not, Type::Pred, a); }
  TermId both(TermId a, TermId b) { return apply(Opcode::And, Type::Pred, a, b); }
  TermId select(TermId condition, TermId a, TermId b) {
    return apply(Opcode::Select, Type::U64, a, b, condition);
  }

  // The terms that the roots are made of, operands first. It goes only into those that `descends` accepts.
  [[nodiscard]] std::vector<TermId> parts(const std::vector<TermId>& roots,
                                          const std::function<bool(const Term&)>& descends) const;

 private:
  [[nodiscard]] const TermId* shortcut(const Term& term) const;
  TermId& place_of(const Term& term);  // in by_hash_, where it is or would go

  std::vector<Term> terms_;
  std::vector<TermId> by_hash_;  // open addressing; its size is a power of two
};

// Rebuilds terms with other terms in place of some of the leaves that have one of `inputs`.
class Substitution {
 public:
  Substitution(TermGraph& graph, InputSet inputs) : graph_(graph), inputs_(inputs) {}

  void replace(TermId leaf, TermId by) { done_[leaf] = by; }
  TermId operator()(TermId root);

 private:
  TermGraph& graph_;
  InputSet inputs_;
  std::unordered_map<TermId, TermId> done_;
};

}  // namespace warpwise::inline executor
