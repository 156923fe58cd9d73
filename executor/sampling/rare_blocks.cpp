#include "executor/sampling/rare_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "executor/sampling/block_search.hpp"

namespace warpwise::inline executor {
namespace {

// For all sites that a usual block runs, and for all that it does not.
constexpr double usual_site_effort = 40 * millisecond_effort, unusual_site_effort = 250 * millisecond_effort;
constexpr double visit_effort = 30 * millisecond_effort;        // for the blocks of one site
constexpr double all_visits_effort = 400 * millisecond_effort;  // for those of all sites
constexpr double least_visits = 8, most_visits = 256, most_blind_visits = 16384;
constexpr std::size_t telling_finds = 32;
constexpr double least_extra_instructions = 200;  // that make a warp unusual

// The blocks in which one site runs more often than `threshold`.
struct RareClass {
  std::size_t site = 0;
  double threshold = 0;
  std::vector<Cell> cells;
  double weight = 0;

  [[nodiscard]] bool holds(const Cell& cell) const { return cell.work.site_trips[site] > threshold; }
};

template <class Measure>
double weighted_median(const std::vector<Cell>& cells, Measure measure) {
  std::map<double, double> weights;
  double half = 0;
  for (const Cell& cell : cells) {
    weights[measure(cell)] += cell.weight;
    half += cell.weight / 2;
  }
  return std::ranges::find_if(weights, [&](const auto& each) { return (half -= each.second) <= 0; })->first;
}

// Picks about `count` blocks with a chance in proportion to their trips, and gives their weights.
std::map<std::uint64_t, double> draw_blocks(std::vector<BlockCandidates> found, double count,
                                            const Dim3& grid) {
  std::ranges::stable_sort(found, std::greater{}, &BlockCandidates::trips);
  const auto size = [](const BlockCandidates& each) {
    return static_cast<double>(each.count()) * each.scale * each.trips;
  };
  const auto block_of = [&](const BlockCandidates& each, std::uint64_t number) {
    const auto [x, y, z] = each.sides;
    return block_at(grid,
                    {each.low[0] + number % x, each.low[1] + number / x % y, each.low[2] + number / x / y});
  };
  double total = 0;
  for (const BlockCandidates& each : found) total += size(each);
  std::map<std::uint64_t, double> drawn;
  auto next = found.begin();
  for (; next != found.end() && next->scale * next->trips * count >= total * (1 - 1e-9); ++next) {
    for (std::uint64_t number = 0; number < next->count(); ++number)
      drawn[block_of(*next, number)] = next->scale;
    count -= static_cast<double>(next->count());
    total -= size(*next);
  }
  // One from each equal slice of the rest.
  count = std::max(1.0, std::round(count));
  double passed = 0;
  for (std::uint64_t turn = 0; static_cast<double>(turn) < count && next != found.end(); ++turn) {
    const double at =
        (static_cast<double>(turn) + static_cast<double>(scramble(turn) >> 11) * 0x1p-53) * total / count;
    for (; next + 1 != found.end() && passed + size(*next) <= at; ++next) passed += size(*next);
    const auto number = static_cast<std::uint64_t>((at - passed) / (next->scale * next->trips));
    drawn[block_of(*next, std::min(number, next->count() - 1))] += total / count / next->trips;
  }
  return drawn;
}

// Whether a loop's count is read straight from a buffer, as between the starts of two rows.
bool counts_given_lengths(const SiteFormula& formula) {
  const auto is_indirect = [&](const Term& term) {
    return term.kind == Term::Kind::Load && (formula.terms[term.operands[0]].inputs & loaded_input) != 0;
  };
  return (formula.terms[formula.trips].inputs & loaded_input) != 0 &&
         std::ranges::none_of(formula.terms, is_indirect);
}

class RareBlockSampler {
 public:
  RareBlockSampler(BlockCounter& counter, WorkMap& work_map, bool has_longest)
      : has_longest_(has_longest),
        counter_(counter),
        executor_(counter.executor()),
        work_map_(work_map),
        usual_warp_(
            weighted_median(work_map.cells, [](const Cell& cell) { return cell.work.longest_warp; })) {}

  bool take() {
    for (std::size_t site = 0; site < executor_.sites().by_block.size(); ++site) examine(site);
    if (!classes_.empty()) replace_cells();
    return !classes_.empty();
  }

 private:
  // If a search stops because so many blocks are over the threshold, it looks again for the heaviest alone.
  BlockSearch search(const SiteFormula& formula, double threshold, double& own_effort) {
    const auto run = [&](double above, double& effort) {
      double allowed = std::max(effort / 2, millisecond_effort), before = allowed;
      BlockSearch found = search_blocks(formula, static_cast<std::uint64_t>(above), executor_.launch(),
                                        executor_.memory(), allowed);
      effort -= before - allowed;
      return found;
    };
    BlockSearch all = run(threshold, own_effort);
    // A few finds in a part of the grid say little about the rest.
    if (!all.complete && !all.found.empty() && all.found.size() < telling_finds)
      all = run(threshold, unusual_effort_);
    if (all.complete || all.found.empty()) return all;
    const double top = std::ranges::max(all.found, {}, &BlockCandidates::trips).trips;
    const BlockSearch heaviest = run(top, own_effort);
    all.found.insert(all.found.end(), heaviest.found.begin(), heaviest.found.end());
    return all;
  }

