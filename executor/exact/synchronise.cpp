// Barriers of blocks and of clusters, and mbarriers.
#include <algorithm>
#include <cstring>

#include "executor/exact/places.hpp"

namespace warpwise::inline executor::exact {
namespace {

// The positions in an Act step's inputs, after the two of its address.
constexpr std::size_t first_value = 2, second_value = 3, vote_value = 4;

const Step* barrier_of(const Warp& warp, const Path& path) {
  if (!path.waits) return nullptr;
  const Code& code = warp.run->code;
  const Step& step = code.blocks[path.block].steps[path.step];
  return step.kind == StepKind::Act && code.accesses[step.mode].action == Action::Barrier ? &step : nullptr;
}

NamedBarrier& named_barrier(Warp& warp, const Step& step, Lanes lanes) {
  warp.require_known(step, step.in.subspan(first_value, 2), lanes);
  auto& barriers = warp.block->barriers;
  NamedBarrier& barrier = barriers[warp.rows[step.in[first_value]][first_lane(lanes)] % barriers.size()];
  barrier.threads = warp.rows[step.in[second_value]][first_lane(lanes)];
  return barrier;
}

void release(NamedBarrier& barrier) {
  for (Warp* warp : barrier.waiting) {
    warp->at_barrier = false;
    for (Path& path : warp->paths) {
      const Step& step = *barrier_of(*warp, path);
      path.waits = false;
      ++path.step;
      if (step.out.empty()) continue;
      const AtomicKind kind = warp->run->code.instruction(step).atomic;
      const std::uint32_t result = kind == AtomicKind::Add
                                       ? barrier.ayes
                                       : (kind == AtomicKind::And ? barrier.noes == 0 : barrier.ayes != 0);
      each_lane(path.lanes, [&](unsigned lane) { warp->rows[step.out[0]][lane] = result; });
      warp->set_unknown(step.out[0], path.lanes, barrier.has_unknown_vote ? every_lane : 0);
    }
  }
  barrier.waiting.clear();
  barrier = {.waiting = std::move(barrier.waiting)};
}

// Warps that have exited are not waited for, unless the barrier is for a part of the block.
void release_if_full(Block& block, NamedBarrier& barrier) {
  if (barrier.warps == 0) return;
  const std::size_t named = (barrier.threads + lane_count - 1) / lane_count;
  if (barrier.warps >= (named == 0 || named >= block.warps.size() ? block.live_warps : named))
    release(barrier);
}

// What its 8 bytes of shared memory hold here.
struct Mbarrier {
  std::uint64_t expected : 20, pending : 20, phase : 1;
  std::int64_t bytes : 23;
};

class MbarrierAt {
 public:
  MbarrierAt(Warp& warp, const Step& step, Space space, std::uint64_t address)
      : place_(find_place(warp, step, space, address, sizeof(Mbarrier), true)) {}

  [[nodiscard]] Mbarrier read() const {
    Mbarrier state{};
    std::memcpy(&state, place_.data(), sizeof state);
    return state;
  }
  void write(const Mbarrier& state) const { std::memcpy(place_.data(), &state, sizeof state); }

  void update(std::uint32_t arrivals, std::int64_t more_bytes) const {
    Mbarrier state = read();
    state.bytes += more_bytes;
    state.pending -= arrivals;
    write(state.pending == 0 && state.bytes == 0 ? Mbarrier{state.expected, state.expected, !state.phase, 0}
                                                 : state);
  }

 private:
  Place place_;
};

MbarrierAt mbarrier_of(Warp& warp, const Step& step, unsigned lane) {
  return {warp, step, warp.run->code.accesses[step.mode].space, address_of(warp, step, lane)};
}

}  // namespace

void settle_barriers(Warp& warp) {
  if (warp.live == 0) {
    --warp.block->live_warps;
    for (NamedBarrier& barrier : warp.block->barriers) release_if_full(*warp.block, barrier);
    return;
  }
  NamedBarrier* barrier = nullptr;
  for (const Path& path : warp.paths) {
    const Step* step = barrier_of(warp, path);
    if (step == nullptr) return;
    NamedBarrier* named = &named_barrier(warp, *step, path.lanes);
    if (barrier != nullptr && named != barrier) return;
    barrier = named;
  }
  for (const Path& path : warp.paths) {
    const Step& step = *barrier_of(warp, path);
    if (step.in.size() <= vote_value) continue;
    const Lanes ayes = true_lanes(warp.rows[step.in[vote_value]]);
    barrier->ayes += std::popcount(path.lanes & ayes);
    barrier->noes += std::popcount(path.lanes & ~ayes);
    barrier->has_unknown_vote |= (warp.unknown_in(step.in[vote_value]) & path.lanes) != 0;
  }
  warp.at_barrier = true;
  barrier->waiting.push_back(&warp);
  ++barrier->warps;
  release_if_full(*warp.block, *barrier);
}

void arrive_without_waiting(Warp& warp, const Step& step, Lanes lanes) {
  NamedBarrier& barrier = named_barrier(warp, step, lanes);
  ++barrier.warps;
  release_if_full(*warp.block, barrier);
}

bool passes_cluster_barrier(Warp& warp, Lanes lanes) {
  if ((warp.at_cluster_barrier & lanes) == 0) return true;
  std::deque<Block>& blocks = warp.block->cluster->blocks;
  const auto has_arrived = [](const Warp& each) { return (each.live & ~each.at_cluster_barrier) == 0; };
  if (!std::ranges::all_of(blocks,
                           [&](const Block& block) { return std::ranges::all_of(block.warps, has_arrived); }))
    return false;
  for (Block& block : blocks) {
    for (Warp& each : block.warps) each.at_cluster_barrier = 0;
  }
  return true;
}

void update_mbarrier(Warp& warp, const Step& step, Lanes lanes) {
  const Instruction& instruction = warp.run->code.instruction(step);
  warp.require_known(step, step.in, lanes);
  each_lane(lanes, [&](unsigned lane) {
    const MbarrierAt barrier = mbarrier_of(warp, step, lane);
    const auto value = [&](std::size_t position) { return warp.rows[step.in[position]][lane]; };
    if (instruction.action == Action::MbarrierInit)
      return barrier.write({value(first_value), value(first_value), 0, 0});
    if (instruction.action == Action::MbarrierAsyncArrive) return barrier.update(instruction.count, 0);
    const std::uint32_t token = barrier.read().phase;
    barrier.update(value(first_value), value(second_value));
    for (const Ref ref : step.out) warp.rows[ref][lane] = token;
  });
  for (const Ref ref : step.out) warp.set_unknown(ref, lanes, 0);
}

void complete_mbarrier_bytes(Warp& warp, const Step& step, std::uint32_t address, std::uint32_t bytes) {
  MbarrierAt(warp, step, Space::Shared, address).update(0, -std::int64_t{bytes});
}

bool passes_mbarrier(Warp& warp, const Step& step, Lanes lanes) {
  warp.require_known(step, step.in, lanes);
  for (; lanes != 0; lanes &= lanes - 1) {
    const unsigned lane = first_lane(lanes);
    if (mbarrier_of(warp, step, lane).read().phase == (warp.rows[step.in[first_value]][lane] & 1))
      return false;
  }
  return true;
}

}  // namespace warpwise::inline executor::exact
