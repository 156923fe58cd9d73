// Which part of a launch is stepped through.
//
// The grid is dealt in rounds, each giving every SM one block (or every group of SMs one cluster). A sample
// takes a few SMs' blocks from some of the rounds, in whole waves spread over the grid, and always the last
// round, which may be a partial one. Long loops are then cut short.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/kernel_model.hpp"
#include "engine/simulation.hpp"

namespace warpwise::inline engine {

struct PlannedCluster {
  std::uint64_t cluster = 0;
  double weight = 1;  // the clusters of its round that it stands for
};

struct KernelPlan {
  std::uint64_t clusters = 0;                    // in the grid
  std::uint64_t places = 1, sampled_places = 1;  // clusters in a round
  std::uint64_t rounds = 0, sampled_rounds = 0;
  std::uint64_t wave_rounds = 1;  // that are resident together

  // Where blocks differ in their work: their mean length over the grid, as the Workload has it. Otherwise 0.
  double uneven_mean_length = 0;
  // Where they even out by drawing tiles from a counter: the length of the one that ends last. Otherwise 0.
  double drawn_length = 0;
  std::optional<std::uint64_t> lone_block;  // the plan is for this block only, on an idle GPU

  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] PlannedCluster at(std::uint64_t position) const;
  [[nodiscard]] bool complete() const { return !lone_block && size() == clusters; }
};

struct RunPlan {
  std::uint32_t sms = 0;
  std::vector<KernelPlan> kernels;
  double loop_share = 1;

  [[nodiscard]] bool complete() const;
};

RunPlan plan_run(std::span<const KernelModel> kernels, const MachineModel& machine,
                 const SimulationOptions& options);
RunPlan plan_lone_block(const KernelModel& kernel, std::uint64_t block);

}  // namespace warpwise::inline engine
