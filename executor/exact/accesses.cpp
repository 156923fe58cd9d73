// Loads, stores and atomics. The lanes that reach one buffer are served together.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <thread>
#include <utility>

#include "executor/exact/gathers.hpp"
#include "executor/exact/places.hpp"
#include "executor/exact/polls.hpp"
#include "executor/exact/windows.hpp"
#include "ir/float_bits.hpp"
#include "support/bits.hpp"

namespace warpwise::inline executor::exact {
namespace {

std::uint64_t float_atomic(AtomicKind kind, Type type, std::uint64_t old, std::uint64_t value) {
  const double x = float_from_bits(old, type), y = float_from_bits(value, type);
  return float_to_bits(kind == AtomicKind::Add   ? x + y
                       : kind == AtomicKind::Min ? std::fmin(x, y)
                                                 : std::fmax(x, y),
                       type);
}

std::uint64_t atomic_result(AtomicKind kind, Type type, std::uint64_t old, std::uint64_t value) {
  if (type == Type::F32 && kind == AtomicKind::Add) {
    const auto single = [](std::uint64_t bits) {
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    };
    if (const float sum = single(old) + single(value); !std::isnan(sum))
      return std::bit_cast<std::uint32_t>(sum);
  }
  if (is_float(type)) return float_atomic(kind, type, old, value);
  const std::uint64_t sign = is_signed(type) ? std::uint64_t{1} << (bits_of(type) - 1) : 0;
  switch (kind) {
    case AtomicKind::Add:
      return old + value;
    case AtomicKind::Min:
      return std::min(old ^ sign, value ^ sign) ^ sign;
    case AtomicKind::Max:
      return std::max(old ^ sign, value ^ sign) ^ sign;
    case AtomicKind::And:
      return old & value;
    case AtomicKind::Or:
      return old | value;
    case AtomicKind::Xor:
      return old ^ value;
    case AtomicKind::Increment:
      return old >= value ? 0 : old + 1;
    default:
      return old == 0 || old > value ? value : old - 1;
  }
}

class LineGuard {
 public:
  explicit LineGuard(Run::LineLock& lock) : held_(lock.held) {
    while (held_.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
  }
  ~LineGuard() { held_.clear(std::memory_order_release); }
  LineGuard(const LineGuard&) = delete;
  LineGuard& operator=(const LineGuard&) = delete;

 private:
  std::atomic_flag& held_;
};

class WordAccess {
 public:
  WordAccess(Warp& warp, const Step& step, Lanes unsure)
      : warp_(warp),
        step_(step),
        access_(warp.run->code.accesses[step.mode]),
        values_(step.in.subspan(2)),
        unsure_(unsure) {}

  void run(Lanes lanes) {
    const bool loads = access_.action == Action::Load;
    if (warp_.has_unknown && loads) {
      const Lanes lost = (warp_.unknown_in(step_.in[0]) | warp_.unknown_in(step_.in[1]) | unsure_) & lanes;
      lose_results(lost);
      lanes &= ~lost;
    } else if (warp_.has_unknown) {
      warp_.require_known(step_, step_.in.first(2), lanes);
    }
    const Addresses addresses{warp_.rows[step_.in[0]], warp_.rows[step_.in[1]], access_, !loads};
    while (lanes != 0) {
      const Window& window = window_of(addresses, first_lane(lanes));
      const Lanes served = window.buffer == nullptr
                               ? lanes & -lanes
                               : lanes & locate(window, addresses.low, addresses.high, offsets_);
      if (window.buffer == nullptr) {
        lose_results(served);
      } else if (access_.is_strong && window.is_global) {
        serve_line_by_line(window, served);
      } else {
        serve(window, served);
      }
      lanes &= ~served;
    }
  }

 private:
  const Window& window_of(const Addresses& addresses, unsigned lane) {
    try {
      return window_at(warp_, step_, addresses, lane);
    } catch (Stop& stop) {
      if (has_lane(unsure_, lane)) stop.status = ExactStatus::Undecidable;
      throw;
    }
  }

  void lose_results(Lanes lanes) {
    for (const Ref ref : step_.out) warp_.set_unknown(ref, lanes, every_lane);
  }

  void serve(const Window& window, Lanes lanes) {
    if (access_.action == Action::Load) return load(window, lanes);
    if (access_.action == Action::Store) return store(window, lanes);
    const Instruction& instruction = warp_.run->code.instruction(step_);
    if (access_.bytes == 4 && bits_of(instruction.type) == 32 && instruction.atomic != AtomicKind::Exchange &&
        instruction.atomic != AtomicKind::CompareSwap && !warp_.has_unknown && window.is_known())
      return update_words(window.data(), lanes, instruction);
    each_lane(lanes, [&](unsigned lane) { update({window.buffer, window.offset + offsets_[lane]}, lane); });
  }

  void serve_line_by_line(const Window& window, Lanes lanes) {
    const std::uint64_t start = window.buffer->base() + window.offset;
    const auto line_of = [&](Lanes rest) { return (start + offsets_[first_lane(rest)]) / 128; };
    auto& locks = warp_.run->line_locks;
    // Taking a lock waits for all earlier loads, so the misses would otherwise come one by one.
    each_lane(lanes, [&](unsigned lane) {
      __builtin_prefetch(window.data() + offsets_[lane]);
      __builtin_prefetch(&locks[(start + offsets_[lane]) / 128 % locks.size()]);
    });
    while (lanes != 0) {
      const std::uint64_t line = line_of(lanes);
      Lanes rest = lanes;
      while (rest != 0 && line_of(rest) == line) rest &= rest - 1;
      const LineGuard guard(locks[line % locks.size()]);
      serve(window, lanes & ~rest);
      lanes = rest;
    }
  }

