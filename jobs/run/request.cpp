#include "jobs/run/request.hpp"

#include <algorithm>

#include "jobs/command/outputs.hpp"
#include "jobs/page/request.hpp"
#include "jobs/program/recorded_job.hpp"

namespace warpwise::inline jobs {

Form form_of(RunRequest& request) {
  RunSettings& settings = request.settings;
  const auto instructions = [](const OptionValue& value) {
    constexpr double most = 1e18;
    if (!(value.number() >= 0)) value.fail("--budget must not be negative");
    return static_cast<std::uint64_t>(std::min(value.number(), most));
  };
  return {.name = "run",
          .summary = "Run a CUDA program with no GPU, and predict every launch",
          .usage = "--gpu G [-o DIR] [--trace FILE] [--report PAGE.html] [--budget N] -- PROGRAM [ARG...]",
          .details =
              "The program must be linked with the shared CUDA runtime:\n"
              "  nvcc -arch=sm_90 -cudart shared examples/heat.cu -o heat\n"
              "  warpwise run --gpu h100-sxm -- ./heat\n"
              "The exit status is the program's. With --json, its output goes to standard error.",
          .least_operands = 1,
          .most_operands = any_number,
          .operand = [&settings](const OptionValue& word) { settings.command.push_back(word.text()); },
          .options = concatenate(
              {gpu_options(request.gpu),
               {lettered('o', {"output", "DIR", "keep a recording, for predict and the other commands",
                               into(settings.recording, &OptionValue::text)}),
                {"trace", "FILE", "write a timeline for Perfetto", into(request.trace, &OptionValue::text)},
                {"report", "PAGE.html", "write the HTML report", into(request.report, &OptionValue::text)},
                {"budget", "N", "warp instructions to spend on computing what kernels write (default 5e9)",
                 into(settings.budget, instructions)}}})};
}

RunResult run(const RunRequest& request, Caller& caller) {
  check_outputs({request.settings.command, {request.gpu}},
                {{"--trace", request.trace, "trace"}, {"--report", request.report, "page"}});
  RunSettings settings = request.settings;
  settings.output_to_stderr = caller.reserves_output();
  settings.warn = [&](const std::string& sentence) { caller.warn(sentence); };
  settings.progress = progress_for(caller);
  RunResult result{run_on_standins(settings, *request.gpu)};
  if (!request.report.empty())
    add_program(result.program, {}, caller, result.page.emplace(Page{PageRequest().title, request.report}));
  return result;
}

}  // namespace warpwise::inline jobs
