#include "executor/bulk_actions.hpp"

#include <algorithm>

#include "executor/memory_actions.hpp"
#include "executor/tensor_maps.hpp"

namespace warpwise::inline executor {
namespace {

constexpr std::size_t first_coordinate = 3;

// The launch describes a map, or else its bytes do: in the parameters, or in memory that the kernel may have
// written.
std::optional<TensorLayout> find_layout(const Step& step, std::uint64_t address, const BlockState& block) {
  const std::vector<TensorMap>& maps = block.launch.tensor_maps;
  if (const auto map = std::ranges::find(maps, address, &TensorMap::descriptor_address); map != maps.end())
    return layout_of(*map);
  const Space space = space_of_generic(address);
  if (space == Space::Shared || space == Space::Local) return std::nullopt;
  address -= space == Space::Parameter ? parameter_window : space == Space::Constant ? constant_window : 0;
  DescriptorWords words{};
  for (std::uint32_t& word : words) {
    Datum datum = block.memory.load(step.index, space, address, Type::U32, Type::U32);
    if (step.sees_stores) datum = block.global.read(address, Type::U32, Type::U32, datum).value_or(datum);
    if (datum.unknown) return std::nullopt;
    word = static_cast<std::uint32_t>(datum.bits);
    address += sizeof word;
  }
  return layout_of(words);
}

// Without its map, a box is an equal share of what its mbarrier expects, and distinct corners are distinct
// data.
CopyExtent guessed_box(const Step& step, std::uint64_t descriptor, const std::vector<std::int64_t>& corner,
                       RankMask receivers, const WarpState& warp) {
  const std::vector<Instruction>& code = warp.block.program.instructions;
  std::size_t at = step.index, boxes = 0;
  while (at > 0 && code[at - 1].action != Action::MbarrierArrive) --at;
  for (; at < code.size() && code[at].action != Action::MbarrierArrive; ++at)
    boxes += code[at].tensor ? 1 : 0;
  boxes = std::max<std::size_t>(boxes, 1) * static_cast<std::size_t>(std::max(1, std::popcount(receivers)));
  const std::uint64_t bytes =
      std::clamp<std::uint64_t>(warp.expected_bytes / boxes, line_bytes, most_copy_bytes);
  std::uint64_t start = variable_address((1 << 16) + descriptor / line_bytes % 16);
  for (std::size_t axis = 0; axis < corner.size(); ++axis)
    start += static_cast<std::uint64_t>(corner[axis]) << std::min<std::size_t>(10 + 13 * axis, 34);
  return {{{start, bytes}}, bytes};
}

// A gather or a scatter names a column, and then each of its rows.
CopyExtent gathered_rows(const TensorLayout& layout, const std::vector<std::int64_t>& corner) {
  CopyExtent all;
  for (std::size_t row = 1; row < corner.size(); ++row) {
    const CopyExtent each = tensor_extent(layout, std::array{corner[0], corner[row]}, 0);
    all.ranges.insert(all.ranges.end(), each.ranges.begin(), each.ranges.end());
    all.bytes += each.bytes;
  }
  return all;
}

CopyExtent copy_of_lane(const Step& step, unsigned lane, RankMask receivers, WarpState& warp) {
  const Instruction& instruction = warp.block.program.instructions[step.index];
  std::uint64_t address = warp.at(step.address).bits[lane] + static_cast<std::uint64_t>(instruction.offset);
  if (!instruction.tensor) {
    const std::uint64_t bytes = std::min(warp.value_of(step, 1).bits[lane] & 0xffffffff, most_copy_bytes);
    return {{{address, bytes}}, bytes};
  }
  std::vector<std::int64_t> corner;
  for (std::size_t position = first_coordinate; position < step.values.size(); ++position) {
    corner.push_back(static_cast<std::int32_t>(warp.value_of(step, position).bits[lane]));
  }
  if (const std::optional<TensorLayout> layout = find_layout(step, address, warp.block)) {
    return instruction.count > 0 ? gathered_rows(*layout, corner)
                                 : tensor_extent(*layout, corner, warp.value_of(step, 1).bits[lane] & 0xffff);
  }
  warp.assume(Assumption::Kind::TensorMap, step);
  return guessed_box(step, address, corner, receivers, warp);
}

// Whether the size of a copy is known.
bool is_described(const Step& step, unsigned lane, const WarpState& warp) {
  return warp.block.program.instructions[step.index].tensor
             ? !warp.block.assumptions.contains({Assumption::Kind::TensorMap, step.index})
             : (warp.value_of(step, 1).unknown >> lane & 1) == 0;
}

std::uint64_t multicast_mask(const Step& step, unsigned lane, const WarpState& warp) {
  return (warp.block.program.instructions[step.index].tensor ? warp.value_of(step, 1).bits[lane] >> 16
                                                             : warp.value_of(step, 3).bits[lane]) &
         0xffff;
}

// Where a tile does not divide among the blocks of a cluster, the block without a part sends to nobody.
LaneMask without_empty_multicasts(const Step& step, LaneMask lanes, const WarpState& warp) {
  const Instruction& instruction = warp.block.program.instructions[step.index];
  if (!instruction.multicast) return lanes;
  for_each_lane(lanes & ~warp.value_of(step, instruction.tensor ? 1 : 3).unknown, [&](unsigned lane) {
    if (multicast_mask(step, lane, warp) == 0) lanes &= ~(LaneMask{1} << lane);
  });
  return lanes;
}

RankMask receivers_of(const Step& step, unsigned lane, const WarpState& warp) {
  const BlockState& block = warp.block;
  const std::uint64_t multicast = multicast_mask(step, lane, warp);
  if (block.program.instructions[step.index].tmem.pair) return block.receivers_among(multicast);
  return block.receivers_among(
      multicast != 0 ? multicast
                     : std::uint64_t{1} << block.owner_of(warp.value_of(step, 2).bits[lane]) % 64);
}

}  // namespace

Event perform_bulk_copy(const Step& step, LaneMask lanes, WarpState& warp) {
  lanes = without_empty_multicasts(step, lanes, warp);
  Event event;
  event.lanes = lanes;
  event.space = Space::Global;
  // Machine code issues a copy once for the warp, from uniform registers.
  if (warp.block.program.level == Level::Sass) lanes &= 0 - lanes;
  std::vector<ByteRange> ranges;
  for_each_lane(lanes, [&](unsigned lane) {
    if (step.action == Action::BulkLoad) event.receivers = receivers_of(step, lane, warp);
    event.remote = warp.block.program.instructions[step.index].tmem.pair &&
                   warp.block.owner_of(warp.value_of(step, 2).bits[lane]) % 2 == 0;
    const CopyExtent copy = copy_of_lane(step, lane, event.receivers, warp);
    ranges.insert(ranges.end(), copy.ranges.begin(), copy.ranges.end());
    const Value& place = warp.value_of(step, 0);
    const std::uint64_t end = shared_offset(place.bits[lane]) + copy.bytes;
    if (is_described(step, lane, warp) && (place.unknown >> lane & 1) == 0 && end > warp.block.shared_bytes)
      warp.suspect(step, lane, std::max(shared_offset(place.bits[lane]), warp.block.shared_bytes));
    event.amount += static_cast<std::uint32_t>(copy.bytes);
    event.detail = static_cast<std::uint32_t>(shared_offset(warp.value_of(step, 2).bits[lane]));
  });
  const bool is_global = warp.block.program.instructions[step.index].space != Space::Shared;
  if (is_global && warp.block.plan.goal == SliceGoal::Requests)
    warp.block.shapes.describe_ranges(ranges, event);
  // Neither a copy between blocks nor a box outside its tensor reaches global memory.
  if (lanes != 0 && event.footprint == no_footprint) event.space = Space::Shared;
  // The copy engine asks for each row by itself, even where rows share a line.
  if (is_global && step.action == Action::BulkLoad)
    event.wavefronts = static_cast<std::uint16_t>(std::min<std::size_t>(ranges.size(), UINT16_MAX));
  return event;
}

}  // namespace warpwise::inline executor
