// Asynchronous, bulk and tensor copies. Each is done at once, which is one of the orders that the GPU allows.
#include <algorithm>
#include <cstring>
#include <type_traits>

#include "executor/exact/places.hpp"
#include "executor/exact/windows.hpp"

namespace warpwise::inline executor::exact {
namespace {

// The positions in an Act step's inputs, after the two of its address.
constexpr std::size_t shared_input = 2, size_input = 3, mbarrier_input = 4, first_coordinate_input = 5;

void copy_bytes(const Place& to, const Place& from, std::uint64_t count) {
  const bool is_known = from.is_known(count);
  const bool is_mixed =
      !is_known && from.buffer != nullptr && from.buffer->state() == DeviceBuffer::State::Mixed;
  if (is_known || is_mixed) std::memcpy(to.data(), from.data(), count);
  if (!is_mixed) return to.mark(count, !is_known);
  std::memcpy(to.buffer->marks() + to.offset, from.buffer->marks() + from.offset, count);
}

class LaneCopy {
 public:
  LaneCopy(Warp& warp, const Step& step, unsigned lane)
      : warp_(warp),
        step_(step),
        lane_(lane),
        loads_(reads_memory(warp.run->code.accesses[step.mode].action)) {}

  [[nodiscard]] std::uint32_t input(std::size_t position) const {
    return warp_.rows[step_.in[position]][lane_];
  }

  // Of `bytes` in shared memory, those from `first` to `end` have a place in global memory. The others load
  // as 0.
  void move(std::uint32_t shared, std::uint64_t global, std::uint32_t bytes, std::uint32_t first,
            std::uint32_t end) {
    if (bytes == 0) return;
    Place near = find_place(warp_, step_, Space::Shared, shared, bytes, loads_);
    if (loads_ && end - first != bytes) {
      std::memset(near.data(), 0, bytes);
      near.mark(bytes, false);
    }
    if (first >= end) return;
    near.offset += first;
    const Place far = find_place(warp_, step_, Space::Global, global + first, end - first, !loads_);
    loads_ ? copy_bytes(near, far, end - first) : copy_bytes(far, near, end - first);
  }

  // Returns the bytes of the box.
  std::uint32_t move_tile() {
    constexpr std::int64_t chunk = 16;
    const TensorMap& map = find_map();
    const std::int64_t row_bytes = std::int64_t{map.box[0]} * map.element_bytes;
    const auto width = static_cast<std::int64_t>(map.shape[0] * map.element_bytes);
    const auto coordinate = [&](std::size_t axis) {
      return std::int64_t{static_cast<std::int32_t>(input(first_coordinate_input + axis))};
    };
    std::uint32_t rows = 1, shared = input(shared_input);
    for (std::size_t axis = 1; axis < map.box.size(); ++axis) rows *= map.box[axis];
    for (std::uint32_t row = 0; row < rows; ++row) {
      std::uint64_t global = map.data_address;
      bool inside = true;
      for (std::uint32_t axis = 1, rest = row; axis < map.box.size(); rest /= map.box[axis++]) {
        const auto index = static_cast<std::uint64_t>(coordinate(axis) + rest % map.box[axis]);
        inside &= index < map.shape[axis];
        global += index * map.strides_bytes[axis];
      }
      const std::int64_t left = coordinate(0) * map.element_bytes;
      if (inside && left >= 0 && left + row_bytes <= width &&
          move_known_row(shared, global + left, static_cast<std::uint32_t>(row_bytes), *map.swizzle_bytes)) {
        shared += row_bytes;
        continue;
      }
      for (std::int64_t done = 0; done < row_bytes; done += chunk, shared += chunk) {
        const std::int64_t x = left + done;
        const auto within = [&](std::int64_t at) {
          return static_cast<std::uint32_t>(inside ? std::clamp<std::int64_t>(at - x, 0, chunk) : 0);
        };
        move(swizzled(shared, *map.swizzle_bytes), global + x, chunk, within(0), within(width));
      }
    }
    return shared - input(shared_input);
  }

