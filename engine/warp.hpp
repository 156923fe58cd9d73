// The state of a resident warp: its place in its trace, its scoreboards, and what it waits for.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/decode.hpp"
#include "engine/queues.hpp"
#include "engine/store_window.hpp"
#include "ir/trace_cursor.hpp"

namespace warpwise::inline engine {

struct Block;
class SubPartition;

// Asynchronous operations, which are committed in groups and waited for oldest first.
class AsyncGroups {
 public:
  void add(Cycle done) { latest_ = std::max(latest_, done); }
  void commit() {
    if (committed_.size() == most_pending) committed_.erase(committed_.begin());
    committed_.push_back(latest_);
  }
  // When at most `pending` groups are left.
  [[nodiscard]] Cycle wait(std::size_t pending) const {
    return committed_.size() > pending ? committed_[committed_.size() - 1 - pending] : 0;
  }
  [[nodiscard]] Cycle all_done_at() const { return latest_; }

 private:
  static constexpr std::size_t most_pending = 64;  // the width of the hardware's counters
  std::vector<Cycle> committed_;
  Cycle latest_ = 0;
};

// Until when something keeps a warp from issuing, and why.
struct Hold {
  Cycle until = 0;
  Stall reason = Stall::Wait;

  void extend(Cycle time, Stall why) {
    if (time > until) *this = {time, why};
  }
};

struct Warp {
  Warp(const Program& program, const DecodedProgram& decoded, const WarpTrace& trace)
      : cursor(program, trace), code(&decoded), scoreboards(decoded.scoreboard_count) {}

  // Moves past instructions that cost nothing, and works out when the next one's operands are ready.
  // False at the end of the trace.
  bool fetch();

  Cycle ready_at = 0;  // never: it waits for other warps
  IssuePort issue_port = 0;
  const DecodedInstruction* next = nullptr;
  Event event;  // of `next`, if it has one
  Hold held;    // by the previous instruction
  Hold operands;
  Cycle issue_end = 0;  // of the previous instruction

  TraceCursor cursor;
  const DecodedProgram* code;
  std::vector<Hold> scoreboards;
  Block* block = nullptr;
  SubPartition* partition = nullptr;
  std::uint32_t index = 0;      // in its block
  Cycle memory_sent_at = 0;     // its last memory instruction has left the SM
  Cycle stores_drained_at = 0;  // its stores no longer keep its block from ending
  Cycle stores_done_at = 0;     // they are visible to the GPU
  std::uint64_t cluster_phase = 0;
  bool in_matrix_batch = false;  // it has issued a wgmma that is not committed yet
  AsyncGroups copies, bulk_stores, matrix_groups;
  StoreWindow last_stores;
};

}  // namespace warpwise::inline engine
