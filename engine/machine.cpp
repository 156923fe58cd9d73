#include "engine/machine.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/deadlock.hpp"
#include "engine/timeline_view.hpp"

namespace warpwise::inline engine {
namespace {

constexpr std::uint64_t tick_instructions = 16384;
// Up to here a double holds every cycle and a useful fraction of one: over an hour on any GPU.
constexpr Cycle most_cycles = 1e13;

std::unique_ptr<L2Contents> l2_contents_for(const MachineModel& machine, std::span<const KernelModel> kernels,
                                            const RunPlan& plan, CacheState cache,
                                            const std::function<void(std::uint64_t)>& tick) {
  if (machine.l2_bytes == 0) return nullptr;
  return plan.complete() ? make_exact_l2(machine, kernels, cache, [&tick] { tick(0); })
                         : make_profiled_l2(machine);
}

// Kernels that share an SM share its carve-out.
std::uint64_t l1_bytes_beside(std::span<const KernelModel> kernels, const Gpu& gpu) {
  std::uint32_t carveout = 0;
  for (const KernelModel& kernel : kernels) carveout = std::max(carveout, kernel.occupancy.carveout_bytes);
  return gpu.l1_bytes(carveout);
}

// SMs lie evenly between the nearest to L2 and the farthest, and the first is a mean one. A single wave ends
// with the slowest of the SMs that a sampled one stands for; over more waves the nearer ones take more
// blocks.
Cycle distance_cycles(const MachineModel& machine, const KernelPlan& plan, std::uint32_t sm) {
  const Cycle farthest = machine.timing.l2.farthest_sm_cycles;
  if (plan.sampled_places < plan.places) return plan.rounds <= plan.wave_rounds ? farthest : 0;
  return farthest * (2 * std::fmod(0.5 + sm * std::numbers::phi, 1.0) - 1);
}

class Machine {
 public:
  Machine(const MachineModel& machine, std::span<const KernelModel> kernels, const RunPlan& plan,
          const SimulationOptions& options, const std::function<void(std::uint64_t)>& tick, L2Contents* l2)
      : plan_(plan),
        tick_(tick),
        scheduler_(make_scheduler(options.scheduler)),
        memory_(machine, {plan.kernels[0].sampled_places < plan.kernels[0].places, options.address_hash}, l2),
        stalls_(kernels, options.timeline ? &timeline_ : nullptr),
        dispatcher_(machine, kernels, plan, sms_),
        active_until_(plan.sms, 0) {
    const SmContext context{machine, *scheduler_, memory_, stalls_, l1_bytes_beside(kernels, *machine.gpu)};
    for (std::uint32_t i = 0; i < plan.sms; ++i)
      sms_.emplace_back(context, i, distance_cycles(machine, plan.kernels[0], i));
    for (Sm& sm : sms_) sm_list_.push_back(&sm);
  }

  RunRecord run() {
    dispatch(0);
    Cycle now = 0;
    do {
      // Time jumps straight to the next cycle in which any SM has something to do.
      for (Cycle next = next_wake(); next < never; next = next_wake()) step(now = next);
    } while (release_parted_warpgroups(now) || force_guessed_phases(now));
    if (const std::string stuck = describe_deadlock(sms_); !stuck.empty()) throw Deadlock(stuck);
    return finish();
  }

 private:
  [[nodiscard]] Cycle next_wake() const {
    Cycle next = never;
    for (const Sm* sm : sm_list_) next = std::min(next, sm->wakes_at());
    return next;
  }

  void dispatch(Cycle now) {
    const KernelPlan& first = plan_.kernels[0];
    for (Cycle at = dispatcher_.start_next(now); at < never; at = dispatcher_.start_next(now)) {
      const bool opens_round = (dispatcher_.progress()[0].started - 1) % first.sampled_places == 0;
      if (opens_round && first.sampled_rounds < first.rounds)
        record_.rounds.push_back({now, stalls_.instructions()});
    }
  }

