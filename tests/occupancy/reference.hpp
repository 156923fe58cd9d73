// Puts a GPU and a block to NVIDIA's own calculator.
#pragma once

#include <cuda_occupancy.h>

#include "occupancy/occupancy.hpp"

namespace warpwise {

// The header takes these sizes from the driver, and knows the rest itself.
inline cudaOccDeviceProp reference_device(const Gpu& gpu) {
  cudaOccDeviceProp device;
  device.computeMajor = static_cast<int>(gpu.compute_capability / 10);
  device.computeMinor = static_cast<int>(gpu.compute_capability % 10);
  device.maxThreadsPerBlock = static_cast<int>(gpu.limits.threads_per_block);
  device.maxThreadsPerMultiprocessor = static_cast<int>(gpu.limits.warps_per_sm * gpu.limits.warp_size);
  device.regsPerBlock = static_cast<int>(gpu.registers.per_block);
  device.regsPerMultiprocessor = static_cast<int>(gpu.registers.per_sm);
  device.warpSize = static_cast<int>(gpu.limits.warp_size);
  device.sharedMemPerBlock = gpu.shared.per_block_bytes;
  device.sharedMemPerMultiprocessor = gpu.shared.per_sm_bytes;
  device.sharedMemPerBlockOptin = gpu.shared.opt_in_bytes;
  device.reservedSharedMemPerBlock = gpu.shared.reserved_bytes;
  device.numSms = 1;
  return device;
}

// -1 blocks if the header refuses the question.
inline cudaOccResult reference_occupancy(const cudaOccDeviceProp& device, const BlockResources& block) {
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = device.maxThreadsPerBlock;
  function.numRegs = static_cast<int>(block.registers_per_thread);
  function.sharedSizeBytes = block.static_shared_bytes;
  function.partitionedGCConfig = static_cast<cudaOccPartitionedGCConfig>(block.partitioned_caching);
  function.shmemLimitConfig = block.opt_in ? FUNC_SHMEM_LIMIT_OPTIN : FUNC_SHMEM_LIMIT_DEFAULT;
  function.maxDynamicSharedSizeBytes = block.dynamic_shared_bytes;
  function.numBlockBarriers = static_cast<int>(block.barriers);
  function.virtualResourceCount = static_cast<int>(block.virtual_resources);
  cudaOccDeviceState state;
  state.cacheConfig = static_cast<cudaOccCacheConfig>(block.cache_preference);
  state.carveoutConfig = block.carveout_percent.value_or(-1);
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state,
                                              static_cast<int>(block.threads),
                                              block.dynamic_shared_bytes) != CUDA_OCC_SUCCESS) {
    result.activeBlocksPerMultiprocessor = -1;
  }
  return result;
}

}  // namespace warpwise
