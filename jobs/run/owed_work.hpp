// Values on demand. Launches, copies and fills wait here, and are done only when something needs what they
// write.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "jobs/run/heap.hpp"

namespace warpwise::inline jobs::standin {

using Blocks = std::vector<HeapBlock*>;

// The warp instructions that exact execution may still spend, in all of a program's processes.
struct Budget {
  std::uint64_t total = 0, left = 0;
  std::uint64_t left_for_asserts = total_for_asserts();  // apart from `left`

  [[nodiscard]] std::uint64_t total_for_asserts() const { return total / 250; }
};

struct Task {
  Blocks reads, writes;
  bool overwrites = false;  // all that it writes, so that earlier writes are lost
  std::function<void()> run;
  std::uint64_t held_bytes = 0;  // of data that it keeps
  std::string why_forgets;       // if it only makes what it writes unknown

  // A launch has these too.
  std::string name;
  std::function<double()> cost;      // an estimate, in warp instructions
  std::string key;                   // equal for launches that do the same to the same inputs; may be empty
  std::optional<double> rough_cost;  // where `cost` takes long to find
  std::function<void(HeapBlock*)> do_without;  // has it take an input as unknown
  std::function<bool(const Blocks&)> ignores;  // whether it is sure to touch none of these inputs

  // Kept by OwedWork.
  std::uint64_t number = 0;
  bool is_due = false;
};

// Marks all of the blocks as unknown, for a reason that is given as a clause.
void forget(const Blocks& blocks, const std::string& why);

// A task that does only that.
Task forgetting(const Blocks& blocks, std::string why);

// Whether it is unknown as a whole, or will be once the owed work is done.
bool is_lost(const HeapBlock* block);

class OwedWork {
 public:
  explicit OwedWork(Budget& budget) : budget_(budget) {}

  // A task is done at once if it touches memory that the host can see, since the host need not ask before it
  // looks, or if it is no launch and nothing stands before it.
  void add(Task task, bool at_once = false);

  // Brings the blocks up to date. Where that would pass the budget, they become unknown.
  void settle(const Blocks& blocks);

  // Whether that would take only a small share of the budget.
  bool is_cheap_to_settle(HeapBlock* block);

  // Drops the work whose results nothing can read any more.
  void drop_dead_work();

  // Gives a new version to each block that the host has written to since it was last looked at.
  void notice_host_writes(const Blocks& blocks);

 private:
  using Tasks = std::list<Task>;

  using Plan = std::vector<Tasks::iterator>;  // in the order of the tasks

  bool repeats_itself(const Task& task);
  [[nodiscard]] bool is_trifling(const Task& task) const;
  Plan find_needed(const Blocks& read, std::uint64_t oldest);
  void give_up(Tasks::iterator task, const std::string& why);
  bool give_up_hopeless(const Plan& plan);
  bool give_up_dearest(const Plan& plan, bool roughly);
  Task take(Tasks::iterator task);

  Budget& budget_;
  Tasks owed_;
  std::uint64_t last_version_ = 0, last_number_ = 0, held_bytes_ = 0;
  std::map<std::string, std::vector<std::uint64_t>> versions_after_;  // of a launch's blocks, by its key
};

}  // namespace warpwise::inline jobs::standin
