// Turns a launch into a Workload.
#pragma once

#include <memory>
#include <vector>

#include "executor/contents.hpp"
#include "hwdb/gpu.hpp"
#include "ir/workload.hpp"

namespace warpwise::inline executor {

// Runs a sample of the launch. Of the GPU it takes the memory rules and the number of SMs only.
// Throws InputError for a launch that does not fit the program, or a loop that never ends, and
// LaunchFault for one that would fault. The watcher must last as long as the workload's trace_block is used.
Workload make_workload(std::shared_ptr<const Program> program, Launch launch, const Gpu& gpu,
                       LoadWatcher watcher = {}, StandIns stand_ins = StandIns::Random);

class Executor;

// The executor that made the workload, or else a new one.
std::shared_ptr<const Executor> executor_of(const Workload& workload, const Gpu& gpu);

// The same sample with the same weights, run under other guesses. The work map changes as the samples do.
Workload run_sample_again(const Workload& like, const std::shared_ptr<const Executor>& executor);

// The launch if all its blocks were like this one.
Workload grid_of(BlockTrace block, const Workload& like);

// The exact mode: runs every iteration of every block. It is what a sample's tallies are tested against.
std::vector<InstructionTally> tally_exactly(const std::shared_ptr<const Program>& program,
                                            const Launch& launch, const Gpu& gpu);

}  // namespace warpwise::inline executor
