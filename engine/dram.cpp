#include "engine/dram.hpp"

#include <algorithm>
#include <cmath>

namespace warpwise {

Dram::Dram(const MachineModel& machine, MemoryLayout layout)
    : machine_(machine),
      channels_(machine.timing.queues.dram_channels, layout, machine.timing.dram.latency_cycles) {}

// Reads and writes that come close together each cost more than either would alone.
double Dram::turnaround_bytes(DramTraffic traffic) {
  const double memory_bytes = channels_.window_cycles() / machine_.dram_read_byte_cycles;
  const double reads = traffic.read_bytes + std::max(unmatched_bytes_, 0.0);
  const double writes = traffic.write_bytes + std::max(-unmatched_bytes_, 0.0);
  unmatched_bytes_ = std::clamp(reads - writes, -memory_bytes, memory_bytes);
  const double paired = std::min(reads, writes), bytes = traffic.read_bytes + traffic.write_bytes;
  mixed_share_ = (mixed_share_ * memory_bytes + 2 * paired) / (memory_bytes + bytes);
  return paired;
}

Cycle Dram::transfer(Cycle now, std::uint64_t line, DramTraffic traffic, bool scattered, double weight) {
  const DramTraffic weighted = traffic * weight;
  traffic_ += weighted;
  const Cycle service = traffic.read_bytes * (scattered ? machine_.dram_scattered_byte_cycles
                                                        : machine_.dram_read_byte_cycles) +
                        traffic.write_bytes * machine_.dram_write_byte_cycles + traffic.extra_cycles +
                        turnaround_bytes(weighted) / weight * machine_.dram_turnaround_byte_cycles;
  return channels_.delay(now, line, service, weight);
}

// Neighbouring lines lie in one DRAM page and share its luck.
Cycle Dram::read_latency(std::uint64_t line, Cycle queued) const {
  const DramTiming& timing = machine_.timing.dram;
  const std::uint64_t bits = scramble(line / dram_page_lines);
  const auto uniform = [bits](unsigned part) {
    return (static_cast<double>(bits >> (16 * part) & 0xffff) + 0.5) / 0x10000;
  };
  const double bell = (uniform(3) + uniform(2) - 1) * std::sqrt(6.0);  // with a deviation of 1
  const Cycle unloaded =
      std::max(timing.latency_cycles / 2, timing.latency_cycles + bell * timing.latency_spread_cycles);
  const Cycle queue_cycles =
      std::lerp(timing.queue_cycles, std::max(timing.queue_cycles, timing.copy_queue_cycles),
                std::min(mixed_share_, 1.0));
  return unloaded + std::max(0.0, 2 * uniform(1) * channels_.conflict_delay(queue_cycles) - queued);
}

}  // namespace warpwise
