// Asynchronous and bulk copies, and the barriers in shared memory that tell of their end.
#include <optional>

#include "frontends/sass/rules.hpp"
#include "frontends/sass/schedule.hpp"

namespace warpwise::inline frontends::sass {
namespace {

using enum Opcode;
using enum Type;

// As one value, with its offset.
Operand shared_address(Builder& b, std::size_t index) {
  set_address(b, index, Space::Shared);
  return b.emit(Add, U32, b.out().address, bits(static_cast<std::uint32_t>(b.out().offset)));
}

// LDGSTS [shared], [global], p: lanes without p fill with zeros.
void copy_asynchronously(Builder& b) {
  const std::uint32_t bytes = 4U << b.take_one_of({"32", "64", "128"}).value_or(0);
  const Operand destination = shared_address(b, 0);
  set_address(b, 1, Space::Global);
  Instruction& out = b.out();
  // The low bits of the address count the bytes to fill.
  const Operand unmasked = out.address;
  if (b.take("ZFILL")) out.address = b.emit(And, U64, out.address, bits(~std::uint64_t{bytes - 1}));
  out.action = Action::AsyncCopy;
  out.bytes = bytes;
  out.bypasses_l1 = b.take("BYPASS");
  out.values = {destination, b.count() > 2 ? b.truth(2) : one};
  if (!b.for_values()) return;
  const Operand read = b.emit(Sub, U32, bits(bytes), b.emit(Sub, U32, unmasked, out.address));
  out.values[1] = b.emit(Select, U32, read, zero, out.values[1]);
}

template <Action action>
void commit_group(Builder& b) {
  b.out().action = action;
}

// Groups of copies count on a scoreboard. The nearest commit that uses this one, before or else after, tells
// their kind.
Action group_wait_for(const Builder& b, unsigned scoreboard) {
  Action wait = Action::None;
  for (const std::size_t index : b.section().commits) {
    const Statement* commit = &b.section().statements[index];
    if (commit > &b.statement() && wait != Action::None) break;
    const Control control = decode_control(*commit);
    if (control.write_scoreboard != scoreboard && control.read_scoreboard != scoreboard) continue;
    wait = commit->name == "LDGDEPBAR" ? Action::AsyncWait : Action::BulkWait;
  }
  return wait;
}

// DEPBAR.LE SB0, count, {others}.
void wait_on_scoreboards(Builder& b) {
  Instruction& out = b.out();
  for (std::size_t index = 0; index < b.count(); ++index) {
    const std::string_view text = b.at(index).text;
    if (text.starts_with("SB")) {
      out.action = group_wait_for(b, text.back() & 7U);
      out.count = static_cast<std::uint32_t>(b.raw(index + 1).bits);
      if (out.action != Action::None) continue;
    }
    for (const char c : text) {
      if (c >= '0' && c <= '5') out.control.wait_mask |= static_cast<std::uint8_t>(1U << (c & 7U));
    }
  }
}

Operand uniform_word(Builder& b, std::size_t index, unsigned element) {
  return b.emit(Move, U32, b.element(b.at(index).uniform_slot, element));
}

// UBLKCP.to.from [to], [from], size in units of 16 B. The mbarrier's address follows a shared destination's,
// and the receivers of a multicast stand above the size.
void copy_in_bulk(Builder& b) {
  const bool loads = b.take_one_of({"G", "S"}) == 1, from_global = b.take_one_of({"G", "S"}) == 0;
  const Operand bytes = b.emit(ShiftLeft, U32, b.emit(And, U32, b.raw(2), bits(0xffff)), bits(4));
  Instruction& out = b.out();
  set_address(b, loads ? 1 : 0, loads && !from_global ? Space::Shared : Space::Global);
  out.action = loads ? Action::BulkLoad : Action::BulkStore;
  out.values = {uniform_word(b, loads ? 0 : 1, 0), bytes, loads ? uniform_word(b, 0, 1) : zero};
  if (b.take("DST_G_BYTE_MASK")) leave_uncomputed(b);
  out.multicast = b.take("MULTICAST");
  if (out.multicast) out.values.push_back(b.emit(ShiftRight, U32, b.raw(2), bits(16)));
}

// UTMALDG [shared, mbarrier, coordinates...], [tensor map], receivers and im2col offsets. A store has no
// mbarrier.
template <Action action>
void copy_tensor(Builder& b) {
  constexpr bool loads = action == Action::BulkLoad;
  const auto rank = b.take_one_of({"1D", "2D", "3D", "4D", "5D"});
  if (!rank) b.unsupported("this rank");
  set_address(b, 1, Space::Generic);
  Instruction& out = b.out();
  out.action = action;
  out.tensor = true;
  out.multicast = b.take("MULTICAST");
  const std::uint32_t used = (out.multicast ? 0xffff0000 : 0) | (b.take("IM2COL") ? 0xffff : 0);
  out.values = {uniform_word(b, 0, 0), loads && used != 0 ? b.emit(And, U32, b.raw(2), bits(used)) : zero,
                loads ? uniform_word(b, 0, 1) : zero};
  out.tmem.pair = b.take("2CTA");
  if (b.take_one_of({"GATHER4", "SCATTER4"})) out.count = 4;
  if (b.take_one_of({"W", "W128"})) out.untimed = Untimed::GatherCopy;
  for (unsigned axis = 0; axis <= std::max<std::size_t>(*rank, out.count); ++axis)
    out.values.push_back(uniform_word(b, 0, (loads ? 2 : 1) + axis));
}

// STAS and REDAS [address, mbarrier], data. Both addresses are the cluster's, and the offset is the first's.
template <Action action>
void write_asynchronously(Builder& b) {
  const unsigned words = 1U << b.take_one_of({"32", "64", "128"}).value_or(0);
  const Argument& place = b.at(0);
  Instruction& out = b.out();
  out.action = action;
  out.address = b.emit(Pack, U64, b.element(place.slot, 0), bits(shared_window >> 32));
  out.offset = place.value;
  out.bytes = 4 * words;
  if (action == Action::Atomic) {
    const auto kind = b.take_one_of({"ADD", "MIN", "MAX", "AND", "OR", "XOR", "INC", "DEC"});
    out.atomic = static_cast<AtomicKind>(kind.value_or(0));
    out.type = words > 1 ? U64 : b.take_type().value_or(U32);
    out.values = {b.raw(1, out.type)};
  }
  for (unsigned word = 0; action == Action::Store && word < words; ++word)
    out.values.push_back(b.element(b.at(1).slot, word));
  b.follow();
  b.out().action = Action::MbarrierArrive;
  b.out().space = Space::Shared;
  b.out().address = b.element(place.slot, 1);
  b.out().values = {zero, bits(0 - 4 * words)};
}

// The new state holds 2^20 - count from bit 1, and the parity of the first phase in bit 63.
void initialise_mbarrier(Builder& b) {
  set_address(b, 1, Space::Shared);
  b.out().action = Action::MbarrierInit;
  b.out().values = {b.emit(Sub, U32, bits(1 << 20), b.emit(Extract, U32, b.raw(2), one, bits(20))),
                    b.emit(ShiftRight, U32, b.element(b.at(2).slot, 1), bits(31))};
}

// AxTy means x arrivals and y bytes to expect, where R is the register; TX takes bytes off.
void arrive_at_mbarrier(Builder& b) {
  enum Form : std::uint8_t { OneWithBytes, One, Several, Bytes, BytesDone, PendingCopies };
  const auto form =
      static_cast<Form>(b.take_one_of({"A1TR", "A1T0", "ART0", "A0TR", "A0TX", "A0T1"}).value_or(0));
  if (form == PendingCopies) return;  // the ARRIVES that follows says it all
  set_address(b, 1, Space::Shared);
  const Operand amount = b.emit(form == BytesDone ? Neg : Move, U32, b.raw(2));
  b.out().count = b.take("OPTOUT") ? 1 : 0;
  b.out().action = Action::MbarrierArrive;
  b.out().values = {form == Several                      ? amount
                    : form == Bytes || form == BytesDone ? zero
                                                         : one,
                    form == One || form == Several ? zero : amount};
  if (!b.wanted(0)) return;
  const Slot token = b.scratch();
  b.out().results = {token};
  b.follow();
  b.set(0, b.emit(ShiftLeft, U64, Operand::of(token), bits(63)), U64);
}

void use_mbarrier(Builder& b) {
  if (b.take("EXCH")) return initialise_mbarrier(b);
  if (b.take("ARRIVE")) return arrive_at_mbarrier(b);
  if (b.take("CCTL")) return;
  if (!b.take("PHASECHK")) b.unsupported("this use of an mbarrier");
  set_address(b, 1, Space::Shared);
  b.out().action = Action::MbarrierWait;
  b.out().values = {b.emit(ShiftRight, U32, b.raw(2), bits(31))};
  b.set(0, one);
}

// Before sm_90 an mbarrier is a word that the program polls, which only the PTX shows as a barrier.
void arrive_after_copies(Builder& b) {
  const auto counted = b.take_one_of({"TRANSCNT", "ARVCNT"});
  if (!counted) b.unsupported("an mbarrier in software");
  set_address(b, 0, Space::Shared);
  b.out().action = Action::MbarrierAsyncArrive;
  b.out().count = static_cast<std::uint32_t>(*counted);
}

constexpr std::string_view bulk_hints = "ADD MIN MAX INC DEC AND OR XOR F16 BF16 F32 F64 S32 U64 S64 RN FTZ";

constexpr Rule asynchronous_table[] = {
    {"LDGSTS", Pipe::Memory, copy_asynchronously, "E EF EL NA ACCESS CONSTANT LTC64B LTC128B LTC256B"},
    {"LDGDEPBAR", Pipe::Memory, commit_group<Action::AsyncCommit>},
    {"UTMACMDFLUSH", Pipe::Uniform, commit_group<Action::BulkCommit>},
    {"DEPBAR", Pipe::None, wait_on_scoreboards, "LE"},
    {"UBLKCP UBLKRED", Pipe::Uniform, copy_in_bulk, bulk_hints},
    {"UTMALDG", Pipe::Uniform, copy_tensor<Action::BulkLoad>, bulk_hints},
    {"UTMASTG UTMAREDG", Pipe::Uniform, copy_tensor<Action::BulkStore>, bulk_hints},
    {"STAS", Pipe::Memory, write_asynchronously<Action::Store>},
    {"REDAS", Pipe::Memory, write_asynchronously<Action::Atomic>, "S64"},
    {"UBLKPF UTMAPF UTMACCTL", Pipe::Uniform, nullptr, "*"},
    {"SYNCS", Pipe::Memory, use_mbarrier, "64 TRANS64 RED TRYWAIT TMASK IV IVALL"},
    {"ARRIVES", Pipe::Memory, arrive_after_copies, "LDGSTSBAR 64"},
};

}  // namespace

std::span<const Rule> asynchronous_rules() { return asynchronous_table; }

}  // namespace warpwise::inline frontends::sass
