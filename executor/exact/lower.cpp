// Instructions to steps. Each slot has two rows here; most upper ones are never read, and go later.
#include <algorithm>
#include <map>

#include "executor/exact/exact.hpp"
#include "executor/exact/step_writer.hpp"

namespace warpwise::inline executor::exact {
namespace {

Words rows_of(Slot slot) { return {special_rows + 2 * slot, special_rows + 2 * slot + 1}; }

bool is_uncomputed(const Instruction& instruction) {
  constexpr std::array computed = {Untimed::No, Untimed::Print};
  return std::ranges::count(computed, instruction.untimed) == 0 ||
         instruction.image == ImageAccess::Surface ||
         meaning_of(instruction).kind == ExactMeaning::Kind::Uncomputed;
}

// Copies and products finish as they start, so their groups need no waiting for.
bool needs_step(const Instruction& instruction) {
  const Action action = instruction.action;
  // A texture's operations make its results unknown.
  if (instruction.untimed != Untimed::No || instruction.image != ImageAccess::No) return false;
  if (action == Action::Mma || action == Action::Wgmma) return meaning_of(instruction).product.has_value();
  if (action == Action::LoadMatrix) return !instruction.results.empty();
  constexpr std::array idle = {Action::Prefetch,    Action::Shuffle,    Action::AsyncCommit,
                               Action::AsyncWait,   Action::BulkCommit, Action::BulkWait,
                               Action::WgmmaCommit, Action::WgmmaWait,  Action::Sleep};
  return has_effect(action) && std::ranges::count(idle, action) == 0;
}

class Lowering {
 public:
  explicit Lowering(Code& code) : code_(code), writer_(code), constants_(code.program.slot_count) {
    const auto count_write = [&](Slot slot) {
      if (slot != no_slot) ++constants_[slot].writes;
    };
    for (const Instruction& instruction : code.program.instructions) {
      for (const Operation& operation : instruction.operations) count_write(operation.result);
      std::ranges::for_each(instruction.results, count_write);
    }
  }

  void lower(std::uint32_t index, CodeBlock& block) {
    const Instruction& instruction = code_.program.instructions[index];
    const ExactMeaning::Kind kind = meaning_of(instruction).kind;
    writer_.begin(block.steps, index);
    block_ = block.rank;
    guarded_.clear();
    guard_ = no_ref;
    if (instruction.guard != no_slot) {
      const Ref predicate = rows_of(instruction.guard).low;
      guard_ = instruction.guard_negated
                   ? writer_.apply_word(Opcode::Compare, predicate, writer_.word(0), no_ref, Equal)
                   : writer_.apply_word(Opcode::Move, predicate);
    }
    if (kind == ExactMeaning::Kind::Collective) {
      members_ = writer_.apply_word(Opcode::Move, read(instruction.values.at(0)).low);
      writer_.add(StepKind::Collective, {members_}, {}, guard_);
    }
    for (const Operation& operation : instruction.operations) {
      const Ref first_new = code_.row_count;
      write(operation.result, value_of(operation), first_new);
    }
    commit_guarded();
    // Machine code names the members in an instruction of its own.
    const auto crosses = [](const Operation& each) {
      return each.code >= Opcode::Ballot && each.code <= Opcode::Reduce;
    };
    if (std::ranges::any_of(instruction.operations, crosses) || is_control(instruction.action))
      members_ = no_ref;
    lower_effect(instruction, kind);
    block.end = {.instruction = index, .guard = is_control(instruction.action) ? guard_ : no_ref};
    block.instructions += exact_cost(instruction);
  }

 private:
  Words read(const Operand& operand) {
    if (!operand.is_slot()) return writer_.number(operand.bits);
    const auto found = guarded_.find(operand.slot);
    if (found != guarded_.end()) return found->second;
    const HeldConstant& held = constants_[operand.slot];
    return held.value && (held.writes == 1 || held.block == block_) ? *held.value : rows_of(operand.slot);
  }

  // Rows from `first_new` on were made for this value alone.
  void write(Slot slot, Words value, Ref first_new) {
    if (slot == no_slot) return;
    const auto is_new = [&](Ref ref) { return ref >= first_new && !is_constant(ref); };
    const Words to = rows_of(slot);
    const bool is_fixed = guard_ == no_ref && is_constant(value.low) && is_constant(value.high);
    constants_[slot].value = is_fixed ? std::optional(value) : std::nullopt;
    constants_[slot].block = block_;
    if (guard_ != no_ref) {
      if (!is_new(value.low) && value.low != to.low) value.low = writer_.apply_word(Opcode::Move, value.low);
      if (!is_new(value.high)) value.high = writer_.apply_word(Opcode::Move, value.high);
      guarded_[slot] = value;
      return;
    }
    if (value.high == to.low) value.high = writer_.apply_word(Opcode::Move, value.high);
    writer_.move(to.low, value.low, is_new(value.low));
    writer_.move(to.high, value.high, is_new(value.high));
  }

