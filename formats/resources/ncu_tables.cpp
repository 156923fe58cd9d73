// Nsight Compute's tables: the details page and the raw page as CSV, and the plain table of the terminal.
#include <algorithm>
#include <utility>

#include "formats/resources/line_reader.hpp"
#include "formats/resources/local_numbers.hpp"
#include "formats/resources/ncu_launches.hpp"
#include "support/numbers.hpp"
#include "support/strings.hpp"

namespace warpwise {
namespace {

struct NcuRow {
  std::vector<std::string> cells{1};
  bool is_whole = true;  // false if it ends inside quotes

  std::string cell(std::size_t column) const {
    return column < cells.size() ? std::string(trim(cells[column])) : "";
  }
};

NcuRow split_ncu_row(std::string_view text, char separator) {
  NcuRow row;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' && !row.is_whole && text.substr(at + 1).starts_with('"')) {
      row.cells.back() += text[at++];
    } else if (text[at] == '"') {
      row.is_whole = !row.is_whole;
    } else if (text[at] == separator && row.is_whole) {
      row.cells.emplace_back();
    } else {
      row.cells.back() += text[at];
    }
  }
  return row;
}

const NcuMetricName* find_ncu_metric(std::string_view name) {
  const auto* const found = std::ranges::find_if(ncu_metric_names, [&](const NcuMetricName& known) {
    return equals_ignoring_case(name, known.label) || equals_ignoring_case(name, known.name);
  });
  return found == ncu_metric_names.end() ? nullptr : found;
}

class NcuReader final : public LineReader {
 public:
  using LineReader::LineReader;

  void finish() override {
    if (!open_row_.empty()) fail("the last row is cut short");
    for (KernelResources& kernel : summarise_launches(launches_, decimal_mark_, file())) {
      found().kernels.push_back(std::move(kernel));
    }
  }

 private:
  static constexpr std::size_t absent = std::string::npos;

  bool read(std::string_view text) override {
    if (read_header(text) || read_table_title(text)) return true;
    if (in_table_) return read_table_row(trim(text));
    if (header_.cells.size() == 1) return false;
    const std::string joined = std::exchange(open_row_, {}).append(text);
    const NcuRow row = split_ncu_row(joined, separator_);
    const std::string id = row.cell(id_), name = row.cell(name_);
    const bool is_details = metric_ != absent;
    if (!is_details && id.empty() && name.empty() && units_.cells.size() == 1) units_ = row;
    // The profiled program's own output, and ==PROF== lines, come in between.
    if (id_ == absent ? name.empty() : !read_local_number(id, 0)) return false;
    const std::size_t needed = is_details ? value_ + 1 : header_.cells.size();
    if (!row.is_whole && row.cells.size() < needed) {  // a line end inside a cell
      constexpr int most_lines_of_a_row = 100;
      if (++open_lines_ > most_lines_of_a_row) fail("a quoted cell has no end");
      open_row_ = joined + ' ';
      return true;
    }
    open_lines_ = 0;
    if (name.empty()) return false;
    if (!line().is_ended && (!row.is_whole || row.cells.size() < needed)) fail("the row is cut short");
    if (row.cells.size() < (is_details ? metric_ : needed / 2)) return false;
    NcuLaunch& launch = launch_of(row, id + ' ' + name);
    if (is_details) {
      take_value(launch, find_ncu_metric(row.cell(metric_)), row.cell(value_), row.cell(unit_));
    } else {
      for (std::size_t at = 0; at < metrics_.size(); ++at) {
        if (is_metric_[at]) take_value(launch, metrics_[at], row.cell(at), units_.cell(at));
      }
    }
    return true;
  }

