// Tells whether the headers that a compilation read are still the same, without running the compiler.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpwise {

// A file's size and times of change, or nothing if it is not there.
std::string file_stamp(const std::string& path);

// A record of the files in a Make rule, as `nvcc -MD` writes it. `marker` is a file written just before the
// compiler started, and is left out. There is no record if another was changed after it.
std::optional<std::string> describe_headers(std::string_view make_rule, const std::string& marker);

bool headers_unchanged(std::string_view record);

}  // namespace warpwise
