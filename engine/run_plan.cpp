#include "engine/run_plan.hpp"

#include <algorithm>
#include <cmath>

#include "engine/deviates.hpp"
#include "engine/trace_length.hpp"
#include "ir/drawn_work.hpp"
#include "memory/trace_size.hpp"
#include "support/arithmetic.hpp"

namespace warpwise::inline engine {
namespace {

// Budgets of the engine's own work, in warp instructions.
constexpr double whole_launch_budget = 250'000;
// A launch of few waves ends with its slowest SM and its busiest slice of L2, which a sample cannot show.
constexpr double short_launch_budget = 2'000'000;
constexpr std::uint64_t short_launch_waves = 4;
constexpr double sample_budget = 500'000;
constexpr double long_block_budget = 1'000'000;  // before loops are cut
constexpr double all_sms_budget = 8'000'000;

struct BlockCost {
  double mean = 0;
  double fixed = 0;  // the part that cutting loops leaves
  double length = 0, longest = 0;
  bool uneven = false;  // blocks differ in their work
};

BlockCost block_cost(const Workload& workload) {
  constexpr double instructions_per_sector = 0.5, instructions_per_block = 50;
  double weight = 0, length = 0, longest = 0, squares = 0, recorded = 0;
  for (const SampledBlock& sample : workload.samples) {
    const double own = trace_length(sample.trace);
    weight += sample.weight;
    length += sample.weight * own;
    longest = std::max(longest, own);
    squares += sample.weight * own * own;
    recorded += sample.weight * recorded_instructions(sample.trace);
  }
  const Counters& counters = workload.counters;
  const double cost =
      length + instructions_per_sector * (counters.global_load_sectors + counters.global_store_sectors);
  const double mean = cost / weight + instructions_per_block;
  return {mean, mean * (recorded + 1) / (length + 1), length / weight, longest,
          squares * weight > 1.003 * length * length};
}

KernelPlan whole_plan(const KernelModel& kernel) {
  const std::uint64_t resident = kernel.occupancy.blocks_per_sm;
  const std::uint64_t places =
      std::max<std::uint64_t>(1, kernel.wave_blocks / resident / kernel.cluster_size);
  const std::uint64_t rounds = ceil_div(kernel.clusters, places);
  KernelPlan plan{kernel.clusters, places, places, rounds, rounds, resident};
  if (const double lead_left = lead_left_by_drawing(*kernel.workload); lead_left < 1 && rounds <= resident) {
    const BlockCost block = block_cost(*kernel.workload);
    plan.drawn_length = std::lerp(block.length, block.longest, lead_left);
  }
  return plan;
}

// The steady rate needs a first wave, a second to measure, and more to keep the SMs full until that one ends.
// Whole waves are left out, so that the tail stays as it is.
std::uint64_t rounds_to_sample(const KernelPlan& plan, double affordable_rounds) {
  constexpr std::uint64_t most_rounds = 256;
  const std::uint64_t least = 2 * plan.wave_rounds + 1;
  const std::uint64_t wanted =
      std::max(least, static_cast<std::uint64_t>(std::min<double>(affordable_rounds, most_rounds)));
  if (plan.rounds <= wanted) return plan.rounds;
  return plan.rounds - round_down(plan.rounds - wanted, plan.wave_rounds);
}

// The share of passes that brings `cost` down to `budget`, or as near as is still a fair sample.
double loop_share_for(double cost, double fixed, double budget) {
  if (cost <= 1.6 * std::max(budget, 2 * fixed)) return 1;  // cutting takes two runs
  return std::max(budget, 2 * fixed) / cost;
}

RunPlan plan_one(const KernelModel& kernel, const MachineModel& machine, bool every_sm) {
  const BlockCost block = block_cost(*kernel.workload);
  const double cluster_cost = block.mean * kernel.cluster_size;
  KernelPlan plan = whole_plan(kernel);
  const double budget = every_sm ? all_sms_budget : sample_budget * (block.uneven ? 2 : 1);
  if (!every_sm) {
    // More SMs show how uneven blocks are balanced, and average out a short launch.
    const double sm_cost = cluster_cost * static_cast<double>(std::min(plan.rounds, 4 * plan.wave_rounds));
    const double most = block.uneven ? 16 : 2;
    const double least = block.uneven && plan.rounds <= 2 * plan.wave_rounds ? 4 : 1;
    plan.sampled_places =
        std::min(plan.places, static_cast<std::uint64_t>(std::clamp(budget / sm_cost, least, most)));
  }
  if (block.uneven) plan.uneven_mean_length = block.length * kernel.cluster_size;
  plan.sampled_rounds =
      rounds_to_sample(plan, budget / cluster_cost / static_cast<double>(plan.sampled_places));
  const double cost = cluster_cost * static_cast<double>(plan.size());
  const auto sms = static_cast<std::uint32_t>(plan.sampled_places * kernel.cluster_size);
  return {std::min(sms, machine.gpu->device.sm_count),
          {plan},
          loop_share_for(cost, cost * block.fixed / block.mean, std::max(budget, long_block_budget))};
}

// Kernels that share the GPU keep all their rounds, since their overlap changes as each of them ends.
RunPlan plan_several(std::span<const KernelModel> kernels, RunPlan plan, bool every_sm) {
  const bool fill_sms = std::ranges::all_of(kernels, [&](const KernelModel& kernel) {
    return kernel.cluster_size == 1 && (kernel.clusters % plan.sms == 0 || kernel.clusters > 4 * plan.sms);
  });
  if (fill_sms && !every_sm) plan.sms = 1;
  double cost = 0, fixed = 0;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    if (plan.sms == 1) plan.kernels[i].sampled_places = 1;
    const BlockCost block = block_cost(*kernels[i].workload);
    const auto blocks = static_cast<double>(plan.kernels[i].size() * kernels[i].cluster_size);
    cost += blocks * block.mean;
    fixed += blocks * block.fixed;
  }
  plan.loop_share = loop_share_for(cost, fixed, all_sms_budget / 2);
  return plan;
}

}  // namespace

