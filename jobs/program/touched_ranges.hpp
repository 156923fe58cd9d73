// Where in memory a whole launch reads and writes.
#pragma once

#include <span>
#include <vector>

#include "frontends/recording/events.hpp"
#include "ir/workload.hpp"

namespace warpwise::inline jobs {

struct TouchedRange {
  AddressRange range;
  double bytes = 0;  // of it, that take room in a cache
  bool is_read = false;
  bool is_written = !is_read;
  // Blocks that all run at once each go through a part of their own. Otherwise the launch goes through it
  // from the lowest address to the highest.
  bool is_in_parts = false;
};

// `starts` are addresses at which a buffer is likely to start, in rising order.
std::vector<TouchedRange> touched_ranges(const Workload& workload, std::span<const std::uint64_t> starts,
                                         double waves);

}  // namespace warpwise::inline jobs
