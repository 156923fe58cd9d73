#include "executor/products.hpp"

#include "tests/catch.hpp"

namespace warpwise::testing {
namespace {

constexpr Slot sum_slot = 0, lane_slot = 1, guard_slot = 2;

Instruction computing(Operation operation, Pipe pipe = Pipe::Alu) {
  return {.pipe = pipe, .operations = {operation}};
}

// Whether the store of the sum keeps its value, when a branch may jump from `start` over a matrix product.
bool keeps_stored_sum(const Operation& start) {
  Program program{.level = Level::Sass, .slot_count = 3};
  program.instructions = {
      computing({Opcode::Special, Type::U32, lane_slot}),
      computing(start),
      {.guard = guard_slot, .action = Action::Branch, .target = 4},
      computing({Opcode::Unknown, Type::U32, sum_slot}, Pipe::Tensor),
      computing({Opcode::Mul, Type::F32, sum_slot, Operand::of(sum_slot), Operand::of(lane_slot)}),
      {.action = Action::Store, .space = Space::Shared, .values = {Operand::of(sum_slot)}},
      {.action = Action::Store, .space = Space::Shared, .values = {Operand::of(lane_slot)}},
      {.action = Action::Exit}};
  const auto changed = without_stored_products(std::make_shared<const Program>(program));
  CHECK(changed->instructions[6].values.size() == 1);
  return !changed->instructions[5].values.empty();
}

TEST_CASE("a stored sum of products is not computed, unless its register may hold something else") {
  CHECK_FALSE(keeps_stored_sum({Opcode::Move, Type::U32, sum_slot}));
  CHECK(keeps_stored_sum({Opcode::Move, Type::U32, sum_slot, Operand::of(lane_slot)}));
}

}  // namespace
}  // namespace warpwise::testing
