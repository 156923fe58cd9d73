#include "engine/l2_contents.hpp"

#include <array>

#include "engine/block_lines.hpp"

namespace warpwise {
namespace {

// Each kernel has buffers of its own, at the same addresses.
std::uint64_t line_of_kernel(std::uint64_t line, std::uint64_t kernel) { return line + (kernel << 57); }

class ExactL2 final : public L2Contents {
 public:
  explicit ExactL2(const MachineModel& machine) : tags_(machine, 1) {}

  void warm(const KernelModel& kernel, std::uint64_t kernel_index, const std::function<void()>& tick) {
    constexpr std::size_t merge_distance = 64;
    const Workload& workload = *kernel.workload;
    for (std::uint64_t block = 0; block < workload.launch.grid.count(); ++block) {
      tick();
      const BlockLines lines =
          block_lines(*workload.program, trace_block(workload, block), merge_distance, SIZE_MAX);
      for (L2Tags::Access access : lines.accesses) {
        if (region_of(access.line * line_bytes) == region_of(local_window)) continue;
        access.line = line_of_kernel(access.line, kernel_index);
        access.reader = reader_of(block);
        tags_.access(access);
      }
    }
  }

  void note_read(const LineAccess& /*access*/) override {}

  L2Lookup look_up(const LineAccess& access) override {
    L2Tags::Access touch = l2_access(*access.instruction, 0, access.request);
    touch.line = line_of_kernel(touch.line, access.block->kernel_index);
    touch.reader = reader_of(access.block->trace.block);
    const L2Tags::Outcome outcome = tags_.access(touch);
    return {outcome.fetched_bytes, outcome.eviction, outcome.filled_at};
  }

 private:
  L2Tags tags_;
};

// Every sector that is asked of L1 adds its instruction's average to the bytes that its buffer owes DRAM, and
// a request to L2 misses whenever enough is owed. So the traffic is right whatever share L1 serves.
class ProfiledL2 final : public L2Contents {
 public:
  explicit ProfiledL2(const MachineModel& machine) : granule_bytes_(machine.timing.dram.granule_bytes) {}

  void note_read(const LineAccess& access) override { owed(access) += traffic_of(access).read_bytes; }

  L2Lookup look_up(const LineAccess& access) override {
    const Action action = access.instruction->action;
    if (action == Action::Store || action == Action::BulkStore) return {.background = traffic_of(access)};
    L2Lookup lookup{.background = {0, traffic_of(access).write_bytes, traffic_of(access).extra_cycles}};
    const double bytes = sector_count(whole_granules(access.request.sectors, granule_bytes_)) * sector_bytes;
    if (double& debt = owed(access); 2 * debt >= bytes) {
      debt -= bytes;
      lookup.fetched_bytes = bytes;
    }
    return lookup;
  }

 private:
  static DramTraffic traffic_of(const LineAccess& access) {
    return access.block->kernel->traffic[access.index].per_sector * sector_count(access.request.sectors);
  }

  double& owed(const LineAccess& access) {
    const std::uint64_t buffer = region_of(access.request.line * line_bytes) % 32;
    return owed_bytes_[(buffer + std::uint64_t{32} * access.block->kernel_index) % owed_bytes_.size()];
  }

  double granule_bytes_;
  std::array<double, 256> owed_bytes_{};
};

}  // namespace

std::unique_ptr<L2Contents> make_exact_l2(const MachineModel& machine, std::span<const KernelModel> kernels,
                                          CacheState cache, const std::function<void()>& tick) {
  auto contents = std::make_unique<ExactL2>(machine);
  for (std::size_t i = 0; cache == CacheState::Warm && i < kernels.size(); ++i)
    contents->warm(kernels[i], i, tick);
  return contents;
}

std::unique_ptr<L2Contents> make_profiled_l2(const MachineModel& machine) {
  return std::make_unique<ProfiledL2>(machine);
}

}  // namespace warpwise
