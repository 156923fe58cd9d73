// Watches one warp go round one loop, and skips the iterations that it can foresee.
//
// A loop is regular once two windows of iterations ran the same instructions and moved every carried value
// by the same amount. Its comparisons then tell how many more windows pass before one changes its outcome.
// Addresses that wrap, as in table[i & mask], are found out by the iterations that follow the skip.
// An irregular loop that has run long enough is skipped too, with its latest iterations as a sample.
// No window stands for iterations whose work the forecast knows to be different. A loop that this cuts into
// many pieces is finished by a long window, which repeats all those pieces together.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "executor/loops/forecast.hpp"
#include "executor/plan.hpp"
#include "executor/value.hpp"
#include "ir/trace.hpp"

namespace warpwise::inline executor {

// What a skip may read and change of a warp.
struct LoopState {
  std::vector<Value>& values;
  WarpTrace& trace;
  const std::vector<std::uint32_t>& event_instructions;  // parallel to trace.events
  LaneMask lanes;
  std::uint64_t steps;     // instructions executed so far
  std::uint64_t barriers;  // barriers executed so far
  double& work;            // instructions so far, those of skipped iterations included
  std::uint64_t& iteration;
  LoopForecast& forecast;
};

enum class Skip : std::uint8_t { None, Regular, Sampled };

class LoopHistory {
 public:
  // Call on entering the loop from outside.
  void enter(std::uint64_t steps);
  // Call at the header, every time. Returns is_watching().
  bool count_iteration(const PlannedLoop& loop, const LoopState& state);
  // Whether this iteration may become part of a window. If not, the next two calls need not be made.
  [[nodiscard]] bool is_watching() const { return watching_; }
  // Call at the header, after count_iteration.
  bool skip_long_window(const PlannedLoop& loop, const LoopState& state) {
    return anchor_ && try_long_window(loop, state);
  }
  // Call at the header. `carried` are the values that one iteration hands to the next.
  Skip at_header(const PlannedLoop& loop, std::span<const Place> carried, const LoopState& state);
  // Call for each comparison made in the loop but outside its inner loops.
  void note_comparison(const PlannedOperation& comparison, const Value& a, const Value& b, LaneMask lanes);
  // Likewise for each operation that may_wrap.
  void note_wrap(const PlannedOperation& planned, const Value& a, const Value& b, LaneMask lanes);
  // Call for each branch that can leave the loop.
  void note_exit_test(const Value& guard, LaneMask lanes) {
    has_foreseeable_exit_ |= (guard.unknown & lanes) == 0 && guard.loaded_at <= entered_at_;
    tests_since_known_ =
        (guard.unknown & lanes) == 0 ? 0 : std::min(tests_since_known_, most_unknown_tests) + 1;
  }

  [[nodiscard]] std::uint64_t iterations() const { return iterations_; }
  // A spin may know its first test, and none after it.
  [[nodiscard]] bool has_known_exit() const { return tests_since_known_ <= most_unknown_tests; }

 private:
  static constexpr std::uint64_t never = ~std::uint64_t{0};
  static constexpr std::uint64_t most_unknown_tests = 256;  // between the known ones of an unrolled loop

  struct Mark {  // the warp at one visit of the header
    std::uint32_t runs, events, repeats, comparisons, wraps;
    std::uint64_t steps, barriers;
    LaneMask lanes;
    double work, asleep;
    std::uint64_t iteration;
  };
  struct Anchor {  // the start of a long window
    Mark mark;
    std::vector<LaneBits> inductions;
    std::uint64_t pieces;  // that there were by then
  };
  struct Comparison {  // of a - b over the lanes
    const PlannedOperation* which;
    std::int64_t first = 0, nearest_below = 0,
                 nearest_above = 0;  // the latter two are 0 where no lane is on that side
    std::uint64_t lowest = 0;        // of a, where it cannot fall below 0: it is unsigned, or a remainder
    bool has_zero = false, foreseeable = false;

    [[nodiscard]] std::array<bool, 3> sides() const { return {nearest_below<0, has_zero, nearest_above> 0}; }
    [[nodiscard]] std::uint64_t steps_before_flip(std::int64_t slope) const;
  };

