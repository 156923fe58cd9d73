// Decides for which launches the program's memory is read, and cuts it down to what steers.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "jobs/program/payload.hpp"
#include "jobs/program/workers.hpp"
#include "jobs/record/early_code.hpp"
#include "jobs/record/recorded_code.hpp"
#include "jobs/record/snapshot.hpp"

namespace warpwise::inline jobs {

struct KeptLaunch {
  std::shared_future<SharedLaunch> launch;
  std::uint64_t quiet_launches = 0;  // of this kernel, that need no snapshot
};

class DataKeeper {
 public:
  // The code is run as on that GPU.
  DataKeeper(const Gpu& gpu, const EarlyCode& early_code)
      : early_code_(early_code), kernels_(gpu), filter_(kernels_) {}
  ~DataKeeper();

  // While the program waits, which it also does while too many snapshots are held.
  // `images` are all that exist, for handles that the kernel finds in memory.
  KeptLaunch keep(KernelLaunch launch, std::shared_ptr<const RecordedImages> images, const ReadMemory& read);
  // For a launch that had no snapshot: with the data of the latest that is like it.
  std::shared_future<SharedLaunch> borrow(const SharedLaunch& launch);

  // Why data was not kept, as sentences. Call it when all launches are ready.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  struct Pending {
    KernelLaunch launch;
    std::shared_ptr<const RecordedImages> images;
    std::uint64_t number = 0;  // among the kernel's snapshots, from 1
    bool is_dense = false;     // taken before the gaps began to double
    std::promise<SharedLaunch> cut;
  };
  struct History {
    std::uint64_t launches = 0, snapshots = 0;
    std::map<std::vector<std::uint8_t>, std::shared_future<SharedLaunch>> by_parameters;
    std::shared_future<SharedLaunch> latest;
    std::map<SharedLaunch, std::shared_future<SharedLaunch>> borrowers;  // since the latest snapshot
    // What the workers have found.
    std::mutex mutex;
    std::deque<Pending> pending;
    std::size_t running = 0;
    bool needs_no_data = false;
    std::uint64_t barren = 0;    // snapshots in a row of which nothing was kept
    std::set<std::string> kept;  // keys
    std::uint64_t kept_bytes = 0;
    std::set<std::size_t> steering;  // offsets of parameters
    std::string failure;
  };

  void start_pending(History& history);
  void finish(Pending snapshot, History& history);
  SharedLaunch cut_down(const KernelLaunch& launch, const RecordedImages& images, History& history);
  const std::vector<std::string>& variables_of(const Blob& code);

  const EarlyCode& early_code_;
  ProgramKernels kernels_;
  PayloadFilter filter_;
  SnapshotBudget budget_;
  std::map<std::string, History> histories_;                   // by code and symbol
  std::map<std::string, std::vector<std::string>> variables_;  // by code
  std::mutex holding_;
  std::condition_variable released_;
  std::uint64_t held_bytes_ = 0;  // of snapshots
  Workers workers_;               // last, so that they stop before what they use goes
};

}  // namespace warpwise::inline jobs
