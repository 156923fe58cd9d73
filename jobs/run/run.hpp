// Runs a program on stand-ins for CUDA's libraries, and predicts every launch that it makes.
//
//   const ProgramResult result = run_on_standins({.command = {"./app", "1024"}}, load_gpu("h100-sxm"));
//
// The stand-ins (capture/standin/) only pass calls on. The device is played here, in warpwise's own process,
// so nothing is lost when the program crashes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "jobs/program/program.hpp"

namespace warpwise::inline jobs {

inline constexpr std::uint64_t default_value_budget = 5'000'000'000;

struct RunSettings {
  std::vector<std::string> command;
  std::string recording;                        // a folder to write; empty for none
  std::uint64_t budget = default_value_budget;  // warp instructions to spend on the values that kernels write
  bool output_to_stderr = false;                // the program's standard output
  LaunchProgress progress;
  std::function<void(const std::string&)> warn;  // for what may explain the program's next step
};

// Throws InputError if the program cannot start, or has a static runtime and launched nothing.
ProgramResult run_on_standins(const RunSettings& settings, const Gpu& gpu);

}  // namespace warpwise::inline jobs
