#include "model/bounds.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/atomics.hpp"
#include "model/interference.hpp"

namespace warpwise::inline model {
namespace {

constexpr double self_limited_share = 0.8, notable_conflict_share = 0.15;

// The blocks that use one copy of a resource over the whole launch.
double users_of(std::size_t resource, const Placement& placement) {
  return resource < sm_resources ? std::ceil(placement.blocks / placement.sms) : placement.blocks;
}

}  // namespace

Totals totals_of(const LaunchFacts& facts, const BlockMix& mix) {
  Totals totals;
  for (std::size_t resource = 0; resource < resource_count; ++resource)
    totals.busy[resource] = users_of(resource, facts.placement) * mix.demands[resource];
  totals.scheduler = users_of(index_of(Resource::Issue), facts.placement) * scheduler_cycles(facts, mix);
  totals.atomics = contended_atomic_cycles(facts.workload, facts.gpu, facts.placement);
  for (const BlockClass& each : mix.classes) {
    const L2Work<double>& l2 = each.cost.l2;
    totals.l2_slices += facts.placement.blocks * each.share * std::max({l2.tags, l2.in, l2.out});
  }
  totals.dispatch = facts.placement.blocks * facts.gpu.timing.launch.block_dispatch_ns *
                    facts.gpu.device.boost_clock_mhz / 1000;
  return totals;
}

double least_cycles(const LaunchFacts& facts, const Totals& totals, const BlockPath& alone) {
  const double lead = facts.gpu.timing.launch.dispatch_lead_us * facts.gpu.device.boost_clock_mhz;
  // Requests for a contended line back up into the crossbar, and hold up the others behind them.
  const double contended =
      totals.atomics + facts.fitted.backed_up_share * std::min(totals.atomics, totals.l2_slices);
  double cycles =
      std::max({totals.dispatch - lead + alone.cycles, contended + alone.idle_cycles[Resource::L2],
                totals.scheduler + alone.idle_cycles[Resource::Issue]});
  for (std::size_t resource = 0; resource < resource_count; ++resource)
    cycles = std::max(cycles, totals.busy[resource] + alone.idle_cycles[resource]);
  return cycles;
}

std::vector<Bound> name_bounds(const LaunchFacts& facts, const BlockMix& mix, const Totals& totals,
                               const Wave& alone, double clock_mhz) {
  const double boost = facts.gpu.device.boost_clock_mhz,
               waves = std::ceil(facts.placement.blocks / facts.placement.wave_blocks);
  std::map<std::string_view, double> bounds{
      {"launch", facts.gpu.timing.launch.graph_us},
      {"dispatch", totals.dispatch / boost},
      {"atomics", totals.atomics / boost},
      {"latency", (waves * alone.cycles - turnaround_cycles(facts)) / clock_mhz}};
  double busiest = 0;
  for (std::size_t resource = 0; resource < resource_count; ++resource) {
    double& bound = bounds[bound_names[resource]];
    bound = std::max(bound, totals.busy[resource] / (resource < sm_resources ? clock_mhz : boost));
    if (resource < sm_resources) busiest = std::max(busiest, waves * mix.busiest[resource] / clock_mhz);
  }
  // A large block can fill a resource by itself. That resource's time is then most of its path, and is not
  // counted as latency.
  if (busiest > self_limited_share * bounds["latency"])
    bounds["latency"] = std::max(0.0, bounds["latency"] - busiest);
  // The registers' time includes the issue slots. It is named for the banks where they add much to those.
  if (const double lost = bounds["register_banks"] - totals.busy[Resource::Issue] / clock_mhz;
      lost < notable_conflict_share * bounds["register_banks"]) {
    bounds["issue"] = std::max(bounds["issue"], bounds["register_banks"]);
    bounds["register_banks"] = lost;
  }
  // Shared memory and L1 take turns at one port: the larger user is named for the whole of it.
  const double port_us = bounds["l1"],
               shared_us = port_us * mix.shared_port_cycles / std::max(1e-9, mix.demands[Resource::DataPort]);
  bounds["shared"] = 2 * shared_us > port_us ? port_us : shared_us;
  if (2 * shared_us > port_us) bounds["l1"] = port_us - shared_us;
  std::vector<Bound> named;
  for (const auto& [name, time_us] : bounds) {
    if (time_us > 1e-9) named.push_back({std::string(name), time_us});
  }
  std::ranges::stable_sort(named, std::greater{}, &Bound::time_us);
  return named;
}

}  // namespace warpwise::inline model
