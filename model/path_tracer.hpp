// What the parts of a block's critical path share: its warps, its sync points and the queues of its SM.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include "model/block_path.hpp"
#include "model/path_state.hpp"
#include "model/scheduler_queues.hpp"

namespace warpwise::inline model::path {

class PathTracer {
 public:
  PathTracer(const LaunchFacts& facts, const BlockCost& block, const Load& load,
             std::vector<double>* charges);

  BlockPath trace();

 private:
  // block_path.cpp
  [[nodiscard]] double gain_as_warps_end() const;
  void advance(std::uint32_t index);
  std::uint32_t issue(WarpPath& warp);
  [[nodiscard]] double pipe_overlap_cycles(const Segment& segment, Resource resource) const;
  void enter_run(WarpPath& warp);
  void next_segment(WarpPath& warp);

  // path_requests.cpp
  double use_memory_system(const RequestCost& cost, double sent);
  double data_ready(WarpPath& warp, const RequestCost& cost, double sent);
  void request(WarpPath& warp, std::size_t event, double issued);

  // path_actions.cpp
  void act(WarpPath& warp, double issued);
  void start_tensor_work(WarpPath& warp, const Event& event, double issued);
  [[nodiscard]] double wake_cycle(double now, std::uint32_t asked_ns) const;
  std::ptrdiff_t fencing_warps();
  double fence_end(WarpPath& warp, double issued);
  std::uint32_t synchronise(WarpPath& warp, std::size_t event, double issued);

  // path_barriers.cpp
  static void arrive(SyncPoint& sync_point, WarpPath& warp, double time);
  [[nodiscard]] double straggler_cycles(const Draws& draws) const;
  void arrive_at(std::uint32_t number, WarpPath& warp, double time);
  void open(SyncPoint& sync_point);
  bool open_stuck_sync_point();
  void pass_sync_point(WarpPath& warp, const SyncPoint& sync_point);

  void charge(const WarpPath& warp, std::uint32_t instruction, double cycles) {
    if (charges_ != nullptr) (*charges_)[instruction] += cycles * warp.weights[warp.run];
  }

  void count_phase(WarpPath& warp, double waited_cycles) const {
    warp.phases += std::min(1.0, waited_cycles / timing_.l2.latency_cycles);
  }

  void wait_until(WarpPath& warp, double time, std::uint32_t instruction) {
    if (time <= warp.now.at) return;
    charge(warp, instruction, time - warp.now.at);
    count_phase(warp, time - warp.now.at);
    warp.now.at = time;
    if (warp.in_flight.chance > 0) warp.exposed = std::exchange(warp.in_flight, {});
  }

  // Returns when the resource has served a demand that comes at `time`.
  double serve(Resource resource, double& free_at, double time, double cycles) {
    if (cycles <= 0) return time;
    note_use(resource, time);
    return last_use_[resource] = free_at = std::max(free_at, time) + cycles * load_.slowdown[resource];
  }

  double serve(Resource resource, double time, double cycles) {
    return serve(resource, sm_free_[resource], time, cycles);
  }

  void note_use(Resource resource, double time) {
    first_use_[resource] = std::min(first_use_[resource], time);
    last_use_[resource] = std::max(last_use_[resource], time);
  }

  [[nodiscard]] std::size_t number_of(const WarpPath& warp) const {
    return static_cast<std::size_t>(&warp - warps_.data());
  }

  static std::uint32_t last_instruction(const WarpPath& warp) {
    return warp.segment->first + warp.segment->count - 1;
  }

  static void set_tokens(WarpPath& warp, double written, double read) {
    const auto hold = [&](std::uint32_t token, double until) {
      if (until > warp.tokens[token].free_at) warp.tokens[token] = {until, last_instruction(warp)};
    };
    for (const std::uint32_t token : warp.segment->writes) hold(token, written);
    for (const std::uint32_t token : warp.segment->read_tokens) hold(token, read + operand_read_cycles);
  }

  static constexpr double operand_read_cycles = 6;

  const BlockCost& block_;
  const LaunchFacts& facts_;
  const Timing& timing_;
  const Load& load_;
  std::vector<double>* charges_;
  std::vector<double> scheduler_free_;
  SchedulerQueues queues_;
  double l2_scale_ = 0, dram_scale_ = 0;  // from a request's weight to its part of the block's demand
  Demands sm_free_{}, first_use_{}, last_use_{};
  std::vector<WarpPath> warps_;
  std::vector<SyncPoint> sync_points_;
  SyncPoint end_;
  std::optional<ColdCaches> cold_;
  double load_cycles_ = 0;
  std::ptrdiff_t fencing_warps_ = 0;  // counted at the first fence
  double misses_done_ = 0;            // when the last load that waited for a line has its data
  std::vector<double> fills_;         // when each arrives; negative until it is asked for
  using ReadyWarp = std::pair<double, std::uint32_t>;
  std::priority_queue<ReadyWarp, std::vector<ReadyWarp>, std::greater<>> ready_;
};

}  // namespace warpwise::inline model::path
