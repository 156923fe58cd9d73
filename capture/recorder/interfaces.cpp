#include "capture/recorder/interfaces.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <sstream>

#include "frontends/recording/wire.hpp"

namespace warpwise::recorder {
namespace {

Driver driver_table{};
Cupti cupti_table{};

struct Library {
  void* handle = nullptr;
  std::string missing;  // the last function that it lacks

  template <class Function>
  void find(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    if (function == nullptr) missing = name;
  }
};

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage): a member and its symbol have one name
#define WARPWISE_FIND(name) library.find(table.name, #name)

void fill(Driver& table, Library& library) {
  WARPWISE_FIND(cuKernelGetLibrary);
  library.missing.clear();
  WARPWISE_FIND(cuDriverGetVersion);
  WARPWISE_FIND(cuCtxGetDevice);
  WARPWISE_FIND(cuDeviceGetName);
  WARPWISE_FIND(cuDeviceGetAttribute);
  WARPWISE_FIND(cuDeviceTotalMem_v2);
  WARPWISE_FIND(cuKernelGetFunction);
  WARPWISE_FIND(cuFuncGetName);
  WARPWISE_FIND(cuFuncGetModule);
  WARPWISE_FIND(cuFuncGetAttribute);
  WARPWISE_FIND(cuFuncGetParamInfo);
  WARPWISE_FIND(cuModuleGetGlobal_v2);
  WARPWISE_FIND(cuPointerGetAttributes);
  WARPWISE_FIND(cuArray3DGetDescriptor_v2);
  WARPWISE_FIND(cuMipmappedArrayGetLevel);
  WARPWISE_FIND(cuStreamCreate);
  WARPWISE_FIND(cuStreamDestroy_v2);
  WARPWISE_FIND(cuStreamIsCapturing);
  WARPWISE_FIND(cuStreamSynchronize);
  WARPWISE_FIND(cuThreadExchangeStreamCaptureMode);
  WARPWISE_FIND(cuEventCreate);
  WARPWISE_FIND(cuEventRecord);
  WARPWISE_FIND(cuEventQuery);
  WARPWISE_FIND(cuEventDestroy_v2);
  WARPWISE_FIND(cuMemcpyDtoHAsync_v2);
  WARPWISE_FIND(cuGraphGetNodes);
  WARPWISE_FIND(cuGraphNodeGetType);
  WARPWISE_FIND(cuGraphKernelNodeGetParams_v2);
  WARPWISE_FIND(cuGraphKernelNodeGetAttribute);
  WARPWISE_FIND(cuGraphChildGraphNodeGetGraph);
}

void fill(Cupti& table, Library& library) {
  WARPWISE_FIND(cuptiSubscribe);
  WARPWISE_FIND(cuptiEnableCallback);
  WARPWISE_FIND(cuptiGetCallbackName);
  WARPWISE_FIND(cuptiGetResultString);
  WARPWISE_FIND(cuptiGetStreamIdEx);
  WARPWISE_FIND(cuptiActivityEnable);
  WARPWISE_FIND(cuptiActivityRegisterCallbacks);
  WARPWISE_FIND(cuptiActivityGetNextRecord);
  WARPWISE_FIND(cuptiActivityFlushAll);
}

#undef WARPWISE_FIND

// Two copies in one process would fight, so one that the program has loaded comes first. None may be newer
// than the driver.
void* open_cupti(int driver_major) {
  constexpr int oldest_major = 12;
  const char* const folders = std::getenv(wire::cupti_variable);
  for (const int mode : {RTLD_NOLOAD, 0}) {
    for (int major = driver_major; major >= oldest_major; --major) {
      const std::string name = "libcupti.so." + std::to_string(major);
      if (void* const handle = dlopen(name.c_str(), RTLD_NOW | mode)) return handle;
      std::istringstream list(folders != nullptr && mode == 0 ? folders : "");
      for (std::string folder; std::getline(list, folder, ':');) {
        if (void* const handle = dlopen(folder.append("/").append(name).c_str(), RTLD_NOW)) return handle;
      }
    }
  }
  return nullptr;
}

}  // namespace

const Driver& driver() { return driver_table; }
const Cupti& cupti() { return cupti_table; }

std::string find_interfaces() {
  Library library{dlopen("libcuda.so.1", RTLD_NOW)};
  if (library.handle == nullptr) return "libcuda.so.1 was not found";
  fill(driver_table, library);
  if (!library.missing.empty())
    return "the driver lacks " + library.missing + "; it must be one for CUDA 12.4 or later";
  int version = 0;
  driver_table.cuDriverGetVersion(&version);
  const int major = version / 1000;
  library = {open_cupti(major)};
  if (library.handle == nullptr) {
    return "libcupti.so." + std::to_string(major) +
           " was not found; it comes with the CUDA toolkit and with PyTorch. Put its folder in "
           "LD_LIBRARY_PATH";
  }
  fill(cupti_table, library);
  return library.missing.empty() ? "" : "CUPTI lacks " + library.missing;
}

}  // namespace warpwise::recorder
