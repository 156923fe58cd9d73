#include "model/block_path.hpp"

#include <algorithm>
#include <cmath>

#include "model/path_tracer.hpp"
#include "model/uneven_warps.hpp"

namespace warpwise::inline model {
namespace path {

PathTracer::PathTracer(const LaunchFacts& facts, const BlockCost& block, const Load& load,
                       std::vector<double>* charges)
    : block_(block),
      facts_(facts),
      timing_(facts.gpu.timing),
      load_(load),
      charges_(charges),
      scheduler_free_(facts.gpu.issue.schedulers * scheduler_resources),
      queues_(facts.gpu, block.trace->warps.size(), facts.workload.program->level == Level::Sketch),
      sync_points_(block.sync_points.arrivals.size()),
      fills_(block.fills, -1) {
  for (std::size_t sync_point = 0; sync_point < sync_points_.size(); ++sync_point)
    sync_points_[sync_point].missing = block.sync_points.arrivals[sync_point];
  first_use_.fill(HUGE_VAL);
  if (load.first_on_sm) cold_.emplace(facts, *load.first_on_sm);
  l2_scale_ = block.l2_request_cycles > 0 ? block.demands[Resource::L2] / block.l2_request_cycles : 0;
  dram_scale_ = block.dram_weight > 0 ? load.dram_cycles / block.dram_weight : 0;
  for (std::uint32_t index = 0; index < block.trace->warps.size(); ++index) {
    WarpPath& warp = warps_.emplace_back(
        WarpPath{&block.trace->warps[index], &block.sites[index], &block.requests[index],
                 &block.sync_points.of_event[index],
                 &scheduler_free_[index % facts.gpu.issue.schedulers * scheduler_resources]});
    warp.tokens.resize(facts.segments.token_count);
    if (!warp.trace->repeats.empty()) warp.run_starts.resize(warp.trace->runs.size());
    if (charges != nullptr) warp.weights = run_weights(*warp.trace);
    enter_run(warp);
    ready_.emplace(0.0, index);
  }
}

BlockPath PathTracer::trace() {
  do {
    while (!ready_.empty()) {
      const std::uint32_t index = ready_.top().second;
      ready_.pop();
      advance(index);
    }
  } while (open_stuck_sync_point());
  BlockPath path;
  path.load_cycles = load_cycles_;
  for (const WarpPath& warp : warps_) {
    path.warp_cycles += warp.now.at + warp.now.skipped;
    path.phases = std::max(path.phases, warp.phases * (1 + warp.now.skipped / std::max(1.0, warp.now.at)));
  }
  end_.opens.at += straggler_cycles(end_.draws);
  end_.opens.meet({std::max(sm_free_[Resource::DataPort], sm_free_[Resource::StoreOut]), 0});
  path.traced_cycles = end_.opens.at;
  path.cycles = end_.opens.at + end_.opens.skipped - gain_as_warps_end();
  for (std::size_t resource = 0; resource < resource_count; ++resource) {
    if (first_use_[resource] < HUGE_VAL)
      path.idle_cycles[resource] = first_use_[resource] + std::max(0.0, end_.opens.at - last_use_[resource]);
  }
  return path;
}

double PathTracer::gain_as_warps_end() const {
  std::vector<double> skipped;
  double lengths = 0, busiest = 0;
  for (const WarpPath& warp : warps_) {
    if (warp.now.skipped <= 0) continue;
    skipped.push_back(warp.now.skipped);
    lengths += warp.now.at + warp.now.skipped;
  }
  if (skipped.size() < 2) return 0;
  for (std::size_t resource = scheduler_resources; resource < sm_resources; ++resource)
    busiest = std::max(busiest, block_.demands[resource] * load_.slowdown[resource]);
  return cycles_gained_as_warps_end(skipped, busiest * static_cast<double>(skipped.size()) / lengths,
                                    facts_.fitted.interference_exponent);
}

// Runs a warp until another one is earlier.
void PathTracer::advance(std::uint32_t index) {
  WarpPath& warp = warps_[index];
  while (warp.segment != nullptr) {
    for (const std::uint32_t token : warp.segment->waits)
      wait_until(warp, warp.tokens[token].free_at, warp.tokens[token].instruction);
    if (!ready_.empty() && warp.now.at > ready_.top().first)
      return ready_.emplace(warp.now.at, index), void();
    if (const double fetched = cold_ ? cold_->ready_at(*warp.segment, warp.now.at) : 0;
        fetched > warp.now.at) {
      warp.now.at = fetched;
      continue;
    }
    const std::uint32_t sync_point = issue(warp);
    if (sync_point != no_sync_point && sync_points_[sync_point].missing > 0)
      return sync_points_[sync_point].waiting.push_back(index);
    if (sync_point != no_sync_point) pass_sync_point(warp, sync_points_[sync_point]);
    next_segment(warp);
  }
  arrive(end_, warp, std::max(warp.now.at, warp.stores_done));
}

// Returns the sync point that the warp must now wait for, if any.
std::uint32_t PathTracer::issue(WarpPath& warp) {
  const Segment& segment = *warp.segment;
  const double start = warp.now.at;
  const double paced = start + segment.cycles + queues_.lost_cycles(number_of(warp), segment, start);
  double end = paced;
  for (const Use& use : segment.uses) {
    if (use.resource == Resource::Registers) continue;  // the segment's own cycles hold its conflicts
    const double served = serve(use.resource, warp.scheduler_free[index_of(use.resource)], start, use.cycles);
    // A warp goes on while its last instruction is still in a slow pipe.
    const double overlap = std::min<double>(use.cycles, pipe_overlap_cycles(segment, use.resource));
    end = std::max({end, served - overlap, paced + (load_.slowdown[use.resource] - 1) * use.cycles});
  }
  queues_.note_segment(number_of(warp), segment, start, end);
  warp.now.at = end;
  for (std::uint32_t offset = 0; charges_ != nullptr && offset < segment.count; ++offset)
    charge(warp, segment.first + offset, (end - start) / segment.count);
  const double issued = end - segment.last_cycles;
  if (segment.action == Action::None) {
    set_tokens(warp, issued + segment.latency_cycles, issued);
    return no_sync_point;
  }
  if (!has_event(segment.action)) return act(warp, issued), no_sync_point;
  const std::size_t event = warp.event++;
  if (accesses_memory(segment.action)) return request(warp, event, issued), no_sync_point;
  return synchronise(warp, event, issued);
}

double PathTracer::pipe_overlap_cycles(const Segment& segment, Resource resource) const {
  if (resource == Resource::Issue) return 0;
  if (resource == Resource::Tensor) return segment.matrix_cycles;
  if (resource == Resource::Sfu) return timing_.pipe(Pipe::Sfu).interval_cycles;
  return resource == Resource::Constant ? facts_.fitted.constant_queue_cycles : 1;
}

void PathTracer::enter_run(WarpPath& warp) {
  const Run& run = warp.trace->runs[warp.run];
  warp.segment = &facts_.segments.list[facts_.segments.starting_at[run.first]];
  warp.left_in_run = run.count;
  if (!warp.run_starts.empty()) warp.run_starts[warp.run] = {warp.now, warp.own_skipped};
}

void PathTracer::next_segment(WarpPath& warp) {
  const Segment& ended = *warp.segment++;
  warp.left_in_run -= ended.count;
  if (warp.left_in_run > 0) return;
  const WarpTrace& trace = *warp.trace;
  if (warp.run + 1 == trace.runs.size()) {
    warp.segment = nullptr;
    return;
  }
  const bool is_issued = !facts_.workload.program->scheduled || ended.last_cycles > 0;
  if (is_issued && trace.runs[warp.run + 1].first != ended.first + ended.count) {
    const bool forward = trace.runs[warp.run + 1].first > ended.first;
    const double refill = std::max(0.0, timing_.core.taken_branch_cycles - ended.last_cycles) +
                          (forward ? timing_.core.forward_branch_cycles : 0);
    charge(warp, ended.first + ended.count - 1, refill);
    warp.now.at += refill;
  }
  ++warp.run;
  for (; warp.repeat < trace.repeats.size() && trace.repeats[warp.repeat].end_run == warp.run;
       ++warp.repeat) {
    const Repeat& repeat = trace.repeats[warp.repeat];
    const WindowStart& start = warp.run_starts[repeat.first_run];
    const double inner = warp.own_skipped - start.own_skipped;
    const double added = static_cast<double>(repeat.times) * (warp.now.at - start.now.at + inner);
    warp.own_skipped += added;
    // The skipped time that it took over at barriers may be these same iterations, skipped earlier by
    // another warp.
    warp.now.skipped = std::max(warp.now.skipped, start.now.skipped + inner + added);
  }
  enter_run(warp);
}

}  // namespace path

BlockPath trace_block_path(const LaunchFacts& facts, const BlockCost& block, const Load& load,
                           std::vector<double>* cycles_by_instruction) {
  return path::PathTracer(facts, block, load, cycles_by_instruction).trace();
}

}  // namespace warpwise::inline model
