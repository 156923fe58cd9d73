// The state of a running launch: what all its threads share, and its clusters, blocks and warps.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "executor/exact/exact.hpp"
#include "executor/exact/lanes.hpp"

namespace warpwise::inline executor::exact {

// Thrown to end the run.
struct Stop {
  ExactStatus status = ExactStatus::Undecidable;
  std::uint32_t instruction = no_index;
  std::string cause;
  DeviceBuffer* spoilt = nullptr;  // outside the footprint, but written
};

// Memory that lasts no longer than the launch.
struct OwnBuffer {
  OwnBuffer(std::uint64_t base, std::size_t size) : storage(size), buffer(base, storage) {}
  void clear();

  std::vector<std::uint8_t> storage;
  DeviceBuffer buffer;
};

struct Run {
  Run(const Code& decoded, const Launch& launched, DeviceMemory& device, const ExactOptions& chosen,
      BufferUse touched);

  // Keeps the first such instruction for the result's message.
  void note_unknown(const Step& step, const char* cause);

  const Code& code;
  const Launch& launch;
  DeviceMemory& memory;
  const ExactOptions& options;
  const BufferUse footprint;
  const Dim3 cluster;  // in blocks

  std::vector<Row> constants;
  OwnBuffer parameters, constant_image;
  std::deque<OwnBuffer> variables;  // the global ones that have no address in `memory`

  // Atomic and volatile accesses to global memory hold the lock of their line.
  struct alignas(64) LineLock {
    std::atomic_flag held;
  };
  std::array<LineLock, 512> line_locks{};

  std::atomic<bool> has_unknown_note = false;
  Stop unknown_note;
  std::mutex printing;
  std::map<std::uint64_t, std::string> printed;  // by block
  std::size_t printed_bytes = 0;
};

// Lanes of a warp that are at the same place.
struct Path {
  Lanes lanes = 0;
  std::uint32_t block = 0, step = 0, rank = 0;
  std::vector<std::uint32_t> calls;  // the blocks that they were made from
  bool waits = false;                // at `step`
  bool yielded = false;              // for the rest of the warp's turn
};

struct Block;

struct Warp {
  Run* run = nullptr;
  Block* block = nullptr;
  std::vector<Row> storage;
  RowFile rows;
  std::vector<Lanes> unknown;  // for each row; all 0 until `has_unknown`
  bool has_unknown = false;

  Lanes present = 0, live = 0;  // the lanes that it has, and those of them that have not exited
  std::vector<Path> paths;
  std::optional<OwnBuffer> frames, stack;  // local memory, lane after lane

  struct SavedRow {
    Row row;
    Lanes unknown;
  };
  std::vector<std::vector<SavedRow>> saved;  // by a recursive function, at each depth

  // See polls.hpp.
  std::array<std::uint32_t, 16> poll_hashes{};
  bool polled_same = false, polled_new = false;

  bool at_barrier = false;
  Lanes at_cluster_barrier = 0;

  [[nodiscard]] Lanes unknown_in(Ref ref) const {
    return has_unknown && !is_constant(ref) ? unknown[ref] : 0;
  }
  // Of `lanes` in the row, makes `which` unknown and the others known.
  void set_unknown(Ref ref, Lanes lanes, Lanes which) {
    has_unknown |= (lanes & which) != 0;
    if (has_unknown) unknown[ref] = (unknown[ref] & ~lanes) | (which & lanes);
  }
  [[nodiscard]] std::uint64_t wide(std::span<const Ref> refs, unsigned lane) const {
    return rows[refs[0]][lane] | std::uint64_t{rows[refs[1]][lane]} << 32;
  }
  // Throws Stop if any of the rows is unknown in one of the lanes.
  void require_known(const Step& step, std::span<const Ref> refs, Lanes lanes) const;
};

struct NamedBarrier {
  std::uint32_t warps = 0, threads = 0;  // that have arrived; that are expected, or 0 for all
  std::vector<Warp*> waiting;
  std::uint32_t ayes = 0, noes = 0;
  bool has_unknown_vote = false;
};

// Addresses that lead to one buffer, as an instruction's registers hold them (see windows.hpp).
struct Window {
  static constexpr std::uint32_t sign = 1U << 31;

