// An SM's instruction cache. It is warm at the start, so only code that does not fit ever misses.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/queues.hpp"
#include "hwdb/timing.hpp"

namespace warpwise {

class InstructionCache {
 public:
  explicit InstructionCache(const CoreTiming& timing)
      : miss_cycles_(timing.instruction_miss_cycles * line_instructions),
        capacity_(
            static_cast<std::uint32_t>(std::min(timing.instruction_cache_bytes / instruction_bytes, 1e9))) {}

  [[nodiscard]] bool holds(std::size_t instructions) const {
    return capacity_ == 0 || instructions <= capacity_;
  }

  // When the instruction is there. The oldest line goes first, so a loop that is too large misses throughout.
  Cycle fetch(Cycle now, std::uint32_t instruction) {
    const std::size_t number = instruction / line_instructions;
    if (number >= lines_.size()) lines_.resize(number + 1);
    Line& line = lines_[number];
    if (line.fill == 0 || (fills_ - line.fill) * line_instructions >= capacity_) {
      line = {++fills_, line.fill == 0 ? now : link_.serve(now, miss_cycles_)};
    }
    return line.filled_at;
  }

 private:
  static constexpr std::uint32_t instruction_bytes = 16, line_instructions = 8;
  struct Line {
    std::uint64_t fill = 0;
    Cycle filled_at = 0;
  };

  Cycle miss_cycles_;
  std::uint32_t capacity_;
  std::vector<Line> lines_;
  std::uint64_t fills_ = 0;
  Server link_;
};

}  // namespace warpwise
