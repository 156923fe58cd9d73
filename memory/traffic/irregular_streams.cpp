#include "memory/traffic/irregular_streams.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "support/arithmetic.hpp"

namespace warpwise::inline memory {
namespace {

constexpr std::size_t most_compared_samples = 3;
constexpr double page_bytes = 4096;  // gathered pieces this long are taken from a list, each once

std::uint64_t blocks_apart(const SampleView& a, const SampleView& b, const std::array<bool, 3>& axes) {
  std::uint64_t apart = 0;
  for (std::size_t axis = 0; axis < 3; ++axis)
    apart += axes[axis]
                 ? std::max(a.position[axis], b.position[axis]) - std::min(a.position[axis], b.position[axis])
                 : 0;
  return apart;
}

// Of all the stream's instructions, in each sample.
std::vector<Reach> reaches_of(const std::vector<SampleView>& views, const Streams& streams,
                              std::uint32_t stream) {
  std::vector<Reach> all(views.size());
  for (std::size_t at = 0; at < streams.of_instruction.size(); ++at) {
    for (std::size_t view = 0; view < views.size() && streams.of_instruction[at] == stream; ++view) {
      const Reach& reach = views[view].reaches[at];
      all[view].low = std::min(all[view].low, reach.low);
      all[view].high = std::max(all[view].high, reach.high);
      all[view].first = std::min(all[view].first, reach.first);
      all[view].sectors += reach.sectors;
      all[view].summed_offsets += reach.summed_offsets;
      all[view].gathered |= reach.gathered;
      all[view].read |= reach.read;
    }
  }
  return all;
}

// Of the anchor's two neighbours along an axis, the one whose addresses are nearer. The other may lie across
// the end of a row or an image.
std::optional<std::size_t> near_neighbour(const std::vector<SampleView>& views,
                                          const std::vector<Reach>& reaches, std::size_t axis) {
  std::optional<std::size_t> nearest;
  const auto distance = [&](std::size_t view) { return std::fabs(reaches[view].low - reaches.front().low); };
  for (std::size_t view = 1; view < views.size() && reaches.front().sectors > 0; ++view) {
    if (reaches[view].sectors > 0 && views[view].position[axis] != views.front().position[axis] &&
        blocks_apart(views[view], views.front(), {true, true, true}) == 1 &&
        (!nearest || distance(view) < distance(*nearest)))
      nearest = view;
  }
  return nearest;
}

// Along an axis where the neighbour touches the same shape, its shift is taken to go on. That is right near
// the anchor, where it decides what neighbours share. A base that was loaded has to be close by to count.
void find_rigid_axes(const std::vector<SampleView>& views, const std::vector<Reach>& reaches,
                     const GridPosition& sides, bool hashed, Motion& motion) {
  const Reach& base = reaches.front();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::optional<std::size_t> next = near_neighbour(views, reaches, axis);
    motion.free_axes[axis] = sides[axis] > 1;
    if (!next || hashed) continue;
    const Reach& reach = reaches[*next];
    const double stride = (reach.low - base.low) *
                          (views[*next].position[axis] > views.front().position[axis] ? 1 : -1),
                 width = base.high - base.low;
    const bool same =
        reach.sectors == base.sectors && std::fabs(reach.high - reach.low - width) <= sector_bytes;
    if (base.gathered && !(same && std::fabs(stride) <= 2 * width)) continue;
    motion.free_axes[axis] = false;
    if (stride != 0)
      motion.digits.push_back({.axis = axis, .stride_bytes = static_cast<std::int64_t>(stride)});
  }
}

// How far the digits take a block's addresses.
double ruled_bytes(const Motion& motion, const GridPosition& sides) {
  double bytes = 0;
  for (const Digit& digit : motion.digits)
    bytes += std::fabs(static_cast<double>(digit.stride_bytes)) * static_cast<double>(sides[digit.axis] - 1);
  return bytes;
}

std::size_t first_free_axis(const Motion& motion) {
  return static_cast<std::size_t>(std::ranges::find(motion.free_axes, true) - motion.free_axes.begin());
}

// Blocks that sweep the gaps of a sparse pattern, as over the planes of one image, and then move on to the
// next.
void sweep_windows(double stride, double width, double span, const GridPosition& sides, Motion& motion) {
  const std::size_t axis = first_free_axis(motion);
  const double windows = std::round(span / width),
               radix = std::ceil(static_cast<double>(sides[axis]) / windows);
  if (windows < 2 || radix < 2 || std::ranges::count(motion.free_axes, true) > 1 ||
      std::fabs(stride) * radix > width)
    return;
  const auto blocks = static_cast<std::uint64_t>(radix);
  motion.digits.push_back({axis, 1, blocks, std::llround(stride)});
  motion.digits.push_back({axis, blocks, 0, std::llround(span / windows)});
  motion.drift_bytes = 0;
}

// Each block draws from a window `width` wide, which moves along the free axes by `drift` a block.
struct Windows {
  double width = 0, drift = 0;
  bool jump = false;  // neighbouring blocks' windows lie anywhere
};

Windows windows_of(const std::vector<SampleView>& views, const std::vector<Reach>& reaches,
                   const Motion& motion, const GridPosition& sides) {
  Windows windows;
  std::map<std::uint64_t, double> middles;  // by free index
  double count = 0, low = HUGE_VAL, high = -HUGE_VAL;
  for (std::size_t view = 0; view < views.size(); ++view) {
    const Reach& reach = reaches[view];
    if (reach.sectors == 0) continue;
    const auto ruled =
        static_cast<double>(static_cast<std::int64_t>(offset_by(motion.digits, views[view].position)));
    middles.try_emplace(motion.free_index(views[view].position, sides), (reach.low + reach.high) / 2 - ruled);
    windows.width += (reach.high - reach.low - windows.width) / ++count;
    low = std::min(low, reach.low - ruled);
    high = std::max(high, reach.high - ruled);
  }
  if (middles.size() < 2) return windows;
  windows.drift = std::max(0.0, high - low - windows.width) /
                  static_cast<double>(middles.rbegin()->first - middles.begin()->first);
  // The two samples that are nearest in the order of dispatch show whether the windows move smoothly.
  std::uint64_t nearest = ~std::uint64_t{0};
  for (auto a = middles.begin(), b = std::next(a); b != middles.end(); a = b++) {
    if (b->first - a->first > nearest) continue;
    const bool jumps = std::fabs(b->second - a->second) >
                       8 * windows.drift * static_cast<double>(b->first - a->first) + windows.width / 2;
    windows.jump = jumps && (windows.jump || b->first - a->first < nearest);
    nearest = b->first - a->first;
  }
  return windows;
}

// What the digits do not explain, a drift has to: along the outermost axis that has none, or else along one
// that has, if they fall well short of the span.
void free_an_axis(const std::vector<SampleView>& views, const std::vector<Reach>& reaches,
                  const GridPosition& sides, bool falls_short, Motion& motion) {
  for (const bool has_digit : {false, true}) {
    for (std::size_t axis = 3; axis-- > 0 && first_free_axis(motion) == 3;) {
      if (sides[axis] == 1 || (std::ranges::count(motion.digits, axis, &Digit::axis) > 0) != has_digit)
        continue;
      motion.free_axes[axis] = true;
      const double drifted =
          windows_of(views, reaches, motion, sides).drift * static_cast<double>(sides[axis]);
      motion.free_axes[axis] = falls_short || (!has_digit && drifted > page_bytes);
    }
  }
}

bool lies_in_several_buffers(const std::vector<Reach>& reaches, const AddressSpace& memory) {
  std::set<std::uint64_t> buffers;
  for (const Reach& reach : reaches) {
    if (reach.sectors > 0)
      buffers.insert(memory.base_of(static_cast<std::uint64_t>(std::min(reach.first, 0x1p63))));
  }
  return buffers.size() > 1;
}

Window whole_span(const Stream& stream, std::uint64_t unit_bytes) {
  const std::uint64_t low = stream.low - stream.low % line_bytes;
  return {low, round_up(stream.high - low, unit_bytes)};
}

class Describer {
 public:
  Describer(const Workload& workload, const std::vector<SampleView>& views,
            const std::vector<bool>& irregular, Streams& streams)
      : workload_(workload), views_(views), irregular_(irregular), streams_(streams) {}

