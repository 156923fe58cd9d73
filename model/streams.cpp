#include "model/streams.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>

#include "kernel/trace_walk.hpp"
#include "model/cover.hpp"

namespace warpwise {
namespace {

using Strides = std::array<std::int64_t, 3>;
constexpr std::size_t most_measured_samples = 6;
constexpr std::array extent_fields{&Extent::read_sector_bytes, &Extent::read_bytes, &Extent::written_bytes,
                                   &Extent::line_bytes};

// What one instruction touches in one block.
struct Reach {
  double low = HUGE_VAL, high = -HUGE_VAL, first = HUGE_VAL, sectors = 0;
  double partial_sectors = 0;
  bool gathered = false;
};

struct SampleView {
  const SampledBlock* sample;
  Strides position;
  bool interior;
  std::vector<std::vector<EventSite>> sites;  // of each warp
  std::vector<Reach> reaches;                 // of each instruction that has events
};

bool is_global(const Event& event) { return event.space == Space::Global && event.footprint != no_footprint; }

Strides position_of(std::uint64_t block, const Dim3& grid) {
  const auto at = static_cast<std::int64_t>(block);
  return {at % grid.x, at / grid.x % grid.y, at / grid.x / grid.y};
}

SampleView view_sample(const SampledBlock& sample, const Workload& workload, const EventIndex& index) {
  const Dim3& grid = workload.launch.grid;
  SampleView view{
      &sample, position_of(sample.trace.block, grid), true, {}, std::vector<Reach>(workload.tallies.size())};
  const Strides size{grid.x, grid.y, grid.z};
  for (std::size_t axis = 0; axis < 3; ++axis)
    view.interior &= size[axis] <= 3 || view.position[axis] % (size[axis] - 1) != 0;
  for (const WarpTrace& warp : sample.trace.warps) {
    const std::vector<EventSite>& sites = view.sites.emplace_back(index.sites(warp));
    std::vector<double> below(sites.size()), above(sites.size());
    for (const Repeat& repeat : warp.repeats) {
      for (std::uint32_t at = repeat.first_event; at < repeat.end_event; ++at) {
        const double moved =
            static_cast<double>(repeat.strides[at - repeat.first_event]) * static_cast<double>(repeat.times);
        (moved < 0 ? below : above)[at] += moved;
      }
    }
    for (std::size_t at = 0; at < sites.size(); ++at) {
      const Event& event = warp.events[at];
      if (!is_global(event)) continue;
      const Footprint& footprint = sample.trace.footprints[event.footprint];
      const auto address = static_cast<double>(event.address);
      const auto last_line =
          static_cast<std::int64_t>(event.address / line_bytes) + footprint.lines.back().line;
      Reach& reach = view.reaches[sites[at].instruction];
      reach.first = std::min(reach.first, address);
      reach.low = std::min(reach.low, address + below[at]);
      reach.high =
          std::max(reach.high, static_cast<double>(last_line) * line_bytes +
                                   std::bit_width(footprint.lines.back().sectors) * sector_bytes + above[at]);
      reach.sectors += sites[at].weight * footprint.sectors;
      for (const LineUse& use : footprint.lines)
        reach.partial_sectors += sites[at].weight * std::popcount<unsigned>(use.sectors & ~use.whole);
      reach.gathered |= event.loaded_at != 0;
    }
  }
  return view;
}

// How an instruction's addresses move with the block index, if that is linear in every interior sample.
std::optional<Strides> block_strides(const std::vector<SampleView>& views, std::size_t instruction) {
  const SampleView& anchor = views.front();
  const Reach& base = anchor.reaches[instruction];
  if (base.sectors == 0) return std::nullopt;
  Strides strides{};
  for (const SampleView& view : views) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      Strides neighbour = anchor.position;
      ++neighbour[axis];
      if (view.position != neighbour) continue;
      if (view.reaches[instruction].sectors == 0) return std::nullopt;
      strides[axis] = static_cast<std::int64_t>(view.reaches[instruction].first - base.first);
    }
  }
  for (const SampleView& view : views) {
    if (!view.interior) continue;
    const Reach& reach = view.reaches[instruction];
    double moved = 0, distance = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double along = static_cast<double>(strides[axis]) *
                           static_cast<double>(view.position[axis] - anchor.position[axis]);
      moved += along;
      distance += std::fabs(along);
    }
    // Clamped halos and ragged ends move a little off the line.
    const double slack = base.gathered ? 0 : 0.02 * distance + line_bytes;
    if (std::fabs(reach.first - base.first - moved) > slack ||
        std::fabs(reach.sectors - base.sectors) > 0.35 * base.sectors)
      return std::nullopt;
  }
  if (base.gathered && base.high - base.low > 4 * base.sectors * sector_bytes) return std::nullopt;
  return strides;
}