  // A row of marks, as the one row of a file.
  static constexpr std::array<Ref, 1> only_row{};

  void load(const Window& window, Lanes lanes) {
    const DeviceBuffer::State state = window.buffer->state();
    if (state == DeviceBuffer::State::Unknown) return lose_results(lanes);
    const unsigned unit = access_.element_bytes;
    gather({window.data(), offsets_, lanes, unit}, warp_.rows, step_.out);
    if (state == DeviceBuffer::State::Known && !warp_.has_unknown) return;
    for (std::size_t i = 0; i < step_.out.size(); ++i) {
      Lanes unknown = 0;
      if (state == DeviceBuffer::State::Mixed) {
        Row marks{};
        gather({window.buffer->marks() + window.offset + i * unit, offsets_, lanes, unit}, {{&marks}},
               only_row);
        unknown = true_lanes(marks);
      }
      warp_.set_unknown(step_.out[i], lanes, unknown);
    }
  }

  void store(const Window& window, Lanes lanes) {
    const unsigned unit = access_.element_bytes;
    if (!warp_.has_unknown && window.is_known())
      return scatter({window.data(), offsets_, lanes, unit}, warp_.rows, values_);
    DeviceBuffer& buffer = *window.buffer;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const Lanes unknown = (warp_.unknown_in(values_[i]) | unsure_) & lanes;
      if (unknown == lanes && buffer.state() == DeviceBuffer::State::Unknown) continue;
      scatter({window.data() + i * unit, offsets_, lanes, unit}, warp_.rows, values_.subspan(i, 1));
      if (unknown == 0 && buffer.state() == DeviceBuffer::State::Known) continue;
      Row marks{};
      each_lane(unknown, [&](unsigned lane) { marks[lane] = ~0U; });
      scatter({buffer.marks() + window.offset + i * unit, offsets_, lanes, unit}, {{&marks}}, only_row);
    }
  }

  // The usual atomics, on one known word each.
  void update_words(std::uint8_t* data, Lanes lanes, const Instruction& instruction) {
    const Row& values = warp_.rows[values_[0]];
    const AtomicKind kind = instruction.atomic;
    const Type type = instruction.type;
    each_lane(lanes, [&](unsigned lane) {
      std::uint32_t old = 0;
      std::memcpy(&old, data + offsets_[lane], sizeof old);
      const auto result = static_cast<std::uint32_t>(atomic_result(kind, type, old, values[lane]));
      std::memcpy(data + offsets_[lane], &result, sizeof result);
      if (!step_.out.empty()) warp_.rows[step_.out[0]][lane] = old;
    });
  }

  void update(const Place& place, unsigned lane) {
    const Instruction& instruction = warp_.run->code.instruction(step_);
    const unsigned bytes = access_.bytes, element = bits_of(instruction.type) / 8;
    std::array<std::uint32_t, 16> words{};  // for a compare-and-swap, the new value follows the expected one
    bool unknown = has_lane(unsure_, lane);
    for (std::size_t i = 0; i < std::min(values_.size(), words.size()); ++i) {
      words[i] = warp_.rows[values_[i]][lane];
      unknown |= has_lane(warp_.unknown_in(values_[i]), lane);
    }
    const bool was_unknown = !place.is_known(bytes);
    std::array<std::uint32_t, 8> old{};
    std::memcpy(old.data(), place.data(), bytes);
    if (instruction.atomic == AtomicKind::Exchange) {
      std::memcpy(place.data(), words.data(), bytes);
    } else if (instruction.atomic == AtomicKind::CompareSwap) {
      if (std::memcmp(old.data(), words.data(), bytes) == 0)
        std::memcpy(place.data(), &words[(bytes + 3) / 4], bytes);
    } else {
      // Scalar halves have a register each.
      const unsigned stride = values_.size() * 4 > bytes ? 4 : element;
      for (std::size_t i = 0; i < bytes / element; ++i) {
        std::uint64_t x = 0, y = 0;
        std::memcpy(&x, place.data() + i * element, element);
        std::memcpy(&y, reinterpret_cast<const std::uint8_t*>(words.data()) + i * stride, element);
        x = atomic_result(instruction.atomic, instruction.type, x, y);
        std::memcpy(place.data() + i * element, &x, element);
      }
    }
    place.mark(bytes, unknown || (was_unknown && instruction.atomic != AtomicKind::Exchange));
    const unsigned unit = access_.element_bytes;
    for (std::size_t i = 0; i < step_.out.size(); ++i) {
      warp_.rows[step_.out[i]][lane] = old[i * unit / 4] >> (i * unit % 4 * 8) & low_mask(8 * unit);
      warp_.set_unknown(step_.out[i], Lanes{1} << lane, was_unknown ? every_lane : unsure_);
    }
  }

  Warp& warp_;
  const Step& step_;
  const Access& access_;
  std::span<const Ref> values_;
  Lanes unsure_;
  Row offsets_;  // NOLINT(*-member-init): `locate` fills it
};

}  // namespace

void access_words(Warp& warp, const Step& step, Lanes lanes, Lanes unsure) {
  WordAccess(warp, step, unsure).run(lanes);
  if (warp.run->code.accesses[step.mode].is_strong) note_poll(warp, step, lanes);
}

}  // namespace warpwise::inline executor::exact
