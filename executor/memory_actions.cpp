#include "executor/memory_actions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "executor/evaluate.hpp"
#include "executor/faults.hpp"
#include "executor/image_actions.hpp"
#include "ir/grid_position.hpp"

namespace warpwise::inline executor {
namespace {

constexpr std::size_t most_local_words = 16384;  // followed in one warp; the rest read as unknown
constexpr std::uint64_t usual_count = 16;
constexpr std::uint64_t request_effort = 3, data_effort = 6;

// One warp's request, with generic addresses resolved.
struct Request {
  Space space;
  LaneBits addresses;
  LaneMask lanes;
  bool remote = false;
};

// In machine code, only a generic address leaves the block.
std::uint32_t owning_rank(const Instruction& instruction, std::uint64_t address, const BlockState& block) {
  const bool may_leave = block.program.level != Level::Sass || instruction.space == Space::Generic;
  return may_leave ? block.owner_of(address) : block.rank;
}

Request resolve(const Instruction& instruction, const Value& base, LaneMask lanes, const BlockState& block) {
  Request request{instruction.space, base.bits, lanes};
  const auto offset = static_cast<std::uint64_t>(instruction.offset);
  const std::uint64_t first = base.bits[std::countr_zero(lanes)] + offset;
  if (request.space == Space::Generic) request.space = space_of_generic(first);
  request.remote = request.space == Space::Shared && owning_rank(instruction, first, block) != block.rank;
  const std::uint64_t mask =
      request.space == Space::Global ? ~std::uint64_t{0} : low_mask(shared_offset_bits);
  for (std::uint64_t& address : request.addresses) address = (address + offset) & mask;
  return request;
}

unsigned element_bytes(const Instruction& instruction) { return std::max(1U, bits_of(instruction.type) / 8); }

Value* local_word(WarpState& warp, std::uint64_t address, bool create) {
  const auto found = warp.local_words.find(address / 4);
  if (found != warp.local_words.end()) return &warp.values[found->second];
  if (!create || warp.local_words.size() >= most_local_words) return nullptr;
  warp.local_words[address / 4] = static_cast<Place>(warp.values.size());
  warp.values.emplace_back().uniform = false;
  return &warp.values.back();
}

Datum read_local(WarpState& warp, unsigned lane, std::uint64_t address, Type type, std::uint32_t& loaded_at) {
  Datum datum;
  for (unsigned part = 0; part < std::max(1U, bits_of(type) / 32); ++part) {
    const Value* word = local_word(warp, address + 4 * std::uint64_t{part}, false);
    if (word == nullptr) return stand_in(address * warp_lanes + lane, type, warp.block.plan.usual_data);
    datum.bits |= (word->bits[lane] & 0xffffffff) >> (address % 4 * 8) << (32 * part);
    datum.unknown |= (word->unknown >> lane & 1) != 0;
    loaded_at = std::max(loaded_at, word->loaded_at);
  }
  return datum;
}

void write_local(WarpState& warp, unsigned lane, std::uint64_t address, unsigned bytes, Datum datum,
                 std::uint32_t loaded_at) {
  for (unsigned part = 0; part < std::max(1U, bytes / 4); ++part) {
    Value* word = local_word(warp, address + 4 * std::uint64_t{part}, true);
    if (word == nullptr) return;
    const std::uint64_t shift = address % 4 * 8, field = low_mask(8 * std::min(bytes, 4U)) << shift;
    word->bits[lane] = (word->bits[lane] & ~field) | (datum.bits >> (32 * part) << shift & field);
    word->unknown = (word->unknown & ~(1U << lane)) | static_cast<LaneMask>(datum.unknown) << lane;
    word->loaded_at = loaded_at;
  }
}

std::optional<Datum> read_back(const Step& step, std::uint64_t address, Type type, const BlockState& block) {
  if (!step.sees_stores) return std::nullopt;
  return block.global.read(address, type, step.data_kind,
                           block.memory.load(step.index, Space::Global, address, type, step.data_kind));
}

// A loop that polls waits for another block's store, whatever this one stored.
bool waits_for_others(const Step& step, const Plan& plan) {
  const std::uint32_t loop = plan.flow.block_of(step.index).loop;
  return loop != no_index && plan.loops[loop].polls;
}

Value load_element(const Step& step, const Instruction& instruction, const Request& request,
                   std::uint64_t offset, WarpState& warp) {
  const BlockState& block = warp.block;
  const Type kind = step.data_kind;
  const bool sees_stores = step.sees_stores && request.space == Space::Global &&
                           !(instruction.polls && waits_for_others(step, block.plan));
  const Type type = instruction.type;
  const std::uint64_t first = request.addresses[std::countr_zero(request.lanes)];
  Value value;
  value.loaded_at = request.space == Space::Local || request.space == Space::Parameter
                        ? 0
                        : static_cast<std::uint32_t>(warp.steps);
  value.uniform = request.space != Space::Local;
  for_each_lane(request.lanes, [&](unsigned lane) { value.uniform &= request.addresses[lane] == first; });
  for_each_lane(value.uniform ? request.lanes & (0 - request.lanes) : request.lanes, [&](unsigned lane) {
    const std::uint64_t address = request.addresses[lane] + offset;
    Datum datum;
    if (request.space == Space::Local) {
      datum = read_local(warp, lane, address, type, value.loaded_at);
    } else if (request.remote || (request.space == Space::Global && instruction.polls)) {
      const auto stored = sees_stores ? read_back(step, address, type, block) : std::nullopt;
      datum = stored ? *stored : stand_in(address + 8 * warp.steps, type, kind);
    } else if (request.space == Space::Shared) {
      datum = block.shared.read(address, type, kind);
    } else {
      datum = block.memory.load(step.index, request.space, address, type, kind);
      if (sees_stores) datum = block.global.read(address, type, kind, datum).value_or(datum);
    }
    value.bits[lane] = extend(datum.bits, type);
    value.unknown |= static_cast<LaneMask>(datum.unknown) << lane;
  });
  if (value.uniform) {
    const std::uint64_t scalar = value.bits[std::countr_zero(request.lanes)];
    value.bits.fill(scalar);
    if (value.unknown != 0) value.unknown = all_lanes;
  }
  return value;
}

Datum datum_in(const Value& value, unsigned lane) {
  return {value.bits[lane], (value.unknown >> lane & 1) != 0};
}

// One for all lanes.
Value shared_stand_in(std::uint64_t key, Type type, Type kind) {
  Value value = Value::of(stand_in(key, type, kind).bits);
  value.unknown = all_lanes;
  return value;
}

void load_data(const Step& step, const Instruction& instruction, const Request& request, WarpState& warp) {
  const LaneMask unknown_address = warp.at(step.address).unknown;
  for (std::size_t element = 0; element < step.results.size(); ++element) {
    if (step.results[element] == no_place) continue;
    Value value = load_element(step, instruction, request, element * element_bytes(instruction), warp);
    value.unknown |= unknown_address;
    warp.write(step.results[element], value, request.lanes);
  }
}

void store_data(const Step& step, const Instruction& instruction, const Request& request, WarpState& warp) {
  const unsigned bytes = element_bytes(instruction);
  if (request.space != Space::Shared && request.space != Space::Local && !step.sees_stores) return;
  BlockState& block = warp.block;
  const bool is_product = step.values.empty() && block.program.level == Level::Sass;  // see products.hpp
  for (std::size_t element = 0; element < (is_product ? instruction.bytes / bytes : step.values.size());
       ++element) {
    // A copy: a new local word may move the values.
    const Value value = is_product ? shared_stand_in(warp.steps + element, instruction.type, step.data_kind)
                                   : warp.at(step.values[element]);
    for_each_lane(request.lanes, [&](unsigned lane) {
      const std::uint64_t address = request.addresses[lane] + element * bytes;
      if (request.space == Space::Shared) {
        const std::uint32_t owner = owning_rank(
            instruction, warp.at(step.address).bits[lane] + static_cast<std::uint64_t>(instruction.offset),
            block);
        if (owner == block.rank) return block.shared.write(address, bytes, datum_in(value, lane));
        if (block.cluster.blocks.size() > 1)
          block.cluster.blocks[owner]->shared.write(address, bytes, datum_in(value, lane));
      } else if (request.space == Space::Global) {
        block.global.write(address, bytes, datum_in(value, lane));
      } else {
        write_local(warp, lane, address, bytes, datum_in(value, lane), value.loaded_at);
      }
    });
  }
}

std::uint64_t after_atomic(const Instruction& instruction, std::uint64_t old, std::uint64_t operand) {
  const std::uint64_t mask = low_mask(bits_of(instruction.type));
  switch (instruction.atomic) {
    case AtomicKind::Increment:
      return old >= (operand & mask) ? 0 : old + 1;
    case AtomicKind::Decrement:
      return old == 0 || old > (operand & mask) ? operand : old - 1;
    case AtomicKind::Exchange:
      return operand;
    default:
      break;
  }
  if (instruction.atomic == AtomicKind::Add && !is_float(instruction.type)) return (old + operand) & mask;
  constexpr std::array opcodes{Opcode::Add, Opcode::Min, Opcode::Max, Opcode::And, Opcode::Or, Opcode::Xor};
  Value value = Value::of(old);
  evaluate({.code = opcodes.at(static_cast<std::size_t>(instruction.atomic)), .type = instruction.type},
           value, Value::of(operand), value, all_lanes, value);
  return value.bits[0];
}

struct Turn {
  std::uint64_t own, all;
};

// Where each row or column of the grid has a counter of its own, only the blocks along it take turns.
Turn turn_at_counter(const Step& step, const BlockState& block) {
  const Dim3& grid = block.launch.grid;
  if (const std::uint64_t together = block.cluster.blocks.size(); together > 1)
    return {cluster_place(grid, block.launch.cluster, block.block).cluster, grid.count() / together};
  const GridPosition sides = sides_of(grid), position = position_in(grid, block.block);
  Turn turn{0, 1};
  for (std::size_t axis = 0; axis < sides.size(); ++axis) {
    if ((step.address_axes >> axis & 1) == 0)
      turn = {turn.own + turn.all * position[axis], turn.all * sides[axis]};
  }
  return turn.all > 1 ? turn : Turn{block.block, grid.count()};
}

// A counter that hands out work or slots: blocks, or clusters, are taken to draw from it in turn.
void draw_tickets(const Step& step, const Instruction& instruction, const Request& request, WarpState& warp,
                  Value& old) {
  const Value& amounts = warp.value_of(step, 0);
  const std::uint64_t address = request.addresses[std::countr_zero(request.lanes)];
  std::uint64_t total = 0;
  for_each_lane(request.lanes, [&](unsigned lane) {
    old.bits[lane] = total;
    total += instruction.atomic == AtomicKind::Add ? extend(amounts.bits[lane], instruction.type) : 1;
  });
  const Datum initial =
      warp.block.memory.load(step.index, Space::Global, address, instruction.type, Type::U32);
  const Turn turn = turn_at_counter(step, warp.block);
  std::uint64_t& taken = warp.block.cluster.tickets_taken[address];
  const std::uint64_t first = (initial.unknown ? 0 : initial.bits) + taken * turn.all + turn.own * total;
  taken += total;
  for_each_lane(request.lanes, [&](unsigned lane) { old.bits[lane] += first; });
  old.unknown = instruction.atomic == AtomicKind::Add ? amounts.unknown : 0;
  warp.assume(Assumption::Kind::Ticket, step);
}

void atomic_data(const Step& step, const Instruction& instruction, const Request& request, const Event& event,
                 WarpState& warp) {
  BlockState& block = warp.block;
  const bool swaps = instruction.atomic == AtomicKind::CompareSwap;
  const Value &operand = warp.value_of(step, 0), &replacement = warp.value_of(step, 1);
  Value old;
  old.uniform = false;
  old.loaded_at = static_cast<std::uint32_t>(warp.steps);
  const bool counts =
      (instruction.atomic == AtomicKind::Add || instruction.atomic == AtomicKind::Increment) &&
      !is_float(instruction.type);
  // A word that the block itself has set is its own. Other blocks may change any other as well.
  const auto own_word = [&](std::uint64_t address) {
    const auto stored =
        request.space == Space::Global ? read_back(step, address, instruction.type, block) : std::nullopt;
    return stored && !stored->unknown ? stored : std::nullopt;
  };
  const bool first_is_own = own_word(request.addresses[std::countr_zero(request.lanes)]).has_value();
  if (request.space == Space::Global && counts && !step.results.empty() && !first_is_own &&
      static_cast<int>(event.amount) == std::popcount(request.lanes)) {
    draw_tickets(step, instruction, request, warp, old);
  } else {
    for_each_lane(request.lanes, [&](unsigned lane) {
      const std::uint64_t address = request.addresses[lane];
      const bool shared = request.space == Space::Shared && !request.remote;
      const std::optional<Datum> own = own_word(address);
      Datum before =
          shared ? block.shared.read(address, instruction.type, step.data_kind)
          : own  ? *own
                 : block.memory.load(step.index, Space::Global, address, instruction.type, step.data_kind);
      if (swaps && before.unknown) before.bits = operand.bits[lane];  // a swap on unknown data succeeds
      // Counters start at 0, so that what they hand out passes a check against a capacity.
      if (counts && before.unknown && !shared) before.bits %= usual_count;
      old.bits[lane] = before.bits;
      old.unknown |= static_cast<LaneMask>(before.unknown) << lane;
      if (!shared && !step.sees_stores) return;
      const bool matches =
          extend(before.bits, instruction.type) == extend(operand.bits[lane], instruction.type);
      const Datum after = swaps ? (matches ? datum_in(replacement, lane) : before)
                                : Datum{after_atomic(instruction, before.bits, operand.bits[lane]),
                                        before.unknown || datum_in(operand, lane).unknown};
      if (shared) return block.shared.write(address, element_bytes(instruction), after);
      // An exchange whose result is dropped is a store, as where a tensor map is published.
      const bool stores = instruction.atomic == AtomicKind::Exchange && step.results.empty();
      block.global.write(address, element_bytes(instruction),
                         stores ? datum_in(operand, lane) : Datum{after.bits, after.unknown || !own});
    });
  }
  for (const Place result : step.results) warp.write(result, old, request.lanes);
}

void copy_data(const Step& step, const Instruction& instruction, const Request& request, WarpState& warp) {
  const Value& destination = warp.value_of(step, 0);
  for_each_lane(request.lanes, [&](unsigned lane) {
    for (unsigned offset = 0; offset < instruction.bytes; offset += 4) {
      warp.block.shared.write(
          shared_offset(destination.bits[lane] + offset), 4,
          warp.block.memory.load(step.index, Space::Global, request.addresses[lane] + offset, Type::U32,
                                 step.data_kind));
    }
  });
}

void move_data(const Step& step, const Instruction& instruction, const Request& request, const Event& event,
               WarpState& warp) {
  if (step.action == Action::Load) load_data(step, instruction, request, warp);
  if (step.action == Action::Store) store_data(step, instruction, request, warp);
  if (step.action == Action::Atomic) atomic_data(step, instruction, request, event, warp);
  if (step.action == Action::AsyncCopy) copy_data(step, instruction, request, warp);
  if (step.action != Action::LoadMatrix) return;
  for (const Place result : step.results)
    warp.write(result, shared_stand_in(warp.steps + result, Type::U32, step.data_kind), warp.alive);
}

// `addresses` are those of `lanes`, of which only the known ones count.
void check_shared(const Step& step, const LaneBits& addresses, std::uint32_t bytes, LaneMask lanes,
                  WarpState& warp) {
  std::uint64_t outside = 0;
  for (std::uint64_t lane = 0; lane < warp_lanes; ++lane)
    outside |= static_cast<std::uint64_t>(shared_offset(addresses[lane]) + bytes > warp.block.shared_bytes)
               << lane;
  if (step.guard != no_place) lanes &= ~warp.values[step.guard].unknown;
  if ((outside & lanes) == 0) return;
  const auto lane = static_cast<unsigned>(std::countr_zero(outside & lanes));
  warp.suspect(step, lane, shared_offset(addresses[lane]));
}

// No allocation lies within 4 GiB of 0, so such an address is a null pointer and an index.
void check_null(const Step& step, const Request& request, LaneMask lanes, WarpState& warp) {
  constexpr std::uint64_t null_reach = std::uint64_t{1} << 32;
  const unsigned lane = std::countr_zero(lanes);
  const std::uint64_t address = request.addresses[lane];
  if (address + null_reach < 2 * null_reach && warp.block.launch.memory.find(address) == nullptr)
    warp.suspect(step, lane);
}

// Guesses and skipped iterations may leave an index a little off, so only what comes before them is judged.
void check_alignment(const Step& step, const Request& request, std::uint32_t bytes, LaneMask lanes,
                     WarpState& warp) {
  constexpr std::uint32_t widest_bytes = 16;
  const BlockState& block = warp.block;
  if (warp.guessed || block.skipped || !std::has_single_bit(bytes)) return;
  const std::uint64_t low_bits = std::min(bytes, widest_bytes) - 1;
  std::uint64_t any = 0;
  for (const std::uint64_t address : request.addresses) any |= address;
  if ((any & low_bits) == 0) return;
  for_each_lane(lanes, [&](unsigned lane) {
    if (const std::uint64_t excess = request.addresses[lane] & low_bits; excess != 0) {
      report_fault(block.program, block.launch, {step.index, block.block, warp.index * warp_lanes + lane},
                   fmt::format("accesses {} bytes at a misaligned address, {} past a multiple of {}", bytes,
                               excess, low_bits + 1));
    }
  });
}

// An address that was loaded is not judged: another block may have stored a newer one.
void check_pointer(const Step& step, const Request& request, const Value& base, WarpState& warp) {
  const Program& program = warp.block.program;
  const Instruction& instruction = program.instructions[step.index];
  const LaneMask lanes =
      request.lanes & ~base.unknown & ~(step.guard != no_place ? warp.values[step.guard].unknown : 0);
  if (lanes == 0 || base.loaded_at != 0 || step.action == Action::Prefetch ||
      instruction.untimed != Untimed::No || program.level == Level::Sketch)
    return;
  if (request.space == Space::Global) check_null(step, request, lanes, warp);
  // PTX leaves the places of shared variables to ptxas.
  if (moves_words(step.action) &&
      (request.space == Space::Global || (request.space == Space::Shared && program.level == Level::Sass)))
    check_alignment(step, request, instruction.bytes, lanes, warp);
}

}  // namespace

void forget_skipped_stores(const Repeat& repeat, bool meets_barriers, WarpState& warp) {
  BlockState& block = warp.block;
  for (std::uint32_t at = repeat.first_event; at < repeat.end_event && block.plan.warps_communicate; ++at) {
    const Event& event = warp.trace.events[at];
    if (event.lanes == 0 || !block.plan.stores_data[warp.event_instructions[at]]) continue;
    const std::int64_t stride = repeat.strides[at - repeat.first_event];
    // A loop with barriers reuses its place in memory, and other warps may have filled it again already.
    if (meets_barriers && (stride == 0 || event.space == Space::Shared)) continue;
    const std::uint64_t distance = stride < 0 ? 0 - static_cast<std::uint64_t>(stride) : stride;
    SkippedStores stores{event.address + static_cast<std::uint64_t>(stride) * (stride < 0 ? repeat.times : 1),
                         std::uint64_t{block.program.instructions[warp.event_instructions[at]].bytes} *
                             std::popcount(event.lanes),
                         distance, stride == 0 ? 1 : repeat.times};
    if (event.space == Space::Shared) block.shared.forget(stores);
    if (event.space != Space::Global) continue;
    if (event.footprint != no_footprint) {
      const std::vector<LineUse>& lines = block.shapes.footprint(event.footprint).lines;
      if (lines.size() * line_bytes > stores.bytes + line_bytes)
        stores.bytes = (lines.back().line + 1) * line_bytes;
    }
    block.global.forget(stores);
  }
}

void perform_memory_action(const Step& step, LaneMask lanes, WarpState& warp) {
  const Instruction& instruction = warp.block.program.instructions[step.index];
  if (instruction.image != ImageAccess::No) return perform_image_access(step, lanes, warp);
  const bool matrix = step.action == Action::LoadMatrix || step.action == Action::StoreMatrix;
  if (matrix) lanes &= static_cast<LaneMask>(low_mask(8 * std::clamp(instruction.count, 1U, 4U)));
  if (step.action == Action::AsyncCopy && step.values.size() > 1)
    lanes &= warp.value_of(step, 1).true_lanes();
  Event event;
  event.lanes = lanes;
  event.space = instruction.space == Space::Generic ? Space::Global : instruction.space;
  if (lanes == 0) return warp.record(step, event);

  const Value& base = warp.at(step.address);
  Request request = resolve(instruction, base, lanes, warp.block);
  if (matrix) request.space = Space::Shared;
  if ((base.unknown & lanes) != 0) warp.assume(Assumption::Kind::Address, step);
  check_pointer(step, request, base, warp);
  if (request.space == Space::Shared)
    check_shared(step, request.addresses, matrix ? 16 : instruction.bytes, lanes & ~base.unknown, warp);
  if (const Value& to = warp.value_of(step, 0); step.action == Action::AsyncCopy)
    check_shared(step, to.bits, instruction.bytes, lanes & ~to.unknown, warp);
  event.space = request.space;
  event.remote = request.remote;
  event.loaded_at = base.loaded_at;
  if (warp.block.plan.goal == SliceGoal::Requests || step.action == Action::Atomic ||
      (step.action == Action::Store && step.moves_data)) {
    warp.block.shapes.describe(instruction.merges_lanes ? Action::Store : step.action,
                               matrix ? 16 : std::max(1U, instruction.bytes), request.addresses, warp.index,
                               event);
  }
  if (step.action == Action::AsyncCopy && warp.block.plan.goal == SliceGoal::Requests)
    warp.block.shapes.describe_landing(instruction.bytes, request.addresses, warp.value_of(step, 0).bits,
                                       event);
  warp.record(step, event);
  warp.block.effort +=
      request_effort +
      (step.moves_data ? data_effort * std::max(step.results.size(), step.values.size()) : 0);
  if (step.moves_data) move_data(step, instruction, request, event, warp);
}

}  // namespace warpwise::inline executor
