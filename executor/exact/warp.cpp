// Runs one warp. Lanes that part become paths, of which the one that is furthest behind runs, so that they
// meet again as early as they can. A path that waits or polls lets the others go on.
#include <algorithm>
#include <cfenv>
#include <tuple>

#include "executor/exact/machine.hpp"

namespace warpwise::inline executor::exact {
namespace {

constexpr std::uint64_t turn_instructions = 8192;
constexpr std::size_t deepest_call = 1024;

class WarpTurn {
 public:
  explicit WarpTurn(Warp& warp) : warp_(warp), code_(warp.run->code), paths_(warp.paths), rows_(warp.rows) {}

  Turn run() {
    for (Path& path : paths_) path.yielded = false;
    while (turn_.instructions < turn_instructions) {
      Path* path = next_path();
      if (path == nullptr) break;
      turn_.moved = true;
      if (run_steps(*path)) {
        leave_block(*path);
      } else if (paths_.size() == 1 && code_.action(step_of(*path)) == Action::Barrier) {
        break;  // only other warps can let it pass
      }
    }
    return turn_;
  }

 private:
  [[nodiscard]] const Step& step_of(const Path& path) const {
    return code_.blocks[path.block].steps[path.step];
  }

  // Lanes in a function rank as its call does, and after the lanes that have yet to make the call.
  [[nodiscard]] std::strong_ordering compare(const Path& a, const Path& b) const {
    if (a.calls.empty() && b.calls.empty() && a.rank != b.rank) return a.rank <=> b.rank;
    const auto rank_at = [&](const Path& path, std::size_t depth) {
      return depth < path.calls.size() ? code_.blocks[path.calls[depth]].rank : path.rank;
    };
    for (std::size_t depth = 0; depth <= std::min(a.calls.size(), b.calls.size()); ++depth) {
      if (rank_at(a, depth) != rank_at(b, depth)) return rank_at(a, depth) <=> rank_at(b, depth);
    }
    return std::tuple(a.calls.size(), a.step, a.waits) <=> std::tuple(b.calls.size(), b.step, b.waits);
  }

