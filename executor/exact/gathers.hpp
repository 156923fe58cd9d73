// Between rows and memory, where each lane has one element for each row, side by side from its offset.
// It is all inline, to become a part of run_plain_steps.
#pragma once

#include "executor/exact/lanes.hpp"
#include "executor/exact/quads.hpp"

namespace warpwise::inline executor::exact {

struct Elements {
  std::uint8_t* data = nullptr;
  const Row& offsets;
  Lanes lanes = 0;
  unsigned bytes = 0;  // of each: 1, 2 or 4
};

template <class Unit>
Unit unit_at(const std::uint8_t* bytes) {
  Unit unit{};
  std::memcpy(&unit, bytes, sizeof unit);
  return unit;
}

// g++ makes a slow string instruction of a memcpy of this size.
inline void copy_row(void* to, const void* from) {
#pragma GCC unroll 8
  for (std::size_t at = 0; at < sizeof(Row); at += sizeof(Quad))
    put_quad(static_cast<std::uint8_t*>(to) + at, quad_at(static_cast<const std::uint8_t*>(from) + at));
}

inline bool steps_by(const Row& offsets, std::uint32_t step) {
  const std::uint32_t first = offsets[0];
  if (offsets[lane_count - 1] != first + (lane_count - 1) * step) return false;
  std::uint32_t differences = 0;
  WARPWISE_INDEPENDENT_LANES
  for (unsigned lane = 0; lane < lane_count; ++lane) differences |= offsets[lane] ^ (first + lane * step);
  return differences == 0;
}

template <class Unit>
void gather_row(const std::uint8_t* data, const Row& offsets, Lanes lanes, Row& row) {
  const auto at = [&](unsigned lane) -> std::uint32_t { return unit_at<Unit>(data + offsets[lane]); };
  if (lanes != every_lane) return each_lane(lanes, [&](unsigned lane) { row[lane] = at(lane); });
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < lane_count; lane += 4)
    put_quad(&row[lane], Quad{at(lane), at(lane + 1), at(lane + 2), at(lane + 3)});
}

// Each lane takes the word of the lane that its source names.
inline void shuffle_words(const Row& values, const Row& sources, Row& result) {
  const auto at = [&](unsigned lane) { return values[sources[lane] % lane_count]; };
  Row words;  // NOLINT(*-member-init): the result may be an operand
  for (unsigned lane = 0; lane < lane_count; lane += 4)
    put_quad(&words[lane], Quad{at(lane), at(lane + 1), at(lane + 2), at(lane + 3)});
  result = words;
}

inline void gather_two_rows(const std::uint8_t* data, const Row& offsets, Row& first, Row& second) {
  using Pair [[gnu::vector_size(16)]] = std::uint64_t;
  const auto two = [&](unsigned lane) {
    return std::bit_cast<Quad>(
        Pair{unit_at<std::uint64_t>(data + offsets[lane]), unit_at<std::uint64_t>(data + offsets[lane + 1])});
  };
  for (unsigned lane = 0; lane < lane_count; lane += 4) {
    const auto words = unzipped(two(lane), two(lane + 2));
    put_quad(&first[lane], words[0]);
    put_quad(&second[lane], words[1]);
  }
}

using FourRows = std::array<Row*, 4>;

inline void gather_four_rows(const std::uint8_t* data, const Row& offsets, FourRows rows) {
  const auto at = [&](unsigned lane) { return quad_at(data + offsets[lane]); };
  for (unsigned lane = 0; lane < lane_count; lane += 4) {
    const auto words = transposed({at(lane), at(lane + 1), at(lane + 2), at(lane + 3)});
    for (std::size_t i = 0; i < rows.size(); ++i) put_quad(&(*rows[i])[lane], words[i]);
  }
}

inline void scatter_four_rows(std::uint8_t* data, const Row& offsets, FourRows rows) {
  for (unsigned lane = 0; lane < lane_count; lane += 4) {
    const auto at = [&](std::size_t i) { return quad_at(&(*rows[i])[lane]); };
    const auto elements = transposed({at(0), at(1), at(2), at(3)});
    for (unsigned i = 0; i < elements.size(); ++i) put_quad(data + offsets[lane + i], elements[i]);
  }
}

template <class Unit>
void scatter_row(std::uint8_t* data, const Row& offsets, Lanes lanes, const Row& row) {
  const auto put = [&](unsigned lane) {
    const auto unit = static_cast<Unit>(row[lane]);
    std::memcpy(data + offsets[lane], &unit, sizeof unit);
  };
  if (lanes != every_lane) return each_lane(lanes, put);
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < lane_count; ++lane) put(lane);
}

inline void gather(const Elements& from, const RowFile& rows, std::span<const Ref> refs) {
  const auto& [data, offsets, lanes, bytes] = from;
  if (lanes == every_lane && bytes == 4) {
    if (refs.size() == 2) return gather_two_rows(data, offsets, rows[refs[0]], rows[refs[1]]);
    if (refs.size() == 4)
      return gather_four_rows(data, offsets,
                              {&rows[refs[0]], &rows[refs[1]], &rows[refs[2]], &rows[refs[3]]});
  }
  for (std::size_t i = 0; i < refs.size(); ++i) {
    if (bytes == 4) gather_row<std::uint32_t>(data + 4 * i, offsets, lanes, rows[refs[i]]);
    if (bytes == 2) gather_row<std::uint16_t>(data + 2 * i, offsets, lanes, rows[refs[i]]);
    if (bytes == 1) gather_row<std::uint8_t>(data + i, offsets, lanes, rows[refs[i]]);
  }
}

// Of lanes with one offset, the last writes last.
inline void scatter(const Elements& to, const RowFile& rows, std::span<const Ref> refs) {
  const auto& [data, offsets, lanes, bytes] = to;
  if (lanes == every_lane && bytes == 4) {
    if (refs.size() == 1 && steps_by(offsets, 4)) return copy_row(data + offsets[0], &rows[refs[0]]);
    if (refs.size() == 4)
      return scatter_four_rows(data, offsets,
                               {&rows[refs[0]], &rows[refs[1]], &rows[refs[2]], &rows[refs[3]]});
  }
  for (std::size_t i = 0; i < refs.size(); ++i) {
    if (bytes == 4) scatter_row<std::uint32_t>(data + 4 * i, offsets, lanes, rows[refs[i]]);
    if (bytes == 2) scatter_row<std::uint16_t>(data + 2 * i, offsets, lanes, rows[refs[i]]);
    if (bytes == 1) scatter_row<std::uint8_t>(data + i, offsets, lanes, rows[refs[i]]);
  }
}

}  // namespace warpwise::inline executor::exact
