#include "jobs/program/totals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "frontends/resources/names.hpp"

namespace warpwise::inline jobs {
namespace {

// The assumptions of kernels with less of the time than this are only counted.
constexpr double least_quoted_share = 0.01;

void add_measured(std::optional<double>& total, std::uint64_t calls_before, const ProgramEvent& event) {
  if (calls_before == 0) total = 0;
  total = total && event.measured ? std::optional(*total + event.measured->time_us) : std::nullopt;
}

// The remedy that ends such a sentence is for launch files.
std::string without_remedy(const std::string& assumption) {
  const std::size_t end = std::min(assumption.find("; give "), assumption.find("; describe "));
  return end == std::string::npos ? assumption : assumption.substr(0, end) + ".";
}

class Totals {
 public:
  explicit Totals(const Gpu& gpu) : result_{gpu}, schedule_(gpu), in_graphs_(gpu) {}

  void add(const ProgramEvent& event, const EventTime& time) {
    const double start_us = schedule_.start(event, time.time_us);
    in_graphs_.start({.what = event.what, .in_graph = true}, time.time_us);
    const std::optional<Row> row =
        std::visit([&](const auto& what) { return this->count(what, event, time); }, event.what);
    if (!row) return;
    result_.timeline.push_back(
        {row->first, row->second, event.stream, start_us, time.time_us, event.measured});
    if (row->first == TimelineSlice::Kind::Kernel) streams_.insert(event.stream);
  }

  ProgramResult finish() {
    for (std::size_t row = 0; row < result_.kernels.size(); ++row) describe_costliest(row);
    for (const KernelTotal& kernel : result_.kernels) {
      result_.kernel_time_us += kernel.time_us;
      result_.time_low_us += kernel.time_low_us;
      result_.time_high_us += kernel.time_high_us;
    }
    result_.gap_us = schedule_.gap_us();
    result_.graph_gap_us = in_graphs_.gap_us();
    const std::vector<std::size_t> order = sort_kernels();
    state_assumptions(order);
    return std::move(result_);
  }

 private:
  using Row = std::pair<TimelineSlice::Kind, std::size_t>;

  struct Alike {
    std::size_t first = 0;  // breaks ties, so that answers repeat
    double calls = 0, time_us = 0, l2_share = 0;
  };

  std::optional<Row> count(const SharedLaunch& launch, const ProgramEvent& event, const EventTime& time) {
    ++result_.launches;
    const LaunchOutcome& outcome = *time.outcome;
    auto [name, is_new] = names_.try_emplace(launch->symbol);
    if (is_new) name->second = without_signature(readable_kernel_name(launch->symbol));
    if (!time.has_time) return count_unpredicted(name->second, outcome.why_no_time, event, launch);
    approximate_ += time.is_approximate ? 1 : 0;
    borrowed_ += launch->data_is_borrowed && !(launch->data.empty() && launch->variables.empty()) ? 1 : 0;
    const Row row = count_kernel({name->second, launch->symbol}, event, time.time_us,
                                 outcome.low_share * time.time_us, outcome.high_share * time.time_us);
    Alike& alike = alike_[row.second].try_emplace(&outcome, Alike{result_.timeline.size()}).first->second;
    ++alike.calls;
    alike.time_us += time.time_us;
    alike.l2_share += time.l2_share;
    return row;
  }

  std::optional<Row> count(const PricedCall& call, const ProgramEvent& event, const EventTime& time) {
    ++result_.launches;
    if (!time.has_time) return count_unpredicted(call.name, time.call->why_no_time, event);
    const LibraryTime& priced = time.call->time;
    const std::string name = call.name + " " + short_text(call.shape);
    return count_kernel(
        {.name = name, .symbol = name, .from_code = false, .bottleneck = std::string(priced.bottleneck)},
        event, time.time_us, time.time_us / priced.spread, time.time_us * priced.spread);
  }

  std::optional<Row> count(const UnpredictedCall& call, const ProgramEvent& event,
                           const EventTime& /*time*/) {
    result_.launches += call.is_kernel ? 1 : 0;
    return count_unpredicted(call.name, call.cause, event);
  }

  std::optional<Row> count(const MemoryCopy& copy, const ProgramEvent& event, const EventTime& time) {
    if (!time.has_time) return count_unpredicted("copies", "the GPU's file has no rates for them", event);
    auto total = std::ranges::find(result_.copies, copy.kind, &CopyTotal::kind);
    if (total == result_.copies.end()) total = result_.copies.insert(total, {copy.kind});
    add_measured(total->measured_us, total->calls++, event);
    total->bytes += copy.bytes;
    total->time_us += time.time_us;
    return Row{TimelineSlice::Kind::Copy, total - result_.copies.begin()};
  }

  template <class Other>
  static std::optional<Row> count(const Other& /*other*/, const ProgramEvent& /*event*/,
                                  const EventTime& /*time*/) {
    return std::nullopt;
  }

