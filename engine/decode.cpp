#include "engine/decode.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hwdb/matrix_rate.hpp"
#include "hwdb/timing_fields.hpp"
#include "ir/trace.hpp"
#include "support/error.hpp"

namespace warpwise::inline engine {
namespace {

constexpr std::uint32_t hardware_scoreboards = 6;
constexpr std::uint8_t second_pass_cycles = 2;

IssuePort issue_port_for(Pipe pipe) {
  return issue_port_of(pipe == Pipe::Convert || pipe == Pipe::Convert64 ? Pipe::Sfu : pipe);
}

Stall wait_for_result_of(Pipe pipe) {
  const bool variable =
      issue_port_for(pipe) == issue_port_of(Pipe::Sfu) || pipe == Pipe::Memory || pipe == Pipe::Constant;
  return variable ? Stall::ShortScoreboard : Stall::Wait;
}

constexpr unsigned most_registers = 4;

// That a lane's data of a load or store fills.
unsigned data_registers(const Instruction& instruction) {
  constexpr unsigned register_bytes = 4;
  return std::clamp(instruction.bytes / register_bytes, 1U, most_registers);
}

// A scheduler's tensor core has an equal share of the SM's rate.
double matrix_cycles(const Instruction& instruction, const MachineModel& machine) {
  const TensorTiming& tensor = machine.timing.tensor;
  const double rate = matrix_fma_per_cycle(*machine.gpu, instruction.matrix_type,
                                           instruction.action == Action::Wgmma, instruction.matrix_acc16);
  double shortest = instruction.action == Action::Mma ? machine.timing.pipe(Pipe::Tensor).interval_cycles : 0;
  if (instruction.matrix_type == MatrixType::Fp64) shortest = std::max(shortest, tensor.fp64_interval_cycles);
  return rate > 0 ? std::max(std::max(1.0, shortest), static_cast<double>(instruction.matrix_fma) *
                                                          machine.gpu->issue.schedulers / rate)
                  : 0;
}

void price(DecodedInstruction& decoded, const Program& program, const MachineModel& machine) {
  const Instruction& instruction = *decoded.source;
  const PipeTiming& pipe = machine.timing.pipe(instruction.pipe);
  const bool matrix = instruction.action == Action::Mma || instruction.action == Action::Wgmma;
  decoded.interval_cycles =
      matrix ? matrix_cycles(instruction, machine) : pipe.interval_cycles * instruction.passes;
  // The pipe's interval is for two registers, and a store sends its address and then each of its data.
  if (instruction.action == Action::Store && instruction.pipe == Pipe::Memory)
    decoded.interval_cycles *= (1 + data_registers(instruction)) / 2.0;
  decoded.latency_cycles = matrix ? std::max(pipe.latency_cycles, decoded.interval_cycles)
                                  : pipe.latency_cycles * instruction.passes;
  if (instruction.issued && decoded.interval_cycles <= 0 && instruction.pipe != Pipe::None) {
    const std::string key = matrix
                                ? fmt::format("timing.tensor.{}mma_fma_per_cycle.{}",
                                              instruction.action == Action::Wgmma ? "wg" : "",
                                              matrix_type_key(instruction.matrix_type))
                                : fmt::format("timing.pipes.{}.interval_cycles", pipe_key(instruction.pipe));
    throw InputError(program.input_path, instruction.input_line,
                     lacking_rate(*machine.gpu, instruction.name, key));
  }
}

// The register file takes one register a cycle, so a wide result keeps it from other instructions.
double result_cycles_of(const Instruction& instruction, const CoreTiming& core) {
  const bool constant = instruction.space == Space::Constant || instruction.space == Space::Parameter;
  if (instruction.action == Action::Load && !constant) return data_registers(instruction);
  if (instruction.action == Action::LoadMatrix) return std::clamp(instruction.count, 1U, most_registers);
  if (instruction.action == Action::Mma) return core.matrix_result_cycles;
  if (instruction.pipe == Pipe::IntMul && instruction.passes > 1) return core.wide_product_cycles;
  const bool writes = instruction.pipe != Pipe::None && instruction.pipe != Pipe::Branch &&
                      instruction.pipe != Pipe::Uniform && instruction.action != Action::Store;
  return writes ? 1 : 0;
}

void count_bank_cycles(DecodedInstruction& decoded, bool scheduled, const MachineModel& machine) {
  const Instruction& instruction = *decoded.source;
  if (scheduled) {
    const Control& control = instruction.control;
    decoded.bank_cycles = decoded.bank_cycles_reused = control.bank_reads;
    std::uint8_t& busier = *std::ranges::max_element(decoded.bank_cycles);
    busier = std::max(busier, control.read_cycles);
  }
  if (machine.gpu->issue.width == 1)
    decoded.result_cycles =
        static_cast<std::uint8_t>(std::min(255.0, result_cycles_of(instruction, machine.timing.core)));
}

void list_scoreboards(DecodedInstruction& decoded, DecodedProgram& program) {
  const Instruction& instruction = *decoded.source;
  std::vector<std::uint32_t>& list = program.scoreboards;
  const auto size = [&list] { return static_cast<std::uint32_t>(list.size()); };
  decoded.first_wait = size();
  if (program.scheduled) {
    for (std::uint32_t board = 0; board < hardware_scoreboards; ++board) {
      if ((instruction.control.wait_mask >> board & 1) != 0) list.push_back(board);
    }
    decoded.first_result = size();
    if (instruction.control.write_scoreboard < hardware_scoreboards)
      list.push_back(instruction.control.write_scoreboard);
    decoded.control = instruction.control;
    // The stall of a wide multiply counts from its second pass.
    if (instruction.pipe == Pipe::IntMul && instruction.passes > 1)
      decoded.control.stall_cycles += second_pass_cycles;
    if (decoded.control.read_scoreboard >= hardware_scoreboards)
      decoded.control.read_scoreboard = Control::none;
  } else {
    list.insert(list.end(), instruction.reads.begin(), instruction.reads.end());
    decoded.first_result = size();
    // The accumulators of a warpgroup instruction are guarded by its wait, not by a scoreboard.
    if (instruction.action != Action::Wgmma)
      list.insert(list.end(), instruction.writes.begin(), instruction.writes.end());
    decoded.control.stall_cycles = 0;
  }
  decoded.end_result = size();
}

void price_join(DecodedInstruction& decoded, const MachineModel& machine) {
  const double cycles = machine.timing.core.join_cycles;
  if (!decoded.source->joins || cycles <= 0) return;
  decoded.issue_port = join_port;
  decoded.interval_cycles = cycles;
  decoded.control.stall_cycles =
      static_cast<std::uint8_t>(std::min(255.0, decoded.control.stall_cycles + cycles));
}

// Numbers the scoreboards that are used from 0, so that a warp's table stays small.
std::uint32_t renumber(std::vector<std::uint32_t>& scoreboards) {
  std::vector<std::uint32_t> used = scoreboards;
  std::sort(used.begin(), used.end());
  used.erase(std::unique(used.begin(), used.end()), used.end());
  for (std::uint32_t& board : scoreboards) {
    board = static_cast<std::uint32_t>(std::lower_bound(used.begin(), used.end(), board) - used.begin());
  }
  return static_cast<std::uint32_t>(used.size());
}

}  // namespace

DecodedProgram decode_for_engine(const Program& program, const MachineModel& machine) {
  DecodedProgram result;
  result.scheduled = program.scheduled;
  result.instructions.reserve(program.instructions.size());
  for (const Instruction& instruction : program.instructions) {
    DecodedInstruction decoded{.source = &instruction,
                               .action = instruction.action,
                               .issue_port = issue_port_for(instruction.pipe),
                               .result_wait = wait_for_result_of(instruction.pipe),
                               .issued = instruction.issued,
                               .has_event = has_event(instruction.action)};
    price(decoded, program, machine);
    count_bank_cycles(decoded, program.scheduled, machine);
    list_scoreboards(decoded, result);
    price_join(decoded, machine);
    result.instructions.push_back(decoded);
  }
  result.scoreboard_count = program.scheduled ? hardware_scoreboards : renumber(result.scoreboards);
  return result;
}

}  // namespace warpwise::inline engine
