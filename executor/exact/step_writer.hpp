// Writes the steps that compute an Operation. Narrow types are computed in 32 bits.
#pragma once

#include <map>

#include "executor/exact/lane_loops.hpp"

namespace warpwise::inline executor::exact {

// A value of up to 64 bits.
struct Words {
  Ref low = no_ref, high = no_ref;
};

class StepWriter {
 public:
  explicit StepWriter(Code& code) : code_(code) {}

  // Steps go to the end of `steps` from here on.
  void begin(std::vector<Step>& steps, std::uint32_t instruction);
  Step& add(StepKind kind, const std::vector<Ref>& in, const std::vector<Ref>& out, Ref guard = no_ref);
  Ref new_row() { return code_.row_count++; }

  Ref constant(Constant wanted);
  Ref word(std::uint32_t bits) { return constant({Constant::Kind::Bits, bits}); }
  Words number(std::uint64_t bits);  // relocated, if it is the address of a variable
  [[nodiscard]] std::optional<std::uint32_t> fixed(Ref ref) const;  // the bits, if it is such a word
  Words narrow(Ref low) { return {low, word(0)}; }

  // For every Opcode before Ballot. The result may be an operand's row, a constant or a new row.
  Words compute(const Operation& operation, Words a, Words b, Words c);
  Words apply(Opcode code, Type type, Words a, Words b = {}, Words c = {}, unsigned mode = 0);
  Ref apply_word(Opcode code, Ref a, Ref b = no_ref, Ref c = no_ref, unsigned mode = 0);
  Words extended(Words value, Type type);  // to 64 bits, from those of the integer type
  // With `take`, `from` is a new row that nothing will read, so its step may write `to` instead.
  void move(Ref to, Ref from, bool take = false);

 private:
  Words call(const LaneFunction& function, const std::array<Words, 3>& operands, unsigned mode = 0,
             unsigned pointer_operands = 0);
  Words truncated(Words value, Type type);
  Words rounded(Words value, Rounding rounding);
  Words flushed(Words value, Type type);
  Words compute_logic(const Operation& operation, Words a, Words b, Words c);
  Words shifted(Opcode code, Type type, Words a, std::uint32_t bits);
  std::optional<Words> with_fixed_operand(Opcode code, Type type, Words a, Words b, Words c);
  std::optional<Words> fixed_field(const Operation& operation, Words a, Words b, Words c);
  Words compute_integer(const Operation& operation, Words a, Words b, Words c);
  Words compute_float(const Operation& operation, Words a, Words b, Words c);
  Words convert(Type to, Type from, Words a, Rounding rounding = Rounding::Nearest);
  Words convert_to_integer(Type to, Type from, Words a, Rounding rounding);

  Code& code_;
  std::vector<Step>* steps_ = nullptr;
  std::uint32_t instruction_ = 0;
  const ExactMeaning* meaning_ = nullptr;
  std::map<Constant, Ref> constants_;
};

}  // namespace warpwise::inline executor::exact
