// The inner loop of exact execution: arithmetic, shuffles, loads and stores, while nothing in the warp is
// unknown.
#include "executor/exact/gathers.hpp"
#include "executor/exact/polls.hpp"
#include "executor/exact/usual_loops.hpp"
#include "executor/exact/windows.hpp"

namespace warpwise::inline executor::exact {
namespace {

// After the numbers of the usual loops.
enum : std::uint8_t { OtherLoop = usual::count, PlainAccess, Meeting, PlainShuffle, NotPlain };

std::uint32_t byte_offset(Ref ref) {
  return (ref & first_constant) | ref % first_constant * std::uint32_t{sizeof(Row)};
}

// Finds a row from its byte_offset with one addition.
class RowBases {
 public:
  explicit RowBases(const RowFile& rows)
      : bases_{reinterpret_cast<std::uintptr_t>(rows.bases[0]),
               reinterpret_cast<std::uintptr_t>(rows.bases[1]) - first_constant} {}

  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not lie so far before the constants
  Row& operator[](std::uint32_t offset) const {
    return *reinterpret_cast<Row*>(bases_[offset / first_constant] + offset);
  }

 private:
  std::array<std::uintptr_t, 2> bases_;
};

template <std::size_t first, std::size_t end>
void run_usual(const PlainStep& step, const RowBases& rows, Row& low, Row& high) {
  if constexpr (first + 1 == end) {
    using Loop = decltype(loop_of(&std::tuple_element_t<first, usual::All>::operator()));
    Loop::apply(rows, step.in, step.mode, low, high);
  } else if (constexpr std::size_t middle = (first + end) / 2; step.number < middle) {
    run_usual<first, middle>(step, rows, low, high);
  } else {
    run_usual<middle, end>(step, rows, low, high);
  }
}

// False, with nothing done, unless the lanes all read the same words, or one word each in a line.
bool load_in_line(const Window& window, const Access& access, const Row& low, const Row& high,
                  const RowFile& rows, std::span<const Ref> refs) {
  const bool is_same = low.front() == low.back();
  if (access.element_bytes != 4 || window.lane_bytes != 0 ||
      !(is_same ? steps_by(low, 0) : refs.size() == 1 && steps_by(low, 4)) ||
      (window.high_mask != 0 && !steps_by(high, 0)) || !window.holds(low.front(), high.front()) ||
      !window.holds(low.back(), high.front()))
    return false;
  const std::uint8_t* const data = window.data() + (low.front() - window.first);
  if (!is_same) copy_row(&rows[refs[0]], data);
  for (std::size_t i = 0; is_same && i < refs.size(); ++i)
    rows[refs[i]].fill(unit_at<std::uint32_t>(data + 4 * i));
  return true;
}

// False, with nothing done, unless all lanes find known bytes in the step's window, and need no lock.
bool access_plainly(Warp& warp, const Step& step, Lanes lanes) {
  if (step.guard != no_ref) lanes &= true_lanes(warp.rows[step.guard]);
  if (lanes == 0) return true;
  const Window& window = last_window(warp, step);
  const Row &low = warp.rows[step.in[0]], &high = warp.rows[step.in[1]];
  const Access& access = warp.run->code.accesses[step.mode];
  if (!window.is_known() || (access.is_strong && window.is_global)) return false;
  const bool loads = access.action == Action::Load;
  const bool is_in_line =
      lanes == every_lane && loads && load_in_line(window, access, low, high, warp.rows, step.out);
  if (!is_in_line) {
    Row offsets;  // NOLINT(*-member-init)
    if (lanes == every_lane ? !locate_all(window, low, high, offsets)
                            : (lanes & ~locate(window, low, high, offsets)) != 0)
      return false;
    const Elements elements{window.data(), offsets, lanes, access.element_bytes};
    loads ? gather(elements, warp.rows, step.out) : scatter(elements, warp.rows, step.in.subspan(2));
  }
  if (access.is_strong) note_poll(warp, step, lanes);
  return true;
}

template <bool has_all_lanes>
std::size_t run_plainly(Warp& warp, const CodeBlock& block, std::size_t index, Lanes lanes) {
  const RowBases rows(warp.rows);
  auto* const own = reinterpret_cast<std::uint8_t*>(warp.rows.bases[0]);
  const auto result = [&](std::uint32_t offset) -> Row& { return *reinterpret_cast<Row*>(own + offset); };
  const PlainStep* const first = block.plain_steps.data();
  const Step* const steps = block.steps.data();
  for (const PlainStep* step = first + index;; ++step) {
    if (step->number > OtherLoop) {
      if (step->number == PlainAccess && access_plainly(warp, steps[step - first], lanes)) continue;
      if (step->number == Meeting && has_all_lanes) continue;
      if (step->number != PlainShuffle || lanes != every_lane) return static_cast<std::size_t>(step - first);
      shuffle_words(rows[step->in[0]], rows[step->in[1]], result(step->out[0]));
      continue;
    }
    std::array<Row, 2> aside;  // NOLINT(*-member-init)
    const bool masks = !has_all_lanes && step->spares_lanes;
    Row &low = masks ? aside[0] : result(step->out[0]), &high = masks ? aside[1] : result(step->out[1]);
    if (step->number == OtherLoop) {
      steps[step - first].loop(steps[step - first], warp.rows, low, high);
    } else {
      run_usual<0, usual::count>(*step, rows, low, high);
    }
    if (!masks) continue;
    copy_lanes(result(step->out[0]), low, lanes);
    if (step->out[1] != step->out[0]) copy_lanes(result(step->out[1]), high, lanes);
  }
}

PlainStep plain_step(const Code& code, const Step& step) {
  const Action action = code.action(step);
  if (action == Action::Load || action == Action::Store) return {.number = PlainAccess};
  if (step.has_effect() && step.kind < StepKind::Act) return {.number = Meeting};
  const bool shuffles = step.kind == StepKind::Shuffle && step.guard == no_ref;
  if (step.kind >= StepKind::Rounded && !shuffles) return {.number = NotPlain};
  PlainStep plain{
      .out = {byte_offset(step.out.front()), byte_offset(step.out.back())},
      .mode = step.mode,
      .number = shuffles ? std::uint8_t{PlainShuffle} : std::min<std::uint8_t>(step.usual, OtherLoop),
      .spares_lanes = step.spares_lanes};
  for (std::size_t i = 0; i < std::min(step.in.size(), plain.in.size()); ++i)
    plain.in[i] = byte_offset(step.in[i]);
  return plain;
}

}  // namespace

void list_plain_steps(Code& code) {
  for (CodeBlock& block : code.blocks) {
    block.plain_steps.reserve(block.steps.size() + 1);
    for (const Step& step : block.steps) block.plain_steps.push_back(plain_step(code, step));
    block.plain_steps.push_back({.number = NotPlain});
  }
}

WARPWISE_WIDE_VECTORS std::size_t run_plain_steps(Warp& warp, const CodeBlock& block, std::size_t first,
                                                  Lanes lanes) {
  return lanes == warp.live ? run_plainly<true>(warp, block, first, lanes)
                            : run_plainly<false>(warp, block, first, lanes);
}

}  // namespace warpwise::inline executor::exact
