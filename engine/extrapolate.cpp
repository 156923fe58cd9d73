#include "engine/extrapolate.hpp"

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"

namespace warpwise::inline engine {
namespace {

// Measured over whole waves after the first, so that blocks which move in step are caught in the same phase.
// Counting instructions rather than blocks makes up for blocks that are only partly done.
Cycle steady_round_cycles(const RunRecord& record, const KernelPlan& plan) {
  const std::size_t last = record.rounds.size() - 1;
  const std::size_t settled =
      std::max<std::size_t>(plan.wave_rounds, std::min<std::size_t>(last / 4, last - plan.wave_rounds));
  const std::size_t first = last - round_down<std::size_t>(last - settled, plan.wave_rounds);
  const RoundStart &from = record.rounds[first], &to = record.rounds[last];
  if (to.instructions == from.instructions) return (to.at - from.at) / static_cast<double>(last - first);
  const double round_instructions = static_cast<double>(record.stalls.instructions * plan.sampled_places) /
                                    static_cast<double>(plan.size());
  return (to.at - from.at) / static_cast<double>(to.instructions - from.instructions) * round_instructions;
}

}  // namespace

double run_length(const RunRecord& record) {
  double length = 0;
  for (const Dispatcher::Progress& kernel : record.kernels) length += kernel.length;
  return length;
}

double whole_length(const RunRecord& record) {
  double length = 0;
  for (const Dispatcher::Progress& kernel : record.kernels) length += kernel.whole_length;
  return length;
}

LaunchTotals add_skipped_waves(const RunRecord& record, const RunPlan& plan) {
  LaunchTotals totals{record.cycles, {}, record.l2_read_sectors, record.l2_write_sectors, record.dram};
  for (const Dispatcher::Progress& kernel : record.kernels) totals.kernel_ends.push_back(kernel.ended_at);
  const KernelPlan& kernel = plan.kernels[0];
  const std::uint64_t skipped = kernel.rounds - kernel.sampled_rounds;
  if (skipped == 0) return totals;

  const double scale =
      static_cast<double>(kernel.clusters) / static_cast<double>(kernel.clusters - skipped * kernel.places);
  // A backlog in L2 or DRAM grows through the run without showing in the pace of its rounds.
  const Cycle busiest = std::max(record.l2_busy_cycles, record.dram_busy_cycles) * (scale - 1);
  const Cycle more = std::max(static_cast<double>(skipped) * steady_round_cycles(record, kernel), busiest);
  totals.cycles += more;
  totals.kernel_ends[0] += more;
  for (double* amount : {&totals.l2_read_sectors, &totals.l2_write_sectors, &totals.dram.read_bytes,
                         &totals.dram.write_bytes}) {
    *amount *= scale;
  }
  return totals;
}

LaunchTotals add_skipped_passes(const RunRecord& shorter, const RunRecord& longer, const RunPlan& plan) {
  const LaunchTotals low = add_skipped_waves(shorter, plan);
  LaunchTotals totals = add_skipped_waves(longer, plan);
  const double left = whole_length(longer) - run_length(longer),
               step = run_length(longer) - run_length(shorter);
  const auto follow = [&](double from, double& amount) {
    // Runs of nearly the same length give no slope, and then the average has to do.
    const bool apart = step > run_length(longer) / 8;
    amount += left * (apart ? std::max(0.0, amount - from) / step : amount / run_length(longer));
  };
  follow(low.cycles, totals.cycles);
  for (std::size_t i = 0; i < low.kernel_ends.size(); ++i) follow(low.kernel_ends[i], totals.kernel_ends[i]);
  follow(low.l2_read_sectors, totals.l2_read_sectors);
  follow(low.l2_write_sectors, totals.l2_write_sectors);
  follow(low.dram.read_bytes, totals.dram.read_bytes);
  follow(low.dram.write_bytes, totals.dram.write_bytes);
  return totals;
}

LaunchTotals correct_for_uneven_blocks(LaunchTotals totals, const RunRecord& record, const RunPlan& plan) {
  const KernelPlan& kernel = plan.kernels[0];
  if (kernel.drawn_length > 0 && plan.kernels.size() == 1) {
    const double scale = kernel.drawn_length / std::max(1.0, record.kernels[0].longest);
    totals.cycles *= scale;
    totals.kernel_ends[0] *= scale;
    return totals;
  }
  // In a single wave the longest blocks decide, not the mean.
  if (kernel.uneven_mean_length == 0 || kernel.complete() || kernel.rounds <= kernel.wave_rounds)
    return totals;
  const double factor =
      kernel.uneven_mean_length * static_cast<double>(kernel.size()) / std::max(1.0, whole_length(record));
  // Idle issue slots can take more instructions at no cost, so only busy units count.
  constexpr double limiting_load = 0.5;
  const auto busiest_pipe =
      std::max(std::ranges::max(record.pipe_busy_cycles), record.stalls.scheduler_cycles[Stall::Selected]);
  const double load = std::min(1.0, busiest_pipe / record.scheduler_cycles / limiting_load);
  const double scale = 1 + (factor - 1) * load;
  totals.cycles *= scale;
  totals.kernel_ends[0] *= scale;
  return totals;
}

}  // namespace warpwise::inline engine
