#include "model/uneven_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <set>

#include "ir/drawn_work.hpp"
#include "model/interference.hpp"

namespace warpwise::inline model {
namespace {

constexpr double most_scheduled_waves = 8;  // past that, SMs even out, and only single blocks stand out
constexpr double least_unevenness = 1.05;   // the longest block against the mean

// Consecutive blocks of one size.
struct BlockRun {
  double count = 0;
  double work = 0;          // against the mean block's
  double alone_cycles = 0;  // on an idle GPU
};

std::vector<BlockRun> runs_in_order(const LaunchFacts& facts, const BlockMix& mix, const Wave& alone) {
  const Workload& workload = facts.workload;
  std::vector<BlockRun> runs;
  double all_work = 0;
  for (const CountedBlock& block : workload.work_map) {
    const auto distance = [&](const BlockClass& each) {
      return std::fabs(std::log(block.instructions / each.size.instructions));
    };
    const auto number =
        static_cast<std::size_t>(std::ranges::min_element(mix.classes, {}, distance) - mix.classes.begin());
    const BlockClass& timed = mix.classes[number];
    const double size = block.instructions / timed.size.instructions;
    // A block's length follows its longest warp as much as its size. The work map may hold an outlier that
    // was not sampled.
    const double length =
        std::midpoint(size, std::min(1.5 * size, block.longest_warp / timed.size.longest_warp));
    runs.push_back({block.weight, size * timed.size.work(),
                    turnaround_cycles(facts) + length * alone.class_cycles[number]});
    all_work += block.weight * runs.back().work;
  }
  const double lead_left = lead_left_by_drawing(workload);
  for (BlockRun& run : runs) {
    const double dealt = run.work * facts.placement.blocks / all_work;
    run.work = std::lerp(1.0, dealt, lead_left);
    if (lead_left < 1) run.alone_cycles *= run.work / dealt;
  }
  return runs;
}

// Blocks start in order. One that is still running when the rest are done finishes at its own pace.
double last_finish(const std::vector<BlockRun>& runs, const Placement& placement, double slowdown,
                   double full_cycles, double even_cycles) {
  double latest = even_cycles, blocks_before = 0, work_before = 0;
  for (const BlockRun& run : runs) {
    blocks_before += run.count;
    work_before += run.count * run.work;
    const double start = blocks_before <= placement.wave_blocks
                             ? 0
                             : work_before / placement.blocks * (even_cycles - full_cycles);
    latest = std::max(latest, even_cycles + run.alone_cycles - (even_cycles - start) / slowdown);
  }
  return latest;
}

// The SM of each block of the first wave. Groups of SMs take turns, so a small group is filled first.
std::vector<std::size_t> deal_first_wave(const LaunchFacts& facts) {
  const Placement& placement = facts.placement;
  const std::vector<std::uint32_t>& group_sms = facts.gpu.clusters.group_sms;
  const auto sms = static_cast<std::size_t>(placement.sms);
  const double smallest = group_sms.empty() ? 0 : std::ranges::min(group_sms);
  const double pace = group_sms.empty()
                          ? 1
                          : std::pow(smallest * static_cast<double>(group_sms.size()) / placement.sms,
                                     facts.fitted.group_order_exponent);
  std::vector<std::pair<double, std::size_t>> turns;
  for (std::size_t block = 0; static_cast<double>(block) < placement.wave_blocks; ++block) {
    const auto sm = block % sms, round = block / sms;
    turns.emplace_back(static_cast<double>(sm) < smallest ? pace * static_cast<double>(round * sms)
                                                          : static_cast<double>(block),
                       sm);
  }
  std::ranges::sort(turns);
  std::vector<std::size_t> order;
  for (const auto& [turn, sm] : turns) order.push_back(sm);
  return order;
}

// The mean block's demand on the busiest resource of its SM, and of the GPU.
struct Pressure {
  double sm = 0, gpu = 0;
  bool is_scheduler = false;  // that of the SM
};

Pressure pressure_of(const LaunchFacts& facts, const BlockMix& mix) {
  const auto on_gpu = mix.demands.begin() + sm_resources;
  const double scheduler = scheduler_cycles(facts, mix),
               sm = std::max(scheduler, *std::max_element(mix.demands.begin(), on_gpu));
  return {sm, *std::max_element(on_gpu, mix.demands.end()), sm == scheduler};
}

constexpr double cubed(double value) { return value * value * value; }

// A block alone keeps a resource busy a share u of its time. Together the blocks of an SM run slower by the
// 3-norm of 1, their summed shares and the use of the GPU, less what each already costs itself.
double slowdown_together(double shares, double cubed_shares, double gpu_use) {
  return std::cbrt(1 + cubed(shares) - cubed_shares + cubed(gpu_use));
}

// Long blocks among short ones land on SMs as if at random, and the SM that draws the most ends the launch.
// A saturated SM frees its slots slowly, so it draws only a little more than its part.
double crowded_cycles(const std::vector<BlockRun>& runs, const Placement& placement, const Pressure& pressure,
                      double even_cycles) {
  const double longest = std::ranges::max(runs, {}, &BlockRun::alone_cycles).alone_cycles;
  double count = 0, work = 0, cycles = 0;
  for (const BlockRun& run : runs) {
    if (2 * run.alone_cycles < longest) continue;
    count += run.count;
    work += run.count * run.work;
    cycles += run.count * run.alone_cycles;
  }
  const double alone = cycles / count, share = std::min(1.0, pressure.sm * work / cycles);
  const double together =
      count * std::min(1.0, alone / std::max(1.0, even_cycles * (1 - work / placement.blocks)));
  if (together < 2 || 2 * count > placement.blocks) return 0;
  const double mean = together / placement.sms;
  const double most =
      std::min({std::max(std::ceil(1 / share) + 2, std::ceil(mean) + 1), together, placement.blocks_per_sm});
  // A scheduler prefers its oldest warps, so the blocks beyond those that fill it wait, and then run at their
  // own pace.
  const double filling = pressure.is_scheduler ? std::ceil(1 / share) : most;
  const auto slowdown_of = [&](int blocks) {
    const double before = std::floor((blocks - 1) / filling) * filling, last = blocks - before;
    return before * share + slowdown_together(last * share, last * cubed(share), 0);
  };
  // The fullest SM has over k blocks with a chance of 1 - Poisson(at most k) ^ SMs.
  double slowdown = 1, exactly = mean * std::exp(-mean), at_most = std::exp(-mean) + exactly;
  for (int k = 1; k + 1 <= most; ++k, exactly *= mean / k, at_most += exactly) {
    slowdown += (1 - std::pow(at_most, placement.sms)) * (slowdown_of(k + 1) - slowdown_of(k));
  }
  return alone * slowdown;
}

class Schedule {
 public:
  Schedule(const Placement& placement, const Pressure& pressure)
      : sms_(static_cast<std::size_t>(placement.sms)), pressure_(pressure) {}

