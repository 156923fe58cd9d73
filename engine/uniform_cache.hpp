// A scheduler's tiny cache for constants that a whole warp reads through a uniform register. Such a load has
// no scoreboard, so a miss stops the warp; and by the time it goes on, other warps may have evicted the line
// again.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "engine/queues.hpp"
#include "hwdb/timing.hpp"

namespace warpwise {

class UniformCache {
 public:
  explicit UniformCache(const L1Timing& timing)
      : miss_cycles_(timing.uniform_constant_miss_cycles),
        capacity_(static_cast<std::size_t>(
            std::clamp(timing.uniform_constant_bytes / constant_line_bytes, 1.0, 1024.0))) {}

  // When the value is there.
  Cycle read(Cycle now, std::uint64_t address) {
    const std::uint64_t tag = address / constant_line_bytes;
    const auto found = std::ranges::find(lines_, tag, &Line::tag);
    if (found != lines_.end()) return found->filled_at;
    if (lines_.size() == capacity_) lines_.erase(lines_.begin());
    return lines_.emplace_back(Line{tag, link_.serve(now, miss_cycles_)}).filled_at;
  }

 private:
  static constexpr unsigned constant_line_bytes = 64;
  struct Line {
    std::uint64_t tag;
    Cycle filled_at;
  };

  Cycle miss_cycles_;
  std::size_t capacity_;
  std::vector<Line> lines_;  // oldest first
  Server link_;
};

}  // namespace warpwise
