#include "model/block_cost.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/store_merging.hpp"

namespace warpwise {
namespace {

StreamOutlook outlook_of(const LaunchFacts& facts, std::uint32_t instruction, const Event& event) {
  const std::uint32_t number = facts.streams.of_instruction[instruction];
  if (facts.gpu.device.l2_bytes == 0) return {.dram_wait_share = 1};
  if (event.space != Space::Global || number == no_stream) return {};
  const Stream& stream = facts.streams.streams[number];
  const StreamTraffic& traffic = facts.traffic[number];
  // Blocks that read a line at the same moment all wait for DRAM, though it is fetched once.
  const double waiting = stream.random ? 1 : std::min(traffic.sharers, 2.0);
  const double share = traffic.dram_read_bytes * waiting / std::max(1.0, stream.growth.front().read_bytes);
  return {traffic.l1_miss_share, traffic.l1_wait_share, stream.random ? 1 : traffic.sharers,
          std::min(1.0, share)};
}

// The share of the lesser of L2's reads and writes that hides behind the greater, from the rate of a copy.
double l2_overlap(const L2Timing& l2) {
  if (l2.copy_gbs <= 0) return 0;
  return std::clamp(
      (1 / l2.read_gbs + 1 / l2.write_gbs - 2 / l2.copy_gbs) * std::max(l2.read_gbs, l2.write_gbs), 0.0, 1.0);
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
      if (segment->action == Action::None) continue;
      const double port =
          segment->action == Action::Shuffle ? timing.shared.shuffle_cycles : segment->operand_cycles;
      scheduler[Resource::Tensor] += weights[index] * segment->tensor_cycles;
      cost.demands[Resource::DataPort] += weights[index] * port;
      cost.shared_port_cycles += weights[index] * port;
      if (segment->action == Action::Barrier || segment->action == Action::BarrierArrive) {
        cost.demands[Resource::BarrierUnit] += weights[index] * timing.core.barrier_warp_cycles;
      }
    }
  }
}

// What a request takes from DRAM that its stream's traffic does not cover.
double own_dram_bytes(const LaunchFacts& facts, std::uint32_t instruction, const Event& event,
                      const Footprint& footprint, const RequestReuse& reuse, double outgrows_l2) {
  if (facts.gpu.device.l2_bytes == 0) return footprint.bytes_moved;
  const double evicted_bytes = reuse.evicted_sectors * sector_bytes;
  // Local memory is used again by the next block in the slot, unless it has been written back by then.
  if (event.space != Space::Global) return evicted_bytes + outgrows_l2 * reuse.new_sectors * sector_bytes;
  const std::uint32_t stream = facts.streams.of_instruction[instruction];
  return facts.streams.streams[stream].random ? 0 : evicted_bytes / facts.traffic[stream].sharers;
}

void merge_stores(const LaunchFacts& facts, const BlockCost& cost, std::size_t warp,
                  std::vector<RequestCost>& requests) {
  const Program& program = *facts.workload.program;
  const WarpTrace& trace = cost.trace->warps[warp];
  for (const StoreGroup& group : find_store_groups(program, *cost.trace, trace, cost.sites[warp])) {
    const std::uint32_t first = group.events.front();
    const RequestCost merged = cost_of_request(program.instructions[cost.sites[warp][first].instruction],
                                               trace.events[first], &group.merged, {}, {}, facts.gpu);
    for (const std::uint32_t event : group.events) {
      for (const auto field : {&RequestCost::out_cycles, &RequestCost::l2_cycles, &RequestCost::l2_sectors}) {
        requests[event].*field = std::lerp(merged.*field / static_cast<float>(group.events.size()),
                                           requests[event].*field, group.unmerged_share);
      }
    }
  }
}

// Indexed uniform loads of constants go through a cache of a few lines in each scheduler. Once they span
// more, each line is fetched once for the warps in step, and with many warps again between one warp's own
// loads.
void add_uniform_constant_misses(const LaunchFacts& facts, const BlockCost& cost, std::size_t warp,
                                 std::vector<RequestCost>& requests) {
  constexpr double constant_line_bytes = 64;
  const std::vector<Instruction>& code = facts.workload.program->instructions;
  const WarpTrace& trace = cost.trace->warps[warp];
  const auto is_uniform = [&](std::size_t at) {
    return trace.events[at].space == Space::Constant &&
           code[cost.sites[warp][at].instruction].pipe == Pipe::Uniform;
  };
  std::set<std::uint64_t> lines;
  for (std::size_t at = 0; at < requests.size(); ++at) {
    if (is_uniform(at))
      lines.insert(trace.events[at].address / static_cast<std::uint64_t>(constant_line_bytes));
  }
  if (lines.empty()) return;
  double span = constant_line_bytes * static_cast<double>(lines.size());
  for (const Repeat& repeat : trace.repeats) {
    for (std::uint32_t at = repeat.first_event; at < repeat.end_event; ++at) {
      if (is_uniform(at))
        span = std::max(span, std::fabs(static_cast<double>(repeat.strides[at - repeat.first_event])) *
                                  static_cast<double>(repeat.times + 2));
    }
  }
  const L1Timing& l1 = facts.gpu.timing.l1;
  if (span <= l1.uniform_constant_bytes) return;
  const double warps =
      std::max(1.0, facts.placement.blocks_per_sm * static_cast<double>(cost.trace->warps.size()) /
                        facts.gpu.issue.schedulers);
  const double thrashing =
      (1 - l1.uniform_constant_bytes / constant_line_bytes / warps) * (1 - l1.uniform_constant_bytes / span);
  for (std::size_t at = 0; at < requests.size(); ++at) {
    if (!is_uniform(at)) continue;
    const double misses =
        std::max(thrashing, code[cost.sites[warp][at].instruction].bytes / constant_line_bytes / warps);
    requests[at].constant_cycles = static_cast<float>(misses * l1.uniform_constant_miss_cycles);
  }
}

