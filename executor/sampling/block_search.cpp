#include "executor/sampling/block_search.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

namespace warpwise::inline executor {
namespace {

constexpr double most_evaluated_points = 2048;  // of a box; a larger one is halved
constexpr std::size_t shuffled_parts = 256, enough_finds = 4096;

class BlockSolver {
 public:
  BlockSolver(const SiteFormula& formula, std::uint64_t threshold, const LaunchMemory& memory, double budget)
      : threshold_(threshold), evaluator_(formula, memory), bounds_(formula, memory), budget_(budget) {}

  BlockSearch solve(const VariableBox& whole) {
    // Breadth first, until there are enough parts for a random choice of them to be a fair sample.
    std::deque<Part> open;
    offer({whole, 1}, open);
    while (!open.empty() && open.size() < shuffled_parts && spent_ < budget_) {
      const Part part = open.front();
      open.pop_front();
      work_on(part, open);
    }
    double share = 0;
    for (const Part& part : open) share += part.share;
    std::vector<std::pair<std::uint64_t, std::size_t>> order;
    for (std::size_t at = 0; at < open.size(); ++at) order.emplace_back(scramble(at), at);
    std::ranges::sort(order);
    sampling_ = true;
    settled_ = 0;
    BlockSearch search;
    for (std::size_t turn = 0; turn < order.size() && search.complete; ++turn) {
      std::deque<Part> stack{open[order[turn].second]};
      search.complete = found_.size() < enough_finds || turn < shuffled_parts / 8;
      while (search.complete && !stack.empty() && (search.complete = spent_ < budget_)) {
        const Part part = stack.back();
        stack.pop_back();
        work_on(part, stack);
      }
    }
    for (const auto& [box, find] : found_) {
      const double scale = find.sampled && !search.complete ? share / std::max(settled_, 1e-30) : 1;
      search.found.push_back({{box[0].first, box[1].first, box[2].first},
                              {box[0].count, box[1].count, box[2].count},
                              static_cast<double>(find.trips),
                              std::max(1.0, scale)});
    }
    return search;
  }

  [[nodiscard]] double spent() const { return spent_; }

 private:
  struct Part {
    VariableBox box;
    double share;  // of the whole
    FormulaBounds bounds{};
  };
  struct Find {
    std::uint64_t trips = 0;
    bool sampled = false;
  };

  Part bounded(Part part) {
    part.bounds = bounds_.within(part.box, spent_);
    return part;
  }
  [[nodiscard]] bool is_ruled_out(const Part& part) const { return part.bounds.most <= threshold_; }
  void offer(const Part& part, std::deque<Part>& open) { keep(bounded(part), open); }
  void keep(const Part& part, std::deque<Part>& open) {
    if (is_ruled_out(part)) {
      settled_ += part.share;
    } else {
      open.push_back(part);
    }
  }

  std::array<Part, 2> halves(const Part& part, unsigned variable) {
    std::array<Part, 2> both{part, part};
    const IndexRange span = part.box[variable];
    both[0].box[variable].count = span.count / 2;
    both[1].box[variable] = {span.first + span.count / 2, span.count - span.count / 2};
    for (Part& half : both) {
      half.share *= static_cast<double>(half.box[variable].count) / static_cast<double>(span.count);
      half = bounded(half);
    }
    return both;
  }

  // Iterations past a loop's end repeat its last, so a part that holds only those is dropped.
  void trim_iterations(Part& part) {
    for (unsigned variable = first_iteration_variable; variable < variable_count; ++variable) {
      if (part.box[variable].count != any_iteration || (part.bounds.varies >> variable & 1) == 0) continue;
      VariableBox beyond = part.box;
      for (beyond[variable].first = 1; beyond[variable].first < any_iteration; beyond[variable].first *= 2) {
        if ((bounds_.within(beyond, spent_).varies >> variable & 1) == 0) break;
      }
      part.box[variable].count = std::min(beyond[variable].first + 1, any_iteration - 1);
    }
  }

