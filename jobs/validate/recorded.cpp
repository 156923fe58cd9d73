#include "jobs/validate/recorded.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontends/recording/folder.hpp"
#include "frontends/resources/names.hpp"
#include "frontends/resources/short_names.hpp"
#include "hwdb/database.hpp"
#include "jobs/program/event_times.hpp"
#include "jobs/program/recorded_job.hpp"
#include "support/error.hpp"
#include "support/strings.hpp"

namespace warpwise::inline jobs {
namespace {

// A user's own file may stand for any device.
Gpu measuring_gpu(const ValidateRequest& request, const Recording& recording) {
  const auto refuse = [&](const std::string& cause) { return InputError(recording.path, 0, cause); };
  if (recording.device.empty())
    throw refuse("it has no measured times; `warpwise record` makes one that has");
  const std::optional<Gpu> known = gpu_of_device(recording.device);
  if (request.gpu.name.empty()) {
    if (!known)
      throw refuse(fmt::format("warpwise has no file for {}; give one with --gpu", quote(recording.device)));
    return load_gpu(known->id, request.gpu.changes);
  }
  if (known && known->id != request.gpu->id && std::ranges::count(bundled_gpus(), request.gpu->id) > 0)
    throw refuse(fmt::format("its times were measured on {}, not on {}", known->id, request.gpu->id));
  return *request.gpu;
}

// The launches of a kernel in one shape that do the same work.
struct DistinctLaunch {
  ValidatedLaunch mean;  // its times are sums until all calls are in
  const LaunchOutcome* outcome = nullptr;
  double l2_share = 0;
};

std::string kernel_name_of(const ProgramEvent& event) {
  const auto* const launch = std::get_if<SharedLaunch>(&event.what);
  return launch != nullptr ? std::string(without_signature(readable_kernel_name((*launch)->symbol)))
                           : std::get<UnpredictedCall>(event.what).name;
}

std::string id_of(const ProgramEvent& event) {
  const std::string name = shortened_kernel_name(kernel_name_of(event));
  const auto* const launch = std::get_if<SharedLaunch>(&event.what);
  if (launch == nullptr) return name;
  return fmt::format("{} <<<{}, {}>>>", name, to_string((*launch)->grid), to_string((*launch)->block));
}

// The launches that the profiler's ranges hold, if it was ever started.
std::vector<std::size_t> chosen_launches(const Recording& recording, const std::vector<std::string>& only) {
  const auto switches = [](const ProgramEvent& event) { return std::get_if<ProfilerSwitch>(&event.what); };
  bool is_on = std::ranges::none_of(
      recording.events, [&](const ProgramEvent& event) { return switches(event) && switches(event)->on; });
  std::vector<std::size_t> chosen;
  for (std::size_t at = 0; at < recording.events.size(); ++at) {
    const ProgramEvent& event = recording.events[at];
    if (const ProfilerSwitch* const profiler = switches(event)) is_on = profiler->on;
    const auto* const unseen = std::get_if<UnpredictedCall>(&event.what);
    if (!is_on || !(std::holds_alternative<SharedLaunch>(event.what) || (unseen && unseen->is_kernel)))
      continue;
    const auto fits = [&](const std::string& pattern) {
      return matches_kernel_name(pattern, kernel_name_of(event)) || matches_wildcards(pattern, id_of(event));
    };
    if (only.empty() || std::ranges::any_of(only, fits)) chosen.push_back(at);
  }
  return chosen;
}

DistinctLaunch first_call(const ProgramEvent& event, const LaunchOutcome* outcome) {
  const std::string name = shortened_kernel_name(kernel_name_of(event));
  DistinctLaunch first{
      {.id = id_of(event), .kernel = name, .level = Level::Sass, .measured_us = 0, .calls = 0}, outcome};
  ValidatedLaunch& mean = first.mean;
  mean.refusal = outcome != nullptr ? outcome->why_no_time : std::get<UnpredictedCall>(event.what).cause;
  if (outcome == nullptr) return first;
  mean.prediction.assumptions = outcome->assumptions;
  mean.elapsed_ms = outcome->elapsed_ms;
  return first;
}

// Work counts as the same where its predicted time is, to within about a twentieth.
std::vector<DistinctLaunch> find_distinct(const EventTimes& times, const std::vector<std::size_t>& chosen) {
  constexpr double steps_a_doubling = 14;
  std::vector<DistinctLaunch> distinct;
  std::map<std::string, std::size_t> numbers;
  for (const std::size_t at : chosen) {
    const ProgramEvent& event = times.events()[at];
    const EventTime& time = times.at(at);
    const auto* const launch = std::get_if<SharedLaunch>(&event.what);
    const std::string key = launch == nullptr
                                ? kernel_name_of(event)
                                : fmt::format("{} {} {} {:.0f}", (*launch)->code.key + (*launch)->symbol,
                                              to_string((*launch)->grid), to_string((*launch)->block),
                                              steps_a_doubling * std::log2(time.outcome->cold_us));
    const auto [number, is_new] = numbers.try_emplace(key, distinct.size());
    if (is_new) distinct.push_back(first_call(event, time.outcome));
    DistinctLaunch& each = distinct[number->second];
    std::optional<double>& measured_us = each.mean.measured_us;
    measured_us =
        measured_us && event.measured ? std::optional(*measured_us + event.measured->time_us) : std::nullopt;
    ++each.mean.calls;
    each.mean.prediction.time_us += time.time_us;
    each.l2_share += time.l2_share;
  }
  for (DistinctLaunch& each : distinct) {
    const auto calls = static_cast<double>(each.mean.calls);
    if (each.mean.measured_us) *each.mean.measured_us /= calls;
    each.l2_share /= calls;
    if (!each.mean.refusal.empty()) continue;
    Prediction& prediction = each.mean.prediction;
    prediction.time_us /= calls;
    prediction.time_low_us = each.outcome->low_share * prediction.time_us;
    prediction.time_high_us = each.outcome->high_share * prediction.time_us;
    prediction.bottleneck =
        each.l2_share < 0.5 ? each.outcome->cold_bottleneck : each.outcome->warm_bottleneck;
  }
  return distinct;
}

// The time lies between those with a cold and a warm L2. One run does where they are close.
double lone_simulated_us(const DistinctLaunch& each, ProgramKernels& kernels) {
  constexpr double negligible_share = 0.02;
  const Workload workload = make_workload(kernels.prepare(*each.outcome->launch), kernels.gpu());
  const auto time_us = [&](CacheState cache) { return engine_time_us(workload, kernels.gpu(), cache); };
  const double gap = std::abs(each.outcome->cold_us / each.outcome->warm_us - 1);
  if (gap * std::min(each.l2_share, 1 - each.l2_share) < negligible_share)
    return time_us(each.l2_share < 0.5 ? CacheState::Cold : CacheState::Warm);
  return std::lerp(time_us(CacheState::Cold), time_us(CacheState::Warm), each.l2_share);
}

// Earlier launches also leave dirty lines and cold code. They cost the same as in the model.
double simulated_us(const DistinctLaunch& each, ProgramKernels& kernels) {
  const double modelled_alone_us = std::lerp(each.outcome->cold_us, each.outcome->warm_us, each.l2_share);
  const double alone_us = lone_simulated_us(each, kernels),
               added_us = each.mean.prediction.time_us - modelled_alone_us;
  return added_us >= 0 ? alone_us + added_us : alone_us * (1 + added_us / modelled_alone_us);
}

}  // namespace

Validation validate_recording(const ValidateRequest& request, Caller& caller) {
  refuse_option(!request.batches.empty(), "batch", "does not apply to a recording");
  refuse_option(request.level.has_value(), "level", "does not apply to a recording");
  const Recording recording = read_recording(request.folder);
  const Gpu gpu = measuring_gpu(request, recording);
  const std::vector<std::size_t> chosen = chosen_launches(recording, request.only);
  if (chosen.empty())
    throw InputError(
        recording.path, 0,
        request.only.empty() ? "it has no kernel" : "no kernel fits " + quote(join(request.only, ",")));
  EventTimes times(gpu, progress_for(caller));
  for (const ProgramEvent& event : recording.events) times.add(event);
  std::vector<std::pair<std::size_t, std::size_t>> ranges;
  for (const std::size_t at : chosen) {
    if (ranges.empty() || ranges.back().second < at) ranges.emplace_back(at, at);
    ranges.back().second = at + 1;
  }
  times.time(ranges);

  std::vector<DistinctLaunch> distinct = find_distinct(times, chosen);
  std::vector<ValidatedLaunch> launches;
  ProgramKernels kernels(gpu);
  for (DistinctLaunch& each : distinct) {
    ValidatedLaunch& launch = each.mean;
    launch.batch = recording.program;
    launch.gpu = gpu.id;
    if (request.engine && launch.refusal.empty()) {
      caller.advance("simulating",
                     static_cast<double>(launches.size()) / static_cast<double>(distinct.size()));
      set_engine_time(launch, [&] { return simulated_us(each, kernels); });
    }
    launches.push_back(std::move(launch));
  }
  return summarise_validation(std::move(launches));
}

}  // namespace warpwise::inline jobs
