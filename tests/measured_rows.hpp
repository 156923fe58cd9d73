// The rows of one of validation/'s CSV files, without the header.
#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpwise {

inline std::vector<std::vector<std::string>> measured_rows(const std::string& name) {
  const std::string text = read_text(WARPWISE_SOURCE_DIR "/validation/" + name);
  std::vector<std::vector<std::string>> rows;
  for (const std::string_view line : split(trim(text), '\n')) {
    const std::vector<std::string_view> cells = split(line, ',');
    rows.emplace_back(cells.begin(), cells.end());
  }
  rows.erase(rows.begin());
  return rows;
}

}  // namespace warpwise
