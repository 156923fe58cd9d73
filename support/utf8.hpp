#pragma once

#include <string>
#include <string_view>

namespace warpwise {

// The text as valid UTF-8. Bytes that are not part of a UTF-8 character are read as Latin-1.
std::string to_valid_utf8(std::string_view text);

}  // namespace warpwise
