#include "jobs/program/l2_time.hpp"

#include <algorithm>
#include <cmath>

#include "hwdb/fitted.hpp"
#include "model/stream_rates.hpp"

namespace warpwise::inline jobs {
namespace {

// Where a launch's own last run leaves it less than this, its warm time says little about hits.
constexpr double least_warm_share = 0.2;

double missed_share(const L2Use& use) { return use.missed_bytes / std::max(1.0, use.read_bytes); }

double dram_us(const L2Use& use, const Gpu& gpu) {
  return streaming_peak_bytes(use.missed_bytes, use.written_back_bytes, gpu.timing.dram) /
         gpu.device.bandwidth_gbs / 1000;
}

double link_us(const L2Use& use, const Gpu& gpu) {
  return ((use.written_bytes + use.missed_bytes) * other_partitions_share(gpu) + use.far_bytes) /
         link_gbs(gpu) / 1000;
}

// Nothing hides the first trip to DRAM, or the last.
double start_us(const L2Use& use, const Gpu& gpu) {
  return gpu.timing.launch.graph_us +
         2 * missed_share(use) * gpu.timing.dram.latency_cycles / gpu.device.boost_clock_mhz;
}

// As the model's busy resources hold each other up.
double together_us(double memory_us, double other_us) {
  const double exponent = fitted_constants().interference_exponent;
  return std::pow(std::pow(memory_us, exponent) + std::pow(other_us, exponent), 1 / exponent);
}

double bound_us(const LoneTime& lone, std::string_view name) {
  const auto bound = std::ranges::find(lone.bounds, name, &Bound::name);
  return bound == lone.bounds.end() ? 0 : bound->time_us;
}

}  // namespace

double streaming_us(const L2Use& use, const Gpu& gpu) {
  const L2Timing& l2 = gpu.timing.l2;
  return start_us(use, gpu) +
         std::max({dram_us(use, gpu), link_us(use, gpu), use.read_bytes / l2.read_gbs / 1000,
                   use.written_bytes / l2.write_gbs / 1000});
}

TimeByL2::TimeByL2(const std::vector<TouchedRange>& touched, const LoneTime& cold, const LoneTime& warm,
                   const Gpu& gpu) {
  if (cold.time_us <= 0) return;
  has_time_ = true;
  L2History alone(gpu);
  const L2Use first = alone.use(touched);
  L2Use again = alone.use(touched);
  // After a few runs, each partition has a copy of all that the launch only reads.
  double updated_bytes = 0;
  for (const TouchedRange& each : touched) updated_bytes += each.is_read && each.is_written ? each.bytes : 0;
  again.far_bytes *= updated_bytes / std::max(1.0, again.read_bytes);
  const double most_us =
      cold.bounds.empty() ? cold.time_us : std::max(bound_us(cold, "dram"), bound_us(cold, "l2"));
  moved_share_ = most_us / std::max({1e-9, most_us, dram_us(first, gpu), link_us(first, gpu)});
  cold_ = parts_of(cold, first, gpu);
  warm_ = parts_of(warm, again, gpu);
  miss_wait_us_ = std::max(0.0, bound_us(cold, "latency") - bound_us(warm, "latency")) /
                  std::max(least_warm_share, 1 - warm_.missed_share);
  warm_.more_dram_us = std::min(warm_.more_dram_us, cold_.more_dram_us);
}

double TimeByL2::memory_us(const L2Use& use, double more_dram_us, const Gpu& gpu) const {
  return start_us(use, gpu) +
         std::max(moved_share_ * dram_us(use, gpu) + more_dram_us, moved_share_ * link_us(use, gpu));
}

// Solves together_us for the rest.
TimeByL2::Parts TimeByL2::parts_of(const LoneTime& lone, const L2Use& use, const Gpu& gpu) const {
  const double more_dram_us = std::max(0.0, bound_us(lone, "dram") - dram_us(use, gpu)),
               exponent = fitted_constants().interference_exponent;
  const double rest =
      std::pow(lone.time_us, exponent) - std::pow(memory_us(use, more_dram_us, gpu), exponent);
  return {missed_share(use), use.far_bytes, use.written_back_bytes, more_dram_us,
          std::pow(std::max(0.0, rest), 1 / exponent)};
}

double TimeByL2::warm_share(const L2Use& use) const {
  return 1 - std::clamp((missed_share(use) - warm_.missed_share) /
                            std::max(least_warm_share, 1 - warm_.missed_share),
                        0.0, 1.0);
}

double TimeByL2::time_us(const L2Use& use, const Gpu& gpu) const {
  if (!has_time_) return 0;
  const Timing& timing = gpu.timing;
  const double share = warm_share(use),
               miss_cycles = std::max(1.0, timing.dram.latency_cycles - timing.l2.latency_cycles);
  // A hit in another partition saves only part of the wait for DRAM.
  const double far_loss = std::max(0.0, use.far_bytes - warm_.far_bytes) / std::max(1.0, use.read_bytes) *
                          timing.l2.far_extra_cycles / miss_cycles;
  const double memory = memory_us(use, std::lerp(cold_.more_dram_us, warm_.more_dram_us, share), gpu),
               other = std::lerp(cold_.other_us, warm_.other_us, std::max(0.0, share - far_loss));
  // A miss also waits while DRAM writes back what earlier launches left.
  const double more_bytes =
      use.written_back_bytes - std::lerp(cold_.written_back_bytes, warm_.written_back_bytes, share);
  const double writing_share =
      dram_us({.written_back_bytes = std::max(0.0, more_bytes)}, gpu) / together_us(memory, other);
  return together_us(memory, other + missed_share(use) * miss_wait_us_ * writing_share *
                                         timing.dram.write_wait_cycles / miss_cycles);
}

double TimeByL2::memory_share(const L2Use& use, const Gpu& gpu) const {
  if (!has_time_) return 0;
  const double memory =
      memory_us(use, std::lerp(cold_.more_dram_us, warm_.more_dram_us, warm_share(use)), gpu);
  return std::pow(memory / time_us(use, gpu), fitted_constants().interference_exponent);
}

}  // namespace warpwise::inline jobs
