#include "executor/contents.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "executor/value.hpp"
#include "ir/float_bits.hpp"
#include "support/error.hpp"

namespace warpwise::inline executor {
namespace {

constexpr std::uint64_t most_shared_bytes = 1 << 20;  // stores past any real shared memory are dropped
constexpr std::uint64_t unknown_buffers = 1 << 17;    // past the places of all variables

unsigned bytes_of(Type type) { return std::max(1U, bits_of(type) / 8); }

constexpr std::uint64_t in_each_byte(std::uint8_t byte) { return byte * std::uint64_t{0x0101010101010101}; }

// A copy of a fixed size is no call.
void copy_element(void* to, const void* from, unsigned bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes == 1) {
    std::memcpy(to, from, 1);
  } else {
    std::memcpy(to, from, bytes);
  }
}

// Half a word that is copied into a whole one would stall the read of that.
std::uint64_t element_at(const void* from, unsigned bytes) {
  if (std::uint32_t word = 0; bytes == sizeof word) {
    std::memcpy(&word, from, sizeof word);
    return word;
  }
  if (bytes == 1) return *static_cast<const std::uint8_t*>(from);
  std::uint64_t bits = 0;
  std::memcpy(&bits, from, bytes);
  return bits;
}

std::span<const std::uint8_t> bytes_from(std::span<const std::uint8_t> bytes, std::uint64_t offset) {
  return bytes.subspan(std::min<std::uint64_t>(offset, bytes.size()));
}

std::uint64_t random_fraction(std::uint64_t key, Type kind) {
  const double fraction = (static_cast<double>(scramble(key) >> 32) + 1) * 0x0.ffp-32;
  return kind == Type::F32 ? std::bit_cast<std::uint32_t>(static_cast<float>(fraction))
                           : float_to_bits(fraction, kind);
}

}  // namespace

Datum stand_in(std::uint64_t key, Type type, Type kind) {
  const unsigned bits = bits_of(type);
  if (is_float(type)) kind = type;
  if (bits <= 8) return {scramble(key) & low_mask(bits), true};
  if (kind == Type::U64 && bits >= 32) {
    const std::uint64_t pointer = variable_address(unknown_buffers) +
                                  (scramble(key / 8) & (placement_spacing / 4 - 1) & ~std::uint64_t{255});
    return {pointer >> (key & 4) * 8 & low_mask(bits), true};
  }
  if (!is_float(kind)) return {scramble(key) & low_mask(bits - 1), true};
  if (kind == Type::F64 && bits == 32)
    return {random_fraction(key / 8 * 8, kind) >> (key & 4) * 8 & 0xffffffff, true};
  if (bits_of(kind) > bits) kind = Type::F16;
  Datum datum{0, true};
  for (unsigned bit = 0; bit < bits; bit += bits_of(kind))
    datum.bits |= random_fraction(key + bit / 8, kind) << bit;
  return datum;
}

LaunchMemory::LaunchMemory(const Program& program, const Launch& launch, LoadWatcher watcher,
                           StandIns stand_ins)
    : program_(program), launch_(launch), watcher_(std::move(watcher)), stand_ins_(stand_ins) {
  for (const Variable& variable : program.variables) variable_contents_.emplace_back(variable.contents);
  for (const auto& [name, contents] : launch.variables) {
    const auto found = std::ranges::find(program.variables, name, &Variable::name);
    if (found == program.variables.end()) {
      throw InputError(program.input_path, 0,
                       fmt::format("the launch gives contents for {}, but no variable has that name", name));
    }
    variable_contents_[found - program.variables.begin()] = contents.view;
  }
  for (const Allocation& buffer : launch.memory.allocations()) {
    if (!buffer.contents.view.empty()) known_.push_back({buffer.base, buffer.contents.view});
  }
  for (std::size_t index = 0; index < program.variables.size(); ++index) {
    if (program.variables[index].space == Space::Global && !variable_contents_[index].empty())
      known_.push_back({program.variables[index].address, variable_contents_[index]});
  }
  std::ranges::sort(known_, {}, &KnownRange::base);
}

std::optional<std::size_t> LaunchMemory::buffer_at(std::uint64_t address) const {
  const Allocation* const allocation = launch_.memory.find(address);
  return allocation != nullptr ? std::optional<std::size_t>(allocation - launch_.memory.allocations().data())
                               : std::nullopt;
}

std::span<const std::uint8_t> LaunchMemory::known_from(Space space, std::uint64_t address) const {
  if (space == Space::Parameter) return bytes_from(launch_.parameters, address);
  if (space != Space::Constant) {
    const auto next = std::ranges::upper_bound(known_, address, {}, &KnownRange::base);
    return next != known_.begin() ? bytes_from((next - 1)->bytes, address - (next - 1)->base)
                                  : std::span<const std::uint8_t>();
  }
  for (std::size_t index = 0; index < program_.variables.size(); ++index) {
    const Variable& variable = program_.variables[index];
    if (variable.space == space &&
        address - variable.address <
            std::max<std::uint64_t>(variable.bytes, variable_contents_[index].size()))
      return bytes_from(variable_contents_[index], address - variable.address);
  }
  return bytes_from(program_.constant_image, address);
}

