#include "executor/evaluate.hpp"

#include <bit>
#include <cmath>
#include <random>

#include "ir/float_bits.hpp"
#include "tests/catch.hpp"

namespace warpwise::testing {
namespace {

Value mixed_lanes(std::mt19937_64& random) {
  Value value{.uniform = false};
  for (std::uint64_t& bits : value.bits) bits = random() >> random() % 64;
  return value;
}

TEST_CASE("a few lanes are computed like all, and leave the others alone") {
  std::mt19937_64 random(1);
  constexpr LaneMask some = 0x80010001;
  for (const Opcode code :
       {Opcode::MulAdd, Opcode::Compare, Opcode::Select, Opcode::MulHigh, Opcode::Reverse}) {
    for (const Type type : {Type::U16, Type::S32, Type::U64}) {
      const Operation operation{.code = code, .type = type, .mode = Less | Equal};
      const Value a = mixed_lanes(random), c = mixed_lanes(random);
      Value b, all, few;
      b.set_scalar(random(), 0, 0);
      few.set_scalar(7, 0, 0);
      evaluate_lanes(operation, a, b, c, some, few);
      evaluate(operation, a, b.spread(), c, all_lanes, all);
      for (unsigned lane = 0; lane < warp_lanes; ++lane)
        CHECK(few.bits[lane] == ((some >> lane & 1) != 0 ? all.bits[lane] : 7));
    }
  }
}

TEST_CASE("whole numbers become singles in every rounding, and come back") {
  std::mt19937_64 random(2);
  for (int round = 0; round < 400; ++round) {
    const auto rounding = static_cast<Rounding>(round % 4);
    const std::int32_t number = static_cast<std::int32_t>(random()) >> random() % 12;
    const Operation there{.code = Opcode::Convert,
                          .type = Type::F32,
                          .mode = static_cast<std::uint8_t>(rounding),
                          .from = Type::S32},
        back{.code = Opcode::Convert,
             .type = Type::S64,
             .mode = static_cast<std::uint8_t>(Rounding::Zero),
             .from = Type::F32};
    const int spare = std::max(0, std::ilogb(number) - 23);
    const double expected = std::ldexp(round_to_whole(std::ldexp(number, -spare), rounding), spare);
    const std::uint64_t single = evaluate_lane(there, static_cast<std::uint32_t>(number), 0, 0);
    CHECK(single == float_to_bits(number, Type::F32, rounding));
    CHECK(static_cast<double>(static_cast<std::int64_t>(evaluate_lane(back, single, 0, 0))) == expected);
  }
}

}  // namespace
}  // namespace warpwise::testing
