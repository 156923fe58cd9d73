#include "memory/traffic/l2_stack.hpp"

#include <algorithm>
#include <utility>

namespace warpwise::inline memory {

double miss_ramp(double distance, double low, double high) {
  if (distance >= high) return 1;
  return distance <= low ? 0 : (distance - low) / (high - low);
}

void UseOrder::add(std::uint32_t number, double bytes) {
  bytes_ += bytes;
  for (std::size_t at = number; at < sums_.size(); at += at & -at) sums_[at] += bytes;
}

double UseOrder::depth(const Place& place) const {
  double below = 0;
  for (std::uint32_t at = place.number; at > 0; at &= at - 1) below += sums_[at];
  return bytes_ - below;
}

void UseOrder::move_to_top(Place& place, double bytes) {
  if (place.number > 0) add(place.number, -place.bytes);
  place = {++moves_, static_cast<float>(bytes)};
  add(place.number, place.bytes);
}

L2Stack::L2Stack(const Gpu& gpu, std::size_t lines, std::size_t most_touches)
    : timing_(gpu.timing.l2),
      size_bytes_(static_cast<double>(gpu.device.l2_bytes)),
      granule_bytes_(fetches_whole_lines(gpu) ? line_bytes : gpu.timing.dram.granule_bytes),
      partitions_(std::max(1.0, gpu.timing.layout.l2_partitions)),
      lines_(lines),
      used_(most_touches),
      written_(most_touches) {}

double L2Stack::hit_chance(double depth_bytes) const {
  return 1 -
         miss_ramp(depth_bytes, timing_.all_hit_share * size_bytes_, timing_.all_miss_share * size_bytes_);
}

double L2Stack::dirty_chance(const Line& line) const {
  if (line.dirty_line == 0) return 0;
  return 1 - miss_ramp(written_.depth(line.written), timing_.dirty_hit_share * size_bytes_,
                       timing_.dirty_miss_share * size_bytes_);
}

TouchOutcome L2Stack::touch(const GridTouch& touch, double bytes, bool atomic, bool only_at_home) {
  Line& line = lines_[touch.line];
  const auto held = static_cast<float>(line.used.number == 0 ? 0 : hit_chance(used_.depth(line.used)));
  const auto unwritten = held * static_cast<float>(touch.writes ? dirty_chance(line) : 1);
  const unsigned wanted = !touch.writes || atomic ? touch.sectors : 0;
  const unsigned fetched =
      atomic ? wanted : whole_granules(static_cast<std::uint8_t>(wanted), granule_bytes_);
  TouchOutcome outcome;
  for (unsigned sector = 0; sector < line_sectors; ++sector) {
    const auto has = [=](unsigned sectors) { return (sectors >> sector & 1) != 0; };
    float &valid = line.valid[sector], &dirty = line.dirty[sector];
    valid *= held;
    dirty *= unwritten;
    if (has(wanted)) outcome.missed_sectors += 1 - valid;
    if (has(fetched)) outcome.fetched_sectors += 1 - valid;
    if (has(touch.partial & ~fetched)) outcome.partial_sectors += 1 - valid;
    if (has(fetched | touch.sectors)) valid = 1;
    if (touch.writes && has(touch.sectors)) outcome.dirtied_sectors += 1 - std::exchange(dirty, 1);
  }
  line.dirty_line *= unwritten;
  if (touch.writes) {
    outcome.dirtied_lines = 1 - std::exchange(line.dirty_line, 1);
    written_.move_to_top(line.written, bytes);
  }
  // Another block is in any partition, which keeps a copy. The measured sizes are for lines of one block.
  const double others = partitions_ - 1, copies = line.copies * held;
  const bool same = std::exchange(line.block, touch.block) == touch.block;
  line.copies = static_cast<float>(only_at_home ? copies
                                   : same       ? others / partitions_ * (1 - held) + copies
                                                : copies + (others - copies) / partitions_);
  used_.move_to_top(line.used, bytes * (1 + line.copies) / (1 + others / partitions_));
  return outcome;
}

void L2Stack::age(double bytes, double dirty_bytes) {
  UseOrder::Place used, written;
  used_.move_to_top(used, bytes);
  written_.move_to_top(written, dirty_bytes);
}

double L2Stack::share_that_fits(double more_bytes, double more_dirty_bytes) const {
  const double room = (timing_.all_hit_share + timing_.all_miss_share) / 2 * size_bytes_ - bytes(),
               dirty_room =
                   (timing_.dirty_hit_share + timing_.dirty_miss_share) / 2 * size_bytes_ - dirty_bytes();
  return std::clamp(std::min(room / std::max(1.0, more_bytes), dirty_room / std::max(1.0, more_dirty_bytes)),
                    0.0, 1.0);
}

TouchOutcome L2Stack::still_dirty(std::uint32_t number) const {
  const Line& line = lines_[number];
  if (line.dirty_line == 0) return {};
  const double chance =
      dirty_chance(line) * hit_chance(used_.depth(line.used) / std::max(1e-9, timing_.cleaning_depth_share));
  TouchOutcome outcome{.dirtied_lines = chance * line.dirty_line};
  for (const float dirty : line.dirty) outcome.dirtied_sectors += chance * dirty;
  return outcome;
}

}  // namespace warpwise::inline memory
