# Builds inside Quintet's tree, or on its own against an install, as your project would.
cmake_minimum_required(VERSION 3.22)
project(quintet_examples LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL)
  find_package(quintet REQUIRED)
  quintet_import_kokkos_kernels()
  enable_testing()
endif()

add_executable(power_iteration power_iteration.cpp)
target_link_libraries(power_iteration PRIVATE quintet::quintet)
add_test(NAME example_power_iteration COMMAND power_iteration)

add_executable(galerkin galerkin.cpp)
target_link_libraries(galerkin PRIVATE quintet::quintet)
add_test(NAME example_galerkin COMMAND galerkin)

add_executable(shortest_paths shortest_paths.cpp)
target_link_libraries(shortest_paths PRIVATE quintet::quintet)
add_test(NAME example_shortest_paths COMMAND shortest_paths)

add_executable(minkunet minkunet.cpp)
target_link_libraries(minkunet PRIVATE quintet::quintet)
add_test(NAME example_minkunet COMMAND minkunet gen:lidar:256)

if(TARGET quintet::kokkos_kernels)
  add_executable(pcg pcg.cpp)
  target_link_libraries(pcg PRIVATE quintet::quintet quintet::kokkos_kernels)
  add_test(NAME example_pcg COMMAND pcg)
endif()
