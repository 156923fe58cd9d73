#include "ir/float_bits.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace warpwise::inline ir {
namespace {

struct FloatFormat {
  int fraction_bits;
  int bias;
  int sign_bit;
};

constexpr FloatFormat format_of(Type type) {
  if (type == Type::F16) return {10, 15, 15};
  return type == Type::Bf16 ? FloatFormat{7, 127, 15} : FloatFormat{23, 127, 31};
}

}  // namespace

double round_to_whole(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::Zero:
      return std::trunc(value);
    case Rounding::Down:
      return std::floor(value);
    case Rounding::Up:
      return std::ceil(value);
    default:
      return std::nearbyint(value);
  }
}

double float_from_bits(std::uint64_t bits, Type type) {
  if (type == Type::F64) return std::bit_cast<double>(bits);
  if (type != Type::F16)
    return std::bit_cast<float>(static_cast<std::uint32_t>(type == Type::F32 ? bits : bits << 16));
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) {
    magnitude =
        fraction == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

std::uint64_t float_to_bits(double value, Type type, Rounding rounding) {
  if (type == Type::F64) return std::bit_cast<std::uint64_t>(value);
  const FloatFormat format = format_of(type);
  if (std::isnan(value)) return (std::uint64_t{1} << format.sign_bit) - 1;
  // Every integer division converts whole numbers that need no rounding.
  if (type == Type::F32 && (rounding == Rounding::Nearest || static_cast<float>(value) == value))
    return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  const std::uint64_t sign = static_cast<std::uint64_t>(std::signbit(value)) << format.sign_bit;
  const std::uint64_t infinity = static_cast<std::uint64_t>(2 * format.bias + 1) << format.fraction_bits;
  if (std::isinf(value)) return sign | infinity;
  if (value == 0) return sign;
  // Count in units of the last place; a carry out of the fraction then raises the exponent by itself.
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const int own_exponent = static_cast<int>(bits >> 52 & 2047) - 1023;
  const int exponent = std::max(own_exponent, 1 - format.bias);
  const int dropped = std::min(52 - format.fraction_bits + exponent - own_exponent, 63);
  const std::uint64_t whole = bits << 12 >> 12 | std::uint64_t{1} << 52, units = whole >> dropped,
                      rest = whole - (units << dropped), half = std::uint64_t{1} << (dropped - 1);
  const bool inward = rounding == Rounding::Zero || rounding == (value > 0 ? Rounding::Down : Rounding::Up);
  const bool rounds_out = rounding == Rounding::Nearest ? rest + units % 2 > half : !inward && rest != 0;
  const std::uint64_t magnitude =
      (static_cast<std::uint64_t>(exponent + format.bias - 1) << format.fraction_bits) + units +
      (rounds_out ? 1 : 0);
  return sign | std::min(magnitude, inward ? infinity - 1 : infinity);
}

}  // namespace warpwise::inline ir