  // A guarded instruction computes in all lanes, and then selects.
  void commit_guarded() {
    for (const auto& [slot, value] : guarded_) {
      const Words to = rows_of(slot);
      if (value.low != to.low)
        writer_.move(to.low, writer_.apply_word(Opcode::Select, value.low, to.low, guard_), true);
      writer_.move(to.high, writer_.apply_word(Opcode::Select, value.high, to.high, guard_), true);
    }
  }

  Words across_lanes(StepKind kind, std::vector<Ref> in, unsigned mode = 0) {
    in.push_back(members_ != no_ref ? members_ : writer_.word(every_lane));
    const Ref result = writer_.new_row();
    Step& step = writer_.add(kind, in, {result}, guard_);
    step.mode = mode;
    step.pointer_inputs = kind == StepKind::Shuffle ? 1 : 0;
    return writer_.narrow(result);
  }

  // As PTX shfl: c holds the segment's mask in bits 8 to 12, and the clamp in bits 0 to 4.
  Ref shuffle_lane(ShuffleMode mode, Ref b, Ref c) {
    using enum Opcode;
    constexpr unsigned b_where_c_else_a = 0xd8;
    StepWriter& w = writer_;
    if (const auto lane = w.fixed(b), clamp = w.fixed(c); lane && clamp) {
      return w.constant({Constant::Kind::ShuffleLanes, static_cast<std::uint64_t>(mode) << 32 |
                                                           (*lane & 0xffff) << 16 | (*clamp & 0xffff)});
    }
    const auto self = static_cast<Ref>(SpecialValue::Lane);
    const auto low_five = [&](Ref ref) { return w.apply_word(And, ref, w.word(31)); };
    const Ref segment = low_five(w.apply_word(ShiftRight, c, w.word(8))), amount = low_five(b);
    const Ref bound = w.apply_word(Logic3, low_five(c), self, segment, b_where_c_else_a);
    const Ref source = mode == ShuffleMode::Index
                           ? w.apply_word(Logic3, amount, self, segment, b_where_c_else_a)
                           : w.apply_word(mode == ShuffleMode::Up     ? Sub
                                          : mode == ShuffleMode::Down ? Add
                                                                      : Xor,
                                          self, amount);
    const unsigned relation = mode == ShuffleMode::Up ? Greater | Equal : Less | Equal;
    const Ref in_range = w.apply(Compare, Type::S32, {source}, {bound}, {}, relation).low;
    return w.apply_word(Select, source, w.apply_word(Add, self, w.word(lane_count)), in_range);
  }

  Words fixed_parameter(std::uint64_t offset, Type type) {
    const auto word = [&](std::uint64_t at) { return writer_.constant({Constant::Kind::Parameter, at}); };
    return writer_.compute({.code = Opcode::Move, .type = type}, {word(offset), word(offset + 4)}, {}, {});
  }

  Words load_input(Space space, Type type, Words offset) {
    std::vector<Ref> out = {writer_.new_row()};
    if (bits_of(type) == 64) out.push_back(writer_.new_row());
    add_access({.action = Action::Load, .space = space, .bytes = bits_of(type) / 8},
               {offset.low, writer_.word(0)}, out);
    return {out[0], out.size() > 1 ? out[1] : writer_.word(0)};
  }

  Words value_of(const Operation& operation) {
    const Words a = read(operation.a), b = read(operation.b), c = read(operation.c);
    const Type type = operation.type;
    switch (operation.code) {
      case Opcode::Ballot:
        return across_lanes(StepKind::Ballot, {a.low});
      case Opcode::ShuffleLane:
        return writer_.narrow(shuffle_lane(static_cast<ShuffleMode>(operation.mode), b.low, c.low));
      case Opcode::Shuffle:
        return across_lanes(StepKind::Shuffle,
                            {a.low, shuffle_lane(static_cast<ShuffleMode>(operation.mode), b.low, c.low)});
      case Opcode::Match:
        return across_lanes(StepKind::Match, {a.low, bits_of(type) == 64 ? a.high : writer_.word(0)});
      case Opcode::Reduce:
        if (is_float(type)) break;
        return across_lanes(StepKind::Reduce, {a.low}, operation.mode + 256 * static_cast<unsigned>(type));
      case Opcode::Special:
        return writer_.narrow(operation.mode);
      case Opcode::Parameter:
        return operation.a.is_slot() ? load_input(Space::Parameter, type, a)
                                     : fixed_parameter(operation.a.bits, type);
      case Opcode::Constant:
        return load_input(Space::Constant, type, a);
      case Opcode::Unknown:
        break;
      default:
        return writer_.compute(operation, a, b, c);
    }
    const Ref low = writer_.new_row(), high = writer_.new_row();
    writer_.add(StepKind::Unknown, {}, {low, high});
    return {low, bits_of(type) == 64 ? high : writer_.word(0)};
  }

  void add_access(Access access, const std::vector<Ref>& in, const std::vector<Ref>& out) {
    const std::size_t rows = access.action == Action::Store ? in.size() - 2 : out.size();
    access.element_bytes = access.bytes >= 4 * rows ? 4 : access.bytes >= 2 * rows ? 2 : 1;
    writer_.add(StepKind::Act, in, out, guard_).mode = static_cast<std::uint32_t>(code_.accesses.size());
    code_.accesses.push_back(access);
  }

