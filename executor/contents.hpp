// The contents of memory as one block sees them. Only values in the slice are ever read or written.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "ir/launch.hpp"
#include "ir/program.hpp"

namespace warpwise::inline executor {

struct Datum {
  std::uint64_t bits = 0;
  bool unknown = false;  // `bits` is a stand-in
};

// A random value of `type` at the address `key`, in memory that holds `kind`: floats in (0, 1), for U64
// pointers to buffers, and for U32 any integers that are not negative.
Datum stand_in(std::uint64_t key, Type type, Type kind);

// What unknown buffers are taken to hold. The extremes show how much rests on the addresses that they decide.
enum class StandIns : std::uint8_t {
  Random,
  Alike,    // integers are 0, and floats and pointers all the same
  InOrder,  // integers count up from 0
};

// A load that a thread made, and whose value may reach an address or a branch.
struct NeededLoad {
  std::uint32_t instruction = 0;  // 0 for an operand in constant memory
  Space space = Space::Global;
  std::uint64_t address = 0, bytes = 0;
};
using LoadWatcher = std::function<void(const NeededLoad&)>;

// Parameters, constants and global memory as the launch gives them. Stores do not change them.
class LaunchMemory {
 public:
  // Throws InputError if the launch names a variable that the program lacks.
  LaunchMemory(const Program& program, const Launch& launch, LoadWatcher watcher = {},
               StandIns stand_ins = StandIns::Random);

  [[nodiscard]] Datum read(Space space, std::uint64_t address, Type type, Type kind) const;
  // The same for a thread that runs, which the watcher is told of.
  [[nodiscard]] Datum load(std::uint32_t instruction, Space space, std::uint64_t address, Type type,
                           Type kind) const;
  [[nodiscard]] const LoadWatcher& watcher() const { return watcher_; }
  [[nodiscard]] StandIns stand_ins() const { return stand_ins_; }
  // The given bytes from an address to the end of what holds it.
  [[nodiscard]] std::span<const std::uint8_t> known_from(Space space, std::uint64_t address) const;
  [[nodiscard]] std::optional<std::size_t> buffer_at(std::uint64_t address) const;

 private:
  struct KnownRange {
    std::uint64_t base;
    std::span<const std::uint8_t> bytes;
  };

  const Program& program_;
  const Launch& launch_;
  LoadWatcher watcher_;
  StandIns stand_ins_;
  std::vector<std::span<const std::uint8_t>> variable_contents_;  // parallel to Program::variables
  std::vector<KnownRange> known_;                                 // in global memory, by rising address
};

// What a store would have written in skipped iterations: `bytes` at `first`, and `count` - 1 strides on.
struct SkippedStores {
  std::uint64_t first = 0, bytes = 0, stride = 0, count = 1;

  [[nodiscard]] bool cover(std::uint64_t address) const {
    const std::uint64_t offset = address - first;
    return offset < stride * (count - 1) + bytes && (stride == 0 || offset % stride < bytes);
  }
};

// What one block has stored in global memory.
class GlobalStores {
 public:
  // Empty if `given`, which is what the launch put there, still holds.
  [[nodiscard]] std::optional<Datum> read(std::uint64_t address, Type type, Type kind, Datum given) const;
  void write(std::uint64_t address, unsigned bytes, Datum datum);
  void forget(const SkippedStores& stores) { skipped_.push_back(stores); }

 private:
  struct Word {
    std::array<std::uint8_t, 8> bytes{};
    std::uint8_t written = 0, unknown = 0;  // a bit for each byte
    std::uint32_t skips_before = 0;
  };
  static constexpr std::uint64_t piece_bytes = 64;
  using Piece = std::array<Word, piece_bytes / 8>;

  Word* find_word(std::uint64_t address, bool create) const;

  mutable std::unordered_map<std::uint64_t, Piece> pieces_;
  mutable std::uint64_t latest_number_ = 0;
  mutable Piece* latest_ = nullptr;  // null if there is none of that number
  std::vector<SkippedStores> skipped_;
};

class SharedContents {
 public:
  // What was never written, or came by a copy that is not followed, is unknown.
  [[nodiscard]] Datum read(std::uint64_t offset, Type type, Type kind) const;
  void write(std::uint64_t offset, unsigned bytes, Datum datum);
  void forget(const SkippedStores& stores);

 private:
  enum State : std::uint8_t { Unwritten, Known, StandIn };
  std::vector<std::uint8_t> bytes_;
  std::vector<State> states_;
};

}  // namespace warpwise::inline executor
