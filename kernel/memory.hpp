// The contents of memory as one block sees them. Only values in the slice are ever read or written.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernel/launch.hpp"
#include "kernel/program.hpp"

namespace warpwise {

struct Datum {
  std::uint64_t bits = 0;
  bool unknown = false;  // `bits` is a stand-in
};

// Parameters, constants and global memory as the launch gives them. Stores do not change them.
class LaunchMemory {
 public:
  // Throws InputError if the launch names a variable that the program lacks.
  LaunchMemory(const Program& program, const Launch& launch, bool float_stand_ins);

  [[nodiscard]] Datum read(Space space, std::uint64_t address, Type type) const;
  [[nodiscard]] Datum stand_in(std::uint64_t key, Type type) const;

 private:
  [[nodiscard]] Datum read_constant(std::uint64_t address, Type type) const;
  [[nodiscard]] Datum read_from(std::span<const std::uint8_t> bytes, std::uint64_t offset, Type type,
                                std::uint64_t key) const;

  const Program& program_;
  const Launch& launch_;
  std::vector<std::span<const std::uint8_t>> variable_contents_;  // parallel to Program::variables
  bool float_stand_ins_;
};

class SharedContents {
 public:
  // What was never written, or came by a copy that is not followed, is unknown.
  [[nodiscard]] Datum read(std::uint64_t offset, Type type, const LaunchMemory& stand_ins) const;
  void write(std::uint64_t offset, unsigned bytes, Datum datum);

 private:
  enum State : std::uint8_t { Unwritten, Known, StandIn };
  std::vector<std::uint8_t> bytes_;
  std::vector<State> states_;
};

}  // namespace warpwise
