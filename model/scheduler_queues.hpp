// What a block's own warps, and its asynchronous products, take from each other on its critical path.
#pragma once

#include <cstddef>
#include <vector>

#include "hwdb/gpu.hpp"
#include "model/segments.hpp"

namespace warpwise::inline model {

class SchedulerQueues {
 public:
  // A sketch has no stalls of a compiler's, so its warps dovetail.
  SchedulerQueues(const Gpu& gpu, std::size_t warps, bool warps_dovetail);

  // That a segment which starts at `start` loses to the others.
  [[nodiscard]] double lost_cycles(std::size_t warp, const Segment& segment, double start) const;
  void note_segment(std::size_t warp, const Segment& segment, double start, double end);

  // The warp's scheduler runs products such as this segment's until `end`.
  void note_product(std::size_t warp, const Segment& segment, double end);
  // That a request which needs the data port for `cycles` from `start` loses to their operands.
  [[nodiscard]] double lost_port_cycles(double start, double cycles) const;

 private:
  struct LatestSegment {
    double end = 0;
    double queued_share = 0;  // of its time, the part in which it wants an issue slot
  };

  std::size_t schedulers_;
  bool warps_dovetail_;
  double product_share_;                         // of a scheduler's slots
  std::vector<LatestSegment> latest_;            // of each warp
  std::vector<double> products_end_;             // for each scheduler
  double operands_end_ = 0, operand_share_ = 0;  // of the port
};

}  // namespace warpwise::inline model
