// What the gate looked at, and what it found.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/resources/kernel_resources.hpp"

namespace warpwise {

// One kernel in one launch on one GPU: what rules judge, and what a baseline keeps.
struct KernelFigures {
  std::string name, target, gpu;
  std::string variant;  // Triton's options, or the launch file of a prediction
  std::string level;    // of a prediction

  Amount block_threads, regs, static_smem, dynamic_smem, barriers, stack_bytes, spill_store_bytes,
      blocks_per_sm;
  std::optional<double> occupancy;
  std::optional<double> time_us;
  std::optional<double> conflict_degree;  // of its worst shared access; 1 is none
  std::optional<double> coalescing;       // sectors needed over sectors requested

  bool operator==(const KernelFigures&) const = default;
};

enum class Severity : std::uint8_t { Error, Warning, Note };

enum class Check : std::uint8_t {
  Launch,
  Compiler,
  Spills,
  Stack,
  Registers,
  SharedMemory,
  Occupancy,
  BankConflicts,
  Coalescing,
  Time,
  Target,
  Config,
  Baseline,
};

struct CheckName {
  std::string_view id, description;
};

// In the order of Check.
inline constexpr std::array<CheckName, 13> check_names{{
    {"launch", "The kernel cannot launch"},
    {"compiler", "The compiler reported a problem"},
    {"spills", "Registers spill to local memory"},
    {"stack", "The stack is too large"},
    {"registers", "The kernel uses too many registers"},
    {"shared_memory", "The kernel uses too much shared memory"},
    {"occupancy", "Too few blocks fit on an SM"},
    {"bank_conflicts", "Shared memory accesses conflict"},
    {"coalescing", "Global memory accesses are not coalesced"},
    {"time", "The predicted time is too long"},
    {"target", "The code was built for another GPU"},
    {"config", "Part of the configuration has no effect"},
    {"baseline", "The kernels differ from the baseline's"},
}};

inline std::string_view to_string(Check check) { return check_names[static_cast<std::size_t>(check)].id; }

inline std::string_view to_string(Severity severity) {
  return severity == Severity::Error ? "error" : severity == Severity::Warning ? "warning" : "note";
}

struct FilePlace {
  std::string file;
  std::size_t line = 0;  // 0: the file as a whole
};

struct Finding {
  Severity severity = Severity::Error;
  Check check = Check::Launch;
  std::string message;  // what is wrong, or what changed
  std::string remedy;   // what would undo it
  bool is_regression = false;
  std::optional<std::size_t> kernel;  // its position in CheckResult::kernels
  FilePlace place;
  std::string waiver;  // the reason, if it is waived

  bool counts_as(Severity level) const { return severity == level && waiver.empty(); }
};

struct CheckResult {
  bool passed = true;
  std::vector<KernelFigures> kernels;
  std::vector<Finding> findings;  // errors first
  std::vector<std::string> assumptions;
  std::string config, baseline, written_baseline;  // paths; empty if there was none
};

}  // namespace warpwise
