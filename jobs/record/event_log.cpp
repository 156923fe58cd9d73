#include "jobs/record/event_log.hpp"

#include <algorithm>

#include "jobs/program/held_data.hpp"
#include "support/interrupt.hpp"

namespace warpwise::inline jobs {

std::size_t EventLog::add(ProgramEvent event, std::shared_future<SharedLaunch> launch) {
  waiting_.push_back({std::move(event), std::move(launch)});
  return size_++;
}

void EventLog::insert(std::size_t before, const ProgramEvent& event) {
  writer_.insert(before, event);
  count(event);
}

void EventLog::set_measured(std::size_t launch, const MeasuredSpan& span) {
  writer_.set_measured(launch, span);
  ++summary_.measured_launches;
  summary_.measured_us += span.time_us;
}

void EventLog::count(const ProgramEvent& event) {
  const auto* const launch = std::get_if<SharedLaunch>(&event.what);
  const auto* const other = std::get_if<UnpredictedCall>(&event.what);
  if (launch == nullptr && other == nullptr) return;
  kernels_.insert(launch != nullptr ? (*launch)->symbol : other->name);
  ++summary_.launches;
  summary_.measured_launches += event.measured ? 1 : 0;
  summary_.measured_us += event.measured ? event.measured->time_us : 0;
  if (launch != nullptr && !((*launch)->data.empty() && (*launch)->variables.empty()))
    with_data_.push_back(event);
}

RecordResult EventLog::summary() const {
  RecordResult result = summary_;
  result.kernels = kernels_.size();
  result.held = held_data(with_data_);
  return result;
}

void EventLog::note(const std::string& sentence) {
  if (std::ranges::count(summary_.notes, sentence) == 0) writer_.note(summary_.notes.emplace_back(sentence));
}

MeasuredSpan EventLog::span_of(std::uint64_t start_ns, std::uint64_t end_ns) {
  if (!first_ns_) first_ns_ = start_ns;
  return {static_cast<double>(static_cast<std::int64_t>(start_ns - *first_ns_)) / 1000,
          static_cast<double>(end_ns - start_ns) / 1000};
}

void EventLog::write_first() {
  Waiting& first = waiting_.front();
  if (first.launch.valid()) first.event.what = first.launch.get();
  writer_.add(first.event);
  count(first.event);
  waiting_.pop_front();
}

// A deferred launch depends only on earlier ones, which are written.
void EventLog::write_what_is_ready() {
  while (!waiting_.empty() &&
         (!waiting_.front().launch.valid() ||
          waiting_.front().launch.wait_for(std::chrono::seconds(0)) != std::future_status::timeout))
    write_first();
}

void EventLog::write_all() {
  constexpr std::chrono::milliseconds patience{20};
  for (write_what_is_ready(); !waiting_.empty(); write_what_is_ready()) {
    writer_.flush();
    check_interrupt();
    waiting_.front().launch.wait_for(patience);
  }
}

void EventLog::write_all_at_once() {
  for (Waiting& each : waiting_) {
    if (each.launch.valid() && each.launch.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      each.launch = {};
  }
  write_what_is_ready();
}

}  // namespace warpwise::inline jobs
