#include "jobs/advise/fusion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "frontends/resources/short_names.hpp"
#include "jobs/advise/program_edits.hpp"
#include "jobs/advise/rewrites.hpp"
#include "jobs/program/kernels.hpp"
#include "support/error.hpp"
#include "support/numbers.hpp"

namespace warpwise::inline jobs {
namespace {

constexpr std::size_t most_priced_pairs = 12, most_events_looked_ahead = 4096;
constexpr double least_pair_share = 0.02;  // of the program's kernel time
constexpr double same_bytes_ratio = 1.1;

// Pairs of the same kernels, which share the same parameters' buffers. All are taken to gain as the first
// does.
struct LaunchPairs {
  std::size_t event = 0;  // the first pair's first launch
  std::array<const KernelTotal*, 2> kernels{};
  double count = 0;
  std::size_t last_event = 0;

  double time_us() const {
    double time = 0;
    for (const KernelTotal* kernel : kernels)
      time += kernel->time_us * count / static_cast<double>(kernel->calls);
    return time;
  }
};

const KernelLaunch* launch_in(const ProgramEvent& event) {
  const SharedLaunch* launch = std::get_if<SharedLaunch>(&event.what);
  return launch != nullptr ? launch->get() : nullptr;
}

// Empty if they have no buffer in common.
std::string pair_key(const KernelLaunch& first, const KernelLaunch& second) {
  std::string shared;
  for (const ParameterPointer& one : pointers_of(first)) {
    for (const ParameterPointer& other : pointers_of(second))
      shared += one.address == other.address ? fmt::format(" {}:{}", one.offset, other.offset) : "";
  }
  if (shared.empty()) return shared;
  return first.symbol + " " + second.symbol + shared;
}

// Costliest first.
std::vector<LaunchPairs> find_launch_pairs(const std::vector<ProgramEvent>& events,
                                           const ProgramResult& program) {
  std::map<std::string, const KernelTotal*> totals;
  for (const KernelTotal& kernel : program.kernels) totals[kernel.symbol] = &kernel;
  std::map<std::string, LaunchPairs> alike;
  bool is_counted = !program.is_profiled;
  for (std::size_t at = 0; at + 1 < events.size(); ++at) {
    if (const auto* profiler = std::get_if<ProfilerSwitch>(&events[at].what);
        profiler != nullptr && program.is_profiled)
      is_counted = profiler->on;
    const KernelLaunch *first = launch_in(events[at]), *second = launch_in(events[at + 1]);
    if (!is_counted || first == nullptr || second == nullptr || events[at].stream != events[at + 1].stream ||
        !totals.contains(first->symbol) || !totals.contains(second->symbol))
      continue;
    const std::string key = pair_key(*first, *second);
    if (key.empty()) continue;
    LaunchPairs& pairs =
        alike.try_emplace(key, LaunchPairs{at, {totals[first->symbol], totals[second->symbol]}})
            .first->second;
    if (pairs.count > 0 && pairs.last_event == at) continue;  // a launch is fused once
    ++pairs.count;
    pairs.last_event = at + 1;
  }
  std::vector<LaunchPairs> all;
  for (const auto& [key, pairs] : alike) {
    if (pairs.time_us() >= least_pair_share * program.kernel_time_us) all.push_back(pairs);
  }
  std::ranges::stable_sort(all, std::greater{}, &LaunchPairs::time_us);
  all.resize(std::min(all.size(), most_priced_pairs));
  return all;
}

// One of the two launches.
struct FusedPart {
  const KernelLaunch& launch;
  const WhatIf& what_if;

