// A Program predecoded for exact execution: steps on rows, each of which holds 32 bits for each of 32 lanes.
// A 64-bit value is two rows, the lower first.
#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

#include "executor/exact/device_memory.hpp"
#include "ir/control_flow.hpp"
#include "ir/exact_meaning.hpp"
#include "ir/program.hpp"

namespace warpwise::inline executor::exact {

inline constexpr unsigned lane_count = 32;
using Lanes = std::uint32_t;  // a bit for each
inline constexpr Lanes every_lane = ~Lanes{0};

struct alignas(64) Row : std::array<std::uint32_t, lane_count> {};

// One of a warp's rows, or from first_constant on one of the launch's constants.
using Ref = std::uint32_t;
inline constexpr Ref first_constant = Ref{1} << 31;
inline constexpr Ref no_ref = ~Ref{0};
constexpr bool is_constant(Ref ref) { return ref >= first_constant; }

struct RowFile {
  std::array<Row*, 2> bases{};  // the warp's rows, and the constants
  Row& operator[](Ref ref) const { return bases[ref / first_constant][ref % first_constant]; }
};

struct Step;
using LaneLoop = void (*)(const Step&, const RowFile&, Row& low, Row& high);

enum class StepKind : std::uint8_t {
  // These run `loop` in all lanes. They differ in how unknown values pass through them.
  Compute,
  Move,
  Select,  // in[2] ? in[0] : in[1]
  And,
  PredicateOr,
  Rounded,  // in the Rounding `mode`
  // These have only a result. All but the first work across lanes, and have the members' mask last.
  Unknown,
  Ballot,
  Shuffle,
  Match,
  Reduce,  // `mode` is the Opcode, plus the Type times 256
  // Waits for lanes: those that are behind, or those of the mask in[0] (see ExactMeaning::Kind).
  Join,
  WarpSync,
  Collective,
  // Code::accesses[mode]. `in` is the two rows of the address, and then the values.
  Act,
  Print,
  Uncomputed,  // in[0] is the upper word of its address
};

inline constexpr std::uint8_t unusual = 0xff;

struct Step {
  LaneLoop loop = nullptr;
  std::span<Ref> in, out;
  std::uint32_t instruction = 0;
  Ref guard = no_ref;      // steps with a loop have none
  std::uint32_t mode = 0;  // as its kind or its loop says
  StepKind kind = StepKind::Compute;
  std::uint8_t pointer_inputs = 0;  // a bit for each of `in` through which a pointer may reach the result
  std::uint8_t usual = unusual;     // the number of its loop in usual_loops.hpp
  bool spares_lanes = true;         // false: nothing is lost if it also writes the lanes of other paths

  [[nodiscard]] bool has_effect() const { return kind >= StepKind::Join; }
};

// What run_plain_steps needs of a step, in little space. Rows are offsets in bytes.
struct PlainStep {
  std::array<std::uint32_t, 4> in{};
  std::array<std::uint32_t, 2> out{};
  std::uint32_t mode = 0;
  std::uint8_t number = 0;  // of what to do
  bool spares_lanes = false;
};

// What an Act step needs of its instruction, close at hand.
struct Access {
  Action action = Action::None;
  Space space = Space::Generic;
  bool is_strong = false;  // threads of other blocks may use the same bytes meanwhile
  std::uint32_t bytes = 0;
  std::int64_t offset = 0;
  std::uint32_t element_bytes = 0;  // of `bytes`, for each row that it loads or stores
};

struct Edge {
  std::uint32_t block = no_index;
  std::uint32_t rank = 0;  // see ir/control_flow.hpp
  bool loops = false;
};

struct CodeBlock {
  std::vector<Step> steps;
  std::vector<PlainStep> plain_steps;  // one for each, and one for the end
  Step end;                            // its instruction and guard; a Call's `in` are the rows that it saves
  Action action = Action::None;
  Edge next, taken;  // a Call takes its callee
  std::uint32_t rank = no_index;
  std::uint32_t instructions = 0;
};

struct Constant {
  enum class Kind : std::uint8_t { Bits, Parameter, UpperAddress, ShuffleLanes };
  Kind kind = Kind::Bits;
  // The bits, the offset of a word of the parameters, or a variable's whole address. For what
  // Opcode::ShuffleLane gives in each lane, its c, b and mode in 16 bits each, from the lowest.
  std::uint64_t value = 0;
  auto operator<=>(const Constant&) const = default;
};

// Where the pointers of some accesses come from.
struct Origins {
  std::vector<std::uint32_t> parameters;  // offsets
  std::vector<std::uint64_t> addresses;
  bool any_parameter = false, tensor_maps = false, anywhere = false;
};

// The first rows of a warp hold these values, and are never written.
inline constexpr Ref special_rows = static_cast<Ref>(SpecialValue::Sm) + 1;

struct Code {
  Program program;
  VariableAddresses variables;

  std::vector<CodeBlock> blocks;
  std::vector<Constant> constants;
  Ref row_count = special_rows;
  std::vector<Ref> zeroed_rows;  // that may be read before they are written
  std::vector<Access> accesses;
  bool is_recursive = false;
  Origins reads, writes, steers, indexes;
  std::pmr::monotonic_buffer_resource pool;  // of the steps' spans

  [[nodiscard]] const Instruction& instruction(const Step& step) const {
    return program.instructions[step.instruction];
  }
  [[nodiscard]] Action action(const Step& step) const {
    return step.kind == StepKind::Act ? accesses[step.mode].action : Action::None;
  }
  // Whether lanes can stop at the step, while others of the warp go on.
  [[nodiscard]] bool may_wait(const Step& step) const {
    return (step.has_effect() && step.kind < StepKind::Act) || action(step) == Action::Barrier ||
           action(step) == Action::ClusterWait || action(step) == Action::MbarrierWait;
  }
  std::span<Ref> keep(std::span<const Ref> refs);
};

// An instruction's ExactMeaning, or the plain one.
const ExactMeaning& meaning_of(const Instruction& instruction);

// The address that the program knows a global variable's byte by, as its real one. Other numbers stay.
std::uint64_t relocated(const Program& program, const VariableAddresses& variables, std::uint64_t address);
// The same for each aligned 64 bits.
void relocate_words(const Program& program, const VariableAddresses& variables,
                    std::span<std::uint8_t> bytes);

// The passes that make Code of its program, in order.
void lower_program(Code& code);
using LiveRows = std::vector<std::vector<Ref>>;  // at the start of each block, in rising order
LiveRows simplify_rows(Code& code);
void find_origins(Code& code, const LiveRows& live);
void allocate_rows(Code& code, const LiveRows& live);
void list_plain_steps(Code& code);

// The blocks that may run next after each. A return may go to any call's next block.
std::vector<std::vector<std::uint32_t>> successors_of(const Code& code);

}  // namespace warpwise::inline executor::exact
