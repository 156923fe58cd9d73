#include "model/segments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "hwdb/matrix_rate.hpp"
#include "hwdb/timing_fields.hpp"
#include "ir/control_flow.hpp"
#include "ir/trace.hpp"
#include "support/error.hpp"

namespace warpwise::inline model {
namespace {

constexpr std::uint32_t scoreboards = 6;
// Warps take turns segment by segment, so a long one would keep the others out.
constexpr std::uint32_t longest_segment = 24;
// In code without control bits, what a predicate takes to reach a branch, and a special function to return.
constexpr double late_result_cycles = 8;

constexpr std::array<Resource, pipe_count> resource_of_pipe{
    Resource::Issue,   Resource::Fp32,   Resource::IntMul,   Resource::Alu,     Resource::Fp16,
    Resource::Fp64,    Resource::Sfu,    Resource::Sfu,      Resource::Sfu,     Resource::Tensor,
    Resource::Uniform, Resource::Branch, Resource::DataPort, Resource::Constant};

[[noreturn]] void refuse_unit(const Instruction& instruction, const Program& program, const Gpu& gpu,
                              std::string_view key) {
  throw InputError(program.input_path, instruction.input_line,
                   lacking_rate(gpu, instruction.name, fmt::format("timing.{}", key)));
}

double tensor_cycles(const Instruction& instruction, const Program& program, const Gpu& gpu) {
  const bool grouped = instruction.action == Action::Wgmma;
  const TensorTiming& tensor = gpu.timing.tensor;
  const double rate = matrix_fma_per_cycle(gpu, instruction.matrix_type, grouped, instruction.matrix_acc16);
  if (rate <= 0) {
    refuse_unit(instruction, program, gpu,
                fmt::format("tensor.{}mma_fma_per_cycle.{}", grouped ? "wg" : "",
                            matrix_type_key(instruction.matrix_type)));
  }
  const double shortest = instruction.matrix_type == MatrixType::Fp64 ? tensor.fp64_interval_cycles : 0;
  return std::max(shortest, instruction.matrix_fma * static_cast<double>(gpu.issue.schedulers) / rate);
}

bool is_arithmetic(Resource resource) { return resource >= Resource::Fp32 && resource <= Resource::Tensor; }

double loaded_words(const Instruction& instruction) {
  if (instruction.action == Action::LoadMatrix) return instruction.count;
  return instruction.action == Action::Load ? instruction.bytes / 4.0 : 0;
}

bool is_wide_multiply(const Instruction& instruction) {
  return instruction.pipe == Pipe::IntMul && instruction.passes > 1;
}

bool has_variable_latency(const Instruction& instruction) {
  const Pipe pipe = instruction.pipe;
  return pipe == Pipe::Memory || pipe == Pipe::Constant ||
         (has_event(instruction.action) && !instruction.writes.empty());
}

// Without control bits, a basic block takes what a good scheduler would make of it: the longer of its issue
// slots and its chain of dependences. Each instruction's stall is what it adds to that.
std::vector<double> stalls_by_dependence(const Program& program, const BasicBlock& block, const Gpu& gpu) {
  std::unordered_map<std::uint32_t, double> ready;
  std::vector<double> stalls(block.count);
  const double slot = static_cast<double>(gpu.issue.interval_cycles) / gpu.issue.width;
  double slots = 0, reached = 0;
  std::size_t previous = 0;
  for (std::uint32_t offset = 0; offset < block.count; ++offset) {
    const Instruction& instruction = program.instructions[block.first + offset];
    double start = slots;
    for (const std::uint32_t source : instruction.reads) {
      if (const auto found = ready.find(source); found != ready.end())
        start =
            std::max(start, found->second + (instruction.action == Action::Branch ? late_result_cycles : 0));
    }
    const bool fixed =
        instruction.issued && !has_variable_latency(instruction) && instruction.action != Action::Wgmma;
    for (const std::uint32_t result : instruction.writes)
      ready[result] = start + (fixed ? gpu.timing.pipe(instruction.pipe).latency_cycles +
                                           (instruction.pipe == Pipe::Sfu ? late_result_cycles : 0)
                                     : 0);
    if (!instruction.issued) continue;
    stalls[previous] += std::max(0.0, start - reached);
    stalls[previous = offset] = slot;
    reached = std::max(reached, start) + slot;
    slots += slot;
  }
  return stalls;
}

class SegmentCutter {
 public:
  SegmentCutter(const Program& program, const Gpu& gpu, const Fitted& fitted)
      : program_(program), gpu_(gpu), fitted_(fitted), token_of_register_(program.register_count, no_index) {
    segments_.token_count = scoreboards;
    segments_.starting_at.resize(program.instructions.size());
    segments_.follows_wait.resize(program.instructions.size());
    for (const Instruction& instruction : program.instructions) {
      if (program.scheduled || !has_variable_latency(instruction)) continue;
      for (const std::uint32_t result : instruction.writes) {
        if (token_of_register_[result] == no_index) token_of_register_[result] = segments_.token_count++;
      }
    }
  }

