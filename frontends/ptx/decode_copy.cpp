// Asynchronous copies: cp.async, and the bulk and tensor copies of the copy engine.
#include <algorithm>

#include "frontends/ptx/decoder.hpp"

namespace warpwise::inline frontends::ptx {
namespace {

// Commits and waits, of either kind of group.
void decode_copy_group(Decoder& d) {
  const bool bulk = d.has("bulk");
  d.node().fence = true;
  if (!d.has("wait_group")) d.act(bulk ? Action::BulkCommit : Action::AsyncCommit, "N");
  if (d.has("commit_group")) return;
  if (d.has("wait_all")) d.begin_node("N");
  d.node().fence = true;
  d.act(bulk ? Action::BulkWait : Action::AsyncWait, "N");
  d.instruction().count = d.has("wait_all") ? 0 : static_cast<std::uint32_t>(d.literal(0));
}

void decode_thread_copy(Decoder& d) {
  const Operand to = d.address_value(d.term(0), Space::Shared);
  const std::uint64_t bytes = d.literal(2);
  if (bytes != 4 && bytes != 8 && bytes != 16) d.fail("cp.async copies 4, 8 or 16 bytes");
  Operand reads = imm(bytes);
  if (d.operand_count() > (d.has("L2::cache_hint") ? 4U : 3U)) {
    const bool ignores = d.register_bits(d.term(3)) == 1;
    reads = ignores ? d.op(Opcode::Not, Type::Pred, d.source(3, Type::Pred)) : d.source(3, Type::U32);
  }
  d.set_address(d.term(1), Space::Global);
  d.act(Action::AsyncCopy, "L");
  d.instruction().bytes = static_cast<std::uint32_t>(bytes);
  d.instruction().values = {to, reads};
  d.instruction().bypasses_l1 = d.has("cg");
}

void decode_bulk_copy(Decoder& d) {
  if (d.has("prefetch")) {
    d.assume("Bulk prefetches are priced as one instruction, and bring nothing into L2.");
    d.cost("U");
    return d.wait_for(0);
  }
  const bool loads = state_space(d) == Space::Shared,
             tensor = d.has("tensor");  // the destination comes first
  const Term& far = d.term(loads ? 1 : 0);
  const bool im2col = d.has_any({"im2col", "im2col_no_offs"});
  if (std::ranges::any_of(d.modifiers(),
                          [](std::string_view word) { return word.starts_with("im2col::"); })) {
    d.assume("Tensor copies in the wide im2col mode are priced as tiled copies.");
    d.instruction().untimed = Untimed::GatherCopy;
  }
  // The bytes to ignore at either end come before the mbarrier, which counts them all the same.
  const std::size_t mbarrier = tensor ? 2 : d.has("ignore_oob") ? 5 : 3;
  std::vector<Operand> values = {d.address_value(d.term(loads ? 0 : 1), Space::Shared),
                                 tensor ? Operand{} : d.source(2, Type::U32),
                                 loads ? d.address_value(d.term(mbarrier), Space::Shared) : Operand{}};
  const bool has_offsets =
      loads && d.operand_count() > mbarrier + 1 && d.term(mbarrier + 1).kind == Term::Kind::Vector;
  const Operand receivers =
      d.has("multicast::cluster") ? d.source(mbarrier + (has_offsets ? 2 : 1), Type::U16) : Operand{};
  if (!tensor && receivers != Operand{}) values.push_back(receivers);
  if (tensor && receivers != Operand{}) values[1] = d.insert(Type::U32, imm(0), receivers, 16, 16);
  if (im2col && has_offsets) {
    const std::vector<Operand> offsets = d.sources(d.term(mbarrier + 1), Type::U16);
    for (unsigned axis = 0; axis < offsets.size(); ++axis) {
      const auto width = static_cast<unsigned>(16 / offsets.size());
      values[1] = d.insert(Type::U32, values[1], offsets[axis], axis * width, width);
    }
  }
  if (tensor) {
    if (far.items.size() < 2) d.fail("expected a tensor map and its coordinates");
    if (far.items.size() > 2) d.assume("A tensor copy that overrides its map is priced by the map as it is.");
    for (const Operand coordinate : d.sources(far.items.back(), Type::S32)) values.push_back(coordinate);
  }
  d.set_address(far, tensor ? Space::Generic : d.has("global") ? Space::Global : Space::Shared);
  // The operands are first gathered in uniform registers.
  d.act(loads ? Action::BulkLoad : Action::BulkStore, "uuuUL");
  d.instruction().values = std::move(values);
  d.instruction().tensor = tensor;
  d.instruction().multicast = receivers != Operand{};
  d.instruction().tmem.pair = d.has("cta_group::2");
  d.instruction().count = d.has_any({"tile::gather4", "tile::scatter4"}) ? 4 : 0;
  d.node().fence = true;
}

void decode_fabric(Decoder& d) { d.fail("fabric instructions reach other GPUs, and are not predicted"); }

}  // namespace

void decode_cp(Decoder& d) {
  if (!d.has("async")) d.fail_unknown();
  if (d.has_any({"commit_group", "wait_group", "wait_all"})) return decode_copy_group(d);
  if (d.has("bulk")) return decode_bulk_copy(d);
  if (!d.has("mbarrier")) return decode_thread_copy(d);
  d.set_address(d.term(0), state_space(d));
  d.act(Action::MbarrierAsyncArrive, "L");
  d.instruction().count = d.has("noinc") ? 1 : 0;
  d.node().fence = true;
}

void add_copy_handlers(Handlers& handlers) {
  handlers["cp"] = decode_cp;
  handlers["fabric"] = decode_fabric;
}

}  // namespace warpwise::inline frontends::ptx