  Row count_kernel(KernelTotal first, const ProgramEvent& event, double time_us, double low_us,
                   double high_us) {
    const auto [row, is_new] = kernel_rows_.try_emplace(first.symbol, result_.kernels.size());
    if (is_new) {
      result_.kernels.push_back(std::move(first));
      alike_.emplace_back();
    }
    KernelTotal& total = result_.kernels[row->second];
    add_measured(total.measured_us, total.calls++, event);
    total.time_us += time_us;
    total.time_low_us += low_us;
    total.time_high_us += high_us;
    return {TimelineSlice::Kind::Kernel, row->second};
  }

  Row count_unpredicted(const std::string& name, const std::string& cause, const ProgramEvent& event,
                        const SharedLaunch& launch = nullptr) {
    const auto [row, is_new] = unpredicted_rows_.try_emplace({name, cause}, result_.unpredicted.size());
    if (is_new) result_.unpredicted.push_back({name, cause, launch});
    UnpredictedTotal& total = result_.unpredicted[row->second];
    add_measured(total.measured_us, total.calls++, event);
    return {TimelineSlice::Kind::Unpredicted, row->second};
  }

  void describe_costliest(std::size_t row) {
    if (alike_[row].empty()) return;
    const auto& [outcome, alike] = *std::ranges::min_element(
        alike_[row], {}, [](const auto& each) { return std::pair(-each.second.time_us, each.second.first); });
    KernelTotal& kernel = result_.kernels[row];
    kernel.costliest = outcome->launch;
    kernel.costliest_l2_share = alike.l2_share / alike.calls;
    kernel.bottleneck =
        kernel.usual_cache() == CacheState::Cold ? outcome->cold_bottleneck : outcome->warm_bottleneck;
    kernel.occupancy_percent = outcome->occupancy_percent;
  }

  // Returns the former row of each.
  std::vector<std::size_t> sort_kernels() {
    std::vector<std::size_t> order(result_.kernels.size()), place(order.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{},
                             [&](std::size_t row) { return result_.kernels[row].time_us; });
    std::vector<KernelTotal> sorted;
    for (const std::size_t row : order) {
      place[row] = sorted.size();
      KernelTotal& kernel = sorted.emplace_back(std::move(result_.kernels[row]));
      kernel.rank = sorted.size();
      kernel.share = result_.kernel_time_us > 0 ? kernel.time_us / result_.kernel_time_us : 0;
    }
    result_.kernels = std::move(sorted);
    for (TimelineSlice& slice : result_.timeline) {
      if (slice.kind == TimelineSlice::Kind::Kernel) slice.row = place[slice.row];
    }
    return order;
  }

  void state_assumptions(const std::vector<std::size_t>& former_rows) {
    std::size_t unquoted = 0;
    for (std::size_t row = 0; row < result_.kernels.size(); ++row) {
      KernelTotal& kernel = result_.kernels[row];
      std::set<std::string> texts;
      for (const auto& [outcome, alike] : alike_[former_rows[row]]) {
        for (const std::string& text : outcome->assumptions) texts.insert(without_remedy(text));
      }
      kernel.assumptions.assign(texts.begin(), texts.end());
      if (kernel.time_high_us < least_quoted_share * result_.kernel_time_us) {
        unquoted += texts.empty() ? 0 : 1;
        continue;
      }
      std::ranges::copy(assumptions_of(kernel), std::back_inserter(result_.assumptions));
    }
    if (unquoted > 0) {
      result_.assumptions.push_back(fmt::format(
          "Kernels with under 1% of the time rest on assumptions too ({} of them); --kernel shows those.",
          unquoted));
    }
    if (borrowed_ > 0) {
      result_.assumptions.push_back(
          fmt::format("Launches use data that was read before an earlier launch, or before their graph began "
                      "({} of them).",
                      borrowed_));
    }
    if (approximate_ > 0) {
      result_.assumptions.push_back(fmt::format(
          "Launches in a long series whose times change smoothly take the time of one nearby ({} of them).",
          approximate_));
    }
    if (!std::ranges::all_of(result_.kernels, &KernelTotal::from_code)) {
      const LibraryKernels& fitted = library_kernels();
      result_.assumptions.push_back(fmt::format(
          "Calls of libraries are priced from their shapes, by a model of {}{}.", fitted.fitted_to,
          result_.gpu.architecture == fitted.architecture
              ? ""
              : ". They choose other kernels on this GPU, so its range is wider"));
    }
    if (streams_.size() > 1)
      result_.assumptions.emplace_back(
          "Kernels in different streams are timed as if each had the GPU to itself.");
  }

  ProgramResult result_;
  Schedule schedule_, in_graphs_;
  std::map<std::string, std::string> names_;  // by symbol
  std::map<std::string, std::size_t> kernel_rows_;
  std::map<std::pair<std::string, std::string>, std::size_t> unpredicted_rows_;
  std::vector<std::map<const LaunchOutcome*, Alike>> alike_;  // by row, before sorting
  std::set<std::uint32_t> streams_;
  std::uint64_t borrowed_ = 0, approximate_ = 0;
};

}  // namespace

ProgramResult total_events(const EventTimes& times,
                           const std::vector<std::pair<std::size_t, std::size_t>>& ranges) {
  Totals totals(times.gpu());
  for (const auto& [first, last] : ranges) {
    for (std::size_t at = first; at < last; ++at) totals.add(times.events()[at], times.at(at));
  }
  return totals.finish();
}

}  // namespace warpwise::inline jobs
