#include "formats/npy.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "support/arithmetic.hpp"
#include "support/descriptor.hpp"
#include "support/files.hpp"
#include "support/numbers.hpp"
#include "support/strings.hpp"

namespace warpwise {
namespace {

// What cannot be mapped, such as a pipe, is read; so is what cannot be opened, for the sake of the message.
Bytes map_npy_file(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    const auto size = static_cast<std::size_t>(status.st_size);
    void* start = file.is_open() ? ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0) : MAP_FAILED;
    if (start != MAP_FAILED) {
      return {{static_cast<const std::uint8_t*>(start), size},
              std::shared_ptr<void>(start, [size](void* mapped) { ::munmap(mapped, size); })};
    }
  }
  const std::string bytes = read_bytes(path);
  return own_bytes({bytes.begin(), bytes.end()});
}

// The header is a Python dictionary. Returns the text of one value: a string's contents, or a bracket's.
std::string_view npy_header_value(std::string_view header, std::string_view key, const std::string& name) {
  const std::size_t at =
      std::min(header.find(fmt::format("'{}'", key)), header.find(fmt::format("\"{}\"", key)));
  const std::size_t colon = header.find(':', std::min(at, header.size()));
  const std::string_view rest = colon == std::string_view::npos ? "" : trim(header.substr(colon + 1));
  const std::size_t end = rest.empty()     ? std::string_view::npos
                          : rest[0] == '[' ? rest.rfind(']')
                                           : rest.find(rest[0] == '(' ? ')' : rest[0], 1);
  if (end == std::string_view::npos) throw InputError(name, 0, fmt::format("the header gives no '{}'", key));
  return rest[0] == '[' ? rest.substr(0, end + 1) : rest.substr(1, end - 1);
}

std::vector<std::uint64_t> npy_shape(std::string_view text, const std::string& name) {
  std::vector<std::uint64_t> shape;
  for (std::string_view part : split(text, ',')) {
    part = trim(part);
    if (part.ends_with('L')) part.remove_suffix(1);  // as Python 2 wrote
    if (!part.empty())
      shape.push_back(static_cast<std::uint64_t>(parse_integer(part, name + ": the shape", 0)));
  }
  return shape;
}

// 0 for records, whose size follows from the file's.
std::uint64_t npy_item_bytes(std::string_view type, const std::string& name) {
  if (type.find("'|O'") != std::string_view::npos || type.starts_with("|O")) {
    throw InputError(name, 0, "it holds Python objects; save an array of numbers");
  }
  if (type.starts_with('[')) {
    if (type.find("'>") != std::string_view::npos) throw InputError(name, 0, "its records are big-endian");
    return 0;
  }
  const std::size_t digits = std::min(type.find_first_of("123456789"), type.size());
  const auto size = to_integer(type.substr(digits, type.find('[') - digits));
  if (!size || digits == 0 || *size > INT32_MAX)
    throw InputError(name, 0, "unknown element type " + quote(type));
  return static_cast<std::uint64_t>(*size) * (type[digits - 1] == 'U' ? 4 : 1);
}

Bytes with_bytes_swapped(const Bytes& data, std::size_t word_bytes) {
  std::vector<std::uint8_t> swapped(data.view.begin(), data.view.end());
  for (std::size_t at = 0; word_bytes > 1 && at + word_bytes <= swapped.size(); at += word_bytes) {
    std::ranges::reverse(std::span(swapped).subspan(at, word_bytes));
  }
  return own_bytes(std::move(swapped));
}

}  // namespace

Bytes own_bytes(std::vector<std::uint8_t> bytes) {
  const auto owner = std::make_shared<const std::vector<std::uint8_t>>(std::move(bytes));
  return {*owner, owner};
}

NpyArray parse_npy(const Bytes& file, const std::string& name) {
  const std::string_view text(reinterpret_cast<const char*>(file.view.data()), file.view.size());
  if (text.starts_with("PK"))
    throw InputError(name, 0, "this is an .npz archive; save one array with numpy.save");
  if (!text.starts_with("\x93NUMPY") || text.size() < 12)
    throw InputError(name, 0, "this is not a .npy file");
  const unsigned version = file.view[6];
  if (version < 1 || version > 3)
    throw InputError(name, 0, fmt::format(".npy version {} is not known", version));
  const std::size_t header_start = version == 1 ? 10 : 12;
  std::size_t header_bytes = 0;
  for (std::size_t i = header_start; i-- > 8;) header_bytes = header_bytes << 8 | file.view[i];
  if (header_bytes > text.size() - header_start) throw InputError(name, 0, "the file ends inside its header");
  const std::string_view header = text.substr(header_start, header_bytes);

  NpyArray array;
  array.type = npy_header_value(header, "descr", name);
  array.shape = npy_shape(npy_header_value(header, "shape", name), name);
  array.item_bytes = npy_item_bytes(array.type, name);
  const std::span<const std::uint8_t> data = file.view.subspan(header_start + header_bytes);
  std::uint64_t items = 1;
  for (const std::uint64_t extent : array.shape)
    items = checked_multiply(items, extent, name + ": the shape");
  if (array.item_bytes == 0) {
    if (items > 0 && (data.empty() || data.size() % items != 0))
      throw InputError(name, 0, "the file is cut short");
    array.item_bytes = items > 0 ? data.size() / items : 0;
  }
  const std::uint64_t bytes = checked_multiply(items, array.item_bytes, name + ": the shape");
  if (bytes > data.size()) {
    throw InputError(
        name, 0, fmt::format("the file is cut short: it has {} of the array's {} bytes", data.size(), bytes));
  }
  array.data = {data.first(bytes), file.owner};
  if (array.type.starts_with('>'))
    array.data = with_bytes_swapped(array.data, array.item_bytes / (array.type[1] == 'c' ? 2 : 1));
  return array;
}

NpyArray read_npy(const std::string& path) { return parse_npy(map_npy_file(path), path); }

}  // namespace warpwise
