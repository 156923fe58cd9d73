#include "executor/warp_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "executor/bulk_actions.hpp"
#include "executor/evaluate.hpp"
#include "executor/inputs.hpp"
#include "executor/memory_actions.hpp"
#include "ir/launch_fault.hpp"

namespace warpwise::inline executor {
namespace {

constexpr std::size_t most_carried_local_words = 512;
constexpr std::uint64_t start_effort = 20;
constexpr int most_single_lanes = 4;  // that are quicker to compute one by one

// Machine code has no integer division, and starts one with the divisor's reciprocal.
bool divides_by_zero(const Operation& operation, const Value& a, const Value& b, LaneMask lanes) {
  const bool is_reciprocal = operation.code == Opcode::Reciprocal;
  if (!is_reciprocal && operation.code != Opcode::Div && operation.code != Opcode::Rem) return false;
  const Value& divisor = is_reciprocal ? a : b;
  return (lanes & ~divisor.unknown & ~divisor.true_lanes()) != 0;
}

// Compilers put a spin's first test in front of it. If this block ends in one: whether it is the taken branch
// that leads into the loop.
std::optional<bool> way_into_spin(const Program& program, const Plan& plan, std::uint32_t number) {
  constexpr int most_blocks_between = 2;
  const BasicBlock& block = plan.flow.blocks[number];
  const auto polls = [&](const Step& step) {
    return !step.results.empty() && program.instructions[step.index].polls;
  };
  const auto spins = [&](std::uint32_t to) {
    for (int hop = 0; hop <= most_blocks_between && to != no_index; ++hop) {
      const BasicBlock& at = plan.flow.blocks[to];
      if (at.loop != block.loop) {
        return at.loop != no_index && plan.flow.loops[at.loop].parent == block.loop &&
               plan.loops[at.loop].polls && !plan.loops[at.loop].has_inner_loops;
      }
      if (at.taken != no_index && at.next != no_index) break;
      to = at.taken != no_index ? at.taken : at.next;
    }
    return false;
  };
  if (std::ranges::none_of(plan.steps[number], polls) || spins(block.taken) == spins(block.next))
    return std::nullopt;
  return spins(block.taken);
}

LaneMask lanes_of_warp(const Launch& launch, std::uint32_t index) {
  const std::uint64_t threads =
      std::min<std::uint64_t>(launch.block.count() - std::uint64_t{index} * warp_lanes, warp_lanes);
  return static_cast<LaneMask>(low_mask(static_cast<unsigned>(threads)));
}

[[noreturn]] void refuse_at(const Program& program, std::uint32_t index, const std::string& cause) {
  const auto [file, line] = location_of(program, program.instructions[index]);
  throw EndlessLoop(file, line, cause);
}

}  // namespace

WarpRunner::WarpRunner(BlockState& block, std::uint32_t index)
    : warp_{block, index, 0}, plan_(block.plan), frames_(1), histories_(plan_.loops.size()) {
  restart(index);
}

void WarpRunner::restart(std::uint32_t index) {
  warp_.index = index;
  warp_.alive = lanes_of_warp(warp_.block.launch, index);
  warp_.values.resize(plan_.value_count);
  for (Value& value : warp_.values) value.set_scalar(0, 0, 0);
  warp_.local_words.clear();
  warp_.trace = {};
  warp_.event_instructions.clear();
  warp_.steps = warp_.expected_bytes = 0;
  warp_.work = 0;
  warp_.guessed = false;
  warp_.iterations.resize(plan_.loops.size());
  warp_.visits.assign(plan_.flow.blocks.size(), 0);
  warp_.block.effort += start_effort + plan_.value_count / 3;
  arrivals_ = {};
  arrival_log_.clear();
  frames_.back().waiting.push_back({plan_.flow.blocks[0].rank, 0, warp_.alive});
}

void WarpRunner::run() {
  paused_ = false;
  if (voted_at_ != nullptr) take_votes();
  while (!paused_) {
    if (replay_.passes > 0) {
      replay_next();
    } else if (block_ != no_index) {
      run_steps();
    } else if (!start_next_block()) {
      pause_.kind = Pause::Kind::Done;
      return;
    }
  }
}

void WarpRunner::yield(Pause pause) {
  pause_ = pause;
  paused_ = plan_.warps_communicate;
}

bool WarpRunner::start_next_block() {
  while (frames_.back().waiting.empty() || (frames_.back().waiting.back().lanes & warp_.alive) == 0) {
    Frame& frame = frames_.back();
    if (!frame.waiting.empty()) {
      frame.waiting.pop_back();
      continue;
    }
    if (frames_.size() == 1) return false;
    for (std::size_t index = 0; index < frame.saved.size(); ++index)
      warp_.values[frame.call->saved[index]] = frame.saved[index];
    frames_.pop_back();
  }
  const Group group = frames_.back().waiting.back();
  frames_.back().waiting.pop_back();
  block_ = group.block;
  lanes_ = group.lanes & warp_.alive;
  step_ = 0;

  const BasicBlock& block = plan_.flow.blocks[block_];
  const bool is_header = block.loop != no_index && plan_.flow.loops[block.loop].header == block_;
  if (is_header) visit_header(block.loop, group.rank != block.rank);
  std::vector<Run>& runs = warp_.trace.runs;
  if (!is_header && !runs.empty() && runs.back().lanes == lanes_ &&
      runs.back().first + runs.back().count == block.first) {
    runs.back().count += block.count;
  } else {
    runs.push_back({block.first, block.count, lanes_});
  }
  warp_.steps += block.count;
  warp_.work += block.count;
  ++warp_.visits[block_];
  warp_.block.executed += block.count;
  ++warp_.block.effort;
  if (warp_.block.executed > warp_.block.launch.max_block_instructions) {
    refuse_at(warp_.block.program, block.first,
              fmt::format("this loop does not seem to end: block {} was cut off at the limit of {} executed "
                          "warp instructions",
                          warp_.block.block, warp_.block.launch.max_block_instructions));
  }
  return true;
}

Skip WarpRunner::try_to_skip(std::uint32_t loop) {
  const PlannedLoop& planned = plan_.loops[loop];
  LoopHistory& history = histories_[loop];
  LoopForecast forecast(warp_, loop, lanes_);
  const LoopState state{warp_.values,        warp_.trace, warp_.event_instructions, lanes_,  warp_.steps,
                        arrival_log_.size(), warp_.work,  warp_.iterations[loop],   forecast};
  const bool watching = history.count_iteration(planned, state);
  if (warp_.block.skipping == Skipping::Never) return Skip::None;
  if (history.skip_long_window(planned, state)) return Skip::Sampled;
  if (!watching) return Skip::None;
  warp_.block.effort += 2 + planned.carried.size() / 2;
  carried_ = planned.carried;
  if (warp_.local_words.size() <= most_carried_local_words) {
    for (Place word = plan_.value_count; word < warp_.values.size(); ++word) carried_.push_back(word);
  }
  return history.at_header(planned, carried_, state);
}

void WarpRunner::visit_header(std::uint32_t loop, bool again) {
  if (!again) histories_[loop].enter(warp_.steps);
  if (again && plan_.loops[loop].polls) yield();
  warp_.iterations[loop] = again ? warp_.iterations[loop] + 1 : 0;
  const Skip skip = try_to_skip(loop);
  warp_.block.most_trips[loop] = std::max(warp_.block.most_trips[loop], warp_.iterations[loop] + 1);
  if (skip == Skip::None) return;
  warp_.block.skipped = true;
  if (skip == Skip::Sampled)
    warp_.block.assumptions.insert({Assumption::Kind::IrregularLoop, plan_.flow.blocks[block_].first});
  const Repeat& repeat = warp_.trace.repeats.back();
  if (plan_.warps_communicate) start_replay();
  forget_skipped_stores(
      repeat,
      replay_.passes > 0 || (!arrival_log_.empty() && arrival_log_.back().event >= repeat.first_event),
      warp_);
  for (auto arrival = arrival_log_.rbegin();
       arrival != arrival_log_.rend() && arrival->event >= repeat.first_event; ++arrival) {
    arrivals_[arrival->number] += arrival->weight * static_cast<double>(repeat.times);
    arrival->weight *= static_cast<double>(repeat.times) + 1;
  }
}

void WarpRunner::run_steps() {
  const std::vector<Step>& steps = plan_.steps[block_];
  while (step_ < steps.size()) {
    if (paused_) return;
    const Step& step = steps[step_++];
    LaneMask lanes = lanes_;
    if (step.guard != no_place)
      lanes &= warp_.values[step.guard].true_lanes() ^ (step.guard_negated ? all_lanes : 0);
    if (lanes != 0) compute(step, lanes);
    if (step.action == Action::None) continue;
    if (is_control(step.action)) return transfer(step, lanes);
    if (step.guard != no_place && (warp_.values[step.guard].unknown & lanes_) != 0)
      warp_.assume(Assumption::Kind::Branch, step);
    if (is_lane_access(step.action)) {
      perform_memory_action(step, lanes, warp_);
      if (step.action == Action::Atomic && !step.results.empty()) yield();
    } else if (is_bulk_copy(step.action)) {
      Event event = perform_bulk_copy(step, lanes, warp_);
      if (step.action == Action::BulkLoad && event.lanes != 0)
        count_in_phase(warp_.block.program.instructions[step.index], event);
      warp_.record(step, event);
    } else {
      synchronise(step, lanes);
    }
  }
  if (!steps.empty() && steps.back().action == Action::None && !steps.back().values.empty()) {
    send_in_teams(warp_.value_of(steps.back(), 0));
  } else {
    send(plan_.flow.blocks[block_].next, lanes_);
  }
  block_ = no_index;
}

// Lanes that agree on `team` go on to the next block together, and apart from all others.
void WarpRunner::send_in_teams(const Value& team) {
  for (LaneMask left = lanes_; left != 0;) {
    const auto wanted = static_cast<std::uint32_t>(team.bits[std::countr_zero(left)]);
    LaneMask same = 0;
    for_each_lane(left, [&](unsigned lane) {
      same |= static_cast<LaneMask>(static_cast<std::uint32_t>(team.bits[lane]) == wanted) << lane;
    });
    send(plan_.flow.blocks[block_].next, same, true);
    left &= ~same;
  }
}

// Tells the loop's history of what may change its course.
void WarpRunner::watch(const PlannedOperation& planned, LoopHistory& history, LaneMask lanes) {
  const Operation& operation = planned.operation;
  const Value &a = warp_.as_kept(planned.a), &b = warp_.as_kept(planned.b);
  const bool whole = !is_float(operation.type);
  if (operation.code == Opcode::Compare ||
      (whole && (operation.code == Opcode::Min || operation.code == Opcode::Max))) {
    history.note_comparison(planned, a, b, lanes);
    ++warp_.block.effort;
  } else if (whole && (operation.code == Opcode::Div || operation.code == Opcode::Rem)) {
    // A quotient and a remainder move evenly only until the remainder reaches the divisor.
    const Value& divisor = warp_.at(planned.b);
    evaluate({.code = Opcode::Rem, .type = operation.type}, warp_.at(planned.a), divisor, divisor, lanes,
             computed_);
    history.note_comparison(planned, computed_, b, lanes);
  } else if (planned.may_wrap) {
    history.note_wrap(planned, a, b, lanes);
  }
}

void WarpRunner::compute(const Step& step, LaneMask lanes) {
  const std::uint32_t loop = plan_.flow.blocks[block_].loop;
  const bool skips = loop != no_index && warp_.block.skipping != Skipping::Never;
  LoopHistory* history = skips && histories_[loop].is_watching() ? &histories_[loop] : nullptr;
  // What an unknown guard lets through, or keeps out, is unknown too.
  const LaneMask uncertain = step.guard == no_place ? 0 : warp_.values[step.guard].unknown & lanes_;
  const bool has_few_lanes = lanes != warp_.alive && std::popcount(lanes) <= most_single_lanes;
  warp_.block.effort += step.operations.size();
  for (const PlannedOperation& planned : step.operations) {
    const Operation& operation = planned.operation;
    const Value &a = warp_.as_kept(planned.a), &b = warp_.as_kept(planned.b), &c = warp_.as_kept(planned.c);
    Value& result = warp_.values[planned.result];
    if (history != nullptr) watch(planned, *history, lanes);
    if (divides_by_zero(operation, a, b, lanes)) warp_.assume(Assumption::Kind::DivisionByZero, step);
    const bool is_per_lane = operation.code < Opcode::Ballot;
    if (operation.code >= Opcode::Special) {
      warp_.write(planned.result, read_input(planned, step, warp_), lanes);
    } else if (is_per_lane && lanes == warp_.alive && a.uniform && b.uniform && c.uniform) {
      evaluate_uniform(operation, a, b, c, result);
    } else if (is_per_lane && has_few_lanes) {
      evaluate_lanes(operation, a, b, c, lanes, result);
    } else {
      evaluate(operation, warp_.at(planned.a), warp_.at(planned.b), warp_.at(planned.c), lanes,
               lanes == warp_.alive ? result : computed_);
      if (lanes != warp_.alive) blend(result, computed_, lanes);
    }
    result.unknown |= uncertain;
  }
}

// Decides the lanes whose guard is a stand-in, and returns all that take the branch.
LaneMask WarpRunner::choose_on_unknown(const Step& step, LaneMask taken, LaneMask unknown, bool taken_leaves,
                                       bool next_leaves) {
  const BasicBlock& block = plan_.flow.blocks[block_];
  const auto forced = [&](bool take) { return take ? taken | unknown : taken & ~unknown; };
  if (step.action == Action::Trap || (block.taken != no_index && plan_.leads_to_trap[block.taken]))
    return forced(false);
  if (block.next != no_index && plan_.leads_to_trap[block.next]) return forced(true);
  if (const auto spins_if_taken = way_into_spin(warp_.block.program, plan_, block_)) {
    warp_.assume(Assumption::Kind::Polling, step);
    return forced(!*spins_if_taken);
  }

  warp_.guessed = true;
  const Instruction& instruction = warp_.block.program.instructions[step.index];
  const auto& shares = warp_.block.launch.branch_shares;
  if (const auto share = shares.find(line_of(instruction)); share != shares.end()) {
    taken &= ~unknown;
    for_each_lane(unknown, [&](unsigned lane) {
      const std::uint64_t draw =
          scramble(scramble(warp_.block.block << 10 | (warp_.index * warp_lanes + lane)) + warp_.steps);
      taken |= static_cast<LaneMask>(static_cast<double>(draw) * 0x1p-64 < share->second) << lane;
    });
    return taken;
  }
  if (const std::optional<bool> prints_if_taken = plan_.prints_if_taken[block_]) {
    warp_.assume(Assumption::Kind::NoPrint, step);
    return forced(!*prints_if_taken);
  }
  if (taken_leaves != next_leaves) {
    const LoopHistory& history = histories_[block.loop];
    const bool polls = plan_.loops[block.loop].polls;
    if (!history.has_known_exit() && (polls || history.iterations() >= warp_.block.launch.unknown_trips)) {
      warp_.assume(polls ? Assumption::Kind::Polling : Assumption::Kind::TripCount, step);
      return forced(taken_leaves);
    }
  }
  warp_.assume(Assumption::Kind::Branch, step);
  const Guess guess = warp_.block.launch.guess;
  if (guess == Guess::Random) return taken;
  if (taken_leaves != next_leaves) return forced(guess == Guess::Longest ? next_leaves : taken_leaves);
  constexpr LaneMask even_lanes = 0x55555555;
  return guess == Guess::Longest ? forced(false) | (unknown & even_lanes) : forced(guess == Guess::Taken);
}

LaneMask WarpRunner::lanes_that_leave(const Step& step, LaneMask lanes) {
  if (step.guard == no_place) return lanes;
  const ControlFlow& flow = plan_.flow;
  const BasicBlock& block = flow.blocks[block_];
  const Value& guard = warp_.values[step.guard];
  const auto leaves = [&](std::uint32_t loop, std::uint32_t to) {
    return loop != no_index && step.action != Action::Call &&
           (to == no_index || !flow.loops[loop].holds(flow.blocks[to]));
  };
  for (std::uint32_t loop = block.loop; leaves(loop, block.taken) || leaves(loop, block.next);
       loop = flow.loops[loop].parent) {
    histories_[loop].note_exit_test(guard, lanes_);
  }
  const LaneMask unknown = guard.unknown & lanes_;
  if (step.usually_taken) {
    const LaneMask usual = *step.usually_taken ? lanes_ : 0;
    lanes = (lanes & ~unknown) | (usual & unknown);
    if (lanes != usual) warp_.assume(Assumption::Kind::SlowPath, step);
    return lanes;
  }
  return unknown == 0 ? lanes
                      : choose_on_unknown(step, lanes, unknown, leaves(block.loop, block.taken),
                                          leaves(block.loop, block.next));
}

void WarpRunner::transfer(const Step& step, LaneMask lanes) {
  const BasicBlock& block = plan_.flow.blocks[block_];
  lanes = lanes_that_leave(step, lanes);
  if (step.action == Action::Trap && lanes != 0) warp_.suspect(step, std::countr_zero(lanes));
  send(block.next, step.action == Action::Call ? lanes_ : lanes_ & ~lanes);
  if (step.action == Action::Branch) send(block.taken, lanes);
  if (step.action == Action::Exit || step.action == Action::Trap ||
      (step.action == Action::Return && frames_.size() == 1))
    warp_.alive &= ~lanes;
  if (step.action == Action::Call && lanes != 0) {
    if (frames_.size() > limits::max_call_depth) {
      refuse_at(warp_.block.program, step.index,
                fmt::format("calls nest deeper than the limit of {}", limits::max_call_depth));
    }
    Frame frame{{{plan_.flow.blocks[block.callee].rank, block.callee, lanes}}, &step, {}};
    for (const Place place : step.saved) frame.saved.push_back(warp_.values[place]);
    frames_.push_back(std::move(frame));
  }
  block_ = no_index;
}

// Queues lanes at a block, where they may join some that wait there already.
void WarpRunner::send(std::uint32_t block, LaneMask lanes, bool apart) {
  if (lanes == 0 || block == no_index) return;
  const BasicBlock& target = plan_.flow.blocks[block];
  std::uint32_t rank = target.rank;
  if (target.loop != no_index) {
    const Loop& loop = plan_.flow.loops[target.loop];
    if (loop.header == block && loop.holds(plan_.flow.blocks[block_])) rank = loop.again_rank;
  }
  std::vector<Group>& waiting = frames_.back().waiting;
  const BasicBlock& from = plan_.flow.blocks[block_];
  const bool merges = !apart && (plan_.meetings[block] == Meeting::Merge ||
                                 warp_.block.program.instructions[from.first + from.count - 1].joins);
  auto place = waiting.end();
  for (; place != waiting.begin() && (place - 1)->rank <= rank; --place) {
    Group& other = *(place - 1);
    if (other.rank != rank || !merges || !other.merges) continue;
    other.lanes |= lanes;
    return;
  }
  waiting.insert(place, {rank, block, lanes, merges});
}

}  // namespace warpwise::inline executor