  void sort_and_merge() {
    const auto is_not_before = [&](const Path& a, const Path& b) { return compare(a, b) >= 0; };
    if (std::ranges::adjacent_find(paths_, is_not_before) == paths_.end()) return;
    std::ranges::sort(paths_, [&](const Path& a, const Path& b) { return compare(a, b) < 0; });
    for (std::size_t i = paths_.size(); i-- > 1;) {
      if (compare(paths_[i - 1], paths_[i]) != 0) continue;
      paths_[i - 1].lanes |= paths_[i].lanes;
      paths_.erase(paths_.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }

  Path* next_path() {
    if (paths_.size() > 1) sort_and_merge();
    bool others_behind = false;  // that will come on without the help of later lanes
    for (Path& path : paths_) {
      if (path.waits && may_pass(path, others_behind)) pass(path);
      if (!path.waits && !path.yielded) return &path;
      others_behind |= !path.waits || step_of(path).kind == StepKind::Join ||
                       code_.action(step_of(path)) == Action::MbarrierWait;
    }
    return nullptr;
  }

  static void pass(Path& path) {
    path.waits = false;
    ++path.step;
  }

  [[nodiscard]] Lanes guarded_lanes(const Step& step, Lanes lanes) const {
    return step.guard == no_ref ? lanes
                                : lanes & (true_lanes(rows_[step.guard]) | warp_.unknown_in(step.guard));
  }

  bool may_pass(const Path& path, bool others_behind) {
    const Step& step = step_of(path);
    const Lanes lanes = guarded_lanes(step, path.lanes);
    if (step.kind == StepKind::Join) return !others_behind;
    if (code_.action(step) == Action::MbarrierWait) return passes_mbarrier(warp_, step, lanes);
    if (code_.action(step) == Action::ClusterWait) return passes_cluster_barrier(warp_, lanes);
    if (code_.action(step) == Action::Barrier) return false;
    warp_.require_known(step, step.in, lanes);
    Lanes missing = 0;
    each_lane(lanes, [&](unsigned lane) { missing |= rows_[step.in[0]][lane] & warp_.live & ~path.lanes; });
    if (missing == 0 || step.kind == StepKind::Collective) return missing == 0;
    const auto is_partner = [&](const Path& other) {
      return (other.lanes & missing) != 0 && other.waits && step_of(other).kind == StepKind::WarpSync;
    };
    Lanes found = 0;
    for (const Path& other : paths_) found |= is_partner(other) ? other.lanes : 0;
    if ((missing & ~found) != 0) return false;
    for (Path& other : paths_) {
      if (is_partner(other)) pass(other);
    }
    return true;
  }

  // To the end of its block, or else false.
  bool run_steps(Path& path) {
    const CodeBlock& block = code_.blocks[path.block];
    const Lanes lanes = path.lanes;
    path.rank = block.rank;
    for (std::size_t index = path.step; index < block.steps.size(); ++index) {
      if (!warp_.has_unknown) index = run_plain_steps(warp_, block, index, lanes);
      if (index == block.steps.size()) break;
      if (const Step& step = block.steps[index]; step.loop != nullptr) {
        compute(step, lanes);
      } else if (!perform(step, lanes)) {
        path.step = static_cast<std::uint32_t>(index);
        path.waits = true;
        return false;
      }
    }
    turn_.instructions += block.instructions;
    return true;
  }

  // A known 0 decides an AND, a known 1 an OR of predicates, and only the chosen side of a select matters.
  [[nodiscard]] Lanes unknown_result(const Step& step) const {
    Lanes any = 0;
    for (const Ref ref : step.in) any |= warp_.unknown_in(ref);
    if (any == 0 || step.kind < StepKind::Select || step.kind == StepKind::Rounded) return any;
    const Lanes a = warp_.unknown_in(step.in[0]), b = warp_.unknown_in(step.in[1]);
    if (step.kind == StepKind::Select) {
      const Lanes first = true_lanes(rows_[step.in[2]]);
      return warp_.unknown_in(step.in[2]) | (a & first) | (b & ~first);
    }
    const Lanes flip = step.kind == StepKind::And ? 0 : every_lane;
    return any & (a | (true_lanes(rows_[step.in[0]]) ^ flip)) & (b | (true_lanes(rows_[step.in[1]]) ^ flip));
  }

  void compute(const Step& step, Lanes lanes) {
    constexpr std::array modes = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};  // as in Rounding
    const Lanes unknown = warp_.has_unknown ? unknown_result(step) : 0;
    if (step.kind == StepKind::Rounded) std::fesetround(modes[step.mode]);
    if (lanes == warp_.live || !step.spares_lanes) {
      step.loop(step, rows_, rows_[step.out.front()], rows_[step.out.back()]);
    } else {
      std::array<Row, 2> results;  // NOLINT(*-member-init)
      step.loop(step, rows_, results[0], results[1]);
      for (std::size_t i = 0; i < step.out.size(); ++i) copy_lanes(rows_[step.out[i]], results[i], lanes);
    }
    if (step.kind == StepKind::Rounded) std::fesetround(FE_TONEAREST);
    for (const Ref ref : step.out) warp_.set_unknown(ref, lanes, unknown);
  }

  // False if the path must wait there.
  bool perform(const Step& step, Lanes path_lanes) {
    const Lanes lanes = guarded_lanes(step, path_lanes);
    if (lanes == 0) return true;
    const Lanes unsure = step.guard == no_ref ? 0 : warp_.unknown_in(step.guard) & lanes;
    if (moves_words(code_.action(step))) {
      access_words(warp_, step, lanes, unsure);
    } else if (step.kind == StepKind::Unknown) {
      warp_.run->note_unknown(step, "gives a value that is not computed");
      for (const Ref ref : step.out) warp_.set_unknown(ref, lanes, every_lane);
    } else if (!step.has_effect()) {
      cross_lanes(warp_, step, lanes, unsure);
    } else if (step.kind < StepKind::Act) {
      return paths_.size() == 1;
    } else if (step.kind == StepKind::Uncomputed) {
      throw Stop{ExactStatus::Undecidable, step.instruction, "its effect is not computed"};
    } else {
      if (unsure != 0) warp_.require_known(step, {&step.guard, 1}, lanes);
      return act(step, lanes);
    }
    return true;
  }

  bool act(const Step& step, Lanes lanes) {
    switch (code_.action(step)) {
      case Action::Barrier:
      case Action::ClusterWait:
      case Action::MbarrierWait:
        return false;
      case Action::BarrierArrive:
        arrive_without_waiting(warp_, step, lanes);
        break;
      case Action::ClusterArrive:
        warp_.at_cluster_barrier |= lanes;
        break;
      case Action::MbarrierInit:
      case Action::MbarrierArrive:
      case Action::MbarrierAsyncArrive:
        update_mbarrier(warp_, step, lanes);
        break;
      case Action::LoadMatrix:
      case Action::StoreMatrix:
        move_matrices(warp_, step, lanes);
        break;
      case Action::Mma:
      case Action::Wgmma:
        multiply_matrices(warp_, step);
        break;
      case Action::Fence:
        std::atomic_thread_fence(std::memory_order_seq_cst);
        break;
      case Action::None:
        print(warp_, step, lanes);
        break;
      default:
        copy_memory(warp_, step, lanes);
    }
    return true;
  }

  void leave_block(Path& path) {
    const CodeBlock& block = code_.blocks[path.block];
    const Lanes live = warp_.live;
    Lanes taken = block.action == Action::None ? 0 : path.lanes;
    if (block.end.guard != no_ref) {
      if (warp_.has_unknown) warp_.require_known(block.end, {&block.end.guard, 1}, taken);
      taken &= true_lanes(rows_[block.end.guard]);
    }
    if (taken == 0 || taken == path.lanes) {
      taken == 0 ? follow(path, block.next) : transfer(path, block);
    } else {
      Path rest = path;
      rest.lanes &= ~taken;
      path.lanes = taken;
      transfer(path, block);
      follow(rest, block.next);
      paths_.push_back(std::move(rest));
    }
    if (warp_.live != live)
      std::erase_if(paths_, [&](const Path& each) { return (each.lanes & warp_.live) == 0; });
  }

  void follow(Path& path, const Edge& edge) {
    if (edge.block == no_index) warp_.live &= ~path.lanes;
    path.block = edge.block;
    path.rank = edge.rank;
    path.step = 0;
    if (!edge.loops) return;
    path.yielded = warp_.polled_same && !warp_.polled_new;
    warp_.polled_same = warp_.polled_new = false;
    turn_.polls |= path.yielded;
  }

  void transfer(Path& path, const CodeBlock& block) {
    if (block.action == Action::Trap)
      throw Stop{ExactStatus::Trap, block.end.instruction,
                 "block " + std::to_string(warp_.block->number) + " traps, or fails an assert"};
    if (block.action == Action::Call) {
      if (path.calls.size() == deepest_call)
        throw Stop{ExactStatus::BadAddress, block.end.instruction, "the calls overflow the stack"};
      save_rows(path, block.end.in);
      path.calls.push_back(path.block);
      return follow(path, {block.taken.block, block.taken.rank});
    }
    if (block.action != Action::Return || path.calls.empty()) return follow(path, block.taken);
    const CodeBlock& call = code_.blocks[path.calls.back()];
    path.calls.pop_back();
    restore_rows(path, call.end.in);
    follow(path, call.next);
  }

  void save_rows(const Path& path, std::span<const Ref> refs) {
    if (refs.empty()) return;
    warp_.saved.resize(std::max(warp_.saved.size(), path.calls.size() + 1));
    std::vector<Warp::SavedRow>& saved = warp_.saved[path.calls.size()];
    saved.resize(std::max(saved.size(), refs.size()));
    for (std::size_t i = 0; i < refs.size(); ++i) {
      copy_lanes(saved[i].row, rows_[refs[i]], path.lanes);
      saved[i].unknown = (saved[i].unknown & ~path.lanes) | (warp_.unknown_in(refs[i]) & path.lanes);
    }
  }

  void restore_rows(const Path& path, std::span<const Ref> refs) {
    for (std::size_t i = 0; i < refs.size(); ++i) {
      const Warp::SavedRow& saved = warp_.saved[path.calls.size()][i];
      copy_lanes(rows_[refs[i]], saved.row, path.lanes);
      warp_.set_unknown(refs[i], path.lanes, saved.unknown);
    }
  }

  Warp& warp_;
  const Code& code_;
  std::vector<Path>& paths_;
  const RowFile rows_;
  Turn turn_;
};

}  // namespace

void Warp::require_known(const Step& step, std::span<const Ref> refs, Lanes lanes) const {
  for (const Ref ref : refs) {
    if ((unknown_in(ref) & lanes) != 0)
      throw Stop{ExactStatus::Undecidable, step.instruction, "an unknown value steers it"};
  }
}

Turn take_turn(Warp& warp) { return WarpTurn(warp).run(); }

}  // namespace warpwise::inline executor::exact