  void work_on(Part part, std::deque<Part>& open) {
    trim_iterations(part);
    const InputSet varies = part.bounds.varies;
    double points = 1;
    for (unsigned variable = 0; variable < variable_count; ++variable)
      points *= (varies >> variable & 1) != 0 ? static_cast<double>(part.box[variable].count) : 1;
    const bool alike =
        part.bounds.least > threshold_ && part.bounds.most <= part.bounds.least + part.bounds.least / 8;
    if (alike || (varies & block_inputs) == 0 || points <= most_evaluated_points) {
      settled_ += part.share;
      return alike || points > most_evaluated_points ? add(part.box, part.bounds.most)
                                                     : evaluate(part.box, varies, points);
    }
    // The longest side of the grid is halved, or the outermost loop; but first whichever rules a half out.
    unsigned longest = first_block_variable;
    const auto side = [&](unsigned variable) { return (varies >> variable & 1) * part.box[variable].count; };
    for (unsigned axis = 1; axis < 3; ++axis)
      longest = side(first_block_variable + axis) > side(longest) ? first_block_variable + axis : longest;
    std::array<Part, 2> best = halves(part, longest);
    bool halves_loop = false;
    for (unsigned variable = first_iteration_variable; variable < variable_count; ++variable) {
      if (side(variable) < 2 || is_ruled_out(best[0]) || is_ruled_out(best[1])) continue;
      const std::array<Part, 2> other = halves(part, variable);
      if (!std::exchange(halves_loop, true) || is_ruled_out(other[0]) || is_ruled_out(other[1])) best = other;
    }
    for (const Part& half : best) keep(half, open);
  }

  void evaluate(const VariableBox& box, InputSet varies, double points) {
    evaluator_.set_corner(box);
    std::vector<unsigned> moving;
    for (unsigned variable = 0; variable < variable_count; ++variable) {
      if ((varies >> variable & 1) != 0) moving.push_back(variable);
    }
    std::array<std::uint64_t, variable_count> offsets{};
    std::vector<Value> values(moving.size(), {.uniform = false});
    for (double done = 0; done < points; done += warp_lanes) {
      for (unsigned lane = 0; lane < warp_lanes; ++lane) {
        bool carry = true;
        for (std::size_t at = 0; at < moving.size(); ++at) {
          values[at].bits[lane] = box[moving[at]].first + offsets[at];
          if (carry && (carry = ++offsets[at] == box[moving[at]].count)) offsets[at] = 0;
        }
      }
      for (std::size_t at = 0; at < moving.size(); ++at) evaluator_.set(moving[at], values[at]);
      spent_ += 2 * static_cast<double>(moving.size());
      const LaneBits trips = evaluator_.evaluate(spent_);
      for (unsigned lane = 0; lane < warp_lanes; ++lane) {
        if (trips[lane] <= threshold_) continue;
        VariableBox point = box;
        for (std::size_t at = 0; at < moving.size(); ++at) point[moving[at]] = {values[at].bits[lane]};
        add(point, trips[lane]);
      }
    }
  }

  void add(const VariableBox& box, std::uint64_t trips) {
    const auto* axes = &box[first_block_variable];
    Find& find = found_.try_emplace({axes[0], axes[1], axes[2]}, Find{0, sampling_}).first->second;
    find.trips = std::max(find.trips, trips);
    ++spent_;
  }

  std::uint64_t threshold_;
  LaneEvaluator evaluator_;
  BoundsEvaluator bounds_;
  double budget_, spent_ = 0;
  double settled_ = 0;  // share of the whole
  bool sampling_ = false;
  std::map<std::array<IndexRange, 3>, Find> found_;
};

}  // namespace

BlockSearch search_blocks(const SiteFormula& formula, std::uint64_t threshold, const Launch& launch,
                          const LaunchMemory& memory, double& effort) {
  BlockSolver solver(formula, threshold, memory, effort);
  BlockSearch search = solver.solve(whole_launch(launch));
  effort -= solver.spent();
  return search;
}

}  // namespace warpwise::inline executor
