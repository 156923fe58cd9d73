#include "jobs/check/annotations.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>

#include "jobs/check/definitions.hpp"
#include "jobs/command/source_names.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpwise::inline jobs {
namespace {

// The working folder itself, if no folder above it is a checkout.
std::filesystem::path repository_root() {
  const std::filesystem::path working = resolved_path(".");
  std::error_code absent;
  for (std::filesystem::path folder = working; folder != folder.parent_path();
       folder = folder.parent_path()) {
    if (std::filesystem::exists(folder / ".git", absent)) return folder;
  }
  return working;
}

// Builds and environments hold copies of sources, and other people's.
bool is_generated_folder(const std::filesystem::path& folder) {
  return folder.filename().string().starts_with('.') || folder.filename() == "node_modules" ||
         is_file(folder / "CMakeCache.txt") || is_file(folder / "pyvenv.cfg");
}

class Repository {
 public:
  // Relative to the root; empty if it is no file there. The compiler may have run in another folder or in a
  // container, so the longest end of the path that is a source file here counts too.
  [[nodiscard]] std::string path_of(const std::string& file) const {
    const std::filesystem::path inside = std::filesystem::path(resolved_path(file)).lexically_relative(root_);
    if (is_file(file)) return *inside.begin() == ".." ? "" : inside.string();
    if (!has_source_name(file)) return "";
    const std::string normal = "/" + std::filesystem::path(file).lexically_normal().string();
    for (std::size_t at = 0; at != std::string::npos; at = normal.find('/', at + 1)) {
      const std::string end = normal.substr(at + 1);
      if (!end.starts_with('/') && !end.starts_with("../") && is_file(root_ / end)) return end;
    }
    return "";
  }

  // In `file` or in a file named like it, or else in the only file that defines it.
  std::optional<FilePlace> definition_of(const std::string& kernel, const std::string& file) {
    if (!definitions_) read_definitions();
    const std::vector<FilePlace>& all = (*definitions_)[bare_kernel_name(kernel)];
    const auto stem = [](const std::string& path) {
      const std::string name = std::filesystem::path(path).filename().string();
      return name.substr(0, name.find('.'));
    };
    for (const int nearness : {2, 1, 0}) {
      std::vector<FilePlace> places = all;
      std::erase_if(places, [&](const FilePlace& place) {
        return nearness == 2 ? place.file != path_of(file) : nearness == 1 && stem(place.file) != stem(file);
      });
      const auto in_first_file = [&](const FilePlace& place) { return place.file == places[0].file; };
      if (!places.empty() && std::ranges::all_of(places, in_first_file)) return places[0];
    }
    return std::nullopt;
  }

 private:
  void read_definitions() {
    constexpr std::size_t most_entries = 200'000;  // the working folder may be a whole disk
    definitions_.emplace();
    std::error_code error;
    std::filesystem::recursive_directory_iterator entry(
        root_, std::filesystem::directory_options::skip_permission_denied, error);
    for (std::size_t seen = 0; entry != end(entry) && seen < most_entries; entry.increment(error), ++seen) {
      if (entry->is_directory(error) && is_generated_folder(entry->path())) entry.disable_recursion_pending();
      if (has_source_name(entry->path()) && entry->is_regular_file(error) && !entry->is_symlink(error))
        read_definitions_in(entry->path());
    }
  }

  void read_definitions_in(const std::filesystem::path& path) try {
    for (const auto& [name, line] : kernel_definitions(read_text(path), path.extension() == ".py"))
      (*definitions_)[name].push_back({path.lexically_relative(root_), line});
  } catch (const InputError&) {
    return;  // a file that cannot be read was not compiled either
  }

  std::filesystem::path root_ = repository_root();
  std::optional<std::map<std::string, std::vector<FilePlace>>> definitions_;  // by bare name, once needed
};

}  // namespace

CheckResult placed_in_repository(CheckResult result) {
  Repository repository;
  for (Finding& finding : result.findings) {
    FilePlace& place = finding.place;
    if (place.file.empty()) continue;
    const std::string path = repository.path_of(place.file);
    const bool names_source_line = place.line > 0 && has_source_name(place.file);
    FilePlace placed{path.empty() ? place.file : path, std::max<std::size_t>(place.line, 1)};
    if (finding.kernel && (path.empty() || !names_source_line)) {
      placed = repository.definition_of(result.kernels[*finding.kernel].name, place.file).value_or(placed);
      // PTX may name its source without the folder.
      const auto name = [](const std::string& file) { return std::filesystem::path(file).filename(); };
      if (names_source_line && name(placed.file) == name(place.file)) placed.line = place.line;
    }
    place = placed;
  }
  return result;
}

}  // namespace warpwise::inline jobs
