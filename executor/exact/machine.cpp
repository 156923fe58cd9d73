#include "executor/exact/machine.hpp"

#include <algorithm>
#include <cstring>

#include "executor/evaluate.hpp"
#include "support/arithmetic.hpp"

namespace warpwise::inline executor::exact {
namespace {

std::size_t constant_bytes(const Program& program) {
  std::uint64_t bytes = program.constant_image.size();
  for (const Variable& variable : program.variables) {
    if (variable.space == Space::Constant) bytes = std::max(bytes, variable.address + variable.bytes);
  }
  return round_up<std::uint64_t>(bytes, 16);
}

std::uint32_t constant_bits(const Constant& constant, std::span<const std::uint8_t> parameters) {
  if (constant.kind == Constant::Kind::UpperAddress) return constant.value >> 32;
  if (constant.kind == Constant::Kind::Bits) return static_cast<std::uint32_t>(constant.value);
  std::uint32_t word = 0;
  if (constant.value < parameters.size())
    std::memcpy(&word, &parameters[constant.value],
                std::min<std::size_t>(4, parameters.size() - constant.value));
  return word;
}

Row constant_row(const Constant& constant, std::span<const std::uint8_t> parameters) {
  Row row;  // NOLINT(*-member-init)
  if (constant.kind != Constant::Kind::ShuffleLanes) {
    row.fill(constant_bits(constant, parameters));
    return row;
  }
  Value sources;
  evaluate({.code = Opcode::ShuffleLane, .mode = static_cast<std::uint8_t>(constant.value >> 32)},
           Value::of(0), Value::of(constant.value >> 16 & 0xffff), Value::of(constant.value & 0xffff),
           all_lanes, sources);
  std::ranges::copy(sources.spread().bits, row.begin());
  return row;
}

}  // namespace

Run::Run(const Code& decoded, const Launch& launched, DeviceMemory& device, const ExactOptions& chosen,
         BufferUse touched)
    : code(decoded),
      launch(launched),
      memory(device),
      options(chosen),
      footprint(std::move(touched)),
      cluster(code.program.required_cluster.value_or(launch.cluster)),
      parameters(0, round_up<std::size_t>(launch.parameters.size(), 16)),
      constant_image(0, constant_bytes(code.program)) {
  const Program& program = code.program;
  constants.reserve(code.constants.size());
  for (const Constant& constant : code.constants)
    constants.push_back(constant_row(constant, launch.parameters));
  std::ranges::copy(launch.parameters, parameters.storage.begin());
  std::ranges::copy(program.constant_image, constant_image.storage.begin());
  relocate_words(program, code.variables, constant_image.storage);
  for (const Variable& variable : program.variables) {
    const bool is_constant = variable.space == Space::Constant;
    const auto given = code.variables.find(variable.name);
    if (given == code.variables.end()) {
      std::uint8_t* to = is_constant
                             ? constant_image.storage.data() + variable.address
                             : variables.emplace_back(variable.address, variable.bytes).storage.data();
      std::ranges::copy(initial_contents(program, variable, code.variables), to);
    } else if (is_constant) {
      const DeviceBuffer* source = memory.find(given->second);
      const std::uint64_t from = source != nullptr ? given->second - source->base() : 0;
      const std::uint64_t bytes =
          source != nullptr ? std::min(variable.bytes, source->bytes().size() - from) : 0;
      constant_image.buffer.set_unknown(variable.address + bytes, variable.bytes - bytes);
      if (source != nullptr) constant_image.buffer.copy_from(*source, from, variable.address, bytes);
    }
  }
}

void Run::note_unknown(const Step& step, const char* cause) {
  if (!has_unknown_note && !has_unknown_note.exchange(true))
    unknown_note = {ExactStatus::Finished, step.instruction, cause};
}

}  // namespace warpwise::inline executor::exact
