#include "executor/loops/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "executor/effort.hpp"
#include "executor/warp_state.hpp"
#include "ir/grid_position.hpp"

namespace warpwise::inline executor {
namespace {

// A site may be off by this much of its own work, and this much of all the work that is skipped.
constexpr double site_tolerance = 0.015, work_tolerance = 0.003;
// For one profile that all blocks share, and for one block's warps together.
constexpr double shared_profile_effort = 200 * millisecond_effort,
                 block_profile_effort = 20 * millisecond_effort;
constexpr double block_forecast_effort = 3 * block_profile_effort;  // for all its profiles
constexpr double guessed_share = 0.02;  // of that, for a site that unknown data has a part in
constexpr std::uint64_t block_patience = 240'000, least_warp_patience = 12'000;  // instructions
constexpr std::uint32_t enough_meetings = 32;  // of a site, to know its rate

Value counting_from(std::uint64_t first) {
  Value value{.uniform = false};
  std::iota(value.bits.begin(), value.bits.end(), first);
  return value;
}

// Extends a profile. Bounds settle long stretches at once, and what they cannot is evaluated.
class ProfileScan {
 public:
  ProfileScan(const WorkSite& site, const LaunchMemory& memory, const VariableBox& box, unsigned depth,
              LaneMask lanes)
      : site_(site),
        box_(box),
        variable_(first_iteration_variable + depth),
        lanes_(lanes),
        evaluator_(site.formula, memory),
        bounds_(site.formula, memory) {
    evaluator_.set_corner(box);
    evaluator_.set(thread_variable, counting_from(box[thread_variable].first));
  }

  void extend(SiteProfile& profile, IndexRange span, double budget) {
    if (profile.effort > budget || profile.known() != span.first || ends_loop(profile)) return;
    box_[variable_] = span;
    const FormulaBounds bounds = bounds_.within(box_, profile.effort);
    const InputSet along = InputSet{1} << variable_;
    const bool even = (bounds.varies & along) == 0 || bounds.least == bounds.most;
    const bool has_inner = (site_.formula.inputs & iteration_inputs) >= 2 * along;
    const bool by_lane = (site_.formula.inputs & thread_input) != 0;
    if (bounds.most == 0 || (even && has_inner))
      return profile.append(span.count, static_cast<double>(bounds.most));
    if (even) return profile.append(span.count, rate_at(span.first, profile));
    if (has_inner || span.count > (by_lane ? 16 : 512)) {
      extend(profile, {span.first, span.count / 2}, budget);
      return extend(profile, {span.first + span.count / 2, span.count - span.count / 2}, budget);
    }
    for (std::uint64_t at = 0; at < span.count && by_lane; ++at)
      profile.append(1, rate_at(span.first + at, profile));
    for (std::uint64_t at = 0; at < span.count && !by_lane; at += warp_lanes) {
      evaluator_.set(variable_, counting_from(span.first + at));
      const LaneBits rates = evaluator_.evaluate(profile.effort);
      for (std::uint64_t lane = 0; lane < warp_lanes && at + lane < span.count; ++lane)
        profile.append(1, static_cast<double>(rates[lane]));
    }
  }

  [[nodiscard]] bool ends_loop(const SiteProfile& profile) const {
    return site_.kind == WorkSite::Kind::Exit && profile.total_before(profile.known()) > 0;
  }

 private:
  // A warp runs as long as its slowest lane, and moves data for each.
  double rate_at(std::uint64_t iteration, SiteProfile& profile) {
    evaluator_.set(variable_, Value::of(iteration));
    const LaneBits rates = evaluator_.evaluate(profile.effort);
    const bool by_lane = (site_.formula.inputs & thread_input) != 0;
    std::uint64_t rate = 0;
    for_each_lane(by_lane ? lanes_ : 1, [&](unsigned lane) {
      rate = site_.instructions == 0 ? rate + rates[lane] : std::max(rate, rates[lane]);
    });
    return static_cast<double>(rate);
  }

