#include "kernel/sampling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "kernel/trace_walk.hpp"

namespace warpwise {
namespace {

// Effort is counted in stored instructions, with an event as several.
constexpr double effort_budget = 1.5e6;
constexpr double event_effort = 6;
constexpr std::size_t most_interior_samples = 96;
constexpr double wanted_error = 0.006;  // standard error of the mean work, relative

using Position = std::array<std::uint64_t, 3>;

struct Work {
  double instructions = 0, sectors = 0, effort = 0;
};

Work work_of(const BlockTrace& block) {
  Work work;
  for (const WarpTrace& warp : block.warps) {
    const std::vector<double> weights = run_weights(warp);
    for (std::size_t run = 0; run < warp.runs.size(); ++run) {
      work.instructions += weights[run] * warp.runs[run].count;
      work.effort += warp.runs[run].count;
    }
    for (const Event& event : warp.events) {
      if (event.footprint != no_footprint) work.sectors += block.footprints[event.footprint].sectors;
    }
    work.effort += event_effort * static_cast<double>(warp.events.size());
  }
  return work;
}

class Sampler {
 public:
  Sampler(const Executor& executor, const Dim3& grid) : executor_(executor), size_{grid.x, grid.y, grid.z} {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      // Two blocks along an axis are both interior, so that there is a neighbour to compare with.
      low_[axis] = size_[axis] > 3 ? 1 : 0;
      inner_[axis] = size_[axis] - 2 * low_[axis];
      anchor_[axis] = low_[axis] + (inner_[axis] - 1) / 2;
    }
  }

  std::vector<SampledBlock> sample() {
    take(anchor_);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (inner_[axis] > 1) take(moved(anchor_, axis, anchor_[axis] + 1));
    }
    const std::size_t near = samples_.size();
    const std::uint64_t interior = inner_[0] * inner_[1] * inner_[2];
    std::vector<std::size_t> spread;
    // Two far blocks tell whether the interior is uniform; if it is not, go on until the mean is known.
    for (std::uint64_t draw = 0; samples_.size() < interior && draw < most_interior_samples; ++draw) {
      if (draw >= 2 && (draw & (draw - 1)) == 0 && settled()) break;
      if (draw >= 2 && draw % 2 == 0 && effort_ > effort_budget) break;
      spread.push_back(
          take(interior <= most_interior_samples && draw >= 2 ? first_untaken() : spread_position(draw)));
    }
    const bool complete = samples_.size() == interior;
    const bool uniform = variation() == 0;
    // The anchor and its neighbours crowd the middle of the grid, so they count only where that is fair.
    if (complete || uniform || spread.size() < 4) {
      spread.resize(samples_.size());
      std::iota(spread.begin(), spread.end(), 0);
    }
    for (std::size_t index = 0; index < near; ++index) samples_[index].weight = 0;
    const double edges = weigh_edges(uniform, spread);
    for (const std::size_t index : spread)
      samples_[index].weight += (total() - edges) / static_cast<double>(spread.size());
    return std::move(samples_);
  }

 private:
  static Position moved(Position position, std::size_t axis, std::uint64_t to) {
    position[axis] = to;
    return position;
  }
  [[nodiscard]] std::uint64_t linear(const Position& at) const {
    return at[0] + size_[0] * (at[1] + size_[1] * at[2]);
  }
  [[nodiscard]] double total() const {
    return static_cast<double>(size_[0]) * static_cast<double>(size_[1] * size_[2]);
  }
  [[nodiscard]] std::size_t index_of(const Position& position) const {
    const std::uint64_t block = linear(position);
    return std::ranges::find_if(samples_,
                                [&](const SampledBlock& sample) { return sample.trace.block == block; }) -
           samples_.begin();
  }

  std::size_t take(const Position& position) {
    const std::size_t index = index_of(position);
    if (index < samples_.size()) return index;
    samples_.push_back({executor_.run_block(linear(position)), 0});
    works_.push_back(work_of(samples_.back().trace));
    effort_ += works_.back().effort;
    return index;
  }

