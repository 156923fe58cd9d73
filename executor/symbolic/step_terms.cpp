#include "executor/symbolic/step_terms.hpp"

#include <algorithm>

#include "ir/grid_position.hpp"

namespace warpwise::inline executor {
namespace {

constexpr std::uint64_t buffer_bit(std::size_t buffer) { return std::uint64_t{1} << buffer % 64; }

}  // namespace

StepTerms::StepTerms(const Program& program, const Plan& plan, const Launch& launch,
                     const LaunchMemory& memory, TermGraph& graph)
    : program_(program), plan_(plan), launch_(launch), memory_(memory), graph_(graph) {
  for (std::size_t buffer = 0; buffer < launch.memory.allocations().size(); ++buffer)
    known_buffers_ |= launch.memory.allocations()[buffer].contents.view.empty() ? 0 : buffer_bit(buffer);
  any_known_ =
      known_buffers_ != 0 || !launch.variables.empty() ||
      std::ranges::any_of(program.variables, [](const Variable& each) { return !each.contents.empty(); });
}

Place StepTerms::stored_in(Space space) const {
  return plan_.value_count + (space == Space::Shared ? 0 : space == Space::Local ? 1 : 2);
}

std::vector<Place> StepTerms::carried_places(std::uint32_t loop) const {
  std::vector<Place> places = plan_.loops[loop].carried;
  for (Place memory = 0; memory < memory_places; ++memory) places.push_back(plan_.value_count + memory);
  return places;
}

bool StepTerms::is_global_access(const Step& step) const {
  const Space space = program_.instructions[step.index].space;
  return accesses_memory(step.action) && (space == Space::Global || space == Space::Generic);
}

TermId StepTerms::value_at(const std::vector<TermId>& values, Place place) {
  if (place == no_place) return unwritten_term;
  return (place & constant_place) != 0 ? graph_.constant(plan_.constants[place & ~constant_place].bits[0])
                                       : values[place];
}

TermId StepTerms::guard_of(const Step& step, const std::vector<TermId>& values) {
  if (step.guard == no_place) return graph_.constant(1);
  TermId guard = values[step.guard];
  if (graph_[guard].width > 1)
    guard = graph_.apply(Opcode::Compare, Type::U64, guard, {}, {}, Less | Greater);
  return step.guard_negated ? graph_.negation(guard) : guard;
}

TermId StepTerms::special(SpecialValue which) {
  using enum SpecialValue;
  const unsigned axis = static_cast<unsigned>(which) % 3;
  const GridPosition block = sides_of(launch_.block), grid = sides_of(launch_.grid);
  const TermId thread = graph_.variable(thread_variable);
  const auto by = [&](Opcode code, TermId term, std::uint64_t number) {
    return graph_.apply(code, Type::U32, term, graph_.constant(number));
  };
  if (which <= ThreadZ) {
    const std::uint64_t before = std::array<std::uint64_t, 3>{1, block[0], block[0] * block[1]}[axis];
    if (block[axis] == 1) return graph_.constant(0);
    const TermId above = before == 1 ? thread : by(Opcode::Div, thread, before);
    return before * block[axis] == launch_.block.count() ? above : by(Opcode::Rem, above, block[axis]);
  }
  if (which <= BlockSizeZ) return graph_.constant(block[axis]);
  if (which <= BlockZ)
    return grid[axis] == 1 ? graph_.constant(0) : graph_.variable(first_block_variable + axis);
  if (which <= GridSizeZ) return graph_.constant(grid[axis]);
  if (which <= ClusterSizeZ) return graph_.constant(sides_of(launch_.cluster)[axis]);
  if (which == Lane || which == Warp)
    return by(which == Lane ? Opcode::Rem : Opcode::Div, thread, warp_lanes);
  if (which == DynamicSharedBytes) return graph_.constant(launch_.dynamic_shared_bytes);
  return which == SmCount ? graph_.opaque({})
                          : graph_.opaque(special(BlockX), special(BlockY), special(BlockZ));
}

TermId StepTerms::load(Space space, TermId address, Type type) {
  const Term at = graph_[address];
  if (at.kind == Term::Kind::Constant) {
    const Datum datum = memory_.read(space, at.bits, type, Type::U32);
    // Machine code reads a pointer as two words.
    const std::optional<std::size_t> buffer =
        memory_.buffer_at(memory_.read(space, at.bits / 8 * 8, Type::U64, Type::U32).bits);
    return datum.unknown ? graph_.unknown() : graph_.constant(datum.bits, buffer ? buffer_bit(*buffer) : 0);
  }
  const bool may_be_known =
      space != Space::Global || (at.buffers == 0 ? any_known_ : (at.buffers & known_buffers_) != 0);
  if (!may_be_known) return graph_.unknown();
  return graph_.add({.kind = Term::Kind::Load,
                     .type = type,
                     .mode = static_cast<std::uint8_t>(space),
                     .operands = {address}});
}

void StepTerms::assign(std::vector<TermId>& values, Place place, TermId value, TermId guard) {
  if (place != no_place)
    values[place] = values[place] == unwritten_term ? value : graph_.select(guard, value, values[place]);
}

void StepTerms::compute(const Step& step, TermId guard, std::vector<TermId>& values) {
  // Under a guard, each operation sees what the earlier ones made, and only the outcome is blended.
  std::vector<std::pair<Place, TermId>> before;
  for (const PlannedOperation& planned : step.operations) {
    const Operation& operation = planned.operation;
    const std::array operands{value_at(values, planned.a), value_at(values, planned.b),
                              value_at(values, planned.c)};
    if (!graph_.is_constant(guard)) before.emplace_back(planned.result, values[planned.result]);
    TermId& result = values[planned.result];
    if (operation.code == Opcode::Special) {
      result = special(static_cast<SpecialValue>(operation.mode));
    } else if (operation.code == Opcode::Unknown) {
      result = graph_.unknown();
    } else if (operation.code > Opcode::Special) {
      const TermId address = graph_.apply(Opcode::Move, Type::U32, operands[0]);
      const Space space = operation.code == Opcode::Parameter ? Space::Parameter : Space::Constant;
      if (space == Space::Parameter && operation.a.is_slot())
        parameter_loads_.push_back({step.index, address, (bits_of(operation.type) + 7) / 8});
      result = load(space, address, operation.type);
    } else if (operation.code < Opcode::Ballot) {
      result = graph_.add(
          {Term::Kind::Operation, operation.code, operation.type, operation.from, operation.mode, operands});
    } else if (operation.code == Opcode::Shuffle &&
               (graph_[operands[0]].inputs & ~(block_inputs | loaded_input)) == 0) {
      result = operands[0];  // it is the same in every lane
    } else {
      result = graph_.opaque(graph_.opaque(operands[0], operands[1], operands[2]),
                             graph_.variable(thread_variable));
    }
  }
  std::ranges::stable_sort(before, {}, &std::pair<Place, TermId>::first);
  for (std::size_t at = 0; at < before.size(); ++at) {
    const auto [place, old] = before[at];
    if (at == 0 || before[at - 1].first != place)
      assign(values, place, std::exchange(values[place], old), guard);
  }
}

void StepTerms::move_data(const Step& step, TermId guard, TermId condition, std::vector<TermId>& values) {
  if (!step.moves_data) return;
  const Instruction& instruction = program_.instructions[step.index];
  const Space space = instruction.space == Space::Generic ? Space::Global : instruction.space;
  TermId address = graph_.apply(Opcode::Add, space == Space::Global ? Type::U64 : Type::U32,
                                value_at(values, step.address),
                                graph_.constant(static_cast<std::uint64_t>(instruction.offset)));
  if (space == Space::Parameter) parameter_loads_.push_back({step.index, address, instruction.bytes});
  TermId data = graph_.opaque(address, guard, condition);
  for (const Place place : step.values) data = graph_.opaque(data, value_at(values, place));
  if (step.action == Action::AsyncCopy) data = graph_.opaque(data, load(Space::Global, address, Type::U32));
  TermId& stored = values[stored_in(step.action == Action::AsyncCopy ? Space::Shared : space)];
  if (step.action == Action::Store || step.action == Action::Atomic || step.action == Action::AsyncCopy)
    stored = graph_.opaque(stored, data);

  // A generic address that came from no buffer may lie in any space.
  const bool anywhere = instruction.space == Space::Generic && graph_[address].buffers == 0;
  const bool as_given = step.action == Action::Load && !step.sees_stores && !anywhere &&
                        space != Space::Shared && space != Space::Local;
  const unsigned bytes = std::max(1U, bits_of(instruction.type) / 8);
  for (const Place result : step.results) {
    TermId value = graph_.opaque(data, stored);
    if (as_given) value = instruction.polls ? graph_.unknown() : load(space, address, instruction.type);
    if (as_given && is_signed(instruction.type)) value = graph_.widen(value, instruction.type);
    if (!as_given && space == Space::Global && moves_words(step.action))
      value = graph_.opaque(value, load(space, address, instruction.type));
    assign(values, result, value, guard);
    address = graph_.apply(Opcode::Add, Type::U64, address, graph_.constant(bytes));
  }
}

}  // namespace warpwise::inline executor
