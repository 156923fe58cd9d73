#include "executor/exact/factors.hpp"

#include "executor/exact/narrow_floats.hpp"
#include "executor/exact/quads.hpp"

namespace warpwise::inline executor::exact {
namespace {

void turn_tile(const Row& words, Row& turned) {
  for (unsigned odd = 0; odd < 2; ++odd) {
    const auto line = [&](unsigned index) { return quad_at(&words[4 * (2 * index + odd)]); };
    const auto parts = transposed({line(0), line(1), line(2), line(3)});
    for (unsigned lane = 0; lane < 4; ++lane) put_quad(&turned[8 * lane + 4 * odd], parts[lane]);
  }
}

bool has_same_words(const Row& a, const Row& b) {
  std::uint32_t differences = 0;
  for (unsigned lane = 0; lane < lane_count; ++lane) differences |= a[lane] ^ b[lane];
  return differences == 0;
}

}  // namespace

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

Factor::Factor(Warp& warp, const Step& step, const MatrixProduct& product, bool is_b)
    : warp_(warp),
      is_b_(is_b),
      element_(is_b ? product.b : product.a),
      layout_(is_b ? product.b_layout() : product.a_layout()),
      words_(is_b ? step.in.subspan(2 + product.a_words(), product.b_words())
                  : step.in.subspan(2, product.a_words())),
      across_(layout_.length / 4 >> std::countr_zero(layout_.run)),
      rows_(element_ == Element::F64 ? 2 : 1) {
  if (!(is_b ? product.b_shared : product.a_shared)) return;
  shared_.emplace(warp, step, words_, element_, is_b ? product.b_transposed : product.a_transposed);
  if (!is_b) first_line_ = warp.rows[static_cast<Ref>(SpecialValue::Warp)][0] % 4 * product.m;
}

Ref Factor::word(unsigned index, unsigned along, unsigned row) const {
  const unsigned tile = layout_.along_first ? index * across_ + along : along * (layout_.lines / 8) + index;
  return words_[rows_ * tile + row];
}

void Factor::unpack(const Row& low, const Row& high, Plane* planes) const {
  if (!is_b_) return unpack_planes(low, high, element_, planes);
  std::array<Row, 2> turned;  // NOLINT(*-member-init)
  turn_tile(low, turned[0]);
  if (rows_ > 1) turn_tile(high, turned[1]);
  unpack_planes(turned[0], turned[rows_ - 1], element_, planes);
}

void Factor::read_registers(unsigned index, Band& band) const {
  const std::size_t count = std::size_t{across_} * rows_;
  const bool is_alike = band.element == element_ && band.words.size() == count;
  band.element = element_;
  band.words.resize(count);
  for (unsigned along = 0; along < across_; ++along) {
    Row* const kept = &band.words[std::size_t{along} * rows_];
    bool is_same = is_alike;
    for (unsigned row = 0; row < rows_; ++row) {
      const Ref ref = word(index, along, row);
      band.unknown |= warp_.unknown_in(ref);
      is_same = is_same && has_same_words(kept[row], warp_.rows[ref]);
      if (!is_same) kept[row] = warp_.rows[ref];
    }
    if (!is_same) unpack(kept[0], kept[rows_ - 1], &band.planes[std::size_t{along} * layout_.run]);
  }
}

void Factor::read_shared(unsigned index, Band& band) const {
  band.words.clear();
  for (unsigned along = 0; along < across_; ++along) {
    Tile tile;  // NOLINT(*-member-init)
    shared_->read(first_line_ + 8 * index, along, tile);
    band.unknown |= tile.unknown;
    unpack(tile.words, tile.words, &band.planes[std::size_t{along} * layout_.run]);
  }
}

// A kernel multiplies each fragment with several others, so bands are kept, by their first register.
const Band& Factor::band(unsigned index) const {
  constexpr std::size_t choices = 64;
  thread_local std::deque<std::array<Band, choices>> kept;  // for B, and for each band of A
  const std::size_t place = is_b_ ? 0 : 1 + index;
  if (kept.size() <= place) kept.resize(place + 1);
  Band& band = kept[place][shared_ ? 0 : word(index, 0, 0) % choices];
  band.planes.resize(layout_.length / 4);
  band.unknown = 0;
  shared_ ? read_shared(index, band) : read_registers(index, band);
  return band;
}

}  // namespace warpwise::inline executor::exact