  bool read_header(std::string_view text) {
    const auto has = [&](std::string_view part) { return text.find(part) != text.npos; };
    if (!has("l Name") && !has("l name") && !has("L NAME") && !has("l_name")) return false;
    for (const char separator : {',', ';', '\t', '|'}) {
      NcuRow row = split_ncu_row(text, separator);
      const auto column = [&](std::string_view title) {
        for (std::size_t at = 0; at < row.cells.size(); ++at) {
          std::string cell = row.cell(at);
          std::ranges::replace(cell, '_', ' ');
          if (equals_ignoring_case(cell, title)) return at;
        }
        return absent;
      };
      if (column("Kernel Name") == absent || (column("Metric Value") == absent && !has("__"))) continue;
      separator_ = separator;
      id_ = column("ID"), name_ = column("Kernel Name"), block_ = column("Block Size");
      capability_ = column("CC"), metric_ = column("Metric Name");
      unit_ = column("Metric Unit"), value_ = column("Metric Value");
      start_page(std::move(row));
      return true;
    }
    return false;
  }

  void start_page(NcuRow header) {
    header_ = std::move(header);
    units_ = {};
    in_table_ = false;
    positions_.clear();
    metrics_.clear();
    is_metric_.clear();
    for (const std::string& title : header_.cells) {
      is_metric_.push_back(title.find("__") != title.npos);
      metrics_.push_back(find_ncu_metric(trim(title)));
    }
  }

  NcuLaunch& launch_of(const NcuRow& row, const std::string& key) {
    const auto [position, is_new] = positions_.try_emplace(key, launches_.size());
    if (is_new)
      launches_.push_back({line().number, row.cell(name_), row.cell(capability_), row.cell(block_)});
    return launches_[position->second];
  }

  void take_value(NcuLaunch& launch, const NcuMetricName* known, std::string text, std::string unit) {
    // Versions and lists hold dots and commas too, but have no unit.
    const bool is_size =
        known != nullptr && (known->metric == NcuMetric::BlockSize || known->metric == NcuMetric::GridSize);
    const std::string lower = to_lower(unit);
    const bool is_whole = is_size || lower == "byte/block" || lower == "thread";
    if (decimal_mark_ == 0 && (is_size || !unit.empty())) decimal_mark_ = decimal_mark_of(text, is_whole);
    if (known != nullptr) launch.values[known->metric] = {std::move(text), std::move(unit), line().number};
  }

  // "  NAME (256, 1, 1)x(32, 8, 1), Context 1, Stream 7, Device 0, CC 9.0"; older: "NAME, DATE, Context 1,
  // ..."
  bool read_table_title(std::string_view text) {
    const std::size_t end = text.find(", Context ");
    if (end == text.npos || text.find(", Stream ", end) == text.npos) return false;
    const std::string_view head = text.substr(0, end);
    const std::size_t shapes = head.rfind(")x(");
    NcuLaunch& launch = launches_.emplace_back();
    launch.line = line().number;
    launch.name = trim(head.substr(0, shapes == head.npos ? head.rfind(", ") : head.rfind('(', shapes)));
    if (shapes != head.npos) launch.block = head.substr(shapes + 2);
    launch.capability = trim(text_after(text.substr(end), ", CC ").value_or(""));
    in_table_ = true;
    return true;
  }

  bool read_table_row(std::string_view text) {
    for (const NcuMetricName& known : ncu_metric_names) {
      for (const std::string_view title : {known.label, known.name}) {
        if (!text.starts_with(title) || !text.substr(title.size()).starts_with(' ')) continue;
        const std::vector<std::string_view> words = split_words(text.substr(title.size()));
        if (words.empty() || words.size() > 2 || !is_digit(words.back()[0])) return false;
        take_value(launches_.back(), &known, std::string(words.back()),
                   std::string(words.size() == 2 ? words[0] : ""));
        return true;
      }
    }
    return false;
  }

  NcuRow header_, units_;
  std::string open_row_;
  int open_lines_ = 0;
  char separator_ = ',', decimal_mark_ = 0;
  std::size_t id_ = 0, name_ = 0, block_ = 0, capability_ = 0, metric_ = 0, unit_ = 0, value_ = 0;
  std::vector<const NcuMetricName*> metrics_;  // by column of the raw page
  std::vector<bool> is_metric_;
  bool in_table_ = false;
  std::map<std::string, std::size_t> positions_;
  std::vector<NcuLaunch> launches_;
};

}  // namespace

std::unique_ptr<LineReader> ncu_reader(const std::string& file, ResourceSet& found) {
  return std::make_unique<NcuReader>(file, found);
}

}  // namespace warpwise
