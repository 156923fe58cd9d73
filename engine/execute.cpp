#include "engine/execute.hpp"

#include <utility>

#include "engine/sm.hpp"
#include "engine/tensor_memory.hpp"
#include "hwdb/sleep.hpp"
#include "ir/tensor_memory.hpp"
#include "support/arithmetic.hpp"

namespace warpwise::inline engine {
namespace {

constexpr std::uint32_t warpgroup_warps = 4;

Outcome pipe_outcome(const Warp& warp, Cycle now) {
  return {now + 1, {now + warp.next->latency_cycles, warp.next->result_wait}};
}

// The launch before this one ended on a tick of the timer.
Cycle wake_time(const Sm& sm, Cycle now, std::uint32_t asked_ns) {
  const double start_ns = 1000 * sm.timing().launch.graph_us;
  return (wake_ns(sm.timing().sleep, start_ns + now / sm.cycles_per_ns(), asked_ns) - start_ns) *
         sm.cycles_per_ns();
}

Outcome queued_outcome(Warp& warp, Sm& sm, AccessTimes times, Stall wait) {
  sm.queue_until(warp, times.left_at);
  warp.memory_sent_at = std::max(warp.memory_sent_at, times.left_at);
  return {times.left_at, {times.done_at, wait}};
}

Outcome access_memory(Warp& warp, Sm& sm, Cycle now) {
  LoadStoreUnit& unit = sm.load_store();
  const Action action = warp.next->action;
  const Space space = warp.event.space;
  // A uniform load has no scoreboard, so a miss stops the warp; and by the time it goes on, other warps may
  // have evicted the line again.
  if (space == Space::Constant && warp.issue_port == issue_port_of(Pipe::Uniform)) {
    warp.held.extend(unit.uniform_constant(now, warp), Stall::ShortScoreboard);
    return pipe_outcome(warp, now);
  }
  if (space == Space::Constant || space == Space::Parameter) {
    return queued_outcome(warp, sm, unit.constant(now, warp), Stall::ShortScoreboard);
  }
  if (space == Space::Shared) return queued_outcome(warp, sm, unit.shared(now, warp), Stall::ShortScoreboard);
  AccessTimes times = unit.global(now, warp);
  if (writes_memory(action)) {
    warp.stores_done_at = std::max(warp.stores_done_at, times.done_at);
    warp.stores_drained_at =
        std::max(warp.stores_drained_at, times.left_at + sm.timing().launch.store_drain_cycles);
  }
  if (action == Action::AsyncCopy) warp.copies.add(times.done_at);
  if (action != Action::Load && action != Action::Atomic) times.done_at = times.left_at;
  return queued_outcome(warp, sm, times, Stall::LongScoreboard);
}

// Calls visit(block, sm) for each block that gets the warp's event, unless it has ended.
template <class Visit>
void for_each_receiver(const Warp& warp, const Visit& visit) {
  const std::vector<Cluster::Member>& members = warp.block->cluster->members;
  const unsigned ranks = warp.event.receivers != 0 ? warp.event.receivers : 1U << warp.block->rank;
  for (std::size_t rank = 0; rank < members.size(); ++rank) {
    if ((ranks >> rank & 1) != 0 && members[rank].block != nullptr)
      visit(*members[rank].block, *members[rank].sm);
  }
}

void start_bulk_copy(Warp& warp, Sm& sm, Cycle now) {
  const Event& event = warp.event;
  const bool between_blocks = warp.next->source->space == Space::Shared;
  const AccessTimes times = between_blocks ? sm.load_store().copy_to_block(now, event.amount)
                                           : sm.load_store().bulk_copy(now, warp);
  if (warp.next->action == Action::BulkStore) {
    warp.stores_drained_at = std::max(warp.stores_drained_at, times.done_at);
    return warp.bulk_stores.add(times.left_at);
  }
  for_each_receiver(warp, [&](Block& block, Sm& receiver) {
    const Cycle done_at =
        &receiver == &sm || between_blocks
            ? times.done_at
            : std::max(times.done_at, receiver.load_store().take_multicast(now, event.amount));
    // The copy's latency was measured up to the end of the wait, so it has the mbarrier's in it.
    const Cluster::Member& counter =
        block.cluster->members[signalled_rank(Action::BulkLoad, event, block.rank)];
    if (counter.block == nullptr) return;
    counter.sm->post({std::max(now + 1, done_at - sm.timing().core.mbarrier_cycles), counter.block,
                      event.detail, 0, -static_cast<std::int64_t>(event.amount)});
  });
}

void wait_at(Waiters& waiters, Warp& warp, Stall reason) {
  waiters.add(warp);
  warp.held.reason = reason;
}

// A batch of products needs all the warps of its warpgroup. Kernels rely on that: it keeps two groups that
// share a numbered barrier from leaving a warp behind.
void meet_warpgroup(Warp& warp, Cycle now) {
  Block& block = *warp.block;
  const auto warps = static_cast<std::uint32_t>(block.warps.size());
  block.warpgroups.resize(ceil_div(warps, warpgroup_warps));
  const std::uint32_t group = warp.index / warpgroup_warps;
  CountingBarrier& meeting = block.warpgroups[group];
  meeting.arrive(warp.held.until);
  wait_at(meeting.waiters, warp, Stall::Gmma);
  meeting.open_if_complete(std::min(warpgroup_warps, warps - group * warpgroup_warps), now, 0);
}

// Shared memory feeds the tensor core while it works, so the slower of the two sets the pace. The four warps
// of a warpgroup are fed together, so each waits for the operands of all.
void start_wgmma(Warp& warp, Sm& sm, Cycle now) {
  const Cycle cycles = warp.next->interval_cycles;
  const Cycle feeding = warp.next->source->bytes * sm.timing().shared.wavefront_cycles / line_bytes;
  const Cycle pace = std::max(cycles, warpgroup_warps * feeding);
  const Cycle fed_at = sm.load_store().feed_tensor_cores(now, feeding);
  const Cycle start = warp.partition->queue_matrix(std::max(now, fed_at - pace), cycles, pace);
  sm.load_store().reserve_for_operands(start + pace, warpgroup_warps * feeding / pace);
  warp.matrix_groups.add(start + cycles + sm.timing().tensor.wgmma_latency_cycles);
  if (!std::exchange(warp.in_matrix_batch, true)) meet_warpgroup(warp, now);
}

// A barrier orders the warp's earlier accesses, so it arrives behind them.
void arrive_at_barrier(Warp& warp, Sm& sm, Cycle now) {
  Block& block = *warp.block;
  if (block.barriers.empty()) block.barriers.resize(barrier_numbers);
  CountingBarrier& barrier = block.barriers[warp.event.detail % barrier_numbers];
  const std::uint32_t warps = ceil_div(warp.event.amount, warp_lanes);
  barrier.expected = warps == block.warps.size() ? 0 : warps;
  barrier.arrive(std::max(sm.pass_barrier_unit(now), warp.memory_sent_at));
  if (warp.next->action == Action::Barrier) wait_at(barrier.waiters, warp, Stall::Barrier);
  barrier.open_if_complete(block.live_warps, now, sm.timing().core.barrier_cycles);
}

void use_cluster_barrier(Warp& warp, const Sm& sm, Cycle now) {
  Cluster& cluster = *warp.block->cluster;
  CountingBarrier& barrier = cluster.barrier;
  if (warp.next->action == Action::ClusterArrive) {
    warp.cluster_phase = barrier.phase + 1;
    barrier.arrive(std::max(now, warp.memory_sent_at));
    barrier.open_if_complete(cluster.live_warps, now, sm.timing().core.cluster_barrier_cycles);
  } else if (barrier.phase < warp.cluster_phase) {
    wait_at(barrier.waiters, warp, Stall::Barrier);
  } else {
    warp.held.extend(barrier.opened_at, Stall::Barrier);
  }
}

void use_mbarrier(Warp& warp, Sm& sm, Cycle now) {
  const Event& event = warp.event;
  const Timing& timing = sm.timing();
  Mbarrier& barrier = warp.block->mbarrier(event.address);
  const Action action = warp.next->action;
  const std::uint32_t dropped = warp.next->source->count != 0 ? event.amount : 0;
  if (action == Action::MbarrierInit) {
    barrier.expected = barrier.pending = event.amount;
    barrier.pending_bytes = 0;
    barrier.parity = event.detail;
  } else if (action == Action::MbarrierWait) {
    if ((event.amount & 1) == barrier.parity) return wait_at(barrier.waiters, warp, Stall::LongScoreboard);
    const Cycle read_at = now + (warp.next->issued ? timing.shared.latency_cycles : 0);
    warp.held.extend(std::max(read_at, barrier.opened_at), Stall::LongScoreboard);
  } else if (action == Action::MbarrierAsyncArrive) {
    if (warp.next->source->count == 0) barrier.pending += event.amount;
    sm.post({std::max(now + 1, warp.copies.all_done_at()), warp.block, event.address, event.amount, 0});
  } else if (action == Action::TmemCommit) {
    for_each_receiver(warp, [&](Block& block, Sm& receiver) {
      receiver.post(
          {std::max(now + 1, warp.matrix_groups.all_done_at()), &block, event.address, event.amount, 0});
    });
  } else if (event.remote) {
    for_each_receiver(warp, [&](Block& block, Sm& receiver) {
      // The latency of a remote load is that of a round trip.
      const Cycle travel = &receiver == &sm ? 1 : timing.shared.remote_latency_cycles / 2;
      block.mbarrier(event.address).expected -= dropped;
      receiver.post({now + travel, &block, event.address, event.amount, event.more_bytes()});
    });
  } else {
    barrier.expected -= dropped;
    barrier.update(event.amount, event.more_bytes(), sm.pass_mbarrier_unit(now), timing.core.mbarrier_cycles);
  }
}

}  // namespace

Outcome execute(Warp& warp, Sm& sm, Cycle now) {
  const DecodedInstruction& instruction = *warp.next;
  const std::uint32_t pending = instruction.source->count;
  if (instruction.has_event && warp.event.lanes == 0) {
    // The guard travels with the access, so one with no active lane still takes its pass.
    if (instruction.issue_port == issue_port_of(Pipe::Memory))
      return queued_outcome(warp, sm, sm.load_store().empty_pass(now, warp), Stall::ShortScoreboard);
    return {now + 1, {now + 1, Stall::Wait}};
  }
  switch (instruction.action) {
    case Action::Load:
    case Action::Store:
    case Action::Atomic:
    case Action::LoadMatrix:
    case Action::StoreMatrix:
    case Action::Prefetch:
    case Action::AsyncCopy:
      return access_memory(warp, sm, now);
    case Action::Shuffle:
      return queued_outcome(warp, sm, sm.load_store().shuffle(now, warp), Stall::ShortScoreboard);
    case Action::AsyncCommit:
      warp.copies.commit();
      return {now + 1, {warp.copies.all_done_at(), Stall::LongScoreboard}};
    case Action::AsyncWait:
      warp.held.extend(warp.copies.wait(pending), Stall::LongScoreboard);
      break;
    case Action::BulkLoad:
    case Action::BulkStore:
      start_bulk_copy(warp, sm, now);
      break;
    case Action::BulkCommit:
      warp.bulk_stores.commit();
      break;
    case Action::BulkWait:
      warp.held.extend(warp.bulk_stores.wait(pending), Stall::LongScoreboard);
      break;
    case Action::Barrier:
    case Action::BarrierArrive:
      arrive_at_barrier(warp, sm, now);
      break;
    case Action::ClusterArrive:
    case Action::ClusterWait:
      use_cluster_barrier(warp, sm, now);
      break;
    case Action::MbarrierInit:
    case Action::MbarrierArrive:
    case Action::MbarrierAsyncArrive:
    case Action::MbarrierWait:
    case Action::TmemCommit:
      use_mbarrier(warp, sm, now);
      break;
    case Action::Fence:
      warp.held.extend(std::max(now + sm.timing().core.fence_cycles, warp.stores_done_at), Stall::Membar);
      break;
    case Action::Sleep:
      if (warp.event.lanes != 0) warp.held.extend(wake_time(sm, now, warp.event.amount), Stall::Sleeping);
      break;
    case Action::TmemMma:
    case Action::TmemCopy:
      start_tensor_work(warp, sm, now);
      break;
    case Action::TmemLoad:
    case Action::TmemStore:
      return access_tensor_memory(warp, sm, now);
    case Action::Wgmma:
      start_wgmma(warp, sm, now);
      break;
    case Action::WgmmaCommit:
      warp.matrix_groups.commit();
      warp.in_matrix_batch = false;
      break;
    case Action::WgmmaWait:
      warp.held.extend(warp.matrix_groups.wait(pending), Stall::Gmma);
      break;
    default:
      break;
  }
  return pipe_outcome(warp, now);
}

}  // namespace warpwise::inline engine