std::uint64_t KernelPlan::size() const {
  const std::uint64_t in_last_round = clusters - (rounds - 1) * places;
  return (sampled_rounds - 1) * sampled_places + ceil_div(in_last_round * sampled_places, places);
}

PlannedCluster KernelPlan::at(std::uint64_t position) const {
  if (lone_block) return {*lone_block};
  const std::uint64_t sampled_round = position / sampled_places;
  const bool last = sampled_round + 1 == sampled_rounds;
  // The waves that are left out are spread evenly between those that are kept.
  const std::uint64_t skipped_waves = (rounds - sampled_rounds) / wave_rounds;
  const std::uint64_t gaps = std::max<std::uint64_t>(1, (sampled_rounds - 1) / wave_rounds);
  const std::uint64_t wave = sampled_round / wave_rounds;
  // Uneven blocks are better spread round by round.
  const std::uint64_t round = uneven_mean_length > 0 && sampled_rounds > 1
                                  ? sampled_round * (rounds - 1) / (sampled_rounds - 1)
                                  : sampled_round + skipped_waves * wave / gaps * wave_rounds;

  const std::uint64_t in_round = last ? clusters - (rounds - 1) * places : places;
  const std::uint64_t taken = last ? size() - sampled_round * sampled_places : sampled_places;
  const std::uint64_t low = position % sampled_places * in_round / taken;
  const std::uint64_t high = (position % sampled_places + 1) * in_round / taken;
  return {round * places + low + (mix_bits(position) >> 32) % (high - low),
          static_cast<double>(in_round) / static_cast<double>(taken)};
}

bool RunPlan::complete() const {
  return loop_share == 1 && std::ranges::all_of(kernels, &KernelPlan::complete);
}

RunPlan plan_lone_block(const KernelModel& kernel, std::uint64_t block) {
  const BlockTrace trace = kernel.workload->trace_block(block);
  return {1,
          {{.clusters = 1, .rounds = 1, .sampled_rounds = 1, .lone_block = block}},
          loop_share_for(trace_length(trace), recorded_instructions(trace), sample_budget)};
}

RunPlan plan_run(std::span<const KernelModel> kernels, const MachineModel& machine,
                 const SimulationOptions& options) {
  RunPlan whole{.sms = machine.gpu->device.sm_count};
  double cost = 0;
  for (const KernelModel& kernel : kernels) {
    whole.kernels.push_back(whole_plan(kernel));
    cost += block_cost(*kernel.workload).mean * static_cast<double>(kernel.clusters * kernel.cluster_size);
  }
  if (kernels.size() == 1)
    whole.sms = static_cast<std::uint32_t>(whole.kernels[0].places * kernels[0].cluster_size);
  const bool few_waves = std::ranges::all_of(whole.kernels, [](const KernelPlan& plan) {
    return plan.rounds <= short_launch_waves * plan.wave_rounds;
  });
  if (options.full || cost <= (few_waves ? short_launch_budget : whole_launch_budget)) return whole;
  // An overloaded slice (partition camping) shows only where all SMs meet at the real slices.
  const bool every_sm = !options.address_hash;
  return kernels.size() == 1 ? plan_one(kernels[0], machine, every_sm)
                             : plan_several(kernels, whole, every_sm);
}

}  // namespace warpwise::inline engine
