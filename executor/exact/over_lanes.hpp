// Makes a step's loop from a lambda on one lane's operands, whose types say how many rows each has.
#pragma once

#include <bit>
#include <type_traits>

#include "executor/exact/lane_loops.hpp"
#include "executor/exact/lanes.hpp"

namespace warpwise::inline executor::exact {

using U32 = std::uint32_t;
using U64 = std::uint64_t;

// 64 bits, for arithmetic that is quicker on the two rows as they are.
struct Halves {
  U32 low, high;

  friend Halves operator+(Halves a, Halves b) {
    return {a.low + b.low, a.high + b.high + U32{a.low + b.low < a.low}};
  }
  friend Halves operator-(Halves a, Halves b) {
    return {a.low - b.low, a.high - b.high - U32{a.low < b.low}};
  }
  friend bool operator==(Halves a, Halves b) { return ((a.low ^ b.low) | (a.high ^ b.high)) == 0; }
};
template <bool has_sign>
struct OrderedHalves {
  U32 low;
  std::conditional_t<has_sign, std::int32_t, U32> high;

  friend bool operator<(OrderedHalves a, OrderedHalves b) {
    return (U32{a.high < b.high} | (U32{a.high == b.high} & U32{a.low < b.low})) != 0;
  }
};

// Parameters that are not rows.
struct Mode {
  U32 bits;
};
struct Unused {};

template <class T>
constexpr unsigned rows_for = std::is_same_v<T, Mode> || std::is_same_v<T, Unused> ? 0 : sizeof(T) / 4;

template <class T>
constexpr U32 width = 8 * sizeof(T);

template <class T>
struct Input {
  const U32 *low = nullptr, *high = nullptr;
  U32 mode;

  Input(const auto& rows, const auto& in, unsigned first, U32 given_mode) : mode(given_mode) {
    if constexpr (rows_for<T> != 0) low = rows[in[first]].data();
    if constexpr (rows_for<T> == 2) high = rows[in[first + 1]].data();
  }
  T operator[](unsigned lane) const {
    if constexpr (std::is_class_v<T> && rows_for<T> == 2) {
      return {low[lane], static_cast<decltype(T::high)>(high[lane])};
    } else if constexpr (rows_for<T> == 2) {
      return std::bit_cast<T>(low[lane] | U64{high[lane]} << 32);
    }
    if constexpr (rows_for<T> == 1) return std::bit_cast<T>(low[lane]);
    if constexpr (std::is_same_v<T, Mode>) return {mode};
    if constexpr (std::is_same_v<T, Unused>) return {};
  }
};

template <class Function, class Result, class A, class B = Unused, class C = Unused, class D = Unused>
struct LoopOf {
  WARPWISE_WIDE_VECTORS static void run(const Step& step, const RowFile& rows, Row& low, Row& high) {
    apply(rows, step.in, step.mode, low, high);
  }
  static void apply(const auto& rows, const auto& in, U32 mode, Row& low, Row& high) {
    const Input<A> a(rows, in, 0, mode);
    const Input<B> b(rows, in, rows_for<A>, mode);
    const Input<C> c(rows, in, rows_for<A> + rows_for<B>, mode);
    const Input<D> d(rows, in, 0, mode);
    WARPWISE_INDEPENDENT_LANES
    for (unsigned lane = 0; lane < lane_count; ++lane) {
      Result result{};
      if constexpr (std::is_same_v<B, Unused>) {
        result = Function{}(a[lane]);
      } else if constexpr (std::is_same_v<C, Unused>) {
        result = Function{}(a[lane], b[lane]);
      } else if constexpr (std::is_same_v<D, Unused>) {
        result = Function{}(a[lane], b[lane], c[lane]);
      } else {
        result = Function{}(a[lane], b[lane], c[lane], d[lane]);
      }
      if constexpr (std::is_same_v<Result, Halves>) {
        low[lane] = result.low;
        high[lane] = result.high;
      } else {
        const auto bits = std::bit_cast<std::conditional_t<sizeof(Result) == 8, U64, U32>>(result);
        low[lane] = static_cast<U32>(bits);
        if constexpr (sizeof(Result) == 8) high[lane] = static_cast<U32>(bits >> 32);
      }
    }
  }
  static constexpr LaneFunction function() {
    return {run, {rows_for<A>, rows_for<B>, rows_for<C>}, rows_for<Result>};
  }
};

template <class Function, class Result, class... Operands>
LoopOf<Function, Result, Operands...> loop_of(Result (Function::*)(Operands...) const) {
  return {};
}

template <class Function>
LaneFunction over_lanes(Function) {
  return loop_of(&Function::operator()).function();
}

// For any Relation.
template <class T>
LaneFunction comparison() {
  return over_lanes([](T a, T b, Mode relation) -> U32 {
    const U32 less = (a < b), equal = (a == b), greater = (a > b), wanted = relation.bits;
    const U32 unordered = ~(less | equal | greater);
    return ((less & wanted) | (equal & wanted >> 1) | (greater & wanted >> 2) | (unordered & wanted >> 3)) &
           1;
  });
}

}  // namespace warpwise::inline executor::exact
