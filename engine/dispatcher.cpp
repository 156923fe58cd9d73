#include "engine/dispatcher.hpp"

#include <algorithm>

#include "engine/trace_length.hpp"
#include "ir/grid_position.hpp"

namespace warpwise::inline engine {

Dispatcher::Dispatcher(const MachineModel& machine, std::span<const KernelModel> kernels, const RunPlan& plan,
                       std::deque<Sm>& sms)
    : machine_(machine), kernels_(kernels), plan_(plan), sms_(sms), progress_(kernels.size()) {}

std::vector<Sm*> Dispatcher::sms_with_room(const KernelModel& kernel) {
  std::vector<Sm*> found;
  for (std::size_t i = 0; i < sms_.size(); ++i) {
    const std::size_t index = (next_sm_ + i) % sms_.size();
    if (sms_[index].has_room(kernel)) found.push_back(&sms_[index]);
    if (found.size() < kernel.cluster_size) continue;
    next_sm_ = index + 1;
    return found;
  }
  return {};
}

Cycle Dispatcher::start_cluster(std::size_t kernel_index, const std::vector<Sm*>& sms, Cycle now) {
  const KernelModel& kernel = kernels_[kernel_index];
  Progress& progress = progress_[kernel_index];
  const PlannedCluster planned = plan_.kernels[kernel_index].at(progress.started++);
  // A sampled SM is the last of those that it stands for, unless they have had time to drift apart.
  constexpr double drift_rounds = 4;
  const Cycle own = machine_.dispatch_cycles * kernel.cluster_size, all = own * planned.weight;
  const Cycle lead = machine_.timing.launch.dispatch_lead_us * 1000 * machine_.cycles_per_ns;
  const Cycle dispatched_at =
      rate_.serve(now > 0 ? now + lead : 0, all, drift_rounds * (all - own)) - own - lead;
  // The first blocks' dispatch and set-up are part of the launch's own cost.
  const Cycle start =
      std::max(dispatched_at, now > 0 ? now + machine_.timing.launch.block_turnaround_cycles : 0);

  progress.last_started_at = start;

  const auto cluster = std::make_shared<Cluster>();
  cluster->live_warps = kernel.cluster_size * kernel.occupancy.warps_per_block;
  for (std::uint32_t rank = 0; rank < kernel.cluster_size; ++rank) {
    auto block = std::make_unique<Block>();
    block->kernel = &kernel;
    block->kernel_index = static_cast<std::uint32_t>(kernel_index);
    block->weight = planned.weight;
    block->cluster = cluster;
    block->rank = rank;
    cluster->members.push_back({block.get(), sms[rank]});
    const Launch& launch = kernel.workload->launch;
    block->trace =
        kernel.workload->trace_block(block_in_cluster(launch.grid, launch.cluster, {planned.cluster, rank}));
    const double whole_length = trace_length(block->trace);
    progress.whole_length += whole_length;
    progress.longest = std::max(progress.longest, whole_length);
    if (plan_.loop_share < 1) shorten_loops(block->trace, plan_.loop_share);
    progress.length += trace_length(block->trace);
    ++progress.running;
    sms[rank]->start(std::move(block), start);
  }
  return start;
}

// A later kernel gets only the room that the earlier ones have no more blocks for.
Cycle Dispatcher::start_next(Cycle now) {
  std::uint32_t resident_kernels = 0;
  for (std::size_t i = 0; i < kernels_.size(); ++i) {
    const Progress& progress = progress_[i];
    if (progress.started == plan_.kernels[i].size()) {
      resident_kernels += progress.running > 0 ? 1 : 0;
      continue;
    }
    if (resident_kernels >= std::max(1U, machine_.gpu->limits.concurrent_kernels)) break;
    const std::vector<Sm*> sms = sms_with_room(kernels_[i]);
    return sms.empty() ? never : start_cluster(i, sms, now);
  }
  return never;
}

void Dispatcher::note_end(const Block& block) {
  Progress& progress = progress_[block.kernel_index];
  --progress.running;
  progress.ended_at = std::max(progress.ended_at, block.ends_at);
}

}  // namespace warpwise::inline engine
