#include "executor/products.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "ir/control_flow.hpp"

namespace warpwise::inline executor {
namespace {

// What a slot holds. Where paths meet, the later kind wins: accumulators start as constants, or as
// partial sums that are loaded.
enum class Content : std::uint8_t { Initial, Product, Other };
using Contents = std::vector<Content>;

Content content_of(const Operand& operand, const Contents& contents) {
  return operand.is_slot() ? contents[operand.slot] : Content::Initial;
}

Content content_after(const Operation& operation, bool is_product, const Contents& contents) {
  if (operation.code >= Opcode::Special) return is_product ? Content::Product : Content::Other;
  const Content a = content_of(operation.a, contents), b = content_of(operation.b, contents),
                c = content_of(operation.c, contents);
  if (operation.code == Opcode::Select) return std::max(a, b);
  const bool has_product = a == Content::Product || b == Content::Product || c == Content::Product;
  return has_product ? Content::Product : std::max({a, b, c});
}

void follow_contents(const Instruction& instruction, Contents& contents) {
  const auto write = [&](Slot slot, Content content) {
    if (slot != no_slot)
      contents[slot] = instruction.guard != no_slot ? std::max(contents[slot], content) : content;
  };
  const bool is_product = instruction.pipe == Pipe::Tensor;
  for (const Operation& operation : instruction.operations)
    write(operation.result, content_after(operation, is_product, contents));
  const bool may_load_sums = instruction.action == Action::Load && instruction.bytes >= 16;
  for (const Slot result : instruction.results)
    write(result, may_load_sums ? Content::Initial : Content::Other);
}

bool stores_products(const Instruction& instruction, const Contents& contents) {
  return instruction.action == Action::Store && instruction.image == ImageAccess::No &&
         !instruction.values.empty() && std::ranges::all_of(instruction.values, [&](const Operand& value) {
           return content_of(value, contents) == Content::Product;
         });
}

// Whether that changed `into`.
bool join_contents(Contents& into, const Contents& other) {
  const Contents before = into;
  into.resize(other.size(), Content::Initial);
  std::ranges::transform(into, other, into.begin(), [](Content a, Content b) { return std::max(a, b); });
  return into != before;
}

std::set<std::uint32_t> find_stored_products(const Program& program) {
  const ControlFlow flow = find_control_flow(program);
  std::vector<Contents> at_start(flow.blocks.size());
  at_start[0].resize(program.slot_count, Content::Initial);
  std::set<std::uint32_t> stores;
  for (std::map<std::uint32_t, std::uint32_t> open{{flow.blocks[0].rank, 0}}; !open.empty();) {
    const std::uint32_t index = open.extract(open.begin()).mapped();
    const BasicBlock& block = flow.blocks[index];
    Contents contents = at_start[index];
    for (std::uint32_t at = block.first; at < block.first + block.count; ++at) {
      stores.erase(at);
      if (stores_products(program.instructions[at], contents)) stores.insert(at);
      follow_contents(program.instructions[at], contents);
    }
    // Functions are not followed, and may write any slot.
    if (block.callee != no_index) std::ranges::fill(contents, Content::Other);
    for (const std::uint32_t next : {block.next, block.taken}) {
      if (next != no_index && join_contents(at_start[next], contents)) open[flow.blocks[next].rank] = next;
    }
  }
  return stores;
}

}  // namespace

std::shared_ptr<const Program> without_stored_products(std::shared_ptr<const Program> program) {
  if (program->level != Level::Sass ||
      std::ranges::count(program->instructions, Pipe::Tensor, &Instruction::pipe) == 0)
    return program;
  const std::set<std::uint32_t> stores = find_stored_products(*program);
  if (stores.empty()) return program;
  auto changed = std::make_shared<Program>(*program);
  for (const std::uint32_t at : stores) changed->instructions[at].values.clear();
  return changed;
}

}  // namespace warpwise::inline executor
