// How often a thread runs a piece of code, as a function of the variables, and two ways to evaluate it: at
// 32 points at once, or as bounds over a whole box of points.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "executor/contents.hpp"
#include "executor/symbolic/terms.hpp"
#include "executor/value.hpp"

namespace warpwise::inline executor {

// `trips` where `condition` holds, and otherwise 0. A condition that cannot be known is taken to hold.
struct SiteFormula {
  std::vector<Term> terms;  // operands come first, and index this list
  TermId condition = 0, trips = 0;
  InputSet inputs = 0;
  InputSet hidden_inputs = 0;  // those that reach the condition through an opaque term
};

inline constexpr std::uint64_t guessed_trips = 32;                      // where `trips` cannot be known
inline constexpr std::uint64_t any_iteration = std::uint64_t{1} << 40;  // more than a loop has

SiteFormula make_formula(const TermGraph& graph, TermId condition, TermId trips);

struct IndexRange {
  std::uint64_t first = 0, count = 1;
  auto operator<=>(const IndexRange&) const = default;
};
using VariableBox = std::array<IndexRange, variable_count>;

// All its threads and blocks, in any iteration.
VariableBox whole_launch(const Launch& launch);

class LaneEvaluator {
 public:
  LaneEvaluator(const SiteFormula& formula, const LaunchMemory& memory)
      : formula_(formula), memory_(memory), values_(formula.terms.size()) {}

  void set(unsigned variable, const Value& value);
  void set_corner(const VariableBox& box);
  // Computes again only what depends on a variable that was set since the last time.
  LaneBits evaluate(double& effort);
  [[nodiscard]] LaneMask unknown_trips() const { return values_[formula_.trips].unknown; }

 private:
  const SiteFormula& formula_;
  const LaunchMemory& memory_;
  std::vector<Value> values_;
  std::array<Value, variable_count> variables_{};
  InputSet changed_ = 0;
  bool started_ = false;
};

struct FormulaBounds {
  std::uint64_t least = 0, most = 0;
  InputSet varies = 0;  // the variables that can still change it within the box
};

// By interval arithmetic: the bounds always hold, and are tight for small boxes.
class BoundsEvaluator {
 public:
  BoundsEvaluator(const SiteFormula& formula, const LaunchMemory& memory);
  ~BoundsEvaluator();
  BoundsEvaluator(const BoundsEvaluator&) = delete;
  BoundsEvaluator& operator=(const BoundsEvaluator&) = delete;

  // Computes again only what depends on a side of the box that has changed since the last time.
  FormulaBounds within(const VariableBox& box, double& effort);

 private:
  struct Bound;

  void bound_term(std::size_t at);

  const SiteFormula& formula_;
  const LaunchMemory& memory_;
  std::vector<Bound> bounds_;  // of each term; empty at first
  VariableBox box_;
};

}  // namespace warpwise::inline executor
