// The only file that compiles toml++.
#include <fmt/core.h>

// toml++ 3.3 asserts on some malformed input, and under NDEBUG assumes instead; its error paths cope with it.
#define TOML_ASSERT(expression) static_cast<void>(0)
#pragma push_macro("NDEBUG")
#undef NDEBUG
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")

#include <algorithm>
#include <sstream>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/toml.hpp"

namespace warpwise {

struct TomlBuilder {
  std::shared_ptr<const std::string> file;

  Toml build(const toml::node& node, std::string_view key, int depth) const {
    Toml value;
    value.key_ = key;
    value.file_ = file;
    value.line_ = depth == 0 ? 0 : node.source().begin.line;
    if (depth > limits::max_nesting)
      value.fail(fmt::format("deeper than the nesting limit of {}", limits::max_nesting));
    if (const auto* table = node.as_table()) {
      add_entries(value, *table, depth);
    } else if (const auto* array = node.as_array()) {
      value.kind_ = Toml::Kind::Array;
      for (const toml::node& item : *array) value.children_.push_back(build(item, key, depth + 1));
    } else {
      set_scalar(value, node);
    }
    return value;
  }

  void add_entries(Toml& value, const toml::table& table, int depth) const {
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& [key, child] : table) entries.emplace_back(&key, &child);
    std::sort(entries.begin(), entries.end(),
              [](const auto& a, const auto& b) { return a.first->source().begin < b.first->source().begin; });
    value.children_.reserve(entries.size());
    for (const auto& [key, child] : entries) value.children_.push_back(build(*child, key->str(), depth + 1));
  }

  static void set_scalar(Toml& value, const toml::node& node) {
    value.kind_ = Toml::Kind::String;
    if (const auto* integer = node.as_integer()) {
      value.kind_ = Toml::Kind::Integer;
      value.integer_ = integer->get();
    } else if (const auto* number = node.as_floating_point()) {
      value.kind_ = Toml::Kind::Float;
      value.float_ = number->get();
    } else if (const auto* boolean = node.as_boolean()) {
      value.kind_ = Toml::Kind::Boolean;
      value.integer_ = boolean->get() ? 1 : 0;
    } else if (const auto* text = node.as_string()) {
      value.string_ = text->get();
    } else {
      std::ostringstream date;
      if (node.is_date()) date << node.as_date()->get();
      if (node.is_time()) date << node.as_time()->get();
      if (node.is_date_time()) date << node.as_date_time()->get();
      value.string_ = date.str();
    }
  }
};

namespace {

// The position of the last character of the string that opens at `at`.
std::size_t end_of_toml_string(std::string_view text, std::size_t at) {
  const char mark = text[at];
  const std::string closing(text.substr(at, 3) == std::string(3, mark) ? 3 : 1, mark);
  for (at += closing.size(); at < text.size() && !text.substr(at).starts_with(closing); ++at) {
    if (mark == '"' && text[at] == '\\') ++at;
  }
  at += closing.size() - 1;
  while (closing.size() == 3 && at + 1 < text.size() && text[at + 1] == mark) ++at;
  return at;
}

// toml++ limits nested values but not dotted keys, and recurses over the tables that they make.
void check_key_depth(std::string_view text, const std::string& file) {
  int parts = 1;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"' || c == '\'') {
      at = end_of_toml_string(text, at);
    } else if (c == '#') {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else if (c == '\n' || c == '=' || c == ',') {
      parts = 1;
    } else if (c == '.' && ++parts > limits::max_key_parts) {
      throw InputError(file, 1 + std::count(text.begin(), text.begin() + at, '\n'),
                       fmt::format("a key has more parts than the limit of {}", limits::max_key_parts));
    }
  }
}

}  // namespace

Toml parse_toml(std::string_view text, const std::string& file) {
  check_key_depth(text, file);
  try {
    return TomlBuilder{std::make_shared<const std::string>(file)}.build(toml::parse(text), "", 0);
  } catch (const toml::parse_error& error) {
    throw InputError(file, error.source().begin.line, error.description());
  }
}

Toml read_toml(const std::string& path) { return parse_toml(read_text(path, limits::max_toml_bytes), path); }

}  // namespace warpwise
