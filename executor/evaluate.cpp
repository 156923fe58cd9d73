#include "executor/evaluate.hpp"

#include <algorithm>
#include <cmath>

#include "executor/wide_vectors.hpp"
#include "ir/float_bits.hpp"

namespace warpwise::inline executor {
namespace {

using Bits = std::uint64_t;
__extension__ using WideBits = __int128;

struct Operands {
  const Value &a, &b, &c;
  Value& result;

  // Applies a function of one lane's operands.
  template <class Function>
  void map(Function function) const {
    WARPWISE_LANES_APART
    for (unsigned lane = 0; lane < warp_lanes; ++lane)
      result.bits[lane] = function(a.bits[lane], b.bits[lane], c.bits[lane]);
  }
  // Nearly every shift has one amount for all lanes, and its tests then leave the loop.
  template <class Function>
  void shift(Function function) const {
    if (!b.uniform) return map(function);
    map([function, amount = b.bits[0]](Bits x, Bits, Bits) { return function(x, amount, 0); });
  }
};

struct LaneOperands {
  Bits a, b, c;
  Bits& result;

  template <class Function>
  void map(Function function) const {
    result = function(a, b, c);
  }
  template <class Function>
  void shift(Function function) const {
    map(function);
  }
};

// An integer type as masks, so that one loop serves every width.
struct IntegerType {
  Bits mask, sign;
  unsigned width;

  explicit IntegerType(Type type)
      : mask(low_mask(bits_of(type))),
        sign(is_signed(type) ? Bits{1} << (bits_of(type) - 1) : 0),
        width(bits_of(type)) {}
  [[nodiscard]] Bits ordered(Bits x) const { return (x & mask) ^ sign; }  // compares as unsigned
  [[nodiscard]] Bits extended(Bits x) const { return ordered(x) - sign; }
  [[nodiscard]] WideBits wide(Bits x) const { return static_cast<WideBits>(ordered(x)) - sign; }
};

// What a comparison gives for each outcome.
struct Outcomes {
  Bits less, equal, greater, unordered;

