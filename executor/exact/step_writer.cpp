#include "executor/exact/step_writer.hpp"

#include <algorithm>
#include <bit>

#include "support/bits.hpp"

namespace warpwise::inline executor::exact {
namespace {

// A bit for each operand that may be a pointer, if the result is one.
unsigned pointer_operands_of(Opcode code) {
  using enum Opcode;
  if (code == MulAdd || code == MulWideAdd) return 0b100;
  if (code == ShiftAdd) return 0b010;
  if (code == Select) return 0b011;
  if (code == Sub || code == Insert) return 0b001;
  constexpr std::array any = {Move, Add, Min, Max, And, Or, Xor, Logic3, Permute};
  return std::ranges::count(any, code) > 0 ? 0b111 : 0;
}

Type word_type(Type type) { return bits_of(type) >= 32 ? type : is_signed(type) ? Type::S32 : Type::U32; }
bool is_half(Type type) { return type == Type::F16 || type == Type::Bf16; }

}  // namespace

void StepWriter::begin(std::vector<Step>& steps, std::uint32_t instruction) {
  steps_ = &steps;
  instruction_ = instruction;
  meaning_ = &meaning_of(code_.program.instructions[instruction]);
}

Step& StepWriter::add(StepKind kind, const std::vector<Ref>& in, const std::vector<Ref>& out, Ref guard) {
  steps_->push_back({.in = code_.keep(in),
                     .out = code_.keep(out),
                     .instruction = instruction_,
                     .guard = guard,
                     .kind = kind});
  return steps_->back();
}

Ref StepWriter::constant(Constant wanted) {
  const auto [entry, added] = constants_.try_emplace(wanted, first_constant + code_.constants.size());
  if (added) code_.constants.push_back(wanted);
  return entry->second;
}

Words StepWriter::number(std::uint64_t bits) {
  const std::uint64_t real = relocated(code_.program, code_.variables, bits);
  return {word(static_cast<std::uint32_t>(real)),
          real != bits ? constant({Constant::Kind::UpperAddress, real}) : word(real >> 32)};
}

std::optional<std::uint32_t> StepWriter::fixed(Ref ref) const {
  if (ref == no_ref || !is_constant(ref)) return std::nullopt;
  const Constant& found = code_.constants[ref - first_constant];
  return found.kind == Constant::Kind::Bits ? std::optional<std::uint32_t>(found.value) : std::nullopt;
}

Words StepWriter::call(const LaneFunction& function, const std::array<Words, 3>& operands, unsigned mode,
                       unsigned pointer_operands) {
  std::vector<Ref> in, out = {new_row()};
  unsigned pointer_inputs = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const unsigned rows = function.operand_rows[i];
    if (rows > 0) in.push_back(operands[i].low);
    if (rows > 1) in.push_back(operands[i].high);
    // A pointer is followed by its upper word, which offsets reach only as a carry.
    if (rows == function.result_rows && (pointer_operands >> i & 1) != 0)
      pointer_inputs |= 1U << (in.size() - 1);
  }
  if (function.result_rows > 1) out.push_back(new_row());
  Step& step = add(StepKind::Compute, in, out);
  step.loop = function.loop;
  step.usual = function.usual;
  step.mode = mode;
  step.pointer_inputs = static_cast<std::uint8_t>(pointer_inputs);
  return {out[0], out.size() > 1 ? out[1] : word(0)};
}

// By less than the type's width. Each word has a step of its own, since one of the two is often not read.
Words StepWriter::shifted(Opcode code, Type type, Words a, std::uint32_t bits) {
  const auto shift = [&](Ref ref, std::uint32_t by) {
    return call(code == Opcode::ShiftLeft ? fixed_left_shift() : fixed_extraction(type), {Words{ref}}, by)
        .low;
  };
  const auto funnel = [&](std::uint32_t first) {
    return call(fixed_funnel(), {Words{a.low}, Words{a.high}}, first).low;
  };
  if (bits_of(type) < 64) return narrow(shift(a.low, bits));
  if (code == Opcode::ShiftLeft)
    return bits < 32 ? Words{shift(a.low, bits), funnel(32 - bits)} : Words{word(0), shift(a.low, bits - 32)};
  if (bits < 32) return {funnel(bits), shift(a.high, bits)};
  return {shift(a.high, bits - 32), is_signed(type) ? shift(a.high, 31) : word(0)};
}

std::optional<Words> StepWriter::with_fixed_operand(Opcode code, Type type, Words a, Words b, Words c) {
  const std::uint32_t second = fixed(b.low).value_or(0);
  if ((code == Opcode::ShiftLeft || code == Opcode::ShiftRight) && second > 0 && second < bits_of(type))
    return shifted(code, type, a, second);
  if (code == Opcode::MulWideAdd && bits_of(type) == 32 && std::has_single_bit(second) && second > 1 &&
      second <= INT32_MAX)
    return call(scaled_index(type), {a, c}, std::countr_zero(second), 0b10);
  if (const auto selector = fixed(c.low); code == Opcode::Permute && selector)
    return call(fixed_permutation(), {a, b}, *selector, pointer_operands_of(code));
  return std::nullopt;
}

