// Between rows and memory, where each lane has one element for each row, side by side from its offset.
#pragma once

#include "executor/exact/code.hpp"

namespace warpwise::inline executor::exact {

struct Elements {
  std::uint8_t* data = nullptr;
  const Row& offsets;
  Lanes lanes = 0;
  unsigned bytes = 0;  // of each: 1, 2 or 4
};

void gather(const Elements& from, const RowFile& rows, std::span<const Ref> refs);
// Of lanes with one offset, the last writes last.
void scatter(const Elements& to, const RowFile& rows, std::span<const Ref> refs);

}  // namespace warpwise::inline executor::exact