  void describe(std::uint32_t number) {
    Stream& stream = streams_.streams[number];
    const std::vector<Reach> reaches = reaches_of(views_, streams_, number);
    const GridPosition sides = sides_of(workload_.launch.grid);
    const Cover& own = cover(stream.sample, number);
    const Reach& reach = reaches[stream.sample];
    const double width = reach.high - reach.low, span = static_cast<double>(stream.high - stream.low);
    const bool dense = own.bytes(line_bytes) >= 0.9 * width;
    stream.run_bytes = own.mean_run_bytes();
    // Computed addresses count as random only if they are hashed all over the buffer.
    const bool hashed = !reach.gathered && stream.run_bytes < 1.5 * sector_bytes && 2 * width > span &&
                        own.pitch() <= line_bytes;
    stream.unknown_order = !reach.gathered || copies_tiles(number);
    Motion& motion = stream.motion;
    find_rigid_axes(views_, reaches, sides, hashed, motion);
    const double ruled = ruled_bytes(motion, sides);
    free_an_axis(views_, reaches, sides, 1.3 * (ruled + width) < span, motion);
    const Windows windows = windows_of(views_, reaches, motion, sides);

    const double all_bytes =
        own.bytes(sector_bytes) * stream.fullness * static_cast<double>(workload_.launch.grid.count());
    const bool listed = reach.gathered ? stream.run_bytes >= page_bytes && (windows.jump || !dense)
                                       : !hashed && (windows.jump || ruled > 2 * span || !reach.read ||
                                                     all_bytes > 0.8 * span);
    if ((listed && all_bytes < 1.25 * span) ||
        (dense && lies_in_several_buffers(reaches, workload_.launch.memory))) {
      motion = {.free_axes = {true, true, true}, .drift_bytes = apart_bytes};
      return;
    }
    const bool scattered =
        (reach.gathered || hashed) && (windows.jump || !dense) && first_free_axis(motion) < 3;
    stream.random = scattered && !follows_neighbour(number, reaches);
    if (!stream.random || !windows.jump)
      motion.drift_bytes = windows.drift / (stream.random ? 1 : std::max(stream.fullness, 1e-9));
    if (!stream.random) {
      if (scattered) sweep_windows(mean_stride(reaches, first_free_axis(motion)), width, span, sides, motion);
      if (ruled > 1.25 * span) motion.window = whole_span(stream, line_bytes);
      return;
    }
    motion.step_bytes = static_cast<std::uint64_t>(
        std::max<std::int64_t>(line_bytes, own.pitch() % line_bytes == 0 ? own.pitch() : 0));
    motion.window = whole_span(stream, motion.step_bytes);
    const double range = windows.jump ? span : width;
    motion.most_steps = static_cast<std::uint64_t>(range) / motion.step_bytes + 1;
    stream.common_share = common_share(number, reaches, windows.jump ? span : width);
  }

