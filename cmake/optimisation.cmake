# Otherwise a loop with a root, a rounding or a conversion cannot become vector code. No result changes.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(ww_executor PRIVATE -fno-math-errno -fno-trapping-math)
endif()

# A first build should take minutes. Only the executor gains from -O3, and the folders that format and forward
# results gain little from -O2.
if(WARPWISE_UNITY AND CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  foreach(target ww_support ww_hwdb ww_ir ww_frontends ww_model ww_engine)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
  endforeach()
  foreach(target ww_calibrate ww_jobs ww_report warpwise_cli)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endif()