Words StepWriter::apply(Opcode code, Type type, Words a, Words b, Words c, unsigned mode) {
  if (is_float(type)) return call(float_function(code, type, mode), {a, b, c}, mode);
  if (const std::optional<Words> quicker = with_fixed_operand(code, type, a, b, c)) return *quicker;
  const Words result = call(integer_function(code, type, mode), {a, b, c}, mode, pointer_operands_of(code));
  steps_->back().kind = code == Opcode::Move     ? StepKind::Move
                        : code == Opcode::Select ? StepKind::Select
                        : code == Opcode::And    ? StepKind::And
                                                 : StepKind::Compute;
  return result;
}

Ref StepWriter::apply_word(Opcode code, Ref a, Ref b, Ref c, unsigned mode) {
  if (const auto x = fixed(a), y = fixed(b); x && y) {
    if (code == Opcode::And) return word(*x & *y);
    if (code == Opcode::ShiftRight && *y < 32) return word(*x >> *y);
  }
  return apply(code, Type::U32, {a}, {b}, {c}, mode).low;
}

void StepWriter::move(Ref to, Ref from, bool take) {
  if (!take || steps_->empty() || std::ranges::count(steps_->back().out, from) == 0)
    from = apply_word(Opcode::Move, from);
  std::ranges::replace(steps_->back().out, from, to);
}

Words StepWriter::truncated(Words value, Type type) {
  const unsigned bits = bits_of(type);
  if (bits == 64) return value;
  if (bits == 32 || type == Type::Pred) return narrow(value.low);
  return narrow(apply_word(Opcode::And, value.low, word(low_mask(bits))));
}

Words StepWriter::extended(Words value, Type type) {
  if (!is_signed(type) || bits_of(type) == 64) return truncated(value, type);
  const unsigned spare = 32 - bits_of(type);
  if (spare > 0) value = call(fixed_extraction(type), {value}, spare << 8 | spare);
  return {value.low, apply(Opcode::ShiftRight, Type::S32, value, {word(31)}).low};
}

// `value` is the result of the last step.
Words StepWriter::rounded(Words value, Rounding rounding) {
  if (rounding == Rounding::Nearest) return value;
  steps_->back().kind = StepKind::Rounded;
  steps_->back().mode = static_cast<unsigned>(rounding);
  return value;
}

Words StepWriter::flushed(Words value, Type type) {
  const bool flushes = meaning_->flushes && (type == Type::F32 || type == Type::F16);
  return flushes && fixed(value.low) != 0 ? call(subnormal_flush(type), {value}) : value;
}

// Word by word.
Words StepWriter::compute_logic(const Operation& operation, Words a, Words b, Words c) {
  const Type type = operation.type;
  Opcode code = operation.code;
  if (code == Opcode::Not) {
    code = Opcode::Xor;
    b = type == Type::Pred ? number(1) : number(~std::uint64_t{0});
  }
  Words result = {apply_word(code, a.low, b.low, c.low, operation.mode), word(0)};
  if (type == Type::Pred && code == Opcode::Or) steps_->back().kind = StepKind::PredicateOr;
  if (type == Type::Pred && code == Opcode::Logic3)
    return narrow(apply_word(Opcode::And, result.low, word(1)));
  if (bits_of(type) == 64)
    result.high = apply_word(code, a.high, b.high, code == Opcode::Select ? c.low : c.high, operation.mode);
  return truncated(result, type);
}

// Shifts and fields at fixed places, which mostly just take a 64-bit value apart or pack halves.
std::optional<Words> StepWriter::fixed_field(const Operation& operation, Words a, Words b, Words c) {
  const Type type = operation.type;
  const std::optional<std::uint32_t> first = fixed(b.low), third = fixed(c.low);
  if (bits_of(type) < 32) return std::nullopt;
  if (operation.code == Opcode::ShiftRight && type == Type::U64 && first == 32) return narrow(a.high);
  if (operation.code == Opcode::Extract && first && third > 0 && *third <= 32 && *first < bits_of(type) &&
      *first % 32 + *third <= 32) {
    Words field = narrow(*first < 32 ? a.low : a.high);
    const std::uint32_t above = 32 - *first % 32 - *third;
    const Type as = is_signed(type) ? Type::S32 : Type::U32;
    if (*third < 32) field = call(fixed_extraction(as), {field}, above << 8 | (32 - *third));
    return type == Type::S64 ? extended(field, as) : field;
  }
  if (operation.code == Opcode::Insert && third && *third >> 8 > 0 && (*third & 0xff) + (*third >> 8) <= 32)
    return truncated({call(fixed_insertion(), {a, b}, *third, 0b01).low, a.high}, type);
  return std::nullopt;
}

