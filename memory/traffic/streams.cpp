#include "memory/traffic/streams.hpp"

#include <algorithm>
#include <cmath>

#include "memory/trace_size.hpp"
#include "memory/traffic/block_order.hpp"
#include "memory/traffic/irregular_streams.hpp"

namespace warpwise::inline memory {
namespace {

constexpr double most_neighbour_instructions = 5e5;

// Within the slack that a rule is allowed.
bool are_alike(const Digit& a, const Digit& b) {
  return a.axis == b.axis && a.divisor == b.divisor && a.radix == b.radix &&
         std::abs(a.stride_bytes - b.stride_bytes) <= std::abs(a.stride_bytes) / 50;
}

// What one instruction touches in all the samples, or a stream's instructions together.
struct StreamKey {
  bool local = false;
  std::uint64_t buffer = 0;  // its base
  double low = HUGE_VAL, high = -HUGE_VAL;
  BlockRule rule;

  // One allocation may hold many arrays, so those that follow no rule are told apart by where they lie.
  [[nodiscard]] bool joins(const StreamKey& other) const {
    if (local || other.local) return local == other.local;
    if (buffer != other.buffer || rule.has_value() != other.rule.has_value()) return false;
    return rule ? std::ranges::equal(*rule, *other.rule, are_alike) : low < other.high && other.low < high;
  }
};

std::vector<StreamKey> assign_streams(const std::vector<SampleView>& views,
                                      const std::vector<BlockRule>& rules, const AddressSpace& memory,
                                      Streams& streams) {
  std::vector<StreamKey> keys;
  streams.of_instruction.assign(rules.size(), no_stream);
  for (std::size_t at = 0; at < rules.size(); ++at) {
    const auto user =
        std::ranges::find_if(views, [&](const SampleView& view) { return view.reaches[at].sectors > 0; });
    if (user == views.end()) continue;
    StreamKey key{
        .local = user->reaches[at].local,
        .buffer = memory.base_of(static_cast<std::uint64_t>(std::min(user->reaches[at].first, 0x1p63))),
        .rule = rules[at]};
    for (const SampleView& view : views) {
      key.low = std::min(key.low, view.reaches[at].low);
      key.high = std::max(key.high, view.reaches[at].high);
    }
    auto same = std::ranges::find_if(keys, [&](const StreamKey& other) { return key.joins(other); });
    if (same == keys.end()) same = keys.insert(same, key);
    same->low = std::min(same->low, key.low);
    same->high = std::max(same->high, key.high);
    streams.of_instruction[at] = static_cast<std::uint32_t>(same - keys.begin());
  }
  return keys;
}

// The interior sample whose requests are nearest to the mean block's, with a preference for the first.
void choose_samples(const std::vector<SampleView>& views, const std::vector<StreamKey>& keys, double blocks,
                    Streams& streams) {
  // Where a rule holds, what blocks differ in is their lanes; sectors also differ by alignment.
  std::vector<std::vector<double>> amounts(keys.size(), std::vector<double>(views.size()));
  for (std::size_t at = 0; at < streams.of_instruction.size(); ++at) {
    const std::uint32_t stream = streams.of_instruction[at];
    for (std::size_t view = 0; view < views.size() && stream != no_stream; ++view)
      amounts[stream][view] +=
          keys[stream].rule ? views[view].reaches[at].lanes : views[view].reaches[at].sectors;
  }
  for (std::size_t stream = 0; stream < keys.size(); ++stream) {
    double mean = 0, least_distance = HUGE_VAL;
    for (std::size_t view = 0; view < views.size(); ++view)
      mean += views[view].sample->weight * amounts[stream][view] / blocks;
    for (std::size_t view = 0; view < views.size(); ++view) {
      if (amounts[stream][view] <= 0) continue;
      const double distance = std::fabs(std::log((mean + 1) / amounts[stream][view])) + (view > 0 ? 0.3 : 0) +
                              (views[view].interior ? 0 : 2);
      if (distance >= least_distance) continue;
      least_distance = distance;
      streams.streams[stream].sample = view;
      streams.streams[stream].fullness = mean / amounts[stream][view];
    }
  }
}

// One stream may read an array and write its neighbour in the same allocation, so this goes by instructions.
void find_written_buffers(const Workload& workload, const std::vector<SampleView>& views,
                          const std::vector<StreamKey>& keys, Streams& streams) {
  struct Span {
    std::uint32_t stream;
    double low = HUGE_VAL, high = -HUGE_VAL;
  };
  std::vector<Span> reads, writes;
  for (std::size_t at = 0; at < streams.of_instruction.size(); ++at) {
    Span span{streams.of_instruction[at]};
    if (span.stream == no_stream) continue;
    for (const SampleView& view : views) {
      span.low = std::min(span.low, view.reaches[at].low);
      span.high = std::max(span.high, view.reaches[at].high);
    }
    if (reads_memory(workload.program->instructions[at].action)) reads.push_back(span);
    if (writes_memory(workload.program->instructions[at].action)) writes.push_back(span);
  }
  for (const Span& read : reads) {
    bool& written = streams.streams[read.stream].buffer_written;
    written = written || std::ranges::any_of(writes, [&](const Span& write) {
                return keys[write.stream].buffer == keys[read.stream].buffer && write.low < read.high &&
                       read.low < write.high;
              });
  }
}

void add_tallies(const Workload& workload, Streams& streams) {
  const auto warps =
      static_cast<double>(workload.launch.grid.count() * workload.samples.front().trace.warps.size());
  for (std::size_t at = 0; at < workload.tallies.size(); ++at) {
    const std::uint32_t number = streams.of_instruction[at];
    if (number == no_stream) continue;
    Stream& stream = streams.streams[number];
    stream.rounds = std::max(stream.rounds, workload.tallies[at].executions / warps);
    if (writes_memory(workload.program->instructions[at].action))
      stream.stored_bytes += workload.tallies[at].ideal_sectors * sector_bytes;
  }
}

}  // namespace

Streams find_streams(const Workload& workload) {
  const EventIndex index(*workload.program);
  std::vector<SampleView> views;
  for (const SampledBlock& sample : workload.samples) views.push_back(view_sample(sample, workload, index));
  Streams streams;
  const std::vector<StreamKey> keys =
      assign_streams(views, find_block_rules(workload, index, views), workload.launch.memory, streams);
  std::vector<bool> irregular;
  for (const StreamKey& key : keys) {
    const auto address = [&](double offset) {
      return key.buffer + static_cast<std::uint64_t>(std::llround(std::clamp(offset, -0x1p60, 0x1p60)));
    };
    streams.streams.push_back({.motion = {key.rule && !key.local ? *key.rule : std::vector<Digit>()},
                               .low = address(key.low),
                               .high = address(key.high),
                               .local = key.local});
    irregular.push_back(!key.rule && !key.local);
  }
  choose_samples(views, keys, static_cast<double>(workload.launch.grid.count()), streams);
  add_tallies(workload, streams);
  find_written_buffers(workload, views, keys, streams);
  // The anchor's next block may lie across the end of a row or an image, so those before it are looked at
  // too.
  std::array<SampledBlock, 3> before;
  for (std::size_t axis = 0; axis < 3 && workload.trace_block && std::ranges::count(irregular, true) > 0;
       ++axis) {
    GridPosition position = views.front().position;
    if (position[axis]-- == 0 ||
        recorded_instructions(workload.samples.front().trace) > most_neighbour_instructions)
      continue;
    before[axis].trace = workload.trace_block(block_at(workload.launch.grid, position));
    views.push_back(view_sample(before[axis], workload, index));
  }
  describe_irregular(workload, views, irregular, streams);
  return streams;
}

}  // namespace warpwise::inline memory