  // Pairs of mirror images from a low-discrepancy sequence, so that a linear trend averages out exactly.
  [[nodiscard]] Position spread_position(std::uint64_t draw) const {
    constexpr std::array steps{0.6180339887, 0.7548776662, 0.5698402910};
    Position position{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::uint64_t pair = draw / 2;
      const double share = std::fmod(0.06 + steps[axis] * static_cast<double>(pair), 1.0);
      const auto offset = static_cast<std::uint64_t>(share * static_cast<double>(inner_[axis]));
      position[axis] = low_[axis] + (draw % 2 == 0 ? offset : inner_[axis] - 1 - offset);
    }
    return position;
  }

  [[nodiscard]] Position first_untaken() const {
    const std::uint64_t interior = inner_[0] * inner_[1] * inner_[2];
    for (std::uint64_t step = 0;; ++step) {
      const std::uint64_t at = step * 101 % interior;  // a prime above any count that gets here visits all
      const Position position{low_[0] + at % inner_[0], low_[1] + at / inner_[0] % inner_[1],
                              low_[2] + at / inner_[0] / inner_[1]};
      if (index_of(position) == samples_.size()) return position;
    }
  }

  // The larger coefficient of variation, of instructions and of sectors.
  [[nodiscard]] double variation() const {
    double largest = 0;
    for (double Work::*field : {&Work::instructions, &Work::sectors}) {
      double sum = 0, squares = 0;
      for (const Work& work : works_) {
        sum += work.*field;
        squares += std::pow(work.*field - works_[0].*field, 2);
      }
      if (sum > 0) largest = std::max(largest, std::sqrt(squares * static_cast<double>(works_.size())) / sum);
    }
    return largest;
  }
  [[nodiscard]] bool settled() const {
    return variation() <= wanted_error * std::sqrt(static_cast<double>(works_.size()));
  }

  // One block for each face of the grid. Returns the number of blocks that they stand for.
  double weigh_edges(bool uniform, std::vector<std::size_t>& interior) {
    const Work typical = works_[0];
    double edges = 0, remaining = total();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (low_[axis] == 0) continue;
      const double face = remaining / static_cast<double>(size_[axis]);
      remaining -= 2 * face;
      for (const std::uint64_t side : {size_[axis] - 1, std::uint64_t{0}}) {
        if (effort_ > effort_budget && face < 0.02 * total()) continue;
        const std::size_t index = take(moved(anchor_, axis, side));
        samples_[index].weight = face;
        edges += face;
        const bool differs = works_[index].instructions != typical.instructions;
        if (uniform && differs) edges += weigh_margin(axis, side, face, typical, interior);
      }
    }
    return edges;
  }

  // A face may be several blocks thick, as when a grid-stride loop gives the first blocks one more iteration.
  // Bisects for where it ends, and returns the number of interior blocks that are like the face.
  double weigh_margin(std::size_t axis, std::uint64_t side, double face, const Work& typical,
                      std::vector<std::size_t>& interior) {
    const auto at_depth = [&](std::uint64_t depth) {
      return moved(anchor_, axis, side == 0 ? depth : side - depth);
    };
    const auto is_typical = [&](std::uint64_t depth) {
      return works_[take(at_depth(depth))].instructions == typical.instructions;
    };
    std::uint64_t unlike = 1, like = size_[axis] / 2;
    if (like <= unlike || is_typical(unlike)) return 0;
    while (like - unlike > std::max<std::uint64_t>(1, size_[axis] / 256) && effort_ < effort_budget) {
      const std::uint64_t middle = (like + unlike) / 2;
      (is_typical(middle) ? like : unlike) = middle;
    }
    const std::size_t index = take(at_depth(1));
    std::erase(interior, index);
    return samples_[index].weight = face * static_cast<double>(unlike);
  }

  const Executor& executor_;
  Position size_, low_{}, inner_{}, anchor_{};
  std::vector<SampledBlock> samples_;
  std::vector<Work> works_;
  double effort_ = 0;
};

}  // namespace

std::vector<SampledBlock> sample_blocks(const Executor& executor, const Dim3& grid) {
  return Sampler(executor, grid).sample();
}

}  // namespace warpwise
