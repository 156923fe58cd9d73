# Embeds hwdb/*/*.toml in the library, so that the program runs from anywhere.
file(GLOB_RECURSE hwdb_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/hwdb/*.toml)
if(EXISTS ${PROJECT_SOURCE_DIR}/hwdb/embedded.hpp)
  set(embedded ${PROJECT_BINARY_DIR}/generated/hwdb_embedded.cpp)
  set(listing ${PROJECT_BINARY_DIR}/generated/hwdb_files.txt)  # changes when a file is removed
  file(CONFIGURE OUTPUT ${listing} CONTENT "${hwdb_files}")
  add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/hwdb -DOUTPUT=${embedded}
            -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    DEPENDS ${hwdb_files} ${listing} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
    COMMENT "Embedding the hardware database" VERBATIM)
  target_sources(ww_hwdb PRIVATE ${embedded})
  set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
