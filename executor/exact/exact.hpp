// Runs every thread of a launch for the values that it writes.
//
//   const ExactKernel kernel(module.decode_for_values(symbol), variables);
//   const BufferUse touched = kernel.footprint(launch, memory);  // make touched.reads current first
//   const ExactResult result = kernel.run(launch, memory);
//
// A value that cannot be computed truly is unknown, and so is all that is computed from it. Where an unknown
// value steers a branch or a store's address, the run ends and all that the launch may write is unknown.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "executor/exact/device_memory.hpp"
#include "ir/launch.hpp"
#include "ir/program.hpp"
#include "ir/workload.hpp"

namespace warpwise::inline executor {

// The buffers that a launch may touch, as bases in rising order. Each list errs on the side of too many.
struct BufferUse {
  std::vector<std::uint64_t> reads, writes;
  std::vector<std::uint64_t> steers;   // those of `reads` whose contents can reach an address or a branch
  std::vector<std::uint64_t> indexes;  // those of `steers` that can do so with no arithmetic on floats
};

// What an instruction counts as, in the budget and in ExactResult: one, and a matrix product one more for
// each 128 multiply-adds, which take about as long.
std::uint32_t exact_cost(const Instruction& instruction);
double exact_cost(const Workload& sample);  // of the whole launch

struct ExactOptions {
  std::uint64_t max_instructions =
      std::numeric_limits<std::uint64_t>::max();  // of warps, in the whole launch
  unsigned threads = 0;                           // 0: one for each core
  std::uint32_t sm_count = 1;
  // Asked every few milliseconds, on the caller's thread only. True ends the run.
  std::function<bool()> cancelled;
};

enum class ExactStatus : std::uint8_t {
  Finished,  // some of the bytes that it wrote may still be unknown
  // After each of these, all of BufferUse::writes is marked unknown.
  OverBudget,
  Cancelled,
  Undecidable,  // an unknown value steered it, or it met an instruction whose effect is not computed
  // Faults: the GPU would stop with an error, or hang.
  BadAddress,
  Trap,
  Deadlock,
};

constexpr bool is_fault(ExactStatus status) { return status >= ExactStatus::BadAddress; }

struct ExactResult {
  ExactStatus status = ExactStatus::Finished;
  // "file:line: what happened". After Finished: the first instruction that made a value unknown, if any did.
  std::string message;
  std::uint64_t instructions = 0;  // of warps
  std::string printed;             // by printf, in the order of the blocks
};

namespace exact {
struct Code;
}

// A kernel that is decoded once for any number of launches. Its calls may overlap, on different memories.
class ExactKernel {
 public:
  // The program must have Purpose::Values, or this throws std::invalid_argument. Prefer PTX to machine code.
  // A variable without an address has its initial contents, or zeros, afresh in each launch.
  explicit ExactKernel(Program program, VariableAddresses variables = {});

  [[nodiscard]] const Program& program() const;

  [[nodiscard]] bool follows_loaded_pointers() const;  // and so may touch any buffer
  [[nodiscard]] bool indexes_parameters() const;       // and so may read through any pointer among them

  // Of `launch`, these use the shape, `parameters` and `tensor_maps`. A cooperative launch needs no flag.
  // Lay the parameters out as program() says: PTX and machine code place strictly aligned ones differently.
  // The footprint follows pointers through the parameters, and reads no buffer's contents. An access through
  // a pointer that was loaded from global memory may touch any buffer.
  [[nodiscard]] BufferUse footprint(const Launch& launch, const DeviceMemory& memory) const;
  ExactResult run(const Launch& launch, DeviceMemory& memory, const ExactOptions& options = {}) const;

 private:
  std::shared_ptr<const exact::Code> code_;
};

// All `bytes` of one of the program's variables as the module is loaded, with real addresses in its pointers.
std::vector<std::uint8_t> initial_contents(const Program& program, const Variable& variable,
                                           const VariableAddresses& variables);

}  // namespace warpwise::inline executor