struct Covers {
  Cover read, written;

  [[nodiscard]] Extent extent(std::int64_t granule_bytes) const {
    return {read.bytes(sector_bytes), read.bytes(granule_bytes), written.bytes(sector_bytes),
            read.joined(written).bytes(line_bytes)};
  }
  [[nodiscard]] Covers swept(std::int64_t stride, std::uint64_t count) const {
    return {read.swept(stride, count), written.swept(stride, count)};
  }
};

void append_sectors(const Event& event, const Footprint& footprint, std::vector<Cover::Interval>& intervals) {
  for (const LineUse& use : footprint.lines) {
    const auto start = static_cast<std::int64_t>((event.address / line_bytes + use.line) * line_bytes %
                                                 (std::uint64_t{1} << 60));
    for (unsigned sectors = use.sectors; sectors != 0; sectors &= sectors - 1) {
      const std::int64_t begin = start + std::countr_zero(sectors) * std::int64_t{sector_bytes};
      if (!intervals.empty() && intervals.back().end == begin) {
        intervals.back().end += sector_bytes;
      } else {
        intervals.push_back({begin, begin + sector_bytes});
      }
    }
  }
}

// Everything that one block touches, for each stream that `wanted` marks.
std::vector<Covers> cover_block(const SampleView& view, const Program& program, const Streams& streams,
                                const std::vector<bool>& wanted) {
  using Sweep = std::tuple<std::int64_t, std::uint64_t, bool>;  // stride, count, sampled
  std::map<std::tuple<std::uint32_t, Action, std::vector<Sweep>>, std::vector<Cover::Interval>> groups;
  const BlockTrace& block = view.sample->trace;
  for (std::size_t index = 0; index < block.warps.size(); ++index) {
    const WarpTrace& warp = block.warps[index];
    std::vector<Sweep> sweeps;
    std::size_t first_repeat = 0;
    for (std::uint32_t at = 0; at < warp.events.size(); ++at) {
      const std::uint32_t instruction = view.sites[index][at].instruction,
                          stream = streams.of_instruction[instruction];
      if (!is_global(warp.events[at]) || !wanted[stream]) continue;
      while (first_repeat < warp.repeats.size() && warp.repeats[first_repeat].end_event <= at) ++first_repeat;
      sweeps.clear();
      double weight = 1;
      for (std::size_t next = first_repeat;
           next < warp.repeats.size() && weight < view.sites[index][at].weight; ++next) {
        const Repeat& repeat = warp.repeats[next];
        if (repeat.first_event > at) continue;
        sweeps.emplace_back(repeat.strides[at - repeat.first_event], repeat.times + 1, repeat.sampled);
        weight *= static_cast<double>(repeat.times) + 1;
      }
      append_sectors(warp.events[at], block.footprints[warp.events[at].footprint],
                     groups[{stream, program.instructions[instruction].action, sweeps}]);
    }
  }
  std::vector<Covers> covers(wanted.size());
  for (auto& [key, intervals] : groups) {
    const auto& [stream, action, sweeps] = key;
    Cover cover(std::move(intervals));
    for (const auto& [stride, count, sampled] : sweeps) {
      cover = sampled && stride == 0 ? cover.redrawn(static_cast<double>(count)) : cover.swept(stride, count);
    }
    if (reads_memory(action)) covers[stream].read = covers[stream].read.joined(cover);
    if (writes_memory(action)) covers[stream].written = covers[stream].written.joined(cover);
  }
  return covers;
}

// Blocks start in order, so consecutive ones form a box that grows along x, then y, then z.
template <class Visit>
void for_each_box(const Dim3& grid, Visit visit) {
  const std::array<std::uint64_t, 3> size{grid.x, grid.y, grid.z};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (std::uint64_t length = 1; length < size[axis]; length *= 2)
      visit(axis, length, std::min(length, size[axis] - length), size[axis]);
  }
}

void grow_linear(Stream& stream, Covers covers, const Strides& strides, const Dim3& grid,
                 std::int64_t granule_bytes) {
  stream.growth.push_back(covers.extent(granule_bytes));
  const Covers* row = &covers;
  for_each_box(grid, [&](std::size_t axis, std::uint64_t length, std::uint64_t added, std::uint64_t size) {
    Covers box = row->swept(strides[axis], length + added);
    stream.growth.push_back(box.extent(granule_bytes));
    if (length + added == size) covers = std::move(box);
  });
}

