#include "memory/traffic/grid_sample.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "memory/sectors.hpp"
#include "memory/traffic/key_numbers.hpp"
#include "support/bits.hpp"

namespace warpwise::inline memory {
namespace {

// These bound the work, and so the time that a prediction takes.
constexpr double usual_touches = 8'000, most_touches = 60'000, most_listed_lines = 100'000,
                 most_shifts = 120'000;
constexpr double least_sampled_l2_lines = 200, least_waves = 3;
constexpr double steps_per_l2 = 24, most_steps = 4096;  // a wave's step then hardly ages the cache
constexpr unsigned popularity_classes = 8, doublings_per_class = 2;

// The touches of a stream that move together, by the remainder of their line.
struct TouchGroup {
  const Stream* stream = nullptr;
  std::uint64_t variants = 0;  // of a random stream: in how many ways blocks make them; 0: each in its own
  std::uint64_t origin_offset = 0;  // of the block that they were made by
  double origin_index = 0;
  std::vector<Touch> touches;
  std::vector<std::uint32_t> starts;
};

// Draws that two blocks have in common beyond chance are popular, as the top of a search tree is. There, each
// doubling of the blocks has one level more in common, and two blocks share a level and a half.
unsigned popularity_class(const Stream& stream, std::uint64_t line) {
  if (stream.common_share < 0.02) return popularity_classes;
  const double draw = static_cast<double>(scramble(line) >> 11) * 0x1p-53;
  const double levels = std::log(1 - draw) / std::log(std::max(1e-9, 1 - stream.common_share));
  return static_cast<unsigned>(
      std::clamp(std::ceil((levels - 1) * 1.5 / doublings_per_class), 0.0, double{popularity_classes}));
}

std::vector<TouchGroup> group_touches(const Workload& workload, const Streams& streams,
                                      const BlockTouches& block) {
  std::vector<TouchGroup> groups;
  for (std::size_t number = 0; number < streams.streams.size(); ++number) {
    const Stream& stream = streams.streams[number];
    const GridPosition origin =
        position_in(workload.launch.grid, workload.samples[stream.sample].trace.block);
    const std::size_t first = groups.size();
    for (unsigned each = 0; each <= popularity_classes; ++each) {
      groups.push_back(
          {&stream, each < popularity_classes ? std::uint64_t{1} << doublings_per_class * each : 0,
           offset_by(stream.motion.digits, origin),
           static_cast<double>(stream.motion.free_index(origin, sides_of(workload.launch.grid)))});
    }
    for (const Touch& touch : block.of_stream[number])
      groups[first + popularity_class(stream, touch.line)].touches.push_back(touch);
  }
  std::erase_if(groups, [](const TouchGroup& group) { return group.touches.empty(); });
  return groups;
}

void sort_by_remainder(TouchGroup& group, std::uint64_t prime) {
  group.starts.assign(prime + 2, 0);
  for (const Touch& touch : group.touches) ++group.starts[touch.line % prime + 2];
  std::partial_sum(group.starts.begin(), group.starts.end(), group.starts.begin());
  std::vector<Touch> sorted(group.touches.size());
  for (const Touch& touch : group.touches) sorted[group.starts[touch.line % prime + 1]++] = touch;
  for (std::uint64_t remainder = 0; remainder < prime; ++remainder) {
    if (group.starts[remainder + 1] > group.starts[remainder] + 1)
      std::sort(sorted.begin() + group.starts[remainder], sorted.begin() + group.starts[remainder + 1],
                [](const Touch& a, const Touch& b) { return a.time < b.time; });
  }
  group.touches = std::move(sorted);
}

// No stride may be a multiple of it, or all blocks would have the same lines in the sample.
std::uint64_t choose_prime(double least, const Streams& streams) {
  for (auto number = static_cast<std::int64_t>(std::max(3.0, least)) | 1; least > 1; number += 2) {
    bool fits = true;
    for (std::int64_t factor = 3; factor * factor <= number; factor += 2) fits &= number % factor != 0;
    for (const Stream& stream : streams.streams) {
      for (const Digit& digit : stream.motion.digits)
        fits &= digit.stride_bytes == 0 || digit.stride_bytes % number != 0;
    }
    if (fits) return static_cast<std::uint64_t>(number);
  }
  return 1;
}

// Negative amounts wrap, as addresses do.
std::uint64_t whole_bytes(double bytes) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(std::clamp(bytes, -0x1p62, 0x1p62)));
}

