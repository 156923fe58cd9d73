#include "executor/exact/fragments.hpp"

#include <algorithm>

#include "executor/exact/places.hpp"
#include "executor/exact/quads.hpp"
#include "executor/exact/windows.hpp"

namespace warpwise::inline executor::exact {
namespace {

constexpr std::size_t tile_lines = 8, tile_line_bytes = 16;

// As 8 by 8 halves. Three rounds of interleaving move each of a place's three bits from line to column.
void transpose_tile(Row& tile) {
  using Line [[gnu::vector_size(16)]] = std::uint16_t;
  auto lines = std::bit_cast<std::array<Line, tile_lines>>(tile);
  for (int round = 0; round < 3; ++round) {
    const auto before = lines;
    for (std::size_t i = 0; i < tile_lines / 2; ++i) {
      lines[2 * i] = __builtin_shufflevector(before[i], before[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      lines[2 * i + 1] = __builtin_shufflevector(before[i], before[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
  }
  tile = std::bit_cast<Row>(lines);
}

// Of bytes, or of their marks.
void load_tile(const std::uint8_t* data, const std::uint32_t* offsets, bool transposes, Row& tile) {
  for (std::size_t line = 0; line < tile_lines; ++line)
    put_quad(&tile[4 * line], quad_at(data + offsets[line]));
  if (transposes) transpose_tile(tile);
}

void store_tile(std::uint8_t* data, const std::uint32_t* offsets, bool transposes, const Row& words) {
  Row tile = words;
  if (transposes) transpose_tile(tile);
  for (std::size_t line = 0; line < tile_lines; ++line)
    put_quad(data + offsets[line], quad_at(&tile[4 * line]));
}

// Returns the lanes whose word is unknown.
Lanes load_marked_tile(DeviceBuffer& buffer, std::uint64_t start, const std::uint32_t* offsets,
                       bool transposes, Row& tile) {
  load_tile(buffer.bytes().data() + start, offsets, transposes, tile);
  if (buffer.state() == DeviceBuffer::State::Known) return 0;
  Row marks;  // NOLINT(*-member-init)
  load_tile(buffer.marks() + start, offsets, transposes, marks);
  return true_lanes(marks);
}

}  // namespace

SharedFactor::SharedFactor(Warp& warp, const Step& step, std::span<const Ref> descriptor, Element element,
                           bool transposed)
    : step_(step), shared_(warp.block->shared.buffer), transposed_(transposed) {
  warp.require_known(step, descriptor, every_lane);
  const std::uint64_t bits = warp.wide(descriptor, 0);
  if ((bits >> 49 & 7) != 0)
    throw Stop{ExactStatus::Undecidable, step.instruction, "a descriptor with a base offset is not computed"};
  if (transposed && bytes_of(element) != 2)
    throw Stop{ExactStatus::Undecidable, step.instruction, "only a matrix of halves can be transposed"};
  const auto field = [&](unsigned bit) { return static_cast<std::uint32_t>(bits >> bit & 0x3fff) << 4; };
  start_ = field(0);
  swizzle_ = bits >> 62 == 0 ? 0 : 256 >> (bits >> 62);
  width_ = std::max<std::uint32_t>(swizzle_, tile_line_bytes);
  // Eight rows of `width_` bytes lie together. These step to the next eight, and to the next `width_` bytes.
  const bool swaps = transposed && swizzle_ == 0;
  down_ = field(swaps ? 16 : 32);
  across_ = field(swaps ? 32 : 16);
}

void SharedFactor::read(unsigned first_line, unsigned along, Tile& tile) const {
  const std::uint32_t y = transposed_ ? along : first_line / tile_lines,
                      x = tile_line_bytes * (transposed_ ? first_line / tile_lines : along);
  const std::uint32_t corner =
      start_ + y * down_ + (x >> std::countr_zero(width_)) * across_ + (x & (width_ - 1));
  std::array<std::uint32_t, tile_lines> offsets{};
  for (std::uint32_t line = 0; line < tile_lines; ++line)
    offsets[line] = swizzled(corner + line * width_, swizzle_);
  // A swizzle keeps each line within its row, so the last lies highest.
  if (offsets.back() + tile_line_bytes > shared_.bytes().size())
    throw Stop{ExactStatus::BadAddress, step_.instruction, "a matrix lies outside the block's shared memory"};
  tile.unknown = load_marked_tile(shared_, 0, offsets.data(), transposed_, tile.words);
}

// Lanes 8 i to 8 i + 7 name the rows of matrix i. Four lanes share each row, or each column if it is
// transposed.
void move_matrices(Warp& warp, const Step& step, Lanes lanes) {
  const Instruction& instruction = warp.run->code.instruction(step);
  const bool transposes = meaning_of(instruction).transposed;
  if (lanes != every_lane)
    throw Stop{ExactStatus::Undecidable, step.instruction, "a part of a warp moves a matrix"};
  const Lanes naming = every_lane >> (lane_count - tile_lines * instruction.count);
  warp.require_known(step, step.in.first(2), naming);
  const Access access{.space = instruction.space, .bytes = tile_line_bytes, .offset = instruction.offset};
  const Addresses addresses{warp.rows[step.in[0]], warp.rows[step.in[1]], access, true};
  const Window& window = window_at(warp, step, addresses, 0);
  Row offsets;  // NOLINT(*-member-init)
  if (const Lanes outside = naming & ~locate(window, addresses.low, addresses.high, offsets)) {
    window_at(warp, step, addresses, first_lane(outside));  // names the fault, if it is one
    throw Stop{ExactStatus::Undecidable, step.instruction, "a matrix lies in more than one memory"};
  }
  for (unsigned matrix = 0; matrix < instruction.count; ++matrix) {
    const std::uint32_t* const lines = &offsets[tile_lines * matrix];
    if (instruction.action == Action::LoadMatrix) {
      const Ref ref = step.out[matrix];
      warp.set_unknown(ref, every_lane,
                       load_marked_tile(*window.buffer, window.offset, lines, transposes, warp.rows[ref]));
      continue;
    }
    const Ref ref = step.in[2 + matrix];
    store_tile(window.data(), lines, transposes, warp.rows[ref]);
    if (warp.unknown_in(ref) == 0 && window.is_known()) continue;
    Row marks{};
    each_lane(warp.unknown_in(ref), [&](unsigned lane) { marks[lane] = ~0U; });
    store_tile(window.buffer->marks() + window.offset, lines, transposes, marks);
  }
}

}  // namespace warpwise::inline executor::exact
