// One executing warp's values, and the trace that it leaves.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "executor/block_state.hpp"
#include "executor/plan.hpp"
#include "ir/trace.hpp"

namespace warpwise::inline executor {

struct WarpState {
  BlockState& block;
  std::uint32_t index;
  LaneMask alive;
  // The plan's values, then one for each word of local memory, so that loops carry spilled values like any
  // other.
  mutable std::vector<Value> values{};
  std::unordered_map<std::uint64_t, Place> local_words{};
  WarpTrace trace{};
  std::vector<std::uint32_t> event_instructions{};  // parallel to trace.events
  std::uint64_t steps = 0;
  double work = 0;                          // instructions, those of skipped iterations included
  std::vector<std::uint64_t> iterations{};  // the number of the one that each loop is in
  std::vector<std::uint32_t> visits{};      // of each basic block, less the skipped ones
  bool guessed = false;                     // unknown data has decided a branch
  std::uint32_t expected_bytes = 0;         // by the latest mbarrier arrival that expects any

  // It may be a scalar.
  [[nodiscard]] const Value& as_kept(Place place) const {
    return (place & constant_place) != 0 ? block.plan.constants[place & ~constant_place] : values[place];
  }
  [[nodiscard]] const Value& at(Place place) const {
    return (place & constant_place) != 0 ? as_kept(place) : values[place].spread();
  }
  // A step's value, or 0 if the reader left it out.
  [[nodiscard]] const Value& value_of(const Step& step, std::size_t position) const {
    return at(position < step.values.size() ? step.values[position] : constant_place);
  }
  void write(Place place, const Value& value, LaneMask lanes) {
    if (place == no_place) return;
    if (lanes == alive) {
      values[place] = value;
    } else {
      blend(values[place], value, lanes);
    }
  }
  void record(const Step& step, const Event& event) {
    trace.events.push_back(event);
    event_instructions.push_back(step.index);
  }
  void assume(Assumption::Kind kind, const Step& step) { block.assumptions.insert({kind, step.index}); }
  // The first that no guess led to is kept.
  void suspect(const Step& step, unsigned lane, std::optional<std::uint64_t> shared_offset = std::nullopt) {
    if (!block.suspect || (block.suspect->guessed && !guessed))
      block.suspect = {step.index,    block.block, index * warp_lanes + lane,
                       shared_offset, guessed,     block.skipped};
  }
};

}  // namespace warpwise::inline executor
