// The global memory that a warp touches, to compare two readings of one kernel.
#pragma once

#include <bit>
#include <cstdint>
#include <set>
#include <utility>

#include "kernel/trace_cursor.hpp"

namespace warpwise {

// Whether it writes, and the sector's number. ptxas may merge, split and repeat accesses, so order and counts differ.
using TouchedSectors = std::set<std::pair<bool, std::uint64_t>>;

inline TouchedSectors touched_sectors(const Program& program, const BlockTrace& block, std::size_t warp) {
  TouchedSectors touched;
  for (TraceCursor cursor(program, block.warps.at(warp)); !cursor.done(); cursor.advance()) {
    const Action action = program.instructions[cursor.instruction()].action;
    if (!has_event(action)) continue;
    const Event event = cursor.event();
    // Each level numbers the module's variables in its own order.
    const bool in_buffer = region_of(event.address) < first_variable_region;
    if (event.space != Space::Global || event.footprint == no_footprint || !in_buffer) continue;
    const bool writes = action == Action::Store || action == Action::Atomic || action == Action::BulkStore;
    for (const LineUse& use : block.footprints[event.footprint].lines) {
      const std::uint64_t line = event.address / line_bytes + static_cast<std::uint64_t>(use.line);
      for (unsigned sectors = use.sectors; sectors != 0; sectors &= sectors - 1) {
        touched.emplace(writes, line * (line_bytes / sector_bytes) + std::countr_zero(sectors));
      }
    }
  }
  return touched;
}

}  // namespace warpwise
