cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 90-real CACHE STRING "")
project(smoothing LANGUAGES CUDA)
enable_testing()

add_library(kernels STATIC smooth.cu)

# Configure with -DCMAKE_MODULE_PATH=<the folder that holds WarpwiseCheck.cmake>.
include(WarpwiseCheck)
warpwise_check(kernels BASELINE baseline.json)
