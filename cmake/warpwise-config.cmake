# find_package(warpwise) gives the target warpwise::warpwise and the function warpwise_check().
include(${CMAKE_CURRENT_LIST_DIR}/warpwise-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/WarpwiseCheck.cmake)
