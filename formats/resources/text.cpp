#include "formats/resources/text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/limits.hpp"
#include "support/utf8.hpp"

namespace warpwise {
namespace {

// Takes out colour codes, terminal links, NUL bytes and marks of byte order; makes no-break spaces plain.
std::string without_decoration(std::string_view raw) {
  const std::string valid = to_valid_utf8(raw);
  std::string plain;
  for (std::string_view text = valid; !text.empty();) {
    std::size_t length = 1;
    if (text.starts_with("\x1b[")) {
      const auto is_final = [](char c) { return c >= '@' && c <= '~'; };
      length = std::find_if(text.begin() + 2, text.end(), is_final) - text.begin() + 1;
    } else if (text.starts_with("\x1b]")) {
      length = std::min(text.find_first_of("\a\\"), text.size()) + 1;
    } else if (text.starts_with("\x1b(") || text.starts_with("\xEF\xBB\xBF")) {
      length = 3;
    } else if (text.starts_with("\xC2\xA0")) {
      plain += ' ';
      length = 2;
    } else if (text[0] != '\0') {
      plain += text[0];
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return plain;
}

bool is_plain_ascii(std::string_view text) {
  unsigned char odd = 0;  // no early exit, so that the loop is vectorised
  for (const char c : text)
    odd |= static_cast<unsigned char>(static_cast<signed char>(c) <= 0 || c == '\x1b');
  return odd == 0;
}

}  // namespace

LogEncoding encoding_of(std::string_view start) {
  const auto zeros_at = [&](std::size_t at) {
    return start.size() >= 4 && start[at] == 0 && start[at + 2] == 0 && start[1 - at] != 0 &&
           start[3 - at] != 0;
  };
  if (start.starts_with("\xFF\xFE") || zeros_at(1)) return LogEncoding::Utf16Little;
  return start.starts_with("\xFE\xFF") || zeros_at(0) ? LogEncoding::Utf16Big : LogEncoding::Bytes;
}

LogScanner::LogScanner(const std::string& file, LogEncoding encoding, std::string_view assumed_target,
                       ResourceSet& found)
    : file_(file), encoding_(encoding) {
  readers_.push_back(ptxas_reader(file, found));
  readers_.push_back(amd_remarks_reader(file, found));
  readers_.push_back(cuobjdump_reader(file, found, assumed_target));
  readers_.push_back(amd_listing_reader(file, found));
  readers_.push_back(ncu_reader(file, found));
}

std::string LogScanner::decode_utf16(std::string_view bytes) {
  const std::size_t high = encoding_ == LogEncoding::Utf16Little ? 1 : 0;
  undecoded_ += bytes;
  // Half a character waits for the next piece, and so does a CR, which may be half a line end.
  std::size_t end = undecoded_.size() & ~std::size_t{1};
  if (end >= 2 && ((undecoded_[end - 2 + high] & 0xFC) == 0xD8 || undecoded_[end - 1 - high] == '\r'))
    end -= 2;
  std::string piece = high == 1 ? "\xFF\xFE" : "\xFE\xFF";
  for (std::size_t at = 0; at < end; at += 2) {
    if (undecoded_[at] != 0 || undecoded_[at + 1] != 0) piece.append(undecoded_, at, 2);
  }
  undecoded_.erase(0, end);
  return decode_text(std::move(piece), file_);
}

void LogScanner::feed(std::string_view bytes) {
  std::string decoded;
  if (encoding_ != LogEncoding::Bytes) bytes = decoded = decode_utf16(bytes);
  for (std::size_t end = bytes.find('\n'); end != bytes.npos; end = bytes.find('\n')) {
    take_line(partial_line_.empty() ? bytes.substr(0, end) : partial_line_.append(bytes.substr(0, end)),
              true);
    partial_line_.clear();
    bytes.remove_prefix(end + 1);
  }
  partial_line_ += bytes;
  if (partial_line_.size() > limits::max_text_bytes) {
    throw InputError(file_, line_number_,
                     fmt::format("the line is longer than the limit of {} bytes", limits::max_text_bytes));
  }
}

// A lone CR ends a line too: progress bars use it, and so did old systems.
void LogScanner::take_line(std::string_view text, bool is_ended) {
  if (!is_plain_ascii(text)) text = cleaned_ = without_decoration(text);
  while (!text.empty()) {
    const std::size_t end = text.find('\r');
    const LogLine line{text.substr(0, end), line_number_, is_ended || end != text.npos};
    for (const auto& reader : readers_) {
      if (reader->take(line)) break;
    }
    text.remove_prefix(std::min(text.find_first_not_of('\r', line.text.size()), text.size()));
  }
  ++line_number_;
}

void LogScanner::finish() {
  take_line(partial_line_, undecoded_.size() == 2);
  for (const auto& reader : readers_) reader->finish();
}

}  // namespace warpwise