  void examine(std::size_t index) {
    const WorkSite& site = executor_.sites().by_block[index];
    const double usual =
        weighted_median(work_map_.cells, [&](const Cell& cell) { return cell.work.site_trips[index]; });
    const bool is_loop = site.kind == WorkSite::Kind::Loop,
               counted = site.formula.terms[site.formula.trips].kind != Term::Kind::Opaque;
    if (usual > 0 && !(is_loop && counted)) return;
    const double extra = is_loop && counted && !site.repeats
                             ? std::max(least_extra_instructions, usual_warp_ / 2) / site.instructions
                             : 0;
    RareClass rare{index, std::floor(std::max(2 * usual, usual + extra))};
    const bool guessed =
        rests_on_unknown_data(site) ||
        std::ranges::any_of(site.branches,
                            [&](std::uint32_t branch) { return counter_.guessed_at(branch); }) ||
        (is_loop && counter_.guessed_in(site.loop) && usual > 0);
    const bool hidden = (site.formula.hidden_inputs & block_inputs) != 0 && !guessed && usual == 0;
    const BlockSearch found =
        search(site.formula, rare.threshold, usual > 0 || guessed ? usual_effort_ : unusual_effort_);

    double candidates = 0;
    for (const BlockCandidates& each : found.found)
      candidates += static_cast<double>(each.count()) * each.scale;
    const auto seen = static_cast<double>(std::ranges::count_if(
        work_map_.cells, [&](const Cell& cell) { return cell.visited && rare.holds(cell); }));
    const double affordable = std::clamp(visit_effort / counter_.visit_effort(), least_visits,
                                         hidden ? most_blind_visits : most_visits);
    // Where the formula cannot pick blocks out, more draws would only repeat the work map.
    const bool picks = candidates <= 0.6 * static_cast<double>(executor_.launch().grid.count());
    if (!picks && (seen > 0 || !hidden)) return;
    if (seen > 2 * affordable) return;
    const auto drawn = draw_blocks(found.found, site.kind == WorkSite::Kind::Trap ? least_visits : affordable,
                                   executor_.launch().grid);
    std::size_t visits = 0;
    for (const auto& [block, weight] : drawn) {
      if (counter_.effort() - started_ > visits_effort_ && !counter_.recall(block)) break;
      ++visits;
      Cell cell{block, weight, counter_.visit(block)};
      if (!rare.holds(cell)) continue;
      rare.weight += weight;
      rare.cells.push_back(std::move(cell));
    }
    const bool exhaustive = found.complete && static_cast<double>(visits) >= candidates;
    const auto is_slight = [&](const BlockCandidates& each) {
      return each.trips * site.instructions < usual_warp_;
    };
    const bool matters =
        !found.complete || !counted || site.repeats || !std::ranges::all_of(found.found, is_slight);
    const bool bounded = has_longest_ && is_loop && counted && counts_given_lengths(site.formula);
    if (!exhaustive && !bounded && matters && rare.cells.size() < 3 && seen < 3 &&
        (usual == 0 || !rare.cells.empty()) && !guessed && site.kind != WorkSite::Kind::Trap)
      work_map_.unseen.push_back(executor_.plan().flow.blocks[site.block].first);
    if (!rare.cells.empty()) classes_.push_back(std::move(rare));
  }

  // A block belongs to the smallest class that holds it. The work map's own cells stand for the blocks of
  // none.
  void replace_cells() {
    std::ranges::stable_sort(classes_, {}, &RareClass::weight);
    std::vector<Cell> cells;
    double rare_weight = 0, usual_weight = 0;
    for (auto each = classes_.begin(); each != classes_.end(); ++each) {
      for (Cell& cell : each->cells) {
        if (std::any_of(classes_.begin(), each,
                        [&](const RareClass& smaller) { return smaller.holds(cell); }))
          continue;
        rare_weight += cell.weight;
        cells.push_back(std::move(cell));
      }
    }
    std::erase_if(work_map_.cells, [&](const Cell& cell) {
      return std::ranges::any_of(classes_, [&](const RareClass& each) { return each.holds(cell); });
    });
    // A cell of one block is exact, and keeps its weight.
    double exact = 0;
    for (const Cell& cell : work_map_.cells) (cell.weight > 1 ? usual_weight : exact) += cell.weight;
    const auto blocks = static_cast<double>(executor_.launch().grid.count());
    const double rest = std::max(blocks - rare_weight - exact, 0.01 * usual_weight);
    for (Cell& cell : work_map_.cells) cell.weight *= cell.weight > 1 ? rest / usual_weight : 1;
    work_map_.cells.insert(work_map_.cells.end(), cells.begin(), cells.end());
    const double total = rare_weight + exact + (usual_weight > 0 ? rest : 0);
    for (Cell& cell : work_map_.cells) cell.weight *= blocks / total;
  }

  bool has_longest_;
  BlockCounter& counter_;
  const Executor& executor_;
  WorkMap& work_map_;
  double usual_warp_;  // instructions
  double started_ = counter_.effort();
  // The warps of a whole cluster do not fit the host's caches, so their operations take twice as long.
  double visits_effort_ = all_visits_effort / (executor_.runs_clusters() ? 2 : 1);
  double usual_effort_ = usual_site_effort, unusual_effort_ = unusual_site_effort;
  std::vector<RareClass> classes_;
};

}  // namespace

bool add_rare_blocks(BlockCounter& counter, WorkMap& work_map, bool has_longest) {
  return !counter.executor().sites().by_block.empty() &&
         RareBlockSampler(counter, work_map, has_longest).take();
}

}  // namespace warpwise::inline executor
