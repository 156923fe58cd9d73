// Follows every path through a plan at once, with terms for values. It finds under which condition each piece
// of code runs, and how often each loop goes round.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "executor/contents.hpp"
#include "executor/plan.hpp"
#include "executor/symbolic/inductions.hpp"
#include "ir/launch.hpp"

namespace warpwise::inline executor {

// One more condition on the way from the kernel's start. Number 0 is the start itself.
struct PathCondition {
  TermId term = 0;
  std::uint32_t parent = 0, length = 0;  // the condition before it, and how many there are
  std::uint32_t branch = no_index;       // the instruction that tests it
  std::uint32_t loop = no_index;         // the innermost one around the test, in Paths::loops
  // Of the code that it guards.
  std::uint32_t block = no_index;  // the first basic block
  double instructions = 0;
  bool accesses_memory = false, traps = false, sleeps = false;
};

// A loop of the program. One in a function is here once for each call.
struct PathLoop {
  std::uint32_t loop = 0;           // in the plan
  std::uint32_t parent = no_index;  // in Paths::loops
  unsigned depth = 0;
  std::uint32_t entered = 0;  // under this condition
  TermId trips = 0;           // at most
  bool counted = false;       // by an induction; otherwise `trips` is opaque
  TermId early_exit = 0;
  double instructions = 0;  // of its body
  std::vector<Induction> inductions;
};

struct GlobalAccess {
  std::uint32_t instruction = 0;
  std::uint64_t buffers = 0;       // see Term::buffers
  std::uint32_t outer = no_index;  // the outermost loop around it
  InputSet inputs = 0;             // of its address
};

struct SharedAccess {
  std::uint32_t condition = 0;
  std::uint32_t loop = no_index;  // the innermost one around it, in Paths::loops
  TermId address = 0;
  std::uint32_t offset = 0, bytes = 0;
};

// A load from the parameters whose address is in a register.
struct ParameterLoad {
  std::uint32_t instruction = 0;
  TermId address = 0;
  std::uint32_t bytes = 0;
};

// What a step's guard may do on the paths that come to it.
struct GuardOutcomes {
  bool holds = false, fails = false;
};

struct Paths {
  TermGraph graph;
  std::vector<PathCondition> conditions;
  std::vector<PathLoop> loops;         // outer ones first
  std::vector<GlobalAccess> accesses;  // in the order of the code
  std::vector<SharedAccess> shared_accesses;
  std::vector<ParameterLoad> parameter_loads;
  std::vector<bool> reached;          // of each basic block
  std::vector<GuardOutcomes> guards;  // of each instruction
  bool follows_all_calls = true;
  // What the `probed` instruction's address, and whether it runs at all, depend on.
  InputSet probed_inputs = 0;
};

// Empty for code that is too large or too tangled to follow.
std::optional<Paths> follow_paths(const Program& program, const Plan& plan, const Launch& launch,
                                  const LaunchMemory& memory, std::uint32_t probed = no_index);

}  // namespace warpwise::inline executor
