// Interval arithmetic over the executor's operations.
#include <algorithm>
#include <bit>
#include <cstring>

#include "executor/evaluate.hpp"
#include "executor/symbolic/formula.hpp"

namespace warpwise::inline executor {

__extension__ using Wide = __int128;

constexpr Wide power_of_two(unsigned bits) { return Wide{1} << bits; }

// The values from `low` to `high`, each taken modulo 2^width. So an interval may span a wrap.
struct Interval {
  Wide low = 0, high = 0;
  unsigned width = 64;

  static Interval any(unsigned width) { return {0, power_of_two(width) - 1, width}; }
  [[nodiscard]] bool is_point() const { return low == high; }

  // The same values of `bits` bits, moved to start at `least` or a little above it.
  [[nodiscard]] Interval from(Wide least, unsigned bits) const {
    const Wide size = power_of_two(bits), start = least + ((low - least) & (size - 1));
    return high - low >= size ? Interval{least, least + size - 1, bits}
                              : Interval{start, start + (high - low), bits};
  }
  // As numbers of a type, with no wrap among them.
  [[nodiscard]] Interval as(unsigned bits, bool sign) const {
    // Most are small numbers that no type wraps.
    if (low >= 0 && high >> (std::min(width, bits) - (sign ? 1 : 0)) == 0) return {low, high, bits};
    if (width < bits) {
      const Interval whole = as(width, false);
      return {whole.low, whole.high, bits};
    }
    const Wide least = sign ? -power_of_two(bits - 1) : 0, most = least + power_of_two(bits) - 1;
    const Interval moved = from(least, bits);
    return moved.high <= most ? moved : Interval{least, most, bits};
  }
  [[nodiscard]] Interval as(Type type) const { return as(bits_of(type), is_signed(type)); }
  // For sums and products, to which a wrap makes no difference.
  [[nodiscard]] Interval modulo(unsigned bits) const {
    return width < bits ? as(bits, false) : from(-power_of_two(bits - 1), bits);
  }
};

namespace {

constexpr std::uint64_t most_bounded_elements = 1 << 16;  // of a buffer, for one load
constexpr double elements_an_effort = 64;

Interval interval_sum(const Interval& a, const Interval& b) {
  return {a.low + b.low, a.high + b.high, a.width};
}
Interval interval_negation(const Interval& a) { return {-a.high, -a.low, a.width}; }
Interval interval_union(const Interval& a, const Interval& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), a.width};
}

Interval interval_product(const Interval& a, const Interval& b, unsigned width) {
  const auto size = [](const Interval& x) { return static_cast<double>(std::max(-x.low, x.high)); };
  if (size(a) * size(b) > 0x1p125) return {-power_of_two(125), power_of_two(125), width};
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high, width};
}

Interval interval_comparison(const Interval& a, const Interval& b, unsigned relation) {
  const unsigned possible = (a.low < b.high ? Less : 0) | (a.high > b.low ? Greater : 0) |
                            (a.low <= b.high && b.low <= a.high ? Equal : 0);
  return {(possible & ~relation) == 0 ? 1 : 0, (possible & relation) != 0 ? 1 : 0, 1};
}

// Each operand's bits above its highest changing one are fixed, and the others may be anything.
Interval interval_logic(unsigned table, const std::array<Interval, 3>& in, unsigned width) {
  std::array<std::array<std::uint64_t, 2>, 3> may_be{};  // the bits that may be 0, and 1
  for (std::size_t at = 0; at < 3; ++at) {
    const Interval x = in[at].as(width, false);
    const auto low = static_cast<std::uint64_t>(x.low);
    const std::uint64_t free =
        low_mask(static_cast<unsigned>(std::bit_width(low ^ static_cast<std::uint64_t>(x.high))));
    may_be[at] = {~low | free, low | free};
  }
  std::array<std::uint64_t, 2> result{};
  for (unsigned row = 0; row < 8; ++row)
    result[table >> row & 1] |= may_be[0][row >> 2] & may_be[1][row >> 1 & 1] & may_be[2][row & 1];
  return {~result[0] & low_mask(width), result[1] & low_mask(width), width};
}

Interval interval_bits(const Term& term, const std::array<Interval, 3>& in) {
  const unsigned width = bits_of(term.type);
  const unsigned table = term.code == Opcode::And   ? 0xc0
                         : term.code == Opcode::Or  ? 0xfc
                         : term.code == Opcode::Xor ? 0x3c
                         : term.code == Opcode::Not ? 0x0f
                                                    : term.mode;
  for (std::size_t at = 0; at < 3 && width > 1; ++at) {
    const Interval x = in[at].modulo(width);
    if (table == std::array{0x0fU, 0x33U, 0x55U}[at]) return {-1 - x.high, -1 - x.low, width};
  }
  // A mask of low bits is a remainder, which keeps an interval that does not wrap.
  const auto mask = static_cast<std::uint64_t>(in[1].as(width, false).low);
  if (table == 0xc0 && in[1].is_point() && mask != 0 && (mask & (mask + 1)) == 0)
    return in[0].as(static_cast<unsigned>(std::bit_width(mask)), false);
  return interval_logic(table, in, width);
}

