// The recorder's entry. The driver loads the library named in CUDA_INJECTION64_PATH, and calls
// InitializeInjection. From then on CUPTI reports the driver's calls, whichever runtime or library makes
// them.
#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "capture/recorder/activities.hpp"
#include "capture/recorder/channel.hpp"
#include "capture/recorder/functions.hpp"
#include "capture/recorder/images.hpp"
#include "capture/recorder/launches.hpp"

namespace warpwise::recorder {
namespace {

template <class Arguments>
const Arguments& arguments_of(const CallData& call) {
  return *static_cast<const Arguments*>(call.arguments);
}

// For calls whose first arguments are all as wide as a pointer.
template <class Type = Handle>
Type argument(const CallData& call, std::size_t index) {
  return static_cast<const Type*>(call.arguments)[index];
}

bool has_succeeded(const CallData& call) { return call.is_exit != 0 && *call.result == 0; }

template <bool HasExtra>
void launch_kernel(const CallData& call) {
  struct Arguments {
    Handle function;
    Sides grid, block;
    std::uint32_t shared_bytes;
    Handle stream;
    void **parameters, **extra;
  };
  const auto& given = arguments_of<Arguments>(call);
  on_launch(call,
            {given.function, given.grid, given.block, given.shared_bytes, given.parameters,
             HasExtra ? given.extra : nullptr},
            given.stream);
}

void launch_with_attributes(const CallData& call) {
  const auto* const config = argument<const LaunchConfig*>(call, 0);
  if (config == nullptr) return;
  on_launch(call,
            {argument(call, 1), config->grid, config->block, config->shared_bytes, argument<void**>(call, 2),
             argument<void**>(call, 3)},
            config->stream, {config->attributes, config->attribute_count});
}

void launch_graph(const CallData& call) { on_graph_launch(call, argument(call, 0), argument(call, 1)); }

void instantiate_graph(const CallData& call) {
  if (!has_succeeded(call)) return;
  graph_destroyed(*argument<Handle*>(call, 0));
  graph_instantiated(call, *argument<Handle*>(call, 0), argument(call, 1));
}

void update_graph(const CallData& call) {
  if (has_succeeded(call)) graph_instantiated(call, argument(call, 0), argument(call, 1));
}

void set_kernel_node(const CallData& call) {
  if (!has_succeeded(call)) return;
  // The first version of the struct lacks `kernel`, which is read only where `function` is null.
  const auto* const given = argument<const KernelNode*>(call, 2);
  graph_node_changed(call, argument(call, 0), argument(call, 1), *given);
}

void set_any_node(const CallData& call) {
  struct Node {
    std::array<int, 4> type;  // the first; 0 is a kernel
    KernelNode kernel;
  };
  if (const auto* const node = argument<const Node*>(call, 2); has_succeeded(call) && node->type[0] == 0)
    graph_node_changed(call, argument(call, 0), argument(call, 1), node->kernel);
}

void enable_node(const CallData& call) {
  struct Arguments {
    Handle executable, node;
    unsigned enabled;
  };
  const auto& given = arguments_of<Arguments>(call);
  if (has_succeeded(call)) graph_node_enabled(given.executable, given.node, given.enabled != 0);
}

void destroy_graph(const CallData& call) {
  if (has_succeeded(call)) graph_destroyed(argument(call, 0));
}

template <bool FromMemory>
void load_module(const CallData& call) {
  if (call.is_exit == 0) loading_starts();
  if (!has_succeeded(call)) return;
  remember_source(*argument<Handle*>(call, 0), FromMemory ? argument(call, 1) : nullptr);
  module_loaded_as(*argument<Handle*>(call, 0));
}

void get_library_module(const CallData& call) {
  if (call.is_exit == 0) loading_starts();
  if (!has_succeeded(call)) return;
  module_is_of(*argument<Handle*>(call, 0), argument(call, 1));
  module_loaded_as(*argument<Handle*>(call, 0));
}

void get_function(const CallData& call) {
  if (call.is_exit == 0) loading_starts();
  Handle module = nullptr, library = nullptr;
  if (!has_succeeded(call) || driver().cuFuncGetModule(&module, *argument<Handle*>(call, 0)) != 0) return;
  module_loaded_as(module);
  if (std::string_view(call.name) == "cuKernelGetFunction" && driver().cuKernelGetLibrary != nullptr &&
      driver().cuKernelGetLibrary(&library, argument(call, 1)) == 0)
    module_is_of(module, library);
}

void unload(const CallData& /*call*/) { forget_functions(); }

void encode_tensor_map(const CallData& call) {
  struct Arguments {
    const char* descriptor;
    std::uint32_t type, rank;
    std::uint64_t address;
    const std::uint64_t *shape, *strides_bytes;
    const std::uint32_t* box;
  };
  constexpr std::array<std::uint32_t, 13> element_bytes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  const auto& given = arguments_of<Arguments>(call);
  if (!has_succeeded(call) || given.type >= element_bytes.size() || given.rank > wire::most_tensor_rank)
    return;
  wire::TensorMap map{
      .address = given.address, .rank = given.rank, .element_bytes = element_bytes[given.type]};
  std::copy_n(given.descriptor, map.descriptor.size(), map.descriptor.begin());
  for (std::uint32_t axis = 0; axis < given.rank; ++axis) {
    map.shape[axis] = given.shape[axis];
    map.strides_bytes[axis] = axis == 0 ? map.element_bytes : given.strides_bytes[axis - 1];
    map.box[axis] = given.box[axis];
  }
  send(wire::Kind::TensorMap, wire::bytes_of(map));
}

template <bool IsTexture>
void create_image(const CallData& call) {
  if (!has_succeeded(call)) return;
  image_created(*argument<const std::uint64_t*>(call, 0), *argument<const ImageResource*>(call, 1),
                IsTexture ? argument<const ImageSampling*>(call, 2) : nullptr);
}

// On the way in, since another thread may be given the handle next.
void destroy_image(const CallData& call) {
  if (call.is_exit == 0) image_destroyed(argument<std::uint64_t>(call, 0));
}

void wait(const CallData& call) {
  if (call.is_exit == 0) return;
  send(wire::Kind::Wait, wire::bytes_of(wire::Call{call.correlation}));
  flush_activities_now_and_then();
}

// Only the addresses come from here. The GPU's own record of the copy has the rest.
template <bool HasSource, bool Waits>
void copy(const CallData& call) {
  if (!has_succeeded(call)) return;
  const wire::Copy message{call.correlation, HasSource ? argument<std::uint64_t>(call, 1) : 0,
                           argument<std::uint64_t>(call, 0)};
  post_framed(wire::framed(wire::Kind::Copy, wire::bytes_of(message)));
  if (Waits) wait(call);
}

template <bool Starts>
void switch_profiler(const CallData& call) {
  if (call.is_exit != 0)
    send(wire::Kind::Profiler, wire::bytes_of(wire::Call{call.correlation}) + char{Starts});
}

using Handler = void (*)(const CallData&);

struct Watched {
  std::string_view names;  // without the endings for versions and default streams
  Handler handler;
};

constexpr std::array watched{
    Watched{" cuLaunchKernel ", launch_kernel<true>},
    Watched{" cuLaunchCooperativeKernel ", launch_kernel<false>},
    Watched{" cuLaunchKernelEx ", launch_with_attributes},
    Watched{" cuGraphLaunch ", launch_graph},
    Watched{" cuGraphInstantiate cuGraphInstantiateWithFlags cuGraphInstantiateWithParams ",
            instantiate_graph},
    Watched{" cuGraphExecUpdate ", update_graph},
    Watched{" cuGraphExecKernelNodeSetParams ", set_kernel_node},
    Watched{" cuGraphExecNodeSetParams ", set_any_node},
    Watched{" cuGraphNodeSetEnabled ", enable_node},
    Watched{" cuGraphExecDestroy ", destroy_graph},
    Watched{" cuModuleLoadData cuModuleLoadDataEx cuModuleLoadFatBinary cuLibraryLoadData ",
            load_module<true>},
    Watched{" cuModuleLoad cuLibraryLoadFromFile ", load_module<false>},
    Watched{" cuLibraryGetModule ", get_library_module},
    Watched{" cuModuleGetFunction cuKernelGetFunction ", get_function},
    Watched{" cuModuleUnload cuLibraryUnload ", unload},
    Watched{" cuTensorMapEncodeTiled ", encode_tensor_map},
    Watched{" cuTexObjectCreate ", create_image<true>},
    Watched{" cuSurfObjectCreate ", create_image<false>},
    Watched{" cuTexObjectDestroy cuSurfObjectDestroy ", destroy_image},
    Watched{" cuCtxSynchronize cuStreamSynchronize cuEventSynchronize ", wait},
    Watched{" cuMemcpy cuMemcpyHtoD cuMemcpyDtoH ", copy<true, true>},
    Watched{" cuMemcpyDtoD cuMemcpyAsync cuMemcpyHtoDAsync cuMemcpyDtoHAsync cuMemcpyDtoDAsync ",
            copy<true, false>},
    Watched{" cuMemsetD8 cuMemsetD16 cuMemsetD32 cuMemsetD8Async cuMemsetD16Async cuMemsetD32Async ",
            copy<false, false>},
    Watched{" cuProfilerStart ", switch_profiler<true>},
    Watched{" cuProfilerStop ", switch_profiler<false>},
};

constexpr std::uint32_t most_callback_ids = 2048;
std::array<Handler, most_callback_ids> handlers{};

void on_callback(void* /*user*/, int domain, std::uint32_t id, const void* data) {
  thread_local bool is_inside = false;  // the recorder's own calls are not the program's
  if (!is_connected()) return;
  if (domain == static_cast<int>(Domain::Resources)) {
    cubin_loaded(*static_cast<const ResourceData*>(data)->module);
  } else if (!std::exchange(is_inside, true)) {
    handlers[id](*static_cast<const CallData*>(data));
    is_inside = false;
  }
}

Status subscribe() {
  constexpr int calls = static_cast<int>(Domain::DriverCalls);
  Handle subscriber = nullptr;
  if (const Status status = cupti().cuptiSubscribe(&subscriber, on_callback, nullptr)) return status;
  for (std::uint32_t id = 1; id < most_callback_ids; ++id) {
    const char* name = nullptr;
    if (cupti().cuptiGetCallbackName(calls, id, &name) != 0 || name == nullptr) continue;
    const std::string word = " " + std::string(name, std::strcspn(name, "_")) + " ";
    for (const Watched& each : watched) {
      if (each.names.find(word) == std::string_view::npos) continue;
      handlers[id] = each.handler;
      cupti().cuptiEnableCallback(1, subscriber, calls, id);
    }
  }
  return cupti().cuptiEnableCallback(1, subscriber, static_cast<int>(Domain::Resources), module_loaded);
}

// Returns why it could not, or "".
std::string start_recording() {
  if (std::string failure = find_interfaces(); !failure.empty()) return failure;
  Status status = subscribe();
  if (status == 0) status = start_activities();
  if (status == 0) return std::atexit(flush_all_activities) == 0 ? "" : "no exit handler could be added";
  const char* name = "an unknown error";
  cupti().cuptiGetResultString(status, &name);
  return std::string("CUPTI did not start: ") + name;
}

}  // namespace
}  // namespace warpwise::recorder

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  using namespace warpwise::recorder;
  if (is_connected() || !open_channel()) return 1;
  if (const std::string failure = start_recording(); !failure.empty())
    send(warpwise::wire::Kind::Failure, failure);
  return 1;
}
