// The other actions on a block's critical path: shuffles, asynchronous work, fences, sleeps and arrivals.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "hwdb/sleep.hpp"
#include "ir/tensor_memory.hpp"
#include "model/path_tracer.hpp"

namespace warpwise::inline model::path {

void PathTracer::act(WarpPath& warp, double issued) {
  const Segment& segment = *warp.segment;
  const std::uint32_t instruction = last_instruction(warp);
  const std::uint32_t pending = facts_.workload.program->instructions[instruction].count;
  double written = issued + segment.latency_cycles;
  switch (segment.action) {
    case Action::Shuffle:
      written = serve(Resource::DataPort, issued, timing_.shared.shuffle_cycles) -
                timing_.shared.shuffle_cycles + timing_.shared.shuffle_latency_cycles;
      break;
    case Action::Wgmma: {
      double& tensor_free = warp.scheduler_free[index_of(Resource::Tensor)];

      // Operands stream in while it runs, for every scheduler at once.
      const double operand_cycles = segment.operand_cycles * facts_.gpu.issue.schedulers;
      serve(Resource::Tensor, tensor_free, warp.now.at,
            std::max<double>(segment.tensor_cycles, operand_cycles));
      queues_.note_product(number_of(warp), segment, tensor_free);
      warp.matrices.open_done = tensor_free + timing_.tensor.wgmma_latency_cycles;
      written = issued;
      break;
    }
    case Action::TmemLoad:
    case Action::TmemStore:
      issued += tmem_access_cycles(facts_.workload.program->instructions[instruction], facts_.gpu);
      wait_until(warp, issued, instruction);
      written = issued + timing_.tmem.access_latency_cycles;
      break;
    case Action::AsyncCommit:
      warp.copies.committed.push_back(warp.copies.open_done);
      if (warp.in_flight.chance > 0) warp.exposed = std::exchange(warp.in_flight, {});
      written = issued;
      break;
    case Action::BulkCommit:
      warp.bulk_stores.committed.push_back(warp.bulk_stores.open_done);
      break;
    case Action::WgmmaCommit:
      warp.matrices.committed.push_back(warp.matrices.open_done);
      break;
    case Action::AsyncWait:
      if (warp.copies.done_but(pending) <= warp.now.at) warp.exposed = {};
      wait_until(warp, warp.copies.done_but(pending), instruction);
      break;
    case Action::BulkWait:
      wait_until(warp, warp.bulk_stores.done_but(pending), instruction);
      break;
    case Action::WgmmaWait:
      wait_until(warp, warp.matrices.done_but(pending), instruction);
      break;
    case Action::ClusterWait:  // the last arrival travels to the other blocks
      wait_until(warp,
                 warp.now.at + timing_.shared.remote_latency_cycles / 2 + timing_.core.cluster_barrier_cycles,
                 instruction);
      break;
    default:
      break;
  }
  set_tokens(warp, written, issued);
}

// The SM's tensor cores work as one, so one queue stands for them all.
void PathTracer::start_tensor_work(WarpPath& warp, const Event& event, double issued) {
  if (event.lanes == 0) return;
  const TmemCycles cycles =
      tmem_cycles(facts_.workload.program->instructions[last_instruction(warp)], event.amount, facts_.gpu);
  const double interval = std::max(cycles.tensor * load_.slowdown[Resource::Tensor],
                                   cycles.port * load_.slowdown[Resource::DataPort]);
  const double start = std::max(issued, sm_free_[Resource::Tensor]);
  sm_free_[Resource::Tensor] = start + interval;
  for (const Resource resource : {Resource::Tensor, Resource::DataPort}) {
    note_use(resource, start);
    note_use(resource, start + interval);
  }
  warp.matrices.open_done = start + interval - cycles.interval() + cycles.latency;
  wait_until(warp, start - timing_.tmem.queue_cycles, last_instruction(warp));
}

// The block before this one ended on a tick: in the first wave a launch ago, and later a turnaround ago.
double PathTracer::wake_cycle(double now, std::uint32_t asked_ns) const {
  const double per_ns = facts_.gpu.device.boost_clock_mhz / 1000;
  const double start =
      std::lerp(timing_.launch.block_turnaround_cycles, 1000 * timing_.launch.graph_us * per_ns,
                std::min(1.0, facts_.placement.wave_blocks / facts_.placement.blocks));
  return per_ns * wake_ns(timing_.sleep, (start + now) / per_ns, asked_ns) - start;
}

std::ptrdiff_t PathTracer::fencing_warps() {
  const auto is_fence = [&](const EventSite& site) {
    return facts_.workload.program->instructions[site.instruction].action == Action::Fence;
  };
  if (fencing_warps_ == 0) {
    fencing_warps_ = std::ranges::count_if(block_.sites, [&](const std::vector<EventSite>& sites) {
      return std::ranges::any_of(sites, is_fence);
    });
  }
  return fencing_warps_;
}

// A fence flushes the SM's stores if there are any, and on some GPUs always. An SM does one flush at a time,
// so where many of its warps fence, each first waits for the one under way.
double PathTracer::fence_end(WarpPath& warp, double issued) {
  const double trip = timing_.l2.latency_cycles, last_store = sm_free_[Resource::StoreOut];
  const double flushes = last_store > std::exchange(warp.fenced_until, last_store)
                             ? 1
                             : std::clamp(timing_.core.fence_cycles / std::max(1.0, trip) - 1, 0.0, 1.0);
  const double fencing = facts_.placement.blocks_per_sm * static_cast<double>(fencing_warps());
  const double ahead = fencing > facts_.gpu.issue.schedulers ? flushes * trip : 0;
  return std::max(issued, warp.stores_done) + timing_.core.fence_cycles + ahead;
}

std::uint32_t PathTracer::synchronise(WarpPath& warp, std::size_t event, double issued) {
  const Action action = warp.segment->action;
  const std::uint32_t sync_point = (*warp.sync_points)[event];
  set_tokens(warp, issued + warp.segment->latency_cycles, issued);
  if (action == Action::Fence) {
    if (warp.trace->events[event].lanes != 0)
      wait_until(warp, fence_end(warp, issued), last_instruction(warp));
  } else if (action == Action::Sleep) {
    if (const Event& sleep = warp.trace->events[event]; sleep.lanes != 0)
      wait_until(warp, wake_cycle(issued + warp.now.skipped, sleep.amount) - warp.now.skipped,
                 last_instruction(warp));
  } else if (action == Action::Barrier || action == Action::BarrierArrive) {
    // A barrier queues behind the warp's shared-memory accesses.
    arrive_at(sync_point, warp, serve(Resource::BarrierUnit, issued, timing_.core.barrier_warp_cycles));
  } else if (action == Action::TmemMma || action == Action::TmemCopy) {
    start_tensor_work(warp, warp.trace->events[event], issued);
  } else if (action == Action::TmemCommit) {
    arrive_at(sync_point, warp, std::max(issued, warp.matrices.open_done));
  } else if (action != Action::MbarrierWait) {
    const double travel = warp.trace->events[event].remote ? timing_.shared.remote_latency_cycles : 0;
    arrive_at(sync_point, warp,
              std::max(issued + travel, action == Action::MbarrierAsyncArrive ? warp.copies.open_done : 0));
  }
  return action == Action::Barrier || action == Action::MbarrierWait ? sync_point : no_sync_point;
}

}  // namespace warpwise::inline model::path
