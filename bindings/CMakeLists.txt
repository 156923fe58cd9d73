# The Python module. It holds the program's own commands, so that the two cannot differ.
set(package ${PROJECT_BINARY_DIR}/python/warpwise)

set(command_sources ${cli_sources} ${command_table})
list(REMOVE_ITEM command_sources ${PROJECT_SOURCE_DIR}/cli/main.cpp ${PROJECT_SOURCE_DIR}/cli/parse.cpp)
add_library(warpwise_hosted_commands STATIC ${command_sources})
target_link_libraries(warpwise_hosted_commands PUBLIC ww_report)
target_compile_options(warpwise_hosted_commands PRIVATE -O0)  # they only read options
set_target_properties(warpwise_hosted_commands PROPERTIES UNITY_BUILD ON)
set_source_files_properties(${command_table} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

pybind11_add_module(warpwise_python NO_EXTRAS module/module.cpp module/call.cpp module/occupancy_points.cpp)
target_link_libraries(warpwise_python PRIVATE warpwise_hosted_commands)
set_source_files_properties(module/module.cpp PROPERTIES COMPILE_OPTIONS -O0)  # it only passes values on
set_target_properties(warpwise_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} UNITY_BUILD OFF)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(warpwise_python PRIVATE LINKER:--exclude-libs,ALL)  # other modules bring their own fmt
endif()

# With PYTHONPATH=build/python, the package works from the build tree.
file(GLOB package_files CONFIGURE_DEPENDS python/warpwise/*.py python/warpwise/*.pyi python/warpwise/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS package_files)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
