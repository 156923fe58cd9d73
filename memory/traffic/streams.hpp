// A launch's requests to global and local memory, grouped into streams: instructions that move through one
// buffer in the same way.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/workload.hpp"
#include "memory/traffic/motion.hpp"

namespace warpwise::inline memory {

struct Stream {
  std::size_t sample = 0;  // whose addresses are moved to the other blocks
  Motion motion;
  double fullness = 1;              // the mean block's requests against that sample's
  std::uint64_t low = 0, high = 0;  // of the addresses of all the samples
  bool local = false;               // each place for a block on the GPU has addresses of its own
  bool buffer_written = false;      // by this or another stream of the launch
  bool random = false;              // a gather or scatter
  bool unknown_order = false;  // its blocks take computed pieces, in an order that the motion only resembles
  double common_share = 0;     // of its draws, those that a block far away makes too, beyond chance
  double run_bytes = 0;        // of an irregular stream: the mean length of a block's pieces
  double rounds = 1;           // how often a warp runs its most frequent instruction
  double stored_bytes = 0;     // by the lanes of all blocks
};

inline constexpr std::uint32_t no_stream = ~std::uint32_t{0};

struct Streams {
  std::vector<Stream> streams;
  std::vector<std::uint32_t> of_instruction;
};

// Runs a few more blocks where the order of the tiles is not plain from the sample.
Streams find_streams(const Workload& workload);

}  // namespace warpwise::inline memory