class GridWalk {
 public:
  GridWalk(GridSample& sample, const GridPosition& sides, std::uint64_t wave_blocks, double steps)
      : sample_(sample), sides_(sides), wave_blocks_(wave_blocks), steps_(steps) {}

  // Times are in the lives of a block.
  void add_block(std::uint64_t block, const GridPosition& position, double start,
                 const std::vector<TouchGroup>& groups) {
    block_ = block;
    start_ = start;
    const std::size_t first = sample_.touches.size();
    for (const TouchGroup& group : groups) add_group(group, position);
    if (steps_ > 1 && sample_.touches.size() > first + 1)
      std::stable_sort(sample_.touches.begin() + static_cast<std::ptrdiff_t>(first), sample_.touches.end(),
                       [](const GridTouch& a, const GridTouch& b) { return a.step < b.step; });
  }

 private:
  void add_group(const TouchGroup& group, const GridPosition& position) {
    constexpr std::uint64_t local_spacing = (std::uint64_t{1} << 44) + line_bytes;
    const Stream& stream = *group.stream;
    const Motion& motion = stream.motion;
    if (stream.local)
      return add_shifted(group, (block_ % wave_blocks_ + 1) * local_spacing, 0, ~std::uint64_t{0});
    const std::uint64_t index = motion.free_index(position, sides_);
    const double drift = motion.drift_bytes * (static_cast<double>(index) - group.origin_index);
    std::uint64_t shift = offset_by(motion.digits, position) - group.origin_offset;
    if (motion.window.bytes == 0) return add_shifted(group, shift + whole_bytes(drift), 0, ~std::uint64_t{0});
    if (motion.most_steps > 0) {
      const std::uint64_t draw = scramble(index + stream.low);
      // Whole steps keep a block in its columns.
      const auto step = static_cast<double>(motion.step_bytes);
      shift += group.variants == 0 ? draw % motion.most_steps * motion.step_bytes +
                                         whole_bytes(std::round(drift / step) * step)
                                   : scramble(draw % group.variants) % motion.most_steps * motion.step_bytes;
    } else {
      shift += whole_bytes(drift);
    }
    const auto bytes = static_cast<std::int64_t>(motion.window.bytes);
    const auto turn = static_cast<std::uint64_t>((static_cast<std::int64_t>(shift) % bytes + bytes) % bytes);
    const std::uint64_t wraps = (motion.window.low + motion.window.bytes - turn) / line_bytes;
    add_shifted(group, turn, 0, wraps);
    add_shifted(group, turn - motion.window.bytes, wraps, ~std::uint64_t{0});
  }

  // The group's lines [low, high), moved by `shift` bytes. Their sectors may spill into the next line.
  void add_shifted(const TouchGroup& group, std::uint64_t shift, std::uint64_t low, std::uint64_t high) {
    const auto prime = static_cast<std::int64_t>(sample_.thinning);
    const std::int64_t lines = static_cast<std::int64_t>(shift) >> std::countr_zero(line_bytes);
    const unsigned up = shift / sector_bytes % line_sectors;
    std::int64_t remainder = -lines % prime;
    for (unsigned next = 0; next <= (up > 0 ? 1U : 0U); ++next, --remainder) {
      if (remainder < 0) remainder += prime;
      const auto moved = [&](unsigned sectors) {
        return static_cast<std::uint8_t>(sectors << up >> next * line_sectors & all_sectors);
      };
      for (std::uint32_t at = group.starts[remainder]; at < group.starts[remainder + 1]; ++at) {
        const Touch& touch = group.touches[at];
        if (touch.line < low || touch.line >= high || moved(touch.sectors) == 0) continue;
        const std::uint32_t line =
            numbers_.number_of(touch.line + static_cast<std::uint64_t>(lines) + next, sample_.lines);
        sample_.lines += line == sample_.lines ? 1 : 0;
        sample_.touches.push_back({line, static_cast<std::uint32_t>(block_), touch.instruction,
                                   static_cast<std::uint32_t>((start_ + touch.time) * steps_), touch.count,
                                   touch.room, moved(touch.sectors), moved(touch.partial), touch.writes});
      }
    }
  }

