#include "jobs/program/launch_times.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ctime>
#include <unordered_set>

#include "hwdb/waves.hpp"
#include "jobs/predict/predict.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"

namespace warpwise::inline jobs {
namespace {

double thread_ms() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return 1e3 * static_cast<double>(used.tv_sec) + 1e-6 * static_cast<double>(used.tv_nsec);
}

std::string kernel_key(const KernelLaunch& launch) { return launch.code.key + launch.symbol; }

std::vector<std::uint64_t> buffer_starts(const KernelLaunch& launch) {
  std::vector<std::uint64_t> starts;
  for (const ParameterPointer& pointer : pointers_of(launch)) starts.push_back(pointer.address);
  std::ranges::sort(starts);
  return starts;
}

// Each range moves with the parameter that points nearest below it.
std::vector<TouchedRange> moved_to(const LaunchOutcome& outcome, std::vector<ParameterPointer> pointers,
                                   const KernelLaunch& launch) {
  std::ranges::sort(pointers, {}, &ParameterPointer::address);
  std::vector<TouchedRange> touched = outcome.touched;
  for (TouchedRange& each : touched) {
    const ParameterPointer* anchor = nullptr;
    for (const ParameterPointer& pointer : pointers) {
      if (pointer.allocation.holds(each.range.address) &&
          (anchor == nullptr || pointer.address <= each.range.address))
        anchor = &pointer;
    }
    if (anchor == nullptr) continue;
    std::uint64_t address = 0;
    std::memcpy(&address, &launch.parameters[anchor->offset], sizeof address);
    each.range.address += address - anchor->address;
  }
  return touched;
}

// A series may sweep through an array. `share` of the way from one launch to another, so are its ranges.
void sweep_towards(std::vector<TouchedRange>& touched, const std::vector<TouchedRange>& other, double share) {
  for (std::size_t at = 0; touched.size() == other.size() && at < touched.size(); ++at) {
    const auto distance = static_cast<std::int64_t>(other[at].range.address - touched[at].range.address);
    touched[at].range.address +=
        static_cast<std::uint64_t>(std::llround(share * static_cast<double>(distance)));
  }
}

LaunchOutcome outcome_of(const SharedLaunch& launch, bool needs_data, ProgramKernels& kernels) {
  LaunchOutcome outcome{launch};
  try {
    PreparedLaunch prepared = kernels.prepare(needs_data ? *launch : without_data(*launch));
    const Gpu& gpu = kernels.gpu();
    const std::optional<Workload> workload = try_launch(prepared, gpu);
    if (!workload) return {launch, "it cannot launch: " + prepared.obstacle};
    PredictResult result = predict(prepared, *workload, gpu, CacheState::Cold);
    outcome.touched = touched_ranges(*workload, buffer_starts(*launch), result.prediction.waves);
    outcome.why_no_time = result.why_no_time();
    if (!result.has_time()) return outcome;
    const Prediction& cold = result.prediction;
    const Prediction warm =
        predict_workload(*workload, in_32_lanes(gpu), prepared.residency, CacheState::Warm);
    outcome.cold_us = cold.time_us;
    outcome.warm_us = warm.withheld.empty() ? warm.time_us : cold.time_us;
    outcome.code = warm.code;
    outcome.low_share = cold.time_low_us / cold.time_us;
    outcome.high_share = cold.time_high_us / cold.time_us;
    outcome.by_l2 = {outcome.touched, {cold.time_us, cold.bounds}, {outcome.warm_us, warm.bounds}, gpu};
    outcome.cold_bottleneck = cold.bottleneck;
    outcome.warm_bottleneck = warm.bottleneck;
    outcome.occupancy_percent = 100 * prepared.occupancy.occupancy;
    outcome.assumptions = cold.assumptions;
  } catch (const InputError& error) {
    outcome.why_no_time = error.what();
  }
  return outcome;
}

}  // namespace

std::shared_ptr<const Program> LaunchTimes::program_of(const KernelLaunch& launch) try {
  return kernels_.kernel_for(launch).program;
} catch (const InputError&) {
  return nullptr;
}

template <class Future>
void LaunchTimes::wait_for(const std::vector<Future>& futures, std::size_t later) {
  const std::size_t total = done_ + futures.size() + later;
  for (const Future& future : futures) {
    do {
      check_interrupt();
      if (progress_) progress_(done_, total);
    } while (future.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready);
    ++done_;
  }
  if (progress_ && !futures.empty() && later == 0) progress_(done_, total);
}

