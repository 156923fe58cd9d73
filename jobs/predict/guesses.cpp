#include "jobs/predict/guesses.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "executor/executor.hpp"
#include "executor/run_sample.hpp"
#include "hwdb/waves.hpp"
#include "ir/launch_fault.hpp"
#include "ir/trace_walk.hpp"
#include "memory/trace_size.hpp"
#include "support/error.hpp"

namespace warpwise::inline jobs {
namespace {

// Nothing bounds a loop that ends on unknown data. Unless the launch says, the range goes up to this many
// trips.
constexpr double most_guessed_trips = 1024;
constexpr double most_resampled_instructions = 2e6;  // about a tenth of a second
constexpr double longest_careful_block = 1.5e5;      // in instructions that were run
constexpr double most_resampled_block_effort = 20 * millisecond_effort;
constexpr double resampling_effort = 200 * millisecond_effort;  // for all the guesses together
constexpr double timing_effort = 3;  // that the model spends on an instruction of a trace
// Under a guess, a block may run so many times the instructions of the longest sample, or else so many.
constexpr double most_guessed_growth = 6, least_guessed_instructions = 4e5;

bool guesses_at(const Workload& workload, Assumption::Kind kind) {
  return std::ranges::any_of(workload.samples, [&](const SampledBlock& sample) {
    return std::ranges::any_of(sample.trace.assumptions, [&](const Assumption& assumption) {
      return assumption.kind == kind &&
             !has_effect(workload.program->instructions[assumption.instruction].action);
    });
  });
}

// Loads are quickest from one address, but stores and atomics queue for it: they are quickest in order.
std::vector<StandIns> address_extremes(const Workload& workload) {
  std::vector<StandIns> extremes;
  for (const SampledBlock& sample : workload.samples) {
    for (const Assumption& assumption : sample.trace.assumptions) {
      if (assumption.kind != Assumption::Kind::Address) continue;
      if (writes_memory(workload.program->instructions[assumption.instruction].action))
        return {StandIns::Alike, StandIns::InOrder};
      extremes = {StandIns::Alike};
    }
  }
  return extremes;
}

// Bytes that are not filtered, and a large image whose coordinates run from 0 to 1.
std::vector<Image> image_extremes(const Workload& workload) {
  const auto guesses = [](const SampledBlock& sample) {
    return std::ranges::count(sample.trace.assumptions, Assumption::Kind::Image, &Assumption::kind) > 0;
  };
  if (std::ranges::none_of(workload.samples, guesses)) return {};
  return {{.texel_bytes = 1, .filtered = false}, {.size = {8192, 8192, 64}, .normalised = true}};
}

struct Extreme {
  double time_us = 0;
  bool cut_short = false;  // a loop was stopped before its end
};

double sampled_instructions(const Workload& workload) {
  double instructions = 0;
  for (const SampledBlock& sample : workload.samples) instructions += recorded_instructions(sample.trace);
  return instructions;
}

// The sample that stands for most of the launch's work.
const BlockTrace& weightiest_block(const Workload& workload) {
  return std::ranges::max_element(workload.samples, {},
                                  [](const SampledBlock& sample) {
                                    double instructions = 0;
                                    for (const WarpTrace& warp : sample.trace.warps)
                                      instructions += instructions_in(warp);
                                    return sample.weight * instructions;
                                  })
      ->trace;
}

// Where a sample is slow to run, only one block is run again, and the launch's time changes as that block's
// does.
class Extremes {
 public:
  Extremes(const Workload& workload, const Gpu& gpu, const Residency& residency, CacheState cache,
           double time_us)
      : workload_(workload),
        gpu_(gpu),
        residency_(residency),
        cache_(cache),
        time_us_(time_us),
        is_slow_(sampled_instructions(workload) > most_resampled_instructions) {
    for (const SampledBlock& sample : workload.samples)
      longest_ = std::max(longest_, recorded_instructions(sample.trace));
    const auto together = static_cast<double>(workload.launch.cluster.count());
    allowed_ = std::max(most_guessed_growth * longest_, least_guessed_instructions / together);
  }