  std::optional<ParameterPointer> pointer_of(const ArrayUse& array) const {
    return pointer_to(launch, array.buffer + static_cast<std::int64_t>(array.span.high) - sector_bytes);
  }
  // Its array behind the same pointer as the other part's, with some of that amount.
  const ArrayUse* same_array(const FusedPart& other, const ArrayUse& array, double ArrayUse::*amount) const {
    const auto wanted = other.pointer_of(array);
    const auto found = std::ranges::find_if(what_if.arrays, [&](const ArrayUse& own) {
      const auto pointer = pointer_of(own);
      return own.*amount > 0 && wanted && pointer && pointer->address == wanted->address;
    });
    return found != what_if.arrays.end() ? &*found : nullptr;
  }
  // Each thread makes its own results from its own elements, so it can do so wherever these are.
  bool is_elementwise() const {
    const Workload& workload = what_if.given.workload;
    const double written = distinct_bytes(what_if.arrays, &ArrayUse::written_bytes);
    return can_rewrite(workload) && !threads_cooperate(workload) &&
           workload.counters.global_atomic_requests == 0 &&
           std::ranges::all_of(what_if.arrays, [&](const ArrayUse& array) {
             const bool is_table = array.read_bytes < written / 8 && array.loaded_bytes <= 4 * written;
             return is_table ||
                    (!array.gathered && array.loaded_bytes <= same_bytes_ratio * array.read_bytes &&
                     array.read_bytes <= 4 * written);
           });
  }
};

// Whether anything after the pair may read the buffer before the first kernel fills it again.
bool is_read_later(const std::vector<ProgramEvent>& events, std::size_t first, const ParameterPointer& buffer,
                   const ArrayUse& array) {
  const AddressRange range{buffer.address, static_cast<std::uint64_t>(array.written_bytes)};
  const auto overlaps = [&](const AddressRange& other) {
    return other.address < range.end() && range.address < other.end();
  };
  for (std::size_t at = first + 2; at < events.size(); ++at) {
    const auto& what = events[at].what;
    const auto* copy = std::get_if<MemoryCopy>(&what);
    const auto* call = std::get_if<PricedCall>(&what);
    if (at > first + most_events_looked_ahead || std::holds_alternative<UnpredictedCall>(what) ||
        (copy != nullptr && overlaps({copy->source, copy->bytes})) ||
        (call != nullptr && std::ranges::any_of(call->operands, overlaps, &LibraryRange::range)))
      return true;
    const KernelLaunch* launch = launch_in(events[at]);
    for (const ParameterPointer& pointer :
         launch != nullptr ? pointers_of(*launch) : std::vector<ParameterPointer>{}) {
      if (range.holds(pointer.address))
        return array.read_bytes > 0 || launch->symbol != launch_in(events[first])->symbol ||
               pointer.offset != buffer.offset;
    }
  }
  return false;
}

std::optional<Trial> without_accesses(const WhatIf& what_if, const ArrayUse& array, Action action) {
  Program program = what_if.program();
  for (const std::uint32_t at : array.instructions) {
    if (program.instructions[at].action == action) make_free(program.instructions[at]);
  }
  return what_if.run(what_if.with_program(std::move(program)));
}

// One kernel has the demands of both on each resource, but starts its blocks, and waits, only once.
Bound fused_time(const Prediction& first, const Prediction& second, const Gpu& gpu) {
  std::map<std::string, double> demands;
  for (const Prediction* part : {&first, &second}) {
    for (const Bound& bound : part->bounds) {
      if (bound.name != "launch" && bound.name != "dispatch" && bound.name != "latency")
        demands[bound.name] += bound.time_us;
    }
  }
  const Prediction& slower = first.time_us > second.time_us ? first : second;
  Bound fused{slower.bottleneck, slower.time_us};
  for (const auto& [name, time_us] : demands) {
    if (gpu.timing.launch.graph_us + time_us > fused.time_us)
      fused = {name, gpu.timing.launch.graph_us + time_us};
  }
  return fused;
}

// The largest buffer that the first writes once and the second reads once.
std::pair<const ArrayUse*, const ArrayUse*> find_intermediate(const FusedPart& first,
                                                              const FusedPart& second) {
  std::pair<const ArrayUse*, const ArrayUse*> largest;
  for (const ArrayUse& made : first.what_if.arrays) {
    // Once fused, other blocks would overwrite what the first kernel has yet to read.
    if (made.read_bytes > 0 && !first.is_elementwise() &&
        second.same_array(first, made, &ArrayUse::written_bytes) != nullptr)
      return {};
    const ArrayUse* used =
        made.written_bytes > 0 ? second.same_array(first, made, &ArrayUse::read_bytes) : nullptr;
    const auto is_atomic = [&](std::size_t at) {
      return first.what_if.program().instructions[at].action == Action::Atomic;
    };
    if (used == nullptr || used->gathered || std::ranges::any_of(made.instructions, is_atomic) ||
        used->loaded_bytes > same_bytes_ratio * used->read_bytes ||
        made.written_bytes > same_bytes_ratio * used->read_bytes)
      continue;
    if (largest.first == nullptr || made.written_bytes > largest.first->written_bytes)
      largest = {&made, used};
  }
  return largest;
}

std::optional<Advice> advise_fusion(const std::vector<ProgramEvent>& events, const LaunchPairs& pairs,
                                    const FusedPart& first, const FusedPart& second) {
  const auto [made, used] = find_intermediate(first, second);
  const bool appends = second.is_elementwise();
  if (made == nullptr || !(appends || first.is_elementwise())) return std::nullopt;
  const bool is_kept =
      used->written_bytes == 0 && is_read_later(events, pairs.event, *first.pointer_of(*made), *made);
  const std::optional<Trial> maker = is_kept ? first.what_if.given
                                             : without_accesses(first.what_if, *made, Action::Store),
                             user = without_accesses(second.what_if, *used, Action::Load);
  if (!maker || !user) return std::nullopt;
  Bound fused = fused_time(maker->prediction, user->prediction, first.what_if.gpu);
  // The kernel that takes in the other's work gains nothing itself, if it then moves as much in the buffer's
  // place.
  const Prediction& host = (appends ? first : second).what_if.given.prediction;
  const double replacing_bytes = appends ? distinct_bytes(second.what_if.arrays, &ArrayUse::written_bytes)
                                         : distinct_bytes(first.what_if.arrays, &ArrayUse::read_bytes);
  if (same_bytes_ratio * replacing_bytes >= made->written_bytes && host.time_us > fused.time_us)
    fused = {host.bottleneck, host.time_us};
  Advice advice = first.what_if.rewrite("fusion", *maker, made->busiest);
  advice.time_us = fused.time_us;
  advice.bottleneck = fused.name;
  advice.speedup =
      (first.what_if.given.prediction.time_us + second.what_if.given.prediction.time_us) / fused.time_us;
  advice.is_bound = true;  // the two are taken to overlap, in the registers that each has now
  const std::string one = shortened_kernel_name(pairs.kernels[0]->name),
                    other = shortened_kernel_name(pairs.kernels[1]->name);
  advice.evidence = fmt::format(
      "{} writes {} that {}, the next launch, reads once. {} There {} such {}.", one,
      format_bytes(made->written_bytes), other,
      is_kept ? "A later call may read it too, so it is still written." : "No later launch or copy reads it.",
      pairs.count > 1 ? fmt::format("are {:.0f}", pairs.count) : "is one",
      pairs.count > 1 ? "pairs" : "pair");
  advice.edit = appends ? fmt::format("Do the work of {} on each value before {} stores it.", other, one)
                        : fmt::format("Do the work of {} on each value where {} loads it.", one, other);
  advice.code = "out[i] = second(first(in[i]));";
  return advice;
}

Trial run_recorded(const KernelLaunch& launch, CacheState cache, ProgramKernels& kernels) {
  Trial trial{kernels.prepare(launch)};
  trial.workload = make_workload(trial.prepared, kernels.gpu());
  trial.prediction =
      require_time(predict_workload(trial.workload, kernels.gpu(), trial.prepared.residency, cache));
  return trial;
}

}  // namespace

std::vector<Fusion> find_fusions(const Recording& recording, const ProgramResult& program,
                                 const AdviseOptions& options) {
  ProgramKernels kernels(program.gpu);
  std::vector<Fusion> fusions;
  std::vector<std::string> notes;
  for (const LaunchPairs& pairs : find_launch_pairs(recording.events, program)) {
    const KernelLaunch &first = *launch_in(recording.events[pairs.event]),
                       &second = *launch_in(recording.events[pairs.event + 1]);
    const CacheState cache = pairs.kernels[0]->usual_cache(), next_cache = pairs.kernels[1]->usual_cache();
    std::optional<Advice> advice;
    try {
      const Trial maker = run_recorded(first, cache, kernels),
                  user = run_recorded(second, next_cache, kernels);
      advice =
          advise_fusion(recording.events, pairs, {first, WhatIf{program.gpu, cache, options, maker, notes}},
                        {second, WhatIf{program.gpu, next_cache, options, user, notes}});
    } catch (const InputError&) {
      continue;  // one of the two has no time, which the program's table says
    }
    if (!advice || advice->speedup < options.least_speedup) continue;
    const double saved_us = pairs.time_us() * (1 - 1 / advice->speedup) +
                            program.gap_us * pairs.count / static_cast<double>(program.launches);
    fusions.push_back({pairs.kernels[0]->name, std::move(*advice), saved_us});
  }
  return fusions;
}

}  // namespace warpwise::inline jobs
