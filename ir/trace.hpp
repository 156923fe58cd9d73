// What one warp did, compactly: runs of instructions, an event for each action that needs one, and repeats
// for the loop iterations that were extrapolated. A trace holds no cache results and no times.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ir/program.hpp"

namespace warpwise::inline ir {

inline constexpr unsigned warp_lanes = 32;
inline constexpr unsigned sector_bytes = 32;
inline constexpr unsigned line_bytes = 128;
using LaneMask = std::uint32_t;
using RankMask = std::uint16_t;  // a bit for each block of a cluster

// A block's own barriers come first, and then one for each of its warpgroups.
inline constexpr std::uint32_t first_warpgroup_barrier = 16, barrier_numbers = 24;

// Consecutive instructions, issued for the same lanes.
struct Run {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  LaneMask lanes = 0;
  bool operator==(const Run&) const = default;
};

// A 128 B line that a request touches, relative to the line of its lowest address.
struct LineUse {
  std::int64_t line = 0;
  std::uint8_t sectors = 0;  // a bit for each of the four
  std::uint8_t whole = 0;    // the sectors of which every byte is touched
  std::uint8_t lanes = 0;    // that fall in this line
  bool operator==(const LineUse&) const = default;
};

// The shape of one request to global or local memory, shared by all requests that look the same.
struct Footprint {
  std::vector<LineUse> lines;  // in rising order
  std::uint32_t sectors = 0;
  std::uint32_t transactions = 0;  // by the generation's own rule, and the bytes that they move
  std::uint32_t bytes_moved = 0;
  bool operator==(const Footprint&) const = default;
};

inline constexpr std::uint32_t no_footprint = ~std::uint32_t{0};

// The run-time side of an action. Every instruction for which has_event holds adds one, in order.
struct Event {
  // Global and local: the lowest address (local memory interleaves a warp's words, in a range of its own for
  // each warp of the block). Shared and mbarrier actions: the first active lane's.
  std::uint64_t address = 0;
  LaneMask lanes = 0;                      // whose guard held; 0: the instruction did nothing
  std::uint32_t footprint = no_footprint;  // index into BlockTrace::footprints
  // Bulk copies: bytes. Barrier: threads. MbarrierInit and the arrivals: count, at each receiver.
  // MbarrierWait: parity.
  // Atomic: the most lanes on one address. Constant loads: distinct addresses.
  // AsyncCopy: the sectors that it fetches beyond its footprint's, since its destination is not aligned to
  // them. Sleep: nanoseconds, the most that a lane asks for.
  std::uint32_t amount = 0;
  // Barrier: its number. BulkLoad: its mbarrier's address. MbarrierArrive: see more_bytes.
  // Shared accesses: the wavefronts that they would take with no bank conflict.
  // Sleep: 1 if its length is unknown data. An image access: its passes through the texture unit.
  std::uint32_t detail = 0;
  std::uint32_t loaded_at = 0;   // the warp's step at the latest load that the address depends on; 0: none
  std::uint16_t wavefronts = 0;  // passes through the data port of shared memory and L1
  Space space = Space::Generic;  // never Generic for a memory action
  bool remote = false;           // in the shared memory of another block of the cluster
  // Arrivals at an mbarrier, and BulkLoad: the blocks of the cluster that get it. 0: this one alone.
  RankMask receivers = 0;
  // At an mbarrier, or a barrier of only some warps: the phase that it counts towards or waits for, from 1.
  // Skipped iterations may leave gaps, which are the same for all warps. 0: none.
  std::uint32_t phase = 0;

  // That an MbarrierArrive tells its mbarrier to expect. Negative for bytes that have come.
  [[nodiscard]] std::int32_t more_bytes() const { return static_cast<std::int32_t>(detail); }
};

// Runs [first_run, end_run) happen `times` more, each time with event i moved by strides[i - first_event].
// Repeats nest or are disjoint, and are listed by end_run, the inner one first.
struct Repeat {
  std::uint32_t first_run = 0, end_run = 0;
  std::uint32_t first_event = 0, end_event = 0;
  std::uint64_t times = 0;
  std::vector<std::int64_t> strides;
  // The runs are only a sample of an irregular loop: a stride of 0 may then stand for addresses that jump
  // about.
  bool sampled = false;
};

struct WarpTrace {
  std::vector<Run> runs;
  std::vector<Event> events;
  std::vector<Repeat> repeats;
  double asleep = 0;  // in the instructions that the warp could have issued meanwhile
};

// Something that the executor had to assume at an instruction.
struct Assumption {
  enum class Kind : std::uint8_t {
    Address,
    Branch,
    TripCount,
    Polling,
    Ticket,
    IrregularLoop,
    TensorMap,
    DivisionByZero,
    Unseen,  // work that may run in blocks or iterations which were neither run nor ruled out
    SlowPath,
    Image,  // its format and size
    NoPrint
  };
  Kind kind = Kind::Address;
  std::uint32_t instruction = 0;
  auto operator<=>(const Assumption&) const = default;
};

// A possible fault: a trap that a thread reached, or its access outside the block's shared memory.
struct Suspect {
  std::uint32_t instruction = 0;
  std::uint64_t block = 0;
  std::uint32_t thread = 0;
  std::optional<std::uint64_t> shared_offset;
  bool guessed = false, skipped = false;  // before it, unknown data decided a branch; iterations were skipped
};

struct BlockTrace {
  std::uint64_t block = 0;  // x + grid.x * (y + grid.y * z)
  std::vector<WarpTrace> warps;
  std::vector<Footprint> footprints;
  std::vector<Assumption> assumptions;    // sorted
  std::vector<std::uint64_t> most_trips;  // of each loop, in one entry of one warp
  std::optional<Suspect> suspect;
  std::map<std::uint64_t, std::uint32_t> mbarrier_counts;  // the arrivals that each was set up for
};

}  // namespace warpwise::inline ir
