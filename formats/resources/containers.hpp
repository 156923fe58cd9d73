// Unpacks what holds GPU code: archives, host objects, libraries and programs, fat binaries and offload
// bundles.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace warpwise {

struct DeviceCode {
  enum class Kind : std::uint8_t { Cubin, AmdMetadata, Intermediate };  // the last is PTX or link-time IR
  Kind kind = Kind::Cubin;
  std::string_view bytes;  // uncompressed, and valid only during the call; empty for Intermediate
  std::string target;      // if the container names it
};

// Whether a file that starts so may hold GPU code.
bool is_code_container(std::string_view start);

// Throws InputError, which names `file`, if a container is cut short or damaged.
void for_each_device_code(std::string_view bytes, const std::string& file,
                          const std::function<void(const DeviceCode&)>& visit);

}  // namespace warpwise