// Each block draws `one` from a window `width` wide, and the windows move through `span` by `drift` a block.
struct Scatter {
  Extent one;
  double width = 0, span = 0, drift = 0;
  bool jumps = false;  // neighbouring blocks' windows lie anywhere
};

void grow_scattered(Stream& stream, const Scatter& scatter, const std::vector<double>& block_counts) {
  for (const double blocks : block_counts) {
    const double reach = std::min(scatter.span, scatter.width + (blocks - 1) * scatter.drift);
    Extent& extent = stream.growth.emplace_back();
    for (const auto field : extent_fields) {
      const double each = scatter.one.*field;
      extent.*field = std::max(each, std::min(reach, blocks * each));
      if (!stream.random || each == 0) continue;
      const double density = std::min(1.0, each / (scatter.jumps ? reach : scatter.width));
      extent.*field = std::clamp(reach * (1 - std::pow(1 - density, blocks * each / (reach * density))), each,
                                 extent.*field);
    }
  }
}

bool are_neighbours(const SampleView& a, const SampleView& b) {
  std::int64_t apart = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) apart += std::abs(a.position[axis] - b.position[axis]);
  return apart == 1;
}

// Sets the scatter's geometry from the reach of the stream's instructions in every sample.
void place_scatter(Scatter& scatter, const std::vector<SampleView>& views, const Streams& streams,
                   std::uint32_t stream, double blocks) {
  double low = HUGE_VAL, high = -HUGE_VAL, count = 0;
  double anchor_middle = NAN, step = HUGE_VAL;  // to the nearest of the anchor's neighbours
  for (const SampleView& view : views) {
    Reach all;
    for (std::size_t at = 0; at < view.reaches.size(); ++at) {
      if (streams.of_instruction[at] != stream) continue;
      all.low = std::min(all.low, view.reaches[at].low);
      all.high = std::max(all.high, view.reaches[at].high);
    }
    if (all.low > all.high) continue;
    low = std::min(low, all.low);
    high = std::max(high, all.high);
    scatter.width += all.high - all.low;
    const double middle = (all.low + all.high) / 2;
    if (count == 0) anchor_middle = middle;
    if (count == 1 || (count > 1 && are_neighbours(view, views.front())))
      step = std::min(step, std::fabs(middle - anchor_middle));
    ++count;
  }
  scatter.width /= count;
  scatter.span = high - low;
  scatter.drift = (scatter.span - scatter.width) / std::max(1.0, blocks - 1);

  scatter.jumps = count > 1 && step > 8 * scatter.drift + scatter.width / 2;
  if (scatter.jumps) scatter.drift = step;
}

void describe_scattered(const Workload& workload, const std::vector<SampleView>& views,
                        const std::vector<bool>& scattered, std::int64_t granule_bytes, Streams& streams) {
  std::vector<Scatter> scatters(scattered.size());
  std::vector<double> seen_sectors(scattered.size()), all_sectors(scattered.size()),
      measured(scattered.size());
  for (const SampleView& view : views) {
    std::vector<bool> wanted(scattered.size());
    for (std::size_t at = 0; at < view.reaches.size(); ++at) {
      const std::uint32_t stream = streams.of_instruction[at];
      if (view.reaches[at].sectors == 0 || !scattered[stream]) continue;
      all_sectors[stream] += view.sample->weight * view.reaches[at].sectors;
      streams.streams[stream].random |= view.reaches[at].gathered;
      streams.streams[stream].partial_share += view.sample->weight * view.reaches[at].partial_sectors;
      wanted[stream] = measured[stream] < most_measured_samples;
      if (wanted[stream]) seen_sectors[stream] += view.reaches[at].sectors;
    }
    if (std::ranges::find(wanted, true) == wanted.end()) continue;
    const std::vector<Covers> covers = cover_block(view, *workload.program, streams, wanted);
    for (std::size_t stream = 0; stream < wanted.size(); ++stream) {
      if (!wanted[stream]) continue;
      const Extent extent = covers[stream].extent(granule_bytes);
      for (const auto field : extent_fields) scatters[stream].one.*field += extent.*field;
      streams.streams[stream].run_bytes +=
          covers[stream].read.joined(covers[stream].written).mean_run_bytes();
      ++measured[stream];
    }
  }
  const double blocks = streams.block_counts.back();
  for (std::uint32_t index = 0; index < scattered.size(); ++index) {
    if (!scattered[index]) continue;
    Stream& stream = streams.streams[index];
    Scatter& scatter = scatters[index];
    for (const auto field : extent_fields)
      scatter.one.*field *= all_sectors[index] / blocks / seen_sectors[index];
    place_scatter(scatter, views, streams, index, blocks);
    stream.run_bytes /= measured[index];
    stream.partial_share /= std::max(1.0, all_sectors[index]);
    // Computed addresses count as random only if they are hashed all over the buffer.
    stream.random |=
        stream.run_bytes < 1.5 * sector_bytes && (scatter.jumps || 2 * scatter.width > scatter.span);
    stream.span_bytes = scatter.jumps ? scatter.span : scatter.width;
    grow_scattered(stream, scatter, streams.block_counts);
    stream.random &= scatter.jumps || scatter.one.line_bytes < 0.9 * scatter.width;
  }
}

}  // namespace

