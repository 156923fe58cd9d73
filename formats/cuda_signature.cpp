#include "formats/cuda_signature.hpp"

#include <algorithm>
#include <span>

#include "support/strings.hpp"

namespace warpwise {
namespace {

constexpr bool is_cuda_word_char(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

// Words and single signs, without the comments.
std::vector<std::string_view> cuda_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const bool comment = text.starts_with("//") || text.starts_with("/*");
    std::size_t length = 1;
    if (comment) length = text[1] == '/' ? text.find('\n') : std::min(text.find("*/", 2), text.size()) + 2;
    while (is_cuda_word_char(text[0]) && length < text.size() && is_cuda_word_char(text[length])) ++length;
    if (!comment && !is_space(text[0])) tokens.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

// `tokens` start after the opening parenthesis. A parameter's name is its last word outside brackets.
std::vector<std::string> names_in_definition(std::span<const std::string_view> tokens) {
  std::vector<std::string> names(1);
  int depth = 0, words = 0;
  bool in_default = false;
  for (std::size_t i = 0; i + 1 < tokens.size() && tokens[i] != "#" && tokens[i] != ";"; ++i) {
    const std::string_view token = tokens[i];
    if (depth == 0 && (token == "," || token == ")")) {
      if (words < 2 || names.back().empty()) return {};
      if (token == ")") return tokens[i + 1] == "{" ? names : std::vector<std::string>{};
      names.emplace_back();
      words = 0;
      in_default = false;
    }
    depth += (token == "(" || token == "<" || token == "[" ? 1 : 0) -
             (token == ")" || token == ">" || token == "]" ? 1 : 0);
    in_default |= token == "=";
    if (depth != 0 || in_default) continue;
    if (token == "*" || token == "&") names.back().clear();
    if (is_cuda_word_char(token[0]) && !token.starts_with("__") && token != "const") {
      names.back() = token;
      ++words;
    }
  }
  return {};
}

}  // namespace

std::vector<std::string> cuda_parameter_names(std::string_view source, std::string_view kernel) {
  const std::vector<std::string_view> tokens = cuda_tokens(source);
  std::vector<std::string> found;
  bool global = false;
  for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (tokens[i] == "__global__" || tokens[i] == "{" || tokens[i] == ";") global = tokens[i] == "__global__";
    if (!global || tokens[i] != kernel || tokens[i + 1] != "(") continue;
    global = false;
    const std::vector<std::string> names = names_in_definition(std::span(tokens).subspan(i + 2));
    if (!found.empty() && !names.empty() && names != found) return {};
    if (!names.empty()) found = names;
  }
  return found;
}

}  // namespace warpwise
