// The loops of arithmetic on singles and doubles.
#include <cmath>
#include <limits>
#include <stdexcept>

#include "executor/exact/quads.hpp"
#include "executor/exact/usual_loops.hpp"

namespace warpwise::inline executor::exact {
namespace {

// A NaN loses to a number, and -0 is below +0.
template <class T, bool least>
LaneFunction float_extreme() {
  using Bits = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;
  return over_lanes([](Bits a, Bits b) {
    constexpr Bits magnitude = std::numeric_limits<Bits>::max();
    constexpr auto infinity = std::bit_cast<Bits>(std::numeric_limits<T>::infinity());
    const auto key = [](Bits x) { return x ^ (x >> (width<T> - 1) & magnitude); };
    const Bits extreme = (key(a) < key(b)) == least ? a : b;
    return (a & magnitude) > infinity ? b : (b & magnitude) > infinity ? a : extreme;
  });
}

// The relations without Unordered that have one instruction each. Those with it are their negations.
template <class T>
LaneFunction float_comparison(unsigned relation) {
  switch ((relation & Unordered) != 0 ? ~relation % Unordered : relation) {
    case Less:
      return over_lanes([](T a, T b, Mode m) { return U32{a < b} ^ m.bits / Unordered; });
    case Less | Equal:
      return over_lanes([](T a, T b, Mode m) { return U32{a <= b} ^ m.bits / Unordered; });
    case Equal:
      return over_lanes([](T a, T b, Mode m) { return U32{a == b} ^ m.bits / Unordered; });
    case Greater | Equal:
      return over_lanes([](T a, T b, Mode m) { return U32{a >= b} ^ m.bits / Unordered; });
    case Greater:
      return over_lanes([](T a, T b, Mode m) { return U32{a > b} ^ m.bits / Unordered; });
    default:
      return comparison<T>();
  }
}

template <class T>
LaneFunction whole_number(Rounding rounding) {
  if (rounding == Rounding::Nearest) return over_lanes([](T a) { return std::nearbyint(a); });
  if (rounding == Rounding::Zero) return over_lanes([](T a) { return std::trunc(a); });
  if (rounding == Rounding::Down) return over_lanes([](T a) { return std::floor(a); });
  return over_lanes([](T a) { return std::ceil(a); });
}

using TwoDoubles [[gnu::vector_size(16)]] = double;

// A vectoriser takes many instructions to join two rows' words into doubles, where one shuffle will do.
template <class Function, unsigned operands>
WARPWISE_WIDE_VECTORS void run_on_doubles(const Step& step, const RowFile& rows, Row& low, Row& high) {
  std::array<const Row*, std::size_t{2} * operands> in{};
  for (std::size_t i = 0; i < in.size(); ++i) in[i] = &rows[step.in[i]];
  for (unsigned lane = 0; lane < lane_count; lane += 4) {
    std::array<std::array<TwoDoubles, 3>, 2> values{};
    for (std::size_t i = 0; i < operands; ++i) {
      const auto pairs = zipped(quad_at(&(*in[2 * i])[lane]), quad_at(&(*in[2 * i + 1])[lane]));
      for (std::size_t half = 0; half < 2; ++half) values[half][i] = std::bit_cast<TwoDoubles>(pairs[half]);
    }
    const auto result = [&](std::size_t half) {
      return std::bit_cast<Quad>(Function{}(values[half][0], values[half][1], values[half][2]));
    };
    const auto words = unzipped(result(0), result(1));
    put_quad(&low[lane], words[0]);
    put_quad(&high[lane], words[1]);
  }
}

template <unsigned operands, class Function>
LaneFunction over_doubles(Function) {
  return {run_on_doubles<Function, operands>, {2, 2, operands == 3 ? 2 : 0}, 2};
}

// For Add, Sub, Mul, Div and MulAdd.
LaneFunction double_arithmetic(Opcode code) {
  using T = TwoDoubles;
  if (code == Opcode::Add) return over_doubles<2>([](T a, T b, T) { return a + b; });
  if (code == Opcode::Sub) return over_doubles<2>([](T a, T b, T) { return a - b; });
  if (code == Opcode::Mul) return over_doubles<2>([](T a, T b, T) { return a * b; });
  if (code == Opcode::Div) return over_doubles<2>([](T a, T b, T) { return a / b; });
  return over_doubles<3>([](T a, T b, T c) {
    return T{std::fma(a[0], b[0], c[0]), std::fma(a[1], b[1], c[1])};
  });
}

LaneFunction single_arithmetic(Opcode code) {
  if (code == Opcode::Add) return usual::loop(usual::add<float>);
  if (code == Opcode::Sub) return usual::loop(usual::subtract<float>);
  if (code == Opcode::Mul) return usual::loop(usual::multiply<float>);
  if (code == Opcode::Div) return over_lanes([](float a, float b) { return a / b; });
  return usual::loop(usual::fused);
}

template <class T>
LaneFunction typed_float_function(Opcode code, unsigned mode) {
  switch (code) {
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul:
    case Opcode::Div:
    case Opcode::MulAdd:
      return sizeof(T) == 8 ? double_arithmetic(code) : single_arithmetic(code);
    case Opcode::Min:
      return float_extreme<T, true>();
    case Opcode::Max:
      return float_extreme<T, false>();
    case Opcode::Compare:
      return float_comparison<T>(mode);
    case Opcode::Reciprocal:
      return over_lanes([](T a) { return 1 / a; });
    case Opcode::Sqrt:
      return over_lanes([](T a) { return std::sqrt(a); });
    case Opcode::Rsqrt:
      return over_lanes([](T a) { return static_cast<T>(1 / std::sqrt(double{a})); });
    case Opcode::Sin:
      return over_lanes([](T a) { return std::sin(a); });
    case Opcode::Cos:
      return over_lanes([](T a) { return std::cos(a); });
    case Opcode::Exp2:
      return over_lanes([](T a) { return std::exp2(a); });
    case Opcode::Log2:
      return over_lanes([](T a) { return std::log2(a); });
    case Opcode::Tanh:
      return over_lanes([](T a) { return std::tanh(a); });
    case Opcode::Round:
      return whole_number<T>(static_cast<Rounding>(mode));
    default:
      throw std::logic_error("an operation has no loop for its type");
  }
}

}  // namespace

LaneFunction float_function(Opcode code, Type type, unsigned mode) {
  return type == Type::F64 ? typed_float_function<double>(code, mode)
                           : typed_float_function<float>(code, mode);
}

}  // namespace warpwise::inline executor::exact