Interval interval_division(const Term& term, const Interval& a, const Interval& b) {
  if (b.low <= 0 && b.high >= 0) return Interval::any(a.width);
  const auto [low, high] = std::minmax({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high});
  if (term.code == Opcode::Div) return {low, high, a.width};
  if (low == high && b.is_point()) return {a.low - low * b.low, a.high - low * b.low, a.width};
  const Wide most = std::max(-b.low, b.high) - 1;
  return {a.low < 0 ? -most : 0, most, a.width};
}

Interval interval_operation(const Term& term, const std::array<Interval, 3>& in) {
  using enum Opcode;
  const unsigned width = bits_of(term.type);
  if (term.code == Move) return in[0].modulo(width);
  if (term.code == Select) {
    const Interval which = in[2].as(64, false);
    if (which.low > 0 || which.high == 0) return in[which.low > 0 ? 0 : 1].modulo(width);
    const unsigned both = std::min(width, std::max(in[0].width, in[1].width));
    return interval_union(in[0].modulo(both), in[1].modulo(both));
  }
  if (term.code == Logic3 || (term.code >= And && term.code <= Not)) return interval_bits(term, in);
  const Interval a = in[0].as(term.type), b = in[1].as(term.type);
  if (is_float(term.type)) {
    // Floats from 0 to infinity are ordered as their bits.
    const Wide infinity = term.type == Type::F32 ? 0x7f800000 : term.type == Type::F64 ? 0x7ff0LL << 48 : -1;
    if (term.code != Compare) return Interval::any(width);
    return std::max(a.high, b.high) <= infinity ? interval_comparison(a, b, term.mode) : Interval::any(1);
  }
  const Interval x = in[0].modulo(width), y = in[1].modulo(width), amount = in[1].as(32, false);
  const auto shifted = [&](Wide by) { return interval_product(x, {Wide{1} << by, Wide{1} << by}, width); };
  const auto upper = [&](const Interval& whole, Wide least, Wide most) {
    return Interval{std::min(whole.low >> least, whole.low >> most),
                    std::max(whole.high >> least, whole.high >> most), width};
  };
  switch (term.code) {
    case Add:
      return interval_sum(x, y);
    case Sub:
      return interval_sum(x, interval_negation(y));
    case Neg:
      return interval_negation(x);
    case Mul:
      return interval_product(x, y, width);
    case MulAdd:
      return interval_sum(interval_product(x, y, width), in[2].modulo(width));
    case MulWideAdd:
      if (width > 32) return Interval::any(64);
      return interval_sum(interval_product(a, b, 2 * width), in[2].modulo(2 * width));
    case MulHigh: {
      const Interval product = interval_product(a, b, width);
      return product.high >= power_of_two(125) ? Interval::any(width) : upper(product, width, width);
    }
    case ShiftLeft:
      return amount.is_point() && amount.low < width ? shifted(amount.low) : Interval::any(width);
    case ShiftAdd:
      return interval_sum(shifted(term.mode & 63), y);
    case ShiftRight:
      return upper(a, std::min<Wide>(amount.low, width), std::min<Wide>(amount.high, width));
    case Pack: {
      const Interval low = in[0].as(32, false), high = in[1].modulo(32);
      return {high.low * power_of_two(32) + low.low, high.high * power_of_two(32) + low.high, 64};
    }
    case Convert:
      if (is_float(term.from)) return Interval::any(width);
      return {in[0].as(term.from).low, in[0].as(term.from).high, width};
    case Min:
      return {std::min(a.low, b.low), std::min(a.high, b.high), width};
    case Max:
      return {std::max(a.low, b.low), std::max(a.high, b.high), width};
    case Abs:
      return {std::max({a.low, -a.high, Wide{0}}), std::max(-a.low, a.high), width};
    case Compare:
      return interval_comparison(a, b, term.mode);
    case Div:
    case Rem:
      return interval_division(term, a, b);
    case CountOnes:
    case LeadingZeros:
      return {0, width, width};
    default:
      return Interval::any(width);
  }
}

