#include "executor/exact/exact.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "executor/exact/dispatch.hpp"
#include "ir/launch_fault.hpp"

namespace warpwise::inline executor {
namespace exact {
namespace {

// A pointer may lie just outside its buffer, as one past the end or the base of an array that counts from 1.
void add_buffers_at(const DeviceMemory& memory, std::uint64_t pointer, std::vector<std::uint64_t>& bases) {
  constexpr std::uint64_t reach = 1 << 24;
  if (const DeviceBuffer* buffer = memory.find(pointer)) return bases.push_back(buffer->base());
  const auto after = memory.buffers().upper_bound(pointer);
  if (after != memory.buffers().end() && after->first - pointer < reach) bases.push_back(after->first);
  if (after == memory.buffers().begin()) return;
  const DeviceBuffer& before = *std::prev(after)->second;
  if (pointer - before.base() - before.bytes().size() < reach) bases.push_back(before.base());
}

std::vector<std::uint64_t> buffers_of(const Origins& origins, const Launch& launch,
                                      const DeviceMemory& memory) {
  std::vector<std::uint64_t> bases;
  if (origins.anywhere) {
    for (const auto& [base, buffer] : memory.buffers()) bases.push_back(base);
    return bases;
  }
  const auto add_parameter = [&](std::size_t offset) {
    std::uint64_t pointer = 0;
    if (offset + sizeof pointer > launch.parameters.size()) return;
    std::memcpy(&pointer, &launch.parameters[offset], sizeof pointer);
    add_buffers_at(memory, pointer, bases);
  };
  std::ranges::for_each(origins.parameters, add_parameter);
  for (std::size_t offset = 0; origins.any_parameter && offset < launch.parameters.size(); offset += 8)
    add_parameter(offset);
  for (const std::uint64_t address : origins.addresses) add_buffers_at(memory, address, bases);
  if (origins.tensor_maps) {
    for (const TensorMap& map : launch.tensor_maps) add_buffers_at(memory, map.data_address, bases);
  }
  std::ranges::sort(bases);
  bases.erase(std::unique(bases.begin(), bases.end()), bases.end());
  return bases;
}

std::string describe(const Program& program, const Stop& stop) {
  if (stop.instruction == no_index) return fmt::format("{}: {}", program.name, stop.cause);
  const Instruction& instruction = program.instructions[stop.instruction];
  const auto [file, line] = location_of(program, instruction);
  return fmt::format("{}:{}: {}: {}", file, line, instruction.name, stop.cause);
}

void check_shape(const Run& run) {
  constexpr std::uint64_t most_threads = 1024, most_blocks = 32;
  const Dim3 &grid = run.launch.grid, &cluster = run.cluster;
  const std::uint64_t threads = run.launch.block.count();
  if (threads == 0 || threads > most_threads || cluster.count() == 0 || cluster.count() > most_blocks ||
      grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
    throw LaunchFault(fmt::format("{} cannot run in a grid of {}, with blocks of {} and clusters of {}",
                                  run.code.program.name, to_string(grid), to_string(run.launch.block),
                                  to_string(cluster)));
  }
}

}  // namespace
}  // namespace exact

std::uint32_t exact_cost(const Instruction& instruction) {
  constexpr std::uint32_t multiply_adds_a_step = 128;
  const std::optional<MatrixProduct>& product = exact::meaning_of(instruction).product;
  const std::uint32_t multiply_adds = product ? product->m * product->n * product->k : instruction.matrix_fma;
  return (instruction.issued ? 1 : 0) + multiply_adds / multiply_adds_a_step;
}

double exact_cost(const Workload& sample) {
  double cost = 0;
  for (std::size_t at = 0; at < sample.tallies.size(); ++at)
    cost += sample.tallies[at].executions * exact_cost(sample.program->instructions[at]);
  return cost;
}

ExactKernel::ExactKernel(Program program, VariableAddresses variables) {
  if (program.purpose != Purpose::Values)
    throw std::invalid_argument("exact execution needs a program that was decoded for its values");
  auto code = std::make_shared<exact::Code>();
  code->program = std::move(program);
  code->variables = std::move(variables);
  exact::lower_program(*code);
  const exact::LiveRows live = exact::simplify_rows(*code);
  exact::find_origins(*code, live);
  exact::allocate_rows(*code, live);
  exact::list_plain_steps(*code);
  code_ = std::move(code);
}

const Program& ExactKernel::program() const { return code_->program; }

bool ExactKernel::follows_loaded_pointers() const { return code_->reads.anywhere || code_->writes.anywhere; }

bool ExactKernel::indexes_parameters() const { return code_->reads.any_parameter; }

BufferUse ExactKernel::footprint(const Launch& launch, const DeviceMemory& memory) const {
  return {exact::buffers_of(code_->reads, launch, memory), exact::buffers_of(code_->writes, launch, memory),
          exact::buffers_of(code_->steers, launch, memory),
          exact::buffers_of(code_->indexes, launch, memory)};
}

ExactResult ExactKernel::run(const Launch& launch, DeviceMemory& memory, const ExactOptions& options) const {
  exact::Run run(*code_, launch, memory, options, footprint(launch, memory));
  exact::check_shape(run);
  const exact::Outcome outcome = exact::dispatch(run);
  ExactResult result{.instructions = outcome.instructions};
  for (const auto& [block, text] : run.printed) result.printed += text;
  if (run.has_unknown_note) result.message = exact::describe(program(), run.unknown_note);
  if (!outcome.stop) return result;
  result.status = outcome.stop->status;
  const bool explains = result.status == ExactStatus::Undecidable && !result.message.empty();
  result.message = exact::describe(program(), *outcome.stop) + (explains ? " (" + result.message + ")" : "");
  const auto spoil = [](DeviceBuffer* buffer) { buffer->set_unknown(0, buffer->bytes().size()); };
  for (const std::uint64_t base : run.footprint.writes) {
    if (DeviceBuffer* buffer = memory.find(base)) spoil(buffer);
  }
  if (outcome.stop->spoilt != nullptr) spoil(outcome.stop->spoilt);
  return result;
}

std::vector<std::uint8_t> initial_contents(const Program& program, const Variable& variable,
                                           const VariableAddresses& variables) {
  std::vector<std::uint8_t> contents = variable.contents;
  exact::relocate_words(program, variables, contents);
  contents.resize(variable.bytes);
  return contents;
}

}  // namespace warpwise::inline executor
