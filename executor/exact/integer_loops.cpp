// The loops of integer and logical operations.
#include <algorithm>
#include <stdexcept>

#include "executor/exact/usual_loops.hpp"
#include "support/bits.hpp"

namespace warpwise::inline executor::exact {
namespace {

template <class T>
using InRows = std::conditional_t<sizeof(T) == 8, Halves, T>;

U32 permuted(U32 low, U32 high, U32 selector) {
  const auto byte = [&](U32 index) {
    const U32 nibble = selector >> 4 * index,
              picked = ((nibble & 4) != 0 ? high : low) >> 8 * (nibble & 3) & 0xff;
    return ((nibble & 8) != 0 ? (picked >> 7) * 0xff : picked) << 8 * index;
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

U32 by_table(U32 a, U32 b, U32 c, U32 table) {
  const auto pick = [](U32 which, U32 one, U32 zero) { return zero ^ (which & (one ^ zero)); };
  const auto by_c = [&](U32 row) { return pick(c, 0 - (table >> (row + 1) & 1), 0 - (table >> row & 1)); };
  return pick(a, pick(b, by_c(6), by_c(4)), pick(b, by_c(2), by_c(0)));
}

// The usual tables each have a loop, which the compiler reduces to an operation or two.
template <U32 usual, U32... others>
LaneFunction logic_function(U32 table) {
  if (table == usual) return over_lanes([](U32 a, U32 b, U32 c) { return by_table(a, b, c, usual); });
  if constexpr (sizeof...(others) > 0) return logic_function<others...>(table);
  return over_lanes([](U32 a, U32 b, U32 c, Mode any) { return by_table(a, b, c, any.bits); });
}

LaneFunction word_function(Opcode code, unsigned mode) {
  switch (code) {
    case Opcode::Move:
      return usual::loop(usual::move);
    case Opcode::Select:
      return usual::loop(usual::select);
    case Opcode::And:
      return usual::loop(usual::both);
    case Opcode::Or:
      return usual::loop(usual::either);
    case Opcode::Xor:
      return usual::loop(usual::differ);
    case Opcode::Logic3:
      return logic_function<0x3c, 0x80, 0x96, 0xc0, 0xd8, 0xe8, 0xf8, 0xfc, 0xfe>(mode);
    case Opcode::Permute:
      return over_lanes([](U32 a, U32 b, U32 c) { return permuted(a, b, c); });
    default:
      throw std::logic_error("an operation has no loop for its type");
  }
}

// Those that are the same with and without a sign.
template <class T>
LaneFunction modular_function(Opcode code, unsigned mode) {
  switch (code) {
    case Opcode::Add:
      return usual::loop(usual::add<InRows<T>>);
    case Opcode::Sub:
      return usual::loop(usual::subtract<InRows<T>>);
    case Opcode::Mul:
      return usual::loop(usual::multiply<T>);
    case Opcode::MulAdd:
      return usual::loop(usual::multiply_add<T>);
    case Opcode::Neg:
      return over_lanes([](T a) { return 0 - a; });
    case Opcode::ShiftLeft:
      return over_lanes([](T a, U32 b) { return a << (T{b} % width<T>)&(0 - T{b < width<T>}); });
    case Opcode::ShiftAdd:
      return over_lanes([](T a, T b, Mode shift) { return (a << shift.bits % width<T>)+b; });
    case Opcode::Insert:
      return over_lanes([](T a, T b, U32 place) {
        const U32 first = place & 0xff;
        if (first >= width<T>) return a;
        const auto field = static_cast<T>(low_mask(place >> 8 & 0xff) << first);
        return (a & ~field) | (b << first & field);
      });
    case Opcode::CountOnes:
      return over_lanes([](T a) -> U32 { return std::popcount(a); });
    case Opcode::LeadingZeros:
      return over_lanes([](T a) -> U32 { return std::countl_zero(a); });
    case Opcode::Reverse:
      return over_lanes([](T a) {
        U64 x = __builtin_bswap64(a);
        x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
        x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
        x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
        return static_cast<T>(x >> (64 - width<T>));
      });
    default:
      return word_function(code, mode);
  }
}

template <class T>
LaneFunction integer_comparison(unsigned relation) {
  using Ordered = std::conditional_t<sizeof(T) == 8, OrderedHalves<std::is_signed_v<T>>, T>;
  switch (relation & (Less | Equal | Greater)) {
    case Less:
    case Greater | Equal:
      return usual::loop(usual::below<Ordered>);
    case Greater:
    case Less | Equal:
      return usual::loop(usual::above<Ordered>);
    case Equal:
    case Less | Greater:
      return usual::loop(usual::equal<InRows<std::make_unsigned_t<T>>>);
    default:
      return comparison<T>();
  }
}

// A division by zero gives all ones, and that of the lowest number by -1 wraps. Processors divide doubles
// side by side, and those round no quotient of 32-bit numbers up to the next whole one.
template <class T>
std::make_unsigned_t<T> quotient_of(T a, T b) {
  using Bits = std::make_unsigned_t<T>;
  if constexpr (sizeof(T) == 4) {
    // Dividing by 1 or -1 apart, the quotient fits a signed word.
    const bool is_unit = b == 1 || (std::is_signed_v<T> && b == static_cast<T>(-1));
    const T divisor = b == 0 || is_unit ? 2 : b;
    const auto quotient = static_cast<std::int32_t>(static_cast<double>(a) / static_cast<double>(divisor));
    return b == 0    ? ~Bits{0}
           : is_unit ? static_cast<Bits>(a) * static_cast<Bits>(b)
                     : static_cast<Bits>(quotient);
  } else {
    return b == 0                                           ? ~Bits{0}
           : std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 - static_cast<Bits>(a)
                                                            : a / b;
  }
}

template <class T>
LaneFunction typed_integer_function(Opcode code, unsigned mode) {
  using Bits = std::make_unsigned_t<T>;
  constexpr bool has_sign = std::is_signed_v<T>;
  __extension__ using Wide =
      std::conditional_t<sizeof(T) == 8, std::conditional_t<has_sign, __int128, unsigned __int128>,
                         std::conditional_t<has_sign, std::int64_t, U64>>;
  switch (code) {
    case Opcode::Div:
      return over_lanes([](T a, T b) { return quotient_of(a, b); });
    case Opcode::Rem:
      return over_lanes([](T a, T b) -> Bits {
        const Bits rest = static_cast<Bits>(a) - quotient_of(a, b) * static_cast<Bits>(b);
        return b == 0 ? ~Bits{0} : rest;
      });
    case Opcode::Min:
      return usual::loop(usual::least<T>);
    case Opcode::Max:
      return usual::loop(usual::most<T>);
    case Opcode::Abs:
      return usual::loop(usual::absolute<Bits>);
    case Opcode::Compare:
      return integer_comparison<T>(mode);
    case Opcode::MulHigh:
      return over_lanes([](T a, T b) { return static_cast<Bits>(Wide{a} * b >> width<T>); });
    case Opcode::MulWideAdd:
      return over_lanes([](T a, T b, Halves c) {
        const auto product = static_cast<U64>(Wide{a} * b);
        return Halves{static_cast<U32>(product), static_cast<U32>(product >> 32)} + c;
      });
    case Opcode::ShiftRight:
      return over_lanes([](T a, U32 b) -> T {
        const T shifted = a >> std::min<Bits>(b, width<T> - 1);
        return has_sign ? shifted : shifted & (0 - Bits{b < width<T>});
      });
    case Opcode::Extract:
      return over_lanes([](T a, U32 b, U32 c) -> Bits {
        const U32 first = std::min(b & 0xff, width<T>), end = std::min(first + (c & 0xff), width<T>);
        if ((c & 0xff) == 0) return 0;
        if (first == width<T>) return has_sign ? a >> (width<T> - 1) : 0;
        return static_cast<T>(static_cast<Bits>(a) << (width<T> - end)) >> (width<T> - end + first);
      });
    default:
      return modular_function<Bits>(code, mode);
  }
}

}  // namespace

LaneFunction integer_function(Opcode code, Type type, unsigned mode) {
  switch (type) {
    case Type::S32:
      return typed_integer_function<std::int32_t>(code, mode);
    case Type::U64:
      return typed_integer_function<U64>(code, mode);
    case Type::S64:
      return typed_integer_function<std::int64_t>(code, mode);
    default:
      return typed_integer_function<U32>(code, mode);
  }
}

LaneFunction fixed_left_shift() { return usual::loop(usual::shift_left); }

LaneFunction fixed_extraction(Type type) {
  return is_signed(type) ? usual::loop(usual::field<std::int32_t>) : usual::loop(usual::field<U32>);
}

LaneFunction fixed_insertion() { return usual::loop(usual::insert); }

LaneFunction fixed_funnel() { return usual::loop(usual::funnel); }

LaneFunction fixed_permutation() {
  return over_lanes([](U32 a, U32 b, Mode selector) { return permuted(a, b, selector.bits); });
}

LaneFunction scaled_index(Type type) {
  return is_signed(type) ? usual::loop(usual::index<std::int32_t>) : usual::loop(usual::index<U32>);
}

}  // namespace warpwise::inline executor::exact
