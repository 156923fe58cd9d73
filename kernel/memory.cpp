#include "kernel/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "kernel/float_bits.hpp"
#include "kernel/value.hpp"
#include "support/error.hpp"

namespace warpwise {
namespace {

constexpr std::uint64_t most_shared_bytes = 1 << 20;  // stores past any real shared memory are dropped

unsigned bytes_of(Type type) { return std::max(1U, bits_of(type) / 8); }

}  // namespace

LaunchMemory::LaunchMemory(const Program& program, const Launch& launch, bool float_stand_ins)
    : program_(program), launch_(launch), float_stand_ins_(float_stand_ins) {
  for (const Variable& variable : program.variables) variable_contents_.emplace_back(variable.contents);
  for (const auto& [name, contents] : launch.variables) {
    const auto found = std::ranges::find(program.variables, name, &Variable::name);
    if (found == program.variables.end()) {
      throw InputError(program.input_path, 0,
                       fmt::format("the launch gives contents for {}, but no variable has that name", name));
    }
    variable_contents_[found - program.variables.begin()] = contents.view;
  }
}

// Floats lie in (0, 1). Where the slice holds no floating point, words are any non-negative integer.
Datum LaunchMemory::stand_in(std::uint64_t key, Type type) const {
  const unsigned bits = bits_of(type);
  if (bits <= 8) return {scramble(key) & low_mask(bits), true};
  if (!float_stand_ins_) return {scramble(key) & low_mask(bits - 1), true};
  const auto fraction = [](std::uint64_t of) {
    return (static_cast<double>(scramble(of) >> 32) + 1) * 0x0.ffp-32;
  };
  if (is_float(type)) return {float_to_bits(fraction(key), type), true};
  if (bits == 16) return {float_to_bits(fraction(key), Type::F16), true};
  const std::uint64_t high = bits == 64 ? float_to_bits(fraction(key + 4), Type::F32) << 32 : 0;
  return {high | float_to_bits(fraction(key), Type::F32), true};
}

Datum LaunchMemory::read_from(std::span<const std::uint8_t> bytes, std::uint64_t offset, Type type,
                              std::uint64_t key) const {
  if (offset >= bytes.size() || bytes.size() - offset < bytes_of(type)) return stand_in(key, type);
  Datum datum;
  std::memcpy(&datum.bits, bytes.data() + offset, bytes_of(type));
  return datum;
}

Datum LaunchMemory::read_constant(std::uint64_t address, Type type) const {
  for (std::size_t index = 0; index < program_.variables.size(); ++index) {
    const Variable& variable = program_.variables[index];
    if (variable.space == Space::Constant && address - variable.address < variable.bytes) {
      return read_from(variable_contents_[index], address - variable.address, type,
                       constant_window + address);
    }
  }
  return read_from(program_.constant_image, address, type, constant_window + address);
}

Datum LaunchMemory::read(Space space, std::uint64_t address, Type type) const {
  if (space == Space::Parameter) return read_from(launch_.parameters, address, type, address);
  if (space == Space::Constant) return read_constant(address, type);
  const std::uint64_t region = region_of(address), offset = address - region_start(region);
  if (region - first_buffer_region < launch_.buffers.size()) {
    return read_from(launch_.buffers[region - first_buffer_region].contents.view, offset, type, address);
  }
  for (std::size_t index = 0; region >= first_variable_region && index < program_.variables.size(); ++index) {
    if (program_.variables[index].address == region_start(region))
      return read_from(variable_contents_[index], offset, type, address);
  }
  return stand_in(address, type);
}

Datum SharedContents::read(std::uint64_t offset, Type type, const LaunchMemory& stand_ins) const {
  const unsigned count = bytes_of(type);
  if (offset + count > bytes_.size() || states_[offset] == Unwritten)
    return stand_ins.stand_in(shared_window + offset, type);
  Datum datum;
  std::memcpy(&datum.bits, &bytes_[offset], count);
  for (unsigned byte = 0; byte < count; ++byte) datum.unknown |= states_[offset + byte] != Known;
  return datum;
}

void SharedContents::write(std::uint64_t offset, unsigned bytes, Datum datum) {
  if (offset + bytes > most_shared_bytes) return;
  if (offset + bytes > bytes_.size()) {
    bytes_.resize(2 * (offset + bytes));
    states_.resize(bytes_.size(), Unwritten);
  }
  std::memcpy(&bytes_[offset], &datum.bits, bytes);
  std::fill_n(&states_[offset], bytes, datum.unknown ? StandIn : Known);
}

}  // namespace warpwise
