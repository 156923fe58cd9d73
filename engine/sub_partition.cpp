#include "engine/sub_partition.hpp"

#include <cmath>

#include "engine/execute.hpp"
#include "engine/sm.hpp"

namespace warpwise::inline engine {
namespace {

// Times that fall inside a cycle count as that cycle, so that fractional intervals keep their average.
constexpr Cycle within_cycle = 0.999;

Stall throttle_of(IssuePort issue_port) {
  if (issue_port == global_memory_port) return Stall::LgThrottle;
  if (issue_port == join_port) return Stall::BranchResolving;
  return issue_port == issue_port_of(Pipe::Memory) ? Stall::MioThrottle : Stall::MathPipeThrottle;
}

// As std::clamp, which compiles to branches that no predictor can follow here.
Cycle between(Cycle time, Cycle earliest, Cycle latest) { return std::min(std::max(time, earliest), latest); }

Cycle cycle_of(Cycle time) {
  return time < never ? static_cast<Cycle>(static_cast<std::int64_t>(time + (1 - within_cycle))) : never;
}

}  // namespace

SubPartition::SubPartition(const MachineModel& machine, const Scheduler& scheduler, Sm& sm,
                           std::uint32_t group)
    : machine_(machine),
      scheduler_(scheduler),
      sm_(sm),
      group_(group),
      greedy_(scheduler.greedy()),
      issue_interval_(machine.gpu->issue.interval_cycles),
      uniform_cache_(machine.timing.l1.uniform_constant_bytes, machine.timing.layout.constant_line_bytes),
      matrix_queue_(static_cast<std::size_t>(machine.timing.queues.memory_instructions)) {}

void SubPartition::add(Warp& warp) {
  warp.partition = this;
  warps_.push_back(&warp);
  wake_by(warp.ready_at);
}

void SubPartition::wake_by(Cycle time) {
  wakes_at_ = std::min(wakes_at_, std::max({cycle_of(time), slot_free_at_, conflict_until_}));
  sm_.wake_by(wakes_at_);
}

bool SubPartition::find_ready(Cycle now) {
  const Cycle by = now + within_cycle;
  std::uint64_t ready = 0;
  Cycle soonest = never;
  for (auto warp = warps_.rbegin(); warp != warps_.rend(); ++warp) {
    const Cycle at = can_issue_at(**warp);
    ready = 2 * ready + (at < by ? 1 : 0);
    soonest = std::min(soonest, at);
  }
  candidates_.ready = ready;
  if (ready == 0) wakes_at_ = std::max(now + 1, cycle_of(soonest));
  return ready != 0;
}

// Age alone would let a few warps shut the rest of their block out for good, which the hardware does not do.
void SubPartition::promote_starved(Cycle now) {
  constexpr Cycle starved_cycles = 256;  // the benchmarks of issue and branches allow 64 to 256
  next_promotion_at_ = now + starved_cycles / 4;
  const auto starved = std::ranges::min_element(warps_, {}, &Warp::ready_at);
  if (starved == warps_.end() || (*starved)->ready_at + starved_cycles > now) return;
  const auto first = std::ranges::find(warps_, (*starved)->block, &Warp::block);
  if (candidates_.last >= first - warps_.begin() && candidates_.last < starved - warps_.begin())
    ++candidates_.last;
  std::rotate(first, starved, starved + 1);
}

void SubPartition::step(Cycle now) {
  const Cycle by = now + within_cycle;
  // A greedy policy need not check the others while its warp can go on.
  const bool stays = greedy_ && candidates_.last_holds &&
                     can_issue_at(*warps_[static_cast<std::size_t>(candidates_.last)]) < by;
  if (!stays && greedy_ && now >= next_promotion_at_) promote_starved(now);
  if (!stays && !find_ready(now)) return;
  const int position = stays ? candidates_.last : scheduler_.pick(candidates_);
  Warp& warp = *warps_[static_cast<std::size_t>(position)];
  const bool yields = warp.next->control.yield;
  bool alive = issue(warp, now, false);
  for (std::uint32_t issued = 1; alive && issued < machine_.gpu->issue.width && can_issue_at(warp) < by;
       ++issued) {
    alive = issue(warp, now, true);
  }
  candidates_.last = alive ? position : position - 1;
  candidates_.last_holds = alive && !yields;
  wakes_at_ = std::max(slot_free_at_, conflict_until_);
  if (alive) return;
  warps_.erase(warps_.begin() + position);
  last_issued_ = nullptr;
  sm_.end_warp(warp, slot_free_at_);
}

void SubPartition::report(const Warp& warp, Cycle now, bool paired) const {
  IssueEvent event{&warp, warp.cursor.instruction(), std::min(warp.issue_end, now)};
  event.held_until = between(warp.held.until, event.since, now);
  event.held_by = warp.held.reason;
  event.ready_at = between(warp.operands.until, event.held_until, now);
  event.dependence = warp.operands.reason;
  // A pipe as fast as the scheduler is never what keeps a warp waiting.
  const bool fast = warp.next->interval_cycles <= issue_interval_ &&
                    throttle_of(warp.issue_port) == Stall::MathPipeThrottle;
  const Cycle port_at = port_free_at_[warp.issue_port];
  const bool conflict = conflict_until_ > slot_free_at_ && conflict_until_ >= now;
  event.unit_at = fast && !conflict ? event.ready_at : between(conflict ? now : port_at, event.ready_at, now);
  event.throttle = conflict ? Stall::DispatchStall : throttle_of(warp.issue_port);
  event.issued_at = now;
  if (!paired) {
    event.slot_cycles = issue_interval_;
    event.idle_cycles = now - slot_free_at_;
    const Stall own = warp.operands.until > warp.held.until ? warp.operands.reason : warp.held.reason;
    event.idle_reason = warp.ready_at < now ? event.throttle : own;
  }
  sm_.listener().on_issue(event);
}

void SubPartition::occupy_pipe(const Warp& warp, Cycle now) {
  const auto occupy = [&](IssuePort issue_port, Cycle cycles) {
    // Where an instruction can wait in front of the unit, its port is free one interval before the unit is.
    const Cycle early = issue_port == issue_port_of(Pipe::Uniform) || issue_port == join_port ? cycles : 0;
    port_free_at_[issue_port] = std::max(port_free_at_[issue_port], now - early) + cycles;
    busy_cycles_[issue_port] += cycles;
  };
  if (warp.next->action == Action::Wgmma) return;
  occupy(warp.issue_port, warp.next->interval_cycles);
  if (warp.issue_port == issue_port_of(Pipe::IntMul))
    occupy(issue_port_of(Pipe::Fp32), warp.next->source->passes > 1
                                          ? warp.next->interval_cycles
                                          : machine_.timing.pipe(Pipe::Fp32).interval_cycles);
}

// A bank gives one register a cycle, and the file takes one. Reads may run two cycles behind issue before
// they hold it up, and results one.
Cycle SubPartition::read_registers(const Warp& warp, Cycle now) {
  const DecodedInstruction& instruction = *warp.next;
  const auto& reads = last_issued_ == &warp ? instruction.bank_cycles_reused : instruction.bank_cycles;
  last_issued_ = &warp;
  Cycle start = now;
  for (std::size_t bank = 0; bank < bank_free_at_.size(); ++bank) {
    const Cycle from = std::max(bank_free_at_[bank], now);
    if (reads[bank] > 0) start = std::max(start, from);
    bank_free_at_[bank] = from + reads[bank];
  }
  results_free_at_ = std::max(results_free_at_, now) + instruction.result_cycles;
  conflict_until_ = std::max(std::ranges::max(bank_free_at_) - 2, results_free_at_ - 1);
  // A warpgroup's product passes its sums through the registers, and leaves only a part of the time.
  if (now < matrix_free_at_ && instruction.action != Action::Wgmma) {
    const double share = machine_.timing.tensor.wgmma_issue_share;
    const Cycle end = std::max(conflict_until_, slot_free_at_);
    conflict_until_ = end + (end - now) * share / std::max(0.01, 1 - share);
  }
  return start;
}

bool SubPartition::issue(Warp& warp, Cycle now, bool paired) {
  report(warp, now, paired);
  const DecodedInstruction& instruction = *warp.next;
  const std::uint32_t index = warp.cursor.instruction();
  slot_free_at_ = warp.issue_end = now + issue_interval_;
  const Cycle start = read_registers(warp, now);
  occupy_pipe(warp, now);
  // Counted from the issue: operands are read in order, so the warp's next instruction is as late as this
  // one.
  warp.held = {now + instruction.control.stall_cycles, Stall::Wait};

  const Outcome outcome =
      instruction.action == Action::None
          ? Outcome{start + 1, {start + instruction.latency_cycles, instruction.result_wait}}
          : execute(warp, sm_, now);
  for (std::uint32_t i = instruction.first_result; i < instruction.end_result; ++i) {
    warp.scoreboards[warp.code->scoreboards[i]].extend(outcome.result.until, outcome.result.reason);
  }
  if (instruction.control.read_scoreboard != Control::none) {
    warp.scoreboards[instruction.control.read_scoreboard].extend(outcome.read_at, Stall::ShortScoreboard);
  }
  if (const std::optional<std::uint32_t>& place = instruction.source->fixed_constant)
    warp.held.extend(sm_.fetch_constant(now, warp, *place), Stall::ShortScoreboard);

  warp.cursor.advance();
  if (!warp.cursor.done()) {
    const CoreTiming& core = machine_.timing.core;
    if (const std::uint32_t target = warp.cursor.instruction(); target != index + 1) {
      warp.held.extend(now + core.taken_branch_cycles + (target > index ? core.forward_branch_cycles : 0),
                       Stall::BranchResolving);
    }
    warp.held.extend(sm_.fetch_instruction(now, warp), Stall::NoInstruction);
  }
  // One instruction may stand for two actions, such as a product and the end of its group.
  bool alive = warp.fetch();
  for (; alive && !warp.next->issued; alive = warp.fetch()) {
    execute(warp, sm_, now);
    warp.cursor.advance();
  }
  return alive;
}

Cycle SubPartition::queue_matrix(Cycle now, Cycle cycles, Cycle pace) {
  const Cycle start = std::max(matrix_free_at_, now);
  matrix_free_at_ = start + pace;
  matrix_queue_.hold_until(matrix_free_at_);
  port_free_at_[issue_port_of(Pipe::Tensor)] = matrix_queue_.next_free_at();
  busy_cycles_[issue_port_of(Pipe::Tensor)] += cycles;
  return start;
}

}  // namespace warpwise::inline engine