  void step(Cycle now) {
    if (now > most_cycles)
      throw InputError("the launch runs for longer than the engine's limit of 1e13 cycles");
    bool more_room = false;
    for (Sm* sm : sm_list_) {
      if (sm->wakes_at() <= now) more_room |= sm->step(now, ended_);
    }
    if (more_room) {
      for (const auto& block : ended_) {
        dispatcher_.note_end(*block);
        active_until_[block->sm] = now;
        sent_at_ = std::max(sent_at_, block->sent_at);
      }
      ended_.clear();
      dispatch(now);
    }
    if (stalls_.instructions() >= next_tick_) {
      tick_(stalls_.instructions());
      next_tick_ = stalls_.instructions() + tick_instructions;
    }
  }

  // The warps of a warpgroup part only where guesses led them different ways.
  bool release_parted_warpgroups(Cycle now) {
    bool released = false;
    for (const Sm& sm : sms_) {
      for (const auto& block : sm.blocks()) {
        for (CountingBarrier& meeting : block->warpgroups) {
          released |= !meeting.waiters.warps().empty();
          meeting.open_if_complete(meeting.arrived, now, 1);
        }
      }
    }
    return released;
  }

  // A wait that follows from a guess is no deadlock.
  bool force_guessed_phases(Cycle now) {
    const auto misleads = [](const Assumption& assumption) {
      using enum Assumption::Kind;
      return assumption.kind == Branch || assumption.kind == TripCount || assumption.kind == TensorMap ||
             assumption.kind == IrregularLoop;
    };
    bool forced = false;
    for (const Sm& sm : sms_) {
      for (const auto& block : sm.blocks()) {
        if (plan_.loop_share < 1 || std::ranges::none_of(block->trace.assumptions, misleads)) continue;
        for (Mbarrier& barrier : block->mbarriers) {
          if (barrier.waiters.warps().empty()) continue;
          barrier.complete_phase(now + 1);
          forced = record_.forced_phases = true;
        }
      }
    }
    return forced;
  }

  RunRecord finish() {
    record_.kernels = dispatcher_.progress();
    // The wait for the last stores overlaps the launch's own cost.
    record_.cycles = std::max(memory_.idle_at(), sent_at_);
    record_.scheduler_cycles =
        std::max(1.0, record_.cycles * static_cast<double>(sms_.size() * sms_[0].partitions().size()));
    record_.stalls = stalls_.totals();
    for (const Cycle until : active_until_) record_.sm_active_cycles += until;
    for (const Sm& sm : sms_) {
      record_.port_busy_cycles += sm.load_store().port_busy_cycles();
      for (const SubPartition& partition : sm.partitions()) {
        for (IssuePort issue_port = 0; issue_port < issue_port_count; ++issue_port)
          record_.pipe_busy_cycles[issue_port] += partition.busy_cycles(issue_port);
      }
    }
    record_.l2_busy_cycles = memory_.l2_busy_cycles();
    record_.dram_busy_cycles = memory_.dram().channels().busy_cycles();
    record_.l2_read_sectors = memory_.l2_read_sectors();
    record_.l2_write_sectors = memory_.l2_write_sectors();
    record_.dram = memory_.dram().traffic();
    record_.timeline = timeline_.take();
    return std::move(record_);
  }

  const RunPlan& plan_;
  const std::function<void(std::uint64_t)>& tick_;
  std::unique_ptr<Scheduler> scheduler_;
  MemorySystem memory_;
  TimelineView timeline_;
  StallView stalls_;
  std::deque<Sm> sms_;
  std::vector<Sm*> sm_list_;  // quicker to walk
  Dispatcher dispatcher_;
  std::vector<std::unique_ptr<Block>> ended_;
  std::vector<Cycle> active_until_;
  Cycle sent_at_ = 0;
  std::uint64_t next_tick_ = 0;
  RunRecord record_;
};

}  // namespace

RunRecord run_machine(const MachineModel& machine, std::span<const KernelModel> kernels, const RunPlan& plan,
                      const SimulationOptions& options, const std::function<void(std::uint64_t)>& tick) {
  const std::unique_ptr<L2Contents> l2 = l2_contents_for(machine, kernels, plan, options.cache, tick);
  if (l2 && l2->needs_warm_up_launch()) {
    const std::function<void(std::uint64_t)> no_progress = [&tick](std::uint64_t) { tick(0); };
    Machine(machine, kernels, plan, options, no_progress, l2.get()).run();
    l2->end_launch();
  }
  return Machine(machine, kernels, plan, options, tick, l2.get()).run();
}

}  // namespace warpwise::inline engine
