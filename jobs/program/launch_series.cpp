#include "jobs/program/launch_series.hpp"

#include <algorithm>
#include <bit>
#include <iterator>

namespace warpwise::inline jobs {
namespace {

// These are all predicted, which shows whether the series is smooth. Later probes get ever rarer.
constexpr std::size_t leading_launches = 128, probes_per_doubling = 16;
constexpr double agreeing_ratio = 1.05, outlying_ratio = 1.2;

// The place in each stretch moves on, so that the probes do not keep step with a period of the program's.
bool is_probe(std::size_t launch) {
  const std::size_t stretch = std::bit_floor(launch) / probes_per_doubling;
  return launch % stretch == launch / stretch * 5 % stretch;
}

}  // namespace

void LaunchSeries::set_time(std::size_t launch, double time_us) {
  launches_[launch].source = launch;
  launches_[launch].time_us = time_us;
  predicted_.insert(std::ranges::lower_bound(predicted_, launch), launch);
}

std::size_t LaunchSeries::second_source_of(std::size_t launch) const {
  const auto next = std::ranges::lower_bound(predicted_, launch);
  if (next == predicted_.end()) return *std::prev(next, 2);
  return launches_[launch].source == *next ? *std::prev(next) : *next;
}

bool LaunchSeries::has_outlier() const {
  for (std::size_t at = 1; at + 1 < predicted_.size(); ++at) {
    const double time_us = launches_[predicted_[at]].time_us;
    const auto [least, most] =
        std::minmax(launches_[predicted_[at - 1]].time_us, launches_[predicted_[at + 1]].time_us);
    if (time_us > most * outlying_ratio || time_us * outlying_ratio < least) return true;
  }
  return false;
}

bool LaunchSeries::agree(std::size_t one, std::size_t other) const {
  const auto [least, most] = std::minmax(launches_[one].time_us, launches_[other].time_us);
  return most <= least * agreeing_ratio;
}

void LaunchSeries::fill(std::size_t first, std::size_t last, std::vector<std::size_t>& wanted) {
  const std::size_t wanted_before = wanted.size();
  for (std::size_t at = first; at < last; ++at) {
    if (is_probe(at)) wanted.push_back(at);
  }
  if (wanted.size() > wanted_before) return;
  // At the series' end, the last two that were predicted must agree.
  const auto next = std::ranges::lower_bound(predicted_, first);
  const bool is_end = next == predicted_.end();
  const std::size_t before = *std::prev(next), after = is_end ? before : *next;
  if (!agree(before, is_end ? *std::prev(next, 2) : after))
    return wanted.push_back(is_end ? last - 1 : (first + last) / 2);
  const auto [fewest, most] = std::minmax(launches_[before].blocks, launches_[after].blocks);
  for (std::size_t at = last; at-- > first;) {
    const Member& launch = launches_[at];
    if (launch.blocks < fewest || launch.blocks > most ||
        launch.block_threads != launches_[before].block_threads)
      return wanted.push_back(at);
  }
  for (std::size_t at = first; at < last; ++at)
    launches_[at].source = 2 * at < before + after ? before : after;
}

std::vector<std::size_t> LaunchSeries::wanted() {
  while (settled_ < size() && launches_[settled_].source) ++settled_;
  const bool is_leading = settled_ < leading_launches;
  is_ragged_ = is_ragged_ || (!is_leading && has_outlier());
  const std::size_t end = is_leading ? std::min(size(), leading_launches) : size();
  std::vector<std::size_t> wanted;
  for (std::size_t first = settled_; first < end; ++first) {
    if (launches_[first].source) continue;
    if (is_leading || is_ragged_) {
      wanted.push_back(first);
      continue;
    }
    std::size_t last = first;
    while (last < end && !launches_[last].source) ++last;
    fill(first, last, wanted);
    first = last;
  }
  return wanted;
}

}  // namespace warpwise::inline jobs
