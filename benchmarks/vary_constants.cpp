// Predicts measured launches with the fitted constants as bundled, and then with each KEY=VALUE in turn. A
// launch is executed only once for all of them. validation/fit.py runs this, and reads its lines of JSON.
//
//   bench_vary_constants FOLDER INPUTS_FOLDER PATTERN [RECORDING...] [KEY=VALUE...]
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <span>

#include "frontends/recording/folder.hpp"
#include "frontends/resources/names.hpp"
#include "hwdb/database.hpp"
#include "hwdb/fitted.hpp"
#include "jobs/program/event_times.hpp"
#include "jobs/validate/validation_cases.hpp"
#include "support/error.hpp"
#include "support/numbers.hpp"
#include "support/strings.hpp"

namespace {

using namespace warpwise;

constexpr double least_recorded_us = 5;

Fitted with_change(std::string_view assignment) {
  const std::string_view key = assignment.substr(0, assignment.find('='));
  const auto field = std::ranges::find(fitted_fields(), key, &FittedField::key);
  if (field == fitted_fields().end()) throw InputError("no fitted constant is called " + quote(key));
  Fitted changed = fitted_constants();
  changed.*field->member = parse_number(assignment.substr(key.size() + 1), std::string(key));
  return changed;
}

nlohmann::json row_of(const std::string& kernel, const Gpu& gpu, double time_us) {
  return {{"kernel", kernel},
          {"gpu", gpu.id},
          {"time_us", time_us},
          {"l2_bytes", gpu.device.l2_bytes},
          {"counters", nlohmann::json::object()}};
}

void print_launch(const ValidationCase& measured, const std::string& inputs,
                  const std::vector<Fitted>& variants) {
  const Gpu first = load_gpu(measured.time_us.begin()->first);
  const Kernel kernel =
      load_kernel(KernelSource{.path = measured.ptx_path, .kernel = measured.kernel}, first);
  const PreparedLaunch prepared = prepare_launch(kernel, case_launch(measured, inputs), first);
  const Workload workload = make_workload(prepared, first);
  for (const auto& [id, time_us] : measured.time_us) {
    const Gpu gpu = load_gpu(id);
    nlohmann::json row = row_of(measured.kernel, gpu, time_us);
    if (id == first.id) row["counters"] = measured.counters;
    for (const Fitted& fitted : variants) {
      const Prediction prediction =
          predict_workload(workload, gpu, prepared.residency, CacheState::Warm, fitted);
      const Counters& counters = prediction.counters;
      row["predicted"].push_back({prediction.time_us, counters.l2_read_sectors + counters.l2_write_sectors,
                                  counters.dram_read_bytes});
    }
    fmt::print("{}\n", row.dump());
  }
}

// Over the calls of a distinct launch.
struct CallSums {
  double calls = 0, measured_us = 0, predicted_us = 0, l2_share = 0;
};

// Of the profiler's ranges, if it has any: what comes before them is the program's warm-up.
std::map<const LaunchOutcome*, CallSums> time_calls(const Recording& recording, EventTimes& times) {
  const auto first = std::ranges::find_if(recording.events, [](const ProgramEvent& event) {
    return std::holds_alternative<ProfilerSwitch>(event.what);
  });
  const std::size_t end = recording.events.size(),
                    begin = first == recording.events.end() ? 0 : first - recording.events.begin();
  for (const ProgramEvent& event : recording.events) times.add(event);
  times.time({{begin, end}});
  std::map<const LaunchOutcome*, CallSums> sums;
  for (std::size_t at = begin; at < end; ++at) {
    const EventTime& time = times.at(at);
    if (time.outcome == nullptr || !time.has_time || !recording.events[at].measured) continue;
    CallSums& sum = sums[time.outcome];
    ++sum.calls;
    sum.measured_us += recording.events[at].measured->time_us;
    sum.predicted_us += time.time_us;
    sum.l2_share += time.l2_share;
  }
  return sums;
}

// A change moves a launch's time in the program as it moves its time alone, with L2 as it mostly finds it.
void print_recording(const std::string& path, const std::vector<Fitted>& variants) {
  const Recording recording = read_recording(path);
  const std::optional<Gpu> gpu = gpu_of_device(recording.device);
  if (!gpu) throw InputError(path, 0, "it has no times of a bundled GPU");
  EventTimes times(*gpu, {});
  for (const auto& [outcome, sum] : time_calls(recording, times)) {
    if (sum.measured_us < least_recorded_us * sum.calls) continue;
    const PreparedLaunch prepared = times.kernels().prepare(*outcome->launch);
    const Workload workload = make_workload(prepared, *gpu);
    const CacheState cache = 2 * sum.l2_share < sum.calls ? CacheState::Cold : CacheState::Warm;
    nlohmann::json row = row_of(outcome->launch->symbol, *gpu, sum.measured_us / sum.calls);
    row["recorded"] = true;
    double bundled_us = 0;
    for (const Fitted& fitted : variants) {
      const double time_us = predict_workload(workload, *gpu, prepared.residency, cache, fitted).time_us;
      if (bundled_us == 0) bundled_us = time_us;
      row["predicted"].push_back({sum.predicted_us / sum.calls * time_us / bundled_us, 0, 0});
    }
    fmt::print("{}\n", row.dump());
  }
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 4)
    throw InputError(
        "usage: bench_vary_constants FOLDER INPUTS_FOLDER PATTERN [RECORDING...] [KEY=VALUE...]");
  std::vector<Fitted> variants{fitted_constants()};
  std::vector<std::string> recordings;
  for (const std::string_view argument : std::span(arguments + 4, arguments + count)) {
    if (argument.find('=') == std::string_view::npos) {
      recordings.emplace_back(argument);
    } else {
      variants.push_back(with_change(argument));
    }
  }
  std::vector<ValidationCase> cases = read_validation_cases(arguments[1], {});
  // A tuning space has a hundred launches of one kernel, which would outweigh the others.
  std::erase_if(cases, [&](const ValidationCase& each) {
    return each.time_us.empty() || each.tags.front() == "spaces" || !matches_wildcards(arguments[3], each.id);
  });
  make_validation_inputs(cases, arguments[1], arguments[2]);
  for (const ValidationCase& measured : cases) print_launch(measured, arguments[2], variants);
  for (const std::string& path : recordings) print_recording(path, variants);
} catch (const InputError& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
