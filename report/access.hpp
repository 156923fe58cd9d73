#pragma once

#include <string>

#include "api/banks.hpp"
#include "api/coalesce.hpp"
#include "report/json.hpp"

namespace warpwise {

std::string to_text(const BanksAnalysis& analysis);
void to_json(Json& json, const BanksAnalysis& analysis);

std::string to_text(const CoalesceAnalysis& analysis);
void to_json(Json& json, const CoalesceAnalysis& analysis);

}  // namespace warpwise