 private:
  // False if it did nothing. A swizzle moves pieces of 16 bytes about within a row that is aligned to it.
  bool move_known_row(std::uint32_t shared, std::uint64_t global, std::uint32_t bytes,
                      std::uint32_t swizzle) {
    if (bytes % 16 != 0 || (swizzle != 0 && shared % swizzle != 0)) return false;
    const Place near = find_place(warp_, step_, Space::Shared, shared, bytes, loads_),
                far = find_place(warp_, step_, Space::Global, global, bytes, !loads_);
    if (!near.is_known(bytes) || !far.is_known(bytes)) return false;
    for (std::uint32_t done = 0; done < bytes; done += 16) {
      std::uint8_t* const piece = near.data() + (swizzled(shared + done, swizzle) - shared);
      loads_ ? std::memcpy(piece, far.data() + done, 16) : std::memcpy(far.data() + done, piece, 16);
    }
    return true;
  }

  [[nodiscard]] const TensorMap& find_map() const {
    const std::vector<TensorMap>& maps = warp_.run->launch.tensor_maps;
    const auto map = std::ranges::find(maps, address_of(warp_, step_, lane_), &TensorMap::descriptor_address);
    if (map == maps.end() || !map->swizzle_bytes ||
        map->box.size() != step_.in.size() - first_coordinate_input)
      throw Stop{ExactStatus::Undecidable, step_.instruction, "the tensor map is not known"};
    if (*map->swizzle_bytes != 0 && *map->swizzle_bytes != map->box[0] * map->element_bytes)
      throw Stop{ExactStatus::Undecidable, step_.instruction,
                 "a box that is narrower than its swizzle is not computed"};
    return *map;
  }

  Warp& warp_;
  const Step& step_;
  unsigned lane_;
  bool loads_;
};

// Copies for the lanes of a cp.async that read all their bytes, and find them known. Returns those lanes.
Lanes copy_whole_pieces(Warp& warp, const Step& step, Lanes lanes) {
  static constexpr Row zeros{};
  const Access& access = warp.run->code.accesses[step.mode];
  const Row& sizes = warp.rows[step.in[size_input]];
  for (unsigned lane = 0; lane < lane_count; ++lane)
    lanes &= sizes[lane] < access.bytes ? ~lane_bits[lane] : every_lane;
  if (lanes == 0) return 0;
  const Access reading{.space = Space::Global, .bytes = access.bytes, .offset = access.offset},
      writing{.space = Space::Shared, .bytes = access.bytes};
  const Addresses sources{warp.rows[step.in[0]], warp.rows[step.in[1]], reading},
      targets{warp.rows[step.in[shared_input]], zeros, writing, true, 1};
  const Window &to = window_at(warp, step, targets, first_lane(lanes)),
               &from = window_at(warp, step, sources, first_lane(lanes));
  if (!to.is_known() || !from.is_known()) return 0;
  Row to_offsets, from_offsets;  // NOLINT(*-member-init)
  lanes &= locate(to, targets.low, zeros, to_offsets) & locate(from, sources.low, sources.high, from_offsets);
  const auto copy = [&, to = to.data(), from = from.data()](auto bytes) {
    each_lane(lanes,
              [&](unsigned lane) { std::memcpy(to + to_offsets[lane], from + from_offsets[lane], bytes); });
  };
  access.bytes == 16 ? copy(std::integral_constant<std::size_t, 16>()) : copy(access.bytes);
  return lanes;
}

}  // namespace

void copy_memory(Warp& warp, const Step& step, Lanes lanes) {
  const Instruction& instruction = warp.run->code.instruction(step);
  warp.require_known(step, step.in, lanes);
  // In machine code a bulk copy is the warp's, not each lane's.
  if (is_bulk_copy(instruction.action) && warp.run->code.program.level == Level::Sass) lanes &= -lanes;
  if (instruction.action == Action::AsyncCopy) lanes &= ~copy_whole_pieces(warp, step, lanes);
  each_lane(lanes, [&](unsigned lane) {
    LaneCopy copy(warp, step, lane);
    std::uint32_t read = copy.input(size_input);
    if (instruction.tensor) {
      read = copy.move_tile();
    } else {
      const std::uint32_t bytes = instruction.action == Action::AsyncCopy ? instruction.bytes : read;
      copy.move(copy.input(shared_input), address_of(warp, step, lane), bytes, 0, std::min(read, bytes));
    }
    if (instruction.action == Action::BulkLoad)
      complete_mbarrier_bytes(warp, step, copy.input(mbarrier_input), read);
  });
}

}  // namespace warpwise::inline executor::exact
