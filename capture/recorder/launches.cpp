#include "capture/recorder/launches.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "capture/recorder/channel.hpp"
#include "capture/recorder/device_memory.hpp"

namespace warpwise::recorder {
namespace {

struct Launch {
  std::shared_ptr<Function> function;  // null if the driver does not know it
  std::string body;                    // of wire::Kind::Launch, after the Call
  Handle node = nullptr;
  bool enabled = true;
};

struct Graphs {
  std::mutex mutex;
  std::map<Handle, std::vector<Launch>> launches;  // by executable graph
};

Graphs& graphs() {
  static auto* const one = new Graphs;  // used until the process ends
  return *one;
}

std::string parameter_bytes(const Function& function, const KernelNode& kernel) {
  constexpr std::uintptr_t buffer_pointer = 1, buffer_size = 2;
  const char* packed = nullptr;
  std::size_t packed_bytes = 0;
  for (void** option = kernel.extra; option != nullptr && *option != nullptr; option += 2) {
    const auto key = reinterpret_cast<std::uintptr_t>(*option);
    if (key == buffer_pointer) packed = static_cast<const char*>(option[1]);
    if (key == buffer_size) packed_bytes = *static_cast<const std::size_t*>(option[1]);
  }
  std::string bytes;
  for (std::size_t index = 0; index < function.parameters.size(); ++index) {
    const auto [offset, size] = function.parameters[index];
    bytes.resize(std::max(bytes.size(), offset + size));
    if (packed != nullptr && offset < packed_bytes) {
      std::memcpy(&bytes[offset], packed + offset, std::min(size, packed_bytes - offset));
    } else if (kernel.parameters != nullptr && kernel.parameters[index] != nullptr) {
      std::memcpy(&bytes[offset], kernel.parameters[index], size);
    }
  }
  return bytes;
}

// Any aligned word that the driver knows as an address is taken for a pointer.
std::string allocations_in(std::string_view parameters) {
  constexpr std::uint64_t least_address = 1ULL << 32, most_address = 1ULL << 57;
  std::vector<wire::Range> found;
  while (parameters.size() >= sizeof(std::uint64_t)) {
    const auto word = wire::take<std::uint64_t>(parameters);
    const auto holds = [&](const wire::Range& range) { return word - range.address < range.bytes; };
    if (word < least_address || word >= most_address || std::ranges::any_of(found, holds)) continue;
    if (const wire::Range range = allocation_at(word); range.bytes > 0) found.push_back(range);
  }
  std::string bytes;
  for (const wire::Range& range : found) bytes += wire::bytes_of(range);
  return bytes;
}

Launch describe_launch(const CallData& call, const KernelNode& kernel,
                       std::span<const LaunchAttribute> attributes, Handle node) {
  constexpr int carveout_attribute = 9;
  Launch launch{function_of(kernel.function != nullptr ? kernel.function : kernel.kernel, call.context_id)};
  launch.node = node;
  if (!launch.function) return launch;
  const std::string parameters = parameter_bytes(*launch.function, kernel);
  wire::LaunchShape shape{.function = launch.function->id,
                          .grid = kernel.grid,
                          .block = kernel.block,
                          .shared_bytes = kernel.shared_bytes,
                          .in_graph = node != nullptr ? 1U : 0U,
                          .parameter_bytes = static_cast<std::uint32_t>(parameters.size())};
  driver().cuFuncGetAttribute(&shape.carveout_percent, carveout_attribute, launch.function->handle);
  for (const LaunchAttribute& attribute : attributes) {
    if (attribute.id == LaunchAttribute::cluster && attribute.value[0] > 0)
      std::copy_n(attribute.value.begin(), 3, shape.cluster.begin());
    if (attribute.id == LaunchAttribute::carveout)
      shape.carveout_percent = static_cast<int>(attribute.value[0]);
  }
  launch.body = wire::bytes_of(shape) + parameters + allocations_in(parameters);
  return launch;
}

Launch describe_node(const CallData& call, Handle node, const KernelNode& kernel) {
  LaunchAttribute cluster{LaunchAttribute::cluster, {}};
  driver().cuGraphKernelNodeGetAttribute(node, cluster.id, cluster.value.data());
  return describe_launch(call, kernel, {&cluster, 1}, node);
}

// The driver lists nodes as they were made, which for a captured graph is the order of the launches.
void add_kernel_nodes(const CallData& call, Handle graph, std::vector<Launch>& launches) {
  constexpr int kernel_node = 0, graph_node = 4;
  std::size_t count = 0;
  driver().cuGraphGetNodes(graph, nullptr, &count);
  std::vector<Handle> nodes(count);
  if (count == 0 || driver().cuGraphGetNodes(graph, nodes.data(), &count) != 0) return;
  for (Handle node : nodes) {
    int type = -1;
    driver().cuGraphNodeGetType(node, &type);
    if (KernelNode kernel{};
        type == kernel_node && driver().cuGraphKernelNodeGetParams_v2(node, &kernel) == 0)
      launches.push_back(describe_node(call, node, kernel));
    if (Handle child = nullptr;
        type == graph_node && driver().cuGraphChildGraphNodeGetGraph(node, &child) == 0)
      add_kernel_nodes(call, child, launches);
  }
}

// In the calls that end in _ptsz, the null stream is the thread's own.
Handle stream_meant(const CallData& call, Handle stream) {
  constexpr std::uintptr_t per_thread = 2;
  return stream == nullptr && std::string_view(call.name).ends_with("_ptsz")
             ? reinterpret_cast<Handle>(per_thread)  // NOLINT(performance-no-int-to-ptr): CUDA's own constant
             : stream;
}

bool is_capturing(Handle stream) {
  int status = 0;
  return driver().cuStreamIsCapturing(stream, &status) != 0 || status != 0;
}

// Returns the messages to send if the driver accepts the call.
std::string prepare(const CallData& call, std::span<const Launch> launches, Handle stream) {
  wire::Call header{call.correlation};
  cupti().cuptiGetStreamIdEx(call.context, stream, 0, &header.stream);
  std::string messages;
  for (const Launch& launch : launches) {
    if (!launch.function || !launch.enabled) continue;
    const std::string body = wire::bytes_of(header) + launch.body;
    std::atomic<std::uint64_t>& quiet = launch.function->quiet_launches;
    if (std::uint64_t left = quiet; left > 0) {
      quiet.compare_exchange_strong(left, left - 1);
    } else {
      serve_reads(body, *launch.function, call.context, stream);
    }
    messages += wire::framed(wire::Kind::Launch, body);
  }
  return messages;
}

// CUPTI keeps one word for us between the way in and the way out.
void keep_for_exit(const CallData& call, std::string messages) {
  *call.scratch = reinterpret_cast<std::uintptr_t>(new std::string(std::move(messages)));
}

void send_if_accepted(const CallData& call) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): keep_for_exit made it from a pointer
  const std::unique_ptr<std::string> messages(
      reinterpret_cast<std::string*>(std::exchange(*call.scratch, 0)));
  if (*call.result != 0) {
    send(wire::Kind::Note,
         "The driver refused a launch with error " + std::to_string(*call.result) + "; it is left out.");
  } else if (messages) {
    post_framed(*messages);
  }
}

}  // namespace

