// The names of a kernel's parameters, which its CUDA source has and its PTX has lost.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpwise {

// `kernel` has no namespace or template arguments. Empty unless the source defines just one such kernel, in
// plain sight, with a name for each parameter.
std::vector<std::string> cuda_parameter_names(std::string_view source, std::string_view kernel);

}  // namespace warpwise
