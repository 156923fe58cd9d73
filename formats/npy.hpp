// NumPy's .npy files, mapped into memory so that only the pages that a kernel reads are ever loaded.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernel/launch.hpp"

namespace warpwise {

struct NpyArray {
  std::string type;  // as NumPy spells it, such as "<f4"
  std::uint64_t item_bytes = 0;
  std::vector<std::uint64_t> shape;
  Bytes data;  // little-endian, in the file's own order, as a copy to the device would leave it
};

NpyArray read_npy(const std::string& path);
// `name` stands for the file in messages.
NpyArray parse_npy(const Bytes& file, const std::string& name);

// Bytes that own their storage.
Bytes own_bytes(std::vector<std::uint8_t> bytes);

}  // namespace warpwise