  const WorkSite& site_;
  VariableBox box_;
  unsigned variable_;
  LaneMask lanes_;
  LaneEvaluator evaluator_;
  BoundsEvaluator bounds_;
};

double total_in(const SiteProfile& profile, IndexRange span) {
  return profile.total_before(span.first + span.count) - profile.total_before(span.first);
}

}  // namespace

double SiteProfile::total_before(std::uint64_t iteration) const {
  if (stretches.empty()) return 0;
  if (iteration >= known())
    return stretches.back().total * (static_cast<double>(iteration) / static_cast<double>(known()));
  const Stretch& around = *std::ranges::lower_bound(stretches, iteration, {}, &Stretch::end);
  return around.total - around.rate * static_cast<double>(around.end - iteration);
}

void SiteProfile::append(std::uint64_t count, double rate) {
  if (stretches.empty()) stretches.push_back({0, rate, 0});
  if (stretches.back().rate != rate) stretches.push_back({known(), rate, stretches.back().total});
  stretches.back().end += count;
  stretches.back().total += rate * static_cast<double>(count);
}

const LoopSites& LoopForecast::sites() const { return warp_.block.sites.by_loop[loop_]; }

VariableBox LoopForecast::box() const {
  const LoopSites& own = sites();
  VariableBox box;
  box[thread_variable] = {std::uint64_t{warp_.index} * warp_lanes,
                          static_cast<std::uint64_t>(std::bit_width(lanes_))};
  const GridPosition position = position_in(warp_.block.launch.grid, warp_.block.block);
  for (unsigned axis = 0; axis < 3; ++axis) box[first_block_variable + axis] = {position[axis]};
  for (unsigned depth = 0; depth < most_loop_depth; ++depth)
    box[first_iteration_variable + depth] =
        depth < own.depth ? IndexRange{warp_.iterations[own.outer[depth]]} : IndexRange{0, any_iteration};
  return box;
}

template <class Use>
auto LoopForecast::with_profile(const WorkSite& site, std::uint64_t until, Use use) {
  BlockState& block = warp_.block;
  const VariableBox here = box();
  std::vector<std::uint64_t> key;
  for (unsigned variable = 0; variable < first_iteration_variable + sites().depth; ++variable) {
    if ((site.formula.inputs >> variable & 1) != 0) key.push_back(here[variable].first);
  }
  const bool by_lane = (site.formula.inputs & thread_input) != 0;
  const bool shared = (site.formula.inputs & block_inputs) == 0 && key.size() == (by_lane ? 1U : 0U);
  const double warps = by_lane ? std::ceil(static_cast<double>(block.launch.block.count()) / warp_lanes) : 1;
  const double budget = (shared ? shared_profile_effort : block_profile_effort) / warps *
                        (rests_on_unknown_data(site) ? guessed_share : 1);
  if (by_lane) key.push_back(lanes_);
  const std::scoped_lock lock(block.shared_profiles.mutex);
  SiteProfile& profile = (shared ? block.shared_profiles.profiles : block.profiles)[{&site, std::move(key)}];
  if (const double before = profile.effort;
      profile.known() < until && before <= budget &&
      (shared || (block.forecast_effort < block_forecast_effort && !is_hasty()))) {
    ProfileScan(site, block.memory, here, sites().depth, lanes_)
        .extend(profile, {profile.known(), until - profile.known()}, budget);
    if (!shared) {
      block.forecast_effort += profile.effort - before;
      block.effort += static_cast<std::uint64_t>(profile.effort - before);
    }
  }
  return use(profile);
}

bool LoopForecast::stand_for(std::initializer_list<Window> windows, IndexRange skipped, double work,
                             Scrutiny scrutiny) {
  std::uint64_t until = skipped.first + skipped.count;
  for (const Window& window : windows)
    until = std::max(until, window.iterations.first + window.iterations.count);
  return std::ranges::all_of(sites().sites, [&](const WorkSite& site) {
    using enum WorkSite::Kind;
    if (site.kind == ShortCode && !site.periodic && scrutiny == Scrutiny::Usual) return true;
    return with_profile(site, until, [&](const SiteProfile& profile) {
      double claimed = 0;
      for (const Window& window : windows) claimed += window.times * total_in(profile, window.iterations);
      const double real = total_in(profile, skipped);
      const bool always_matters = site.kind == Exit || site.kind == Trap || site.instructions == 0;
      return std::fabs(claimed - real) <=
             site_tolerance * real + (always_matters ? 0 : work_tolerance * work / site.instructions);
    });
  });
}

bool LoopForecast::is_idle(IndexRange iterations) {
  const auto is_long = [](const WorkSite& site) {
    return site.kind == WorkSite::Kind::Loop || site.kind == WorkSite::Kind::LongCode;
  };
  return std::ranges::any_of(sites().sites, is_long) &&
         std::ranges::none_of(sites().sites, [&](const WorkSite& site) {
           return is_long(site) &&
                  with_profile(site, iterations.first + iterations.count,
                               [&](const SiteProfile& profile) { return total_in(profile, iterations) > 0; });
         });
}

std::uint64_t LoopForecast::iterations_left() {
  const std::optional<SiteFormula>& formula = sites().trips;
  if (!formula || (formula->inputs & (unknown_input | opaque_input)) != 0) return 0;
  LaneEvaluator evaluator(*formula, warp_.block.memory);
  const VariableBox here = box();
  evaluator.set_corner(here);
  evaluator.set(thread_variable, counting_from(here[thread_variable].first));
  double effort = 0;
  const LaneBits trips = evaluator.evaluate(effort);
  std::uint64_t least = (evaluator.unknown_trips() & lanes_) != 0 ? 0 : ~std::uint64_t{0};
  for_each_lane(lanes_, [&](unsigned lane) { least = std::min(least, trips[lane]); });
  const std::uint64_t reached = warp_.iterations[loop_] + 2;
  return least > reached && least < std::uint64_t{1} << 62 ? least - reached : 0;
}

// Unknown data is as random in a window as anywhere else, and the answer names it already.
bool LoopForecast::is_hidden(const WorkSite& site) const {
  const auto was_guessed = [&](std::uint32_t branch) {
    return warp_.block.assumptions.contains({Assumption::Kind::Branch, branch});
  };
  return (site.formula.hidden_inputs & iteration_input(sites().depth)) != 0 &&
         site.kind <= WorkSite::Kind::LongCode && !rests_on_unknown_data(site) &&
         2 * warp_.visits[site.entry] < warp_.visits[warp_.block.plan.flow.loops[loop_].header] &&
         std::ranges::none_of(site.branches, was_guessed);
}

bool LoopForecast::hides_rare_work() const {
  return std::ranges::any_of(sites().sites, [&](const WorkSite& site) { return is_hidden(site); });
}

bool LoopForecast::met_hidden_work_once() const {
  return std::ranges::any_of(
      sites().sites, [&](const WorkSite& site) { return is_hidden(site) && warp_.visits[site.entry] == 1; });
}

bool LoopForecast::is_hasty() const { return warp_.block.skipping == Skipping::Hastily; }

bool LoopForecast::can_afford_more() const {
  return !is_hasty() &&
         warp_.steps < std::max(least_warp_patience,
                                block_patience * warp_lanes /
                                    std::max<std::uint64_t>(warp_.block.launch.block.count(), warp_lanes));
}

void LoopForecast::note_skip() {
  for (const WorkSite& site : sites().sites) {
    if (site.kind == WorkSite::Kind::ShortCode || site.kind == WorkSite::Kind::Trap ||
        rests_on_unknown_data(site))
      continue;
    const bool unseen =
        is_hidden(site) ? warp_.visits[site.entry] < enough_meetings
                        : with_profile(site, warp_.iterations[loop_], [&](const SiteProfile& profile) {
                            const bool is_rare =
                                std::ranges::count(profile.stretches, 0, &SiteProfile::Stretch::rate) > 0 &&
                                profile.stretches.size() < 2 * enough_meetings;
                            return profile.known() < warp_.iterations[loop_] && is_rare &&
                                   (site.kind != WorkSite::Kind::Exit || profile.stretches.size() == 1);
                          });
    if (unseen)
      warp_.block.assumptions.insert(
          {Assumption::Kind::Unseen, warp_.block.plan.flow.blocks[site.block].first});
  }
}

}  // namespace warpwise::inline executor
