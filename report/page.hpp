#pragma once

#include <string>

#include "advice/page/page.hpp"
#include "report/json.hpp"

namespace warpwise {

std::string to_html(const Page& page);  // one file that fetches nothing
std::string to_text(const Page& page);  // what was written
void to_json(Json& json, const Page& page);

}  // namespace warpwise
