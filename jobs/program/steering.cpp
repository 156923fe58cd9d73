#include "jobs/program/steering.hpp"

#include <algorithm>

#include "executor/symbolic/formula.hpp"
#include "executor/symbolic/paths.hpp"
#include "ir/slice.hpp"

namespace warpwise::inline jobs {
namespace {

Program on_usual_paths(const Program& program) {
  Program usual = program;
  for (const RangeTest& test : program.range_tests) decide_range_test(test, usual);
  return usual;
}

bool leaves_a_loop(const ControlFlow& flow, std::uint32_t instruction) {
  const BasicBlock& block = flow.block_of(instruction);
  if (block.loop == no_index || instruction + 1 != block.first + block.count) return false;
  return std::ranges::any_of(std::array{block.next, block.taken}, [&](std::uint32_t next) {
    return next != no_index && !flow.loops[block.loop].holds(flow.blocks[next]);
  });
}

// Its slice is what integer arithmetic carries to an address, or to the end of a loop.
Program with_index_flows(Program program, const ControlFlow& flow) {
  const Slot unwritten = program.slot_count++;
  for (std::uint32_t at = 0; at < program.instructions.size(); ++at) {
    Instruction& instruction = program.instructions[at];
    if (instruction.guard != no_slot && !leaves_a_loop(flow, at)) instruction.guard = unwritten;
    for (Operation& operation : instruction.operations) {
      if (operation.code == Opcode::Select) operation.c = {};
      if (is_float(operation.type) || is_float(operation.from) || operation.code == Opcode::Ballot)
        operation.a = operation.b = operation.c = {};
    }
  }
  return program;
}

// Its slice is what any arithmetic carries into a value that is stored to global memory.
Program with_result_flows(Program program) {
  const Slot unwritten = program.slot_count++;
  for (Instruction& instruction : program.instructions) {
    if (instruction.guard != no_slot) instruction.guard = unwritten;
    instruction.address = {};
    if (!values_are_data(instruction.action)) {
      instruction.values.clear();
    } else if (instruction.space == Space::Global || instruction.space == Space::Generic) {
      instruction.action = Action::Prefetch;  // whose values a slice always needs
    }
  }
  return program;
}

void mark_bytes(std::uint64_t first, std::uint64_t count, std::vector<bool>& bytes) {
  for (std::uint64_t at = first; at < bytes.size() && at - first < count; ++at) bytes[at] = true;
}

bool loads_needed_data(const Instruction& instruction, const InstructionSlice& marks) {
  return marks.data && (instruction.action == Action::Load || instruction.action == Action::Atomic);
}

bool indexes_parameters(const Instruction& instruction, const InstructionSlice& marks) {
  for (std::size_t index = 0; index < instruction.operations.size(); ++index) {
    const Operation& operation = instruction.operations[index];
    if (marks.operations[index] && operation.code == Opcode::Parameter && operation.a.is_slot()) return true;
  }
  return instruction.space == Space::Parameter && loads_needed_data(instruction, marks);
}

// All but the parameters that are indexed.
SteeringInputs inputs_of_slice(const Program& program, const Slice& slice) {
  SteeringInputs inputs;
  for (const Parameter& parameter : program.parameters)
    inputs.parameters.resize(
        std::max<std::size_t>(inputs.parameters.size(), parameter.offset + parameter.bytes));
  const bool has_constants = std::ranges::count(program.variables, Space::Constant, &Variable::space) > 0;
  bool any_parameter = false;
  for (std::size_t at = 0; at < program.instructions.size(); ++at) {
    const Instruction& instruction = program.instructions[at];
    const InstructionSlice& marks = slice.instructions[at];
    if (loads_needed_data(instruction, marks)) {
      const Space space = instruction.space;
      inputs.memory |=
          space == Space::Global || space == Space::Generic || (space == Space::Constant && has_constants);
      any_parameter |= space == Space::Generic;
    }
    inputs.memory |= (marks.data && instruction.action == Action::AsyncCopy) || instruction.tensor;
    any_parameter |= instruction.tensor;
    for (std::size_t index = 0; index < instruction.operations.size(); ++index) {
      const Operation& operation = instruction.operations[index];
      if (!marks.operations[index]) continue;
      inputs.memory |= operation.code == Opcode::Constant && has_constants;
      if (operation.code == Opcode::Parameter && !operation.a.is_slot())
        mark_bytes(operation.a.bits, (bits_of(operation.type) + 7) / 8, inputs.parameters);
    }
  }
  if (any_parameter) inputs.parameters.assign(inputs.parameters.size(), true);
  return inputs;
}

// A step that never runs leaves only the test of its guard, and a branch only the ways that it takes.
void drop_unreached(const Paths& paths, Program& program, ControlFlow& flow) {
  for (std::size_t index = 0; index < flow.blocks.size(); ++index) {
    BasicBlock& block = flow.blocks[index];
    if (!paths.reached[index]) block.rank = no_index;
    for (std::uint32_t at = block.first; paths.reached[index] && at < block.first + block.count; ++at) {
      Instruction& instruction = program.instructions[at];
      const auto [holds, fails] = paths.guards[at];
      if (instruction.action == Action::Branch) {
        if (!holds) block.taken = no_index;
        if (!fails) block.next = no_index;
      } else if (fails && !holds && !is_control(instruction.action)) {
        instruction = {.guard = instruction.guard, .action = Action::Fence};
      }
    }
  }
}

// Over all threads of the launch.
IndexRange bytes_loaded(const ParameterLoad& load, const Launch& launch, const LaunchMemory& memory,
                        TermGraph& graph) {
  constexpr IndexRange all{0, ~std::uint64_t{0}};
  if ((graph[load.address].inputs & ~(thread_input | block_inputs | loaded_input)) != 0) return all;
  const SiteFormula formula = make_formula(graph, graph.constant(1), load.address);
  double effort = 0;
  const FormulaBounds bounds = BoundsEvaluator(formula, memory).within(whole_launch(launch), effort);
  if (bounds.most >= launch.parameters.size()) return all;
  return {bounds.least, bounds.most - bounds.least + load.bytes};
}

}  // namespace

SteeringInputs steering_inputs(const Program& program) {
  const Program usual = on_usual_paths(program);
  const Slice slice = slice_program(usual, find_control_flow(usual));
  SteeringInputs inputs = inputs_of_slice(usual, slice);
  // A parameter may also be stored to global memory and read back.
  bool any_parameter = inputs.memory;
  for (std::size_t at = 0; at < usual.instructions.size(); ++at)
    any_parameter |= indexes_parameters(usual.instructions[at], slice.instructions[at]);
  if (any_parameter) inputs.parameters.assign(inputs.parameters.size(), true);
  return inputs;
}

ReachedInputs::ReachedInputs(const Program& program) : program_(on_usual_paths(program)) {
  for (std::uint32_t at = 0; at < program_.instructions.size(); ++at) {
    const Instruction& instruction = program_.instructions[at];
    if (accesses_memory(instruction.action) &&
        (instruction.space == Space::Global || instruction.space == Space::Generic))
      read_back_.insert(at);
  }
  plan_ = make_plan(program_, SliceGoal::Requests, read_back_);
}

std::optional<SteeringInputs> ReachedInputs::in(Launch launch) const {
  if (launch.cluster.count() == 1) launch.cluster = program_.required_cluster.value_or(launch.cluster);
  // The host may have changed a variable, so its initial contents must decide no path.
  Program reached = program_;
  for (Variable& variable : reached.variables) {
    variable.contents.clear();
    if (variable.space == Space::Constant) reached.constant_image.clear();
  }
  const LaunchMemory memory(reached, launch);
  std::optional<Paths> paths = follow_paths(reached, plan_, launch, memory);
  if (!paths || !paths->follows_all_calls) return std::nullopt;
  ControlFlow flow = plan_.flow;
  drop_unreached(*paths, reached, flow);
  const Slice slice = slice_program(reached, flow, SliceGoal::Requests, read_back_);
  SteeringInputs inputs = inputs_of_slice(reached, slice);
  for (const ParameterLoad& load : paths->parameter_loads) {
    if (!indexes_parameters(reached.instructions[load.instruction], slice.instructions[load.instruction]))
      continue;
    const auto [first, count] = bytes_loaded(load, launch, memory, paths->graph);
    mark_bytes(first, count, inputs.parameters);
  }
  return inputs;
}

LoadUses::LoadUses(const Program& program) {
  Program probed = on_usual_paths(program);
  const ControlFlow flow = find_control_flow(probed);
  // A slice says only whether some result of a load is needed. A move of each, right after it, tells which.
  for (std::size_t at = 0; at + 1 < probed.instructions.size(); ++at) {
    if (probed.instructions[at].action != Action::Load) continue;
    std::vector<Operation> probes;
    for (const Slot slot : probed.instructions[at].results)
      probes.push_back({Opcode::Move, Type::U64, slot, Operand::of(slot)});
    std::vector<Operation>& next = probed.instructions[at + 1].operations;
    next.insert(next.begin(), probes.begin(), probes.end());
  }
  const Slice steers = slice_program(probed, flow);
  const Slice indexes = slice_program(with_index_flows(probed, flow), flow);
  const Slice results = slice_program(with_result_flows(probed), flow);
  const auto use_of = [&](const auto& is_needed) {
    return !is_needed(steers)                          ? LoadUse::Idle
           : is_needed(indexes) || !is_needed(results) ? LoadUse::Control
                                                       : LoadUse::Payload;
  };
  const auto use_of_operation = [&](std::size_t at, std::size_t index) {
    return use_of([&](const Slice& slice) -> bool { return slice.instructions[at].operations[index]; });
  };
  const bool has_constants = std::ranges::count(program.variables, Space::Constant, &Variable::space) > 0;
  for (std::uint32_t at = 0; at + 1 < probed.instructions.size(); ++at) {
    const Instruction& instruction = probed.instructions[at];
    for (std::size_t index = 0; has_constants && index < instruction.operations.size(); ++index) {
      if (const Operation& operation = instruction.operations[index]; operation.code == Opcode::Constant)
        operands_.emplace_back(operation.a, use_of_operation(at, index));
    }
    const Space space = instruction.space;
    if (instruction.tensor) {
      loads_[at] = {LoadUse::Control};  // of its map
      continue;
    }
    if (!reads_memory(instruction.action) ||
        !(space == Space::Global || space == Space::Generic || (space == Space::Constant && has_constants)))
      continue;
    std::vector<LoadUse>& elements = loads_[at];
    if (instruction.action != Action::Load)
      elements.push_back(use_of([&](const Slice& slice) { return slice.instructions[at].data; }));
    for (std::size_t index = 0; instruction.action == Action::Load && index < instruction.results.size();
         ++index)
      elements.push_back(use_of_operation(at + 1, index));
  }
}

LoadUse LoadUses::of(const NeededLoad& load) const {
  if (load.space == Space::Constant && load.instruction == 0) {
    LoadUse use = LoadUse::Idle;
    for (const auto& [address, each] : operands_) {
      if (address.is_slot() || address.bits == load.address) use = std::max(use, each);
    }
    return use;
  }
  const auto elements = loads_.find(load.instruction);
  if (elements == loads_.end() || elements->second.empty()) return LoadUse::Payload;
  return elements->second[load.address / load.bytes % elements->second.size()];
}

bool LoadUses::has_control() const {
  return std::ranges::count(operands_, LoadUse::Control, &std::pair<Operand, LoadUse>::second) > 0 ||
         std::ranges::any_of(
             loads_, [](const auto& load) { return std::ranges::count(load.second, LoadUse::Control) > 0; });
}

}  // namespace warpwise::inline jobs
