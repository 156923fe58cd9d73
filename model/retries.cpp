#include "model/retries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>
#include <span>

#include "ir/control_flow.hpp"
#include "model/atomics.hpp"

namespace warpwise::inline model {
namespace {

bool is_swap(const Instruction& instruction) {
  return instruction.action == Action::Atomic && instruction.atomic == AtomicKind::CompareSwap;
}

bool does_float_arithmetic(const Instruction& instruction) {
  return std::ranges::any_of(instruction.operations, [](const Operation& each) {
    return is_float(each.type) && (each.code == Opcode::Add || each.code == Opcode::Sub ||
                                   each.code == Opcode::Mul || each.code == Opcode::MulAdd);
  });
}

// Swaps in loops that change their word every time. A maximum soon stops changing, and foils nobody then.
std::vector<bool> find_updates(const Program& program) {
  const ControlFlow flow = find_control_flow(program);
  std::vector<bool> computes(flow.loops.size()), updates(program.instructions.size());
  for (const BasicBlock& block : flow.blocks) {
    if (block.loop != no_index &&
        std::ranges::any_of(std::span(program.instructions).subspan(block.first, block.count),
                            does_float_arithmetic))
      computes[block.loop] = true;
  }
  for (std::uint32_t at = 0; at < updates.size(); ++at) {
    const Instruction& swap = program.instructions[at];
    const std::uint32_t loop = flow.block_of(at).loop;
    // The compiler's own loops, for the sums that shared memory lacks, drop the old value.
    const bool drops_old = std::ranges::count(swap.results, no_slot) > 0;
    updates[at] = is_swap(swap) && loop != no_index && (computes[loop] || drops_old);
  }
  return updates;
}

// A word of shared memory takes one update for each window from load to swap. If a share u of the time is
// taken, a swap needs 1 / (1 - u) tries, which adds the windows' time to the block's. A request names only
// its first lane's word, so the chance that two updates meet comes from pairs of those in different warps.
double shared_retry_cycles(const LaunchFacts& facts, const std::vector<bool>& updates) {
  const EventIndex index(*facts.workload.program);
  std::map<std::uint64_t, double> by_word;
  double requests = 0, weighted = 0, lanes = 0, own_pairs = 0, own_meetings = 0, meetings = 0;
  for (const WarpTrace& warp : facts.workload.samples.front().trace.warps) {
    const std::vector<EventSite> sites = index.sites(warp);
    std::map<std::uint64_t, double> own;
    const double before = requests;
    for (std::size_t at = 0; at < sites.size(); ++at) {
      const Event& event = warp.events[at];
      if (!updates[sites[at].instruction] || event.space != Space::Shared || event.lanes == 0) continue;
      ++own[event.address], ++by_word[event.address], ++requests;
      weighted += sites[at].weight;
      // Lanes that all succeed at once keep to words of their own.
      lanes += sites[at].weight * (~event.lanes == 0 ? 1 : std::popcount(event.lanes));
    }
    own_pairs += (requests - before) * (requests - before);
    for (const auto& [word, count] : own) own_meetings += count * count;
  }
  for (const auto& [word, count] : by_word) meetings += count * count;
  if (requests * requests == own_pairs) return 0;
  const double chance = (meetings - own_meetings) / (requests * requests - own_pairs);
  return std::min(weighted, lanes * chance) * facts.gpu.timing.shared.swap_window_cycles *
         facts.placement.blocks / facts.placement.wave_blocks;
}

// Of the threads that swap one word at a time, one succeeds for each round trip, so each tries half as often
// as it has rivals. More tries keep more threads at it, until the two agree.
double global_retry_cycles(const LaunchFacts& facts, const std::vector<bool>& updates, double launch_cycles,
                           double l2_cycles) {
  constexpr int rounds = 16;
  const Workload& workload = facts.workload;
  const double turns = atomics_on_a_word(workload, updates);
  if (turns < 1) return 0;
  double requests = 0;
  for (std::size_t at = 0; at < updates.size(); ++at)
    requests += updates[at] ? workload.tallies[at].executions : 0;
  const L2Timing& l2 = facts.gpu.timing.l2;
  const double trip = l2.latency_cycles + l2.hand_over_cycles,
               one_try = std::max(l2_cycles, contended_atomic_cycles(workload, facts.gpu, facts.placement)),
               warps = facts.placement.wave_blocks *
                       static_cast<double>(workload.samples.front().trace.warps.size());
  double tries = 1, cycles = launch_cycles;
  for (int round = 0; round < rounds; ++round) {
    const double under_way = std::min(
        {requests, warps, requests * std::max(tries * trip, cycles - launch_cycles) / launch_cycles});
    tries = 1 + turns * under_way / requests / 2;
    cycles = std::max({launch_cycles, tries * one_try, turns * trip});
  }
  return cycles > launch_cycles ? cycles : 0;
}

}  // namespace

BlockWaits find_retries(const LaunchFacts& facts, double launch_cycles, double l2_cycles) {
  const Program& program = *facts.workload.program;
  if (std::ranges::none_of(program.instructions, is_swap)) return {};
  const std::vector<bool> updates = find_updates(program);
  const auto first = std::ranges::find(updates, true);
  if (first == updates.end()) return {};
  return {global_retry_cycles(facts, updates, launch_cycles, l2_cycles), shared_retry_cycles(facts, updates),
          fmt::format(
              "Threads that update one word by compare-and-swap, as at line {}, make each other try again.",
              line_of(program.instructions[static_cast<std::size_t>(first - updates.begin())]))};
}

}  // namespace warpwise::inline model
