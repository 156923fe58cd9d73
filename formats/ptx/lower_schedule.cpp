// A list scheduler like any compiler's: longest path first while registers last, and program order after
// that.
#include <algorithm>
#include <span>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "formats/ptx/flow.hpp"
#include "formats/ptx/lower.hpp"

namespace warpwise::ptx {
namespace {

constexpr std::size_t longest_region = 1024;  // nodes; the work within a region is quadratic

// These only rank instructions, as a compiler's rough table does. Times come from the hardware files.
int nominal_latency(const Node& node) {
  if (!node.is_issued()) return 0;
  const Instruction& instruction = node.instruction;
  const bool leaves_sm = instruction.space == Space::Global || instruction.space == Space::Generic;
  switch (node.recipe[0] & ~0x20) {
    case 'L':
      return leaves_sm && !instruction.results.empty() ? 400 : 24;
    case 'S':
    case 'C':
    case 'W':
    case 'K':
    case 'T':
      return 20;
    case 'D':
      return 8;
    default:
      return 4;
  }
}

// Counts the live machine registers as the nodes of a block are placed.
class Pressure {
 public:
  explicit Pressure(const Routine& routine)
      : routine_(routine),
        pending_uses_(routine.register_bits.size()),
        held_(routine.register_bits.size()),
        takes_room_(routine.register_bits.size()) {
    for (const Block& block : routine.blocks) {
      for (const Node& node : block.nodes) {
        // Parameters stay in the constant bank or in uniform registers.
        for (const Slot def : node.defs)
          takes_room_[def] =
              takes_room_[def] || (node.recipe != "U" && (node.is_issued() || !node.uses.empty()));
      }
    }
  }

  void enter(const Block& block, const Liveness& live, std::size_t position) {
    for (const Slot slot : touched_) pending_uses_[slot] = held_[slot] = 0;
    touched_ = live.out[position];
    for (const Node& node : block.nodes) touched_.insert(touched_.end(), node.uses.begin(), node.uses.end());
    for (const Slot slot : touched_) ++pending_uses_[slot];
    words_ = 0;
    for (const Slot slot : live.in[position]) hold(slot);
  }

  void place(const Node& node) {
    for (const Slot use : node.uses) {
      if (--pending_uses_[use] == 0) words_ -= std::exchange(held_[use], 0);
    }
    for (const Slot def : node.defs) hold(def);
  }

  int words() const { return words_; }

 private:
  void hold(Slot slot) {
    if (pending_uses_[slot] > 0 && held_[slot] == 0 && takes_room_[slot])
      words_ += held_[slot] = routine_.words(slot);
  }

  const Routine& routine_;
  std::vector<int> pending_uses_, held_;
  std::vector<bool> takes_room_;
  std::vector<Slot> touched_;
  int words_ = 0;
};

struct MemoryUse {
  std::size_t node = 0;
  Space space = Space::Generic;
  bool writes = false;
  Operand base;
  std::size_t base_version = 0;
  std::int64_t offset = 0;
  std::uint32_t bytes = 0;  // 0: anywhere
};

bool conflicts(const MemoryUse& a, const MemoryUse& b) {
  if (!a.writes && !b.writes) return false;
  if (a.space != b.space && a.space != Space::Generic && b.space != Space::Generic) return false;
  if (a.writes && b.writes) return true;
  const bool comparable = a.space == b.space && a.base == b.base && a.base_version == b.base_version &&
                          a.bytes > 0 && b.bytes > 0;
  const std::uint64_t distance = static_cast<std::uint64_t>(b.offset) - static_cast<std::uint64_t>(a.offset);
  return !comparable || distance < a.bytes || 0 - distance < b.bytes;
}

class DependenceGraph {
 public:
  struct Vertex {
    std::vector<std::pair<std::size_t, int>> followers;  // with the delay
    int waits_for = 0;
    int ready_at = 0;
    int height = 0;
  };

  explicit DependenceGraph(std::span<const Node> nodes) : vertices(nodes.size()) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      order_memory(nodes[i], i);
      order_registers(nodes, i);
    }
    for (std::size_t i = nodes.size(); i-- > 0;) {
      int& height = vertices[i].height;
      height = nominal_latency(nodes[i]);
      for (const auto& [follower, delay] : vertices[i].followers)
        height = std::max(height, delay + vertices[follower].height);
    }
  }

  std::vector<Vertex> vertices;

 private:
  struct RegisterState {
    std::size_t writer = SIZE_MAX;
    std::vector<std::size_t> readers;
  };

  void order(std::size_t before, std::size_t after, int delay) {
    if (before >= after) return;
    vertices[before].followers.emplace_back(after, delay);
    ++vertices[after].waits_for;
  }