  void lower_effect(const Instruction& instruction, ExactMeaning::Kind kind) {
    if (is_uncomputed(instruction)) {
      writer_.add(StepKind::Uncomputed, {read(instruction.address).high}, {}, guard_);
    } else if (kind == ExactMeaning::Kind::WarpSync) {
      writer_.add(StepKind::WarpSync, {read(instruction.values.at(0)).low}, {}, guard_);
    } else if (instruction.joins) {
      writer_.add(StepKind::Join, {}, {});
    } else if (instruction.untimed == Untimed::Print) {
      const Words format = read(instruction.values.at(0)), arguments = read(instruction.values.at(1));
      writer_.add(StepKind::Print, {format.low, format.high, arguments.low, arguments.high}, {}, guard_);
    } else if (needs_step(instruction)) {
      lower_action(instruction);
    }
  }

  void lower_action(const Instruction& instruction) {
    const Action action = instruction.action;
    const bool is_load = action == Action::Load;
    if (is_load && instruction.space == Space::Parameter && !instruction.address.is_slot())
      return load_fixed_parameters(instruction);
    if (needs_whole_warp(action) && action != Action::Barrier && kind_of(action) != ActionKind::Other)
      writer_.add(StepKind::Collective, {writer_.word(every_lane)}, {}, guard_);
    const bool wide = moves_words(action) && bits_of(instruction.type) == 64;
    std::vector<Ref> in, out;
    const auto append = [](std::vector<Ref>& refs, Words value, bool both) {
      refs.push_back(value.low);
      if (both) refs.push_back(value.high);
    };
    append(in, read(instruction.address), true);
    for (const Operand& value : instruction.values) append(in, read(value), wide);
    for (const Slot slot : instruction.results)
      append(out, slot != no_slot ? rows_of(slot) : Words{writer_.new_row(), writer_.new_row()}, wide);
    const bool is_strong = instruction.polls || instruction.bypasses_l1 || action == Action::Atomic;
    add_access({action, instruction.space, is_strong, instruction.bytes, instruction.offset}, in, out);
    for (const Slot slot : instruction.results) {
      if (slot != no_slot) constants_[slot].value.reset();
    }
    if (wide) return;
    guarded_.clear();
    for (const Slot slot : instruction.results) {
      if (slot == no_slot) continue;
      const Ref first_new = code_.row_count;
      const bool extends = is_load && is_signed(instruction.type);
      write(slot, writer_.extended(rows_of(slot), extends ? instruction.type : Type::U32), first_new);
    }
    commit_guarded();
  }

  void load_fixed_parameters(const Instruction& instruction) {
    std::uint64_t offset = instruction.address.bits + static_cast<std::uint64_t>(instruction.offset);
    for (const Slot slot : instruction.results) {
      const Ref first_new = code_.row_count;
      const Words value = fixed_parameter(offset, instruction.type);
      write(slot, is_signed(instruction.type) ? writer_.extended(value, instruction.type) : value, first_new);
      offset += bits_of(instruction.type) / 8;
    }
    commit_guarded();
  }

  // The constant that a slot was last given. Compilers put many an immediate operand in a register first.
  struct HeldConstant {
    std::optional<Words> value;
    std::uint32_t block = 0, writes = 0;  // where that was; how many the whole program has
  };

  Code& code_;
  StepWriter writer_;
  std::vector<HeldConstant> constants_;
  std::uint32_t block_ = 0;  // the rank of the one that is being written
  Ref guard_ = no_ref, members_ = no_ref;
  std::map<Slot, Words> guarded_;  // what a guarded instruction has written so far
};

Edge edge_to(const ControlFlow& flow, const BasicBlock& from, std::uint32_t target) {
  if (target == no_index) return {};
  const BasicBlock& to = flow.blocks[target];
  const bool repeats =
      to.loop != no_index && flow.loops[to.loop].header == target && flow.loops[to.loop].holds(from);
  return {target, repeats ? flow.loops[to.loop].again_rank : to.rank, to.rank <= from.rank};
}

}  // namespace

void lower_program(Code& code) {
  const ControlFlow flow = find_control_flow(code.program);
  code.row_count = rows_of(code.program.slot_count).low;
  Lowering lowering(code);
  for (const BasicBlock& from : flow.blocks) {
    CodeBlock& block = code.blocks.emplace_back();
    if (from.rank == no_index) continue;
    block.rank = from.rank;
    for (std::uint32_t index = from.first; index < from.first + from.count; ++index)
      lowering.lower(index, block);
    const Instruction& last = code.instruction(block.end);
    block.action = is_control(last.action) ? last.action : Action::None;
    block.next = edge_to(flow, from, from.next);
    block.taken = edge_to(flow, from, last.action == Action::Call ? from.callee : from.taken);
    std::vector<Ref> saved;
    for (Ref row = rows_of(last.saved_first).low; row < rows_of(last.saved_first + last.saved_count).low;
         ++row)
      saved.push_back(row);
    block.end.in = code.keep(saved);
    code.is_recursive |= !saved.empty();
  }
}

}  // namespace warpwise::inline executor::exact
