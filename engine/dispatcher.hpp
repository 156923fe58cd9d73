// Hands blocks to the SMs that have room, at the rate that the GPU can start them.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "engine/run_plan.hpp"
#include "engine/sm.hpp"

namespace warpwise::inline engine {

class Dispatcher {
 public:
  struct Progress {
    std::uint64_t started = 0;  // clusters
    std::uint64_t running = 0;  // blocks
    Cycle last_started_at = 0, ended_at = 0;
    // Of the started blocks: as they run, and before their loops were cut.
    double length = 0, whole_length = 0;
    double longest = 0;  // one block's whole length
  };

  Dispatcher(const MachineModel& machine, std::span<const KernelModel> kernels, const RunPlan& plan,
             std::deque<Sm>& sms);

  // Starts one cluster, if any fits, and returns when; otherwise `never`.
  Cycle start_next(Cycle now);
  void note_end(const Block& block);

  [[nodiscard]] const std::vector<Progress>& progress() const { return progress_; }

 private:
  [[nodiscard]] std::vector<Sm*> sms_with_room(const KernelModel& kernel);
  Cycle start_cluster(std::size_t kernel_index, const std::vector<Sm*>& sms, Cycle now);

  const MachineModel& machine_;
  std::span<const KernelModel> kernels_;
  const RunPlan& plan_;
  std::deque<Sm>& sms_;
  std::vector<Progress> progress_;
  std::size_t next_sm_ = 0;
  Server rate_;
};

}  // namespace warpwise::inline engine
