// The 64-bit address space that a launch runs in. Every buffer, and each window of the generic space, has a
// region of its own and starts in the middle of it, so that an address tells what it points into.
#pragma once

#include <cstdint>

namespace warpwise {

enum class Space : std::uint8_t { Generic, Global, Shared, Local, Constant, Parameter };

inline constexpr unsigned region_bits = 40;

constexpr std::uint64_t region_start(std::uint64_t region) { return region << region_bits; }
constexpr std::uint64_t region_of(std::uint64_t address) {
  return (address + (std::uint64_t{1} << (region_bits - 1))) >> region_bits;
}

// Generic address = window + offset in that space.
inline constexpr std::uint64_t shared_window = region_start(1);
inline constexpr std::uint64_t local_window = region_start(2);
inline constexpr std::uint64_t constant_window = region_start(3);
inline constexpr std::uint64_t parameter_window = region_start(4);

// A shared address holds the offset in its low 24 bits. Above them, 0 means this block.
inline constexpr unsigned shared_offset_bits = 24;

// A thread's stack grows down from here in machine code.
inline constexpr std::uint32_t stack_top = 0xfffc00;

inline constexpr std::uint64_t first_buffer_region = 16;
inline constexpr std::uint64_t first_variable_region = 4096;
constexpr std::uint64_t buffer_address(std::uint64_t index) {
  return region_start(first_buffer_region + index);
}
constexpr std::uint64_t variable_address(std::uint64_t index) {
  return region_start(first_variable_region + index);
}

}  // namespace warpwise
