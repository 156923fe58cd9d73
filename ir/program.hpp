// The one instruction form. PTX, SASS and sketches all become a Program, in which an Instruction is what the
// hardware issues (pipe, registers, control bits) and its operations and action are what it means.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hwdb/timing.hpp"
#include "ir/action.hpp"
#include "ir/address_space.hpp"
#include "ir/operation.hpp"
#include "support/dim3.hpp"

namespace warpwise::inline ir {

enum class AtomicKind : std::uint8_t {
  Add,
  Min,
  Max,
  And,
  Or,
  Xor,
  Increment,
  Decrement,
  Exchange,
  CompareSwap
};

// Work that an instruction starts and that neither the model nor the engine times. See model/untimed.hpp.
enum class Untimed : std::uint8_t {
  No,
  TensorMemory,  // tcgen05
  Print,         // a call to printf
  Heap,          // a call to malloc or free
  OutsideCall,   // to any other function whose code is not at hand, such as a launch from the device
  GatherCopy,    // a tensor copy in wide im2col, gather or scatter mode
  BulkFill,      // st.bulk
  OtherGpus,     // multimem
};

constexpr Untimed untimed_call(std::string_view function) {
  if (function == "vprintf") return Untimed::Print;
  return function == "malloc" || function == "free" ? Untimed::Heap : Untimed::OutsideCall;
}

// An access through the texture unit. Its `address` is the image's handle, `values` are its coordinates, and
// `bytes` are four for each channel that it asks for.
enum class ImageAccess : std::uint8_t {
  No,
  Load,     // at whole coordinates, so never filtered
  Sample,   // at floating-point ones
  Gather,   // the four texels that a filter would blend
  Surface,  // `bytes` a lane, and x counts bytes
};

// The scheduling bits of machine code.
struct Control {
  static constexpr std::uint8_t none = 7;
  std::uint8_t stall_cycles = 1;         // until this warp may issue again
  std::uint8_t write_scoreboard = none;  // held until the results are written
  std::uint8_t read_scoreboard = none;   // held until the operands are read
  std::uint8_t wait_mask = 0;            // scoreboards that must be free before issue
  bool yield = false;                    // the scheduler should prefer another warp next
  // Cycles that the register file needs for the operands: the most distinct registers in one bank,
  // with the operands that the previous instruction flagged for reuse, and without them.
  std::uint8_t read_cycles_reused = 1;
  std::uint8_t read_cycles = 1;
  std::array<std::uint8_t, 2> bank_reads{};  // distinct even and odd registers, less those reused
};

struct SourceLine {
  std::uint32_t file = 0;  // index into Program::files
  std::uint32_t line = 0;  // 0: not known
  auto operator<=>(const SourceLine&) const = default;
};

// What a tcgen05 instruction says besides its descriptor.
struct TmemForm {
  bool pair = false;                    // cta_group::2: the even block of a pair works on both of their SMs
  bool reads_a = true, reads_b = true;  // from shared memory, and not from tensor memory or a collector
  bool weight_stationary = false;
};

struct ExactMeaning;

struct Instruction {
  std::string name;  // as in the input, such as "ld.global.f32" or "LDG.E"
  SourceLine source;
  std::uint32_t input_line = 0;  // in the PTX, listing or sketch

  // Cost. An instruction that the assembler would fold away has meaning, but is not `issued`.
  bool issued = true;
  Pipe pipe = Pipe::None;
  std::uint8_t passes = 1;  // through the pipe, such as 2 for a wide multiply
  Control control;          // used if Program::scheduled
  // Machine code: an operand at a fixed place in constant memory, as its bank << 16 | its offset.
  std::optional<std::uint32_t> fixed_constant;
  std::vector<std::uint32_t> reads;   // otherwise dependences follow these registers,
  std::vector<std::uint32_t> writes;  // numbered below Program::register_count, apart from the slots

  // Meaning: the operations in order, then the action, in the lanes whose guard holds when it starts.
  Slot guard = no_slot;
  bool guard_negated = false;
  std::vector<Operation> operations;
  Action action = Action::None;

