#include "engine/load_store_unit.hpp"

#include <algorithm>
#include <bit>

#include "support/arithmetic.hpp"

namespace warpwise {
namespace {

LineAccess access_of(const Warp& warp) {
  return {warp.block, warp.next->source, warp.cursor.instruction(), {}};
}

// DRAM streams only where a request asks for neighbouring lines.
bool lines_are_far_apart(const std::vector<LineUse>& lines) {
  return static_cast<std::uint64_t>(lines.back().line - lines.front().line) / 2 + 1 >=
         std::max<std::size_t>(lines.size(), 2);
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(const MachineModel& machine, MemorySystem& memory, std::uint64_t l1_bytes)
    : machine_(machine),
      memory_(memory),
      tags_(l1_bytes),
      misses_(static_cast<std::size_t>(machine.timing.queues.miss_lines)),
      stores_(static_cast<std::size_t>(machine.timing.queues.store_lines)) {}

Cycle LoadStoreUnit::use_port(Cycle now, Cycle cycles) {
  port_busy_cycles_ += cycles;
  spare_port_.serve(now, cycles);
  return port_.serve(now, cycles);
}

Cycle LoadStoreUnit::feed_tensor_cores(Cycle now, double bytes) {
  const Cycle cycles = bytes / line_bytes * machine_.timing.shared.wavefront_cycles;
  port_busy_cycles_ += cycles;
  return spare_port_.serve(now, cycles);
}

// Lanes in a row cross the cluster's network together. Any others go one by one.
AccessTimes LoadStoreUnit::remote(Cycle now, const Warp& warp) {
  const SharedTiming& timing = machine_.timing.shared;
  const Event& event = warp.event;
  const double lanes = std::popcount(event.lanes);
  Cycle cycles = timing.remote_bytes_per_cycle > 0
                     ? lanes * warp.next->source->bytes / timing.remote_bytes_per_cycle
                     : 0;
  if (event.wavefronts > event.detail) cycles = std::max(cycles, lanes * timing.remote_request_cycles);
  const Cycle left_at =
      cluster_link_.serve(use_port(now, timing.wavefront_cycles) - timing.wavefront_cycles, cycles);
  return {left_at, left_at + timing.remote_latency_cycles};
}

// Unlike shared memory, L1 hands back one word a lane in a pass even when the lanes agree. The data of an
// asynchronous copy passes the port once, as a fill.
Cycle LoadStoreUnit::port_cycles(const Warp& warp, const Footprint& footprint) const {
  const Timing& timing = machine_.timing;
  const Instruction& instruction = *warp.next->source;
  const Cycle tags = static_cast<double>(footprint.lines.size()) * timing.l1.tag_cycles;
  if (instruction.action == Action::AsyncCopy && instruction.bypasses_l1) return tags;
  double passes = std::max<unsigned>({1, warp.event.wavefronts, instruction.bytes / 4});
  // A store's data passes a sector at a time.
  if (writes_memory(instruction.action))
    passes = std::max(passes, 1.0 * std::popcount(warp.event.lanes) * instruction.bytes / sector_bytes);
  return std::max(passes * timing.shared.wavefront_cycles, tags);
}

AccessTimes LoadStoreUnit::shared(Cycle now, const Warp& warp) {
  const SharedTiming& timing = machine_.timing.shared;
  const Event& event = warp.event;
  if (event.remote) return remote(now, warp);
  const bool atomic = warp.next->action == Action::Atomic;
  const double passes = std::max<unsigned>({1, event.wavefronts, atomic ? event.amount : 0});
  const Cycle pass_cycles = atomic ? timing.atomic_cycles : timing.wavefront_cycles;
  if (atomic && event.amount > 1 && warp.next->source->atomic == AtomicKind::CompareSwap) {
    // Of the lanes on one word only one succeeds. The others load it again and retry, a round for each.
    const Cycle round = 2 * (timing.latency_cycles + machine_.timing.core.taken_branch_cycles);
    const Cycle left_at = use_port(now, passes * (2 * pass_cycles + timing.wavefront_cycles));
    return {left_at, left_at + timing.latency_cycles + (event.amount - 1) * round};
  }
  const Cycle left_at = use_port(now, passes * pass_cycles);
  const Cycle replays = (passes - 1) * std::max(pass_cycles, timing.conflict_latency_cycles);
  return {left_at, left_at - passes * pass_cycles + replays + timing.latency_cycles};
}

AccessTimes LoadStoreUnit::shuffle(Cycle now) {
  const SharedTiming& timing = machine_.timing.shared;
  const Cycle left_at = use_port(now, timing.shuffle_cycles);
  return {left_at, left_at - timing.shuffle_cycles + timing.shuffle_latency_cycles};
}

AccessTimes LoadStoreUnit::constant(Cycle now, const Warp& warp) {
  const L1Timing& timing = machine_.timing.l1;
  const Cycle left_at =
      constant_port_.serve(now, std::max(1U, warp.event.amount) * timing.constant_address_cycles);
  return {left_at, left_at - timing.constant_address_cycles + timing.constant_latency_cycles};
}

// The queues on the way overlap, so the longest of them decides.
Cycle LoadStoreUnit::fetch_line(Cycle now, Cycle at, const LineAccess& access, bool alone) {
  const unsigned sectors = sector_count(access.request.sectors);
  const Cycle asking = machine_.timing.l1.request_cycles, filling = sectors * machine_.fill_sector_cycles;
  const Cycle asked_at = request_link_.serve(at, asking) - asking;
  const Cycle fills_at = fill_link_.serve(asked_at, filling) - machine_.fill_sector_cycles;
  use_port(now, machine_.timing.shared.wavefront_cycles * round_up(sectors, 2) /
                    line_sectors);  // fills come in halves
  const MemoryDelay delay = memory_.read(now, access, alone && sectors <= line_sectors / 2);
  return std::max(fills_at, now + delay.queued) + delay.latency;
}

Cycle LoadStoreUnit::load_line(Cycle now, Cycle& at, LineAccess access, bool through_l1, bool alone) {
  memory_.note_read(access);
  L1Tags::Line* const line = through_l1 ? &tags_.allocate(access.request.line) : nullptr;
  if (line != nullptr) {
    if (machine_.gpu->coalescing.rule == CoalescingRule::Lines) access.request.sectors = all_sectors;
    access.request.sectors &= static_cast<std::uint8_t>(~line->sectors);
    if (access.request.sectors == 0) return std::max(at + machine_.timing.l1.latency_cycles, line->filled_at);
  }
  at = std::max(at, misses_.next_free_at());
  const Cycle done_at = fetch_line(now, at, access, alone);
  misses_.hold_until(done_at);
  if (line == nullptr) return done_at;
  line->sectors |= access.request.sectors;
  return line->filled_at = std::max(line->filled_at, done_at);
}

Cycle LoadStoreUnit::send_line(Cycle now, Cycle& at, const LineAccess& access, MemoryDelay delay) {
  at = std::max(at, stores_.next_free_at());
  // A part of a sector travels with a byte mask.
  const unsigned packets =
      sector_count(access.request.sectors) + (access.request.whole != access.request.sectors ? 1 : 0);
  const Cycle sending = std::max(machine_.timing.l1.request_cycles, packets * machine_.store_sector_cycles);
  const Cycle taken_at = std::max(request_link_.serve(at, sending), now + delay.queued);
  stores_.hold_until(taken_at);
  return taken_at + delay.latency;
}

void LoadStoreUnit::write_through(Cycle at, const LineRequest& request) {
  L1Tags::Line& line = tags_.allocate(request.line);
  line.sectors |= request.whole;
  line.filled_at = std::max(line.filled_at, at);
}

AccessTimes LoadStoreUnit::uncached(Cycle now, Cycle start, const Warp& warp) {
  const Action action = warp.next->action;
  const double bytes = warp.block->trace.footprints[warp.event.footprint].bytes_moved;
  const DramTraffic traffic{action == Action::Store ? 0 : bytes, writes_memory(action) ? bytes : 0};
  const MemoryDelay delay =
      memory_.uncached(now, warp.event.address / line_bytes, traffic, warp.block->weight);
  Slots& slots = action == Action::Store ? stores_ : misses_;
  tags_free_at_ = std::max(start, slots.next_free_at());
  const Cycle taken_at = std::max(tags_free_at_, now + delay.queued);
  slots.hold_until(action == Action::Store ? taken_at : taken_at + delay.latency);
  return {tags_free_at_, taken_at + delay.latency};
}

AccessTimes LoadStoreUnit::global(Cycle now, const Warp& warp) {
  const Event& event = warp.event;
  const Block& block = *warp.block;
  if (event.footprint == no_footprint) return {now, now};
  const std::vector<LineUse>& lines = block.trace.footprints[event.footprint].lines;
  if (lines.empty()) return {now, now};
  const Timing& timing = machine_.timing;
  const Action action = warp.next->action;
  const Cycle passes = port_cycles(warp, block.trace.footprints[event.footprint]);
  const Cycle passed_at = use_port(now, passes);
  Cycle at = std::max(passed_at - passes, tags_free_at_);
  if (machine_.l2_bytes == 0) return uncached(now, at, warp);

  const bool local = event.space == Space::Local;
  const bool through_l1 =
      tags_.exists() &&
      (local || (machine_.gpu->coalescing.l1_caches_loads && !warp.next->source->bypasses_l1));
  const bool alone = lines_are_far_apart(lines);
  const auto shift =
      local ? static_cast<std::uint64_t>(local_memory_shift(block.sm * 64 + block.place)) / line_bytes : 0;
  AccessTimes times{passed_at, passed_at - timing.shared.wavefront_cycles + timing.l1.latency_cycles};
  LineAccess access = access_of(warp);
  for_each_line(block.trace, action, event, [&](LineRequest request) {
    request.line += shift;
    access.request = request;
    Cycle done_at = 0;
    if (action == Action::Atomic) {
      done_at = send_line(now, at, access, memory_.atomic(now, access, event.amount));
    } else if (action == Action::Store) {
      if (through_l1 && (local || machine_.gpu->coalescing.rule == CoalescingRule::Sectors))
        write_through(at, request);
      done_at = send_line(now, at, access, memory_.write(now, access));
    } else {
      done_at = load_line(now, at, access, through_l1, alone);
    }
    times.done_at = std::max(times.done_at, done_at);
    at += timing.l1.tag_cycles;
  });
  tags_free_at_ = at;
  times.left_at = std::max(passed_at, at);
  return times;
}

AccessTimes LoadStoreUnit::bulk_copy(Cycle now, const Warp& warp) {
  const Action action = warp.next->action;
  Cycle done_at = now;
  LineAccess access = access_of(warp);
  if (machine_.l2_bytes == 0) {
    const double bytes = warp.event.amount;
    const MemoryDelay delay = memory_.uncached(
        now, warp.event.address / line_bytes,
        action == Action::BulkLoad ? DramTraffic{bytes, 0} : DramTraffic{0, bytes}, warp.block->weight);
    return {now + 1, now + delay.queued + delay.latency};
  }
  for_each_line(warp.block->trace, action, warp.event, [&](const LineRequest& request) {
    access.request = request;
    if (action == Action::BulkLoad) {
      memory_.note_read(access);
      done_at = std::max(done_at, fetch_line(now, now, access, false));
    } else {
      Cycle at = use_port(
          now, machine_.timing.shared.wavefront_cycles * sector_count(request.sectors) / line_sectors);
      done_at = std::max(done_at, send_line(now, at, access, memory_.write(now, access)));
    }
  });
  return {now + 1, done_at + machine_.timing.l1.bulk_latency_cycles};
}

}  // namespace warpwise