  explicit Outcomes(unsigned relation)
      : less(relation / Less % 2),
        equal(relation / Equal % 2),
        greater(relation / Greater % 2),
        unordered(relation / Unordered % 2) {}
};

Bits extract_field(const IntegerType& type, Bits x, Bits position, Bits length) {
  position &= 0xff;
  length &= 0xff;
  if (length == 0) return 0;
  const auto kept =
      static_cast<unsigned>(position >= type.width ? 0 : std::min<Bits>(length, type.width - position));
  const Bits field = kept == 0 ? 0 : x >> position & low_mask(kept);
  const bool negative =
      type.sign != 0 && (x >> std::min<Bits>(position + length - 1, type.width - 1) & 1) != 0;
  return (negative ? field | ~low_mask(kept) : field) & type.mask;
}

Bits permute_bytes(Bits low, Bits high, Bits selector) {
  const Bits source = (low & 0xffffffff) | high << 32;
  Bits result = 0;
  for (unsigned index = 0; index < 4; ++index, selector >>= 4) {
    Bits byte = source >> (8 * (selector & 7)) & 0xff;
    if ((selector & 8) != 0) byte = (byte >> 7) * 0xff;
    result |= byte << (8 * index);
  }
  return result;
}

// Swaps neighbouring bits, then pairs, and so on.
Bits reverse_bits(Bits x) {
  const auto swap = [&](unsigned width, Bits lower) { x = (x & lower) << width | (x >> width & lower); };
  swap(1, 0x5555555555555555);
  swap(2, 0x3333333333333333);
  swap(4, 0x0f0f0f0f0f0f0f0f);
  swap(8, 0x00ff00ff00ff00ff);
  swap(16, 0x0000ffff0000ffff);
  return std::rotl(x, 32);
}

template <class In>
void evaluate_logic3(const In& in, unsigned table, Bits mask) {
  std::array<Bits, 8> row{};
  for (unsigned index = 0; index < 8; ++index) row[index] = (table >> index & 1) != 0 ? mask : 0;
  const auto pick = [](Bits which, Bits one, Bits zero) { return zero ^ (which & (one ^ zero)); };
  in.map([=](Bits a, Bits b, Bits c) {
    return pick(a, pick(b, pick(c, row[7], row[6]), pick(c, row[5], row[4])),
                pick(b, pick(c, row[3], row[2]), pick(c, row[1], row[0])));
  });
}

template <class In>
void evaluate_bitwise(const Operation& operation, const In& in) {
  const IntegerType t(operation.type);
  switch (operation.code) {
    case Opcode::And:
      return in.map([=](Bits a, Bits b, Bits) { return a & b & t.mask; });
    case Opcode::Or:
      return in.map([=](Bits a, Bits b, Bits) { return (a | b) & t.mask; });
    case Opcode::Xor:
      return in.map([=](Bits a, Bits b, Bits) { return (a ^ b) & t.mask; });
    case Opcode::Not:
      return in.map([=](Bits a, Bits, Bits) { return ~a & t.mask; });
    case Opcode::Logic3:
      return evaluate_logic3(in, operation.mode, t.mask);
    case Opcode::ShiftLeft:
      return in.shift(
          [=](Bits a, Bits b, Bits) { return a << (b & 63) & ((b & 0xffffffff) >= t.width ? 0 : t.mask); });
    case Opcode::ShiftRight:
      // With its sign bit flipped, a signed number shifts like an unsigned one.
      return in.shift([=, most = Bits{t.width} - (t.sign != 0 ? 1 : 0)](Bits a, Bits b, Bits) {
        const Bits amount = std::min(b & 0xffffffff, most);
        return ((t.ordered(a) >> (amount & 63)) - (t.sign >> (amount & 63))) &
               (amount == t.width ? 0 : t.mask);
      });
    case Opcode::ShiftAdd:
      return in.map(
          [=, shift = operation.mode & 63U](Bits a, Bits b, Bits) { return ((a << shift) + b) & t.mask; });
    case Opcode::Pack:
      return in.map([](Bits a, Bits b, Bits) { return (a & 0xffffffff) | b << 32; });
    case Opcode::Extract:
      return in.map([=](Bits a, Bits b, Bits c) { return extract_field(t, a, b, c); });
    case Opcode::Insert:
      return in.map([=](Bits a, Bits b, Bits c) {
        if ((c & 0xff) >= t.width) return a & t.mask;
        const Bits field = low_mask(c >> 8 & 0xff) << (c & 0xff);
        return ((a & ~field) | (b << (c & 0xff) & field)) & t.mask;
      });
    case Opcode::Permute:
      return in.map(permute_bytes);
    case Opcode::CountOnes:
      return in.map([=](Bits a, Bits, Bits) -> Bits { return std::popcount(a & t.mask); });
    case Opcode::LeadingZeros:
      return in.map(
          [=](Bits a, Bits, Bits) -> Bits { return std::countl_zero(a & t.mask) - (64 - t.width); });
    default:  // Reverse
      return in.map([=](Bits a, Bits, Bits) { return reverse_bits(a) >> (64 - t.width); });
  }
}

template <class In>
void evaluate_integer(const Operation& operation, const In& in) {
  const IntegerType t(operation.type);
  switch (operation.code) {
    case Opcode::Add:
      return in.map([=](Bits a, Bits b, Bits) { return (a + b) & t.mask; });
    case Opcode::Sub:
      return in.map([=](Bits a, Bits b, Bits) { return (a - b) & t.mask; });
    case Opcode::Mul:
      return in.map([=](Bits a, Bits b, Bits) { return a * b & t.mask; });
    case Opcode::MulAdd:
      return in.map([=](Bits a, Bits b, Bits c) { return (a * b + c) & t.mask; });
    case Opcode::MulWideAdd:
      return in.map([=, mask = low_mask(2 * t.width)](Bits a, Bits b, Bits c) {
        return (t.extended(a) * t.extended(b) + c) & mask;
      });
    case Opcode::MulHigh:
      if (t.width <= 32)
        return in.map(
            [=](Bits a, Bits b, Bits) { return t.extended(a) * t.extended(b) >> t.width & t.mask; });
      return in.map([=](Bits a, Bits b, Bits) {
        __extension__ using Product = unsigned __int128;
        return static_cast<Bits>(static_cast<Product>(t.wide(a)) * static_cast<Product>(t.wide(b)) >>
                                 t.width) &
               t.mask;
      });
    // The hardware does not trap on a division by zero: it gives all ones.
    case Opcode::Div:
      return in.map([=](Bits a, Bits b, Bits) {
        return (b & t.mask) == 0 ? t.mask : static_cast<Bits>(t.wide(a) / t.wide(b)) & t.mask;
      });
    case Opcode::Rem:
      return in.map([=](Bits a, Bits b, Bits) {
        return (b & t.mask) == 0 ? t.mask : static_cast<Bits>(t.wide(a) % t.wide(b)) & t.mask;
      });
    case Opcode::Min:
      return in.map([=](Bits a, Bits b, Bits) { return std::min(t.ordered(a), t.ordered(b)) ^ t.sign; });
    case Opcode::Max:
      return in.map([=](Bits a, Bits b, Bits) { return std::max(t.ordered(a), t.ordered(b)) ^ t.sign; });
    case Opcode::Abs:
      return in.map([=](Bits a, Bits, Bits) { return ((a & t.sign) != 0 ? 0 - a : a) & t.mask; });
    case Opcode::Neg:
      return in.map([=](Bits a, Bits, Bits) { return (0 - a) & t.mask; });
    case Opcode::Compare:
      return in.map([=, wanted = Outcomes(operation.mode)](Bits a, Bits b, Bits) {
        const Bits x = t.ordered(a), y = t.ordered(b);
        return x < y ? wanted.less : x == y ? wanted.equal : wanted.greater;
      });
    default:
      return evaluate_bitwise(operation, in);
  }
}

double float_function(const Operation& operation, double a, double b) {
  switch (operation.code) {
    case Opcode::Sub:
      return a - b;
    case Opcode::Div:
      return a / b;
    case Opcode::Sqrt:
      return std::sqrt(a);
    case Opcode::Rsqrt:
      return 1 / std::sqrt(a);
    case Opcode::Sin:
      return std::sin(a);
    case Opcode::Cos:
      return std::cos(a);
    case Opcode::Exp2:
      return std::exp2(a);
    case Opcode::Log2:
      return std::log2(a);
    case Opcode::Tanh:
      return std::tanh(a);
    default:
      return round_to_whole(a, static_cast<Rounding>(operation.mode));
  }
}

// Narrow types are computed in double and rounded once, which is exact for their sums and products.
template <class In, class Read, class Write>
void evaluate_float_as(const Operation& operation, const In& in, Read read, Write write) {
  switch (operation.code) {
    case Opcode::Add:
      return in.map([=](Bits a, Bits b, Bits) { return write(read(a) + read(b)); });
    case Opcode::Mul:
      return in.map([=](Bits a, Bits b, Bits) { return write(read(a) * read(b)); });
    case Opcode::Reciprocal:
      return in.map([=](Bits a, Bits, Bits) { return write(1 / read(a)); });
    case Opcode::Min:
    case Opcode::Max:
      return in.map([=, is_min = operation.code == Opcode::Min](Bits a, Bits b, Bits) {
        const double x = read(a), y = read(b);
        return write(std::isnan(y) || (is_min ? x < y : x > y) ? x : y);
      });
    case Opcode::MulAdd:
      if (operation.type != Type::F64)
        return in.map([=](Bits a, Bits b, Bits c) { return write(read(a) * read(b) + read(c)); });
      return in.map([=](Bits a, Bits b, Bits c) { return write(std::fma(read(a), read(b), read(c))); });
    case Opcode::Compare:
      return in.map([=, wanted = Outcomes(operation.mode)](Bits a, Bits b, Bits) {
        const double x = read(a), y = read(b);
        const Bits less = Bits{0} - (x < y), equal = Bits{0} - (x == y), greater = Bits{0} - (x > y);
        return (less & wanted.less) | (equal & wanted.equal) | (greater & wanted.greater) |
               (~(less | equal | greater) & wanted.unordered);
      });
    default:
      return in.map([&](Bits a, Bits b, Bits) { return write(float_function(operation, read(a), read(b))); });
  }
}

template <class In>
void evaluate_float(const Operation& operation, const In& in) {
  const Type type = operation.type;
  const Bits sign = Bits{1} << (bits_of(type) - 1);
  if (operation.code == Opcode::Abs) return in.map([=](Bits a, Bits, Bits) { return a & (sign - 1); });
  if (operation.code == Opcode::Neg)
    return in.map([=](Bits a, Bits, Bits) { return (a ^ sign) & (sign | (sign - 1)); });
  if (type == Type::F32) {
    return evaluate_float_as(
        operation, in, [](Bits x) -> double { return std::bit_cast<float>(static_cast<std::uint32_t>(x)); },
        [](double x) -> Bits { return std::bit_cast<std::uint32_t>(static_cast<float>(x)); });
  }
  if (type == Type::F64) {
    return evaluate_float_as(
        operation, in, [](Bits x) { return std::bit_cast<double>(x); },
        [](double x) { return std::bit_cast<Bits>(x); });
  }
  evaluate_float_as(
      operation, in, [=](Bits x) { return float_from_bits(x, type); },
      [=](double x) { return float_to_bits(x, type); });
}

Bits saturate_into(double value, const IntegerType& type) {
  if (std::isnan(value)) return 0;
  const Bits highest = type.sign != 0 ? type.sign - 1 : type.mask;
  if (value >= static_cast<double>(highest)) return highest;
  if (value <= -static_cast<double>(type.sign)) return type.sign;
  return (value < 0 ? static_cast<Bits>(static_cast<std::int64_t>(value)) : static_cast<Bits>(value)) &
         type.mask;
}

// Of a number within the range of singles.
Bits single_bits(double value, Rounding rounding) {
  const auto nearest = static_cast<float>(value);
  const Bits bits = std::bit_cast<std::uint32_t>(nearest);
  if (rounding == Rounding::Nearest) return bits;
  const bool outward = rounding == (value > 0 ? Rounding::Up : Rounding::Down);
  const double excess = std::fabs(static_cast<double>(nearest)) - std::fabs(value);
  return outward ? bits + (excess < 0 ? 1 : 0) : bits - (excess > 0 ? 1 : 0);
}

template <class In>
void evaluate_convert(const Operation& operation, const In& in) {
  const Type to = operation.type, from = operation.from;
  const IntegerType source(from), target(to);
  const auto rounding = static_cast<Rounding>(operation.mode);
  if (!is_float(from) && !is_float(to))
    return in.map([=](Bits a, Bits, Bits) { return source.extended(a) & target.mask; });
  // Machine code has both of these in every integer division.
  if (to == Type::F32 && !is_float(from) && source.width <= 32) {
    return in.map([=](Bits a, Bits, Bits) {
      return single_bits(static_cast<double>(static_cast<std::int64_t>(source.extended(a))), rounding);
    });
  }
  if (from == Type::F32 && !is_float(to) && rounding == Rounding::Zero) {
    return in.map([=](Bits a, Bits, Bits) {
      return saturate_into(std::bit_cast<float>(static_cast<std::uint32_t>(a)), target);
    });
  }
  in.map([=](Bits a, Bits, Bits) {
    const double value = is_float(from) ? float_from_bits(a, from) : static_cast<double>(source.wide(a));
    return is_float(to) ? float_to_bits(value, to, rounding)
                        : saturate_into(round_to_whole(value, rounding), target);
  });
}

// PTX shfl: c holds the segment mask in bits 8 to 12 and the clamp in bits 0 to 4.
unsigned shuffle_source(ShuffleMode mode, unsigned lane, Bits b, Bits c) {
  const int self = static_cast<int>(lane), amount = static_cast<int>(b & 31);
  const int segment = static_cast<int>(c >> 8 & 31);
  const int bound = (self & segment) | (static_cast<int>(c & 31) & ~segment);
  int source = (self & segment) | (amount & ~segment);
  if (mode == ShuffleMode::Up) source = self - amount;
  if (mode == ShuffleMode::Down) source = self + amount;
  if (mode == ShuffleMode::Butterfly) source = self ^ amount;
  const bool in_range = mode == ShuffleMode::Up ? source >= bound : source <= bound;
  return in_range ? static_cast<unsigned>(source) : lane + warp_lanes;
}

Value reduce_lanes(const Operation& operation, const Value& a, LaneMask active) {
  Value total = Value::of(a.bits[std::countr_zero(active)]);
  const Operation combine{.code = static_cast<Opcode>(operation.mode), .type = operation.type};
  for_each_lane(active & (active - 1), [&](unsigned lane) {
    evaluate(combine, total, Value::of(a.bits[lane]), total, active, total);
  });
  return total;
}

[[gnu::noinline]] void evaluate_across_lanes(const Operation& operation, const Operands& in,
                                             LaneMask active) {
  const Bits mask = low_mask(bits_of(operation.type));
  Value out;
  out.uniform = false;
  out.unknown = (in.a.unknown & active) != 0 ? all_lanes : 0;
  if (operation.code == Opcode::Ballot || operation.code == Opcode::Reduce) {
    out.bits = (operation.code == Opcode::Ballot ? Value::of(in.a.true_lanes() & active)
                                                 : reduce_lanes(operation, in.a, active))
                   .bits;
    out.uniform = true;
  } else if (operation.code == Opcode::Match) {
    for_each_lane(active, [&](unsigned lane) {
      for_each_lane(active, [&](unsigned other) {
        out.bits[lane] |= static_cast<Bits>(((in.a.bits[lane] ^ in.a.bits[other]) & mask) == 0) << other;
      });
    });
  } else if (operation.code == Opcode::Shuffle && in.a.uniform && in.a.unknown == 0) {
    out = Value::of(in.a.bits[0] & mask);
    out.unknown = in.b.unknown | in.c.unknown;
  } else {
    out.unknown = in.b.unknown | in.c.unknown;
    for (unsigned lane = 0; lane < warp_lanes; ++lane) {
      const unsigned source =
          shuffle_source(static_cast<ShuffleMode>(operation.mode), lane, in.b.bits[lane], in.c.bits[lane]);
      const bool moves_data = operation.code == Opcode::Shuffle;
      out.bits[lane] = moves_data ? in.a.bits[source % warp_lanes] & mask : source;
      if (moves_data) out.unknown |= (in.a.unknown >> (source % warp_lanes) & 1) << lane;
    }
    out.uniform = std::ranges::all_of(out.bits, [&](Bits bits) { return bits == out.bits[0]; });
  }
  in.result = out;
}

// A lane's result is unknown if an operand that decides it is.
LaneMask unknown_lanes(const Operation& operation, const Value& a, const Value& b, const Value& c) {
  const LaneMask any = a.unknown | b.unknown | c.unknown;
  if (any == 0) return 0;
  if (operation.code == Opcode::Select) {
    const LaneMask first = c.true_lanes();
    return c.unknown | (a.unknown & first) | (b.unknown & ~first);
  }
  if (operation.code == Opcode::And) return any & (a.unknown | a.true_lanes()) & (b.unknown | b.true_lanes());
  if (operation.code == Opcode::Or && operation.type == Type::Pred) {
    return any & (a.unknown | ~a.true_lanes()) & (b.unknown | ~b.true_lanes());
  }
  return any;
}

template <class In>
void evaluate_within_lanes(const Operation& operation, const In& in) {
  const Bits mask = low_mask(bits_of(operation.type));
  if (operation.code == Opcode::Move) {
    in.map([=](Bits x, Bits, Bits) { return x & mask; });
  } else if (operation.code == Opcode::Select) {
    in.map([=](Bits x, Bits y, Bits first) { return (first != 0 ? x : y) & mask; });
  } else if (operation.code == Opcode::Convert) {
    evaluate_convert(operation, in);
  } else if (is_float(operation.type)) {
    evaluate_float(operation, in);
  } else {
    evaluate_integer(operation, in);
  }
}

std::uint32_t latest_load(const Value& a, const Value& b, const Value& c) {
  return std::max({a.loaded_at, b.loaded_at, c.loaded_at});
}

}  // namespace

[[gnu::flatten, gnu::noinline]] std::uint64_t evaluate_lane(const Operation& operation, std::uint64_t a,
                                                            std::uint64_t b, std::uint64_t c) {
  Bits result = 0;
  evaluate_within_lanes(operation, LaneOperands{a, b, c, result});
  return result;
}

void evaluate_uniform(const Operation& operation, const Value& a, const Value& b, const Value& c,
                      Value& result) {
  result.set_scalar(evaluate_lane(operation, a.bits[0], b.bits[0], c.bits[0]),
                    unknown_lanes(operation, a, b, c), latest_load(a, b, c));
}

void evaluate_lanes(const Operation& operation, const Value& a, const Value& b, const Value& c,
                    LaneMask lanes, Value& result) {
  result.unknown = (result.unknown & ~lanes) | (unknown_lanes(operation, a, b, c) & lanes);
  result.loaded_at = latest_load(a, b, c);
  result.spread().uniform = false;
  for_each_lane(lanes, [&](unsigned lane) {
    result.bits[lane] = evaluate_lane(operation, a.in(lane), b.in(lane), c.in(lane));
  });
}

WARPWISE_WIDE_VECTORS void evaluate(const Operation& operation, const Value& a, const Value& b,
                                    const Value& c, LaneMask active, Value& result) {
  const Operands in{a, b, c, result};
  const std::uint32_t loaded_at = latest_load(a, b, c);
  if (operation.code >= Opcode::Ballot) {
    evaluate_across_lanes(operation, in, active);
    result.loaded_at = loaded_at;
    return;
  }
  const LaneMask unknown = unknown_lanes(operation, a, b, c);
  const bool uniform = a.uniform && b.uniform && c.uniform;
  if (uniform) {
    result.bits.fill(evaluate_lane(operation, a.bits[0], b.bits[0], c.bits[0]));
  } else {
    evaluate_within_lanes(operation, in);
  }
  result.unknown = unknown;
  result.loaded_at = loaded_at;
  result.uniform = uniform;
  result.is_scalar = false;
}

}  // namespace warpwise::inline executor
