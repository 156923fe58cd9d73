#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <limits>

#include "frontends/recording/folder.hpp"
#include "frontends/recording/layout.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/json.hpp"
#include "support/strings.hpp"

namespace warpwise::inline frontends {
namespace {

using LogValue = nlohmann::json;

// naming_damage adds the file and the line.
void expect_in_log(bool holds, const std::string& otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

template <class Count = std::uint64_t>
Count logged_count(const LogValue& value) {
  expect_in_log(value.is_number_unsigned() && value.get<std::uint64_t>() <= std::numeric_limits<Count>::max(),
                "a count is not a whole number in its range");
  return value.get<Count>();
}

template <class Count>
std::vector<Count> logged_counts(const LogValue& list) {
  std::vector<Count> counts;
  for (const LogValue& value : list) counts.push_back(logged_count<Count>(value));
  return counts;
}

double logged_time(const LogValue& value) {
  const auto time_us = value.get<double>();
  expect_in_log(time_us >= 0 && std::isfinite(time_us), "a time is negative");
  return time_us;
}

MeasuredSpan logged_span(const LogValue& pair) { return {pair.at(0).get<double>(), logged_time(pair.at(1))}; }

Dim3 logged_sides(const LogValue& list) {
  return {logged_count<std::uint32_t>(list.at(0)), logged_count<std::uint32_t>(list.at(1)),
          logged_count<std::uint32_t>(list.at(2))};
}

std::vector<AddressRange> logged_ranges(const LogValue& list) {
  std::vector<AddressRange> ranges;
  for (const LogValue& pair : list) {
    ranges.push_back({logged_count(pair.at(0)), logged_count(pair.at(1))});
    expect_in_log(ranges.back().end() >= ranges.back().address, "a range passes the end of memory");
  }
  return ranges;
}

std::vector<std::uint8_t> logged_bytes(const std::string& hex) {
  std::vector<std::uint8_t> bytes((hex.size() + 1) / 2);
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    const char* const digits = &hex[2 * index];
    expect_in_log(std::from_chars(digits, digits + 2, bytes[index], 16).ptr == digits + 2,
                  "the parameters are not hexadecimal");
  }
  return bytes;
}

Image logged_image(const LogValue& entry) {
  constexpr std::uint32_t widest_texel_bytes = 16;
  const auto sides = logged_counts<std::uint32_t>(entry.at("size"));
  const auto texel_bytes = logged_count<std::uint32_t>(entry.at("texel_bytes"));
  expect_in_log(sides.size() == 3 && std::ranges::count(sides, 0U) == 0 && texel_bytes > 0 &&
                    texel_bytes <= widest_texel_bytes,
                "an image has no size, or no texel of 1 to 16 bytes");
  return {logged_count(entry.at("handle")),      logged_count(entry.at("address")),
          {sides[0], sides[1], sides[2]},        texel_bytes,
          logged_count(entry.at("pitch_bytes")), entry.at("filtered").get<bool>(),
          entry.at("normalised").get<bool>(),    entry.at("wraps").get<bool>()};
}

TensorMap logged_tensor_map(const LogValue& entry) {
  TensorMap map{logged_count(entry.at("descriptor")),
                logged_count(entry.at("address")),
                logged_count<std::uint32_t>(entry.at("element_bytes")),
                logged_counts<std::uint64_t>(entry.at("shape")),
                logged_counts<std::uint64_t>(entry.at("strides_bytes")),
                logged_counts<std::uint32_t>(entry.at("box"))};
  expect_in_log(map.element_bytes > 0 && !map.shape.empty() && map.shape.size() == map.box.size() &&
                    map.shape.size() == map.strides_bytes.size() && std::ranges::count(map.box, 0U) == 0,
                "a tensor map's shape, strides and box do not agree");
  return map;
}

std::string read_part(const std::string& path) {
  if (!is_file(path)) throw InputError(path, 0, "the recording is damaged: this file is missing");
  return read_bytes(path);
}

std::string read_blob(const std::string& path) {
  const std::string file = read_part(path);
  std::string_view packed = file;
  std::optional<std::string> bytes = layout::take_frame(packed, path);
  if (!bytes) throw InputError(path, 0, "the recording is damaged: this file is cut short");
  return std::move(*bytes);
}

class LogReader {
 public:
  explicit LogReader(Recording& recording) : recording_(recording) {}

  void read(const LogValue& entry) {
    const auto& kind = entry.at("is").get_ref<const std::string&>();
    if (kind == "measurement") {
      spans_.emplace_back(logged_count(entry.at("event")), logged_span(entry.at("measured_us")));
    } else if (kind == "definition") {
      launches_.push_back(std::make_shared<const KernelLaunch>(launch_of(entry)));
    } else if (kind == "note") {
      recording_.notes.push_back(entry.at("text"));
    } else if (entry.contains("before")) {
      late_.emplace_back(logged_count(entry.at("before")), event_of(kind, entry));
    } else {
      numbered_.push_back(event_of(kind, entry));
    }
  }

