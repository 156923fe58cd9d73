#include "jobs/command/source_names.hpp"

#include <algorithm>
#include <string>

#include "support/strings.hpp"

namespace warpwise::inline jobs {

bool has_source_name(const std::filesystem::path& path, std::string_view more) {
  const std::string ending = to_lower(path.extension().string());
  const auto is_among = [&](std::string_view endings) {
    return std::ranges::count(split_words(endings), ending) > 0;
  };
  return is_among(".cu .cuh .hip .h .hh .hpp .hxx .inl .inc .c .cc .cpp .cxx .cl .py .jl .rs") ||
         is_among(more);
}

}  // namespace warpwise::inline jobs
