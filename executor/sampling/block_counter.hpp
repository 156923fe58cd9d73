// Counts a block's instructions cheaply: it computes only what can reach a branch, and no addresses.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "executor/executor.hpp"

namespace warpwise::inline executor {

struct BlockWork {
  double instructions = 0;  // of the whole block
  double longest_warp = 0;
  std::vector<float>
      site_trips;  // parallel to WorkSites::by_block: a loop's most trips, or 1 for code that ran
};

class BlockCounter {
 public:
  explicit BlockCounter(const Executor& full);

  // Runs one warp in `thinning`, a different one each time, and scales up what it finds.
  BlockWork visit(std::uint64_t block, std::uint32_t thinning = 1);
  // An earlier count of all warps, of this block or of one that must take the same path.
  [[nodiscard]] std::optional<BlockWork> recall(std::uint64_t block) const;

  // The block that is sampled in place of this one. In a pair, the even block's trace has the products of
  // both.
  [[nodiscard]] std::uint64_t timed_block(std::uint64_t block) const;
  // Whether the block's place along an axis can change its path.
  [[nodiscard]] bool steers(std::size_t axis) const { return steers_[axis]; }
  // The largest `thinning` that makes sense: 1 where warps need each other, or all take one path.
  [[nodiscard]] std::uint32_t most_thinning() const;
  [[nodiscard]] double effort() const { return effort_; }
  [[nodiscard]] double visit_effort() const { return effort_ / std::max(1.0, visited_); }  // of a whole block
  // Whether unknown data has decided a branch, or any in a loop, in the visits so far.
  [[nodiscard]] bool guessed_at(std::uint32_t instruction) const { return guessed_.contains(instruction); }
  [[nodiscard]] bool guessed_in(std::uint32_t loop) const;
  [[nodiscard]] const std::optional<Suspect>& suspect() const { return suspect_; }
  [[nodiscard]] const std::set<Assumption>& unseen() const { return unseen_; }
  [[nodiscard]] const Executor& executor() const { return executor_; }

 private:
  [[nodiscard]] std::uint64_t path_key(std::uint64_t block) const;

  Executor executor_;
  const Executor& runner_;  // that one, or the full one if it costs little more
  std::array<bool, 3> steers_{};
  bool warps_differ_ = false, in_pairs_ = false;
  std::unordered_map<std::uint64_t, BlockWork> reports_;  // by path_key
  std::uint32_t turn_ = 0;
  double effort_ = 0, visited_ = 0;
  std::set<std::uint32_t> guessed_;
  std::set<Assumption> unseen_;
  std::optional<Suspect> suspect_;
};

}  // namespace warpwise::inline executor
