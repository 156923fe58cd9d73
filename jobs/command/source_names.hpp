// Which file names are those of source code.
#pragma once

#include <filesystem>
#include <string_view>

namespace warpwise::inline jobs {

// By the name's ending, in any case. `more` are further endings that count, as in ".ptx .cubin".
bool has_source_name(const std::filesystem::path& path, std::string_view more = "");

}  // namespace warpwise::inline jobs
