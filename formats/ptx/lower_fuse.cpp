// Machine instructions do more than PTX's: they add an offset to an address, negate their operands, shift or
// multiply before adding, and take three inputs. The producer keeps its meaning here, but is no longer
// issued.
#include <algorithm>
#include <array>
#include <functional>
#include <optional>

#include "formats/ptx/flow.hpp"
#include "formats/ptx/lower.hpp"

namespace warpwise::ptx {
namespace {

// The node's one operation, guarded or not.
const Operation* plain_operation(const Node& node) {
  const Instruction& instruction = node.instruction;
  return instruction.action == Action::None && instruction.operations.size() == 1
             ? instruction.operations.data()
             : nullptr;
}

bool is_sum(const Operation& op) { return op.code == Opcode::Add || op.code == Opcode::Sub; }
bool is_logic(const Operation& op) {
  return op.code == Opcode::And || op.code == Opcode::Or || op.code == Opcode::Xor;
}
bool is_fixed_shift(const Operation& op) { return op.code == Opcode::ShiftLeft && !op.b.is_slot(); }

bool is_address_of(const Node& user, Slot slot) {
  const Instruction& access = user.instruction;
  const auto stored = std::ranges::count(access.values, Operand::of(slot));
  return access.action == Action::AsyncCopy || (access.address.slot == slot && stored == 0);
}

bool is_address_offset(const Operation& op, const std::vector<Place>& users) {
  constexpr std::int64_t reach = 1 << 23;  // offsets have 24 bits
  if (op.code != Opcode::Add || is_float(op.type) || op.a.is_slot() == op.b.is_slot()) return false;
  const std::uint64_t bits = op.a.bits + op.b.bits;
  const std::int64_t offset =
      bits_of(op.type) == 64 ? static_cast<std::int64_t>(bits) : static_cast<std::int32_t>(bits);
  return offset >= -reach && offset < reach &&
         std::ranges::all_of(users, [&](const Place& user) { return is_address_of(*user.node, op.result); });
}

// Whether the user takes the producer as a modifier of its operand, however much else it has absorbed.
bool is_operand_modifier(const Operation& made, const Node& user) {
  if (made.code == Opcode::Not && made.type == Type::Pred) return true;
  const Operation* op = plain_operation(user);
  if (op == nullptr || op->code == Opcode::Move || op->code == Opcode::Select) return false;
  if (is_float(made.type)) {
    return (made.code == Opcode::Neg || made.code == Opcode::Abs) &&
           (is_float(op->type) || is_float(op->from));
  }
  if (made.code == Opcode::Not) return is_logic(*op);
  if (made.code == Opcode::Neg) return is_sum(*op);
  // A 64-bit shift-and-add, or a wide multiply, extends a 32-bit index itself.
  return made.code == Opcode::Convert && made.from == Type::S32 && bits_of(made.type) == 64 &&
         is_fixed_shift(*op);
}

// The recipe of the user once it also does the producer's work.
std::optional<Recipe> fused_recipe(const Node& producer, const Node& user, bool only_user) {
  const Operation& made = producer.instruction.operations[0];
  const Operation* op = plain_operation(user);
  if (op == nullptr || user.fused || !user.is_issued() || op->a == op->b) return std::nullopt;
  const bool wide = bits_of(op->type) == 64;
  if (is_sum(*op) && is_float(op->type)) {
    const bool contracts = made.code == Opcode::Mul && producer.contractible && user.contractible;
    return contracts ? std::optional(user.recipe) : std::nullopt;
  }
  if (is_sum(*op) && !is_float(made.type)) {
    if (made.code == Opcode::MulWideAdd && !made.c.is_slot()) return "X";
    if (made.code == Opcode::Mul && !wide) return "M";
    if (is_fixed_shift(made)) return wide ? "AA" : "I";
    if (is_sum(made) && only_user) return wide ? "AA" : "A";
  }
  if (is_logic(*op) && only_user) {
    if (is_logic(made)) return user.recipe;
    if (made.code == Opcode::Compare && op->type == Type::Pred) return producer.recipe;
  }
  return std::nullopt;
}

void fuse_into_users(Node& producer, std::uint32_t block, const std::vector<Place>& users) {
  const Operation& made = producer.instruction.operations[0];
  if (std::ranges::all_of(users, [&](const Place& user) { return is_operand_modifier(made, *user.node); })) {
    producer.recipe = "";
    return;
  }
  const auto recipe_for = [&](const Place& user) {
    // A wide multiply-add costs less than a 64-bit add, so it pays even inside a loop.
    return user.block == block || made.code == Opcode::MulWideAdd
               ? fused_recipe(producer, *user.node, users.size() == 1)
               : std::nullopt;
  };
  if (producer.fused ||
      !std::ranges::all_of(users, [&](const Place& user) { return recipe_for(user).has_value(); }))
    return;
  for (const Place& user : users) {
    user.node->recipe = recipe_for(user).value_or(user.node->recipe);
    user.node->fused = true;
  }
  producer.recipe = "";
}

// Whether the operation only clears bits that a narrow load has left clear.
bool extends_loaded_value(const Operation& op, const Chains& chains) {
  const Node* made = chains.definition(op.a.slot);
  const Operation* widening = made != nullptr && !made->is_issued() ? made->sole_operation() : nullptr;
  if (widening != nullptr && widening->code == Opcode::Convert) made = chains.definition(widening->a.slot);
  if (made == nullptr || made->instruction.action != Action::Load) return false;
  const Type loaded = made->instruction.type;
  if (loaded != Type::U8 && loaded != Type::U16) return false;
  if (op.code == Opcode::And) return op.b == Operand::constant((1U << bits_of(loaded)) - 1);
  return op.code == Opcode::Convert && !is_float(op.type) && (op.from == loaded || op.from == Type::U16);
}

// A move that hands a value computed in this block to the next iteration: ptxas reorders, and needs none.
bool is_avoidable_move(const Node& node, const Block& block, const Chains& chains) {
  const Operation* op = node.sole_operation();
  const Node* made = op != nullptr && op->code == Opcode::Move ? chains.definition(op->a.slot) : nullptr;
  return made != nullptr && made->instruction.action == Action::None && made->is_issued() &&
         std::less_equal<>()(block.nodes.data(), made) && std::less<>()(made, &node);
}

// An instruction holds only the upper half of a double. Any other constant is first built in two registers.
void charge_wide_constants(Node& node) {
  const Operation* op = plain_operation(node);
  if (op == nullptr || op->type != Type::F64 || node.recipe != "D") return;
  const auto count = std::ranges::count_if(std::array{op->a, op->b, op->c},
                                           [](Operand input) { return (input.bits & UINT32_MAX) != 0; });
  if (count > 0) node.recipe = count == 1 ? "uuD" : "iiuuD";
}

}  // namespace

void fuse_instructions(Routine& routine) {
  const Chains chains(routine);
  const auto each_producer = [&](const auto& visit) {
    for (std::uint32_t block = 0; block < routine.blocks.size(); ++block) {
      for (Node& node : routine.blocks[block].nodes) {
        const Operation* op = node.sole_operation();
        if (op != nullptr && node.is_issued() && chains.definition(op->result) != nullptr) {
          visit(node, block, chains.users(op->result));
        }
      }
    }
  };
  each_producer([&](Node& node, std::uint32_t, const std::vector<Place>& users) {
    const Operation& op = node.instruction.operations[0];
    if (is_address_offset(op, users) || extends_loaded_value(op, chains)) node.recipe = "";
  });
  each_producer(fuse_into_users);
  for (Block& block : routine.blocks) {
    for (Node& node : block.nodes) {
      if (is_avoidable_move(node, block, chains)) node.recipe = "";
      charge_wide_constants(node);
    }
  }
}

}  // namespace warpwise::ptx