  void add_block(const BasicBlock& block) {
    const std::vector<double> stalls =
        program_.scheduled ? std::vector<double>{} : stalls_by_dependence(program_, block, gpu_);
    segments_.starting_at[block.first] = static_cast<std::uint32_t>(segments_.list.size());
    ++block_number_;
    awaited_in_.resize(segments_.token_count);
    bool open = false, waited = true;
    for (std::uint32_t at = block.first; at < block.first + block.count; ++at) {
      const Instruction& instruction = program_.instructions[at];
      std::vector<std::uint32_t> waits = waits_of(instruction);
      segments_.follows_wait[at] = waited || !waits.empty();
      waited = segments_.follows_wait[at] && !has_event(instruction.action);
      if (!open || !waits.empty() || segments_.list.back().count == longest_segment) {
        Segment& started = segments_.list.emplace_back();
        started.first = at;
        started.waits = std::move(waits);
      }
      const double stall = !program_.scheduled  ? stalls[at - block.first]
                           : instruction.issued ? std::max<int>(instruction.control.stall_cycles, 1)
                                                : 0;
      open = append(instruction, static_cast<float>(stall), segments_.list.back());
    }
  }

  Segments take() { return std::move(segments_); }

 private:
  std::vector<std::uint32_t> waits_of(const Instruction& instruction) {
    std::vector<std::uint32_t> waits;
    const auto await = [&](std::uint32_t token) {
      if (token != no_index && std::exchange(awaited_in_[token], block_number_) != block_number_)
        waits.push_back(token);
    };
    if (!program_.scheduled) {
      for (const std::uint32_t source : instruction.reads) await(token_of_register_[source]);
    }
    for (std::uint32_t token = 0; program_.scheduled && token < scoreboards; ++token) {
      if ((instruction.control.wait_mask >> token & 1) != 0) await(token);
    }
    return waits;
  }

  // Stall counts cover dependences, but a warp can also find a pipe or the registers still busy with its own
  // work.
  float hazard_cycles(const std::vector<Use>& uses) {
    double start = clock_;
    for (const Use& use : uses) {
      if (use.resource == Resource::Registers)
        start = std::max(start, free_at_[use.resource] - fitted_.register_lag_cycles);
      if (is_arithmetic(use.resource) && use.resource != Resource::Sfu)
        start = std::max(start, free_at_[use.resource]);
    }
    for (const Use& use : uses) free_at_[use.resource] = std::max(free_at_[use.resource], start) + use.cycles;
    return static_cast<float>(start - clock_);
  }

  // A bank gives one operand a cycle, and may fall only a little behind before it holds up every warp of the
  // scheduler. So a run of instructions that favour one bank is not made up for by a later run on the other.
  float register_cycles(const Control& control, double slots) {
    for (std::size_t bank = 0; bank < bank_lag_.size(); ++bank) bank_lag_[bank] += control.bank_reads[bank];
    const double cycles = std::max(slots, std::ranges::max(bank_lag_) - fitted_.register_lag_cycles);
    for (double& lag : bank_lag_) lag = std::max(0.0, lag - cycles);
    return static_cast<float>(cycles);
  }

  // What an instruction adds to the time of a warp that only the pipes hold up.
  float in_order_cycles(const std::vector<Use>& uses) {
    double wait = 0, slots = 0;
    for (const Use& use : uses) {
      if (is_arithmetic(use.resource)) wait = std::max(wait, pipe_lag_[use.resource]);
      if (use.resource <= Resource::Registers) slots = std::max<double>(slots, use.cycles);
    }
    for (const Use& use : uses) pipe_lag_[use.resource] = wait + use.cycles;
    for (double& lag : pipe_lag_) lag = std::max(0.0, lag - wait - slots);
    return static_cast<float>(wait + slots);
  }