  // In a log that was cut off, some entries may refer to events that never came.
  void finish() {
    for (const auto& [event, span] : spans_) {
      if (event < numbered_.size()) numbered_[event].measured = span;
    }
    std::ranges::stable_sort(late_, {}, &std::pair<std::uint64_t, ProgramEvent>::first);
    auto late = late_.begin();
    for (std::size_t number = 0; number <= numbered_.size(); ++number) {
      for (; late != late_.end() && late->first == number; ++late)
        recording_.events.push_back(std::move(late->second));
      if (number < numbered_.size()) recording_.events.push_back(std::move(numbered_[number]));
    }
  }

 private:
  // Each file is checked now, so that damage is refused at once, and read again when it is needed.
  Blob blob_in(const char* folder, const std::string& name) {
    expect_in_log(layout::is_blob_name(name), quote(name) + " is not a hash");
    const std::string path = std::filesystem::path(recording_.path) / folder / (name + ".zst");
    Blob& blob = blobs_[path];
    if (blob.load) return blob;
    const std::string bytes = read_blob(path);
    if (content_hash(bytes) != name)
      throw InputError(path, 0, "the recording is damaged: this file does not hold what its name says");
    return blob = {name, bytes.size(),
                   [path] { return bytes_in(std::make_shared<const std::string>(read_blob(path))); }};
  }

  KernelLaunch launch_of(const LogValue& entry) {
    KernelLaunch launch{.code = blob_in(layout::code_folder, entry.at("code")),
                        .symbol = entry.at("symbol"),
                        .grid = logged_sides(entry.at("grid")),
                        .block = logged_sides(entry.at("block")),
                        .cluster = logged_sides(entry.at("cluster")),
                        .dynamic_shared_bytes = logged_count<std::uint32_t>(entry.at("shared_bytes")),
                        .parameters = logged_bytes(entry.at("parameters")),
                        .allocations = logged_ranges(entry.at("allocations")),
                        .data_is_borrowed = entry.value("data_is_borrowed", false)};
    expect_in_log(std::ranges::is_sorted(launch.allocations), "the allocations are out of order");
    if (entry.contains("source")) launch.source = blob_in(layout::code_folder, entry.at("source"));
    if (entry.contains("carveout_percent"))
      launch.carveout_percent = logged_count<std::uint8_t>(entry.at("carveout_percent"));
    for (const LogValue& data : entry.value("data", LogValue::array()))
      launch.data.push_back(
          {logged_count(data.at("address")), blob_in(layout::data_folder, data.at("file"))});
    expect_in_log(std::ranges::is_sorted(launch.data, {}, &KnownData::address), "the data is out of order");
    for (const auto& [symbol, name] : entry.value("variables", std::map<std::string, std::string>()))
      launch.variables[symbol] = blob_in(layout::data_folder, name);
    for (const LogValue& map : entry.value("tensor_maps", LogValue::array()))
      launch.tensor_maps.push_back(logged_tensor_map(map));
    for (const LogValue& image : entry.value("images", LogValue::array()))
      launch.images.push_back(logged_image(image));
    return launch;
  }

  static MemoryCopy copy_of(const LogValue& entry) {
    const auto* const kind = std::ranges::find(layout::copy_kinds, entry.at("kind").get<std::string>());
    expect_in_log(kind != layout::copy_kinds.end(), "there is no such kind of copy");
    return {static_cast<MemoryCopy::Kind>(kind - layout::copy_kinds.begin()), logged_count(entry.at("bytes")),
            logged_count(entry.at("source")), logged_count(entry.at("destination")), entry.at("pinned")};
  }

  static PricedCall priced_call_of(const LogValue& entry) {
    const std::optional<LibraryShape> shape = parse_library_shape(entry.at("shape").get<std::string>());
    expect_in_log(shape.has_value(), "a library's call has no valid shape");
    PricedCall call{entry.at("name"), *shape};
    const LogValue& operands = entry.at("operands");
    const std::vector<AddressRange> ranges = logged_ranges(operands);
    for (const LogValue& operand : operands)
      call.operands.push_back({ranges[call.operands.size()], logged_count(operand.at(2)), operand.at(3)});
    return call;
  }

