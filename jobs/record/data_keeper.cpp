#include "jobs/record/data_keeper.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "frontends/binaries/elf.hpp"
#include "jobs/program/index_data.hpp"
#include "support/error.hpp"

namespace warpwise::inline jobs {
namespace {

// After so many snapshots of a kernel, the gaps between them grow with its launches.
constexpr std::uint64_t unspaced_snapshots = 32, launches_a_gap = 8;
// They double instead once so many in a row had nothing worth keeping, or so much was kept.
constexpr std::uint64_t most_barren_snapshots = 4, most_kept_bytes = 32 << 20;
constexpr std::uint64_t most_held_snapshot_bytes = 1 << 30;

std::uint64_t snapshot_bytes(const KernelLaunch& launch) {
  std::uint64_t bytes = 0;
  for (const KnownData& data : launch.data) bytes += data.contents.bytes;
  for (const auto& [symbol, contents] : launch.variables) bytes += contents.bytes;
  return bytes;
}

bool accesses_images(const Program& program) {
  return std::ranges::any_of(program.instructions,
                             [](const Instruction& each) { return each.image != ImageAccess::No; });
}

// A handle steers, so the kernel's data holds those that it reads from memory, or at least their lower words.
void add_held_images(KernelLaunch& launch, const RecordedImages& images) {
  const auto search = [&](const Blob& held) {
    add_images_in(text_of(held.load()), sizeof(std::uint32_t), images, launch);
  };
  for (const KnownData& data : launch.data) search(data.contents);
  for (const auto& [symbol, contents] : launch.variables) search(contents);
}

}  // namespace

// No worker may start another task while they are being stopped.
DataKeeper::~DataKeeper() {
  for (auto& [kernel, history] : histories_) {
    const std::scoped_lock lock(history.mutex);
    history.pending.clear();
  }
}

const std::vector<std::string>& DataKeeper::variables_of(const Blob& code) {
  const auto [known, is_new] = variables_.try_emplace(code.key);
  if (!is_new) return known->second;
  try {
    for (const CubinVariable& variable : read_cubin(text_of(code.load()), "the program's code").variables) {
      if (variable.space != Space::Shared && !is_compilers_variable(variable.symbol, variable.bytes))
        known->second.push_back(variable.symbol);
    }
  } catch (const InputError&) {
    known->second.clear();  // cut_down will give the cause
  }
  return known->second;
}

SharedLaunch DataKeeper::cut_down(const KernelLaunch& launch, const RecordedImages& images,
                                  History& history) {
  KernelLaunch cut = without_data(launch);
  std::string failure;
  bool needs_data = false;
  early_code_.wait_for(launch);
  try {
    needs_data = filter_.may_keep_data(launch);
    cut = filter_.without_payload(launch);
    if (!images.empty() && accesses_images(*kernels_.kernel_for(launch).program))
      add_held_images(cut, images);
  } catch (const InputError& error) {
    failure = error.what();
  }
  const std::scoped_lock lock(history.mutex);
  history.needs_no_data = !needs_data;
  history.barren = snapshot_bytes(cut) == 0 ? history.barren + 1 : 0;
  if (!failure.empty()) history.failure = failure;
  for (const KnownData& data : cut.data) {
    if (const auto pointer = pointer_to(cut, data.address)) history.steering.insert(pointer->offset);
    if (history.kept.insert(data.contents.key).second) history.kept_bytes += data.contents.bytes;
  }
  return std::make_shared<const KernelLaunch>(std::move(cut));
}

// Until a kernel has had data worth keeping, it has one worker. Its other snapshots would only wait for the
// same disassembly, or find nothing again. The caller holds the history's mutex.
void DataKeeper::start_pending(History& history) {
  for (; !history.pending.empty() && (history.running == 0 || !history.kept.empty());
       history.pending.pop_front()) {
    ++history.running;
    workers_.submit([this, &history, snapshot = std::move(history.pending.front())]() mutable {
      finish(std::move(snapshot), history);
    });
  }
}

void DataKeeper::finish(Pending snapshot, History& history) {
  std::unique_lock lock(history.mutex);
  // It would not have been taken, had the earlier ones been cut down in time.
  const bool is_spare =
      history.barren >= most_barren_snapshots && snapshot.is_dense && !std::has_single_bit(snapshot.number);
  lock.unlock();
  try {
    snapshot.cut.set_value(is_spare ? std::make_shared<const KernelLaunch>(without_data(snapshot.launch))
                                    : cut_down(snapshot.launch, *snapshot.images, history));
  } catch (...) {
    snapshot.cut.set_exception(std::current_exception());
  }
  const std::uint64_t bytes = snapshot_bytes(std::exchange(snapshot.launch, {}));
  lock.lock();
  --history.running;
  start_pending(history);
  const std::scoped_lock holding(holding_);
  held_bytes_ -= bytes;
  released_.notify_one();
}

KeptLaunch DataKeeper::keep(KernelLaunch launch, std::shared_ptr<const RecordedImages> images,
                            const ReadMemory& read) {
  History& history = histories_[launch.code.key + launch.symbol];
  std::unique_lock lock(history.mutex);
  if (history.needs_no_data) return {.quiet_launches = UINT64_MAX};
  const std::set<std::size_t> steering = history.steering;
  const bool has_enough = history.barren >= most_barren_snapshots || history.kept_bytes > most_kept_bytes;
  lock.unlock();
  take_snapshot(launch, variables_of(launch.code), steering, read, budget_);
  ++history.launches;
  KeptLaunch kept;
  if (++history.snapshots >= unspaced_snapshots) kept.quiet_launches = history.launches / launches_a_gap;
  if (has_enough || (!steering.empty() && !budget_.has_time())) kept.quiet_launches = history.launches;
  history.borrowers.clear();
  std::unique_lock holding(holding_);
  released_.wait(holding, [&] { return held_bytes_ <= most_held_snapshot_bytes; });
  held_bytes_ += snapshot_bytes(launch);
  holding.unlock();
  Pending snapshot{std::move(launch), std::move(images), history.snapshots, !has_enough};
  kept.launch = history.by_parameters[snapshot.launch.parameters] = history.latest =
      snapshot.cut.get_future();
  lock.lock();
  history.pending.push_back(std::move(snapshot));
  start_pending(history);
  return kept;
}

std::shared_future<SharedLaunch> DataKeeper::borrow(const SharedLaunch& launch) {
  History& history = histories_[launch->code.key + launch->symbol];
  ++history.launches;
  const std::scoped_lock lock(history.mutex);
  if (history.needs_no_data || !history.latest.valid()) return {};
  std::shared_future<SharedLaunch>& borrower = history.borrowers[launch];
  if (borrower.valid()) return borrower;
  const auto alike = history.by_parameters.find(launch->parameters);
  const std::shared_future<SharedLaunch> lender =
      alike != history.by_parameters.end() ? alike->second : history.latest;
  return borrower = std::async(std::launch::deferred, [launch, lender] {
           const KernelLaunch& earlier = *lender.get();
           if (snapshot_bytes(earlier) == 0) return launch;
           KernelLaunch borrowed = *launch;
           borrowed.variables = earlier.variables;
           borrowed.data_is_borrowed = true;
           for (const Image& image : earlier.images) {
             if (std::ranges::count(launch->images, image.handle, &Image::handle) == 0)
               borrowed.images.push_back(image);
           }
           if (earlier.parameters == launch->parameters) borrowed.allocations = earlier.allocations;
           for (const KnownData& data : earlier.data) {
             const auto holds = [&](const AddressRange& range) { return range.holds(data.address); };
             if (std::ranges::any_of(borrowed.allocations, holds)) borrowed.data.push_back(data);
           }
           return std::make_shared<const KernelLaunch>(std::move(borrowed));
         });
}

std::vector<std::string> DataKeeper::notes() const {
  std::size_t failed = 0;
  std::string example;
  for (const auto& [kernel, history] : histories_) {
    if (!history.failure.empty() && failed++ == 0) example = history.failure;
  }
  if (failed == 0) return {};
  return {
      fmt::format("The recording lacks the data of launches that could not be followed, in {} of its "
                  "kernels. One cause: {}.",
                  failed, example)};
}

}  // namespace warpwise::inline jobs