  // Returns whether the segment can take more.
  bool append(const Instruction& instruction, float stall_cycles, Segment& segment) {
    ++segment.count;
    std::vector<Use> uses = uses_of(instruction, program_, gpu_, fitted_);
    if (const auto own = std::ranges::find(uses, Resource::Registers, &Use::resource); own != uses.end())
      own->cycles = register_cycles(instruction.control, uses.front().cycles);
    if (instruction.action != Action::Wgmma) segment.in_order_cycles += in_order_cycles(uses);
    // A branch or a join holds its warp until it is resolved, taken or not.
    const bool resolves =
        instruction.issued && instruction.pipe == Pipe::Branch &&
        (program_.scheduled ? stall_cycles > 2 : instruction.action == Action::Branch || (instruction.joins));
    if (resolves)
      stall_cycles = std::max(stall_cycles, static_cast<float>(gpu_.timing.core.taken_branch_cycles));
    // The stall of a wide multiply counts from its second pass.
    if (program_.scheduled && instruction.issued && is_wide_multiply(instruction)) stall_cycles += 2;
    const float delay = program_.scheduled && instruction.action != Action::Wgmma ? hazard_cycles(uses) : 0;
    clock_ += delay + stall_cycles;
    segment.cycles += delay + stall_cycles;
    segment.last_cycles = stall_cycles;
    for (const Use& use : uses) {
      if (instruction.action == Action::Wgmma && use.resource == Resource::Tensor) {
        segment.tensor_cycles = use.cycles;
        segment.operand_cycles =
            static_cast<float>(instruction.bytes * gpu_.timing.shared.wavefront_cycles / line_bytes);
      } else if (const auto same = std::ranges::find(segment.uses, use.resource, &Use::resource);
                 same != segment.uses.end()) {
        same->cycles += use.cycles;
      } else {
        segment.uses.push_back(use);
      }
    }
    if (program_.scheduled) {
      if (instruction.control.write_scoreboard < scoreboards)
        segment.writes = {instruction.control.write_scoreboard};
      if (instruction.control.read_scoreboard < scoreboards)
        segment.read_tokens = {instruction.control.read_scoreboard};
    } else if (has_variable_latency(instruction)) {
      for (const std::uint32_t result : instruction.writes)
        segment.writes.push_back(token_of_register_[result]);
    }
    for (const std::uint32_t token : segment.writes) awaited_in_[token] = 0;
    for (const std::uint32_t token : segment.read_tokens) awaited_in_[token] = 0;
    if (instruction.action == Action::Mma) segment.matrix_cycles = uses.back().cycles;
    segment.latency_cycles = static_cast<float>(gpu_.timing.pipe(instruction.pipe).latency_cycles);
    if (has_effect(instruction.action) && instruction.action != Action::Mma)
      segment.action = instruction.action;
    return segment.action == Action::None && segment.writes.empty() && segment.read_tokens.empty();
  }

  const Program& program_;
  const Gpu& gpu_;
  const Fitted& fitted_;
  Segments segments_;
  std::vector<std::uint32_t> token_of_register_;
  std::vector<std::uint32_t> awaited_in_;  // the block in which each token is known to be free
  std::uint32_t block_number_ = 0;
  double clock_ = 0;  // of a warp that runs straight through the code, alone
  Demands free_at_{};
  // The work that is left in each, in a warp that never stalls.
  std::array<double, 2> bank_lag_{};
  Demands pipe_lag_{};
};

}  // namespace

std::vector<Use> uses_of(const Instruction& instruction, const Program& program, const Gpu& gpu,
                         const Fitted& fitted) {
  if (!instruction.issued) return {};
  const auto use = [](Resource resource, double cycles) { return Use{resource, static_cast<float>(cycles)}; };
  const bool compiled = program.level != Level::Sketch;
  const CoreTiming& core = gpu.timing.core;
  // A result of several words takes further slots to be written.
  const double slots = instruction.action == Action::Mma ? core.matrix_result_cycles
                       : compiled && is_wide_multiply(instruction)
                           ? core.wide_product_cycles
                           : 1 + fitted.load_word_slots * std::max(0.0, loaded_words(instruction) - 1);
  std::vector<Use> uses{use(Resource::Issue, slots * gpu.issue.interval_cycles / gpu.issue.width)};
  if (compiled) {
    uses.push_back(
        use(Resource::Registers,
            std::max<double>(uses.front().cycles, std::ranges::max(instruction.control.bank_reads))));
  }
  if (instruction.action == Action::Mma || instruction.action == Action::Wgmma) {
    uses.push_back(use(Resource::Tensor, tensor_cycles(instruction, program, gpu)));
  } else if (instruction.pipe != Pipe::None && instruction.pipe != Pipe::Memory) {
    // A constant at a fixed address needs no address from the lanes.
    const double interval = gpu.timing.pipe(instruction.pipe).interval_cycles * instruction.passes /
                            (instruction.pipe == Pipe::Constant && instruction.fixed_constant ? 2 : 1);
    if (interval <= 0)
      refuse_unit(instruction, program, gpu,
                  fmt::format("pipes.{}.interval_cycles", pipe_key(instruction.pipe)));
    uses.push_back(use(resource_of_pipe[static_cast<std::size_t>(instruction.pipe)], interval));
    if (instruction.pipe == Pipe::IntMul)
      uses.push_back(use(Resource::Fp32, std::min(interval, gpu.timing.pipe(Pipe::Fp32).interval_cycles *
                                                                instruction.passes * instruction.passes)));
  }
  std::erase_if(uses, [](const Use& each) { return each.cycles == 0; });
  return uses;
}

Segments cut_into_segments(const Program& program, const Gpu& gpu, const Fitted& fitted) {
  SegmentCutter cutter(program, gpu, fitted);
  for (const BasicBlock& block : find_control_flow(program).blocks) {
    if (block.rank != no_index) cutter.add_block(block);
  }
  return cutter.take();
}

}  // namespace warpwise::inline model
