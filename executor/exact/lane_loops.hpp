// The arithmetic of exact execution: for each operation, a loop over 32 lanes that the compiler can
// vectorise.
#pragma once

#include "executor/exact/code.hpp"

namespace warpwise::inline executor::exact {

struct LaneFunction {
  LaneLoop loop = nullptr;
  std::array<std::uint8_t, 3> operand_rows{};  // 0 for an operand that it does not take
  std::uint8_t result_rows = 0;
  std::uint8_t usual = unusual;
};

// `type` has 32 or 64 bits. Move, Select, Permute and the logical operations have 32 only.
// ShiftAdd, Logic3, Compare and Round have a `mode`, which must be the step's too.
LaneFunction integer_function(Opcode code, Type type, unsigned mode);
LaneFunction float_function(Opcode code, Type type, unsigned mode);

// Operations on words whose last operand is fixed. It is the step's `mode`.
LaneFunction fixed_left_shift();           // by 0 to 31 bits
LaneFunction fixed_extraction(Type type);  // left by the mode's second byte, then right by its first
LaneFunction fixed_insertion();            // as Insert, of 1 to 32 bits within the word
LaneFunction fixed_funnel();               // the word that starts at bit 1 to 31 of two
LaneFunction fixed_permutation();
LaneFunction scaled_index(Type type);  // a word, widened and shifted left by 1 to 31 bits, plus 64 bits

// Between floats, and between a float and an integer of 32 or 64 bits. A half comes from a single, to
// nearest, or from a double in the Rounding `mode`. An integer is made by rounding towards zero.
LaneFunction conversion(Type to, Type from);
// From a single to the Element `mode` of 8 bits, or back.
LaneFunction byte_float_conversion(bool to_byte);
LaneFunction subnormal_flush(Type type);  // of F32 or F16

}  // namespace warpwise::inline executor::exact
