#include "jobs/run/owed_work.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "support/hash.hpp"

namespace warpwise::inline jobs::standin {
namespace {

// Past this much uploaded data in waiting, it is cheaper to do the work than to keep it.
constexpr std::uint64_t most_held_bytes = std::uint64_t{512} << 20;
// A launch with less than this share of the budget is run even though an input is unknown: it may not need
// it.
constexpr double trifling_share = 4e-5;
constexpr double rough_margin = 2;  // by which a rough cost may be too high

bool is_awaited(const HeapBlock* block) { return block->owed_writes > 0; }
bool is_in_use(const HeapBlock* block) { return block->owed_reads + block->owed_writes > 0; }
double rough_cost_of(const Task& task) { return task.rough_cost ? *task.rough_cost : task.cost(); }

bool shares_block(const Blocks& blocks, const std::set<const HeapBlock*>& others) {
  return std::ranges::any_of(blocks, [&](const HeapBlock* block) { return others.contains(block); });
}

std::vector<std::uint64_t> versions_of(const Task& task) {
  std::vector<std::uint64_t> versions;
  for (const Blocks* blocks : {&task.reads, &task.writes}) {
    for (const HeapBlock* block : *blocks) versions.push_back(block->version);
  }
  return versions;
}

std::string hash_of_contents(const HeapBlock& block) {
  return content_hash({reinterpret_cast<const char*>(block.buffer->bytes().data()), block.range.bytes});
}

// A tensor's padding stays known, so its first byte speaks for it.
bool is_wholly_unknown(const HeapBlock* block) {
  return block->buffer->state() == DeviceBuffer::State::Unknown ||
         (block->is_tensor && block->buffer->first_unknown(0, 1));
}

}  // namespace

bool is_lost(const HeapBlock* block) {
  return block->owed_writes > 0 ? !block->why_will_be_unknown.empty() : is_wholly_unknown(block);
}

void forget(const Blocks& blocks, const std::string& why) {
  for (HeapBlock* const block : blocks) {
    block->buffer->set_unknown(0, block->buffer->bytes().size());
    block->why_unknown = why;
    block->has_guess = false;
  }
}

Task forgetting(const Blocks& blocks, std::string why) {
  return {.writes = blocks,
          .overwrites = true,
          .run = [blocks, why] { forget(blocks, why); },
          .why_forgets = why};
}

void OwedWork::notice_host_writes(const Blocks& blocks) {
  for (HeapBlock* const block : blocks) {
    if (!block->is_host_visible()) continue;
    if (std::string hash = hash_of_contents(*block); hash != block->host_hash) {
      block->host_hash = std::move(hash);
      block->version = ++last_version_;
    }
  }
}

// A benchmark's loop: a launch that reads nothing that it writes, and finds everything as it left it.
bool OwedWork::repeats_itself(const Task& task) {
  const auto earlier = versions_after_.find(task.key);
  return earlier != versions_after_.end() && earlier->second == versions_of(task);
}

bool OwedWork::is_trifling(const Task& task) const {
  return !task.cost || rough_cost_of(task) <= trifling_share * static_cast<double>(budget_.total);
}

void OwedWork::add(Task task, bool at_once) {
  if (const auto lost = std::ranges::find_if(task.reads, is_lost);
      lost != task.reads.end() && !at_once && !is_trifling(task))
    task = forgetting(task.writes,
                      (*lost)->owed_writes > 0 ? (*lost)->why_will_be_unknown : (*lost)->why_unknown);
  if (!task.why_forgets.empty() && task.writes.size() > 1) {
    for (HeapBlock* const block : task.writes) add(forgetting({block}, task.why_forgets), at_once);
    return;
  }
  const bool may_repeat =
      !task.key.empty() && !shares_block(task.reads, {task.writes.begin(), task.writes.end()});
  if (may_repeat) {
    notice_host_writes(task.reads);
    notice_host_writes(task.writes);
    if (repeats_itself(task)) return;
  }
  for (HeapBlock* const block : task.writes) block->version = ++last_version_;
  if (may_repeat) versions_after_[task.key] = versions_of(task);

  task.is_due = at_once || std::ranges::any_of(task.reads, &HeapBlock::is_host_visible) ||
                std::ranges::any_of(task.writes, &HeapBlock::is_host_visible) ||
                (!task.cost && std::ranges::none_of(task.reads, is_awaited) &&
                 std::ranges::none_of(task.writes, is_in_use));
  task.number = ++last_number_;
  for (const Blocks* const blocks : {&task.reads, &task.writes}) {
    for (HeapBlock* const block : *blocks) {
      if (!is_in_use(block)) block->oldest_task = task.number;
      ++(blocks == &task.reads ? block->owed_reads : block->owed_writes);
    }
  }
  for (HeapBlock* const block : task.writes) block->why_will_be_unknown = task.why_forgets;
  held_bytes_ += task.held_bytes;
  const Task& added = owed_.emplace_back(std::move(task));
  if (added.is_due) {
    const Blocks written = added.writes;
    settle({});
    for (HeapBlock* const block : written) {
      if (block->is_host_visible()) block->host_hash = may_repeat ? hash_of_contents(*block) : "";
    }
  }
  while (held_bytes_ > most_held_bytes)
    settle(Blocks(std::ranges::find_if(owed_, [](const Task& each) { return each.held_bytes > 0; })->writes));
}

Task OwedWork::take(Tasks::iterator task) {
  for (HeapBlock* const block : task->reads) --block->owed_reads;
  for (HeapBlock* const block : task->writes) --block->owed_writes;
  held_bytes_ -= task->held_bytes;
  Task taken = std::move(*task);
  owed_.erase(task);
  return taken;
}

// Each block is forgotten by a task of its own. One task would tie the blocks, and the work on each,
// together.
void OwedWork::give_up(Tasks::iterator task, const std::string& why) {
  for (HeapBlock* const block : task->reads) --block->owed_reads;
  const Task old = std::exchange(*task, forgetting({}, why));
  task->number = old.number;
  for (HeapBlock* const block : old.writes) {
    if (block->owed_writes == 1) block->why_will_be_unknown = why;
    Task& part = *owed_.insert(task, forgetting({block}, why));
    part.number = old.number;
    part.is_due = old.is_due;
  }
}

void OwedWork::drop_dead_work() { find_needed({}, 0); }

// The tasks that are due or write what is to be read, and those that must come before them. On the way, it
// drops those whose results are overwritten, or replaced, before anything reads them. It looks back at least
// to the task of the number `oldest`.
OwedWork::Plan OwedWork::find_needed(const Blocks& read, std::uint64_t oldest) {
  Plan needed;
  std::set<const HeapBlock*> later_reads, later_writes;
  std::unordered_map<const HeapBlock*, bool> next_is_overwrite;
  const auto need = [&](const Blocks& reads, const Blocks& writes) {
    for (const HeapBlock* const block : reads) {
      if (later_reads.insert(block).second && is_awaited(block))
        oldest = std::min(oldest, block->oldest_task);
      next_is_overwrite[block] = false;
    }
    for (const HeapBlock* const block : writes) {
      if (later_writes.insert(block).second) oldest = std::min(oldest, block->oldest_task);
    }
  };
  const auto is_dead = [&](const HeapBlock* block) {
    const auto next = next_is_overwrite.find(block);
    return next != next_is_overwrite.end() ? next->second : block->is_replaced;
  };
  need(read, {});
  for (auto after = owed_.end(); after != owed_.begin() && std::prev(after)->number >= oldest;) {
    const auto task = std::prev(after);
    if (!task->is_due && std::ranges::all_of(task->writes, is_dead)) {
      take(task);
      continue;
    }
    after = task;
    for (const HeapBlock* const block : task->overwrites ? task->writes : Blocks())
      next_is_overwrite[block] = true;
    for (const HeapBlock* const block : task->reads) next_is_overwrite[block] = false;
    if (task->is_due || shares_block(task->writes, later_reads) || shares_block(task->writes, later_writes) ||
        shares_block(task->reads, later_writes)) {
      need(task->reads, task->writes);
      needed.push_back(task);
    }
  }
  std::ranges::reverse(needed);
  return needed;
}

// Gives up the tasks that would meet an unknown input, so that no work goes into their other inputs. A
// trifling launch still runs, without the tensors that would need dear work first: it may not really read
// them.
bool OwedWork::give_up_hopeless(const Plan& plan) {
  struct Outlook {
    std::string why_unknown;
    bool is_dear = false;
  };
  std::unordered_map<const HeapBlock*, Outlook> outlooks;
  bool has_given_up = false;
  for (const auto task : plan) {
    Outlook outlook{task->why_forgets, !is_trifling(*task)};
    bool has_dear_tensor = false;
    Blocks dear;
    for (HeapBlock* const block : task->reads) {
      const Outlook& input =
          outlooks.try_emplace(block, Outlook{is_wholly_unknown(block) ? block->why_unknown : ""})
              .first->second;
      if (outlook.why_unknown.empty()) outlook.why_unknown = input.why_unknown;
      has_dear_tensor = has_dear_tensor || (input.is_dear && block->is_tensor);
      if (input.is_dear) dear.push_back(block);
    }
    if (has_dear_tensor && task->do_without &&
        (outlook.why_unknown.empty() ? task->ignores(dear) : !outlook.is_dear)) {
      has_dear_tensor = false;
      for (HeapBlock* const block : dear) {
        if (std::ranges::count(task->writes, block) > 0) {
          has_dear_tensor = true;
          continue;
        }
        task->do_without(block);
        std::erase(task->reads, block);
        --block->owed_reads;
        has_given_up = true;
      }
    }
    outlook.is_dear = outlook.is_dear || has_dear_tensor;
    const Blocks writes = task->writes;
    if (task->cost && outlook.is_dear && !outlook.why_unknown.empty()) {
      give_up(task, outlook.why_unknown);
      has_given_up = true;
      outlook.is_dear = false;
    }
    for (const HeapBlock* const block : writes)
      outlooks[block] = block->is_tensor || !task->why_forgets.empty() ? outlook : Outlook();
  }
  return has_given_up;
}

// Gives up the kernel that costs most, in all its launches, unless all fit the budget. So no time goes into
// the first steps of a simulation whose last step is out of reach.
bool OwedWork::give_up_dearest(const Plan& plan, bool roughly) {
  std::map<std::string, double> costs;
  double total = 0;
  for (const auto task : plan) {
    if (!task->cost) continue;
    const double cost = roughly ? rough_cost_of(*task) : task->cost();
    costs[task->name] += cost;
    total += cost;
  }
  if (total <= static_cast<double>(budget_.left) * (roughly ? rough_margin : 1)) return false;
  const auto& [name, cost] =
      *std::ranges::max_element(costs, {}, [](const auto& entry) { return entry.second; });
  const std::string why = fmt::format(
      "{} needs about {:.2g} warp instructions, and {:.2g} of the budget of {:.2g} were left (--budget)",
      name, cost, static_cast<double>(budget_.left), static_cast<double>(budget_.total));
  for (const auto task : plan) {
    if (task->cost && task->name == name) give_up(task, why);
  }
  return true;
}

bool OwedWork::is_cheap_to_settle(HeapBlock* block) {
  constexpr double cheap_share = 8e-4;
  double total = 0;
  for (const auto task : find_needed({block}, last_number_)) total += task->cost ? rough_cost_of(*task) : 0;
  return total <= cheap_share * static_cast<double>(budget_.total);
}

void OwedWork::settle(const Blocks& blocks) {
  Plan plan;
  do {
    plan = find_needed(blocks, last_number_);
  } while (give_up_hopeless(plan) || give_up_dearest(plan, true) || give_up_dearest(plan, false));
  for (const auto place : plan) {
    const Task task = take(place);
    const auto unknown = std::ranges::find_if(task.reads, is_wholly_unknown);
    if (task.cost && unknown != task.reads.end() &&
        task.cost() > trifling_share * static_cast<double>(budget_.total)) {
      forget(task.writes, std::string((*unknown)->why_unknown));
    } else {
      task.run();
    }
  }
}

}  // namespace warpwise::inline jobs::standin
