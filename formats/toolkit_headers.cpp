#include "formats/toolkit_headers.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

namespace warpwise {
namespace {

// The names after the colon. A backslash continues the line, or keeps a blank in a name.
std::vector<std::string> prerequisites(std::string_view rule) {
  std::vector<std::string> names(1);
  for (std::size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
    const bool escape = rule[at] == '\\' && at + 1 < rule.size();
    if (escape) ++at;
    if (rule[at] != '\n' && (escape || (rule[at] != ' ' && rule[at] != '\t'))) {
      names.back() += rule[at];
    } else if (!names.back().empty()) {
      names.emplace_back();
    }
  }
  if (names.back().empty()) names.pop_back();
  return names;
}

std::string hash_of_file(const std::string& path) {
  try {
    return content_hash(read_bytes(path));
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace

std::string file_stamp(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  return fmt::format("{}:{}.{}:{}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

// Three lines for each file: its path, its stamp and the hash of its contents.
std::optional<std::string> describe_headers(std::string_view make_rule, const std::string& marker) {
  std::error_code error;
  const auto started = std::filesystem::last_write_time(marker, error);
  std::string record;
  for (const std::string& path : prerequisites(make_rule)) {
    if (path == marker) continue;
    const std::string stamp = file_stamp(path);
    const std::string hash = hash_of_file(path);
    const auto written = std::filesystem::last_write_time(path, error);
    const bool edited_meanwhile =
        written > started && written <= std::filesystem::file_time_type::clock::now();
    if (error || hash.empty() || edited_meanwhile) return std::nullopt;
    record += fmt::format("{}\n{}\n{}\n", path, stamp, hash);
  }
  return record;
}

bool headers_unchanged(std::string_view record) {
  const auto next_line = [&] {
    const std::string_view line = record.substr(0, record.find('\n'));
    record.remove_prefix(std::min(record.size(), line.size() + 1));
    return line;
  };
  while (!record.empty()) {
    const std::string path(next_line());
    const std::string_view stamp = next_line();
    const std::string_view hash = next_line();
    if (file_stamp(path) != stamp && hash_of_file(path) != hash) return false;
  }
  return true;
}

}  // namespace warpwise
