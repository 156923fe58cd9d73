// The state of each warp and each barrier while a block's critical path is worked out.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/block_cost.hpp"

namespace warpwise::inline model::path {

// The expected largest of n standard normal draws, to within a few per cent up to n = 1000.
inline double expected_maximum(double draws) {
  const double log_draws = std::log(std::max(draws, 1.0));
  return 0.83 * log_draws / (1 + 0.105 * log_draws);
}

// A time on the path that was executed, and what skipped iterations add to it.
struct Moment {
  double at = 0, skipped = 0;

  void meet(const Moment& other) {
    const double total = std::max(at + skipped, other.at + other.skipped);
    at = std::max(at, other.at);
    skipped = total - at;
  }
};

struct Token {
  double free_at = 0;
  std::uint32_t instruction = 0;
};

// Asynchronous operations that complete in committed groups.
struct AsyncGroups {
  double open_done = 0;
  std::vector<double> committed;

  [[nodiscard]] double done_but(std::size_t pending) const {
    return committed.size() > pending ? committed[committed.size() - 1 - pending] : 0;
  }
};

// DRAM latencies that are awaited together: the wait is for the slowest.
struct Draws {
  double own = 0, shared = 0;  // `shared` counts a draw that neighbouring warps have in common as a fraction
  double chance = 0;           // that the wait is for DRAM
  double all_hit_chance = 1;   // that none of the requests goes there
};

struct WindowStart {
  Moment now;
  double own_skipped = 0;
};

struct WarpPath {
  const WarpTrace* trace;
  const std::vector<EventSite>* sites;
  const std::vector<RequestCost>* requests;
  const std::vector<std::uint32_t>* sync_points;
  double* scheduler_free;  // its scheduler's resources
  std::size_t run = 0, event = 0, repeat = 0;
  const Segment* segment = nullptr;
  std::uint32_t left_in_run = 0;
  Moment now{};
  double own_skipped = 0;  // without what it inherited at sync points
  std::vector<Token> tokens{};
  AsyncGroups copies{}, bulk_stores{}, matrices{};
  Draws in_flight{}, exposed{};
  double stores_done = 0;
  double fenced_until = 0;  // when the last store that its fences have covered left the SM
  double phases = 0;        // long waits, one after another
  std::vector<WindowStart> run_starts{};
  std::vector<double> weights{};
};

struct SyncPoint {
  std::uint32_t missing = 0;
  Moment opens;
  Draws draws;
  std::vector<std::uint32_t> waiting;
};

}  // namespace warpwise::inline model::path