template <class Element>
Interval extremes_of(std::span<const std::uint8_t> bytes) {
  Element least = 0, most = 0, each = 0;
  std::memcpy(&least, bytes.data(), sizeof least);
  most = least;
  for (std::size_t at = 0; at + sizeof each <= bytes.size(); at += sizeof each) {
    std::memcpy(&each, &bytes[at], sizeof each);
    least = std::min(least, each);
    most = std::max(most, each);
  }
  return {least, most, 8 * sizeof each};
}

Interval interval_load(const Term& term, const Interval& address, const LaunchMemory& memory,
                       double& effort) {
  const unsigned size = std::max(1U, bits_of(term.type) / 8);
  const Interval at = address.as(64, false);
  const auto first = static_cast<std::uint64_t>(at.low) / size * size;
  const auto elements =
      static_cast<std::uint64_t>(std::min<Wide>((at.high - first) / size, most_bounded_elements)) + 1;
  const std::span<const std::uint8_t> known = memory.known_from(static_cast<Space>(term.mode), first);
  if (elements > most_bounded_elements || elements * size > known.size()) return Interval::any(8 * size);
  effort += static_cast<double>(elements) / elements_an_effort;
  const auto bytes = known.first(elements * size);
  return size == 1   ? extremes_of<std::int8_t>(bytes)
         : size == 2 ? extremes_of<std::int16_t>(bytes)
         : size == 4 ? extremes_of<std::int32_t>(bytes)
                     : extremes_of<std::int64_t>(bytes);
}

Interval interval_at_point(const Term& term, const std::array<Interval, 3>& in) {
  const auto value = [&](std::size_t at) { return static_cast<std::uint64_t>(in[at].as(64, false).low); };
  const std::uint64_t result = evaluate_lane(term.operation(), value(0), value(1), value(2));
  return {result, result, std::max<unsigned>(term.width, 1)};
}

}  // namespace

struct BoundsEvaluator::Bound {
  Interval value;
  InputSet varies = 0;
  double load_effort = 0;
};

BoundsEvaluator::BoundsEvaluator(const SiteFormula& formula, const LaunchMemory& memory)
    : formula_(formula), memory_(memory) {}

BoundsEvaluator::~BoundsEvaluator() = default;

void BoundsEvaluator::bound_term(std::size_t at) {
  const Term& term = formula_.terms[at];
  const Bound &a = bounds_[term.operands[0]], &b = bounds_[term.operands[1]], &c = bounds_[term.operands[2]];
  Bound bound{.varies = a.varies | b.varies | c.varies};
  Interval& value = bound.value;
  if (term.kind == Term::Kind::Constant) {
    value = {term.bits, term.bits, term.width <= 32 ? 32U : 64U};
  } else if (term.kind == Term::Kind::Variable) {
    value = {box_[term.bits].first, Wide{box_[term.bits].first} + box_[term.bits].count - 1};
    bound.varies = term.inputs;
  } else if (term.kind == Term::Kind::Load) {
    value = interval_load(term, a.value, memory_, bound.load_effort);
  } else if (term.kind != Term::Kind::Operation) {
    value = Interval::any(64);
  } else {
    const std::array in{a.value, b.value, c.value};
    value = interval_operation(term, in);
    if (!value.is_point() && std::ranges::all_of(in, &Interval::is_point))
      value = interval_at_point(term, in);
    value = value.from(0, value.width);
    if (term.code == Opcode::Select && c.value.is_point()) bound.varies = (c.value.low != 0 ? a : b).varies;
  }
  if (value.is_point()) bound.varies = 0;
  bounds_[at] = bound;
}

FormulaBounds BoundsEvaluator::within(const VariableBox& box, double& effort) {
  InputSet changed = 0;
  for (unsigned variable = 0; variable < variable_count; ++variable)
    changed |= static_cast<InputSet>(box[variable] != box_[variable]) << variable;
  box_ = box;
  const bool is_first = bounds_.empty();
  bounds_.resize(formula_.terms.size());
  for (std::size_t at = 0; at < bounds_.size(); ++at) {
    if (is_first || (formula_.terms[at].inputs & changed) != 0) bound_term(at);
    effort += 1 + bounds_[at].load_effort;
  }
  const Interval condition = bounds_[formula_.condition].value.as(64, false),
                 trips = bounds_[formula_.trips].value.as(64, false);
  if (condition.high == 0) return {};
  const bool guessed = (formula_.terms[formula_.trips].inputs & (unknown_input | opaque_input)) != 0;
  const auto capped = [&](Wide bound) {
    return static_cast<std::uint64_t>(guessed ? std::min<Wide>(bound, guessed_trips) : bound);
  };
  return {condition.low > 0 ? capped(trips.low) : 0, capped(trips.high),
          bounds_[formula_.condition].varies | bounds_[formula_.trips].varies};
}

}  // namespace warpwise::inline executor
