// A program cut down to what can reach an address or a branch (its slice), and renumbered densely, ready to
// execute.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "executor/value.hpp"
#include "ir/control_flow.hpp"
#include "ir/program.hpp"
#include "ir/slice.hpp"

namespace warpwise::inline executor {

// One of a warp's values, or with constant_place set one of Plan::constants.
using Place = std::uint32_t;
inline constexpr Place constant_place = Place{1} << 31;
inline constexpr Place no_place = ~Place{0};

struct PlannedOperation {
  Operation operation;
  Place result = no_place, a = no_place, b = no_place, c = no_place;
  // Within its innermost loop:
  bool steers_exit = false;  // it can reach a branch that leaves the loop
  bool may_wrap = false;     // it masks, shifts or divides an integer on the way to a global address
};

// An instruction that has something to compute or record.
struct Step {
  std::uint32_t index = 0;  // in the Program
  Action action = Action::None;
  bool guard_negated = false;
  bool moves_data = false;            // the values loaded or stored are needed
  bool sees_stores = false;           // it takes part in global data that the kernel stores and reads back
  std::optional<bool> usually_taken;  // of a range test
  Type data_kind = Type::U32;         // what the stand-ins that it loads look like
  // Of an atomic: a bit for each axis of the grid along which its address changes. Found by following the
  // paths.
  std::uint8_t address_axes = 0;
  Place guard = no_place;
  Place address = no_place;
  std::vector<PlannedOperation> operations;
  std::vector<Place> values, results;
  std::vector<Place> saved;  // by a recursive call
};

// A loop-carried value that moves by the same step each time. Machine code keeps a 64-bit one in two places.
struct Induction {
  Place low = no_place, high = no_place;
  std::uint64_t mask = 0;  // it wraps round past this
};

struct PlannedLoop {
  std::vector<Induction> inductions;  // found by following the paths, so empty in a new plan
  std::vector<Place> carried;         // live at the header and written inside
  bool polls = false;                 // reads something that another block or warp changes
  bool uses_mbarriers = false;
  bool has_inner_loops = false;
  bool fills_table = false;             // has no inner loops, and stores values that may be needed later
  bool floats_steer_addresses = false;  // so the shape of its requests may change smoothly along the way
};

// What becomes of groups of lanes that come to a block by different ways.
enum class Meeting : std::uint8_t {
  Merge,
  MergeAfterJoin,  // only those that come straight from an instruction that joins
};

struct Plan {
  SliceGoal goal = SliceGoal::Requests;
  ControlFlow flow;
  std::vector<std::vector<Step>> steps;              // of each block
  std::vector<std::optional<bool>> prints_if_taken;  // of each block
  std::vector<bool> leads_to_trap;                   // of each block
  std::vector<Meeting> meetings;                     // of each block
  std::vector<PlannedLoop> loops;
  std::vector<bool> stores_data;  // of each instruction: it is a store whose values are needed
  std::vector<Value> constants;
  std::uint32_t value_count = 0;
  bool warps_communicate = false;  // so they must take turns, in the order that barriers give
  bool uses_mbarriers = false;
  Type usual_data = Type::U32;  // what stand-ins look like where their use does not tell
};

Plan make_plan(const Program& program, SliceGoal goal, const ReadBack& read_back = {},
               std::optional<Type> usual_data = std::nullopt);

}  // namespace warpwise::inline executor
