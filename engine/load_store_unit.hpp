// An SM's path to memory: the data port that shared memory and L1 have in common, L1's tags and miss slots,
// and the links to the crossbar. A conflicting or scattered access is replayed through them pass by pass.
#pragma once

#include "engine/l1_tags.hpp"
#include "engine/memory_system.hpp"

namespace warpwise {

struct AccessTimes {
  Cycle left_at = 0;  // its queue; its operands have been read
  Cycle done_at = 0;  // its data is back, or its write is visible
};

class LoadStoreUnit {
 public:
  LoadStoreUnit(const MachineModel& machine, MemorySystem& memory, std::uint64_t l1_bytes);

  // The warp's next instruction, in each space.
  AccessTimes shared(Cycle now, const Warp& warp);
  AccessTimes constant(Cycle now, const Warp& warp);
  AccessTimes global(Cycle now, const Warp& warp);
  AccessTimes shuffle(Cycle now);
  // The copy engine works beside the other instructions, and shares only the port and the links.
  AccessTimes bulk_copy(Cycle now, const Warp& warp);
  // When the tensor cores have their operands. They take the port's cycles that nothing else wants.
  Cycle feed_tensor_cores(Cycle now, double bytes);

  [[nodiscard]] Cycle port_busy_cycles() const { return port_busy_cycles_; }

 private:
  Cycle use_port(Cycle now, Cycle cycles);
  AccessTimes remote(Cycle now, const Warp& warp);
  [[nodiscard]] Cycle port_cycles(const Warp& warp, const Footprint& footprint) const;
  AccessTimes uncached(Cycle now, Cycle start, const Warp& warp);
  Cycle load_line(Cycle now, Cycle& at, LineAccess access, bool through_l1, bool alone);
  Cycle fetch_line(Cycle now, Cycle at, const LineAccess& access, bool alone);
  Cycle send_line(Cycle now, Cycle& at, const LineAccess& access, MemoryDelay delay);
  void write_through(Cycle at, const LineRequest& request);

  const MachineModel& machine_;
  MemorySystem& memory_;
  L1Tags tags_;
  Server port_, spare_port_, constant_port_, cluster_link_, request_link_, fill_link_;
  Slots misses_, stores_;
  Cycle tags_free_at_ = 0;  // global accesses pass the tags in order, so one that waits holds up the rest
  Cycle port_busy_cycles_ = 0;
};

}  // namespace warpwise
