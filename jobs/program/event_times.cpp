#include "jobs/program/event_times.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "jobs/program/profiled_time.hpp"
#include "model/stream_rates.hpp"
#include "model/studies/transfer.hpp"
#include "support/error.hpp"

namespace warpwise::inline jobs {
namespace {

// Before a range, so many launches are predicted just for what they leave in L2. Further back, those count
// that are like one which was predicted anyway.
constexpr std::size_t lead_in_launches = 4, most_followed_events = 8192;

std::vector<TouchedRange> touched_by(const MemoryCopy& copy) {
  std::vector<TouchedRange> touched;
  const auto bytes = static_cast<double>(copy.bytes);
  if (copy.source != 0 && copy.bytes > 0) touched.push_back({{copy.source, copy.bytes}, bytes, true});
  if (copy.destination != 0 && copy.bytes > 0)
    touched.push_back({{copy.destination, copy.bytes}, bytes, false});
  return touched;
}

// Without the call and the wait, which Schedule adds.
std::optional<double> link_us(const MemoryCopy& copy, const Gpu& gpu) try {
  TransferQuery query;
  (copy.kind == MemoryCopy::Kind::ToDevice ? query.to_device_bytes : query.to_host_bytes) =
      static_cast<double>(std::max<std::uint64_t>(copy.bytes, 1));
  for (const TransferMode& mode : study_transfer(gpu, query).modes) {
    if (mode.name == (copy.pinned ? "pinned" : "pageable"))
      return std::max(gpu.timing.launch.graph_us, mode.time_us - gpu.timing.host.copy_us);
  }
  return std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace

std::optional<double> EventTimes::copy_us(const MemoryCopy& copy, const L2Use& use) {
  if (copy.kind == MemoryCopy::Kind::ToDevice || copy.kind == MemoryCopy::Kind::ToHost) {
    const auto [known, is_new] = host_copies_.try_emplace({copy.kind, copy.bytes, copy.pinned});
    if (is_new) known->second = link_us(copy, gpu_);
    return known->second;
  }
  if (!has_stream_rates(gpu_)) return std::nullopt;
  // Where its addresses are not known, all of it comes from DRAM and goes there.
  const auto bytes = static_cast<double>(copy.bytes), read = copy.kind == MemoryCopy::Kind::Fill ? 0 : bytes;
  return streaming_us(copy.destination != 0 ? use : L2Use{read, bytes, read, bytes}, gpu_);
}

const CallOutcome& EventTimes::outcome_of(const LibraryShape& shape) {
  const auto [known, is_new] = calls_.try_emplace(to_text(shape));
  try {
    if (is_new) known->second.time = price_call(shape, gpu_);
  } catch (const InputError& error) {
    known->second.why_no_time = error.what();
  }
  return known->second;
}

L2Use EventTimes::use_data(const std::vector<TouchedRange>& touched) {
  for (const TouchedRange& each : touched) code_.use_data(each.range.address, each.bytes);
  return l2_.use(touched);
}

EventTime EventTimes::follow(const ProgramEvent& event) {
  if (const auto* launch = std::get_if<SharedLaunch>(&event.what)) {
    const KnownLaunch* const known = launches_.find(**launch);
    if (known == nullptr) return {};
    const LaunchOutcome& outcome = *known->outcome;
    const double fetch_us = code_.fetch_us(std::hash<std::string>{}((*launch)->symbol), outcome.code);
    const L2Use found = use_data(known->touched);
    const auto blocks = static_cast<double>((*launch)->grid.count());
    const double time_us = fetch_us + outcome.by_l2.time_us(found, gpu_),
                 listed_us = profiled_us(time_us, blocks, gpu_);
    // Memory's time was measured with a profiler, so nothing is added to it.
    return {std::min(listed_us, std::lerp(listed_us, time_us, outcome.by_l2.memory_share(found, gpu_))),
            outcome.by_l2.warm_share(found),
            &outcome,
            outcome.why_no_time.empty(),
            nullptr,
            known->is_approximate};
  }
  if (const auto* copy = std::get_if<MemoryCopy>(&event.what)) {
    const std::optional<double> time_us = copy_us(*copy, use_data(touched_by(*copy)));
    return {.time_us = time_us.value_or(0), .has_time = time_us.has_value()};
  }
  if (const auto* call = std::get_if<PricedCall>(&event.what)) {
    std::vector<TouchedRange> touched;
    for (const auto& [range, bytes, is_read] : call->operands) {
      if (range.bytes > 0) touched.push_back({range, static_cast<double>(bytes), is_read});
    }
    const L2Use found = use_data(touched);
    const CallOutcome& outcome = outcome_of(call->shape);
    const TimeByL2 by_l2(touched, {outcome.time.cold_us}, {outcome.time.warm_us}, gpu_);
    return {by_l2.time_us(found, gpu_), by_l2.warm_share(found), nullptr, outcome.why_no_time.empty(),
            &outcome};
  }
  return {};
}

std::size_t EventTimes::lead_in_of(std::size_t first) const {
  for (std::size_t launches = 0; first > 0 && launches < lead_in_launches;)
    launches += std::holds_alternative<SharedLaunch>(events_[--first].what) ? 1 : 0;
  return first;
}

void EventTimes::time(const std::vector<std::pair<std::size_t, std::size_t>>& ranges) {
  times_.resize(events_.size());
  std::vector<std::pair<std::size_t, std::size_t>> untimed;
  std::vector<SharedLaunch> launches;
  for (auto [first, last] : ranges) {
    while (first < last && times_.at(first)) ++first;
    if (first == last) continue;
    untimed.emplace_back(first, last);
    for (std::size_t at = lead_in_of(first); at < last; ++at) {
      if (const auto* launch = std::get_if<SharedLaunch>(&events_.at(at).what)) launches.push_back(*launch);
    }
  }
  launches_.predict_all(launches);
  for (const auto& [first, last] : untimed) {
    if (followed_ > first || first - followed_ > most_followed_events) {
      l2_ = L2History(gpu_);
      code_ = CodeHistory(gpu_);
      followed_ = first - std::min(first, most_followed_events);
    }
    for (; followed_ < last; ++followed_) {
      const EventTime time = follow(events_[followed_]);
      if (followed_ >= first && !times_[followed_]) times_[followed_] = time;
    }
  }
}

double Schedule::start(const ProgramEvent& event, double time_us) {
  if (std::holds_alternative<ProfilerSwitch>(event.what)) return gpu_free_us_;
  const bool was_in_graph = std::exchange(is_in_graph_, event.in_graph);
  if (std::holds_alternative<HostWait>(event.what)) {
    if (has_started_) host_free_us_ = std::max(host_free_us_, gpu_free_us_ + host_.copy_us - host_.chunk_us);
    return gpu_free_us_;
  }
  if (std::exchange(has_started_, true) && !(was_in_graph && event.in_graph)) host_free_us_ += host_.chunk_us;
  const double start_us = std::max(host_free_us_, gpu_free_us_);
  gap_us_ += start_us - gpu_free_us_;
  gpu_free_us_ = start_us + time_us;
  return start_us;
}

}  // namespace warpwise::inline jobs
