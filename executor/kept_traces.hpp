// The traces of blocks that have been run. The sample and the model ask for the same blocks several times.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "executor/block_state.hpp"
#include "ir/trace.hpp"

namespace warpwise::inline executor {

// For any number of threads.
class KeptTraces {
 public:
  [[nodiscard]] std::optional<BlockTrace> find(std::uint64_t block, Skipping skipping);
  // Drops all the earlier ones if they take too much memory.
  void keep(std::span<const BlockTrace> traces, Skipping skipping);

 private:
  std::mutex mutex_;
  std::map<std::pair<std::uint64_t, Skipping>, BlockTrace> traces_;
  std::size_t bytes_ = 0;
};

}  // namespace warpwise::inline executor
