// The documented parts of the CUDA driver and of CUPTI that the recorder uses, for CUDA 12.4 and later. They
// are declared here and found at run time, so that it builds with no toolkit. Structs end at the last field
// that is read.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace warpwise::recorder {

using Handle = void*;  // of a context, stream, module, library, function, kernel, graph or node
using Status = int;    // 0: success
using Sides = std::array<std::uint32_t, 3>;

enum class Domain : std::uint8_t { DriverCalls = 1, Resources = 3 };
inline constexpr std::uint32_t module_loaded = 6;

struct CallData {
  int is_exit;
  const char* name;
  const void* arguments;
  const Status* result;
  const char* symbol;
  Handle context;
  std::uint32_t context_id;
  std::uint64_t* scratch;
  std::uint32_t correlation;
};

struct ModuleData {
  std::uint32_t id;
  std::size_t bytes;
  const char* cubin;
};

struct ResourceData {
  Handle context, stream;
  const ModuleData* module;
};

inline constexpr int copy_activity = 1, fill_activity = 2, kernel_activity = 10;

struct KernelActivity {
  std::array<std::uint32_t, 4> kind_and_caches;
  std::uint64_t start, end, completed;
  std::uint32_t device, context, stream;
  Sides grid, block;
  std::array<std::uint32_t, 4> shared_and_local_bytes;
  std::uint32_t correlation;
  std::int64_t grid_id;
  const char* name;
};

// Of a fill too, but for the three kinds.
struct CopyActivity {
  std::uint32_t kind;
  std::uint8_t copy_kind, source_kind, destination_kind, flags;
  std::uint64_t bytes, start, end;
  std::uint32_t device, context, stream, correlation;
  std::array<std::uint64_t, 2> unread;
  std::uint64_t graph_node;
};

struct LaunchAttribute {
  static constexpr int cluster = 4, carveout = 14;
  int id;
  alignas(8) std::array<std::uint32_t, 16> value;
};

struct LaunchConfig {
  Sides grid, block;
  std::uint32_t shared_bytes;
  Handle stream;
  const LaunchAttribute* attributes;
  std::uint32_t attribute_count;
};

struct KernelNode {
  Handle function;
  Sides grid, block;
  std::uint32_t shared_bytes;
  void** parameters;
  void** extra;
  Handle kernel, context;
};

struct TexelFormat {
  std::uint32_t type, channels;
};

struct ArrayShape {
  std::size_t width, rows, planes;
  TexelFormat format;
  std::uint32_t flags;
};

struct ImageResource {
  enum : int { array, mipmapped_array, linear, pitched } type;
  Handle source;
  TexelFormat format;              // this and the rest are not those of an array
  std::size_t width, rows, pitch;  // linear memory has only a width, in bytes
};

struct ImageSampling {
  static constexpr std::uint32_t normalised_flag = 2;
  enum : int { wrap, clamp, mirror, border } edges[3];
  int filtered;
  std::uint32_t flags;
};

struct Driver {
  Status (*cuDriverGetVersion)(int*);
  Status (*cuCtxGetDevice)(int*);
  Status (*cuDeviceGetName)(char*, int, int);
  Status (*cuDeviceGetAttribute)(int*, int, int);
  Status (*cuDeviceTotalMem_v2)(std::uint64_t*, int);
  Status (*cuKernelGetFunction)(Handle*, Handle);
  Status (*cuKernelGetLibrary)(Handle*, Handle);  // may be null
  Status (*cuFuncGetName)(const char**, Handle);
  Status (*cuFuncGetModule)(Handle*, Handle);
  Status (*cuFuncGetAttribute)(int*, int, Handle);
  Status (*cuFuncGetParamInfo)(Handle, std::size_t, std::size_t*, std::size_t*);
  Status (*cuModuleGetGlobal_v2)(std::uint64_t*, std::size_t*, Handle, const char*);
  Status (*cuPointerGetAttributes)(unsigned, const int*, void**, std::uint64_t);
  Status (*cuArray3DGetDescriptor_v2)(ArrayShape*, Handle);
  Status (*cuMipmappedArrayGetLevel)(Handle*, Handle, unsigned);
  Status (*cuStreamCreate)(Handle*, unsigned);
  Status (*cuStreamDestroy_v2)(Handle);
  Status (*cuStreamIsCapturing)(Handle, int*);
  Status (*cuStreamSynchronize)(Handle);
  Status (*cuThreadExchangeStreamCaptureMode)(int*);
  Status (*cuEventCreate)(Handle*, unsigned);
  Status (*cuEventRecord)(Handle, Handle);
  Status (*cuEventQuery)(Handle);
  Status (*cuEventDestroy_v2)(Handle);
  Status (*cuMemcpyDtoHAsync_v2)(void*, std::uint64_t, std::size_t, Handle);
  Status (*cuGraphGetNodes)(Handle, Handle*, std::size_t*);
  Status (*cuGraphNodeGetType)(Handle, int*);
  Status (*cuGraphKernelNodeGetParams_v2)(Handle, KernelNode*);
  Status (*cuGraphKernelNodeGetAttribute)(Handle, int, void*);
  Status (*cuGraphChildGraphNodeGetGraph)(Handle, Handle*);
};

struct Cupti {
  using Callback = void (*)(void*, int domain, std::uint32_t id, const void* data);
  using GiveBuffer = void (*)(std::uint8_t**, std::size_t*, std::size_t*);
  using TakeBuffer = void (*)(Handle, std::uint32_t, std::uint8_t*, std::size_t, std::size_t);

  Status (*cuptiSubscribe)(Handle*, Callback, void*);
  Status (*cuptiEnableCallback)(std::uint32_t, Handle, int, std::uint32_t);
  Status (*cuptiGetCallbackName)(int, std::uint32_t, const char**);
  Status (*cuptiGetResultString)(Status, const char**);
  Status (*cuptiGetStreamIdEx)(Handle, Handle, std::uint8_t, std::uint32_t*);
  Status (*cuptiActivityEnable)(int);
  Status (*cuptiActivityRegisterCallbacks)(GiveBuffer, TakeBuffer);
  Status (*cuptiActivityGetNextRecord)(std::uint8_t*, std::size_t, const int**);
  Status (*cuptiActivityFlushAll)(std::uint32_t);
};

const Driver& driver();
const Cupti& cupti();

// Fills both tables. Returns why it could not, or "".
std::string find_interfaces();

}  // namespace warpwise::recorder
