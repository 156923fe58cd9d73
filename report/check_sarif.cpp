// SARIF 2.1.0, as code scanning takes it.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "report/check.hpp"
#include "support/hash.hpp"
#include "support/strings.hpp"
#include "support/version.hpp"

namespace warpwise {
namespace {

std::string uri_of_path(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    const bool is_plain = is_letter(c) || is_digit(c) || std::string_view("/-._~").find(c) != path.npos;
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

// In a message, "[text](target)" is a link and braces are placeholders.
std::string escape_sarif_message(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == '\\') escaped += '\\';
    if (c == '{' || c == '}') escaped += c;
    escaped += c;
  }
  return escaped;
}

Json sarif_location(const CheckResult& result, const Finding& finding) {
  Json location = Json::object();
  if (!finding.place.file.empty()) {
    location["physicalLocation"]["artifactLocation"]["uri"] = uri_of_path(finding.place.file);
    location["physicalLocation"]["region"]["startLine"] = std::max<std::size_t>(finding.place.line, 1);
  }
  if (finding.kernel) {
    location["logicalLocations"].push_back(
        {{"fullyQualifiedName", result.kernels[*finding.kernel].name}, {"kind", "function"}});
  }
  return location;
}

Json sarif_result(const CheckResult& result, const Finding& finding) {
  Json json;
  json["ruleId"] = to_string(finding.check);
  json["ruleIndex"] = static_cast<int>(finding.check);
  json["level"] = to_string(finding.severity);
  json["message"]["text"] = escape_sarif_message(finding_text(result, finding));
  json["locations"].push_back(sarif_location(result, finding));
  // The same fault keeps its alert when its figures or its line in the log change.
  json["partialFingerprints"]["warpwise/v1"] = content_hash(
      fmt::format("{} {}", to_string(finding.check),
                  finding.kernel ? kernel_title(result.kernels[*finding.kernel]) : finding.message));
  if (!finding.waiver.empty())
    json["suppressions"].push_back({{"kind", "external"}, {"justification", finding.waiver}});
  json["properties"]["regression"] = finding.is_regression;
  return json;
}

}  // namespace

std::string to_sarif(const CheckResult& result) {
  Json run;
  Json& driver = run["tool"]["driver"];
  driver["name"] = "warpwise";
  driver["version"] = version();
  for (const CheckName& name : check_names) {
    Json& rule = driver["rules"].emplace_back();
    rule["id"] = name.id;
    rule["shortDescription"]["text"] = name.description;
  }
  run["results"] = Json::array();
  for (const Finding& finding : result.findings) {
    // Code scanning refuses a result that has no file, and a note about the whole build has none.
    if (finding.place.file.empty() && finding.severity == Severity::Note) continue;
    run["results"].push_back(sarif_result(result, finding));
  }
  Json log;
  log["$schema"] =
      "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
  log["version"] = "2.1.0";
  log["runs"].push_back(std::move(run));
  return log.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace warpwise
