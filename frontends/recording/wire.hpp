// What the recorder, inside a user's program, and `warpwise record` say to each other over a local socket.
// Both are of one build, so the structs travel as they lie in memory. It needs no library.
// The recorder starts with one byte, which carries the descriptor of its Outbox.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "support/socket_io.hpp"

namespace warpwise::inline frontends::wire {

inline constexpr const char* socket_variable = "WARPWISE_RECORDER_SOCKET";
inline constexpr const char* cupti_variable =
    "WARPWISE_RECORDER_CUPTI";  // folders to try, with colons between

// Each message is the struct of its name, if there is one, and then the bytes that its comment names.
enum class Kind : std::uint32_t {
  // From the recorder.
  Failure,   // why nothing can be recorded
  Note,      // a sentence
  Device,    // its name
  Code,      // a cubin, or what the driver made one from
  Function,  // its symbol
  TensorMap,
  Image,
  Prepare,  // as Launch, but before it. The recorder then answers Read and ReadVariable until Go
  Launch,   // Call, LaunchShape, the parameters, a Range for each allocation that they point into
  Copy,
  Wait,      // Call
  Profiler,  // Call, then one byte: whether it starts
  Activity,  // a kernel's symbol
  Contents,  // the Range of the allocation, then as many of the bytes as could be read
  // To the recorder.
  Read,          // Range
  ReadVariable,  // Range, of which only the size counts, then its symbol
  Go,
};

struct Range {
  std::uint64_t address = 0, bytes = 0;
};

struct Device {
  std::uint64_t memory_bytes = 0;
  std::uint32_t compute_capability = 0, sm_count = 0, clock_khz = 0, memory_clock_khz = 0;
  std::uint32_t memory_bus_bits = 0, l2_bytes = 0, integrated = 0, padding = 0;
};

struct Code {
  std::uint32_t id = 0;  // from 1
  std::uint32_t is_cubin = 0;
};

struct Function {
  std::uint32_t id = 0;
  std::uint32_t cubin = 0, source = 0;  // Code ids; 0: not known
  std::uint32_t registers = 0;
};

inline constexpr std::size_t most_tensor_rank = 5;
inline constexpr std::size_t tensor_map_bytes = 128;

struct TensorMap {
  std::array<char, tensor_map_bytes> descriptor{};
  std::uint64_t address = 0;
  std::uint32_t rank = 0, element_bytes = 0;
  std::array<std::uint64_t, most_tensor_rank> shape{}, strides_bytes{}, box{};
};

// A texture or surface object. An array has no address, allocation or pitch.
struct Image {
  std::uint64_t handle = 0, address = 0, pitch_bytes = 0;
  Range allocation;
  std::array<std::uint32_t, 3> size{};
  std::uint32_t texel_bytes = 0;  // 0: the object is gone, or its format is not known
  std::uint32_t filtered = 0, normalised = 0, wraps = 0, padding = 0;
};

struct Call {
  std::uint32_t correlation = 0;  // CUPTI's number for the call; all launches of a graph share one
  std::uint32_t stream = 0;
};

struct LaunchShape {
  std::uint32_t function = 0;
  std::array<std::uint32_t, 3> grid{}, block{}, cluster{1, 1, 1};
  std::uint32_t shared_bytes = 0;
  std::int32_t carveout_percent = -1;
  std::uint32_t in_graph = 0;
  std::uint32_t parameter_bytes = 0;
};

struct Copy {
  std::uint64_t correlation = 0;
  std::uint64_t source = 0, destination = 0;
};

struct Activity {
  enum class What : std::uint32_t { Kernel, ToDevice, ToHost, OnDevice, Fill };
  What what = What::Kernel;
  std::uint32_t pinned = 0, in_graph = 0;
  Call call;
  std::array<std::uint32_t, 3> grid{};
  std::uint64_t start_ns = 0, end_ns = 0, bytes = 0;
};

struct Go {
  std::uint64_t quiet_launches = 0;  // of this function, that need no Prepare
};

// Messages that have not been sent yet. A system call for each launch would cost more than the launch, so
// they wait in memory that both sides share, where they outlast a crash.
struct Outbox {
  std::atomic<std::uint64_t> first = 0, end = 0;  // of `bytes`, counted in all that the recorder has said
  std::array<char, 1 << 15> bytes;
};

template <class Plain>
std::string bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Takes a struct off the front. Bytes that are missing read as 0.
template <class Plain>
Plain take(std::string_view& bytes) {
  Plain value{};
  const std::string_view front = bytes.substr(0, sizeof value);
  std::memcpy(static_cast<void*>(&value), front.data(), front.size());
  bytes.remove_prefix(front.size());
  return value;
}

struct Header {
  Kind kind = Kind::Note;
  std::uint32_t bytes = 0;
};

struct Message {
  Kind kind = Kind::Note;
  std::string body;
};

inline std::string framed(Kind kind, std::string_view body, std::size_t bytes_to_follow = 0) {
  return bytes_of(Header{kind, static_cast<std::uint32_t>(body.size() + bytes_to_follow)}).append(body);
}

// False if the other side has gone.
inline bool send_bytes(int socket, std::string_view bytes) {
  return send_all(socket, bytes.data(), bytes.size());
}

// Empty if the other side has gone, even in the middle of a message.
inline std::optional<Message> receive(int socket) {
  Header header;
  if (!receive_all(socket, &header, sizeof header)) return std::nullopt;
  Message message{header.kind, std::string(header.bytes, '\0')};
  if (!receive_all(socket, message.body.data(), header.bytes)) return std::nullopt;
  return message;
}

}  // namespace warpwise::inline frontends::wire
