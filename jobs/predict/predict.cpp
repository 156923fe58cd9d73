#include "jobs/predict/predict.hpp"

#include <algorithm>
#include <filesystem>

#include "hwdb/waves.hpp"
#include "jobs/command/source_names.hpp"
#include "jobs/predict/guesses.hpp"
#include "model/engine_only.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpwise::inline jobs {
namespace {

constexpr std::size_t most_quoted_lines = 10;

// The input names these files, and a report may be public, so nothing but source code is ever opened.
bool is_source_file(const std::filesystem::path& path) {
  return has_source_name(path, ".ptx") && is_file(path.string());
}

std::string read_source_file(const Kernel& kernel, const std::string& file) {
  const std::string& input = kernel.program->input_path;
  const std::string name = std::filesystem::path(file).filename().string();
  const bool is_input_text = kernel.program->level != Level::Sass;  // and not a library of a gigabyte
  for (const std::string& path : {path_beside(input, file), file, path_beside(input, name)}) {
    try {
      if (is_source_file(path) || (path == input && is_input_text && is_file(path))) return read_text(path);
    } catch (const InputError&) {
      continue;  // a line without its text is still worth reporting
    }
  }
  return {};
}

std::string nth_line(std::string_view text, std::uint32_t line) {
  for (; line > 1 && !text.empty(); --line)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return line == 1 ? std::string(trim(text.substr(0, text.find('\n')))) : std::string();
}

PredictResult result_of(const PreparedLaunch& prepared, const Gpu& gpu, CacheState cache,
                        Prediction prediction) {
  std::vector<std::string> assumptions = prepared.assumptions;
  for (std::string& text : prediction.assumptions) {
    if (std::ranges::count(assumptions, text) == 0) assumptions.push_back(std::move(text));
  }
  prediction.assumptions = std::move(assumptions);
  PredictResult result{gpu, prepared, cache, std::move(prediction), {}, {}};
  for (const LineCost& cost : result.prediction.lines) {
    if (result.line_texts.size() == most_quoted_lines) break;
    result.line_texts.push_back(source_text(prepared.kernel, cost.file, cost.line));
  }
  return result;
}

}  // namespace

std::string source_text(const Kernel& kernel, const std::string& file, std::uint32_t line) {
  const auto held = kernel.texts.find(file);
  return held != kernel.texts.end() ? nth_line(*held->second, line)
                                    : nth_line(read_source_file(kernel, file), line);
}

PredictResult predict(const Job& job, const Gpu& gpu) {
  return predict(prepare_launch(job, gpu), gpu, job.cache);
}

PredictResult predict(const PreparedLaunch& prepared, const Gpu& gpu, CacheState cache) {
  PreparedLaunch tried = prepared;
  const std::optional<Workload> workload = try_launch(tried, gpu);
  return workload ? predict(tried, *workload, gpu, cache) : result_of(tried, gpu, cache, {});
}

PredictResult predict(const PreparedLaunch& prepared, const Workload& workload, const Gpu& gpu,
                      CacheState cache) {
  if (!prepared.can_launch()) return result_of(prepared, gpu, cache, {});
  refuse_unread_overrides(gpu);
  const Gpu seen = in_32_lanes(gpu);
  PredictResult result =
      result_of(prepared, gpu, cache, predict_workload(workload, seen, prepared.residency, cache));
  // What L2 held at the start matters little to a launch that reads several times as much from DRAM.
  if (result.has_time() && cache == CacheState::Warm &&
      result.prediction.counters.dram_read_bytes <= 8 * static_cast<double>(gpu.device.l2_bytes)) {
    const double cold_us = predict_workload(workload, seen, prepared.residency, CacheState::Cold).time_us;
    if (cold_us > result.prediction.time_high_us) result.cold_time_us = cold_us;
  }
  widen_for_guesses(workload, gpu, prepared.residency, cache, result.prediction);
  return result;
}

}  // namespace warpwise::inline jobs
