// A resident block: its trace, its warps and the barriers that they share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/barriers.hpp"
#include "engine/kernel_model.hpp"
#include "engine/warp.hpp"

namespace warpwise::inline engine {

class Sm;

struct Cluster {
  struct Member {
    Block* block = nullptr;  // null once it has ended
    Sm* sm = nullptr;
  };
  std::vector<Member> members;  // by rank
  CountingBarrier barrier;
  std::uint32_t live_warps = 0;
};

struct Block {
  const KernelModel* kernel = nullptr;
  std::uint32_t kernel_index = 0;
  BlockTrace trace;
  double weight = 1;  // the blocks of the GPU that it stands for while it runs
  std::uint32_t sm = 0;
  std::uint32_t rank = 0;
  std::uint32_t place = 0;  // among the SM's resident blocks
  std::vector<Warp> warps;
  std::uint32_t live_warps = 0;
  Cycle started_at = 0;
  Cycle ends_at = 0;  // of the warps that have exited
  Cycle sent_at = 0;  // the same without the wait for their stores to be acknowledged

  std::vector<CountingBarrier> barriers;    // made on first use
  std::vector<CountingBarrier> warpgroups;  // where each starts a batch of products; likewise
  std::vector<Mbarrier> mbarriers;
  std::shared_ptr<Cluster> cluster;

  // One that was never set up completes with every arrival.
  Mbarrier& mbarrier(std::uint64_t address) {
    address &= (std::uint64_t{1} << shared_offset_bits) - 1;
    const auto found = std::ranges::find(mbarriers, address, &Mbarrier::address);
    if (found != mbarriers.end()) return *found;
    const auto set_up = trace.mbarrier_counts.find(address);
    const std::int64_t count = set_up != trace.mbarrier_counts.end() ? set_up->second : 1;
    return mbarriers.emplace_back(Mbarrier{address, count, count});
  }
};

}  // namespace warpwise::inline engine