  std::uint32_t target = 0;
  Space space = Space::Generic;
  Operand address;
  std::int64_t offset = 0;
  std::uint32_t bytes = 0;
  std::uint32_t count = 0;
  Type type = Type::U32;
  std::vector<Operand> values;
  std::vector<Slot> results;  // no_slot discards an element
  AtomicKind atomic = AtomicKind::Add;
  bool bypasses_l1 = false;   // .cg, volatile, and device-scope relaxed or acquire accesses
  bool polls = false;         // volatile, relaxed or acquire: another block may change the value
  bool merges_lanes = false;  // an atomic that serves all the lanes on one word in a pass
  ImageAccess image = ImageAccess::No;
  bool tensor = false;
  bool multicast = false;    // a bulk load goes to the blocks of its mask, which may be none
  bool reads_clock = false;  // its results are the SM's cycle count or the GPU's time
  Untimed untimed = Untimed::No;
  // Machine code: divergent lanes each issue it, and go on together: all, or those that agree on values[0].
  bool joins = false;
  MatrixType matrix_type = MatrixType::Fp16;
  bool matrix_acc16 = false;  // it has the rate of fp16 sums: it has such sums, or scaled blocks
  std::uint32_t matrix_fma = 0;
  TmemForm tmem;
  // Slots of a function that may call itself: a Call saves them, and its Return restores them.
  Slot saved_first = 0, saved_count = 0;
  std::string text;  // of machine code, with its guard and operands; only to be shown
  std::shared_ptr<const ExactMeaning> exact;  // only for Purpose::Values, and only where there is more to say
};

// The line that a user knows the instruction by.
inline std::uint32_t line_of(const Instruction& instruction) {
  return instruction.source.line != 0 ? instruction.source.line : instruction.input_line;
}

struct Parameter {
  std::string name;
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
  std::optional<Type> type;  // empty where the input gives only a size
};

// A module's variable: at `address` in the constant image, or at a variable_address in global memory.
struct Variable {
  std::string name;
  Space space = Space::Global;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::vector<std::uint8_t> contents;  // empty: set by the host, so unknown unless the launch gives it
};

// A branch by which a division, root or sine leaves its short sequence for extreme operands. Both give the
// same result as far as addresses and other branches go.
struct RangeTest {
  std::uint32_t branch = 0;
  bool taken = true;  // on the way to the short sequence
};

enum class Level : std::uint8_t { Sketch, Ptx, Sass };

// Meanings for timing are true as far as addresses and branches go. For values, all that is not true is
// unknown, and costs are left out. An Atomic's `values` and `results` then fill its `bytes`, an AsyncCopy's
// values[1] is the number of bytes that it reads, and a call to printf has its two pointers as `values`.
enum class Purpose : std::uint8_t { Timing, Values };

struct Program {
  std::string name;        // the kernel's symbol
  std::string input_path;  // what input_line refers to
  std::string target;      // such as "sm_90a"
  Level level = Level::Ptx;
  Purpose purpose = Purpose::Timing;
  bool scheduled = false;  // instructions carry control bits
  bool debug = false;      // PTX that ptxas will not optimise, though the reader's lowering does

  std::vector<Instruction> instructions;  // the kernel starts at 0; functions follow it
  std::uint32_t slot_count = 0;           // every slot starts as 0
  std::uint32_t register_count = 0;
  std::vector<Parameter> parameters;
  std::vector<Variable> variables;
  std::vector<std::uint8_t> constant_image;  // the compiler's own tables; constant variables overlay it
  std::vector<std::string> files;
  std::vector<RangeTest> range_tests;

  std::optional<std::uint32_t> registers_per_thread;
  std::uint32_t static_shared_bytes = 0;  // without the driver's reserve
  std::uint32_t first_shared_offset = 0;  // the size of that reserve, where the code's addresses step over it
  std::uint32_t local_bytes = 0;
  std::uint32_t barriers = 1;
  std::optional<Dim3> required_block;
  std::optional<std::uint32_t> max_block_threads;
  std::optional<Dim3> required_cluster;

  std::vector<std::string> assumptions;  // made while reading
};

// Makes the test's branch always choose the short sequence.
inline void decide_range_test(const RangeTest& test, Program& program) {
  Instruction& branch = program.instructions[test.branch];
  branch.guard = no_slot;
  branch.guard_negated = false;
  if (!test.taken) branch.action = Action::None;
}

}  // namespace warpwise::inline ir