  struct Wrap {  // a value that starts again from 0 on reaching `modulus`, a power of two
    std::uint64_t value, modulus;
  };
  struct Period {  // a repeat whose addresses may come round every `windows`
    std::size_t repeat;
    std::uint64_t windows;
  };

  static Comparison gaps_between(const PlannedOperation& which, const Value& a, const Value& b,
                                 LaneMask lanes, std::uint64_t mask, std::uint64_t sign);
  static std::int64_t difference(std::uint64_t a, std::uint64_t b) {
    return static_cast<std::int64_t>(a - b);
  }
  static std::uint64_t magnitude(std::int64_t x) {
    return x < 0 ? 0 - static_cast<std::uint64_t>(x) : static_cast<std::uint64_t>(x);
  }
  void forget();
  [[nodiscard]] Mark mark_of(const LoopState& state) const;
  void remember(const PlannedLoop& loop, std::span<const Place> carried, const LoopState& state);
  [[nodiscard]] const Mark& mark(std::size_t back) const { return marks_[marks_.size() - 1 - back]; }
  [[nodiscard]] const Value& past(std::size_t back, std::size_t index) const;
  [[nodiscard]] bool moves_evenly(std::size_t index, std::size_t window) const;
  [[nodiscard]] bool same_path(std::size_t window, const WarpTrace& trace) const;
  [[nodiscard]] std::uint64_t regular_windows(const PlannedLoop& loop, std::size_t window,
                                              const LoopState& state) const;
  std::uint64_t foreseeable_iterations(std::size_t window, const LoopState& state);
  std::uint64_t fair_repeats(const Mark& start, std::uint64_t most, const LoopState& state,
                             Scrutiny scrutiny);
  [[nodiscard]] bool has_dominant_iteration(std::size_t window) const;
  bool must_wait(const LoopState& state);
  void end_piece(const PlannedLoop& loop, const LoopState& state);
  void drop_anchor(const PlannedLoop& loop, const LoopState& state);
  bool try_long_window(const PlannedLoop& loop, const LoopState& state);
  [[nodiscard]] std::uint64_t period_windows(std::size_t window, std::uint64_t most) const;
  [[nodiscard]] std::uint64_t windows_before_wrap(std::size_t window) const;
  void settle_period(const LoopState& state);
  bool skip_regular(const PlannedLoop& loop, std::size_t window, std::span<const Place> carried,
                    const LoopState& state);
  bool skip_sampled(const PlannedLoop& loop, std::span<const Place> carried, const LoopState& state);
  void advance(std::size_t index, std::size_t back, std::uint64_t times, Value& value) const;
  static LaneBits induction_bits(const Induction& induction, std::vector<Value>& values);
  static void settle_inductions(const PlannedLoop& loop, const LoopState& state);
  static Repeat repeat_of(const Mark& start, std::uint64_t times, const LoopState& state);
  static void add_repeat(Repeat repeat, const Mark& start, std::uint64_t iterations, const LoopState& state);
  static std::vector<std::int64_t> sampled_strides(const LoopState& state, std::uint32_t first,
                                                   std::uint32_t middle);

  std::vector<Mark> marks_;
  std::vector<Comparison> comparisons_;
  std::vector<Wrap> wraps_;
  std::optional<Period> open_period_;
  std::vector<Value> snapshots_;  // a ring of the carried values at the latest marks
  std::size_t carried_count_ = 0;
  // Skipped windows that the next sample, of the same size, is to stand for.
  std::uint64_t owed_windows_ = 0;
  std::size_t owed_window_size_ = 0;
  std::uint64_t entered_at_ = 0, iterations_ = 0;
  std::uint64_t tests_since_known_ = never;  // of the ways out
  bool has_foreseeable_exit_ = false;
  bool watching_ = true;
  bool may_end_early_ = false;  // data decides one of the ways out
  Mark quiet_since_{};          // when a lane last left
  std::optional<Anchor> anchor_;
  std::uint64_t pieces_ = 0;  // skips, and samples that were turned down
  bool held_back_ = false;    // by the forecast, at least once
  bool uneven_ = false;       // one iteration outweighed all others of a sample
  bool waited_ = false;       // for work that the forecast cannot see
};

}  // namespace warpwise::inline executor
