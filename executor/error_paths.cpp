#include "executor/error_paths.hpp"

#include <algorithm>
#include <span>

namespace warpwise::inline executor {
namespace {

bool is_print(const Instruction& instruction) { return instruction.untimed == Untimed::Print; }

std::span<const Instruction> code_of(const Program& program, const BasicBlock& block) {
  return std::span(program.instructions).subspan(block.first, block.count);
}

bool is_certain_trap(const Instruction& instruction) {
  return instruction.action == Action::Trap && instruction.guard == no_slot;
}

// The block that holds such an instruction, if the code from `index` runs straight into one.
std::uint32_t block_ahead(const Program& program, const ControlFlow& flow, std::uint32_t index,
                          bool (*is_sought)(const Instruction&)) {
  constexpr int most_blocks = 4;
  for (int hop = 0; hop < most_blocks && index != no_index; ++hop) {
    const BasicBlock& block = flow.blocks[index];
    const std::span<const Instruction> code = code_of(program, block);
    if (std::ranges::any_of(code, is_sought)) return index;
    if (code.back().guard != no_slot && is_control(code.back().action)) break;
    index = block.taken != no_index ? block.taken : block.next;
  }
  return no_index;
}

bool can_end_without(const Program& program, const ControlFlow& flow, std::uint32_t from,
                     std::uint32_t avoided) {
  std::vector<bool> seen(flow.blocks.size());
  seen[avoided] = true;
  for (std::vector<std::uint32_t> open{from}; !open.empty();) {
    const std::uint32_t index = open.back();
    open.pop_back();
    if (index == no_index || seen[index]) continue;
    seen[index] = true;
    const BasicBlock& block = flow.blocks[index];
    const Action last = code_of(program, block).back().action;
    if (last == Action::Exit || last == Action::Return) return true;
    open.insert(open.end(), {block.next, block.taken});
  }
  return false;
}

}  // namespace

bool runs_into_trap(const Program& program, const ControlFlow& flow, std::uint32_t index) {
  return block_ahead(program, flow, index, is_certain_trap) != no_index;
}

std::vector<std::optional<bool>> find_ways_to_print(const Program& program, const ControlFlow& flow) {
  std::vector<std::optional<bool>> ways(flow.blocks.size());
  if (std::ranges::none_of(program.instructions, is_print)) return ways;
  for (std::size_t index = 0; index < flow.blocks.size(); ++index) {
    const BasicBlock& block = flow.blocks[index];
    const std::uint32_t taken = block_ahead(program, flow, block.taken, is_print),
                        next = block_ahead(program, flow, block.next, is_print);
    if ((taken == no_index) == (next == no_index)) continue;
    // With no target, taking it ends the thread or returns.
    const std::uint32_t other = taken != no_index ? block.next : block.taken;
    if (other == no_index || can_end_without(program, flow, other, std::min(taken, next)))
      ways[index] = taken != no_index;
  }
  return ways;
}

}  // namespace warpwise::inline executor
