#include "jobs/program/touched_ranges.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "memory/traffic/sample_view.hpp"
#include "memory/traffic/traffic.hpp"

namespace warpwise::inline jobs {
namespace {

constexpr double most_waves_at_once = 1.5;

// The reads of a stream, or its writes.
using StreamSide = std::pair<std::uint32_t, bool>;

// What the samples show of it in one buffer.
struct SeenSpan {
  std::uint64_t low = ~std::uint64_t{0}, high = 0;
  double sectors = 0;
  double block_bytes = 0;  // the widest that one block's instruction reaches
  bool is_read = false;    // as by an atomic
};

// By the start of the buffer.
using SeenSpans = std::map<std::uint64_t, SeenSpan>;

std::map<StreamSide, SeenSpans> seen_spans(const Workload& workload, const Streams& streams,
                                           std::span<const std::uint64_t> starts) {
  std::map<StreamSide, SeenSpans> spans;
  const EventIndex index(*workload.program);
  for (const SampledBlock& sample : workload.samples) {
    const SampleView view = view_sample(sample, workload, index);
    for (std::size_t at = 0; at < view.reaches.size(); ++at) {
      const Reach& reach = view.reaches[at];
      if (reach.sectors <= 0 || reach.local || std::max({reach.first, -reach.low, reach.high}) > 0x1p60)
        continue;
      const auto first = static_cast<std::uint64_t>(reach.first);
      const std::uint64_t base = workload.launch.memory.base_of(first);
      const auto next = std::ranges::upper_bound(starts, first);
      const StreamSide side{streams.of_instruction[at],
                            writes_memory(workload.program->instructions[at].action)};
      SeenSpan& span = spans[side][next == starts.begin() ? base : std::max(base, *(next - 1))];
      span.low = std::min(span.low, base + static_cast<std::uint64_t>(std::max(0.0, reach.low)));
      span.high = std::max(span.high, base + static_cast<std::uint64_t>(std::max(0.0, reach.high)));
      span.sectors += std::max(1.0, sample.weight) * reach.sectors;
      span.block_bytes = std::max(span.block_bytes, reach.high - reach.low);
      span.is_read |= reach.read;
    }
  }
  return spans;
}

// Ranges that mostly overlap are one array, or the fields of one. Neighbours that only just do stay apart.
bool absorb(TouchedRange& range, const TouchedRange& next) {
  const std::uint64_t end = std::max(range.range.end(), next.range.end()), bytes = end - range.range.address;
  if (range.range.bytes + next.range.bytes < bytes + bytes / 2) return false;
  const bool same_side = (range.is_read && next.is_read) || (range.is_written && next.is_written);
  range.range.bytes = bytes;
  range.bytes = std::min(same_side ? range.bytes + next.bytes : std::max(range.bytes, next.bytes),
                         static_cast<double>(bytes));
  range.is_read |= next.is_read;
  range.is_written |= next.is_written;
  return true;
}

}  // namespace

// A stream's size is known for the whole launch, but its place only from the sample. It is put as low in its
// buffer as the sample allows.
std::vector<TouchedRange> touched_ranges(const Workload& workload, std::span<const std::uint64_t> starts,
                                         double waves) {
  const StreamExtents extents = find_extents(workload);
  std::vector<TouchedRange> ranges, merged;
  for (const auto& [side, spans] : seen_spans(workload, extents.streams, starts)) {
    const auto [stream, writes] = side;
    const Extent& whole = extents.of_stream[stream];
    const double room = whole.line_bytes * (writes ? whole.written_bytes : whole.read_bytes) /
                        std::max({1.0, whole.read_bytes, whole.written_bytes});
    double sectors = 0;
    for (const auto& [start, span] : spans) sectors += span.sectors;
    for (const auto& [start, span] : spans) {
      const double bytes = std::clamp<double>(room * span.sectors / sectors, line_bytes, 0x1p60);
      const std::uint64_t length = std::max(span.high - span.low, static_cast<std::uint64_t>(bytes));
      const std::uint64_t low = std::max(std::min(start, span.low), span.high - std::min(length, span.high));
      ranges.push_back({{low, length},
                        bytes,
                        span.is_read,
                        writes,
                        waves <= most_waves_at_once && 2 * span.block_bytes < static_cast<double>(length)});
    }
  }
  std::ranges::stable_sort(ranges, {}, &TouchedRange::range);
  for (const TouchedRange& next : ranges) {
    if (merged.empty() || !absorb(merged.back(), next)) merged.push_back(next);
  }
  return merged;
}

}  // namespace warpwise::inline jobs
