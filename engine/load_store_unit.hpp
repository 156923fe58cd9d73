// An SM's path to memory: the data port that shared memory and L1 have in common, L1's tags and miss slots,
// and the links to the crossbar. A conflicting or scattered access is replayed through them pass by pass.
#pragma once

#include "engine/constant_cache.hpp"
#include "engine/l1_tags.hpp"
#include "engine/memory_system.hpp"

namespace warpwise::inline engine {

struct AccessTimes {
  Cycle left_at = 0;  // its queue; its operands have been read
  Cycle done_at = 0;  // its data is back, or its write is visible
};

class LoadStoreUnit {
 public:
  LoadStoreUnit(const MachineModel& machine, MemorySystem& memory, std::uint64_t l1_bytes,
                Cycle distance_cycles);

  // The warp's next instruction, in each space.
  AccessTimes shared(Cycle now, const Warp& warp);
  AccessTimes constant(Cycle now, const Warp& warp);
  AccessTimes global(Cycle now, Warp& warp);
  AccessTimes shuffle(Cycle now, const Warp& warp);
  AccessTimes empty_pass(Cycle now, const Warp& warp);
  // When the warp's scheduler has the constant in its own cache.
  Cycle uniform_constant(Cycle now, const Warp& warp);
  // The copy engine works beside the other instructions, and shares only the port and the links. A wait for a
  // store ends at `left_at`.
  AccessTimes bulk_copy(Cycle now, const Warp& warp);
  AccessTimes copy_to_block(Cycle now, std::uint32_t bytes);
  // When the bytes that another SM has asked for can be here.
  Cycle take_multicast(Cycle now, std::uint32_t bytes);
  // When the tensor cores have their operands, after all that the port has been asked for so far.
  Cycle feed_tensor_cores(Cycle now, Cycle cycles);
  // Until `end`, they have the first claim on that share of the port.
  void reserve_for_operands(Cycle end, double share) {
    operands_end_ = std::max(operands_end_, end);
    operand_share_ = share;
  }

  [[nodiscard]] Cycle port_busy_cycles() const { return port_busy_cycles_; }

 private:
  Cycle use_port(Cycle now, Cycle cycles);
  Cycle use_port(Cycle now, Cycle cycles, const Warp& warp);
  AccessTimes remote(Cycle now, const Warp& warp);
  [[nodiscard]] Cycle port_cycles(const Warp& warp) const;
  AccessTimes uncached(Cycle now, Cycle start, const Warp& warp);
  Cycle load_line(Cycle now, Cycle& at, LineAccess access, bool through_l1, bool alone);
  Cycle fetch_line(Cycle now, Cycle at, const LineAccess& access, bool alone);
  Cycle send_line(Cycle now, Cycle& at, const LineAccess& access, MemoryDelay delay);
  Cycle store_line(Cycle now, Cycle& at, const LineAccess& access, StoreWindow& window);
  void write_through(Cycle at, const LineRequest& request);

  const MachineModel& machine_;
  MemorySystem& memory_;
  Cycle distance_cycles_;
  L1Tags tags_;
  ConstantSource constant_source_;
  ConstantCache constants_;
  std::vector<Server> turns_;  // of each group of schedulers at the port
  Server port_, spare_port_, constant_port_, texture_unit_, cluster_link_, request_link_, fill_link_;
  Slots misses_, stores_;
  Slots landings_;          // a load's data lands in a line of L1, even if it is not to stay there
  Cycle tags_free_at_ = 0;  // global accesses pass the tags in order, so one that waits holds up the rest
  Cycle port_busy_cycles_ = 0;
  Cycle operands_end_ = 0;
  double operand_share_ = 0;
};

}  // namespace warpwise::inline engine
