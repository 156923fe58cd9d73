#include "frontends/toolkit/cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <filesystem>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/numbers.hpp"

namespace warpwise::inline frontends {
namespace {

// An entry is the hash of the rest, then its parts. The version of that layout is in the folder's name.
constexpr std::string_view cache_version = "tools-1";
constexpr std::size_t cache_hash_digits = 32;

std::string join_with_lengths(const std::vector<std::string_view>& parts) {
  constexpr std::size_t length_bytes = 21;
  std::size_t bytes = 0;
  for (const std::string_view part : parts) bytes += length_bytes + part.size();
  std::string joined;
  joined.reserve(bytes);  // a part may be a library's cubin of many megabytes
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

std::uint64_t cache_limit_bytes() {
  constexpr const char* variable = "WARPWISE_CACHE_SIZE";
  constexpr std::uint64_t default_bytes = 1ULL << 30;
  const char* value = std::getenv(variable);
  return value == nullptr || *value == '\0' ? default_bytes : parse_size(value, variable);
}

struct StoredEntry {
  std::filesystem::file_time_type used;
  std::uint64_t bytes;
  std::filesystem::path path;
};

// The user chooses the folder, so nothing is listed but what has an entry's name, or that of one half
// written.
void list_cache_entries(const std::filesystem::path& folder, std::vector<StoredEntry>& entries) {
  std::error_code error;
  for (std::filesystem::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    const std::string name = at->path().filename().string();
    const std::size_t digits = std::min(name.find_first_not_of("0123456789abcdef"), name.size());
    if (digits != cache_hash_digits || (name.size() > digits && !name.ends_with(".tmp"))) continue;
    std::error_code gone;
    const std::uint64_t bytes = at->file_size(gone);
    if (!gone) entries.push_back({at->last_write_time(gone), bytes, at->path()});
  }
}

// Removes the entries that were used longest ago.
void trim_cache(const std::filesystem::path& folder, std::uint64_t kept_bytes) {
  std::vector<StoredEntry> entries;
  list_cache_entries(folder, entries);
  std::ranges::sort(entries, std::ranges::greater{}, &StoredEntry::used);
  std::uint64_t bytes = 0;
  for (const StoredEntry& entry : entries) {
    bytes += entry.bytes;
    if (std::error_code gone; bytes > kept_bytes) std::filesystem::remove(entry.path, gone);
  }
}

// Listing a full cache takes as long as a tool's run. So a process does it for its first entry, and leaves
// room for those that it will write before it lists again.
void keep_cache_within(const std::string& folder, std::uint64_t limit_bytes, std::uint64_t added_bytes) {
  static std::atomic<std::int64_t> room_bytes = 0;
  if ((room_bytes -= static_cast<std::int64_t>(added_bytes)) >= 0 && added_bytes < limit_bytes / 16) return;
  room_bytes = static_cast<std::int64_t>(limit_bytes / 16);
  trim_cache(folder, limit_bytes - limit_bytes / 16);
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
    // The date is that of the last use, which trim_cache goes by.
    std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now(), error);
    const std::string_view rest = std::string_view(entry).substr(cache_hash_digits);
    return entry.starts_with(content_hash(rest)) ? split_by_lengths(rest) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void CacheEntry::store(const std::vector<std::string_view>& parts) const {
  if (folder_.empty()) return;
  const std::uint64_t limit_bytes = cache_limit_bytes();
  const std::string joined = join_with_lengths(parts);
  if (joined.size() > limit_bytes / 2)
    return trim_cache(folder_, limit_bytes);  // it would push out all the others
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  try {
    write_file(folder_ + "/" + key_, content_hash(joined) + joined);
  } catch (const InputError&) {
    return;  // a full or read-only disk: the tool runs again next time
  }
  keep_cache_within(folder_, limit_bytes, cache_hash_digits + joined.size());
}

}  // namespace warpwise::inline frontends
