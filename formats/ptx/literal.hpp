// PTX's constant expressions: C's operators on 64-bit integers and doubles.
#pragma once

#include <cstdint>
#include <string_view>

#include "formats/ptx/lexer.hpp"
#include "formats/ptx/syntax.hpp"

namespace warpwise::ptx {

Literal parse_constant(Lexer& lexer);
Literal parse_unary_constant(Lexer& lexer);

// One number, from 0 to `most`.
std::uint64_t parse_count(Lexer& lexer, std::string_view what, std::uint64_t most = UINT32_MAX);

}  // namespace warpwise::ptx
