#include "engine/simulate.hpp"

#include <algorithm>
#include <optional>

#include "engine/deadlock.hpp"
#include "engine/stragglers.hpp"
#include "engine/summary.hpp"
#include "hwdb/running_clock.hpp"
#include "support/error.hpp"

namespace warpwise::inline engine {
namespace {

// The shorter of the two runs with cut loops, against the longer.
constexpr double shorter_run_share = 0.4;

// Turns the instructions issued in each run into one rising share, and looks for a cancellation.
class ProgressMeter {
 public:
  ProgressMeter(const SimulationOptions& options, std::span<const KernelModel> kernels, const RunPlan& plan)
      : options_(options) {
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      const KernelPlan& kernel = plan.kernels[i];
      expected_ += kernels[i].workload->counters.warp_instructions * static_cast<double>(kernel.size()) /
                   static_cast<double>(kernel.clusters);
    }
    if (plan.loop_share < 1) expected_ *= plan.loop_share * (1 + shorter_run_share);
  }

  void tick(std::uint64_t instructions) const {
    if (options_.cancelled && options_.cancelled()) throw SimulationCancelled();
    if (options_.progress)
      options_.progress(std::min(0.99, static_cast<double>(stepped_ + instructions) / (expected_ + 1)));
  }
  void end_run(const RunRecord& record) { stepped_ += record.stalls.instructions; }
  [[nodiscard]] std::uint64_t stepped() const { return stepped_; }

 private:
  const SimulationOptions& options_;
  double expected_ = 0;
  std::uint64_t stepped_ = 0;
};

struct Measurement {
  RunRecord record;
  LaunchTotals totals;
};

Measurement measure(const MachineModel& machine, std::span<const KernelModel> kernels, const RunPlan& plan,
                    const SimulationOptions& options, ProgressMeter& meter) {
  const auto run = [&](double loop_share) {
    RunPlan cut = plan;
    cut.loop_share = loop_share;
    RunRecord record =
        run_machine(machine, kernels, cut, options, [&meter](std::uint64_t issued) { meter.tick(issued); });
    meter.end_run(record);
    return record;
  };
  RunRecord record = run(plan.loop_share);
  LaunchTotals totals = run_length(record) < whole_length(record)
                            ? add_skipped_passes(run(plan.loop_share * shorter_run_share), record, plan)
                            : add_skipped_waves(record, plan);
  totals = correct_for_uneven_blocks(std::move(totals), record, plan);
  return {std::move(record), std::move(totals)};
}

Simulation run_plan(const MachineModel& machine, std::span<const KernelModel> kernels, const RunPlan& plan,
                    const SimulationOptions& options) {
  ProgressMeter meter(options, kernels, plan);
  auto [record, totals] = measure(machine, kernels, plan, options, meter);
  if (kernels.size() == 1 && !plan.kernels[0].complete() && plan.kernels[0].drawn_length == 0) {
    const Cycle tail = (record.cycles - record.kernels[0].last_started_at) / plan.loop_share;
    const Cycle last_start = std::max(0.0, totals.cycles - tail);
    for (const Straggler& straggler : find_stragglers(kernels[0])) {
      const RunPlan alone = plan_lone_block(kernels[0], straggler.block);
      const Cycle ends_at =
          straggler.start_share * last_start + measure(machine, kernels, alone, options, meter).totals.cycles;
      if (ends_at > totals.cycles) totals.cycles = totals.kernel_ends[0] = ends_at;
    }
  }
  Simulation result = summarise(machine, kernels, plan, record, totals);
  result.sampling.stepped_instructions = meter.stepped();
  result.timeline = std::move(record.timeline);
  return result;
}

// Cutting loops can put a producer out of step with its consumers, so only a run with whole loops proves a
// deadlock.
Simulation run_or_retry(const MachineModel& machine, std::span<const KernelModel> kernels, RunPlan plan,
                        const SimulationOptions& options) {
  try {
    return run_plan(machine, kernels, plan, options);
  } catch (const Deadlock&) {
    if (plan.loop_share == 1) throw;
  }
  plan.loop_share = 1;
  return run_plan(machine, kernels, plan, options);
}

}  // namespace

Simulation simulate(std::span<const Workload> workloads, const Gpu& gpu, const SimulationOptions& options) {
  if (workloads.empty()) throw InputError("there is no kernel to simulate");
  // The step down for tensor cores is taken in the summary.
  const Gpu running = at_light_load(gpu, false);
  const MachineModel machine = make_machine_model(running);
  std::vector<KernelModel> kernels;
  for (const Workload& workload : workloads) kernels.push_back(make_kernel_model(workload, machine));
  if (std::ranges::any_of(kernels, [](const KernelModel& kernel) { return kernel.wave_blocks == 0; })) {
    return {.launchable = false, .scheduler = options.scheduler, .kernels = describe_kernels(kernels)};
  }

  const RunPlan plan = plan_run(kernels, machine, options);
  if (machine.l2_bytes > 0) {
    MachineModel own_share = machine;
    own_share.l2_bytes /= static_cast<double>(kernels.size());
    for (KernelModel& kernel : kernels)
      kernel.traffic = profile_traffic(*kernel.workload, own_share, kernel.wave_blocks, options.cache);
  }
  Simulation result = run_or_retry(machine, kernels, plan, options);
  result.scheduler = options.scheduler;
  if (options.progress) options.progress(1);
  return result;
}

Simulation simulate(const Workload& workload, const Gpu& gpu, const SimulationOptions& options) {
  return simulate(std::span(&workload, 1), gpu, options);
}

}  // namespace warpwise::inline engine
