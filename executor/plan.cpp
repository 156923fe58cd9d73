#include "executor/plan.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "executor/data_kinds.hpp"
#include "executor/error_paths.hpp"
#include "executor/loops/roles.hpp"

namespace warpwise::inline executor {
namespace {

class PlaceNumbering {
 public:
  PlaceNumbering(Plan& plan, std::uint32_t slots) : plan_(plan), of_slot_(slots, no_place) {}

  [[nodiscard]] Place existing(Slot slot) const { return of_slot_[slot]; }
  Place of(Slot slot) {
    if (slot == no_slot) return no_place;
    if (of_slot_[slot] == no_place) of_slot_[slot] = plan_.value_count++;
    return of_slot_[slot];
  }
  Place of(const Operand& operand) {
    if (operand.is_slot()) return of(operand.slot);
    const auto [entry, added] =
        of_constant_.try_emplace(operand.bits, static_cast<Place>(plan_.constants.size()));
    if (added) plan_.constants.push_back(Value::of(operand.bits));
    return entry->second | constant_place;
  }

 private:
  Plan& plan_;
  std::vector<Place> of_slot_;
  std::unordered_map<std::uint64_t, Place> of_constant_;
};

Step plan_step(const Instruction& instruction, const InstructionSlice& marks, PlaceNumbering& places) {
  Step step;
  step.action = instruction.action;
  step.guard_negated = instruction.guard_negated;
  step.moves_data = marks.data;
  for (std::size_t index = 0; index < instruction.operations.size(); ++index) {
    if (!marks.operations[index]) continue;
    const Operation& operation = instruction.operations[index];
    step.operations.push_back({operation, places.of(operation.result), places.of(operation.a),
                               places.of(operation.b), places.of(operation.c)});
  }
  if (marks.event || instruction.joins) {
    step.address = places.of(instruction.address);
    if (marks.data || !values_are_data(instruction)) {
      for (const Operand& value : instruction.values) step.values.push_back(places.of(value));
    }
  } else if (has_effect(step.action) && step.action != Action::ClusterArrive &&
             step.action != Action::ClusterWait) {
    step.action = Action::None;
  }
  if (marks.data) {
    for (const Slot result : instruction.results) step.results.push_back(places.of(result));
  }
  return step;
}

void describe_loops(const Program& program, const Slice& slice, const PlaceNumbering& places, Plan& plan) {
  const ControlFlow& flow = plan.flow;
  plan.loops.resize(flow.loops.size());
  std::vector<std::vector<bool>> written(flow.loops.size(), std::vector<bool>(plan.value_count));
  for (std::size_t block = 0; block < flow.blocks.size(); ++block) {
    for (std::uint32_t loop = flow.blocks[block].loop; loop != no_index; loop = flow.loops[loop].parent) {
      for (const Step& step : plan.steps[block]) {
        const Instruction& instruction = program.instructions[step.index];
        const bool locks = step.action == Action::Atomic && instruction.atomic >= AtomicKind::Exchange;
        plan.loops[loop].polls |= !step.results.empty() && (instruction.polls || locks);
        plan.loops[loop].uses_mbarriers |= kind_of(step.action) == ActionKind::Mbarrier;
        plan.loops[loop].fills_table |=
            step.action == Action::Store && step.moves_data && instruction.address.is_slot();
        for (const PlannedOperation& operation : step.operations) written[loop][operation.result] = true;
        for (const Place result : step.results) {
          if (result != no_place) written[loop][result] = true;
        }
      }
    }
  }
  for (std::size_t loop = 0; loop < flow.loops.size(); ++loop) {
    if (flow.loops[loop].parent != no_index) plan.loops[flow.loops[loop].parent].has_inner_loops = true;
    plan.loops[loop].fills_table &= !plan.loops[loop].has_inner_loops;  // inner loops come first
    for (const Slot slot : slice.live_at_header[loop]) {
      const Place place = places.existing(slot);
      if (place != no_place && written[loop][place]) plan.loops[loop].carried.push_back(place);
    }
  }
}

void finish_step(const Instruction& instruction, const PlaceNumbering& places, Step& step, Plan& plan) {
  for (Slot slot = instruction.saved_first; slot < instruction.saved_first + instruction.saved_count;
       ++slot) {
    if (places.existing(slot) != no_place) step.saved.push_back(places.existing(slot));
  }
  plan.warps_communicate |=
      (step.action == Action::Atomic || step.action == Action::Barrier) && !step.results.empty();
  // Only warps that take turns show which phase each arrival and wait belongs to.
  const bool is_among_some = kind_of(step.action) == ActionKind::Barrier && instruction.values.size() > 1 &&
                             instruction.values[1] != Operand{};
  plan.uses_mbarriers |= kind_of(step.action) == ActionKind::Mbarrier;
  plan.warps_communicate |= plan.goal == SliceGoal::Requests && (is_among_some || plan.uses_mbarriers);
}

// Machine code runs divergent lanes apart until it tells them to join. It has always done so, in some way,
// before an instruction that needs the whole warp, and before a loop goes round.
Meeting meeting_at(const Program& program, const ControlFlow& flow, std::uint32_t index) {
  const BasicBlock& block = flow.blocks[index];
  if (program.level != Level::Sass || (block.loop != no_index && flow.loops[block.loop].header == index))
    return Meeting::Merge;
  for (const Instruction& instruction : std::span(program.instructions).subspan(block.first, block.count)) {
    const Action action = instruction.action;
    const bool crosses_lanes = std::ranges::any_of(instruction.operations, [](const Operation& operation) {
      return operation.code >= Opcode::Ballot && operation.code <= Opcode::Reduce;
    });
    if (crosses_lanes || needs_whole_warp(action)) {
      return Meeting::Merge;
    }
  }
  // An indirect jump is a chain of tests that are not issued, and its lanes never parted.
  return program.instructions[block.first].issued ? Meeting::MergeAfterJoin : Meeting::Merge;
}

}  // namespace

Plan make_plan(const Program& program, SliceGoal goal, const ReadBack& read_back,
               std::optional<Type> usual_data) {
  Plan plan;
  plan.goal = goal;
  plan.flow = find_control_flow(program);
  const Slice slice = slice_program(program, plan.flow, goal, read_back);
  std::unordered_map<std::uint32_t, bool> usually_taken;
  for (const RangeTest& test : program.range_tests) usually_taken[test.branch] = test.taken;
  PlaceNumbering places(plan, program.slot_count);
  places.of(Operand{});  // constant 0 comes first, and stands in for operands that a reader left out
  plan.prints_if_taken = find_ways_to_print(program, plan.flow);
  plan.steps.resize(plan.flow.blocks.size());
  plan.stores_data.resize(program.instructions.size());
  for (std::uint32_t index = 0; index < plan.flow.blocks.size(); ++index) {
    const BasicBlock& block = plan.flow.blocks[index];
    plan.leads_to_trap.push_back(runs_into_trap(program, plan.flow, index));
    plan.meetings.push_back(meeting_at(program, plan.flow, index));
    if (block.rank == no_index) continue;
    for (std::uint32_t at = block.first; at < block.first + block.count; ++at) {
      Step step = plan_step(program.instructions[at], slice.instructions[at], places);
      if (step.action == Action::None && step.operations.empty() && step.results.empty() &&
          step.values.empty())
        continue;
      step.index = at;
      plan.stores_data[at] = step.action == Action::Store && step.moves_data;
      step.sees_stores = step.moves_data && read_back.contains(at);
      step.guard = places.of(program.instructions[at].guard);
      if (const auto test = usually_taken.find(at); test != usually_taken.end())
        step.usually_taken = test->second;
      plan.steps[index].push_back(std::move(step));
    }
  }
  plan.warps_communicate = slice.reads_shared || slice.reads_global;
  for (std::vector<Step>& steps : plan.steps) {
    for (Step& step : steps) finish_step(program.instructions[step.index], places, step, plan);
  }
  describe_loops(program, slice, places, plan);
  mark_loop_roles(program, plan);
  set_data_kinds(program, usual_data, plan);
  return plan;
}

}  // namespace warpwise::inline executor
