#include "executor/loops/history.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

namespace warpwise::inline executor {
namespace {

constexpr std::array<std::size_t, 13> window_sizes{2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 20, 24, 32};
constexpr std::size_t snapshot_ring = 2 * window_sizes.back() + 1;
// A window must be long enough to show the steady state, and one this long is a fair sample by itself.
constexpr std::uint64_t least_window_steps = 64;
constexpr std::uint64_t sample_steps = 1200;
constexpr std::uint64_t sample_barriers = 24;
constexpr std::uint64_t patience = 5;  // in samples
// `i % 7 == 0` looks linear for six iterations, so a comparison that drifts with no flip in sight needs more.
constexpr std::size_t uncertain_window = 16;

// Whether two events differ only by an address that a stride can carry forward.
bool same_shape(const Event& a, const Event& b, bool alignment_matters) {
  if (a.lanes != b.lanes || a.space != b.space || a.receivers != b.receivers) return false;
  if (a.space == Space::Generic)
    return a.address == b.address && a.amount == b.amount && a.detail == b.detail;
  if (a.wavefronts != b.wavefronts || a.amount != b.amount || a.detail != b.detail) return false;
  if (a.footprint == no_footprint || !alignment_matters) return true;
  return a.footprint == b.footprint && (a.address - b.address) % line_bytes == 0;
}

}  // namespace

// Each instruction's drift over one window, from the mean addresses of the window's halves. Addresses that
// jump about do not drift.
std::vector<std::int64_t> LoopHistory::sampled_strides(const LoopState& state, std::uint32_t first,
                                                       std::uint32_t middle) {
  struct Spread {
    std::array<double, 2> sum{}, count{};
    double low = HUGE_VAL, high = -HUGE_VAL;
    double last = 0, longest_step = 0, travelled = 0;
  };
  const std::vector<Event>& events = state.trace.events;
  std::unordered_map<std::uint32_t, Spread> spreads;
  for (std::size_t index = first; index < events.size(); ++index) {
    if (events[index].footprint == no_footprint) continue;
    Spread& spread = spreads[state.event_instructions[index]];
    const auto address = static_cast<double>(events[index].address);
    if (spread.low <= spread.high) {
      spread.longest_step = std::max(spread.longest_step, std::fabs(address - spread.last));
      spread.travelled += std::fabs(address - spread.last);
    }
    spread.last = address;
    spread.sum[index >= middle ? 1 : 0] += address;
    ++spread.count[index >= middle ? 1 : 0];
    spread.low = std::min(spread.low, address);
    spread.high = std::max(spread.high, address);
  }
  std::vector<std::int64_t> strides(events.size() - first);
  for (std::size_t index = first; index < events.size(); ++index) {
    if (events[index].footprint == no_footprint) continue;
    const Spread& spread = spreads[state.event_instructions[index]];
    if (spread.count[0] == 0 || spread.count[1] == 0) continue;
    const double drift = 2 * (spread.sum[1] / spread.count[1] - spread.sum[0] / spread.count[0]);
    // A few loaded indices often seem to drift by chance, so they have to move one way, and evenly.
    const double range = spread.high - spread.low, steps = spread.count[0] + spread.count[1] - 1;
    if (events[index].loaded_at != 0 &&
        (spread.travelled > range || spread.longest_step * steps > 1.25 * range))
      continue;
    if (std::fabs(drift) > 0.7 * range && std::fabs(drift) < 0x1p40)
      strides[index - first] = std::llround(drift);
  }
  return strides;
}

std::uint64_t LoopHistory::Comparison::steps_before_flip(std::int64_t slope) const {
  if (slope == 0) return never;
  if (has_zero) return 0;
  const std::int64_t ahead = slope > 0 ? nearest_below : nearest_above;
  return ahead == 0 ? never : (magnitude(ahead) - 1) / magnitude(slope);
}

void LoopHistory::enter(std::uint64_t steps) {
  forget();
  entered_at_ = steps;
  iterations_ = owed_windows_ = 0;
  has_foreseeable_exit_ = may_end_early_ = false;
  tests_since_known_ = never;
  quiet_since_ = {};
  open_period_.reset();
  anchor_.reset();
  pieces_ = 0;
  held_back_ = uneven_ = waited_ = false;
}

void LoopHistory::forget() {
  marks_.clear();
  comparisons_.clear();
  wraps_.clear();
}

LoopHistory::Comparison LoopHistory::gaps_between(const PlannedOperation& which, const Value& a,
                                                  const Value& b, LaneMask lanes, std::uint64_t mask,
                                                  std::uint64_t sign) {
  const auto gap = [&](unsigned lane) { return ((a.in(lane)&mask) ^ sign) - ((b.in(lane)&mask) ^ sign); };
  // As unsigned numbers, the positive gaps come first and the negative ones last.
  std::uint64_t least = never, most = 0, lowest = never;
  for_each_lane(a.uniform && b.uniform ? 1 : lanes, [&](unsigned lane) {
    least = std::min(least, gap(lane));
    most = std::max(most, gap(lane));
    lowest = std::min(lowest, a.in(lane)&mask);
  });
  const bool is_remainder = which.operation.code == Opcode::Div || which.operation.code == Opcode::Rem;
  return {&which,
          static_cast<std::int64_t>(gap(std::countr_zero(lanes))),
          std::min<std::int64_t>(static_cast<std::int64_t>(most), 0),
          std::max<std::int64_t>(static_cast<std::int64_t>(least), 0),
          sign == 0 || is_remainder ? lowest : 0,
          least == 0,
          true};
}

void LoopHistory::note_comparison(const PlannedOperation& comparison, const Value& a, const Value& b,
                                  LaneMask lanes) {
  const Type type = comparison.operation.type;
  const std::uint64_t mask = low_mask(bits_of(type)), sign = mask / 2 + 1;
  const bool known =
      ((a.unknown | b.unknown) & lanes) == 0 && std::max(a.loaded_at, b.loaded_at) <= entered_at_;
  may_end_early_ |= comparison.steers_exit && (!known || is_float(type));
  if (known && !is_float(type))
    return comparisons_.push_back(gaps_between(comparison, a, b, lanes, mask, is_signed(type) ? sign : 0));
  bool counts = known && comparison.steers_exit && bits_of(type) >= 32;
  for_each_lane(counts ? lanes : 0,
                [&](unsigned lane) { counts &= ((a.in(lane) | b.in(lane)) & sign) == 0; });
  if (!counts) return comparisons_.push_back({&comparison});
  // Positive floats compare as their bits do, and t += dt moves those evenly until the exponent changes.
  comparisons_.push_back(gaps_between(comparison, a, b, lanes, mask, 0));
  const std::uint64_t fraction = low_mask(type == Type::F64 ? 52 : 23);
  for (const Value* side : {&a, &b})
    comparisons_.push_back(gaps_between(comparison, *side, Value::of(fraction), lanes, fraction, 0));
}

LoopHistory::Mark LoopHistory::mark_of(const LoopState& state) const {
  const auto size = [](const auto& list) { return static_cast<std::uint32_t>(list.size()); };
  return {size(state.trace.runs),
          size(state.trace.events),
          size(state.trace.repeats),
          size(comparisons_),
          size(wraps_),
          state.steps,
          state.barriers,
          state.lanes,
          state.work,
          state.trace.asleep,
          state.iteration};
}

LaneBits LoopHistory::induction_bits(const Induction& induction, std::vector<Value>& values) {
  LaneBits bits = values[induction.low].spread().bits;
  for (unsigned lane = 0; lane < warp_lanes && induction.high != no_place; ++lane)
    bits[lane] = (bits[lane] & low_mask(32)) | values[induction.high].in(lane) << 32;
  return bits;
}

// A skip moves a pair's whole value in its lower place, and knows of no mask.
void LoopHistory::settle_inductions(const PlannedLoop& loop, const LoopState& state) {
  for (const Induction& induction : loop.inductions) {
    Value& low = state.values[induction.low].spread();
    if (induction.mask <= low_mask(32)) {
      for_each_lane(low.uniform ? all_lanes : state.lanes,
                    [&](unsigned lane) { low.bits[lane] &= induction.mask; });
    }
    if (induction.high == no_place) continue;
    Value& high = state.values[induction.high].spread();
    for_each_lane(state.lanes, [&](unsigned lane) { high.bits[lane] = low.bits[lane] >> 32; });
    high.uniform = low.uniform && state.lanes == all_lanes;
  }
}

void LoopHistory::remember(const PlannedLoop& loop, std::span<const Place> carried, const LoopState& state) {
  if (carried.size() != carried_count_ || (!marks_.empty() && marks_.back().lanes != state.lanes)) forget();
  carried_count_ = carried.size();
  const std::size_t start = marks_.size() % snapshot_ring * carried_count_;
  if (snapshots_.size() < start + carried_count_) snapshots_.resize(start + carried_count_);
  for (const Induction& pair : loop.inductions) {
    if (pair.high == no_place) continue;
    Value& low = state.values[pair.low];
    const LaneBits whole = induction_bits(pair, state.values);
    low.uniform = low.uniform && state.values[pair.high].uniform;
    for_each_lane(low.uniform ? all_lanes : state.lanes,
                  [&](unsigned lane) { low.bits[lane] = whole[lane]; });
  }
  for (std::size_t index = 0; index < carried_count_; ++index) {
    const bool is_upper_word = std::ranges::count(loop.inductions, carried[index], &Induction::high) > 0;
    const Value& value = state.values[carried[index]];
    Value& snapshot = snapshots_[start + index];
    if (is_upper_word) {
      snapshot.set_scalar(0, 0, 0);
    } else if (value.uniform) {
      snapshot.set_scalar(value.bits[0], value.unknown, value.loaded_at);
    } else {
      snapshot = value;
    }
  }
  marks_.push_back(mark_of(state));
}

const Value& LoopHistory::past(std::size_t back, std::size_t index) const {
  return snapshots_[(marks_.size() - 1 - back) % snapshot_ring * carried_count_ + index];
}

bool LoopHistory::moves_evenly(std::size_t index, std::size_t window) const {
  const Value &now = past(0, index), &before = past(window, index), &earlier = past(2 * window, index);
  bool even = true;
  const LaneMask lanes = mark(0).lanes & ~now.unknown;
  for_each_lane(
      now.uniform && before.uniform && earlier.uniform ? lanes & (0 - lanes) : lanes,
      [&](unsigned lane) { even &= now.in(lane)-before.in(lane) == before.in(lane)-earlier.in(lane); });
  return even;
}

bool LoopHistory::same_path(std::size_t window, const WarpTrace& trace) const {
  const Mark &end = mark(0), &middle = mark(window), &start = mark(2 * window);
  const auto halves_equal = [&](std::uint32_t Mark::*field) {
    return end.*field - middle.*field == middle.*field - start.*field;
  };
  if (!halves_equal(&Mark::runs) || !halves_equal(&Mark::events) || !halves_equal(&Mark::repeats) ||
      !halves_equal(&Mark::comparisons) || !halves_equal(&Mark::wraps)) {
    return false;
  }
  const auto same_halves = [&](const auto& list, std::uint32_t Mark::*field, auto same) {
    return std::equal(list.begin() + start.*field, list.begin() + middle.*field, list.begin() + middle.*field,
                      same);
  };
  // Waiting for every stride to be whole lines is not worth it in a long window.
  const bool align = end.steps - middle.steps < 2 * sample_steps && window < window_sizes.back();
  return same_halves(trace.events, &Mark::events,
                     [=](const Event& a, const Event& b) { return same_shape(a, b, align); }) &&
         same_halves(trace.runs, &Mark::runs, std::equal_to{}) &&
         same_halves(trace.repeats, &Mark::repeats,
                     [](const Repeat& a, const Repeat& b) { return a.times == b.times; });
}

// How many more windows pass before a comparison changes its outcome; 0 if that cannot be told.
std::uint64_t LoopHistory::regular_windows(const PlannedLoop& loop, std::size_t window,
                                           const LoopState& state) const {
  const std::uint32_t length = mark(0).comparisons - mark(window).comparisons;
  std::uint64_t windows = never;
  bool uncertain = false;
  std::size_t drifting = 0;
  for (std::uint32_t index = mark(window).comparisons; index < mark(0).comparisons; ++index) {
    const Comparison& now = comparisons_[index];
    const std::int64_t slope = difference(now.first, comparisons_[index - length].first);
    std::uint64_t safe = now.foreseeable ? now.steps_before_flip(slope) : never;
    const std::uint64_t was = comparisons_[index - length].lowest;
    if (now.foreseeable && slope < 0 && was - now.lowest == magnitude(slope))
      safe = std::min(safe, now.lowest / magnitude(slope));
    uncertain |= !now.foreseeable || (slope != 0 && safe == never);
    windows = std::min(windows, safe);
    drifting += now.foreseeable && slope != 0 && !is_float(now.which->operation.type) ? 1 : 0;
  }
  // Besides the exit test, something drifts: perhaps the bound of an inner loop, whose work then changes
  // unseen.
  if (loop.has_inner_loops && !loop.uses_mbarriers && drifting > window &&
      !state.forecast.is_idle({mark(window).iteration, window}))
    return 0;
  // An outer loop has few iterations, and is simply taken up again after each wrap.
  if (loop.has_inner_loops && !loop.uses_mbarriers && windows != never)
    windows = std::min(windows, windows_before_wrap(window));
  if (uncertain && window < uncertain_window && mark(0).steps - mark(window).steps < sample_steps / 4)
    return 0;
  // A counter may have to wrap round before it meets its limit.
  return windows == never ? state.forecast.iterations_left() / window : windows;
}

void LoopHistory::advance(std::size_t index, std::size_t back, std::uint64_t times, Value& value) const {
  const Value& before = past(back, index);
  if (value.loaded_at > entered_at_) return;
  const LaneMask lanes = mark(0).lanes & ~value.unknown;
  value.spread().uniform = value.uniform && before.uniform && lanes == all_lanes;
  for_each_lane(lanes,
                [&](unsigned lane) { value.bits[lane] += times * (value.bits[lane] - before.in(lane)); });
}

Repeat LoopHistory::repeat_of(const Mark& start, std::uint64_t times, const LoopState& state) {
  return {start.runs,   static_cast<std::uint32_t>(state.trace.runs.size()),
          start.events, static_cast<std::uint32_t>(state.trace.events.size()),
          times,        {}};
}

void LoopHistory::add_repeat(Repeat repeat, const Mark& start, std::uint64_t iterations,
                             const LoopState& state) {
  state.work += static_cast<double>(repeat.times) * (state.work - start.work);
  state.trace.asleep += static_cast<double>(repeat.times) * (state.trace.asleep - start.asleep);
  state.iteration += iterations;
  state.trace.repeats.push_back(std::move(repeat));
  state.forecast.note_skip();
}

bool LoopHistory::skip_regular(const PlannedLoop& loop, std::size_t window, std::span<const Place> carried,
                               const LoopState& state) {
  if (mark(0).steps - mark(window).steps < least_window_steps && window < uncertain_window) return false;
  for (std::size_t index = 0; index < carried.size(); ++index) {
    if (past(0, index).loaded_at <= entered_at_ && !moves_evenly(index, window)) return false;
  }
  if (!same_path(window, state.trace)) return false;
  std::uint64_t times = regular_windows(loop, window, state);
  const auto was_loaded = [&](const Event& event) {
    return event.footprint != no_footprint && event.loaded_at > entered_at_;
  };
  // One pair of loaded addresses says nothing about a stride: leave such a loop to sampling.
  const std::vector<Event>& events = state.trace.events;
  if (times == 0 || std::any_of(events.begin() + mark(window).events, events.end(), was_loaded) ||
      must_wait(state))
    return false;
  times = fair_repeats(mark(window), times, state, Scrutiny::Usual);
  if (times == 0) return false;
  // Whole periods are skipped, and two windows are left to show where they ended.
  const std::uint64_t period = loop.has_inner_loops ? 1 : period_windows(window, (times - 1) / 2);
  if (period > 1) times = (times - 1) / period * period - 1;
  Repeat repeat = repeat_of(mark(window), times, state);
  const std::uint32_t length = repeat.end_event - repeat.first_event;
  for (std::uint32_t index = repeat.first_event; index < repeat.end_event; ++index)
    repeat.strides.push_back(difference(events[index].address, events[index - length].address));
  for (std::size_t index = 0; index < carried.size(); ++index)
    advance(index, window, times, state.values[carried[index]]);
  settle_inductions(loop, state);
  if (period > 1) open_period_ = {state.trace.repeats.size(), period};
  add_repeat(std::move(repeat), mark(window), times * window, state);
  return true;
}

// The iterations left by the comparisons that were made once in each of the latest ones, and moved linearly.
// A window within which one of them changed its outcome is like no other.
std::uint64_t LoopHistory::foreseeable_iterations(std::size_t window, const LoopState& state) {
  struct Trend {
    const Comparison* latest = nullptr;
    std::int64_t slope = 0;
    std::size_t seen = 0;
    bool linear = true, flipped = false;
  };
  std::unordered_map<const PlannedOperation*, Trend> trends;
  for (std::uint32_t index = mark(window).comparisons; index < mark(0).comparisons; ++index) {
    const Comparison& now = comparisons_[index];
    Trend& trend = trends[now.which];
    const std::int64_t slope = trend.latest == nullptr ? 0 : difference(now.first, trend.latest->first);
    trend.linear &= now.foreseeable && (trend.seen < 2 || slope == trend.slope);
    trend.flipped |= trend.latest != nullptr && now.sides() != trend.latest->sides();
    trend = {&now, slope, trend.seen + 1, trend.linear, trend.flipped};
  }
  std::uint64_t iterations = never;
  for (const auto& [which, trend] : trends) {
    may_end_early_ |= which->steers_exit && !trend.linear;
    if (trend.linear && trend.seen == window)
      iterations = std::min(iterations, trend.flipped ? 0 : trend.latest->steps_before_flip(trend.slope));
  }
  return iterations == never ? state.forecast.iterations_left() : iterations;
}

bool LoopHistory::skip_sampled(const PlannedLoop& loop, std::span<const Place> carried,
                               const LoopState& state) {
  // The first iteration is often unlike the rest. An even window has two equal halves.
  const std::size_t window = (marks_.size() - 2) / 4 * 4;
  const bool was_wary = may_end_early_;
  const std::uint64_t left = foreseeable_iterations(window, state) / window;
  if (may_end_early_ != was_wary && owed_windows_ == 0) return false;
  if (owed_windows_ == 0 && left > 3 && !uneven_ && has_dominant_iteration(window)) {
    uneven_ = true;
    anchor_.reset();
  }
  const bool waits = left > 0 && (may_end_early_ != was_wary || must_wait(state));
  // Work that grows or shrinks along the loop is sampled again every so often, and each gap is shared between
  // the samples on its two sides: the trapezoid rule.
  const bool looks_even = !loop.floats_steer_addresses && mark(0).steps - mark(window / 2).steps ==
                                                              mark(window / 2).steps - mark(window).steps;
  const bool steady = owed_windows_ == 0 && !loop.has_inner_loops &&
                      mark(0).barriers == mark(window).barriers && (looks_even || state.forecast.is_hasty());
  const std::uint64_t stretch = std::max<std::uint64_t>(4, (iterations_ / window + left) / 5);
  std::uint64_t gap = waits ? 0 : steady ? left : left <= 3 ? 0 : std::min(left - 2, stretch) / 2 * 2;
  if (steady) gap = fair_repeats(mark(window), gap, state, Scrutiny::Usual);
  for (; !steady && gap > 0; gap = gap / 4 * 2) {
    const IndexRange skipped{state.iteration, gap * window};
    // The next sample starts two iterations after the gap.
    const double half = static_cast<double>(gap) / 2;
    if (state.forecast.stand_for(
            {{{mark(window).iteration, window}, half}, {{skipped.first + skipped.count + 2, window}, half}},
            skipped, 2 * half * (state.work - mark(window).work), Scrutiny::Usual))
      break;
    held_back_ = true;
  }
  const std::uint64_t owed = steady ? 0 : gap / 2, times = gap - owed + std::exchange(owed_windows_, owed);
  if (times == 0) return false;
  owed_window_size_ = window;
  Repeat repeat = repeat_of(mark(window), times, state);
  repeat.sampled = true;
  repeat.strides = sampled_strides(state, repeat.first_event, mark(window / 2).events);
  add_repeat(std::move(repeat), mark(window), gap * window, state);
  for (std::size_t index = 0; index < carried.size(); ++index) {
    // An induction that wraps round often, as a hash's does, still has a known step.
    const bool is_induction = std::ranges::count(loop.inductions, carried[index], &Induction::low) > 0;
    if (is_induction ||
        (moves_evenly(index, 1) && moves_evenly(index, std::min(window / 2, window_sizes.back())))) {
      advance(index, 1, gap * window, state.values[carried[index]]);
    }
  }
  settle_inductions(loop, state);
  iterations_ += gap * window;
  return true;
}

bool LoopHistory::count_iteration(const PlannedLoop& loop, const LoopState& state) {
  ++iterations_;
  if (open_period_) settle_period(state);
  if (state.lanes != quiet_since_.lanes)
    quiet_since_ = {.steps = state.steps, .barriers = state.barriers, .lanes = state.lanes};
  // A search or an iteration to convergence is taken to run to its limit only once no lane has left for long.
  // Nor is a table cut short while it is filled, if addresses or branches may come from it.
  const bool patient = (may_end_early_ || (loop.fills_table && state.barriers == quiet_since_.barriers)) &&
                       (state.barriers > quiet_since_.barriers
                            ? state.barriers - quiet_since_.barriers < patience * sample_barriers
                            : state.steps - quiet_since_.steps < patience * sample_steps);
  watching_ = iterations_ == 1 || owed_windows_ > 0 || (has_foreseeable_exit_ && !patient);
  if (!watching_) forget();
  return watching_;
}

Skip LoopHistory::at_header(const PlannedLoop& loop, std::span<const Place> carried, const LoopState& state) {
  remember(loop, carried, state);
  const std::size_t seen = marks_.size() - 1;
  for (const std::size_t window : window_sizes) {
    // Past the first few chances, a window is tried again only now and then.
    if (owed_windows_ > 0 || seen < 2 * window || (seen > 2 * window + 2 && seen % (4 * window) != 0))
      continue;
    if (skip_regular(loop, window, carried, state)) {
      end_piece(loop, state);
      return Skip::Regular;
    }
  }
  // Warps that meet at barriers must all choose the same sample, whatever else each of them does.
  const std::uint64_t barriers = mark(0).barriers - mark(seen).barriers;
  const bool enough =
      barriers > 0 ? barriers >= sample_barriers : mark(0).steps - mark(seen).steps >= sample_steps;
  if (owed_windows_ > 0 ? seen <= owed_window_size_ : seen < 5 || seen % 4 != 1 || !enough) return Skip::None;
  // An mbarrier's phases must stay in step, which only a regular window ensures.
  if (loop.uses_mbarriers && seen < 4 * snapshot_ring) return Skip::None;
  const bool skipped = !loop.uses_mbarriers && skip_sampled(loop, carried, state);
  end_piece(loop, state);
  return skipped ? Skip::Sampled : Skip::None;
}

}  // namespace warpwise::inline executor
