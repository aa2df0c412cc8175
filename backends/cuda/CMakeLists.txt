# The tuned kernels: plain CUDA, with no Kokkos. This folder also configures on its own, which is how
# a machine with only nvcc checks it.
cmake_minimum_required(VERSION 3.22)
project(quintet_cuda LANGUAGES CXX CUDA)

if(CMAKE_CUDA_COMPILER_ID STREQUAL NVIDIA AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.2)
  message(FATAL_ERROR "Quintet needs CUDA 12.2 or later, but ${CMAKE_CUDA_COMPILER} is "
                      "${CMAKE_CUDA_COMPILER_VERSION}.")
endif()

cmake_path(SET quintet_root NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../..")
include("${quintet_root}/cmake/QuintetTypes.cmake")
include("${quintet_root}/cmake/QuintetUnits.cmake")
include("${quintet_root}/cmake/QuintetWarnings.cmake")

list(TRANSFORM quintet_scalars REPLACE "Kokkos::complex" "Complex" OUTPUT_VARIABLE cuda_scalars)
set(macros "")
quintet_append_for_each(macros ORDINAL quintet_ordinals)
quintet_append_for_each(macros ORDINAL_OFFSET quintet_ordinals quintet_offsets)
quintet_append_for_each(macros SCALAR_ORDINAL cuda_scalars quintet_ordinals)
quintet_append_for_each(macros SCALAR_OFFSET cuda_scalars quintet_offsets)
quintet_append_for_each(macros SCALAR_ORDINAL_OFFSET cuda_scalars quintet_ordinals quintet_offsets)
file(CONFIGURE OUTPUT generated/cuda_types.hpp CONTENT "#pragma once\n@macros@" @ONLY)

add_library(quintet_cuda OBJECT)
quintet_add_folders(quintet_cuda conv spgemm spmv common spmspv sptrsv bfs)
target_include_directories(quintet_cuda PRIVATE
  "${quintet_root}" "${quintet_root}/include" "${CMAKE_CURRENT_BINARY_DIR}/generated")
# As a flag, because CMake before 3.25.2 does not know that nvcc has C++20.
target_compile_options(quintet_cuda PRIVATE -std=c++20)
set_target_properties(quintet_cuda PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_property(TARGET quintet_cuda PROPERTY CUDA_STANDARD)
quintet_enable_warnings(quintet_cuda)
