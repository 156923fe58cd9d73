// What launches and copies leave in L2 for later ones, by ranges of addresses in the order of their use.
#pragma once

#include <vector>

#include "hwdb/gpu.hpp"
#include "jobs/program/touched_ranges.hpp"

namespace warpwise::inline jobs {

// What a launch asks of L2, with each line counted once, and what that asks of DRAM.
struct L2Use {
  double read_bytes = 0, written_bytes = 0;
  double missed_bytes = 0;
  double written_back_bytes = 0;  // its own, and those that earlier launches left
  double far_bytes = 0;           // read from L2, but not from the reader's partition
};

// L2 evicts the clean line that was used longest ago. A dirty line stays until it has been written back.
class L2History {
 public:
  explicit L2History(const Gpu& gpu);

  // The ranges are passed through together, each from its lowest address to its highest.
  L2Use use(const std::vector<TouchedRange>& touched);

 private:
  struct Piece {
    AddressRange range;
    double bytes = 0, dirty_bytes = 0;
    double depth_bytes = 0;  // that have had a better claim to room in L2 since it was used
    double far_share = 0;    // the chance that an SM's partition has no copy

    [[nodiscard]] Piece part(std::uint64_t low, std::uint64_t high) const;
  };

  [[nodiscard]] double evicted_share(double depth_bytes) const;
  void touch(Piece piece, const TouchedRange& how, L2Use& use);
  // Returns the bytes that are written back.
  double make_room(double touched_bytes);

  double all_hit_bytes_, all_miss_bytes_, most_dirty_bytes_;
  double cleaning_share_;
  double others_;              // of the partitions, the share that is not a line's home
  std::vector<Piece> pieces_;  // the latest last
};

}  // namespace warpwise::inline jobs
