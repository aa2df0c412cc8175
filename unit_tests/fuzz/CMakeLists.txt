# libFuzzer targets for the file readers. A project of its own, which needs Clang and no Kokkos.
cmake_minimum_required(VERSION 3.22)
project(quintet_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(FUZZ_SECONDS 60 CACHE STRING "How long each fuzzer runs under CTest")

cmake_path(SET quintet_root NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../..")
include("${quintet_root}/cmake/QuintetWarnings.cmake")
find_package(LibArchive REQUIRED)
find_package(nlohmann_json 3.9 CONFIG REQUIRED)
enable_testing()

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_options(-O1 -g1 -D_GLIBCXX_ASSERTIONS ${sanitizers})
add_link_options(${sanitizers})

# No fuzzer asks for a shipped profile, so these are left empty.
configure_file("${quintet_root}/src/model/shipped_profiles.hpp.in" generated/shipped_profiles.hpp @ONLY)

set(sources
  io/cloud_npy.cpp
  io/cloud_pcd.cpp
  io/cloud_ply.cpp
  io/cloud_raw.cpp
  io/cloud_reader.cpp
  io/cloud_text.cpp
  io/cloud_writer.cpp
  io/column_names.cpp
  io/host_data.cpp
  io/input.cpp
  io/line_reader.cpp
  io/market_header.cpp
  io/market_reader.cpp
  io/market_writer.cpp
  runtime/output_file.cpp
  runtime/text.cpp
  model/json_file.cpp
  model/json_syntax.cpp
  model/predict.cpp
  model/profile.cpp
  model/profile_file.cpp
  model/tuning.cpp)
list(TRANSFORM sources PREPEND "${quintet_root}/src/")
add_library(readers STATIC ${sources})
target_include_directories(readers PUBLIC
  "${quintet_root}/include" "${quintet_root}/src" "${quintet_root}/unit_tests"
  "${CMAKE_CURRENT_BINARY_DIR}/generated")
target_link_libraries(readers PUBLIC LibArchive::LibArchive nlohmann_json::nlohmann_json)
quintet_enable_warnings(readers)

add_library(entry OBJECT entry.cpp)
target_link_libraries(entry PRIVATE readers)
quintet_enable_warnings(entry)

function(add_fuzzer name dictionary)
  add_executable(fuzz_${name} ${name}.cpp $<TARGET_OBJECTS:entry>)
  target_link_libraries(fuzz_${name} PRIVATE readers)
  quintet_enable_warnings(fuzz_${name})
  # New inputs go into the first folder, which lasts from run to run.
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/corpus/${name}")
  add_test(NAME ${name} COMMAND fuzz_${name}
    -max_total_time=${FUZZ_SECONDS} -max_len=1024 -timeout=20 -malloc_limit_mb=64
    "-dict=${CMAKE_CURRENT_SOURCE_DIR}/${dictionary}.dict" -artifact_prefix=${name}-
    corpus/${name} "${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name}")
endfunction()

add_fuzzer(market market)
add_fuzzer(cloud cloud)
add_fuzzer(profile json)
add_fuzzer(tuning json)
