#include "engine/memory_system.hpp"

#include <algorithm>
#include <cmath>

namespace warpwise {

MemorySystem::MemorySystem(const MachineModel& machine, MemoryLayout layout,
                           std::unique_ptr<L2Contents> contents)
    : machine_(machine),
      contents_(std::move(contents)),
      reads_(machine.timing.queues.l2_slices, layout, machine.timing.dram.latency_cycles),
      writes_(machine.timing.queues.l2_slices, layout, machine.timing.dram.latency_cycles),
      dram_(machine, layout) {}

MemoryDelay MemorySystem::behind_l2(Cycle now, const LineAccess& access, Cycle queued, bool scattered) {
  const L2Lookup lookup = contents_->look_up(access);
  const std::uint64_t line = access.request.line;
  const L2Timing& timing = machine_.timing.l2;
  const Cycle spread = std::min(timing.latency_spread_cycles, timing.latency_cycles / 4);
  MemoryDelay delay{queued, timing.latency_cycles + bell_deviate(scramble(~line)) * spread};
  DramTraffic traffic = lookup.background;
  traffic.read_bytes += lookup.fetched_bytes;
  if (traffic.read_bytes + traffic.write_bytes > 0) {
    const Cycle channel = dram_.transfer(now, line, traffic, scattered, access.block->weight);
    if (lookup.fetched_bytes > 0) {
      delay.latency = dram_.read_latency(line, channel);
      if (lookup.filled_at != nullptr) *lookup.filled_at = now + channel + delay.latency;
    }
    delay.queued = std::max(queued, channel);
  }
  if (lookup.filled_at != nullptr)
    delay.queued = std::max(delay.queued, *lookup.filled_at - now - delay.latency);
  return delay;
}

MemoryDelay MemorySystem::read(Cycle now, const LineAccess& access, bool scattered) {
  const unsigned sectors = sector_count(access.request.sectors);
  const double weight = access.block->weight;
  read_sectors_ += sectors * weight;
  const double common = access.block->kernel->traffic[access.index].common_share;
  const Cycle sector_cycles =
      std::lerp(machine_.l2_read_sector_cycles, machine_.l2_common_sector_cycles, common);
  const Cycle service = std::max(sectors * sector_cycles, machine_.l2_read_request_cycles);
  const Cycle queued = reads_.delay(now, access.request.line, service, weight);
  return behind_l2(now, access, std::max(queued, reads_.conflict_delay(machine_.timing.l2.queue_cycles)),
                   scattered);
}

MemoryDelay MemorySystem::write(Cycle now, const LineAccess& access) {
  const LineRequest& request = access.request;
  const double weight = access.block->weight;
  write_sectors_ += sector_count(request.sectors) * weight;
  reads_.delay(now, request.line, sector_count(request.sectors) * machine_.l2_write_blocks_read_cycles,
               weight);
  // L2 protects whole sectors with a code, so it has to read a sector to write a part of it.
  const Cycle sectors = sector_count(request.sectors) * machine_.l2_write_sector_cycles;
  const Cycle merging = request.whole == request.sectors
                            ? 0
                            : machine_.l2_partial_write_cycles - machine_.l2_write_sector_cycles;
  const Cycle service = std::max({machine_.l2_write_request_cycles, sectors, sectors + merging});
  return behind_l2(now, access, writes_.delay(now, request.line, service, weight), false);
}

MemoryDelay MemorySystem::atomic(Cycle now, const LineAccess& access, unsigned same_address_lanes) {
  constexpr std::size_t tracked_lines = 4096;
  const L2Timing& timing = machine_.timing.l2;
  const LineRequest& request = access.request;
  const Block& block = *access.block;
  if (atomic_lines_.empty()) atomic_lines_.resize(tracked_lines);
  constexpr std::uint64_t unit_lines = 4;  // neighbours take turns at one atomic unit
  AtomicLine& line = atomic_lines_[scramble(request.line / unit_lines) % tracked_lines];
  if (line.line != request.line / unit_lines) line = {request.line / unit_lines, {}};

  // In a sample, the line also serves the other blocks that meet on it. They matter only if it is hot, so an
  // idle line is ahead by their turns.
  const double contenders = std::min(block.weight, block.kernel->traffic[access.index].sharing_blocks);
  // A pass serves one lane of each word.
  const unsigned sectors = sector_count(request.sectors);
  const unsigned passes = std::clamp(request.lanes + 1U - std::min<unsigned>(sectors, request.lanes), 1U,
                                     std::max(1U, same_address_lanes));
  const Cycle word_cycles =
      std::max(timing.atomic_address_cycles,
               is_float(access.instruction->type) ? timing.float_atomic_address_cycles : 0);
  const Cycle own = passes * std::max(word_cycles, timing.atomic_line_cycles * sectors / line_sectors);
  const Cycle others = own * std::max(0.0, contenders - 1);
  const Cycle turn = std::max(0.0, line.turns.serve(now - others, own + others, others) - own - now);
  atomics_done_at_ = std::max(atomics_done_at_, now + turn + own);

  note_read(access);
  const Cycle service = sectors * machine_.l2_atomic_sector_cycles;
  MemoryDelay delay =
      behind_l2(now, access, std::max(turn, writes_.delay(now, request.line, service, block.weight)), true);
  delay.latency += own;
  return delay;
}

MemoryDelay MemorySystem::uncached(Cycle now, std::uint64_t line, DramTraffic traffic, double weight) {
  const Cycle queued = dram_.transfer(now, line, traffic, false, weight);
  return {queued, dram_.read_latency(line, queued)};
}

Cycle MemorySystem::idle_at() const {
  return std::max({reads_.idle_at(), writes_.idle_at(), dram_.channels().idle_at(), atomics_done_at_});
}

}  // namespace warpwise