Datum LaunchMemory::read(Space space, std::uint64_t address, Type type, Type kind) const {
  const std::span<const std::uint8_t> bytes = known_from(space, address);
  const unsigned count = bytes_of(type);
  if (bytes.size() < count)
    return stand_in(space == Space::Constant ? constant_window + address : address, type, kind);
  return {element_at(bytes.data(), count)};
}

Datum LaunchMemory::load(std::uint32_t instruction, Space space, std::uint64_t address, Type type,
                         Type kind) const {
  if (watcher_ && space != Space::Parameter) watcher_({instruction, space, address, bytes_of(type)});
  const Datum datum = read(space, address, type, kind);
  if (!datum.unknown || space != Space::Global || stand_ins_ == StandIns::Random) return datum;
  if (is_float(type) || is_float(kind) || kind == Type::U64) {
    const bool has_halves = bits_of(kind) == 64;
    return stand_ins_ == StandIns::Alike ? stand_in(has_halves ? address & 4 : 0, type, kind) : datum;
  }
  // Machine code loads a 64-bit integer as two words.
  const unsigned bytes = program_.instructions[instruction].bytes == 8 ? 8 : bytes_of(type);
  if (stand_ins_ == StandIns::Alike || address % bytes != 0) return {0, true};
  const auto offset = static_cast<std::uint64_t>(launch_.memory.offset_of(address));
  return {offset / bytes & low_mask(std::min(31U, 8 * bytes_of(type))), true};
}

// Neighbouring lanes mostly lie in one piece.
GlobalStores::Word* GlobalStores::find_word(std::uint64_t address, bool create) const {
  const std::uint64_t number = address / piece_bytes;
  if (number != latest_number_ || (create && latest_ == nullptr)) {
    const auto found = create ? pieces_.try_emplace(number).first : pieces_.find(number);
    latest_number_ = number;
    latest_ = found != pieces_.end() ? &found->second : nullptr;
  }
  return latest_ != nullptr ? &(*latest_)[address % piece_bytes / 8] : nullptr;
}

std::optional<Datum> GlobalStores::read(std::uint64_t address, Type type, Type kind, Datum given) const {
  const Word* const found = find_word(address, false);
  const unsigned start = address % 8, count = std::min(bytes_of(type), 8 - start);
  const unsigned wanted = static_cast<unsigned>(low_mask(count)) << start;
  const unsigned written = found == nullptr ? 0 : found->written & wanted;
  if (written == 0 && given.unknown) return std::nullopt;
  if (std::any_of(skipped_.begin() + (written == 0 ? 0 : found->skips_before), skipped_.end(),
                  [&](const SkippedStores& each) { return each.cover(address); }))
    return stand_in(address, type, kind);
  if (written == 0) return std::nullopt;
  const Word& word = *found;
  given.unknown = (given.unknown && written != wanted) || (word.unknown & written) != 0;
  for (unsigned byte = 0; byte < count; ++byte) {
    if ((written >> (start + byte) & 1) != 0)
      given.bits = (given.bits & ~(std::uint64_t{0xff} << 8 * byte)) | std::uint64_t{word.bytes[start + byte]}
                                                                           << 8 * byte;
  }
  return given;
}

void GlobalStores::write(std::uint64_t address, unsigned bytes, Datum datum) {
  Word& word = *find_word(address, true);
  const unsigned start = address % 8, count = std::min(bytes, 8 - start);
  const auto mask = static_cast<std::uint8_t>(low_mask(count) << start);
  copy_element(&word.bytes[start], &datum.bits, count);
  word.written |= mask;
  word.unknown = datum.unknown ? word.unknown | mask : word.unknown & ~mask;
  word.skips_before = static_cast<std::uint32_t>(skipped_.size());
}

void SharedContents::forget(const SkippedStores& stores) {
  for (std::uint64_t at = 0; at < stores.count && stores.first + at * stores.stride < states_.size(); ++at) {
    const std::uint64_t start = stores.first + at * stores.stride;
    std::fill_n(&states_[start], std::min(stores.bytes, states_.size() - start), Unwritten);
  }
}

Datum SharedContents::read(std::uint64_t offset, Type type, Type kind) const {
  const unsigned count = bytes_of(type);
  if (offset + count > bytes_.size() || states_[offset] == Unwritten)
    return stand_in(shared_window + offset, type, kind);
  return {element_at(&bytes_[offset], count),
          element_at(&states_[offset], count) != (in_each_byte(Known) & low_mask(8 * count))};
}

void SharedContents::write(std::uint64_t offset, unsigned bytes, Datum datum) {
  if (offset + bytes > most_shared_bytes) return;
  if (offset + bytes > bytes_.size()) {
    bytes_.resize(2 * (offset + bytes));
    states_.resize(bytes_.size(), Unwritten);
  }
  copy_element(&bytes_[offset], &datum.bits, bytes);
  const std::uint64_t states = in_each_byte(datum.unknown ? StandIn : Known);
  copy_element(&states_[offset], &states, bytes);
}

}  // namespace warpwise::inline executor
