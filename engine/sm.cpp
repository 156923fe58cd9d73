#include "engine/sm.hpp"

#include <algorithm>
#include <cmath>

#include "memory/fixed_constants.hpp"

namespace warpwise::inline engine {

Sm::Sm(const SmContext& context, std::uint32_t index, Cycle distance_cycles)
    : context_(context),
      index_(index),
      load_store_(context.machine, context.memory, context.l1_bytes, distance_cycles),
      near_instructions_(timing().core.near_instruction_cache_bytes,
                         timing().core.near_instruction_miss_cycles, timing().layout),
      instructions_(timing().core.instruction_cache_bytes, timing().core.instruction_miss_cycles,
                    timing().layout) {
  const std::uint32_t schedulers = context.machine.gpu->issue.schedulers,
                      sharing = context.machine.group_schedulers;
  partitions_.reserve(schedulers);
  for (std::uint32_t i = 0; i < schedulers; ++i)
    partitions_.emplace_back(context.machine, context.scheduler, *this, i / sharing);
  shared_queues_.assign(schedulers / sharing,
                        Slots(static_cast<std::size_t>(timing().queues.memory_instructions) * sharing));
  global_queues_ = shared_queues_;
}

void Sm::queue_until(const Warp& warp, Cycle left_at) {
  if (warp.issue_port != global_memory_port && warp.issue_port != issue_port_of(Pipe::Memory)) return;
  const std::uint32_t group = warp.partition->group(), sharing = context_.machine.group_schedulers;
  Slots& queue = (warp.issue_port == global_memory_port ? global_queues_ : shared_queues_)[group];
  queue.hold_until(left_at);
  for (std::uint32_t i = group * sharing; i < (group + 1) * sharing; ++i)
    partitions_[i].close_port_until(warp.issue_port, queue.next_free_at());
  // The next place goes to another scheduler, if one wants it.
  if (sharing > 1) warp.partition->close_port_until(warp.issue_port, queue.next_free_at() + 1);
}

Cycle Sm::fetch_constant(Cycle now, const Warp& warp, std::uint32_t place) {
  const Gpu& gpu = *context_.machine.gpu;
  const auto [line, is_new] = constants_at_.try_emplace(constant_line_of(place, gpu), 0);
  if (is_new && constants_at_.size() > covered_parameter_lines) {
    const auto blocks = static_cast<double>(warp.block->kernel->workload->launch.grid.count());
    line->second = now + first_read_cycles(is_parameter(place), blocks, gpu);
  }
  return line->second;
}

bool Sm::refills(const KernelModel& kernel) const {
  return kernel.cluster_size == 1 && kernel.occupancy.warps_per_block > 1 &&
         kernel.occupancy.warps_per_block <= timing().launch.refill_warps;
}

// A warp gives up its slot and registers when it ends; the rest its block holds to the last.
bool Sm::fits_between_warps(const KernelModel& kernel) const {
  const Occupancy& wanted = kernel.occupancy;
  const std::uint32_t most_blocks = std::min(
      {wanted.limit(Limiter::Blocks), wanted.limit(Limiter::Barriers), wanted.limit(Limiter::SharedMemory)});
  return refills(kernel) && blocks_.size() < most_blocks &&
         held_warps_ + wanted.warps_per_block <= wanted.warps_per_sm;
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
  if (own >= wanted.blocks_per_sm) return own == blocks_.size() && fits_between_warps(kernel);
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
  const std::size_t length = kernel.code.instructions.size();
  code_fits_ = code_fits_ && near_instructions_.holds(length) && instructions_.holds(length);
  block->sm = index_;
  block->place = free_place();
  block->started_at = block->ends_at = at;
  block->live_warps = static_cast<std::uint32_t>(block->trace.warps.size());
  held_warps_ += block->live_warps;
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
  const Cycle sent_at = std::max({now, warp.memory_sent_at, warp.bulk_stores.all_done_at()});
  const Cycle drained_at = std::max(sent_at, warp.stores_drained_at);
  block.sent_at = std::max(block.sent_at, std::ceil(sent_at));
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
  for (CountingBarrier& meeting : block.warpgroups) meeting.waiters.remove(warp);
  CountingBarrier& cluster_barrier = block.cluster->barrier;
  cluster_barrier.waiters.remove(warp);
  if (warp.cluster_phase > cluster_barrier.phase) --cluster_barrier.arrived;
  cluster_barrier.open_if_complete(block.cluster->live_warps, now, timing().core.cluster_barrier_cycles);
  if (refills(*block.kernel)) {
    leaving_at_.push_back(std::ceil(drained_at));
    retires_at_ = std::min(retires_at_, leaving_at_.back());
  } else {
    --held_warps_;
  }
  if (block.live_warps == 0) retires_at_ = std::min(retires_at_, block.ends_at);
  wake_by(retires_at_);
}

void Sm::post(const MbarrierUpdate& update) {
  MbarrierUpdate timed = update;
  timed.at = std::ceil(update.at);
  updates_.insert(std::ranges::lower_bound(updates_, timed.at, std::greater{}, &MbarrierUpdate::at), timed);
  wake_by(timed.at);
}

void Sm::deliver_updates(Cycle now) {
  for (; !updates_.empty() && updates_.back().at <= now; updates_.pop_back()) {
    const MbarrierUpdate& update = updates_.back();
    update.block->mbarrier(update.address)
        .update(update.arrivals, update.more_bytes, now, timing().core.mbarrier_cycles);
  }
}

void Sm::retire_blocks(Cycle now, std::vector<std::unique_ptr<Block>>& ended) {
  const std::size_t left = std::erase_if(leaving_at_, [now](Cycle at) { return at <= now; });
  held_warps_ -= static_cast<std::uint32_t>(left);
  retires_at_ = leaving_at_.empty() ? never : std::ranges::min(leaving_at_);
  full_for_ = nullptr;
  for (std::unique_ptr<Block>& block : blocks_) {
    if (block->live_warps > 0) continue;
    if (block->ends_at > now) {
      retires_at_ = std::min(retires_at_, block->ends_at);
      continue;
    }
    std::erase_if(updates_, [&block](const MbarrierUpdate& update) { return update.block == block.get(); });
    block->cluster->members[block->rank].block = nullptr;
    ended.push_back(std::move(block));
  }
  std::erase(blocks_, nullptr);
}

bool Sm::step(Cycle now, std::vector<std::unique_ptr<Block>>& ended) {
  deliver_updates(now);
  for (SubPartition& partition : partitions_) {
    if (partition.wakes_at() <= now) partition.step(now);
  }
  const bool retires = retires_at_ <= now;
  if (retires) retire_blocks(now, ended);
  wakes_at_ = updates_.empty() ? retires_at_ : std::min(retires_at_, updates_.back().at);
  for (const SubPartition& partition : partitions_) wakes_at_ = std::min(wakes_at_, partition.wakes_at());
  return retires;
}

}  // namespace warpwise::inline engine
