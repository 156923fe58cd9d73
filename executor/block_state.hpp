// What the warps of one executing block share.
#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "executor/contents.hpp"
#include "executor/loops/forecast.hpp"
#include "executor/phases.hpp"
#include "executor/plan.hpp"
#include "executor/request_shapes.hpp"
#include "ir/launch.hpp"

namespace warpwise::inline executor {

struct BlockState;

// The blocks that are run together: a whole cluster if they signal each other's mbarriers, and otherwise one.
struct ClusterState {
  std::vector<BlockState*> blocks;
  Phases phases;
  std::map<std::uint64_t, std::uint64_t> tickets_taken{};  // by the address of a global counter
  std::uint64_t cancels = 0;                               // of other clusters, asked for so far
};

// At one barrier that reduces a predicate.
struct BarrierVotes {
  std::uint64_t threads = 0, true_threads = 0;
  bool unknown = false;
};

// Whether a loop skips the iterations that it can extrapolate.
enum class Skipping : std::uint8_t {
  Foreseeable,
  Hastily,  // with no search for rare work, and one window for an innermost loop
  Never,
};

struct BlockState {
  const Program& program;
  const Plan& plan;
  const Launch& launch;
  const LaunchMemory& memory;
  std::uint32_t sm_count;
  std::uint64_t block;
  RequestShapes shapes;
  const WorkSites& sites;
  SharedProfiles& shared_profiles;
  std::uint64_t shared_bytes;  // an offset from here on is outside the block's allocation
  Skipping skipping;
  ClusterState& cluster;
  std::uint32_t member;  // its place in cluster.blocks
  std::uint32_t rank;    // in the launch's cluster
  SharedContents shared{};
  GlobalStores global{};
  Profiles profiles{};
  std::map<std::uint64_t, std::uint32_t> mbarrier_counts{};
  // By barrier, and the arrivals at it so far.
  std::map<std::pair<std::uint32_t, double>, BarrierVotes> votes{};
  std::set<Assumption> assumptions{};
  std::optional<Suspect> suspect{};
  bool skipped = false;                     // any iteration of any warp
  std::vector<std::uint64_t> most_trips{};  // of each loop, in one entry of one warp
  std::uint64_t executed = 0;               // warp instructions
  std::uint64_t effort = 0;                 // operations, or work that takes as long
  double forecast_effort = 0;               // the part of it that went into profiles

  // The rank of the block that a shared address leads to. Machine code puts it above the offset; from PTX,
  // only another block's address has one there, plus 1.
  [[nodiscard]] std::uint32_t owner_of(std::uint64_t address) const {
    const auto field = static_cast<std::uint32_t>(address) >> shared_offset_bits;
    const std::uint32_t owner = program.level == Level::Sass ? field : field - 1;
    return owner < launch.cluster.count() ? owner : rank;
  }
  // As Event::receivers has them.
  [[nodiscard]] RankMask receivers_among(std::uint64_t ranks) const {
    ranks &= low_mask(static_cast<unsigned>(std::min<std::uint64_t>(launch.cluster.count(), 16)));
    return ranks == std::uint64_t{1} << rank ? 0 : static_cast<RankMask>(ranks);
  }
};

}  // namespace warpwise::inline executor