  void order_registers(std::span<const Node> nodes, std::size_t i) {
    for (const Slot use : nodes[i].uses) {
      RegisterState& state = registers_[use];
      if (state.writer != SIZE_MAX) order(state.writer, i, nominal_latency(nodes[state.writer]));
      state.readers.push_back(i);
    }
    for (const Slot def : nodes[i].defs) {
      RegisterState& state = registers_[def];
      order(state.writer, i, 0);
      for (const std::size_t reader : state.readers) order(reader, i, 0);
      state = {i, {}};
    }
  }

  void order_memory(const Node& node, std::size_t i) {
    const Instruction& access = node.instruction;
    if (access.action < Action::Load || access.action > Action::AsyncCopy ||
        access.action == Action::Shuffle || node.read_only)
      return;
    const bool copies = access.action == Action::AsyncCopy;
    const bool reads = access.action == Action::Load || access.action == Action::LoadMatrix ||
                       access.action == Action::Prefetch;
    const bool exact = !copies && (is_register(access.address.slot) || !access.address.is_slot());
    const MemoryUse use{i,
                        copies ? Space::Shared : access.space,
                        !reads || access.polls,
                        access.address,
                        registers_[access.address.slot].writer,
                        access.offset,
                        exact && access.count == 0 ? access.bytes : 0};
    for (const MemoryUse& earlier : memory_) {
      if (conflicts(earlier, use)) order(earlier.node, i, 0);
    }
    memory_.push_back(use);
  }

  std::unordered_map<Slot, RegisterState> registers_;
  std::vector<MemoryUse> memory_;
};

void schedule_region(std::span<Node> nodes, Pressure& pressure, int budget, std::vector<Node>& placed) {
  DependenceGraph graph(nodes);
  auto& vertices = graph.vertices;
  std::vector<std::size_t> ready;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (vertices[i].waits_for == 0) ready.push_back(i);
  }
  for (int now = 0; !ready.empty();) {
    const bool crowded = pressure.words() >= budget;
    const auto best = std::ranges::min_element(ready, {}, [&](std::size_t i) {
      return crowded ? std::tuple(0, 0, i)
                     : std::tuple(std::max(vertices[i].ready_at, now), -vertices[i].height, i);
    });
    const std::size_t chosen = *best;
    ready.erase(best);
    now = std::max(now, vertices[chosen].ready_at);
    for (const auto& [follower, delay] : vertices[chosen].followers) {
      vertices[follower].ready_at = std::max(vertices[follower].ready_at, now + delay);
      if (--vertices[follower].waits_for == 0) ready.push_back(follower);
    }
    now += nodes[chosen].is_issued() ? 1 : 0;
    pressure.place(nodes[chosen]);
    placed.push_back(std::move(nodes[chosen]));
  }
}

}  // namespace

std::uint32_t register_pressure(const Routine& routine) {
  const Liveness live = liveness(routine);
  Pressure pressure(routine);
  int most = 0;
  for (std::size_t i = 0; i < routine.blocks.size(); ++i) {
    pressure.enter(routine.blocks[i], live, i);
    for (const Node& node : routine.blocks[i].nodes) {
      pressure.place(node);
      most = std::max(most, pressure.words());
    }
  }
  return static_cast<std::uint32_t>(most);
}

void expand_recipes(Routine& routine) {
  for (Block& block : routine.blocks) {
    std::vector<Node> expanded;
    expanded.reserve(block.nodes.size());
    for (Node& node : block.nodes) {
      Slot chain = no_slot;
      for (; node.recipe.size() > 1; node.recipe.remove_prefix(1)) {
        Node& step = expanded.emplace_back();
        step.instruction.name = node.instruction.name;
        step.instruction.source = node.instruction.source;
        step.instruction.input_line = node.instruction.input_line;
        step.recipe = node.recipe.substr(0, 1);
        step.fence = node.fence;
        const bool chained = step.recipe[0] < 'a';
        step.uses = chained && chain != no_slot ? std::vector<Slot>{chain} : node.uses;
        if (chained && step.recipe != "J") step.defs = {chain = routine.new_register(0)};
      }
      if (chain != no_slot) node.uses.push_back(chain);
      expanded.push_back(std::move(node));
    }
    block.nodes = std::move(expanded);
  }
}

void schedule(Routine& routine, std::uint32_t registers) {
  const Liveness live = liveness(routine);
  Pressure pressure(routine);
  for (std::size_t i = 0; i < routine.blocks.size(); ++i) {
    std::vector<Node>& nodes = routine.blocks[i].nodes;
    pressure.enter(routine.blocks[i], live, i);
    const auto stays = [](const Node& node) { return node.fence || ends_block(node.instruction.action); };
    std::vector<Node> placed;
    placed.reserve(nodes.size());
    for (std::size_t first = 0, end = 0; first < nodes.size(); first = end) {
      for (end = first + 1;
           !stays(nodes[first]) && end < nodes.size() && !stays(nodes[end]) && end - first < longest_region;)
        ++end;
      schedule_region(std::span(nodes).subspan(first, end - first), pressure, static_cast<int>(registers),
                      placed);
    }
    nodes = std::move(placed);
  }
}

}  // namespace warpwise::ptx