Words StepWriter::compute_integer(const Operation& operation, Words a, Words b, Words c) {
  using enum Opcode;
  const Opcode code = operation.code;
  const Type type = operation.type, as = word_type(type);
  if (const std::optional<Words> field = fixed_field(operation, a, b, c)) return *field;
  if (type == as) return apply(code, type, a, b, c, operation.mode);
  a = extended(a, type);
  if (code != ShiftLeft && code != ShiftRight) b = extended(b, type);
  if (code == Compare) return apply(code, as, a, b, c, operation.mode);
  if (code == MulWideAdd) return apply(MulAdd, as, a, b, c);
  if (code == MulHigh)
    return truncated(apply(ShiftRight, as, apply(Mul, as, a, b), {word(bits_of(type))}), type);
  return truncated(apply(code, as, a, b, c, operation.mode), type);
}

Words StepWriter::compute_float(const Operation& operation, Words a, Words b, Words c) {
  using enum Opcode;
  const Opcode code = operation.code;
  const Type type = operation.type, as = is_half(type) ? Type::F32 : type;
  if (code == Abs || code == Neg) {
    const std::uint32_t sign = 1U << (bits_of(type) - 1) % 32;
    a = flushed(a, type);
    Ref& top = type == Type::F64 ? a.high : a.low;
    top = code == Abs ? apply_word(And, top, word(sign - 1)) : apply_word(Xor, top, word(sign));
    return truncated(a, type);
  }
  const LaneFunction function = float_function(code, as, operation.mode);
  std::array operands = {a, b, c};
  for (std::size_t i = 0; i < operands.size() && function.operand_rows[i] > 0; ++i)
    operands[i] =
        is_half(type) ? call(conversion(as, type), {flushed(operands[i], type)}) : flushed(operands[i], type);
  Words result = call(function, operands, operation.mode);
  if (code == Compare) return result;
  if (code != Min && code != Max) {
    result = rounded(result, meaning_->rounding);
  } else if (meaning_->keeps_nan && as == Type::F32) {
    const Words unordered = apply(Compare, as, operands[0], operands[1], {}, Unordered);
    result = narrow(apply_word(Select, word(0x7fffffff), result.low, unordered.low));
  }
  return flushed(is_half(type) ? convert(type, as, result, meaning_->rounding) : result, type);
}

Words StepWriter::convert_to_integer(Type to, Type from, Words a, Rounding rounding) {
  const Type as = word_type(to);
  if (rounding != Rounding::Zero) a = apply(Opcode::Round, from, a, {}, {}, static_cast<unsigned>(rounding));
  a = call(conversion(as, from), {a});
  if (as == to) return a;
  const auto most = static_cast<std::uint32_t>(low_mask(bits_of(to) - (is_signed(to) ? 1 : 0)));
  a = apply(Opcode::Min, as, a, {word(most)});
  return truncated(is_signed(to) ? apply(Opcode::Max, as, a, {word(~most)}) : a, to);
}

Words StepWriter::convert(Type to, Type from, Words a, Rounding rounding) {
  const auto format = static_cast<unsigned>(meaning_->byte_format.value_or(Element::U8));
  if (meaning_->byte_format && from == Type::U8)
    return convert(to, Type::F32, call(byte_float_conversion(false), {a}, format));
  if (!is_float(from)) a = extended(a, from);
  if (!is_float(to) && !is_float(from)) return truncated(a, to);
  if (to == from) return truncated(a, to);
  if (is_half(from)) return convert(to, Type::F32, call(conversion(Type::F32, from), {a}), rounding);
  if (meaning_->byte_format && to == Type::U8) return call(byte_float_conversion(true), {a}, format);
  if (!is_float(to)) return convert_to_integer(to, from, a, rounding);
  if (!is_half(to)) return rounded(call(conversion(to, word_type(from)), {a}), rounding);
  // A single holds such an integer exactly, or else it is far beyond a half.
  if (!is_float(from) && (bits_of(from) <= 16 || to == Type::F16))
    return convert(to, Type::F32, call(conversion(Type::F32, word_type(from)), {a}), rounding);
  if (from == Type::F32 && rounding == Rounding::Nearest) return call(conversion(to, from), {a});
  return call(conversion(to, Type::F64), {convert(Type::F64, from, a, rounding)},
              static_cast<unsigned>(rounding));
}

Words StepWriter::compute(const Operation& operation, Words a, Words b, Words c) {
  const Type type = operation.type;
  switch (operation.code) {
    case Opcode::Move:
      return truncated(a, type);
    case Opcode::Pack:
      return {a.low, b.low};
    case Opcode::Convert: {
      if (operation.from == Type::F32) a = flushed(a, Type::F32);
      const Words result = convert(type, operation.from, a, static_cast<Rounding>(operation.mode));
      return type == Type::F32 ? flushed(result, type) : result;
    }
    case Opcode::Select:
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor:
    case Opcode::Not:
    case Opcode::Logic3:
      return compute_logic(operation, a, b, c);
    default:
      return is_float(type) ? compute_float(operation, a, b, c) : compute_integer(operation, a, b, c);
  }
}

}  // namespace warpwise::inline executor::exact
