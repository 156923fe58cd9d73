// The factors of a matrix product as doubles, which hold every element of every format. Elements stay in the
// order of the lanes, in planes: a plane has one element from each lane's word of a tile, so four from each
// of eight lines.
#pragma once

#include "executor/exact/fragments.hpp"

namespace warpwise::inline executor::exact {

struct alignas(64) Plane : std::array<double, lane_count> {};

// Makes a plane of each element of the words, or for F64 one of both words.
void unpack_planes(const Row& low, const Row& high, Element element, Plane* planes);

// Eight lines of a factor. In a plane of B they lie side by side: for each lane of a line, the even lines and
// then the odd ones. That is how the two planes of a tile of sums hold their columns.
struct Band {
  std::vector<Plane> planes;
  Lanes unknown = 0;
  // The registers that it was made from, if any.
  std::vector<Row> words;
  Element element = Element::F16;
};

// A or B, in registers or behind a descriptor.
class Factor {
 public:
  Factor(Warp& warp, const Step& step, const MatrixProduct& product, bool is_b);

  // It lasts until the thread next reads a band of B, or the same band of an A.
  [[nodiscard]] const Band& band(unsigned index) const;

 private:
  [[nodiscard]] Ref word(unsigned index, unsigned along, unsigned row) const;
  void unpack(const Row& low, const Row& high, Plane* planes) const;
  void read_registers(unsigned index, Band& band) const;
  void read_shared(unsigned index, Band& band) const;

  Warp& warp_;
  bool is_b_;
  Element element_;
  FragmentLayout layout_;
  std::span<const Ref> words_;
  unsigned across_, rows_;  // tiles in a band; rows in a tile
  std::optional<SharedFactor> shared_;
  unsigned first_line_ = 0;
};

}  // namespace warpwise::inline executor::exact
