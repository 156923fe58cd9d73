// The products of tensor cores, in tiles of eight by eight sums.
#include <algorithm>
#include <limits>

#include "executor/exact/factors.hpp"
#include "executor/exact/narrow_floats.hpp"
#include "executor/exact/quads.hpp"

namespace warpwise::inline executor::exact {
namespace {

// The reverse of unpack_planes. Halves are packed in rising order of `shift`.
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

using FourDoubles [[gnu::vector_size(32), gnu::may_alias]] = double;
using FourSingles [[gnu::vector_size(16)]] = float;

// Multiplies eight lines of A and eight of B. `take` gets the even or the odd columns of a line, and their
// first lane.
template <class Take>
void multiply_bands(const Band& a, const Band& b, const Take& take) {
  for (unsigned first = 0; first < lane_count; first += 16) {
    FourDoubles even[4] = {}, odd[4] = {};  // of four lines of A, which fill half of the registers
    for (std::size_t plane = 0; plane < a.planes.size(); ++plane) {
      const double* const lines = &a.planes[plane][first];
      const auto* const columns = reinterpret_cast<const FourDoubles*>(b.planes[plane].data());
#pragma GCC unroll 4
      for (std::size_t k = 0; k < 4; ++k) {
#pragma GCC unroll 4
        for (std::size_t line = 0; line < 4; ++line) {
          even[line] += lines[4 * line + k] * columns[2 * k];
          odd[line] += lines[4 * line + k] * columns[2 * k + 1];
        }
      }
    }
#pragma GCC unroll 4
    for (unsigned line = 0; line < 4; ++line) {
      take(0, first + 4 * line, even[line]);
      take(1, first + 4 * line, odd[line]);
    }
  }
}

// The words of a tile of sums: one row of halves, two of singles or integers, or four of doubles.
struct SumTile {
  std::array<Row, 4> words;
  std::array<Lanes, 2> unknown{};  // in the even columns, and in the odd ones
};
using SumWords = std::array<const Row*, 4>;  // the lower and upper words of the even columns, then of the odd

WARPWISE_WIDE_VECTORS void add_to_singles(const Band& a, const Band& b, const SumWords& c, double sign,
                                          SumTile& d) {
  const std::array from{c[0], c[2]};
  multiply_bands(a, b, [&](std::size_t odd, unsigned lane, const FourDoubles& part) {
    const auto old = std::bit_cast<FourSingles>(quad_at(&(*from[odd])[lane]));
    const FourDoubles sum = FourDoubles{old[0], old[1], old[2], old[3]} + sign * part;
    put_quad(&d.words[odd][lane], std::bit_cast<Quad>(__builtin_convertvector(sum, FourSingles)));
  });
}

WARPWISE_WIDE_VECTORS void add_to_planes(const Band& a, const Band& b, double sign,
                                         std::array<Plane, 2>& sums) {
  multiply_bands(a, b, [&](std::size_t odd, unsigned lane, const FourDoubles& part) {
    *reinterpret_cast<FourDoubles*>(&sums[odd][lane]) += sign * part;
  });
}

void add_product(const Band& a, const Band& b, const SumWords& c, const MatrixProduct& product, SumTile& d) {
  const double sign = product.negates ? -1 : 1;
  if (product.c == Element::F32 && product.d == Element::F32) return add_to_singles(a, b, c, sign, d);
  std::array<Plane, 2> sums;  // NOLINT(*-member-init)
  unpack_planes(*c[0], *c[1], product.c, sums.data());
  if (product.c != Element::F16) unpack_planes(*c[2], *c[3], product.c, &sums[1]);
  add_to_planes(a, b, sign, sums);
  const std::size_t second = bytes_of(product.d) / 4;
  pack_plane(sums[0], product, 0, d.words[0], d.words[1]);
  pack_plane(sums[1], product, second == 0 ? 16 : 0, d.words[second], d.words[3]);
}

// A lane's bit for each lane that shares a line with one of these.
Lanes whole_lines(Lanes lanes) { return ((lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x11111111) * 0xf; }

// The lanes of a tile's even or odd columns whose line of B is unknown.
Lanes unknown_columns(Lanes of_b, unsigned odd) {
  Lanes lanes = 0;
  each_lane(of_b, [&](unsigned lane) { lanes |= lane / 4 % 2 == odd ? 0x11111111U << lane / 8 : 0; });
  return lanes;
}

// `c` is empty if nothing is added.
void multiply_tile(const Warp& warp, const Band& a, const Band& b, std::span<const Ref> c,
                   const MatrixProduct& product, SumTile& d) {
  static constexpr Row zeros{};
  SumWords words{&zeros, &zeros, &zeros, &zeros};
  d.unknown = {whole_lines(a.unknown) | unknown_columns(b.unknown, 0),
               whole_lines(a.unknown) | unknown_columns(b.unknown, 1)};
  for (std::size_t i = 0; !c.empty() && i < words.size(); ++i) {
    const Ref ref = c[i * c.size() / words.size()];
    words[i] = &warp.rows[ref];
    d.unknown[i / 2] |= warp.unknown_in(ref);
  }
  add_product(a, b, words, product, d);
}

}  // namespace

// Everything is read before anything is written, since a result may be in an operand's register.
void multiply_matrices(Warp& warp, const Step& step) {
  thread_local std::vector<SumTile> all_sums;
  thread_local std::vector<const Band*> all_lines;
  const MatrixProduct& product = *meaning_of(warp.run->code.instruction(step)).product;
  if (warp.live != every_lane)
    throw Stop{ExactStatus::Undecidable, step.instruction, "a part of a warp multiplies"};
  const Factor a(warp, step, product, false), b(warp, step, product, true);
  if (product.b_shared) warp.require_known(step, step.in.last(1), every_lane);
  const bool adds = !product.b_shared || warp.rows[step.in.back()][0] != 0;
  const auto c_words = step.in.subspan(2 + product.a_words() + product.b_words());
  const std::size_t down = product.m / 8, tiles = down * product.n / 8;
  const std::size_t c_rows = adds ? bytes_of(product.c) / 2 : 0,
                    d_rows = bytes_of(product.d) / 2;  // for each tile
  if (all_sums.size() < tiles) all_sums.resize(tiles);
  all_lines.resize(down);
  const std::span sums(all_sums);
  const std::span lines(all_lines);
  for (unsigned row = 0; row < down; ++row) lines[row] = &a.band(row);
  for (unsigned column = 0, tile = 0; tile < tiles; ++column) {
    const Band& columns = b.band(column);
    for (unsigned row = 0; row < down; ++row, ++tile)
      multiply_tile(warp, *lines[row], columns, c_words.subspan(tile * c_rows, c_rows), product, sums[tile]);
  }
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    const auto& [words, unknown] = sums[tile];
    for (std::size_t i = 0; i < d_rows; ++i) {
      const Ref ref = step.out[tile * d_rows + i];
      warp.rows[ref] = words[i];
      warp.set_unknown(ref, every_lane,
                       d_rows == 1 ? unknown[0] | unknown[1] : unknown[2 * i < d_rows ? 0 : 1]);
    }
  }
}

}  // namespace warpwise::inline executor::exact