void price_requests(const LaunchFacts& facts, std::size_t warp, const BlockReuse& reuse, Demands& scheduler,
                    BlockCost& cost) {
  const std::vector<RequestReuse>& reuses = reuse.warps[warp];
  const std::vector<Event>& events = cost.trace->warps[warp].events;
  std::vector<RequestCost>& requests = cost.requests.emplace_back();
  requests.reserve(events.size());
  const auto footprint_of = [&](const Event& event) {
    return event.footprint == no_footprint ? nullptr : &cost.trace->footprints[event.footprint];
  };
  for (std::size_t at = 0; at < events.size(); ++at) {
    const std::uint32_t index = cost.sites[warp][at].instruction;
    requests.push_back(cost_of_request(facts.workload.program->instructions[index], events[at],
                                       footprint_of(events[at]), reuses[at],
                                       outlook_of(facts, index, events[at]), facts.gpu));
  }
  add_uniform_constant_misses(facts, cost, warp, requests);
  if (facts.gpu.l1.size_bytes > 0) merge_stores(facts, cost, warp, requests);
  for (std::size_t at = 0; at < events.size(); ++at) {
    const Event& event = events[at];
    const auto [index, weight] = cost.sites[warp][at];
    const Instruction& instruction = facts.workload.program->instructions[index];
    const Footprint* footprint = footprint_of(event);
    const RequestCost& request = requests[at];
    add_request(request, weight, cost.demands);
    scheduler[Resource::Constant] += weight * request.constant_cycles;
    if (event.space == Space::Shared) cost.shared_port_cycles += weight * request.port_cycles;
    if (footprint == nullptr) continue;
    const bool reads = reads_memory(instruction.action);
    (reads ? cost.l2_read_sectors : cost.l2_write_sectors) += weight * request.l2_sectors;
    cost.dram_weight += weight * dram_weight(request);
    if (!reads) cost.l2_write_cycles += weight * request.l2_cycles;
    (reads ? cost.evicted_read_bytes : cost.evicted_write_bytes) +=
        weight * own_dram_bytes(facts, index, event, *footprint, reuses[at], reuse.outgrows_l2);
  }
}

}  // namespace

void add_request(const RequestCost& cost, double weight, Demands& demands) {
  demands[Resource::DataPort] += weight * cost.port_cycles;
  demands[Resource::Fill] += weight * cost.fill_cycles;
  demands[Resource::StoreOut] += weight * cost.out_cycles;

  demands[Resource::L2] += weight * cost.l2_cycles;
}

BlockCost price_block(const LaunchFacts& facts, const BlockTrace& trace) {
  const Program& program = *facts.workload.program;
  const EventIndex index(program);
  BlockCost cost;
  cost.trace = &trace;
  for (const WarpTrace& warp : trace.warps) cost.sites.push_back(index.sites(warp));
  cost.gates = find_gates(program, trace, cost.sites);
  const BlockReuse reuse = find_block_reuse(program, trace, cost.sites, facts.segments.follows_wait,
                                            room_for_one_block(facts.streams, facts.placement, facts.gpu));
  cost.fills = reuse.fills;

  std::vector<Demands> schedulers(facts.gpu.issue.schedulers);
  for (std::size_t warp = 0; warp < trace.warps.size(); ++warp) {
    add_instruction_demands(facts, trace.warps[warp], schedulers[warp % schedulers.size()], cost);
    price_requests(facts, warp, reuse, schedulers[warp % schedulers.size()], cost);
  }
  cost.l2_request_cycles = cost.demands[Resource::L2];
  const double l2_read_cycles = cost.l2_request_cycles - cost.l2_write_cycles;
  cost.demands[Resource::L2] -=
      l2_overlap(facts.gpu.timing.l2) * std::min(l2_read_cycles, cost.l2_write_cycles);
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

}  // namespace warpwise
