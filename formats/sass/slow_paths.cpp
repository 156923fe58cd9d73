#include "formats/sass/slow_paths.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "kernel/control_flow.hpp"
#include "kernel/slice.hpp"

namespace warpwise::sass {
namespace {

// How far apart ptxas puts the parts of one such function.
constexpr std::uint32_t sequence_reach = 96;

struct RangeTest {
  std::uint32_t branch = 0;
  Slot guard = no_slot;
  bool guard_negated = false;
};

bool transfers(const Instruction& instruction) {
  return instruction.action >= Action::Branch && instruction.action <= Action::Trap;
}

void decide(Instruction& branch, bool taken) {
  branch.guard = no_slot;
  branch.guard_negated = false;
  if (!taken) branch.action = Action::None;
}

// The branch that jumps over `call`.
std::optional<std::uint32_t> branch_around(const Program& program, std::uint32_t call) {
  for (std::uint32_t index = call; index-- > 0 && call - index < sequence_reach;) {
    const Instruction& instruction = program.instructions[index];
    if (!transfers(instruction)) continue;
    const bool skips =
        instruction.action == Action::Branch && instruction.guard != no_slot && instruction.target > call;
    if (skips && program.instructions[call].guard == no_slot) return index;
    break;
  }
  return std::nullopt;
}

// sinf and cosf reduce arguments from 105615 up in line, after `FSETP.GE p, |x|, 105615`.
void skip_argument_reduction(Program& program, std::uint32_t index) {
  const std::vector<Operation>& operations = program.instructions[index].operations;
  if (operations.empty() || program.instructions[index].guard != no_slot) return;
  const Operation& test = operations.back();
  const Operand threshold = Operand::constant(std::bit_cast<std::uint32_t>(105615.0F));
  if (test.code != Opcode::Compare || test.type != Type::F32 || test.b != threshold) return;
  const std::size_t end = std::min<std::size_t>(program.instructions.size(), index + sequence_reach);
  for (std::size_t next = index + 1; next < end; ++next) {
    Instruction& instruction = program.instructions[next];
    if (std::ranges::count(instruction.operations, test.result, &Operation::result) > 0) return;
    if (instruction.action == Action::Branch && instruction.guard == test.result) {
      return decide(instruction, ((test.mode & Less) != 0) != instruction.guard_negated);
    }
    if (transfers(instruction)) return;
  }
}

// Every short sequence starts from an approximation by the special-function unit: the one nearest to its
// test.
bool result_is_needed(const Program& program, const Slice& slice, std::uint32_t branch) {
  for (std::uint32_t distance = 1; distance < sequence_reach; ++distance) {
    for (const std::uint32_t index : {branch - distance, branch + distance}) {
      if (index >= program.instructions.size() || !program.instructions[index].name.starts_with("MUFU.R"))
        continue;
      return std::ranges::count(slice.instructions[index].operations, true) > 0;
    }
  }
  return true;
}

}  // namespace

bool is_slow_path(std::string_view label) {
  const auto holds = [&](std::string_view part) { return label.find(part) != std::string_view::npos; };
  return (holds("$__cuda_sm") || holds("$__internal_trig")) &&
         (holds("slowpath") || holds("mediumpath") || holds("f64_full"));
}

void skip_slow_paths(Program& program, const std::vector<std::uint32_t>& calls) {
  for (std::uint32_t index = 0; index < program.instructions.size(); ++index)
    skip_argument_reduction(program, index);
  std::vector<RangeTest> tests;
  for (const std::uint32_t call : calls) {
    const auto index = branch_around(program, call);
    if (!index) continue;
    Instruction& branch = program.instructions[*index];
    tests.push_back({*index, branch.guard, branch.guard_negated});
    decide(branch, true);
  }
  if (tests.empty()) return;
  const Slice slice = slice_program(program, find_control_flow(program));
  for (const RangeTest& test : tests) {
    if (!result_is_needed(program, slice, test.branch)) continue;
    program.instructions[test.branch].guard = test.guard;
    program.instructions[test.branch].guard_negated = test.guard_negated;
  }
}

}  // namespace warpwise::sass
