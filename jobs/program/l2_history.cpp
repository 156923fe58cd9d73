#include "jobs/program/l2_history.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "memory/traffic/l2_stack.hpp"
#include "model/stream_rates.hpp"

namespace warpwise::inline jobs {
namespace {

constexpr std::size_t most_pieces = 1024;
constexpr double steps_an_l2 = 12;  // a step then hardly ages the cache
constexpr double most_launch_steps = 64;

// The steps' parts in the order of their reversed bits, so that any run of them is spread over the range.
std::uint64_t spread_part(std::uint64_t step, std::uint64_t steps) {
  std::uint64_t part = 0;
  for (; steps > 1; steps /= 2, step /= 2) part = 2 * part + step % 2;
  return part;
}

}  // namespace

L2History::L2History(const Gpu& gpu) {
  const L2Timing& l2 = gpu.timing.l2;
  const auto size = static_cast<double>(gpu.device.l2_bytes);
  others_ = other_partitions_share(gpu);
  // The measured room is for lines with one user. A second launch may leave another copy.
  all_hit_bytes_ = l2.all_hit_share * size * (1 + others_) / (1 + others_ + others_ * others_);
  all_miss_bytes_ = l2.all_miss_share * size;
  most_dirty_bytes_ = (l2.dirty_hit_share + l2.dirty_miss_share) / 2 * size;
  cleaning_share_ = l2.cleaning_share;
}

L2History::Piece L2History::Piece::part(std::uint64_t low, std::uint64_t high) const {
  const double share = static_cast<double>(high - low) / static_cast<double>(range.bytes);
  return {{low, high - low}, share * bytes, share * dirty_bytes, depth_bytes, far_share};
}

double L2History::evicted_share(double depth_bytes) const {
  return miss_ramp(depth_bytes, all_hit_bytes_, all_miss_bytes_);
}

// A write, or a read from DRAM, leaves a line at its home and in the SM's partition. Further reads add
// copies.
void L2History::touch(Piece piece, const TouchedRange& how, L2Use& use) {
  double held_bytes = 0, far_bytes = 0;
  for (std::size_t at = pieces_.size(); at-- > 0;) {
    const Piece old = pieces_[at];
    const std::uint64_t low = std::max(old.range.address, piece.range.address),
                        high = std::min(old.range.end(), piece.range.end());
    if (high <= low || old.bytes <= 0) continue;
    // Where one of the two leaves gaps, its lines are taken to be among the other's.
    Piece left = old.part(low, high);
    const double common = std::min(left.bytes, piece.part(low, high).bytes),
                 dirty = common * old.dirty_bytes / old.bytes;
    const double held =
        std::min(common - (common - dirty) * evicted_share(old.depth_bytes), piece.bytes - held_bytes);
    held_bytes += held;
    far_bytes += held * old.far_share;
    piece.dirty_bytes += dirty;
    left.bytes -= common;
    left.dirty_bytes -= dirty;
    pieces_[at] = left;
    for (const Piece& rest : {old.part(high, old.range.end()), old.part(old.range.address, low)}) {
      if (rest.range.bytes > 0) pieces_.insert(pieces_.begin() + static_cast<std::ptrdiff_t>(at), rest);
    }
  }
  piece.dirty_bytes = how.is_written ? piece.bytes : std::min(piece.bytes, piece.dirty_bytes);
  piece.far_share =
      others_ * (how.is_written ? others_ : (far_bytes + others_ * (piece.bytes - held_bytes)) / piece.bytes);
  pieces_.push_back(piece);
  use.written_bytes += how.is_written ? piece.bytes : 0;
  if (!how.is_read) return;
  use.read_bytes += piece.bytes;
  use.missed_bytes += piece.bytes - held_bytes;
  use.far_bytes += far_bytes;
}

// The oldest dirty lines are written back at once if there are too many. Those that only stay because they
// are dirty follow at a pace that L2's traffic sets, and never while it is idle.
double L2History::make_room(double touched_bytes) {
  double newer = 0, excess = -most_dirty_bytes_;
  for (const Piece& piece : pieces_) {
    newer += piece.bytes;
    excess += piece.dirty_bytes;
  }
  double older_dirty = 0, written_back = 0;
  for (Piece& piece : pieces_) {
    const double depth = newer - piece.bytes / 2;
    newer -= piece.bytes;
    piece.depth_bytes = std::max(piece.depth_bytes, depth + older_dirty / (1 + others_));
    const double aged =
        std::min(cleaning_share_ * touched_bytes - written_back, piece.dirty_bytes * evicted_share(depth));
    const double cleaned = std::min(piece.dirty_bytes, std::max({0.0, excess - written_back, aged}));
    piece.dirty_bytes -= cleaned;
    written_back += cleaned;
    older_dirty += piece.dirty_bytes;
  }
  std::erase_if(pieces_, [&](const Piece& piece) {
    return piece.bytes < 1 || (piece.dirty_bytes < 1 && piece.depth_bytes >= all_miss_bytes_);
  });
  if (pieces_.size() > most_pieces) pieces_.erase(pieces_.begin(), pieces_.end() - most_pieces);
  return written_back;
}

L2Use L2History::use(const std::vector<TouchedRange>& touched) {
  const auto parts_for = [&](double bytes, double parts_an_l2) {
    return std::bit_ceil(static_cast<std::uint64_t>(
        std::min(most_launch_steps, 1 + parts_an_l2 * bytes / std::max(1.0, all_miss_bytes_))));
  };
  double bytes = 0;
  for (const TouchedRange& each : touched) bytes += each.bytes;
  const std::uint64_t steps = parts_for(bytes, steps_an_l2);
  L2Use use;
  for (std::uint64_t step = 0; step < steps; ++step) {
    for (const TouchedRange& each : touched) {
      const std::uint64_t parts = std::min(steps, parts_for(each.bytes, 4 * steps_an_l2)),
                          length = each.range.bytes / parts, turn = step * parts / steps;
      if (step % (steps / parts) != 0 || length == 0 || each.bytes <= 0) continue;
      const std::uint64_t low =
          each.range.address + length * (each.is_in_parts ? spread_part(turn, parts) : turn);
      touch(Piece{each.range, each.bytes}.part(low, low + length), each, use);
    }
    use.written_back_bytes += make_room(bytes / static_cast<double>(steps));
  }
  return use;
}

}  // namespace warpwise::inline jobs
