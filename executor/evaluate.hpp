// The arithmetic of operations, on 32 lanes at once.
#pragma once

#include "executor/value.hpp"
#include "ir/operation.hpp"

namespace warpwise::inline executor {

// Computes any operation before Opcode::Special into `result`, which may be one of the operands.
// Lanes outside `active` get some value, and take no part in operations across lanes.
void evaluate(const Operation& operation, const Value& a, const Value& b, const Value& c, LaneMask active,
              Value& result);

// The next three are for operations within a lane, and take operands that are scalars too.
std::uint64_t evaluate_lane(const Operation& operation, std::uint64_t a, std::uint64_t b, std::uint64_t c);
// Of uniform operands. The result is a scalar.
void evaluate_uniform(const Operation& operation, const Value& a, const Value& b, const Value& c,
                      Value& result);
// The result keeps its other lanes.
void evaluate_lanes(const Operation& operation, const Value& a, const Value& b, const Value& c,
                    LaneMask lanes, Value& result);

}  // namespace warpwise::inline executor
