#include "formats/toolkit_cache.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstdlib>
#include <filesystem>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace warpwise {
namespace {

// An entry is the hash of the rest, then its parts. The version is in the folder's name, so releases never
// meet each other's entries.
constexpr std::string_view cache_version = "tools-1";
constexpr std::size_t cache_hash_digits = 32;

std::string join_with_lengths(const std::vector<std::string_view>& parts) {
  std::string joined;
  for (const std::string_view part : parts)
    joined.append(std::to_string(part.size())).append(1, '\n').append(part);
  return joined;
}

std::optional<std::vector<std::string>> split_by_lengths(std::string_view joined) {
  std::vector<std::string> parts;
  while (!joined.empty()) {
    std::size_t length = 0;
    const auto [end, error] = std::from_chars(joined.data(), joined.data() + joined.size(), length);
    const auto start = static_cast<std::size_t>(end - joined.data()) + 1;
    if (error != std::errc{} || start > joined.size() || length > joined.size() - start) return std::nullopt;
    parts.emplace_back(joined.substr(start, length));
    joined.remove_prefix(start + length);
  }
  return parts;
}

}  // namespace

std::string cache_folder() {
  const std::pair<const char*, const char*> choices[] = {
      {"WARPWISE_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/warpwise"}, {"HOME", "/.cache/warpwise"}};
  for (const auto& [variable, below] : choices) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return fmt::format("{}{}/{}", value, below, cache_version);
  }
  return {};
}

CacheEntry::CacheEntry(const std::vector<std::string_view>& inputs)
    : folder_(cache_folder()), key_(content_hash(join_with_lengths(inputs))) {}

std::optional<std::vector<std::string>> CacheEntry::load() const {
  const std::string path = folder_ + "/" + key_;
  std::error_code error;
  if (folder_.empty() || !std::filesystem::is_regular_file(path, error)) return std::nullopt;
  try {
    const std::string entry = read_bytes(path);
    if (entry.size() < cache_hash_digits) return std::nullopt;
    const std::string_view rest = std::string_view(entry).substr(cache_hash_digits);
    return entry.starts_with(content_hash(rest)) ? split_by_lengths(rest) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void CacheEntry::store(const std::vector<std::string_view>& parts) const {
  if (folder_.empty()) return;
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  const std::string joined = join_with_lengths(parts);
  try {
    write_file(folder_ + "/" + key_, content_hash(joined) + joined);
  } catch (const InputError&) {
    return;  // a full or read-only disk: the tool runs again next time
  }
}

}  // namespace warpwise
