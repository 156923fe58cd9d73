#pragma once

#include <string>

#include "advice/gate/inventory.hpp"
#include "report/json.hpp"

namespace warpwise {

std::string to_text(const ResourcesResult& result);
void to_json(Json& json, const ResourcesResult& result);

}  // namespace warpwise
