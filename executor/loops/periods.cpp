// The part of a loop's history that follows values which wrap round.
#include <algorithm>
#include <utility>

#include "executor/loops/history.hpp"

namespace warpwise::inline executor {

void LoopHistory::note_wrap(const PlannedOperation& planned, const Value& a, const Value& b, LaneMask lanes) {
  if (!b.uniform || std::max(a.loaded_at, b.loaded_at) > entered_at_) return;
  const Operation& operation = planned.operation;
  const std::uint64_t value = a.in(std::countr_zero(lanes)),
                      other = b.bits[0] & low_mask(bits_of(operation.type));
  const bool multiplies = operation.code == Opcode::MulHigh;
  const std::uint64_t bits = multiplies                             ? bits_of(operation.type)
                             : operation.code == Opcode::ShiftRight ? other
                                                                    : std::bit_width(other);
  if (bits < 63) wraps_.push_back({multiplies ? value * other : value, std::uint64_t{1} << bits});
}

std::uint64_t LoopHistory::windows_before_wrap(std::size_t window) const {
  const std::uint32_t length = mark(0).wraps - mark(window).wraps;
  std::uint64_t windows = never;
  for (std::uint32_t index = mark(window).wraps; index < mark(0).wraps; ++index) {
    const Wrap& now = wraps_[index];
    const std::uint64_t ahead = (now.value - wraps_[index - length].value) % now.modulus,
                        at = now.value % now.modulus;
    if (ahead != 0)
      windows = std::min(
          windows, 2 * ahead < now.modulus ? (now.modulus - 1 - at) / ahead : at / (now.modulus - ahead));
  }
  return windows;
}

// The longest period, up to `most` windows, of a value that wraps; 1 if there is none.
std::uint64_t LoopHistory::period_windows(std::size_t window, std::uint64_t most) const {
  const std::uint32_t length = mark(0).wraps - mark(window).wraps;
  std::uint64_t longest = 1;
  for (std::uint32_t index = mark(window).wraps; index < mark(0).wraps; ++index) {
    const Wrap& now = wraps_[index];
    const std::uint64_t ahead = (now.value - wraps_[index - length].value) % now.modulus,
                        slope = std::min(ahead, now.modulus - ahead);
    if (slope != 0 && now.modulus / slope <= most) longest = std::max(longest, now.modulus / slope);
  }
  return longest;
}

// Addresses that are not where their strides would have taken them have wrapped. The repeat then becomes one
// period, within a second repeat that moves each address as far as it really went. The first window after a
// skip cannot tell, since the values that it was handed are not wrapped yet.
void LoopHistory::settle_period(const LoopState& state) {
  const std::vector<Event>& events = state.trace.events;
  Repeat& period = state.trace.repeats[open_period_->repeat];
  const std::size_t ahead = 2 * std::size_t{period.end_event - period.first_event};
  if (events.size() < period.end_event + ahead) return;
  const auto [index, windows] = *std::exchange(open_period_, std::nullopt);
  if (index + 1 != state.trace.repeats.size()) return;
  Repeat periods = period;
  periods.times = (period.times + 1) / windows - 1;
  bool wrapped = false;
  for (std::uint32_t at = period.first_event; at < period.end_event; ++at) {
    if (state.event_instructions[at] != state.event_instructions[at + ahead]) return;
    std::int64_t& stride = periods.strides[at - period.first_event];
    const std::uint64_t moved = events[at + ahead].address - events[at].address;
    const bool straight =
        events[at].footprint == no_footprint || events[at + ahead].footprint == no_footprint ||
        magnitude(difference(moved, static_cast<std::uint64_t>(stride) * (period.times + 2))) < line_bytes;
    wrapped |= !straight;
    constexpr std::int64_t line = line_bytes;
    stride = straight ? static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * windows)
                      : difference(moved, 2 * static_cast<std::uint64_t>(stride)) /
                            static_cast<std::int64_t>(periods.times + 1) / line * line;
  }
  if (!wrapped) return;
  period.times = windows - 1;
  state.trace.repeats.push_back(std::move(periods));
}

}  // namespace warpwise::inline executor
