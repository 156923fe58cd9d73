// Runs a text through all the line readers, piece by piece, so that a log of any size needs little memory.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/resources/line_reader.hpp"

namespace warpwise {

enum class LogEncoding : std::uint8_t { Bytes, Utf16Little, Utf16Big };

LogEncoding encoding_of(std::string_view start);

class LogScanner {
 public:
  LogScanner(const std::string& file, LogEncoding encoding, std::string_view assumed_target,
             ResourceSet& found);

  // Pieces may end anywhere.
  void feed(std::string_view bytes);
  void finish();

 private:
  std::string decode_utf16(std::string_view bytes);
  void take_line(std::string_view text, bool is_ended);

  const std::string& file_;
  LogEncoding encoding_;
  std::vector<std::unique_ptr<LineReader>> readers_;
  std::string undecoded_, partial_line_, cleaned_;
  std::size_t line_number_ = 1;
};

}  // namespace warpwise