bool LaunchTimes::predict_wanted(std::span<KernelTimes* const> kernels) {
  std::vector<std::pair<KernelTimes*, std::size_t>> wanted;
  std::vector<std::shared_future<LaunchOutcome>> predicting;
  for (KernelTimes* const kernel : kernels) {
    for (const std::size_t number : kernel->series.wanted()) {
      const LaunchGroup& group = kernel->groups->groups()[number];
      std::shared_future<LaunchOutcome>& outcome = kernel->outcomes[number];
      if (!outcome.valid()) {
        outcome = workers_.submit([this, launch = group.first, needs_data = group.needs_data] {
          const double start_ms = thread_ms();
          LaunchOutcome predicted = outcome_of(launch, needs_data, kernels_);
          predicted.elapsed_ms = thread_ms() - start_ms;
          return predicted;
        });
      }
      wanted.emplace_back(kernel, number);
      predicting.push_back(outcome);
    }
  }
  wait_for(predicting, 0);
  for (const auto& [kernel, number] : wanted)
    kernel->series.set_time(number, kernel->outcomes[number].get().warm_us);
  return !wanted.empty();
}

void LaunchTimes::predict_all(std::span<const SharedLaunch> launches) {
  std::vector<std::pair<KernelTimes*, std::vector<SharedLaunch>>> fresh;
  std::unordered_map<const KernelTimes*, std::size_t> places;
  std::unordered_set<const KernelLaunch*> seen;
  for (const SharedLaunch& launch : launches) {
    if (known_.contains(launch.get()) || !seen.insert(launch.get()).second) continue;
    KernelTimes* const kernel = &by_kernel_[kernel_key(*launch)];
    const auto [place, is_new] = places.try_emplace(kernel, fresh.size());
    if (is_new) fresh.emplace_back(kernel, std::vector<SharedLaunch>());
    fresh[place->second].second.push_back(launch);
  }
  std::vector<std::shared_future<void>> grouping;
  for (const auto& each : fresh) {
    // An interrupt may have left an earlier call's task at work.
    if (each.first->grouping.valid()) each.first->grouping.wait();
    each.first->grouping =
        grouping.emplace_back(workers_.submit([this, kernel = each.first, own = each.second] {
          if (!kernel->groups) kernel->groups.emplace(program_of(*own.front()));
          kernel->groups->add(own);
        }));
  }
  wait_for(grouping, grouping.size());
  std::vector<KernelTimes*> kernels;
  for (const auto& [kernel, own] : fresh) {
    kernel->grouping.get();
    for (const LaunchGroup& group : std::span(kernel->groups->groups()).subspan(kernel->series.size()))
      kernel->series.add(group.first->grid.count(), group.first->block.count());
    kernel->outcomes.resize(kernel->series.size());
    kernels.push_back(kernel);
  }
  while (predict_wanted(kernels)) {
  }
}

const KnownLaunch* LaunchTimes::find(const KernelLaunch& launch) {
  if (const auto known = known_.find(&launch); known != known_.end()) return &known->second;
  const auto found = by_kernel_.find(kernel_key(launch));
  if (found == by_kernel_.end()) return nullptr;
  const KernelTimes& kernel = found->second;
  kernel.grouping.get();
  const std::optional<std::size_t> group = kernel.groups->group_of(launch);
  if (!group || *group >= kernel.series.size()) return nullptr;
  const std::optional<std::size_t> source = kernel.series.source_of(*group);
  if (!source) return nullptr;
  const auto touched_by = [&](std::size_t predicted) {
    return moved_to(kernel.outcomes[predicted].get(), kernel.groups->groups()[predicted].pointers, launch);
  };
  KnownLaunch known{&kernel.outcomes[*source].get(), touched_by(*source), source != group};
  if (known.is_approximate) {
    const std::size_t second = kernel.series.second_source_of(*group);
    const auto from_source = [&](std::size_t to) {
      return static_cast<double>(to) - static_cast<double>(*source);
    };
    sweep_towards(known.touched, touched_by(second), from_source(*group) / from_source(second));
  }
  return &(known_[&launch] = std::move(known));
}

}  // namespace warpwise::inline jobs
