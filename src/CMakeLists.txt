list(JOIN quintet_spaces ", " quintet_space_arguments)
configure_file(../cmake/config.hpp.in "${PROJECT_BINARY_DIR}/include/quintet/config.hpp")

set(macros "")
quintet_append_for_each(macros SPACE quintet_spaces)
set(only_float float)
quintet_append_for_each(macros SPACE_FLOAT quintet_spaces only_float)
quintet_append_for_each(macros SPACE_ORDINAL_OFFSET quintet_spaces quintet_ordinals quintet_offsets)
quintet_append_for_each(macros SPACE_SCALAR_ORDINAL_OFFSET
  quintet_spaces quintet_scalars quintet_ordinals quintet_offsets)
file(CONFIGURE OUTPUT generated/instances.hpp CONTENT "#pragma once\n@macros@" @ONLY)

# The shipped profiles are compiled in, so that no file has to be found at run time.
file(READ model/profiles/h100.json gpu_profile)
file(READ model/profiles/cpu.json cpu_profile)
# Without their spacing, since a compiler need not take a string of more than 65,536 characters.
foreach(text gpu_profile cpu_profile)
  string(REGEX REPLACE "\n +" "" ${text} "${${text}}")
  string(REPLACE "\": " "\":" ${text} "${${text}}")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS model/profiles/h100.json model/profiles/cpu.json)
configure_file(model/shipped_profiles.hpp.in generated/shipped_profiles.hpp @ONLY)

# The internal headers, for the library and its tests.
add_library(quintet_internals INTERFACE)
target_include_directories(quintet_internals INTERFACE
  "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/generated")

# The folders with no Kokkos in them, which a GPU build leaves to the plain host compiler.
add_library(quintet_plain OBJECT)
quintet_add_folders(quintet_plain io model)
target_include_directories(quintet_plain PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(quintet_plain PRIVATE
  quintet_internals LibArchive::LibArchive nlohmann_json::nlohmann_json)
set_target_properties(quintet_plain PROPERTIES POSITION_INDEPENDENT_CODE ON)
quintet_enable_warnings(quintet_plain)
quintet_compile_for_host(quintet_plain)

add_library(quintet $<TARGET_OBJECTS:quintet_plain>)
quintet_add_folders(quintet spmv sptrsv spgemm conv calibrate spmspv bfs)
quintet_add_folders(quintet UNIT shared runtime primitives matrix)
if(TARGET quintet_cuda)
  target_sources(quintet PRIVATE $<TARGET_OBJECTS:quintet_cuda>)
  target_link_libraries(quintet PRIVATE $<LINK_ONLY:CUDA::cublas> $<LINK_ONLY:CUDA::cuda_driver>)
  # Kokkos brings the CUDA runtime; a second copy must not come with these objects.
  set_target_properties(quintet PROPERTIES LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None)
endif()
add_library(quintet::quintet ALIAS quintet)
target_include_directories(quintet PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>")
target_compile_features(quintet PUBLIC cxx_std_20)
target_link_libraries(quintet PUBLIC quintet::kokkos
  PRIVATE $<BUILD_INTERFACE:quintet_internals> LibArchive::LibArchive)
set_target_properties(quintet PROPERTIES
  POSITION_INDEPENDENT_CODE ON VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH_USE_LINK_PATH ON
  DEFINE_SYMBOL "")  # so that a static and a shared build have the same objects
quintet_enable_warnings(quintet)
# A CPU's compiler would fuse the multiply-adds of some accumulators only, and their bits would differ.
if(NOT Kokkos::HIP IN_LIST quintet_spaces)
  set_property(SOURCE "${CMAKE_CURRENT_BINARY_DIR}/quintet.units/UnifiedSource_spgemm.cpp"
    APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=off)
endif()
if(QUINTET_NATIVE)
  target_compile_options(quintet PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-march=native>)
endif()
