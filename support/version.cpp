#include "support/version.hpp"

namespace warpwise {

std::string_view version() { return WARPWISE_VERSION; }

}  // namespace warpwise
