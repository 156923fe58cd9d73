#include "jobs/program/launch_times.hpp"

#include <algorithm>
#include <cstring>
#include <ctime>
#include <unordered_set>

#include "hwdb/waves.hpp"
#include "jobs/predict/predict.hpp"
#include "support/error.hpp"
#include "support/interrupt.hpp"

namespace warpwise::inline jobs {
namespace {

// Addresses that agree below this are aligned alike to sectors, lines and DRAM granules.
constexpr std::uint64_t telling_alignment = 512;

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

// Without what cannot change the time: parameters that steer nothing, and where each allocation lies.
KernelLaunch essence_of(KernelLaunch launch, const SteeringInputs& inputs) {
  launch.data_is_borrowed = false;
  if (!inputs.memory) launch = without_data(std::move(launch));
  if (!launch.data.empty() || !launch.variables.empty() || !launch.tensor_maps.empty()) return launch;
  if (std::ranges::any_of(launch.images, [](const Image& image) { return image.address != 0; }))
    return launch;
  for (std::size_t byte = 0; byte < std::min(launch.parameters.size(), inputs.parameters.size()); ++byte) {
    if (!inputs.parameters[byte]) launch.parameters[byte] = 0;
  }
  std::map<AddressRange, std::uint64_t> shifts;
  for (const ParameterPointer& pointer : pointers_of(launch)) {
    const std::uint64_t shift =
        buffer_address(shifts.size()) - pointer.address / telling_alignment * telling_alignment;
    const std::uint64_t moved = pointer.address + shifts.try_emplace(pointer.allocation, shift).first->second;
    std::memcpy(&launch.parameters[pointer.offset], &moved, sizeof moved);
  }
  launch.allocations.clear();
  return launch;
}

// Each range moves with the parameter that points nearest below it.
std::vector<TouchedRange> moved_to(const LaunchOutcome& outcome, const KernelLaunch& launch) {
  std::vector<ParameterPointer> pointers = pointers_of(*outcome.launch);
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

std::string LaunchTimes::likeness_of(const KernelLaunch& launch) const {
  const auto known = inputs_.find(kernel_key(launch));
  if (known == inputs_.end()) return {};
  const std::optional<SteeringInputs>& inputs = known->second.get();
  return inputs ? key_of(essence_of(launch, *inputs)) : known->first;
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

void LaunchTimes::predict_all(std::span<const SharedLaunch> launches) {
  std::vector<SharedLaunch> fresh;
  std::unordered_set<const KernelLaunch*> seen;
  std::vector<std::shared_future<std::optional<SteeringInputs>>> reading;
  for (const SharedLaunch& launch : launches) {
    if (known_.contains(launch.get()) || !seen.insert(launch.get()).second) continue;
    fresh.push_back(launch);
    auto& inputs = inputs_[kernel_key(*launch)];
    if (inputs.valid()) continue;
    inputs = reading.emplace_back(workers_.submit([this, launch]() -> std::optional<SteeringInputs> {
      const std::shared_ptr<const Program> program = program_of(*launch);
      return program ? std::optional(steering_inputs(*program)) : std::nullopt;
    }));
  }
  wait_for(reading, reading.size());
  std::vector<std::shared_future<LaunchOutcome>> predicting;
  for (const SharedLaunch& launch : fresh) {
    auto& outcome = outcomes_[likeness_of(*launch)];
    if (outcome.valid()) continue;
    const std::optional<SteeringInputs>& inputs = inputs_.at(kernel_key(*launch)).get();
    outcome = predicting.emplace_back(workers_.submit([this, launch, needs_data = inputs && inputs->memory] {
      const double start_ms = thread_ms();
      LaunchOutcome predicted = outcome_of(launch, needs_data, kernels_);
      predicted.elapsed_ms = thread_ms() - start_ms;
      return predicted;
    }));
  }
  wait_for(predicting, 0);
}

const KnownLaunch* LaunchTimes::find(const KernelLaunch& launch) {
  if (const auto known = known_.find(&launch); known != known_.end()) return &known->second;
  const auto alike = outcomes_.find(likeness_of(launch));
  if (alike == outcomes_.end()) return nullptr;
  const LaunchOutcome& outcome = alike->second.get();
  return &(known_[&launch] = {&outcome, moved_to(outcome, launch)});
}

}  // namespace warpwise::inline jobs