  DeviceBuffer* buffer = nullptr;
  std::uint64_t offset = 0;  // in the buffer, of `first`
  std::uint32_t high = 0, high_mask = 0, first = 0, span = 0, misalignment = 0;
  std::uint32_t lane_bytes = 0;  // between the lanes' own memories
  bool is_global = false, in_frames = false;

  [[nodiscard]] std::uint8_t* data() const { return buffer->bytes().data() + offset; }
  [[nodiscard]] bool is_known() const {
    return buffer != nullptr && buffer->state() == DeviceBuffer::State::Known;
  }
  [[nodiscard]] bool holds(std::uint32_t low_word, std::uint32_t high_word) const {
    const std::uint32_t at = low_word - first;
    return (((span - at) & sign) | (at & (sign | misalignment)) | ((high_word ^ high) & high_mask)) == 0;
  }
};

class Cluster;

struct Block {
  explicit Block(std::size_t shared_bytes) : shared(0, shared_bytes) {}

  Cluster* cluster = nullptr;
  std::uint64_t number = 0;  // in the grid
  std::uint32_t rank = 0;    // in the cluster
  std::deque<Warp> warps;
  std::size_t live_warps = 0;
  OwnBuffer shared;
  std::array<NamedBarrier, 16> barriers;
  std::vector<Window> windows;  // two for each access
};

// Blocks that must run together; without clusters, one. It is used again and again.
class Cluster {
 public:
  enum class Progress : std::uint8_t { Finished, Running, Waiting };

  explicit Cluster(Run& run);
  void start(std::uint64_t number);
  // Gives its warps turns for a while, and adds to `instructions`. Waiting: a warp polls in vain.
  Progress advance(std::uint64_t& instructions);
  [[nodiscard]] std::uint64_t state_hash() const;
  // For a cluster that can never go on.
  [[nodiscard]] Stop deadlock() const;

  std::deque<Block> blocks;
  std::vector<DeviceBuffer*> last_buffers;  // of each access to global memory

 private:
  Run& run_;
};

// warp.cpp

struct Turn {
  std::uint64_t instructions = 0;
  bool moved = false, polls = false;
};
// Runs the warp until all its lanes wait or have exited, or for a few thousand instructions.
Turn take_turn(Warp& warp);

// plain_steps.cpp

// Runs the block's steps from `first` on, and returns the number of the first that needs more care. The warp
// must have nothing unknown.
std::size_t run_plain_steps(Warp& warp, const CodeBlock& block, std::size_t first, Lanes lanes);

// synchronise.cpp

// Counts the warp at its barrier once all its lanes wait there, and lets the warps of full barriers go.
void settle_barriers(Warp& warp);
void arrive_without_waiting(Warp& warp, const Step& step, Lanes lanes);
bool passes_cluster_barrier(Warp& warp, Lanes lanes);
void update_mbarrier(Warp& warp, const Step& step, Lanes lanes);
void complete_mbarrier_bytes(Warp& warp, const Step& step, std::uint32_t address, std::uint32_t bytes);
bool passes_mbarrier(Warp& warp, const Step& step, Lanes lanes);

// The other steps, for the lanes whose guard holds. In those of `unsure` it is unknown.

void access_words(Warp& warp, const Step& step, Lanes lanes, Lanes unsure);  // accesses.cpp
void cross_lanes(Warp& warp, const Step& step, Lanes lanes, Lanes unsure);   // collectives.cpp
void copy_memory(Warp& warp, const Step& step, Lanes lanes);                 // copies.cpp
void move_matrices(Warp& warp, const Step& step, Lanes lanes);               // fragments.cpp
void multiply_matrices(Warp& warp, const Step& step);                        // matrices.cpp
void print(Warp& warp, const Step& step, Lanes lanes);                       // print.cpp

}  // namespace warpwise::inline executor::exact