double Streams::at(const Stream& stream, double Extent::*field, double blocks) const {
  const auto above =
      static_cast<std::size_t>(std::ranges::lower_bound(block_counts, blocks) - block_counts.begin());
  if (above == 0) return stream.growth.front().*field;
  if (above == block_counts.size()) return stream.growth.back().*field;
  const double share = (blocks - block_counts[above - 1]) / (block_counts[above] - block_counts[above - 1]);
  return std::lerp(stream.growth[above - 1].*field, stream.growth[above].*field, share);
}

double Streams::total_line_bytes(double blocks) const {
  double total = 0;
  for (const Stream& stream : streams) total += at(stream, &Extent::line_bytes, blocks);
  return total;
}

Streams find_streams(const Workload& workload, std::int64_t granule_bytes) {
  const EventIndex index(*workload.program);
  std::vector<SampleView> views;
  for (const SampledBlock& sample : workload.samples) views.push_back(view_sample(sample, workload, index));

  Streams streams;
  streams.block_counts = {1};
  for_each_box(workload.launch.grid,
               [&](std::size_t, std::uint64_t length, std::uint64_t added, std::uint64_t) {
                 streams.block_counts.push_back(streams.block_counts.back() / static_cast<double>(length) *
                                                static_cast<double>(length + added));
               });
  streams.of_instruction.assign(workload.tallies.size(), no_stream);
  std::map<std::pair<std::uint64_t, std::optional<Strides>>, std::uint32_t> numbers;
  std::vector<double> anchor_sectors, all_sectors;
  for (std::size_t at = 0; at < workload.tallies.size(); ++at) {
    const auto user =
        std::ranges::find_if(views, [&](const SampleView& view) { return view.reaches[at].sectors > 0; });
    if (user == views.end()) continue;
    const std::uint64_t region =
        region_of(static_cast<std::uint64_t>(std::min(user->reaches[at].first, 0x1p63)));
    const std::uint32_t stream =
        numbers.try_emplace({region, block_strides(views, at)}, numbers.size()).first->second;
    streams.of_instruction[at] = stream;
    anchor_sectors.resize(numbers.size());
    all_sectors.resize(numbers.size());
    anchor_sectors[stream] += views.front().reaches[at].sectors;
    all_sectors[stream] += workload.tallies[at].sectors;
  }
  streams.streams.resize(numbers.size());
  for (std::size_t at = 0; at < workload.tallies.size(); ++at) {
    if (streams.of_instruction[at] == no_stream || !writes_memory(workload.program->instructions[at].action))
      continue;
    const InstructionTally& tally = workload.tallies[at];
    streams.streams[streams.of_instruction[at]].stored_bytes += tally.ideal_sectors * sector_bytes;
  }
  std::vector<bool> linear(numbers.size());
  for (const auto& [key, stream] : numbers) linear[stream] = key.second.has_value();
  const std::vector<Covers> covers = cover_block(views.front(), *workload.program, streams, linear);
  for (const auto& [key, number] : numbers) {
    if (!key.second) continue;
    Stream& stream = streams.streams[number];
    stream.run_bytes = covers[number].read.joined(covers[number].written).mean_run_bytes();
    grow_linear(stream, covers[number], *key.second, workload.launch.grid, granule_bytes);
    // Blocks at the edges do less than the interior one that was swept.
    const double fullness = all_sectors[number] / (anchor_sectors[number] * streams.block_counts.back());
    for (Extent& extent : stream.growth) {
      for (const auto field : extent_fields) extent.*field *= fullness;
    }
  }
  linear.flip();
  describe_scattered(workload, views, linear, granule_bytes, streams);
  return streams;
}

}  // namespace warpwise
