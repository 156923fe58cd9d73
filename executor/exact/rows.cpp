// Makes a warp's rows few and its steps fewer: copies are followed, dead steps dropped, and rows reused.
#include <algorithm>
#include <iterator>
#include <numeric>
#include <queue>

#include "executor/exact/code.hpp"

namespace warpwise::inline executor::exact {
namespace {

bool is_variable(Ref ref) { return ref >= special_rows && !is_constant(ref); }

template <class Visit>
void each_input(Step& step, const Visit& visit) {
  for (Ref& ref : step.in) {
    if (is_variable(ref)) visit(ref);
  }
  if (is_variable(step.guard)) visit(step.guard);
}

// Within a block, a copy's readers read its source, for as long as neither is written.
void follow_local_copies(Code& code) {
  struct Copy {
    Ref source = no_ref;
    std::uint64_t made = 0;
  };
  std::vector<Copy> copies(code.row_count);
  std::vector<std::uint64_t> written(code.row_count);
  std::uint64_t now = 0;
  for (CodeBlock& block : code.blocks) {
    const std::uint64_t start = ++now;
    const auto follow = [&](Ref& ref) {
      const Copy& copy = copies[ref];
      const bool holds = copy.made > start && copy.made == written[ref];
      if (holds && (is_constant(copy.source) || written[copy.source] < copy.made)) ref = copy.source;
    };
    for (Step& step : block.steps) {
      each_input(step, follow);
      if (step.kind == StepKind::Move && step.in[0] == step.out[0]) continue;
      ++now;
      for (const Ref ref : step.out) written[ref] = now;
      if (step.kind == StepKind::Move) copies[step.out[0]] = {step.in[0], now};
    }
    if (is_variable(block.end.guard)) follow(block.end.guard);
    std::erase_if(block.steps,
                  [](const Step& step) { return step.kind == StepKind::Move && step.in[0] == step.out[0]; });
  }
}

// A row that is only ever a copy of one constant or special value is that value.
void follow_fixed_copies(Code& code) {
  std::vector<Ref> sources(code.row_count, no_ref);
  for (CodeBlock& block : code.blocks) {
    for (const Step& step : block.steps) {
      for (const Ref ref : step.out) {
        const bool is_fixed = step.kind == StepKind::Move && !is_variable(step.in[0]);
        sources[ref] = is_fixed && (sources[ref] == no_ref || sources[ref] == step.in[0]) ? step.in[0] : ref;
      }
    }
  }
  const auto follow = [&](Ref& ref) { ref = sources[ref] != no_ref ? sources[ref] : ref; };
  for (CodeBlock& block : code.blocks) {
    for (Step& step : block.steps) each_input(step, follow);
    if (is_variable(block.end.guard)) follow(block.end.guard);
  }
}

std::vector<Ref> live_after(const LiveRows& live, const std::vector<std::uint32_t>& successors) {
  std::vector<Ref> rows;
  for (const std::uint32_t successor : successors) {
    std::vector<Ref> both;
    std::ranges::set_union(rows, live[successor], std::back_inserter(both));
    rows = std::move(both);
  }
  return rows;
}

// Turns the rows that are live after a block into those before it. `marks` is all false before and after.
std::vector<Ref> live_before(CodeBlock& block, std::vector<Ref> rows, std::vector<bool>& marks, bool drops) {
  const auto mark = [&](Ref ref) {
    if (!marks[ref]) rows.push_back(ref);
    marks[ref] = true;
  };
  for (const Ref ref : rows) marks[ref] = true;
  if (is_variable(block.end.guard)) mark(block.end.guard);
  auto kept = block.steps.rbegin();
  for (auto step = block.steps.rbegin(); step != block.steps.rend(); ++step) {
    if (!step->has_effect() && std::ranges::none_of(step->out, [&](Ref ref) { return marks[ref]; })) continue;
    // Lanes that an action's guard leaves out keep their values.
    if (step->guard == no_ref || !step->has_effect()) {
      for (const Ref ref : step->out) marks[ref] = false;
    }
    each_input(*step, mark);
    if (drops) *kept++ = *step;
  }
  if (drops) block.steps.erase(block.steps.begin(), kept.base());
  std::vector<Ref> before;
  for (const Ref ref : rows) {
    if (marks[ref]) before.push_back(ref);
    marks[ref] = false;
  }
  std::ranges::sort(before);
  return before;
}

// Gives a new row to each value that is dead by the time that its lanes can next stop. Such rows are shared
// only among themselves, so they never hold anything for the lanes of another path.
void separate_temporaries(Code& code, const LiveRows& live) {
  const auto successors = successors_of(code);
  std::vector<Ref> names(code.row_count, no_ref);
  std::vector<bool> is_live(code.row_count);
  std::vector<std::uint32_t> read_in(
      code.row_count);  // the latest stretch, between stops, that reads the value
  std::uint32_t stretch = 0;
  for (std::size_t index = 0; index < code.blocks.size(); ++index) {
    CodeBlock& block = code.blocks[index];
    const auto read = [&](Ref ref) {
      if (!is_live[ref]) read_in[ref] = stretch;
      is_live[ref] = true;
    };
    const auto overwrites = [](const Step& step) { return step.guard == no_ref || !step.has_effect(); };
    ++stretch;
    std::ranges::for_each(live_after(live, successors[index]), read);
    ++stretch;
    if (is_variable(block.end.guard)) read(block.end.guard);
    std::vector<bool> are_temporary;  // for each result, from the last
    for (auto step = block.steps.rbegin(); step != block.steps.rend(); ++step) {
      stretch += code.may_wait(*step) ? 1 : 0;
      for (auto ref = step->out.rbegin(); ref != step->out.rend(); ++ref) {
        are_temporary.push_back(overwrites(*step) && (!is_live[*ref] || read_in[*ref] == stretch));
        is_live[*ref] = is_live[*ref] && !overwrites(*step);
      }
      each_input(*step, read);
      stretch += code.may_wait(*step) ? 1 : 0;
    }
    for (const Ref ref : live[index]) is_live[ref] = false;

    std::vector<Ref> renamed;
    const auto rename = [&](Ref& ref) { ref = names[ref] != no_ref ? names[ref] : ref; };
    for (Step& step : block.steps) {
      each_input(step, rename);
      step.spares_lanes = false;
      for (Ref& ref : step.out) {
        if (overwrites(step))
          names[renamed.emplace_back(ref)] = are_temporary.back() ? code.row_count++ : no_ref;
        step.spares_lanes |= !are_temporary.back();
        are_temporary.pop_back();
        rename(ref);
      }
    }
    if (is_variable(block.end.guard)) rename(block.end.guard);
    for (const Ref ref : renamed) names[ref] = no_ref;
  }
}

// The positions, in the order of the blocks, between which a row is in use.
struct Interval {
  std::uint32_t first = no_index, last = 0;
};

std::vector<Interval> find_intervals(Code& code, const LiveRows& live) {
  const auto successors = successors_of(code);
  std::vector<Interval> intervals(code.row_count);
  std::uint32_t position = 0;
  const auto use = [&](Ref ref) { intervals[ref] = {std::min(intervals[ref].first, position), position}; };
  for (std::size_t index = 0; index < code.blocks.size(); ++index, ++position) {
    CodeBlock& block = code.blocks[index];
    std::ranges::for_each(live[index], use);
    for (Step& step : block.steps) {
      ++position;
      each_input(step, use);
      std::ranges::for_each(step.out, use);
    }
    each_input(block.end, use);
    std::ranges::for_each(live_after(live, successors[index]), use);
  }
  return intervals;
}

}  // namespace

LiveRows simplify_rows(Code& code) {
  for (int round = 0; round < 2; ++round) {
    follow_local_copies(code);
    follow_fixed_copies(code);
  }
  const auto successors = successors_of(code);
  LiveRows live(code.blocks.size());
  std::vector<bool> marks(code.row_count);
  const auto pass = [&](bool drops) {
    bool changed = false;
    for (std::size_t index = code.blocks.size(); index-- > 0;) {
      std::vector<Ref> before =
          live_before(code.blocks[index], live_after(live, successors[index]), marks, drops);
      changed |= before != live[index];
      live[index] = std::move(before);
    }
    return changed;
  };
  while (pass(false)) continue;
  pass(true);
  return live;
}

// Linear scan. A recursive function restores its rows on return, so nothing may share them.
void allocate_rows(Code& code, const LiveRows& live) {
  const Ref first_temporary = code.row_count;
  separate_temporaries(code, live);
  const std::vector<Interval> intervals = find_intervals(code, live);
  std::vector<Ref> order(code.row_count), assigned(code.row_count), free_lasting, free_temporary;
  const auto free_rows_for = [&](Ref ref) -> auto& {
    return ref < first_temporary ? free_lasting : free_temporary;
  };
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](Ref ref) { return intervals[ref].first == no_index; });
  std::ranges::stable_sort(order, {}, [&](Ref ref) { return intervals[ref].first; });
  using Ending = std::pair<std::uint32_t, Ref>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> in_use;
  code.row_count = special_rows;
  for (const Ref ref : order) {
    for (; !in_use.empty() && in_use.top().first < intervals[ref].first; in_use.pop())
      free_rows_for(in_use.top().second).push_back(assigned[in_use.top().second]);
    std::vector<Ref>& free_rows = free_rows_for(ref);
    if (free_rows.empty()) free_rows.push_back(code.row_count++);
    assigned[ref] = free_rows.back();
    free_rows.pop_back();
    if (!code.is_recursive || ref >= first_temporary) in_use.emplace(intervals[ref].last, ref);
  }
  const auto rename = [&](Ref& ref) { ref = assigned[ref]; };
  for (CodeBlock& block : code.blocks) {
    for (Step& step : block.steps) {
      each_input(step, rename);
      std::ranges::for_each(step.out, rename);
    }
    each_input(block.end, rename);
    block.steps.shrink_to_fit();
  }
  code.zeroed_rows = live[0];
  std::ranges::for_each(code.zeroed_rows, rename);
}

}  // namespace warpwise::inline executor::exact