  // Empty where no data could lead that way, or where that way has no time.
  std::optional<Extreme> time(Guesses guesses) try {
    // Loops within loops on unknown data can take minutes, unless the user has said how often they run.
    if (workload_.launch.unknown_trips == default_unknown_trips)
      guesses.most_block_instructions = static_cast<std::uint64_t>(allowed_);
    if (!original_) original_ = executor_of(workload_, gpu_);
    const auto executor = std::make_shared<const Executor>(*original_, guesses);
    // A guess may make a block far slower to run than it was, so one is tried before a whole sample.
    const BlockTrace& weightiest = weightiest_block(workload_);
    const bool is_long = recorded_instructions(weightiest) > longest_careful_block;
    const auto run_with = [&](const Executor& runner) {
      double effort = 0;
      return runner.run_block(weightiest.block, {}, effort,
                              is_long ? Skipping::Hastily : Skipping::Foreseeable);
    };
    BlockTrace block = run_with(*executor);
    const double sample_effort = (executor->effort() + timing_effort * recorded_instructions(block)) *
                                 static_cast<double>(workload_.samples.size());
    const bool is_slow = is_slow_ || is_long || executor->effort() > most_resampled_block_effort ||
                         effort_ + sample_effort > resampling_effort;
    const Workload forced =
        is_slow ? grid_of(std::move(block), workload_) : run_sample_again(workload_, executor);
    if (is_slow && !scale_) {
      scale_ = time_us_ /
               time_of(grid_of(is_long ? run_with(Executor(*original_, Guesses{})) : weightiest, workload_));
    }
    const double time_us = (is_slow ? *scale_ : 1) * time_of(forced);
    effort_ += executor->effort() + timing_effort * sampled_instructions(forced);
    return Extreme{time_us, guesses_at(forced, Assumption::Kind::TripCount)};
  } catch (const EndlessLoop&) {
    return Extreme{time_us_ * allowed_ / longest_, true};
  } catch (const InputError&) {
    return std::nullopt;
  }

 private:
  [[nodiscard]] double time_of(const Workload& workload) const {
    return require_time(predict_workload(workload, in_32_lanes(gpu_), residency_, cache_)).time_us;
  }

  const Workload& workload_;
  const Gpu& gpu_;
  const Residency& residency_;
  CacheState cache_;
  double time_us_;
  bool is_slow_;
  double longest_ = 1, allowed_ = 0;  // instructions that a block runs: in the sample, and under a guess
  std::shared_ptr<const Executor> original_;
  double effort_ = 0;
  std::optional<double> scale_;
};

}  // namespace

void widen_for_guesses(const Workload& workload, const Gpu& gpu, const Residency& residency, CacheState cache,
                       Prediction& prediction) {
  if (!prediction.withheld.empty()) return;
  double least_us = prediction.time_us, most_us = prediction.time_us;
  Extremes extremes(workload, gpu, residency, cache, prediction.time_us);
  const auto include = [&](Guess guess, StandIns stand_ins, const Image& image = {}) {
    const std::optional<Extreme> extreme = extremes.time({guess, stand_ins, image});
    if (!extreme) return false;
    least_us = std::min(least_us, extreme->time_us);
    most_us = std::max(most_us, extreme->time_us);
    return extreme->cut_short;
  };
  if (guesses_at(workload, Assumption::Kind::Branch) || guesses_at(workload, Assumption::Kind::TripCount)) {
    bool cut_short = false;
    for (const Guess guess : {Guess::Taken, Guess::NotTaken, Guess::Longest})
      cut_short |= include(guess, StandIns::Random);
    if (cut_short && workload.launch.unknown_trips == default_unknown_trips)
      most_us = least_us + (most_us - least_us) * most_guessed_trips / default_unknown_trips;
  }
  for (const StandIns stand_ins : address_extremes(workload)) include(Guess::Random, stand_ins);
  for (const Image& image : image_extremes(workload)) include(Guess::Random, StandIns::Random, image);
  prediction.time_low_us *= least_us / prediction.time_us;
  prediction.time_high_us *= most_us / prediction.time_us;
}

}  // namespace warpwise::inline jobs
