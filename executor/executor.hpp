// Executes whole blocks of one launch.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "executor/block_state.hpp"
#include "executor/contents.hpp"
#include "executor/effort.hpp"
#include "executor/kept_traces.hpp"
#include "executor/plan.hpp"
#include "executor/request_shapes.hpp"
#include "executor/symbolic/work_sites.hpp"
#include "hwdb/gpu.hpp"
#include "ir/launch.hpp"
#include "ir/trace.hpp"

namespace warpwise::inline executor {

// Warps first, first + step, and so on. Warps that communicate must all be run.
struct WarpChoice {
  std::uint32_t first = 0, step = 1;
};

// What to take for the things that a launch leaves open.
struct Guesses {
  Guess branches = Guess::Random;
  StandIns stand_ins = StandIns::Random;
  Image images{};
  std::uint64_t most_block_instructions = limits::max_executed_instructions;
};

class Executor {
 public:
  Executor(std::shared_ptr<const Program> program, const Launch& launch, const Gpu& gpu,
           LoadWatcher watcher = {}, StandIns stand_ins = StandIns::Random);
  // Runs every RangeTest that the program has. For the goal Branches its traces hold no requests.
  Executor(std::shared_ptr<const Program> program, Launch launch, const Gpu& gpu, SliceGoal goal,
           LoadWatcher watcher = {}, StandIns stand_ins = StandIns::Random);
  // The same launch, on the same stand-ins, for another goal.
  Executor(const Executor& other, SliceGoal goal);
  // The same launch and plan under other guesses, with no watcher.
  Executor(const Executor& other, const Guesses& guesses);
  Executor(const Executor&) = delete;  // its memory refers to its launch
  Executor& operator=(const Executor&) = delete;

  [[nodiscard]] BlockTrace run_block(std::uint64_t block) const;
  // Adds what it took to `effort`.
  BlockTrace run_block(std::uint64_t block, WarpChoice choice, double& effort,
                       Skipping skipping = Skipping::Foreseeable) const;
  [[nodiscard]] BlockTrace run_every_iteration(std::uint64_t block) const;

  [[nodiscard]] const Program& program() const { return *program_; }
  [[nodiscard]] const Launch& launch() const { return launch_; }
  [[nodiscard]] const LaunchMemory& memory() const { return memory_; }
  [[nodiscard]] const Plan& plan() const { return analysis_->plan; }
  [[nodiscard]] const WorkSites& sites() const { return analysis_->sites; }
  // One whose formulas say that it accesses shared memory outside its allocation.
  [[nodiscard]] std::optional<std::uint64_t> overrunning_block() const {
    return analysis_->overrunning_block;
  }
  // Whether the blocks of a cluster have to be run together.
  [[nodiscard]] bool runs_clusters() const;
  // Of all the blocks that it has run.
  [[nodiscard]] double effort() const { return static_cast<double>(effort_); }
  [[nodiscard]] std::uint32_t warp_count() const {
    return static_cast<std::uint32_t>((launch_.block.count() + warp_lanes - 1) / warp_lanes);
  }

 private:
  struct Analysis {
    ReadBack read_back;
    Plan plan;
    WorkSites sites;
    std::optional<std::uint64_t> overrunning_block;
    SharedProfiles profiles;
  };

  void prepare(SliceGoal goal, ReadBack read_back, std::optional<Type> usual_data);
  std::vector<BlockTrace> run_together(const std::vector<std::uint64_t>& blocks, WarpChoice choice,
                                       double& effort, Skipping skipping) const;

  std::shared_ptr<const Program> program_;
  Launch launch_;
  LaunchMemory memory_;
  RequestRules rules_;
  std::uint32_t sm_count_;
  std::uint64_t shared_bytes_;
  std::shared_ptr<Analysis> analysis_;  // only its profiles change once it is made
  mutable KeptTraces kept_;
  mutable std::atomic<std::uint64_t> effort_ = 0;
};

}  // namespace warpwise::inline executor
