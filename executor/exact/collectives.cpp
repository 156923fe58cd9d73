// Operations across the lanes of a warp.
#include <algorithm>

#include "executor/exact/gathers.hpp"
#include "executor/exact/machine.hpp"

namespace warpwise::inline executor::exact {
namespace {

std::uint32_t reduced(const Row& values, Lanes lanes, unsigned mode) {
  const auto code = static_cast<Opcode>(mode % 256);
  const std::uint32_t sign = is_signed(static_cast<Type>(mode / 256)) ? 1U << 31 : 0;
  std::uint32_t total = values[first_lane(lanes)];
  each_lane(lanes & (lanes - 1), [&](unsigned lane) {
    const std::uint32_t x = values[lane];
    total = code == Opcode::Add   ? total + x
            : code == Opcode::Min ? std::min(total ^ sign, x ^ sign) ^ sign
            : code == Opcode::Max ? std::max(total ^ sign, x ^ sign) ^ sign
            : code == Opcode::And ? total & x
            : code == Opcode::Or  ? total | x
                                  : total ^ x;
  });
  return total;
}

// Returns the lanes whose result is unknown. A lane that takes no part has no value to give.
Lanes shuffle(Warp& warp, const Step& step, Lanes lanes, Row& result) {
  const Row &values = warp.rows[step.in[0]], &sources = warp.rows[step.in[1]];
  shuffle_words(values, sources, result);
  Lanes unknown = warp.unknown_in(step.in[1]);
  const Lanes lacking = ~lanes | warp.unknown_in(step.in[0]);
  if (lacking == 0) return unknown;
  each_lane(lanes, [&](unsigned lane) { unknown |= (lacking >> sources[lane] % lane_count & 1) << lane; });
  return unknown;
}

// Ballot, Match and Reduce, in each group of lanes that name the same members.
Lanes combine(Warp& warp, const Step& step, Lanes lanes, Row& result) {
  const Row &values = warp.rows[step.in[0]], &members = warp.rows[step.in.back()];
  Lanes unknown = 0, lacking = 0;
  for (const Ref ref : step.in) lacking |= warp.unknown_in(ref);
  for (Lanes rest = lanes; rest != 0;) {
    const Lanes group = (members[first_lane(rest)] & lanes) | (rest & -rest);
    const std::uint32_t common = step.kind == StepKind::Ballot   ? true_lanes(values) & group
                                 : step.kind == StepKind::Reduce ? reduced(values, group, step.mode)
                                                                 : 0;
    each_lane(group & rest, [&](unsigned lane) {
      result[lane] = common;
      if (step.kind != StepKind::Match) return;
      each_lane(group, [&](unsigned other) {
        result[lane] |= Lanes{warp.wide(step.in, lane) == warp.wide(step.in, other)} << other;
      });
    });
    if ((lacking & group) != 0) unknown |= group;
    rest &= ~group;
  }
  return unknown;
}

}  // namespace

void cross_lanes(Warp& warp, const Step& step, Lanes lanes, Lanes unsure) {
  Row result{};
  const Lanes unknown = step.kind == StepKind::Shuffle ? shuffle(warp, step, lanes, result)
                                                       : combine(warp, step, lanes, result);
  copy_lanes(warp.rows[step.out[0]], result, lanes);
  warp.set_unknown(step.out[0], lanes, unsure != 0 ? every_lane : unknown);
}

}  // namespace warpwise::inline executor::exact
