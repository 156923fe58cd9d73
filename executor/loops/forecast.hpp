// Tells one warp, at the head of a loop, how much work the iterations ahead hold, from the formulas of the
// loop's sites. A window of iterations may stand only for others with the same work.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <mutex>
#include <vector>

#include "executor/symbolic/work_sites.hpp"

namespace warpwise::inline executor {

struct WarpState;

// How often one site runs along a loop, for as far as that has been worked out.
struct SiteProfile {
  struct Stretch {
    std::uint64_t end;   // iteration
    double rate, total;  // in each of its iterations; in all up to its end
  };
  std::vector<Stretch> stretches;
  double effort = 0;

  [[nodiscard]] std::uint64_t known() const { return stretches.empty() ? 0 : stretches.back().end; }
  // Past what is known, the mean rate goes on.
  [[nodiscard]] double total_before(std::uint64_t iteration) const;
  void append(std::uint64_t count, double rate);
};

// By the site, and the values of the other variables that it depends on.
using Profiles = std::map<std::pair<const WorkSite*, std::vector<std::uint64_t>>, SiteProfile>;

// Those that are the same in every block.
struct SharedProfiles {
  std::mutex mutex;
  Profiles profiles;
};

// Comparisons that move linearly are followed exactly as the loop runs, so short code behind them needs a
// look only when a skip passes over such comparisons.
enum class Scrutiny : std::uint8_t { Usual, Full };

class LoopForecast {
 public:
  struct Window {
    IndexRange iterations;
    double times;
  };

  LoopForecast(WarpState& warp, std::uint32_t loop, LaneMask lanes)
      : warp_(warp), loop_(loop), lanes_(lanes) {}

  // Whether the windows, each taken so many times, run every site as often as the skipped iterations would.
  // `work` is the instructions that they stand for.
  bool stand_for(std::initializer_list<Window> windows, IndexRange skipped, double work, Scrutiny scrutiny);
  // Whether the loop has sites, none of which runs in these iterations.
  bool is_idle(IndexRange iterations);
  // That every lane is sure to run to their end, unless a site ends the loop; 0 if that is not known.
  std::uint64_t iterations_left();

  // Of sites whose condition has no formula, and which most iterations so far have passed by.
  [[nodiscard]] bool hides_rare_work() const;
  [[nodiscard]] bool met_hidden_work_once() const;
  [[nodiscard]] bool can_afford_more() const;
  [[nodiscard]] bool is_hasty() const;  // see Skipping

  // Call after a skip. It names the sites that the skipped iterations may have run unseen.
  void note_skip();

 private:
  [[nodiscard]] const LoopSites& sites() const;
  [[nodiscard]] bool is_hidden(const WorkSite& site) const;
  [[nodiscard]] VariableBox box() const;
  template <class Use>
  auto with_profile(const WorkSite& site, std::uint64_t until, Use use);

  WarpState& warp_;
  std::uint32_t loop_;
  LaneMask lanes_;
};

}  // namespace warpwise::inline executor
