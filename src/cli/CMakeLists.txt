find_package(CLI11 2.1 CONFIG REQUIRED)

# Parsing and printing need no Kokkos, and so no device compiler.
add_library(quintet_cli_plain OBJECT)
quintet_add_sources(quintet_cli_plain UNIT plain
  arguments.cpp ending.cpp input.cpp option_types.cpp output.cpp overwriting.cpp plot.cpp
  vector_command.cpp)
target_include_directories(quintet_cli_plain PRIVATE
  "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include")
target_link_libraries(quintet_cli_plain PRIVATE quintet_internals CLI11::CLI11 nlohmann_json::nlohmann_json)
quintet_enable_warnings(quintet_cli_plain)
quintet_compile_for_host(quintet_cli_plain)

add_executable(quintet_cli $<TARGET_OBJECTS:quintet_cli_plain>)
quintet_add_sources(quintet_cli UNIT commands
  bfs.cpp calibrate.cpp conv.cpp info.cpp main.cpp spgemm.cpp spmspv.cpp spmv.cpp sptrsv.cpp)
target_link_libraries(quintet_cli PRIVATE quintet::quintet quintet_internals quintet_reference)
set_target_properties(quintet_cli PROPERTIES OUTPUT_NAME quintet)
quintet_enable_warnings(quintet_cli)
quintet_install_program(quintet_cli)
