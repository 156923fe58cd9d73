#include "model/block_mix.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpwise {
namespace {

constexpr double class_work_ratio = 1.6;  // between the lightest and heaviest block of a class
constexpr double least_class_share = 0.04;

double work_in(const BlockTrace& block, const EventIndex& index) {
  double work = 0;
  for (const WarpTrace& warp : block.warps) {
    const std::vector<double> weights = run_weights(warp);
    for (std::size_t run = 0; run < warp.runs.size(); ++run) work += weights[run] * warp.runs[run].count;
    const std::vector<EventSite> sites = index.sites(warp);
    for (std::size_t at = 0; at < sites.size(); ++at) work += sites[at].weight * warp.events[at].wavefronts;
  }
  return work;
}

// Samples in order of work are cut into classes; the one nearest each class's mean is timed.
std::vector<BlockClass> form_classes(const LaunchFacts& facts, const std::vector<double>& work) {
  const std::vector<SampledBlock>& samples = facts.workload.samples;
  std::vector<std::size_t> order(samples.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t sample) { return samples[sample].weight <= 0; });
  std::ranges::stable_sort(order, {}, [&](std::size_t sample) { return work[sample]; });
  double all_work = 0;
  for (const std::size_t sample : order) all_work += samples[sample].weight * work[sample];

  std::vector<BlockClass> classes;
  double work_left = all_work;
  for (auto first = order.begin(); first != order.end();) {
    double weight = 0, total = 0;
    auto last = first;
    for (; last != order.end(); ++last) {
      const bool sizeable =
          weight > least_class_share * 4 * facts.placement.blocks && work_left > least_class_share * all_work;
      if (sizeable && work[*last] > class_work_ratio * work[*first]) break;
      weight += samples[*last].weight;
      total += samples[*last].weight * work[*last];
      work_left -= samples[*last].weight * work[*last];
    }
    const std::size_t timed = *std::ranges::min_element(
        first, last, {}, [&](std::size_t sample) { return std::fabs(work[sample] - total / weight); });
    classes.push_back({price_block(facts, samples[timed].trace), work[timed],
                       total / work[timed] / facts.placement.blocks});
    first = last;
  }
  return classes;
}

// Turning the bus round costs most when reads and writes are equal.
double streaming_peak_bytes(double read_bytes, double write_bytes, const DramTiming& dram) {
  if (read_bytes + write_bytes <= 0) return 0;
  const double mixing = std::max(0.0, 1 / dram.copy_share - (1 / dram.read_share + 1 / dram.write_share) / 2);
  return read_bytes / dram.read_share + write_bytes / dram.write_share +
         4 * read_bytes * write_bytes / (read_bytes + write_bytes) * mixing;
}

// A demand on DRAM is counted in the bytes that the datasheet's bandwidth would move in the same time.
void add_dram_demand(const LaunchFacts& facts, BlockMix& mix) {
  const DramTiming& dram = facts.gpu.timing.dram;
  double streamed_reads = mix.dram_read_bytes, streamed_writes = mix.dram_write_bytes, peak_bytes = 0;
  for (std::size_t number = 0; number < facts.traffic.size(); ++number) {
    const auto& [reads, writes] =
        std::tie(facts.traffic[number].dram_read_bytes, facts.traffic[number].dram_write_bytes);
    const Stream& stream = facts.streams.streams[number];
    mix.dram_read_bytes += reads;
    mix.dram_write_bytes += writes;
    // Single granules far apart leave the bus idle between them, and part of a sector has to be read first.
    const bool scattered = stream.random && stream.run_bytes <= dram.granule_bytes;
    const double write_share =
        std::lerp(dram.scattered_write_share, dram.partial_write_share, stream.partial_share);
    if (scattered && write_share > 0) {
      const double granules = writes / std::max<double>(stream.run_bytes, sector_bytes);
      peak_bytes += writes > 0 ? granules * dram.granule_bytes / write_share : reads / dram.scattered_share;
    } else {
      streamed_reads += reads;
      streamed_writes += writes;
    }
  }
  peak_bytes += streaming_peak_bytes(streamed_reads, streamed_writes, dram);
  const Device& device = facts.gpu.device;
  mix.demands[Resource::Dram] = mix.busiest[Resource::Dram] =
      peak_bytes / device.bandwidth_gbs * device.boost_clock_mhz / 1000;
}

}  // namespace

BlockMix mix_blocks(const LaunchFacts& facts) {
  BlockMix mix;
  const EventIndex index(*facts.workload.program);
  for (const SampledBlock& sample : facts.workload.samples)
    mix.sample_work.push_back(work_in(sample.trace, index));
  mix.classes = form_classes(facts, mix.sample_work);
  for (const auto& [cost, work, share] : mix.classes) {
    for (std::size_t resource = 0; resource < resource_count; ++resource) {
      mix.demands[resource] += share * cost.demands[resource];
      mix.busiest[resource] += share * cost.busiest[resource];
    }
    mix.shared_port_cycles += share * cost.shared_port_cycles;
    mix.l2_read_sectors += share * cost.l2_read_sectors;
    mix.l2_write_sectors += share * cost.l2_write_sectors;
    mix.dram_read_bytes += share * cost.evicted_read_bytes;
    mix.dram_write_bytes += share * cost.evicted_write_bytes;
  }
  add_dram_demand(facts, mix);
  return mix;
}

}  // namespace warpwise
