find_package(GTest CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Tests with no Kokkos in them, which a GPU build leaves to the plain host compiler.
add_library(quintet_plain_tests OBJECT)
quintet_add_sources(quintet_plain_tests
  bfs/results_test.cpp
  bfs/targets.cpp
  conv/clouds.cpp
  conv/gradients_test.cpp
  conv/maps_test.cpp
  conv/problems.cpp
  conv/reference_test.cpp
  conv/results_test.cpp
  conv/spconv_test.cpp
  conv/targets.cpp
  conv/voxels_test.cpp
  io/cloud_test.cpp
  io/cloud_writer_test.cpp
  io/generators_test.cpp
  io/limits_test.cpp
  io/npy_test.cpp
  io/packed_test.cpp
  io/pcd_test.cpp
  io/ply_test.cpp
  io/reader_test.cpp
  io/writer_test.cpp
  model/files_test.cpp
  model/model_test.cpp
  setup/results_test.cpp
  spgemm/choice_test.cpp
  spgemm/factors.cpp
  spgemm/results_test.cpp
  spgemm/targets.cpp
  spmspv/choice_test.cpp
  spmspv/results_test.cpp
  spmspv/targets.cpp
  spmv/block_csr_test.cpp
  spmv/choice_test.cpp
  spmv/results_test.cpp
  spmv/steps_test.cpp
  spmv/targets.cpp)
quintet_add_sources(quintet_plain_tests UNIT sptrsv
  gauss_seidel/results_test.cpp
  gauss_seidel/targets.cpp
  ilu/results_test.cpp
  ilu/targets.cpp
  sptrsv/choice_test.cpp
  sptrsv/results_test.cpp
  sptrsv/targets.cpp
  sptrsv/triangles.cpp)
quintet_add_sources(quintet_plain_tests UNIT shared
  reliability/cases.cpp
  runtime/aliasing_test.cpp
  support/matrices.cpp)
target_include_directories(quintet_plain_tests PRIVATE "${PROJECT_BINARY_DIR}/include")
target_link_libraries(quintet_plain_tests PRIVATE LibArchive::LibArchive)
quintet_compile_for_host(quintet_plain_tests)

add_executable(quintet_tests $<TARGET_OBJECTS:quintet_plain_tests>)
quintet_add_sources(quintet_tests UNIT shared
  matrix/matrix_test.cpp
  primitives/launch_test.cpp
  primitives/sort_test.cpp
  runtime/workspace_test.cpp
  support/main.cpp
  support/tool_events.cpp)
quintet_add_sources(quintet_tests
  spmv/model_test.cpp
  spmv/plan_test.cpp
  spmv/target_instances.cpp
  spmv/tools_test.cpp

  setup/plan_test.cpp
  setup/target_instances.cpp

  spgemm/masked_test.cpp
  spgemm/plan_test.cpp
  spgemm/target_instances.cpp

  spmspv/enqueue_test.cpp
  spmspv/plan_test.cpp
  spmspv/target_instances.cpp

  bfs/plan_test.cpp
  bfs/target_instances.cpp

  conv/layer_test.cpp
  conv/network_test.cpp
  conv/target_instances.cpp
  conv/tools_test.cpp

  reliability/changes_test.cpp
  reliability/reliability_test.cpp
  reliability/structure_test.cpp)
quintet_add_sources(quintet_tests UNIT sptrsv
  gauss_seidel/plan_test.cpp
  gauss_seidel/target_instances.cpp
  ilu/plan_test.cpp
  ilu/target_instances.cpp
  sptrsv/levels_test.cpp
  sptrsv/plan_test.cpp
  sptrsv/progress_test.cpp
  sptrsv/target_instances.cpp)
target_link_libraries(quintet_tests PRIVATE
  quintet::quintet quintet_inputs LibArchive::LibArchive Threads::Threads)

foreach(target quintet_plain_tests quintet_tests)
  target_link_libraries(${target} PRIVATE quintet_internals quintet_reference GTest::gtest)
  quintet_enable_warnings(${target})
endforeach()

if(TARGET quintet_cuda)
  quintet_add_sources(quintet_tests UNIT cuda
    gauss_seidel/cuda_test.cpp ilu/cuda_test.cpp
    conv/cuda_test.cpp reliability/cuda_test.cpp spgemm/cuda_test.cpp spmspv/cuda_test.cpp
    spmv/cuda_test.cpp sptrsv/cuda_test.cpp)
  target_link_libraries(quintet_tests PRIVATE CUDA::cuda_driver)
  if(QUINTET_ENABLE_FLOAT AND QUINTET_ENABLE_OFFSET_INT64)
    target_sources(quintet_tests PRIVATE spmv/huge_test.cpp)
  endif()
endif()
if(Kokkos::OpenMP IN_LIST quintet_spaces)
  target_sources(quintet_tests PRIVATE runtime/first_touch_test.cpp)
endif()
if(TARGET quintet::kokkos_kernels)
  quintet_add_sources(quintet_tests UNIT kokkos_kernels
    ilu/kokkos_kernels_test.cpp spgemm/kokkos_kernels_test.cpp spmv/kokkos_kernels_test.cpp)
  target_link_libraries(quintet_tests PRIVATE quintet::kokkos_kernels)
endif()
if(TARGET quintet_cli)
  # Not among the plain tests, since nvcc_wrapper --host-only mangles a quoted definition.
  quintet_add_sources(quintet_tests cli/conv_test.cpp cli/program_test.cpp)
  target_link_libraries(quintet_tests PRIVATE nlohmann_json::nlohmann_json)
  set_source_files_properties("${quintet_latest_unit}" PROPERTIES
    COMPILE_DEFINITIONS "QUINTET_PROGRAM=\"$<TARGET_FILE:quintet_cli>\"")
  add_dependencies(quintet_tests quintet_cli)
endif()

include(suites.cmake)
add_subdirectory(compile)
if(TARGET quintet::tpetra)
  add_subdirectory(tpetra)
endif()
foreach(interface c fortran petsc)
  if(TARGET quintet_${interface})
    add_subdirectory(${interface})
  endif()
endforeach()

# The examples' own CTest knows nothing of this one's GPUs and cores, so it runs alone.
set(forwarded "")
foreach(variable CMAKE_CXX_COMPILER CMAKE_CXX_FLAGS CMAKE_C_COMPILER CMAKE_C_FLAGS
    CMAKE_Fortran_COMPILER MPIEXEC_EXECUTABLE MPIEXEC_PREFLAGS)
  if(NOT "${${variable}}" STREQUAL "")
    string(APPEND forwarded "set(${variable} [[${${variable}}]] CACHE STRING \"\")\n")
  endif()
endforeach()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/consumer_cache.cmake" "${forwarded}")
add_test(NAME installed_package
  COMMAND "${CMAKE_COMMAND}"
    "-Dsource=${PROJECT_SOURCE_DIR}" "-Dbuild=${PROJECT_BINARY_DIR}"
    "-Dfolder=${CMAKE_CURRENT_BINARY_DIR}/consumer" "-Dgenerator=${CMAKE_GENERATOR}"
    "-Dcache=${CMAKE_CURRENT_BINARY_DIR}/consumer_cache.cmake"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/consumer/run.cmake")
quintet_schedule_test(installed_package LABELS build SPACES ${quintet_default_space})
set_property(TEST installed_package PROPERTY RUN_SERIAL ON)
if(TARGET quintet::tpetra OR QUINTET_USE_PETSC)
  set_property(TEST installed_package APPEND PROPERTY LABELS mpi)
endif()
