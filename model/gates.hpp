// Barriers and mbarriers as gates: a gate opens when its arrivals are in, and waits pass through it.
//
// Arrivals and waits are matched by phase, counting skipped iterations, so warps need not skip alike.
#pragma once

#include <cstdint>
#include <vector>

#include "kernel/trace_walk.hpp"

namespace warpwise {

inline constexpr std::uint32_t no_gate = ~std::uint32_t{0};

struct Gates {
  std::vector<std::vector<std::uint32_t>> of_event;  // for each warp; what an event arrives at or waits for
  std::vector<std::uint32_t> arrivals;               // that each gate needs
};

Gates find_gates(const Program& program, const BlockTrace& block,
                 const std::vector<std::vector<EventSite>>& sites);

}  // namespace warpwise
