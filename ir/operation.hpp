// What an instruction means: a short list of operations on value slots.
// A slot holds up to 64 bits for each of 32 lanes. An operation reads the low bits of its operands that its
// type names and writes its result zero-extended, so a wider signed value needs a Convert.
#pragma once

#include <cstdint>

namespace warpwise::inline ir {

using Slot = std::uint32_t;
inline constexpr Slot no_slot = ~Slot{0};

// Pred values are 0 or 1. Packed types are unpacked by the reader, with Extract and Insert.
enum class Type : std::uint8_t { Pred, U8, S8, U16, S16, U32, S32, U64, S64, F16, Bf16, F32, F64 };

// Inside the function, g++ would build the table on the stack at every call.
inline constexpr std::uint8_t type_bits[] = {1, 8, 8, 16, 16, 32, 32, 64, 64, 16, 16, 32, 64};
constexpr unsigned bits_of(Type type) { return type_bits[static_cast<unsigned>(type)]; }
constexpr bool is_float(Type type) { return type >= Type::F16; }
constexpr bool is_signed(Type type) {
  return type == Type::S8 || type == Type::S16 || type == Type::S32 || type == Type::S64;
}

// A slot, or a constant where `slot` is no_slot. The default is the constant 0.
struct Operand {
  Slot slot = no_slot;
  std::uint64_t bits = 0;

  static constexpr Operand of(Slot slot) { return {slot, 0}; }
  static constexpr Operand constant(std::uint64_t bits) { return {no_slot, bits}; }
  [[nodiscard]] constexpr bool is_slot() const { return slot != no_slot; }
  bool operator==(const Operand&) const = default;
};

enum class Opcode : std::uint8_t {
  // Integer and floating-point types.
  Move,
  Add,
  Sub,
  Mul,
  Div,
  Min,
  Max,
  Abs,
  Neg,
  MulAdd,   // a * b + c
  Compare,  // 1 if `mode`, a Relation, holds between a and b
  Select,   // c ? a : b, with c a predicate
  Convert,  // a, of type `from`, to `type`; `mode` is a Rounding. Floats saturate into integers
  // Integer types and Pred.
  Rem,
  And,
  Or,
  Xor,
  Not,
  MulHigh,     // the upper half of a * b
  MulWideAdd,  // a * b + c; `type` is that of a and b, and c and the result are twice as wide
  Logic3,      // `mode` is the truth table over a (0xf0), b (0xcc) and c (0xaa)
  ShiftLeft,   // by b (U32); an amount past the width shifts everything out
  ShiftRight,  // arithmetic for signed types
  ShiftAdd,    // (a << mode) + b
  Pack,        // the low 32 bits of a, with those of b above them
  Extract,     // c bits of a from bit b, sign-extended for signed types (PTX bfe)
  Insert,      // a with the low bits of b put at bit (c & 0xff), (c >> 8) of them (PTX bfi)
  Permute,     // the bytes of a and b that the nibbles of c pick (PTX prmt)
  CountOnes,
  LeadingZeros,
  Reverse,
  // Floating-point types.
  Reciprocal,
  Sqrt,
  Rsqrt,
  Sin,
  Cos,
  Exp2,
  Log2,
  Tanh,
  Round,  // to a whole number; `mode` is a Rounding
  // Across the active lanes.
  Ballot,   // the mask of lanes whose a is true; Ballot of 1 is the active mask
  Shuffle,  // a from the lane that ShuffleLane would give
  // The lane that PTX shfl reads for lane operand b and clamp c, plus 32 if that is out of range (the lane
  // then reads itself). `mode` is a ShuffleMode.
  ShuffleLane,
  Match,   // the mask of lanes with the same a
  Reduce,  // of a over the lanes; `mode` is the Opcode Add, Min, Max, And, Or or Xor
  // Inputs.
  Special,    // `mode` is a SpecialValue
  Parameter,  // `type` at byte a of the kernel's parameters, zero-extended
  Constant,   // `type` at byte a of Program::constant_image, zero-extended
  Unknown,    // a value that is not computed, such as the result of a matrix instruction or a clock
};

// A set of outcomes, so that "less or unordered" is Less | Unordered and != on integers is Less | Greater.
enum Relation : std::uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };
enum class Rounding : std::uint8_t { Nearest, Zero, Down, Up };
enum class ShuffleMode : std::uint8_t { Index, Up, Down, Butterfly };

enum class SpecialValue : std::uint8_t {
  ThreadX,
  ThreadY,
  ThreadZ,
  BlockSizeX,
  BlockSizeY,
  BlockSizeZ,
  BlockX,
  BlockY,
  BlockZ,
  GridSizeX,
  GridSizeY,
  GridSizeZ,
  ClusterSizeX,
  ClusterSizeY,
  ClusterSizeZ,  // in blocks; the reader derives the other cluster registers
  Lane,
  Warp,
  DynamicSharedBytes,
  SmCount,
  Sm,
};

struct Operation {
  Opcode code = Opcode::Move;
  Type type = Type::U32;
  Slot result = no_slot;
  Operand a{}, b{}, c{};
  std::uint8_t mode = 0;
  Type from = Type::U32;
};

}  // namespace warpwise::inline ir
