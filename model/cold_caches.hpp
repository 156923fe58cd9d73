// The code and the constants that an SM has yet to fetch when a launch starts.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/block_cost.hpp"

namespace warpwise::inline model {

// Where a launch finds its kernel's code.
enum class CodeSource : std::uint8_t { InstructionCache, L2, Dram };

class ColdCaches {
 public:
  ColdCaches(const LaunchFacts& facts, CodeSource source);

  // When a warp that reaches the segment at `now` has what it needs. The first to come asks for it.
  double ready_at(const Segment& segment, double now);

 private:
  double code_ready_at(std::uint32_t instruction, double now);
  double constant_ready_at(std::uint32_t place, double now);

  const LaunchFacts& facts_;
  CodeSource source_;
  std::vector<double> offsets_;  // of each instruction in the code, in bytes
  // When each is there; negative until it is asked for.
  std::vector<double> segments_, code_lines_, code_chunks_;
  std::map<std::uint32_t, double> constant_lines_;
  std::size_t parameter_lines_ = 0, other_lines_ = 0;
};

}  // namespace warpwise::inline model
