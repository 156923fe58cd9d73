#include "frontends/sass/probes.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <vector>

#include "ir/control_flow.hpp"

namespace warpwise::inline frontends::sass {
namespace {

// Whether the warp starts other work before it branches on the result of the test at `index`.
bool works_meanwhile(const std::vector<Instruction>& code, std::size_t index, Slot result) {
  std::set<Slot> derived{result};
  for (std::size_t at = index + 1; at < code.size(); ++at) {
    const Instruction& next = code[at];
    const Action action = next.action;
    if (action != Action::None && derived.contains(next.guard)) return false;
    if (action == Action::Wgmma || is_bulk_copy(action) || kind_of(action) == ActionKind::Barrier)
      return true;
    if (is_control(action)) return true;
    for (const Operation& operation : next.operations) {
      if (derived.contains(operation.a.slot) || derived.contains(operation.b.slot) ||
          derived.contains(operation.c.slot) || derived.contains(next.guard))
        derived.insert(operation.result);
    }
  }
  return false;
}

auto code_of(auto& program, const BasicBlock& block) {
  return std::span(program.instructions).subspan(block.first, block.count);
}

bool only_waits(const Program& program, const BasicBlock& block) {
  return std::ranges::none_of(code_of(program, block), [](const Instruction& each) {
    return has_effect(each.action) && each.action != Action::MbarrierWait && each.action != Action::Sleep;
  });
}

// Whether a loop that does nothing but wait holds the block.
bool spins(const Program& program, const ControlFlow& flow, const BasicBlock& block) {
  return block.loop != no_index && std::ranges::all_of(flow.blocks, [&](const BasicBlock& each) {
           return !flow.loops[block.loop].holds(each) || only_waits(program, each);
         });
}

// The blocks from `start` up to `end`, if they wait at an mbarrier, do nothing else and lead nowhere else.
std::set<std::uint32_t> retry_path(const Program& program, const ControlFlow& flow, std::uint32_t start,
                                   std::uint32_t end) {
  constexpr std::size_t most_blocks = 6;
  std::set<std::uint32_t> path;
  bool waits = false;
  for (std::vector<std::uint32_t> pending{start}; !pending.empty();) {
    const std::uint32_t number = pending.back();
    pending.pop_back();
    if (number == no_index || number == end || !path.insert(number).second) continue;
    const BasicBlock& block = flow.blocks[number];
    const bool leaves = block.next == no_index && block.taken == no_index;
    if (path.size() > most_blocks || leaves || block.callee != no_index || !only_waits(program, block))
      return {};
    waits |= std::ranges::count(code_of(program, block), Action::MbarrierWait, &Instruction::action) > 0;
    pending.insert(pending.end(), {block.next, block.taken});
  }
  return waits ? path : std::set<std::uint32_t>{};
}

// A branch with a predicate among its operands works out its guard first.
bool branches_on(const Program& program, const BasicBlock& block, const std::set<Slot>& results) {
  const auto code = code_of(program, block);
  const auto reads_result = [&](const Operation& each) {
    return results.contains(each.a.slot) || results.contains(each.b.slot);
  };
  return results.contains(code.back().guard) || std::ranges::any_of(code, [&](const Instruction& each) {
           return each.input_line == code.back().input_line &&
                  std::ranges::any_of(each.operations, reads_result);
         });
}

// A warp takes that path only while it has to wait anyway, so of it only the wait itself is timed.
void leave_retries_unissued(Program& program, const ControlFlow& flow, const std::set<Slot>& results) {
  for (const BasicBlock& fork : flow.blocks) {
    if (fork.next == no_index || fork.taken == no_index || !branches_on(program, fork, results) ||
        spins(program, flow, fork))
      continue;
    std::set<std::uint32_t> path = retry_path(program, flow, fork.taken, fork.next);
    if (path.empty()) path = retry_path(program, flow, fork.next, fork.taken);
    for (const std::uint32_t number : path) {
      for (Instruction& each : code_of(program, flow.blocks[number])) {
        each.issued = false;
        each.pipe = Pipe::None;
        each.control = {};
      }
    }
  }
}

}  // namespace

void fail_early_probes(Program& program) {
  std::vector<Instruction>& code = program.instructions;
  if (std::ranges::count(code, Action::MbarrierWait, &Instruction::action) < 2) return;
  const ControlFlow flow = find_control_flow(program);
  std::vector<std::uint32_t> probes;
  bool any_spins = false;
  for (std::uint32_t at = 0; at < code.size(); ++at) {
    if (code[at].action != Action::MbarrierWait || code[at].operations.empty()) continue;
    if (spins(program, flow, flow.block_of(at))) {
      any_spins = true;
    } else if (works_meanwhile(code, at, code[at].operations.back().result)) {
      probes.push_back(at);
    }
  }
  if (!any_spins) return;
  std::set<Slot> results;
  for (const std::uint32_t at : probes) {
    results.insert(code[at].operations.back().result);
    code[at].action = Action::None;
    code[at].operations.back().a = Operand::constant(0);
  }
  leave_retries_unissued(program, flow, results);
}

}  // namespace warpwise::inline frontends::sass
