#include "jobs/command/outputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <stdexcept>

#include "hwdb/database.hpp"
#include "hwdb/reported.hpp"
#include "jobs/command/source_names.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpwise::inline jobs {
namespace {

// A file is of a kind if it has one of the starts, and all the marks. They hold for every release's files.
struct OutputKind {
  std::string_view name, description;
  std::vector<std::string_view> starts, marks;
};

const OutputKind& output_kind(std::string_view name) {
  static const std::vector<OutputKind> kinds = {
      {"csv", "a table from warpwise tune", {"rank,status,label,"}},
      {"progress", "a progress file of warpwise tune", {"{"}, {"\"warpwise-tune\""}},
      {"trace", "a trace from warpwise simulate", {"{"}, {"\"schema\"", "\"truncated\"", "\"traceEvents\""}},
      {"card", "a hardware file from warpwise gpus", {described_file_heading}},
      {"page", "a page from warpwise report", {"<!DOCTYPE html>"}, {"Predicted by warpwise "}},
      {"baseline", "a baseline", {"{", "<<<<<<<"}, {"\"warpwise-baseline\""}},
      {"text",
       "a text report from warpwise check",
       {"error[", "warning[", "note[", "waived[", "assumed: ", "wrote ",
        "passed: ", "failed: ", "accepted: "},
       {" checked, "}},
      {"json", "a JSON report from warpwise check", {"{"}, {"\"passed\"", "\"written_baseline\""}},
      {"markdown", "a Markdown report from warpwise check", {"### warpwise "}},
      {"github",
       "a list of annotations from warpwise check",
       {"::", "warpwise "},
       {"warpwise ", " checked, "}},
      {"sarif", "a SARIF report from warpwise check", {"{"}, {"\"runs\"", "\"driver\"", "\"warpwise\""}},
      {"junit", "a JUnit report from warpwise check", {"<?xml"}, {"<testsuite name=\"warpwise\""}}};
  const auto found = std::ranges::find(kinds, name, &OutputKind::name);
  if (found == kinds.end()) throw std::logic_error("no such kind of output: " + std::string(name));
  return *found;
}

bool has_name_of_input(const std::string& path) {
  return has_source_name(resolved_path(path), ".def .ptx .cubin .npy .toml");
}

bool may_replace(const std::string& path, const OutputKind& kind) {
  std::string contents;
  try {
    contents = read_text(path);
  } catch (const InputError&) {
    return false;  // every output is text
  }
  const std::string_view text = trim(contents);
  if (text.empty())
    return !has_name_of_input(path);  // mktemp leaves an empty file, but a header may be one too
  return std::ranges::any_of(kind.starts, [&](std::string_view start) { return text.starts_with(start); }) &&
         std::ranges::all_of(kind.marks, [&](std::string_view mark) { return text.find(mark) != text.npos; });
}

std::set<std::string> input_files(const Inputs& inputs) {
  std::set<std::string> files(inputs.files.begin(), inputs.files.end());
  if (files.erase("-") > 0 || files.empty()) files.insert("/dev/stdin");
  for (const GpuChoice& gpu : inputs.gpus) {
    if (!is_file(gpu.name)) continue;
    files.insert(gpu.name);
    if (std::error_code error; !std::filesystem::is_regular_file(gpu.name, error))
      continue;  // a pipe reads once
    for (const auto& [key, provenance] : load_gpu(gpu.name).origins) files.insert(provenance.file);
  }
  return files;
}

void check_output(const Output& output, const std::set<std::string>& inputs) {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(output.path, 0, fmt::format("{} {}", output.option, cause));
  };
  std::error_code error;
  if (!std::filesystem::is_directory(std::filesystem::path(resolved_path(output.path)).parent_path(), error))
    throw InputError(output.path, 0, "cannot write: there is no such folder");
  if (std::filesystem::is_directory(output.path, error))
    throw InputError(output.path, 0, "cannot write: it is a folder");
  if (!is_file(output.path)) return;
  for (const std::string& input : inputs) {
    if (is_same_file(input, output.path))
      refuse(fmt::format("would replace the input {}; name another file", quote(input)));
  }
  if (is_same_file(output.path, "/dev/stdout"))
    refuse("names the file that standard output goes to; name another");
  if (output.kind.empty()) return;
  if (const OutputKind& kind = output_kind(output.kind); !may_replace(output.path, kind))
    refuse(fmt::format("would replace this file, which is not {}; name another, or delete it",
                       kind.description));
}

// Writing to one of these adds to it.
bool is_stream(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_other(path, error) || path == "/dev/stdout" || path == "/dev/stderr";
}

}  // namespace

void check_outputs(const Inputs& inputs, const std::vector<Output>& outputs) {
  std::vector<Output> files = outputs;
  std::erase_if(files, [](const Output& output) { return output.path.empty() || is_stream(output.path); });
  if (files.empty()) return;
  const std::set<std::string> read = input_files(inputs);
  for (auto output = files.begin(); output != files.end(); ++output) {
    for (auto earlier = files.begin(); earlier != output; ++earlier) {
      if (!is_same_file(earlier->path, output->path)) continue;
      throw InputError(output->path, 0,
                       fmt::format("{} and {} would both write this file; give each its own", earlier->option,
                                   output->option));
    }
    check_output(*output, read);
  }
}

}  // namespace warpwise::inline jobs