 private:
  [[nodiscard]] bool copies_tiles(std::uint32_t stream) const {
    for (std::size_t at = 0; at < streams_.of_instruction.size(); ++at) {
      if (streams_.of_instruction[at] == stream &&
          workload_.program->instructions[at].action == Action::BulkLoad)
        return true;
    }
    return false;
  }

  const Cover& cover(std::size_t view, std::uint32_t stream) {
    const auto [entry, added] = covers_.try_emplace(view);
    if (added) entry->second = cover_block(views_[view], streams_, irregular_);
    return entry->second[stream];
  }

  [[nodiscard]] double mean_stride(const std::vector<Reach>& reaches, std::size_t axis) const {
    const std::size_t next = near_neighbour(views_, reaches, axis).value();
    const double moved = reaches[next].summed_offsets / reaches[next].sectors -
                         reaches.front().summed_offsets / reaches.front().sectors;
    return views_[next].position[axis] > views_.front().position[axis] ? moved : -moved;
  }

  // Whether a gather's draws lie close to those of the next block, as where indices only nudge a regular
  // pattern.
  bool follows_neighbour(std::uint32_t number, const std::vector<Reach>& reaches) {
    const std::optional<std::size_t> next =
        near_neighbour(views_, reaches, first_free_axis(streams_.streams[number].motion));
    if (!next) return false;
    const Cover &own = cover(0, number), &other = cover(*next, number);
    const auto unit = static_cast<std::int64_t>(
        std::bit_ceil(static_cast<std::uint64_t>(own.typical_gap_bytes() / 8) + line_bytes));
    const double a = own.bytes(unit), b = other.bytes(unit), chance = a / (own.high() - own.low());
    return chance < 0.6 &&
           (a + b - own.joined(other).bytes(unit)) / std::max(a, b) > std::lerp(chance, 1.0, 0.7);
  }

  double common_share(std::uint32_t number, const std::vector<Reach>& reaches, double window_bytes) {
    const Stream& stream = streams_.streams[number];
    const Cover& own = cover(stream.sample, number);
    double shares = 0, count = 0;
    for (std::size_t view = views_.size(); view-- > 0 && count < most_compared_samples;) {
      if (reaches[view].sectors == 0 ||
          blocks_apart(views_[view], views_[stream.sample], stream.motion.free_axes) < 2)
        continue;
      const Cover& other = cover(view, number);
      const double a = own.bytes(line_bytes), b = other.bytes(line_bytes);
      const double chance =
          std::min(a, b) / window_bytes * static_cast<double>(stream.motion.step_bytes) /
          std::clamp<double>(stream.run_bytes, line_bytes, static_cast<double>(stream.motion.step_bytes));
      shares += (a + b - own.joined(other).bytes(line_bytes)) / std::max(a, b) - chance;
      ++count;
    }
    return std::clamp(shares / std::max(1.0, count), 0.0, 1.0);
  }

  const Workload& workload_;
  const std::vector<SampleView>& views_;
  const std::vector<bool>& irregular_;
  Streams& streams_;
  std::map<std::size_t, std::vector<Cover>> covers_;  // by sample and stream
};

}  // namespace

void describe_irregular(const Workload& workload, const std::vector<SampleView>& views,
                        const std::vector<bool>& irregular, Streams& streams) {
  Describer describer(workload, views, irregular, streams);
  for (std::uint32_t stream = 0; stream < irregular.size(); ++stream) {
    if (irregular[stream]) describer.describe(stream);
  }
}

}  // namespace warpwise::inline memory