void on_launch(const CallData& call, const KernelNode& kernel, Handle stream,
               std::span<const LaunchAttribute> attributes) {
  if (call.is_exit != 0) return send_if_accepted(call);
  *call.scratch = 0;
  stream = stream_meant(call, stream);
  if (is_capturing(stream)) return;
  const Launch launch = describe_launch(call, kernel, attributes, nullptr);
  keep_for_exit(call, prepare(call, {&launch, 1}, stream));
}

void on_graph_launch(const CallData& call, Handle executable, Handle stream) {
  if (call.is_exit != 0) return send_if_accepted(call);
  *call.scratch = 0;
  stream = stream_meant(call, stream);
  if (is_capturing(stream)) return;
  const std::scoped_lock lock(graphs().mutex);
  keep_for_exit(call, prepare(call, graphs().launches[executable], stream));
}

void graph_instantiated(const CallData& call, Handle executable, Handle graph) {
  std::vector<Launch> launches;
  add_kernel_nodes(call, graph, launches);
  const std::scoped_lock lock(graphs().mutex);
  std::vector<Launch>& old = graphs().launches[executable];
  // After an update, the program still names the nodes of the graph that it first instantiated.
  for (std::size_t index = 0; index < launches.size() && old.size() == launches.size(); ++index) {
    launches[index].node = old[index].node;
    launches[index].enabled = old[index].enabled;
  }
  old = std::move(launches);
}

void graph_node_changed(const CallData& call, Handle executable, Handle node, const KernelNode& kernel) {
  const Launch changed = describe_node(call, node, kernel);
  const std::scoped_lock lock(graphs().mutex);
  for (Launch& launch : graphs().launches[executable]) {
    if (launch.node == node) launch = {changed.function, changed.body, node, launch.enabled};
  }
}

void graph_node_enabled(Handle executable, Handle node, bool enabled) {
  const std::scoped_lock lock(graphs().mutex);
  for (Launch& launch : graphs().launches[executable]) {
    if (launch.node == node) launch.enabled = enabled;
  }
}

void graph_destroyed(Handle executable) {
  const std::scoped_lock lock(graphs().mutex);
  graphs().launches.erase(executable);
}

}  // namespace warpwise::recorder