  [[nodiscard]] ProgramEvent event_of(const std::string& kind, const LogValue& entry) const {
    ProgramEvent event{HostWait{}, logged_count<std::uint32_t>(entry.at("stream")),
                       entry.value("in_graph", false)};
    if (entry.contains("measured_us")) event.measured = logged_span(entry.at("measured_us"));
    if (kind == "launch") {
      const std::uint64_t number = logged_count(entry.at("definition"));
      expect_in_log(number < launches_.size(), "the launch was never defined");
      event.what = launches_[number];
    } else if (kind == "copy") {
      event.what = copy_of(entry);
    } else if (kind == "priced") {
      event.what = priced_call_of(entry);
    } else if (kind == "unpredicted") {
      event.what = UnpredictedCall{entry.at("name"), entry.at("cause"), entry.at("is_kernel")};
    } else if (kind == "profiler") {
      event.what = ProfilerSwitch{entry.at("on").get<bool>()};
    } else {
      expect_in_log(kind == "wait", "there is no entry of the kind " + quote(kind));
    }
    return event;
  }

  Recording& recording_;
  std::map<std::string, Blob> blobs_;
  std::vector<SharedLaunch> launches_;
  std::vector<ProgramEvent> numbered_;
  std::vector<std::pair<std::uint64_t, ProgramEvent>> late_;
  std::vector<std::pair<std::uint64_t, MeasuredSpan>> spans_;
};

template <class Read>
void naming_damage(const std::string& path, std::size_t line, const Read& read) {
  try {
    read();
  } catch (const LogValue::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(path, line,
                     "the recording is damaged: " + std::string(cause.substr(cause.find("] ") + 2)));
  } catch (const std::invalid_argument& error) {
    throw InputError(path, line, std::string("the recording is damaged: ") + error.what());
  }
}

// Calls `read` with the header, if it is of a version that can be read.
template <class Read>
void read_recording_header(const std::string& folder, const Read& read) {
  const std::string path = std::filesystem::path(folder) / layout::header_file;
  if (!is_file(path))
    throw InputError(folder, 0, fmt::format("it is not a recording: it has no {}", layout::header_file));
  const LogValue header = parse_json(read_text(path), path, "the recording is damaged");
  naming_damage(path, 0, [&] {
    expect_in_log(header.at("format") == layout::format_name, "it is of another format");
    if (const std::uint64_t version = logged_count(header.at("version")); version > layout::version) {
      throw InputError(
          path, 0,
          fmt::format("the recording is of version {}, which needs a newer warpwise; this one reads "
                      "up to version {}",
                      version, layout::version));
    }
    read(header);
  });
}

}  // namespace

bool is_recording(const std::string& path) {
  const std::filesystem::path folder = path;
  return is_file(folder / layout::log_file) ||
         (is_file(folder / layout::header_file) &&
          read_bytes(folder / layout::header_file).find(layout::format_name) != std::string::npos);
}

ReportedDevice read_recorded_device(const std::string& path) {
  ReportedDevice device;
  read_recording_header(path, [&](const LogValue& header) {
    if (!header.contains("device_properties"))
      throw InputError(path, 0,
                       "it does not hold its GPU's properties; `warpwise record` makes one that does");
    const LogValue& facts = header.at("device_properties");
    const auto count = [&](const char* key) { return logged_count<std::uint32_t>(facts.at(key)); };
    device = {header.value("device", ""),
              count("compute_capability"),
              count("sm_count"),
              facts.at("clock_mhz"),
              facts.at("memory_clock_mhz"),
              count("memory_bus_bits"),
              logged_count(facts.at("memory_bytes")),
              logged_count(facts.at("l2_bytes")),
              facts.at("integrated")};
  });
  return device;
}

Recording read_recording(const std::string& path) {
  Recording recording{.path = path};
  std::optional<std::uint64_t> log_bytes;  // if the recording was finished
  read_recording_header(path, [&](const LogValue& header) {
    recording.program = header.at("program");
    recording.device = header.value("device", "");
    if (!header.contains("program_status")) return;
    recording.program_status = logged_count<std::uint8_t>(header.at("program_status"));
    log_bytes = logged_count(header.at("log_bytes"));
  });
  const std::string log_path = std::filesystem::path(path) / layout::log_file;
  const std::string log = read_part(log_path);
  if (log_bytes && log.size() != *log_bytes) {
    throw InputError(
        log_path, 0,
        fmt::format("the recording is damaged: this file has {} bytes, not {}", log.size(), *log_bytes));
  }
  LogReader reader(recording);
  std::string_view packed = log;
  std::size_t line = 0;
  while (const std::optional<std::string> frame = layout::take_frame(packed, log_path)) {
    for (const std::string_view text : split(*frame, '\n')) {
      if (!text.empty()) naming_damage(log_path, ++line, [&] { reader.read(LogValue::parse(text)); });
    }
  }
  if (log_bytes && !packed.empty())
    throw InputError(log_path, 0, "the recording is damaged: this file ends in the middle of a frame");
  reader.finish();
  return recording;
}

}  // namespace warpwise::inline frontends
