#include "engine/load_store_unit.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/sub_partition.hpp"
#include "memory/texture_unit.hpp"
#include "support/arithmetic.hpp"

namespace warpwise::inline engine {
namespace {

LineAccess access_of(const Warp& warp) {
  return {warp.block, warp.next->source, warp.cursor.instruction(), {}};
}

// DRAM streams only where a request asks for neighbouring lines.
bool lines_are_far_apart(const std::vector<LineUse>& lines) {
  return static_cast<std::uint64_t>(lines.back().line - lines.front().line) / 2 + 1 >=
         std::max<std::size_t>(lines.size(), 2);
}

// Data that is not to stay in L1, and a lone sector, reach the warp in the pass that their load has paid for.
// The copy engine has a way of its own into shared memory.
bool fill_takes_port(const Instruction& instruction, unsigned sectors) {
  if (instruction.action == Action::BulkLoad) return false;
  return instruction.action == Action::AsyncCopy || (sectors > 1 && !instruction.bypasses_l1);
}

// Before L1 had sectors, loads that it did not cache took another path.
std::size_t landing_lines(const MachineModel& machine, std::uint64_t l1_bytes) {
  const auto misses = static_cast<std::size_t>(machine.timing.queues.miss_lines);
  const bool lands = l1_bytes >= line_bytes && machine.gpu->coalescing.rule == CoalescingRule::Sectors &&
                     machine.gpu->coalescing.l1_caches_loads;
  return lands ? std::min<std::size_t>(misses, l1_bytes / line_bytes) : misses;
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(const MachineModel& machine, MemorySystem& memory, std::uint64_t l1_bytes,
                             Cycle distance_cycles)
    : machine_(machine),
      memory_(memory),
      distance_cycles_(distance_cycles),
      tags_(l1_bytes, machine.timing),
      constant_source_(machine),
      constants_(machine.timing.l1.constant_cache_bytes, machine.timing.layout.constant_line_bytes),
      turns_(machine.port_turns),
      misses_(static_cast<std::size_t>(machine.timing.queues.miss_lines)),
      stores_(static_cast<std::size_t>(machine.timing.queues.store_lines)),
      landings_(landing_lines(machine, l1_bytes)) {}

Cycle LoadStoreUnit::use_port(Cycle now, Cycle cycles) {
  port_busy_cycles_ += cycles;
  spare_port_.serve(now, cycles);
  return port_.serve(now, cycles);
}

// A warp gets what the operands of products leave. A group of schedulers gets only its turns, even while the
// others leave theirs unused.
Cycle LoadStoreUnit::use_port(Cycle now, Cycle cycles, const Warp& warp) {
  if (const Cycle left = operands_end_ - std::max(now, port_.free_at());
      left > 0 && warp.next->action != Action::AsyncCopy)
    port_.serve(now, operand_share_ * std::min(left, cycles / std::max(1e-3, 1 - operand_share_)));
  const Cycle passed_at = use_port(now, cycles);
  if (turns_.size() == 1) return passed_at;
  const Cycle stretched = cycles * static_cast<double>(turns_.size());
  return std::max(passed_at, turns_[warp.partition->group()].serve(now, stretched) - stretched + cycles);
}

Cycle LoadStoreUnit::feed_tensor_cores(Cycle now, Cycle cycles) {
  port_busy_cycles_ += cycles;
  return spare_port_.serve(now, cycles);
}

// Lanes in a row cross the cluster's network together, a sector to a packet. Any others go one by one. A load
// first asks for each line, and an atomic's packets go both ways.
AccessTimes LoadStoreUnit::remote(Cycle now, const Warp& warp) {
  const SharedTiming& timing = machine_.timing.shared;
  const Event& event = warp.event;
  const double lanes = std::popcount(event.lanes), bytes = lanes * warp.next->source->bytes;
  const bool in_a_row = event.wavefronts <= event.detail;
  const Cycle sending = (in_a_row ? std::ceil(bytes / sector_bytes) : lanes) * machine_.remote_packet_cycles;
  const Cycle asking = (in_a_row ? std::ceil(bytes / line_bytes) : lanes) * machine_.remote_ask_cycles;
  const Action action = warp.next->action;
  const Cycle cycles = sending + (action == Action::Atomic ? sending : action == Action::Store ? 0 : asking);
  const Cycle left_at =
      cluster_link_.serve(use_port(now, timing.wavefront_cycles, warp) - timing.wavefront_cycles, cycles);
  return {left_at, left_at + timing.remote_latency_cycles};
}

// Unlike shared memory, L1 hands back one word a lane in a pass even when the lanes agree. The data of an
// asynchronous copy passes the port once, as a fill.
Cycle LoadStoreUnit::port_cycles(const Warp& warp) const {
  const Timing& timing = machine_.timing;
  const Instruction& instruction = *warp.next->source;
  if (instruction.action == Action::AsyncCopy && instruction.bypasses_l1)
    return timing.shared.wavefront_cycles;
  double passes = std::max<unsigned>({1, warp.event.wavefronts, instruction.bytes / 4});
  // A store's data passes a sector at a time.
  if (writes_memory(instruction.action))
    passes = std::max(passes, 1.0 * std::popcount(warp.event.lanes) * instruction.bytes / sector_bytes);
  return passes * timing.shared.wavefront_cycles;
}

AccessTimes LoadStoreUnit::shared(Cycle now, const Warp& warp) {
  const SharedTiming& timing = machine_.timing.shared;
  const Event& event = warp.event;
  if (event.remote) return remote(now, warp);
  const bool atomic = warp.next->action == Action::Atomic;
  const double passes = std::max<unsigned>({1, event.wavefronts, atomic ? event.amount : 0});
  const bool swaps = atomic && warp.next->source->atomic == AtomicKind::CompareSwap;
  const Cycle pass_cycles =
      atomic ? std::max(timing.atomic_cycles, swaps ? timing.swap_cycles : 0) : timing.wavefront_cycles;
  if (swaps && event.amount > 1) {
    // Of the lanes on one word only one succeeds. The others load it again and retry, a round for each.
    const Cycle round = 2 * (timing.latency_cycles + machine_.timing.core.taken_branch_cycles);
    const Cycle left_at = use_port(now, passes * (pass_cycles + timing.wavefront_cycles), warp);
    return {left_at, left_at + timing.latency_cycles + (event.amount - 1) * round};
  }
  const Cycle left_at = use_port(now, passes * pass_cycles, warp);
  const Cycle replays = (passes - 1) * std::max(pass_cycles, timing.conflict_latency_cycles);
  const Cycle more_registers = std::max<int>(warp.next->result_cycles, 1) - 1;
  return {left_at, left_at - passes * pass_cycles + replays + more_registers + timing.latency_cycles};
}

AccessTimes LoadStoreUnit::shuffle(Cycle now, const Warp& warp) {
  const SharedTiming& timing = machine_.timing.shared;
  const Cycle left_at = use_port(now, timing.shuffle_cycles, warp);
  return {left_at, left_at - timing.shuffle_cycles + timing.shuffle_latency_cycles};
}

AccessTimes LoadStoreUnit::empty_pass(Cycle now, const Warp& warp) {
  const Cycle left_at = use_port(now, machine_.timing.shared.wavefront_cycles, warp);
  return {left_at, left_at};
}

Cycle LoadStoreUnit::uniform_constant(Cycle now, const Warp& warp) {
  return warp.partition->uniform_cache().read(now, warp.event.address, constant_source_);
}

AccessTimes LoadStoreUnit::constant(Cycle now, const Warp& warp) {
  const L1Timing& timing = machine_.timing.l1;
  const Cycle left_at =
      constant_port_.serve(now, std::max(1U, warp.event.amount) * timing.constant_address_cycles);
  Cycle read_at = left_at - timing.constant_address_cycles;
  if (warp.event.space == Space::Constant)
    read_at = std::max(read_at, constants_.read(read_at, warp.event.address, constant_source_));
  return {left_at, read_at + timing.constant_latency_cycles};
}

// The queues on the way overlap, so the longest of them decides.
Cycle LoadStoreUnit::fetch_line(Cycle now, Cycle at, const LineAccess& access, bool alone) {
  const unsigned sectors = sector_count(access.request.sectors);
  const bool is_lone_bulk = access.instruction->action == Action::BulkLoad && !access.instruction->multicast;
  const Cycle sector_cycles = is_lone_bulk ? machine_.bulk_sector_cycles : machine_.fill_sector_cycles;
  const Cycle asking = machine_.timing.l1.request_cycles, filling = sectors * sector_cycles;
  const Cycle asked_at = request_link_.serve(at, asking) - asking;
  const Cycle fills_at = fill_link_.serve(asked_at, filling) - filling;
  const Cycle more_sectors = (sectors - 1) * std::max(sector_cycles, machine_.timing.l2.sector_cycles);
  if (fill_takes_port(*access.instruction, sectors))  // in halves of a line
    use_port(now, machine_.timing.shared.wavefront_cycles * round_up(sectors, 2) / line_sectors);
  const MemoryDelay delay = memory_.read(now, access, alone && sectors <= line_sectors / 2);
  return std::max(fills_at, now + delay.queued) + delay.latency + more_sectors + distance_cycles_;
}

Cycle LoadStoreUnit::load_line(Cycle now, Cycle& at, LineAccess access, bool through_l1, bool alone) {
  memory_.note_read(access);
  L1Tags::Line* const line = through_l1 ? &tags_.allocate(access.request.line) : nullptr;
  if (line != nullptr) {
    if (machine_.gpu->coalescing.rule == CoalescingRule::Lines) access.request.sectors = all_sectors;
    access.request.sectors &= static_cast<std::uint8_t>(~line->sectors);
    if (access.request.sectors == 0) return std::max(at + machine_.timing.l1.latency_cycles, line->filled_at);
  }
  const bool lands = through_l1 || access.instruction->action != Action::AsyncCopy;
  at = std::max({at, misses_.next_free_at(), lands ? landings_.next_free_at() : 0});
  const Cycle done_at = fetch_line(now, at, access, alone);
  misses_.hold_until(done_at);
  if (lands) landings_.hold_until(done_at);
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
  return taken_at + delay.latency + distance_cycles_;
}

Cycle LoadStoreUnit::store_line(Cycle now, Cycle& at, const LineAccess& access, StoreWindow& window) {
  if (const StoreWindow::Entry* const waiting = window.joined_by(access.request, at)) {
    memory_.note_joined_write(now, access);
    return waiting->done_at;
  }
  const MemoryDelay delay = memory_.write(now, access);
  const Cycle done_at = send_line(now, at, access, delay);
  window.add({access.request, done_at - delay.latency - distance_cycles_, done_at});
  return done_at;
}

void LoadStoreUnit::write_through(Cycle at, const LineRequest& request) {
  L1Tags::Line& line = tags_.allocate(request.line);
  line.sectors |= request.sectors;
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

AccessTimes LoadStoreUnit::global(Cycle now, Warp& warp) {
  const Event& event = warp.event;
  const Block& block = *warp.block;
  if (event.footprint == no_footprint) return {now, now};
  const std::vector<LineUse>& lines = block.trace.footprints[event.footprint].lines;
  if (lines.empty()) return {now, now};
  const Timing& timing = machine_.timing;
  const Action action = warp.next->action;
  // The tags are looked up beside the port, which other instructions can use meanwhile.
  const Cycle passes = port_cycles(warp);
  const Cycle line_cycles =
      tags_.lookup_cycles(event.address / line_bytes, lines) / static_cast<double>(lines.size());
  Cycle passed_at = use_port(now, passes, warp);
  Cycle at = std::max(passed_at - passes, tags_free_at_);
  Cycle filtering = 0;  // what the texture unit adds to the latency
  if (const Instruction& fetch = *warp.next->source; fetch.image != ImageAccess::No) {
    const TextureCycles unit =
        texture_cycles(fetch, event, block.trace.footprints[event.footprint], timing.texture);
    passed_at = std::max(passed_at, texture_unit_.serve(at, unit.busy));
    filtering = std::max(0.0, unit.latency - timing.l1.latency_cycles);
  }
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
      done_at = store_line(now, at, access, warp.last_stores);
    } else {
      done_at = load_line(now, at, access, through_l1, alone);
    }
    times.done_at = std::max(times.done_at, done_at);
    at += line_cycles;
  });
  tags_free_at_ = at;
  times.left_at = std::max(passed_at, at);
  times.done_at += filtering;
  return times;
}

AccessTimes LoadStoreUnit::copy_to_block(Cycle now, std::uint32_t bytes) {
  const Timing& timing = machine_.timing;
  use_port(now, timing.shared.wavefront_cycles * bytes / line_bytes);
  const Cycle left_at = cluster_link_.serve(now, machine_.remote_packet_cycles * bytes / sector_bytes);
  return {left_at, left_at + timing.shared.remote_latency_cycles + timing.l1.bulk_latency_cycles};
}

Cycle LoadStoreUnit::take_multicast(Cycle now, std::uint32_t bytes) {
  const Timing& timing = machine_.timing;
  return fill_link_.serve(now, machine_.fill_sector_cycles * bytes / sector_bytes) +
         timing.l2.latency_cycles + timing.l1.bulk_latency_cycles;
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
    done_at += delay.queued + delay.latency;
    return {done_at, done_at};
  }
  Cycle taken_at = now;
  double lines = 0;
  for_each_line(warp.block->trace, action, warp.event, [&](const LineRequest& request) {
    access.request = request;
    if (action == Action::BulkLoad) {
      ++lines;
      memory_.note_read(access);
      done_at = std::max(done_at, fetch_line(now, now, access, false));
    } else {
      Cycle at = use_port(
          now, machine_.timing.shared.wavefront_cycles * sector_count(request.sectors) / line_sectors);
      const MemoryDelay delay = memory_.write(now, access);
      const Cycle written_at = send_line(now, at, access, delay);
      taken_at = std::max(taken_at, written_at - delay.latency - distance_cycles_);
      done_at = std::max(done_at, written_at);
    }
  });
  const L1Timing& timing = machine_.timing.l1;
  const Cycle least = std::max(timing.bulk_least_cycles, warp.event.wavefronts * timing.request_cycles);
  if (const Cycle rest = least - lines * timing.request_cycles; lines > 0 && rest > 0)
    done_at = std::max(done_at, request_link_.serve(now, rest) + machine_.timing.l2.latency_cycles);
  done_at += timing.bulk_latency_cycles;
  return {timing.bulk_store_cycles > 0 ? taken_at + timing.bulk_store_cycles : done_at, done_at};
}

}  // namespace warpwise::inline engine
