// ptxas unrolls small counted loops once more, which lets the loads of several iterations overlap:
//
//   test:     if fewer than four iterations remain, go to rest
//   unrolled: four bodies; if four more remain, go to unrolled
//             if the loop is over, go to after
//   rest:     the loop as it was
#include <algorithm>
#include <map>
#include <optional>

#include "formats/ptx/flow.hpp"
#include "formats/ptx/lower.hpp"

namespace warpwise::ptx {
namespace {

constexpr int unroll_factor = 4;
constexpr std::size_t most_unrolled_instructions = 32;  // of one iteration

// The loop goes on while `counter`, which moves by `step`, stands in `relation` to `bound`.
struct CountedLoop {
  Slot counter = no_slot;
  std::int64_t step = 0;
  bool steps_first = false;  // the comparison sees the new value
  Operand bound;
  unsigned relation = 0;
  Type type = Type::S32;
};

const Node* only_definition(const Block& block, Slot slot) {
  const auto defines = [&](const Node& node) { return std::ranges::count(node.defs, slot) > 0; };
  return std::ranges::count_if(block.nodes, defines) == 1 ? &*std::ranges::find_if(block.nodes, defines)
                                                          : nullptr;
}

bool is_invariant(const Block& block, Operand operand) {
  return std::ranges::none_of(
      block.nodes, [&](const Node& node) { return std::ranges::count(node.defs, operand.slot) > 0; });
}

// The constant that the node adds to its own register, or 0.
std::int64_t increment_of(const Node* node) {
  const Operation* op = node != nullptr ? node->sole_operation() : nullptr;
  if (op == nullptr || op->code != Opcode::Add || is_float(op->type) || bits_of(op->type) < 32) return 0;
  if (op->a.slot != op->result || op->b.is_slot()) return 0;
  const auto step =
      bits_of(op->type) == 32 ? static_cast<std::int32_t>(op->b.bits) : static_cast<std::int64_t>(op->b.bits);
  return step >= INT32_MIN && step <= INT32_MAX ? step : 0;
}

bool is_small_loop(const Block& block) {
  const Node* last = terminator(block);
  if (block.no_unroll || last == nullptr || !last->is_guarded()) return false;
  if (last->instruction.action != Action::Branch || last->instruction.target != block.label) return false;
  std::size_t instructions = 0;
  for (const Node& node : block.nodes) instructions += std::max<std::size_t>(node.recipe.size(), 1);
  return instructions <= most_unrolled_instructions && std::ranges::none_of(block.nodes, &Node::fence);
}

std::optional<CountedLoop> counted_loop(const Block& block) {
  const Instruction& branch = block.nodes.back().instruction;
  const Node* test = only_definition(block, branch.guard);
  const Operation* compare = test != nullptr ? test->sole_operation() : nullptr;
  if (compare == nullptr || compare->code != Opcode::Compare || is_float(compare->type) ||
      bits_of(compare->type) < 32) {
    return std::nullopt;
  }
  const Node* stepper = only_definition(block, compare->a.slot);
  CountedLoop loop{compare->a.slot, increment_of(stepper), stepper < test,
                   compare->b,      compare->mode,         compare->type};
  if (loop.step == 0 || !is_invariant(block, loop.bound)) return std::nullopt;
  if (branch.guard_negated) loop.relation ^= Less | Equal | Greater;
  const unsigned towards = loop.step > 0 ? Less : Greater;
  if (loop.relation == (Less | Greater)) loop.relation = towards;  // short of the bound is not at it
  return (loop.relation & (Less | Greater)) == towards ? std::optional(loop) : std::nullopt;
}

bool reads_data(const Node& node) { return !node.instruction.results.empty(); }

// Appends a branch to `label` for when enough iterations remain, or with `negated` for when they don't.
void append_trip_test(Block& block, Routine& routine, const CountedLoop& loop, const Node& model,
                      std::uint32_t label, bool negated) {
  const Slot enough = routine.new_register(1);
  const Operand counter = Operand::of(first_temporary), bound = Operand::of(first_temporary + 1);
  const std::int64_t ahead = loop.step * (unroll_factor - (loop.steps_first ? 1 : 2));
  Node test;
  test.instruction.name = "setp";
  test.instruction.source = model.instruction.source;
  test.instruction.input_line = model.instruction.input_line;
  test.instruction.operations = {
      // in 64 bits, so that looking ahead cannot wrap
      {.code = Opcode::Convert,
       .type = Type::S64,
       .result = counter.slot,
       .a = Operand::of(loop.counter),
       .from = loop.type},
      {.code = Opcode::Convert, .type = Type::S64, .result = bound.slot, .a = loop.bound, .from = loop.type},
      {Opcode::Add, Type::S64, counter.slot, counter, Operand::constant(static_cast<std::uint64_t>(ahead))},
      {Opcode::Compare, Type::S64, enough, counter, bound, {}, static_cast<std::uint8_t>(loop.relation)}};
  Node branch = model;
  branch.instruction.guard = enough;
  branch.instruction.guard_negated = negated;
  branch.instruction.target = label;
  for (Node* node : {&test, &branch}) {
    node->refresh();
    block.nodes.push_back(std::move(*node));
  }
}

// Counters and pointers step once for all the copies; offsets make up the rest.
bool folds_into_offsets(const Block& block, const Node& stepper, const CountedLoop& loop) {
  if (increment_of(&stepper) == 0) return false;
  const Slot slot = stepper.defs[0];
  return std::ranges::all_of(block.nodes, [&](const Node& node) {
    const bool tests =
        slot == loop.counter && std::ranges::count(node.defs, block.nodes.back().instruction.guard) > 0;
    return &node == &stepper || tests || node.instruction.address.slot == slot ||
           std::ranges::count(node.uses, slot) == 0;
  });
}

// `kept` are the registers that live across iterations. Returns the last copy's own branch.
Node append_copies(Block& unrolled, Routine& routine, const Block& block, const CountedLoop& loop,
                   const std::vector<Slot>& kept) {
  Node branch;
  for (int copy = 0; copy < unroll_factor; ++copy) {
    std::map<Slot, Slot> renamed;
    for (const Node& original : block.nodes) {
      Node node = original;
      if (copy + 1 < unroll_factor && folds_into_offsets(block, original, loop)) node.recipe = "";
      node.each_slot([&](Slot& slot) {
        if (!is_register(slot) || std::ranges::binary_search(kept, slot)) return;
        if (!renamed.contains(slot)) renamed[slot] = routine.new_register(routine.register_bits[slot]);
        slot = renamed[slot];
      });
      node.refresh();
      unrolled.nodes.push_back(std::move(node));
    }
    branch = std::move(unrolled.nodes.back());
    unrolled.nodes.pop_back();
  }
  return branch;
}

}  // namespace

void unroll_loops(Routine& routine) {
  if (std::ranges::none_of(routine.blocks, is_small_loop)) return;
  const Liveness live = liveness(routine);
  // A bound that may be unknown data is left alone, so that the assumed trip count stays what it says.
  const std::vector<bool> from_data = derived_from(routine, reads_data);
  std::vector<Block> blocks;
  for (std::size_t i = 0; i < routine.blocks.size(); ++i) {
    Block& block = routine.blocks[i];
    const std::optional<CountedLoop> loop = is_small_loop(block) ? counted_loop(block) : std::nullopt;
    if (loop && !from_data[block.nodes.back().instruction.guard]) {
      Block test{block.label, false, {}}, unrolled{routine.label_count++, true, {}},
          leave{routine.label_count++, false, {}};
      block.label = block.nodes.back().instruction.target = routine.label_count++;
      append_trip_test(test, routine, *loop, block.nodes.back(), block.label, true);
      Node last = append_copies(unrolled, routine, block, *loop, live.out[i]);
      append_trip_test(unrolled, routine, *loop, block.nodes.back(), unrolled.label, false);
      // The last comparison moves out of the unrolled loop, where it is not needed.
      const auto compare =
          std::ranges::find(unrolled.nodes, std::vector<Slot>{last.instruction.guard}, &Node::defs);
      if (compare != unrolled.nodes.end()) compare->recipe = "";
      last.recipe = "AB";
      last.instruction.guard_negated = !last.instruction.guard_negated;
      last.instruction.target = routine.blocks[i + 1].label;
      leave.nodes.push_back(std::move(last));
      for (Block* added : {&test, &unrolled, &leave}) blocks.push_back(std::move(*added));
    }
    blocks.push_back(std::move(block));
  }
  routine.blocks = std::move(blocks);
  remove_dead_code(routine);
}

}  // namespace warpwise::ptx
