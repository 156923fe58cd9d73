#include "engine/sm.hpp"

#include <algorithm>
#include <cmath>

namespace warpwise {

Sm::Sm(const SmContext& context, std::uint32_t index)
    : context_(context),
      index_(index),
      load_store_(context.machine, context.memory, context.l1_bytes),
      instruction_cache_(context.machine.timing.core) {
  const std::uint32_t schedulers = context.machine.gpu->issue.schedulers;
  partitions_.reserve(schedulers);
  for (std::uint32_t i = 0; i < schedulers; ++i)
    partitions_.emplace_back(context.machine, context.scheduler, *this);
}

bool Sm::fits(const KernelModel& kernel) const {
  const Gpu& gpu = *context_.machine.gpu;
  const Occupancy& wanted = kernel.occupancy;
  std::uint64_t own = 0, warps = wanted.warps_per_block, registers = wanted.registers_per_block;
  std::uint64_t shared_bytes = wanted.shared_bytes_per_block;
  for (const auto& block : blocks_) {
    const Occupancy& taken = block->kernel->occupancy;
    own += block->kernel == &kernel ? 1 : 0;
    warps += taken.warps_per_block;
    registers += taken.registers_per_block;
    shared_bytes += taken.shared_bytes_per_block;
  }
  if (own >= wanted.blocks_per_sm) return false;
  return own == blocks_.size() ||
         (blocks_.size() < gpu.limits.blocks_per_sm && warps <= gpu.limits.warps_per_sm &&
          registers <= gpu.registers.per_sm && shared_bytes <= gpu.shared.per_sm_bytes);
}

std::uint32_t Sm::free_place() const {
  std::uint32_t place = 0;
  while (std::ranges::any_of(blocks_, [place](const auto& block) { return block->place == place; })) ++place;
  return place;
}

// Ties go round, so that the first warps of all blocks do not meet at one scheduler.
std::size_t Sm::emptiest_partition() const {
  std::vector<std::size_t> held(partitions_.size(), 0);
  for (const auto& block : blocks_) {
    for (const Warp& warp : block->warps)
      ++held[static_cast<std::size_t>(warp.partition - partitions_.data())];
  }
  std::size_t best = blocks_started_ % held.size();
  for (std::size_t i = 1; i < held.size(); ++i) {
    const std::size_t other = (blocks_started_ + i) % held.size();
    if (held[other] < held[best]) best = other;
  }
  // The emptier ones are consecutive, and the block starts at the first of them.
  const bool level = std::ranges::count(held, held[best]) == std::ssize(held);
  while (!level && held[(best + held.size() - 1) % held.size()] == held[best])
    best = (best + held.size() - 1) % held.size();
  return best;
}

void Sm::start(std::unique_ptr<Block> block, Cycle at) {
  const KernelModel& kernel = *block->kernel;
  code_fits_ = code_fits_ && instruction_cache_.holds(kernel.code.instructions.size());
  block->sm = index_;
  block->place = free_place();
  block->ends_at = at;
  block->live_warps = static_cast<std::uint32_t>(block->trace.warps.size());
  block->warps.reserve(block->live_warps);
  std::size_t partition = emptiest_partition();
  ++blocks_started_;
  for (const WarpTrace& trace : block->trace.warps) {
    Warp& warp = block->warps.emplace_back(*kernel.workload->program, kernel.code, trace);
    warp.block = block.get();
    warp.index = static_cast<std::uint32_t>(block->warps.size() - 1);
    warp.partition = &partitions_[partition++ % partitions_.size()];
    warp.issue_end = std::ceil(at + (warp.index + 1) * timing().launch.warp_start_cycles);
    warp.held = {warp.issue_end, Stall::NoWarp};
  }
  for (Warp& warp : blocks_.emplace_back(std::move(block))->warps) {
    if (warp.fetch()) {
      warp.partition->add(warp);
    } else {
      end_warp(warp, warp.issue_end);
    }
  }
}

void Sm::end_warp(Warp& warp, Cycle now) {
  Block& block = *warp.block;
  const Cycle drained_at =
      std::max({now, warp.memory_sent_at, warp.stores_drained_at, warp.bulk_stores.all_done_at()});
  listener().on_warp_end(warp, now, drained_at);
  block.ends_at = std::max(block.ends_at, std::ceil(drained_at));
  --block.live_warps;
  --block.cluster->live_warps;
  // A warp whose last instruction is a barrier has nothing left to wait for, but still counts as arrived.
  for (CountingBarrier& barrier : block.barriers) {
    if (barrier.waiters.remove(warp) && barrier.expected == 0) --barrier.arrived;
    barrier.open_if_complete(block.live_warps, now, timing().core.barrier_cycles);
  }
  for (Mbarrier& barrier : block.mbarriers) barrier.waiters.remove(warp);
  CountingBarrier& cluster_barrier = block.cluster->barrier;
  cluster_barrier.waiters.remove(warp);
  if (warp.cluster_phase > cluster_barrier.phase) --cluster_barrier.arrived;
  cluster_barrier.open_if_complete(block.cluster->live_warps, now, timing().core.cluster_barrier_cycles);
  if (block.live_warps > 0) return;
  retires_at_ = std::min(retires_at_, block.ends_at);
  wake_by(retires_at_);
}

void Sm::post(const MbarrierUpdate& update) {
  MbarrierUpdate timed = update;
  timed.at = std::ceil(update.at);
  updates_.insert(std::ranges::lower_bound(updates_, timed.at, std::greater{}, &MbarrierUpdate::at), timed);
}

void Sm::deliver_updates(Cycle now) {
  for (; !updates_.empty() && updates_.back().at <= now; updates_.pop_back()) {
    const MbarrierUpdate& update = updates_.back();
    update.block->mbarrier(update.address)
        .update(update.arrivals, update.more_bytes, now, timing().core.mbarrier_cycles);
  }
}

void Sm::retire_blocks(Cycle now, std::vector<std::unique_ptr<Block>>& ended) {
  retires_at_ = never;
  for (std::unique_ptr<Block>& block : blocks_) {
    if (block->live_warps > 0) continue;
    if (block->ends_at > now) {
      retires_at_ = std::min(retires_at_, block->ends_at);
      continue;
    }
    std::erase_if(updates_, [&block](const MbarrierUpdate& update) { return update.block == block.get(); });
    ended.push_back(std::move(block));
    full_for_ = nullptr;
  }
  std::erase(blocks_, nullptr);
}

void Sm::step(Cycle now, std::vector<std::unique_ptr<Block>>& ended) {
  deliver_updates(now);
  for (SubPartition& partition : partitions_) {
    if (partition.wakes_at() <= now) partition.step(now);
  }
  if (retires_at_ <= now) retire_blocks(now, ended);
  wakes_at_ = updates_.empty() ? retires_at_ : std::min(retires_at_, updates_.back().at);
  for (const SubPartition& partition : partitions_) wakes_at_ = std::min(wakes_at_, partition.wakes_at());
}

}  // namespace warpwise
