// The products of tensor cores. Elements stay in the order of the lanes, in planes: a plane holds one element
// from each lane's word of a tile, so four elements from each of eight lines.
#include <algorithm>
#include <limits>
#include <utility>

#include "executor/exact/fragments.hpp"
#include "executor/exact/narrow_floats.hpp"
#include "executor/exact/quads.hpp"

namespace warpwise::inline executor::exact {
namespace {

struct alignas(64) Plane : std::array<double, lane_count> {};  // a double holds every element of every format

// Makes a plane of each element of the words, or for F64 one of both words.
WARPWISE_WIDE_VECTORS void unpack_planes(const Row& low, const Row& high, Element element, Plane* planes) {
  using Word = std::uint32_t;
  const auto each = [&](unsigned count, auto value_of) {
    for (unsigned index = 0; index < count; ++index) {
      WARPWISE_INDEPENDENT_LANES
      for (unsigned lane = 0; lane < lane_count; ++lane)
        planes[index][lane] = value_of(low[lane] >> 32 / count * index);
    }
  };
  switch (element) {
    case Element::U8:
      return each(4, [](Word x) { return static_cast<std::int32_t>(x & 0xff); });
    case Element::S8:
      return each(4, [](Word x) { return static_cast<std::int32_t>(x << 24) >> 24; });
    case Element::E4m3:
      return each(4, [](Word x) { return byte_to_float(x, Element::E4m3); });
    case Element::E5m2:
      return each(4, [](Word x) { return byte_to_float(x, Element::E5m2); });
    case Element::F16:
      return each(2, [](Word x) { return half_to_float(x); });
    case Element::Bf16:
      return each(2, [](Word x) { return std::bit_cast<float>(x << 16); });
    case Element::Tf32:
      return each(1, [](Word x) { return std::bit_cast<float>(x & ~0x1fffU); });
    case Element::F32:
      return each(1, [](Word x) { return std::bit_cast<float>(x); });
    case Element::S32:
      return each(1, [](Word x) { return static_cast<std::int32_t>(x); });
    case Element::F64:
      for (unsigned lane = 0; lane < lane_count; ++lane)
        planes[0][lane] = std::bit_cast<double>(low[lane] | std::uint64_t{high[lane]} << 32);
  }
}

// The reverse, for sums. Halves are packed in rising order of `shift`.
WARPWISE_WIDE_VECTORS void pack_plane(const Plane& sums, const MatrixProduct& product, unsigned shift,
                                      Row& low, Row& high) {
  using Limits = std::numeric_limits<std::int32_t>;
  const auto each = [&](Row& row, auto bits_of_sum) {
    WARPWISE_INDEPENDENT_LANES
    for (unsigned lane = 0; lane < lane_count; ++lane)
      row[lane] = static_cast<std::uint32_t>(bits_of_sum(sums[lane], row[lane]));
  };
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  using Word = std::uint32_t;
  if (product.d == Element::F32) {
    each(low, [](double sum, Word) { return std::bit_cast<Word>(static_cast<float>(sum)); });
  } else if (product.d == Element::F16) {
    each(low,
         [=](double sum, Word old) { return double_to_half(sum) << shift | (old & ((1U << shift) - 1)); });
  } else if (product.d == Element::S32) {
    constexpr double anchor = 0x1.8p52;  // adding it leaves a whole number's lower word in the double's
    const double least = product.saturates ? Limits::min() : -anchor,
                 most = product.saturates ? Limits::max() : anchor;
    each(low, [=](double sum, Word) { return bits(std::clamp(sum, least, most) + anchor); });
  } else {
    each(low, [=](double sum, Word) { return bits(sum); });
    each(high, [=](double sum, Word) { return bits(sum) >> 32; });
  }
}

// B's tile with its lines side by side: for each lane of a line, the even lines and then the odd ones. That
// is how the two planes of a tile of sums hold their columns.
void turn_tile(const Row& words, Row& turned) {
  for (unsigned odd = 0; odd < 2; ++odd) {
    const auto line = [&](unsigned index) { return quad_at(&words[4 * (2 * index + odd)]); };
    const auto parts = transposed({line(0), line(1), line(2), line(3)});
    for (unsigned lane = 0; lane < 4; ++lane) put_quad(&turned[8 * lane + 4 * odd], parts[lane]);
  }
}

// Adds the product of eight lines of A and eight of B to a tile of sums.
WARPWISE_WIDE_VECTORS void accumulate(const Plane* a, const Plane* b, unsigned planes, double sign,
                                      Plane* sums) {
  using Four [[gnu::vector_size(32), gnu::may_alias]] = double;
  for (unsigned first = 0; first < lane_count; first += 16) {
    Four even[4] = {}, odd[4] = {};  // of four lines of A, which fill half of the registers
    for (unsigned plane = 0; plane < planes; ++plane) {
      const auto* const columns = reinterpret_cast<const Four*>(b[plane].data());
#pragma GCC unroll 4
      for (unsigned k = 0; k < 4; ++k) {
#pragma GCC unroll 4
        for (unsigned line = 0; line < 4; ++line) {
          even[line] += a[plane][first + 4 * line + k] * columns[2 * k];
          odd[line] += a[plane][first + 4 * line + k] * columns[2 * k + 1];
        }
      }
    }
#pragma GCC unroll 4
    for (unsigned line = 0; line < 4; ++line) {
      *reinterpret_cast<Four*>(&sums[0][first + 4 * line]) += sign * even[line];
      *reinterpret_cast<Four*>(&sums[1][first + 4 * line]) += sign * odd[line];
    }
  }
}

// A lane's bit for each lane that shares a line with one of these.
Lanes whole_lines(Lanes lanes) { return ((lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x11111111) * 0xf; }

// Eight lines of a factor.
struct Band {
  std::vector<Plane> planes;
  Lanes unknown = 0;
};

// Where a factor is: in registers, or behind a descriptor.
class Factor {
 public:
  Factor(Warp& warp, const Step& step, std::span<const Ref> words, const FragmentLayout& layout,
         Element element)
      : warp_(warp), step_(step), words_(words), layout_(layout), element_(element) {}

  void find_in_shared_memory(bool transposed, unsigned first_line) {
    shared_.emplace(warp_, step_, words_, element_, transposed);
    first_line_ = first_line;
  }

  void read(unsigned index, bool turns, Band& band) const {
    const unsigned down = layout_.lines / 8, planes = layout_.length / 4,
                   across = planes >> std::countr_zero(layout_.run);
    const unsigned rows = element_ == Element::F64 ? 2 : 1;
    band.planes.resize(planes);
    band.unknown = 0;
    for (unsigned along = 0; along < across; ++along) {
      Tile tile;                  // NOLINT(*-member-init)
      std::array<Row, 2> turned;  // NOLINT(*-member-init)
      std::array<const Row*, 2> words{};
      if (shared_) shared_->read(first_line_ + 8 * index, along, tile);
      for (unsigned row = 0; row < rows; ++row) {
        const unsigned word =
            rows * (layout_.along_first ? index * across + along : along * down + index) + row;
        words[row] = shared_ ? &tile.words : &warp_.rows[words_[word]];
        band.unknown |= shared_ ? tile.unknown : warp_.unknown_in(words_[word]);
        if (turns) turn_tile(*std::exchange(words[row], &turned[row]), turned[row]);
      }
      unpack_planes(*words[0], *words[rows - 1], element_, &band.planes[std::size_t{along} * layout_.run]);
    }
  }

 private:
  Warp& warp_;
  const Step& step_;
  std::span<const Ref> words_;
  FragmentLayout layout_;
  Element element_;
  std::optional<SharedFactor> shared_;
  unsigned first_line_ = 0;
};

// The lanes of a tile's even or odd columns whose line of B is unknown.
Lanes unknown_columns(Lanes of_b, unsigned odd) {
  Lanes lanes = 0;
  each_lane(of_b, [&](unsigned lane) { lanes |= lane / 4 % 2 == odd ? 0x11111111U << lane / 8 : 0; });
  return lanes;
}

// Eight by eight sums.
struct SumTile {
  std::array<Plane, 2> planes;  // the even columns, and the odd ones
  std::array<Lanes, 2> unknown{};

  void read(const Warp& warp, std::span<const Ref> words, Element element) {
    const std::size_t half = words.size() / 2;
    unpack_planes(warp.rows[words.front()], warp.rows[words[half / 2]], element, planes.data());
    if (half > 0) unpack_planes(warp.rows[words[half]], warp.rows[words.back()], element, &planes[1]);
    unknown = {warp.unknown_in(words.front()) | warp.unknown_in(words[half / 2]),
               warp.unknown_in(words[half]) | warp.unknown_in(words.back())};
  }

  void write(Warp& warp, std::span<const Ref> words, const MatrixProduct& product) const {
    const std::size_t half = words.size() / 2;
    pack_plane(planes[0], product, 0, warp.rows[words.front()], warp.rows[words[half / 2]]);
    pack_plane(planes[1], product, half == 0 ? 16 : 0, warp.rows[words[half]], warp.rows[words.back()]);
    for (std::size_t i = 0; i < words.size(); ++i)
      warp.set_unknown(words[i], every_lane,
                       half == 0 ? unknown[0] | unknown[1] : unknown[i >= half ? 1 : 0]);
  }
};

}  // namespace

// Everything is read before anything is written, since a result may be in an operand's register.
void multiply_matrices(Warp& warp, const Step& step) {
  thread_local std::vector<SumTile> all_sums;
  thread_local std::vector<Band> all_bands;
  const MatrixProduct& product = *meaning_of(warp.run->code.instruction(step)).product;
  if (warp.live != every_lane)
    throw Stop{ExactStatus::Undecidable, step.instruction, "a part of a warp multiplies"};
  const auto a_words = step.in.subspan(2, product.a_words()),
             b_words = step.in.subspan(2 + a_words.size(), product.b_words()),
             c_words = step.in.subspan(2 + a_words.size() + b_words.size());
  Factor a(warp, step, a_words, product.a_layout(), product.a),
      b(warp, step, b_words, product.b_layout(), product.b);
  if (product.a_shared)
    a.find_in_shared_memory(product.a_transposed,
                            warp.rows[static_cast<Ref>(SpecialValue::Warp)][0] % 4 * product.m);
  if (product.b_shared) {
    b.find_in_shared_memory(product.b_transposed, 0);
    warp.require_known(step, step.in.last(1), every_lane);
  }
  const bool adds = !product.b_shared || warp.rows[step.in.back()][0] != 0;
  const std::size_t down = product.m / 8, tiles = down * product.n / 8;
  const std::size_t c_rows = bytes_of(product.c) / 2, d_rows = bytes_of(product.d) / 2;  // for each tile
  if (all_sums.size() < tiles) all_sums.resize(tiles);
  if (all_bands.size() <= down) all_bands.resize(down + 1);
  const std::span sums(all_sums);
  const std::span rows(all_bands);
  Band& columns = rows[down];
  for (unsigned row = 0; row < down; ++row) a.read(row, false, rows[row]);
  for (unsigned column = 0, tile = 0; tile < tiles; ++column) {
    b.read(column, true, columns);
    for (unsigned row = 0; row < down; ++row, ++tile) {
      SumTile& sum = sums[tile];
      adds ? sum.read(warp, c_words.subspan(tile * c_rows, c_rows), product.c) : void(sum = {});
      accumulate(rows[row].planes.data(), columns.planes.data(), product.k / 4, product.negates ? -1 : 1,
                 sum.planes.data());
      for (unsigned odd = 0; odd < 2; ++odd)
        sum.unknown[odd] |= whole_lines(rows[row].unknown) | unknown_columns(columns.unknown, odd);
    }
  }
  for (std::size_t tile = 0; tile < tiles; ++tile)
    sums[tile].write(warp, step.out.subspan(tile * d_rows, d_rows), product);
}

}  // namespace warpwise::inline executor::exact
