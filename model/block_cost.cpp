#include "model/block_cost.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/tensor_memory.hpp"
#include "memory/traffic/l1_sharing.hpp"
#include "memory/traffic/store_merging.hpp"
#include "model/cluster_cost.hpp"
#include "model/constant_cost.hpp"
#include "model/local_stores.hpp"
#include "model/outlook.hpp"

namespace warpwise::inline model {
namespace {

// The load/store unit takes in a warp's lanes at its own rate, which on most cards is half the data port's.
double least_port_cycles(const Gpu& gpu) {
  return gpu.timing.pipe(Pipe::Memory).interval_cycles / gpu.issue.schedulers;
}

void add_instruction_demands(const LaunchFacts& facts, const WarpTrace& warp, Demands& scheduler,
                             BlockCost& cost) {
  const Timing& timing = facts.gpu.timing;
  const std::vector<double> weights = run_weights(warp);
  for (std::size_t index = 0; index < warp.runs.size(); ++index) {
    const Run& run = warp.runs[index];
    const Segment* segment = &facts.segments.list[facts.segments.starting_at[run.first]];
    for (std::uint32_t done = 0; done < run.count; done += segment->count, ++segment) {
      for (const Use& use : segment->uses) scheduler[use.resource] += weights[index] * use.cycles;
      cost.in_order_cycles += weights[index] * segment->in_order_cycles / facts.gpu.issue.schedulers;
      if (segment->action == Action::None) continue;
      const double port = segment->action == Action::Shuffle
                              ? std::max(timing.shared.shuffle_cycles, least_port_cycles(facts.gpu))
                              : segment->operand_cycles;
      scheduler[Resource::Tensor] += weights[index] * segment->tensor_cycles;
      scheduler[Resource::Registers] +=
          weights[index] * segment->tensor_cycles * timing.tensor.wgmma_issue_share;
      cost.demands[Resource::DataPort] += weights[index] * port;
      cost.shared_port_cycles += weights[index] * port;
      if (segment->action == Action::Barrier || segment->action == Action::BarrierArrive) {
        cost.demands[Resource::BarrierUnit] += weights[index] * timing.core.barrier_warp_cycles;
      }
    }
  }
}

// A tcgen05 product keeps every scheduler's tensor core busy, whichever warp starts it.
void add_tensor_memory_demands(const LaunchFacts& facts, std::size_t warp, BlockCost& cost) {
  for (std::size_t at = 0; at < cost.sites[warp].size(); ++at) {
    const auto [index, weight] = cost.sites[warp][at];
    const Instruction& instruction = facts.workload.program->instructions[index];
    const Event& event = cost.trace->warps[warp].events[at];
    if ((instruction.action != Action::TmemMma && instruction.action != Action::TmemCopy) || event.lanes == 0)
      continue;
    const TmemCycles cycles = tmem_cycles(instruction, event.amount, facts.gpu);
    cost.demands[Resource::Tensor] += weight * cycles.tensor;
    cost.demands[Resource::DataPort] += weight * cycles.port;
    cost.shared_port_cycles += weight * cycles.port;
  }
}

void merge_stores(const LaunchFacts& facts, BlockCost& cost, std::size_t warp, double store_utilisation,
                  std::vector<RequestCost>& requests) {
  const Program& program = *facts.workload.program;
  const WarpTrace& trace = cost.trace->warps[warp];
  for (const StoreGroup& group : find_store_groups(program, *cost.trace, trace, cost.sites[warp])) {
    const std::uint32_t first = group.events.front();
    const RequestCost merged = cost_of_request(program.instructions[cost.sites[warp][first].instruction],
                                               trace.events[first], &group.merged, {}, {}, facts.gpu);
    const auto unmerged = static_cast<float>(unmerged_share(group, store_utilisation, facts.fitted));
    cost.merges_stores = true;
    for (const std::uint32_t event : group.events) {
      const auto blend = [&](float& own, float all) {
        own = std::lerp(all / static_cast<float>(group.events.size()), own, unmerged);
      };
      RequestCost& request = requests[event];
      blend(request.out_cycles, merged.out_cycles);
      request.in_store_group = true;
      blend(request.l2_sectors, merged.l2_sectors);
      blend(request.l2.tags, merged.l2.tags);
      blend(request.l2.in, merged.l2.in);
      blend(request.l2.across, merged.l2.across);
    }
  }
}

void price_requests(const LaunchFacts& facts, std::size_t warp, const BlockReuse& reuse,
                    double store_utilisation, Demands& scheduler, BlockCost& cost) {
  const std::vector<RequestReuse>& reuses = reuse.warps[warp];
  const std::vector<Event>& events = cost.trace->warps[warp].events;
  std::vector<RequestCost>& requests = cost.requests.emplace_back();
  requests.reserve(events.size());
  const auto footprint_of = [&](const Event& event) {
    return event.footprint == no_footprint ? nullptr : &cost.trace->footprints[event.footprint];
  };
  for (std::size_t at = 0; at < events.size(); ++at) {
    const std::uint32_t index = cost.sites[warp][at].instruction;
    requests.push_back(cost_of_request(
        facts.workload.program->instructions[index], events[at], footprint_of(events[at]), reuses[at],
        outlook_of(facts, index, reuses[at].late && cost.trace->warps[warp].repeats.empty()), facts.gpu));
    float& port_cycles = requests.back().port_cycles;
    if (port_cycles > 0)
      port_cycles = std::max(port_cycles, static_cast<float>(least_port_cycles(facts.gpu)));
    requests.back() = with_cluster_cost(requests.back(), facts.workload.program->instructions[index],
                                        events[at], facts.gpu.timing);
  }
  add_uniform_constant_misses(facts, cost, warp, requests);
  if (facts.gpu.l1.size_bytes > 0) merge_stores(facts, cost, warp, store_utilisation, requests);
  const auto crowding = static_cast<float>(local_store_crowding(facts, cost, warp));
  for (std::size_t at = 0; at < events.size(); ++at) {
    const Event& event = events[at];
    const auto [index, weight] = cost.sites[warp][at];
    const Instruction& instruction = facts.workload.program->instructions[index];
    const Footprint* footprint = footprint_of(event);
    RequestCost& request = requests[at];
    if (event.space == Space::Local && instruction.action == Action::Store)
      request.l2 = {request.l2.tags * crowding, request.l2.in * crowding, 0, request.l2.across};
    add_request(request, weight, cost.demands);
    scheduler[Resource::Constant] += weight * request.constant_cycles;
    if (event.space == Space::Shared) cost.shared_port_cycles += weight * request.port_cycles;
    if (footprint == nullptr) continue;
    const bool reads = reads_memory(instruction.action);
    (reads ? cost.l2_read_sectors : cost.l2_write_sectors) +=
        weight * request.l2_sectors * request.unmerged_share;
    cost.dram_weight += weight * dram_weight(request);
    cost.l2.tags += weight * request.l2.tags;
    cost.l2.in += weight * request.l2.in;
    cost.l2.out += weight * request.l2.out;
    cost.l2.across += weight * request.l2.across;
    // Stores that follow each other complete their sectors before L2 would fetch them.
    if (event.space == Space::Global && !request.in_store_group)
      cost.pieces[facts.traffic.streams.of_instruction[index]].add(reuses[at].pieces, weight);
    if (facts.gpu.device.l2_bytes == 0)
      (reads ? cost.uncached_read_bytes : cost.uncached_write_bytes) += weight * footprint->bytes_moved;
  }
}

// `cost` holds only what does not depend on the demands.
BlockCost with_demands(const LaunchFacts& facts, BlockCost cost, const BlockReuse& reuse,
                       double store_utilisation) {
  std::vector<Demands> schedulers(facts.gpu.issue.schedulers);
  for (std::size_t warp = 0; warp < cost.trace->warps.size(); ++warp) {
    add_instruction_demands(facts, cost.trace->warps[warp], schedulers[warp % schedulers.size()], cost);
    add_tensor_memory_demands(facts, warp, cost);
    price_requests(facts, warp, reuse, store_utilisation, schedulers[warp % schedulers.size()], cost);
  }
  cost.l2_request_cycles = std::exchange(cost.demands[Resource::L2], cost.l2.longest());
  cost.busiest = cost.demands;
  for (std::size_t resource = 0; resource < scheduler_resources; ++resource) {
    double most = 0;
    for (const Demands& scheduler : schedulers) {
      cost.demands[resource] += scheduler[resource] / static_cast<double>(schedulers.size());
      most = std::max(most, scheduler[resource]);
    }
    cost.busiest[resource] += most;
  }
  return cost;
}

// How busy the way to L2 is, against the busiest part of the SM.
double utilisation_by_stores(const Placement& placement, const Demands& demands) {
  const double way = std::max(demands[Resource::StoreOut],
                              demands[Resource::L2] * std::min(placement.sms, placement.blocks));
  return way / std::max(way, *std::max_element(demands.begin(), demands.begin() + sm_resources));
}

}  // namespace

void add_request(const RequestCost& cost, double weight, Demands& demands) {
  demands[Resource::DataPort] += weight * cost.port_cycles;
  demands[Resource::Texture] += weight * cost.texture_cycles;
  demands[Resource::Fill] += weight * cost.fill_cycles;
  demands[Resource::StoreOut] += weight * cost.out_cycles;
  demands[Resource::L2] += weight * cost.l2.longest();
}

BlockCost price_block(const LaunchFacts& facts, const BlockTrace& trace) {
  const Program& program = *facts.workload.program;
  const EventIndex index(program);
  BlockCost cost;
  cost.trace = &trace;
  cost.pieces.resize(facts.traffic.of_stream.size());
  for (const WarpTrace& warp : trace.warps) cost.sites.push_back(index.sites(warp));
  cost.sync_points = find_sync_points(program, trace, cost.sites);
  const BlockReuse reuse =
      find_block_reuse(program, facts.workload.launch.memory, trace, cost.sites, facts.segments.follows_wait,
                       room_for_one_block(facts.traffic, facts.placement, facts.gpu, facts.fitted));
  cost.fills = reuse.fills;
  cost.constant_lines = constant_lines(trace.warps.front(), facts.gpu.timing);
  BlockCost unhurried = with_demands(facts, cost, reuse, 0);
  if (!unhurried.merges_stores) return unhurried;
  return with_demands(facts, std::move(cost), reuse,
                      utilisation_by_stores(facts.placement, unhurried.demands));
}

}  // namespace warpwise::inline model