  GridSample& sample_;
  GridPosition sides_;
  std::uint64_t wave_blocks_;
  double steps_;
  KeyNumbers numbers_;
  std::uint64_t block_ = 0;
  double start_ = 0;
};

}  // namespace

GridSample sample_grid(const Workload& workload, const Streams& streams, const Placement& placement,
                       double l2_bytes, const Fitted& fitted) {
  const double l2_lines = std::max(l2_bytes, 0x1p20) / line_bytes, wave = placement.wave_blocks;
  const double most_thinning = l2_lines / least_sampled_l2_lines,
               least_blocks = std::min(placement.blocks, least_waves * wave);
  const double lines = std::max(1.0, requested_lines(workload, streams));
  const double steps = std::min(most_steps, std::ceil(lines * wave / l2_lines * steps_per_l2));
  const double listed = std::min(most_listed_lines, most_touches * most_thinning / least_blocks);
  BlockTouches block = list_touches(workload, streams, static_cast<unsigned>(steps), listed / lines);
  std::vector<TouchGroup> groups = group_touches(workload, streams, block);

  GridSample sample{.requested_sectors = std::move(block.requested_sectors)};
  sample.touched_sectors.resize(sample.requested_sectors.size());
  if (groups.empty()) return sample;
  double touches = 0;
  for (const TouchGroup& group : groups) {
    touches += static_cast<double>(group.touches.size());
    for (const Touch& touch : group.touches)
      sample.touched_sectors[touch.instruction] +=
          touch.count * static_cast<float>(sector_count(touch.sectors));
  }
  const double affordable =
      std::min(most_shifts / static_cast<double>(groups.size()), 2 * usual_touches * most_thinning / touches);
  const double blocks =
      std::min(placement.blocks, std::max(least_blocks, std::floor(affordable / wave) * wave));
  sample.blocks = static_cast<std::uint64_t>(blocks);
  sample.settled = static_cast<std::uint64_t>(std::ceil(blocks / wave / 3) * wave);
  sample.thinning = choose_prime(std::min(most_thinning, blocks * touches / usual_touches), streams);
  for (TouchGroup& group : groups) sort_by_remainder(group, sample.thinning);

  // The first wave starts in step. Later blocks start as others end, ever more evenly spread in time. Two
  // blocks on an SM take turns, but more compete.
  const GridPosition sides = sides_of(workload.launch.grid);
  GridWalk walk(sample, sides, static_cast<std::uint64_t>(wave), steps);
  const double drift = fitted.wave_drift * placement.blocks / blocks +
                       fitted.crowded_wave_drift * std::max(0.0, 1 - 2 / placement.blocks_per_sm);
  GridPosition position{};
  for (std::uint64_t each = 0; each < sample.blocks; ++each) {
    const double waves = static_cast<double>(each) / wave, whole = std::floor(waves);
    walk.add_block(each, position, std::lerp(whole, waves, std::min(1.0, drift * whole)), groups);
    for (std::size_t axis = 0; axis < 3 && ++position[axis] == sides[axis]; ++axis) position[axis] = 0;
  }
  return sample;
}

}  // namespace warpwise::inline memory