  double makespan(const std::vector<BlockRun>& runs, const std::vector<std::size_t>& first_wave) {
    double owed = 0.5;
    std::size_t started = 0;
    for (const BlockRun& run : runs) {
      for (owed += run.count; owed >= 1; --owed, ++started)
        start(started < first_wave.size() ? first_wave[started] : finish_one(), run);
    }
    while (!finishes_.empty()) finish_one();
    return now_;
  }

 private:
  struct Running {
    double done_at, rate;  // on the SM's own clock, which keeps a lone block's pace; work a cycle
    bool operator<(const Running& other) const { return done_at > other.done_at; }
  };
  struct Sm {
    std::priority_queue<Running> blocks;
    double clock = 0, updated_at = 0, slowdown = 1, next_finish = -1;
    double rate = 0, cubed_rates = 0;
  };

  void advance(Sm& sm) const {
    sm.clock += (now_ - sm.updated_at) / sm.slowdown;
    sm.updated_at = now_;
  }

  void set_pace(std::size_t index) {
    Sm& sm = sms_[index];
    advance(sm);
    finishes_.erase({sm.next_finish, index});
    if (sm.blocks.empty()) return;
    sm.slowdown = slowdown_together(pressure_.sm * sm.rate, cubed(pressure_.sm) * sm.cubed_rates, gpu_use_);
    sm.next_finish = now_ + (sm.blocks.top().done_at - sm.clock) * sm.slowdown;
    finishes_.emplace(sm.next_finish, index);
  }

  void change_rate(std::size_t index, double rate) {
    sms_[index].rate += rate;
    sms_[index].cubed_rates += cubed(rate);
    all_rate_ += rate;
    if (std::fabs(all_rate_ * pressure_.gpu - gpu_use_) < 0.05 * std::max(gpu_use_, 2.0))
      return set_pace(index);
    gpu_use_ = all_rate_ * pressure_.gpu;
    for (std::size_t each = 0; each < sms_.size(); ++each) set_pace(each);
  }

  void start(std::size_t index, const BlockRun& run) {
    Sm& sm = sms_[index];
    advance(sm);
    sm.blocks.push({sm.clock + run.alone_cycles, run.work / run.alone_cycles});
    change_rate(index, run.work / run.alone_cycles);
  }

  // Returns the SM that it leaves.
  std::size_t finish_one() {
    const auto [time, index] = *finishes_.begin();
    now_ = std::max(now_, time);
    const double rate = sms_[index].blocks.top().rate;
    sms_[index].blocks.pop();
    change_rate(index, -rate);
    return index;
  }

  std::vector<Sm> sms_;
  std::set<std::pair<double, std::size_t>> finishes_;
  Pressure pressure_;
  double now_ = 0, all_rate_ = 0, gpu_use_ = 0;
};

}  // namespace

double cycles_with_uneven_blocks(const LaunchFacts& facts, const BlockMix& mix, const Wave& full,
                                 const Wave& alone, double even_cycles) {
  const Placement& placement = facts.placement;
  const std::vector<BlockRun> runs = runs_in_order(facts, mix, alone);
  if (runs.empty() || std::ranges::max(runs, {}, &BlockRun::work).work < least_unevenness) return even_cycles;
  const double slowdown = std::max(1.0, full.cycles / alone.cycles);
  if (placement.blocks > most_scheduled_waves * placement.wave_blocks) {
    return std::max(last_finish(runs, placement, slowdown, full.cycles, even_cycles),
                    crowded_cycles(runs, placement, pressure_of(facts, mix), even_cycles));
  }
  const std::vector<std::size_t> first_wave = deal_first_wave(facts);
  const auto makespan = [&](const std::vector<BlockRun>& blocks) {
    return Schedule(placement, pressure_of(facts, mix)).makespan(blocks, first_wave);
  };
  // The schedule is coarser than the solved wave, so it gives only what is added to an even launch. That is
  // scaled
  // as the even launch is, but less so the longer it is: a long tail runs on a nearly idle GPU, at its own
  // pace.
  const double uneven = makespan(runs), even = makespan({{placement.blocks, 1, alone.cycles}});
  return even_cycles + (uneven - even) * std::pow(even_cycles / even, std::min(1.0, even / uneven));
}

}  // namespace warpwise::inline model
