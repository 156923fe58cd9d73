// The operands of tensor cores in shared memory, to and from the words that a warp's lanes hold of them.
#pragma once

#include "executor/exact/machine.hpp"

namespace warpwise::inline executor::exact {

// Eight lines of a matrix, with 16 bytes of each. Four lanes share a line.
struct Tile {
  Row words;
  Lanes unknown = 0;
};

// A factor of wgmma, through the two words of its descriptor, which has its start, two strides and its
// swizzle.
class SharedFactor {
 public:
  SharedFactor(Warp& warp, const Step& step, std::span<const Ref> descriptor, Element element,
               bool transposed);

  // `along` counts tiles.
  void read(unsigned first_line, unsigned along, Tile& tile) const;

 private:
  const Step& step_;
  DeviceBuffer& shared_;
  bool transposed_;
  std::uint32_t start_ = 0, swizzle_ = 0, width_ = 0, down_ = 0, across_ = 0;
};

}  // namespace warpwise::inline executor::exact
