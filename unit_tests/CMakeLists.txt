find_package(GTest CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Tests with no Kokkos in them, which a GPU build leaves to the plain host compiler.
add_library(quintet_plain_tests OBJECT
  bfs/results_test.cpp
  bfs/targets.cpp
  conv/clouds.cpp
  conv/maps_test.cpp
  conv/reference_test.cpp
  conv/results_test.cpp
  conv/targets.cpp
  conv/voxels_test.cpp
  core/aliasing_test.cpp
  io/cloud_test.cpp
  io/generators_test.cpp
  io/reader_test.cpp
  io/writer_test.cpp
  model/files_test.cpp
  model/model_test.cpp
  spgemm/choice_test.cpp
  spgemm/factors.cpp
  spgemm/results_test.cpp
  spgemm/targets.cpp
  spmspv/results_test.cpp
  spmspv/targets.cpp
  spmv/choice_test.cpp
  spmv/results_test.cpp
  spmv/targets.cpp
  sptrsv/choice_test.cpp
  sptrsv/results_test.cpp
  sptrsv/targets.cpp
  sptrsv/triangles.cpp
  support/matrices.cpp)
target_include_directories(quintet_plain_tests PRIVATE "${PROJECT_BINARY_DIR}/include")

add_executable(quintet_tests
  $<TARGET_OBJECTS:quintet_plain_tests>
  bfs/plan_test.cpp
  bfs/target_instances.cpp
  conv/layer_test.cpp
  conv/target_instances.cpp
  core/matrix_test.cpp
  core/sort_test.cpp
  core/workspace_test.cpp
  spgemm/plan_test.cpp
  spgemm/target_instances.cpp
  spmspv/plan_test.cpp
  spmspv/target_instances.cpp
  spmv/model_test.cpp
  spmv/plan_test.cpp
  spmv/target_instances.cpp
  spmv/tools_test.cpp
  sptrsv/levels_test.cpp
  sptrsv/plan_test.cpp
  sptrsv/progress_test.cpp
  sptrsv/target_instances.cpp
  support/main.cpp
  support/tool_events.cpp)
target_link_libraries(quintet_tests PRIVATE quintet::quintet quintet_inputs Threads::Threads)

foreach(target quintet_plain_tests quintet_tests)
  target_include_directories(${target} PRIVATE .)
  target_link_libraries(${target} PRIVATE quintet_internals quintet_reference GTest::gtest)
  quintet_enable_warnings(${target})
endforeach()

# One CTest test for each suite. Listing single cases would mean running the program at build time,
# which a login node with no GPU cannot do.
set(suites
  BfsData BfsPlans BfsProperties BfsReference BfsResults
  ConvData ConvLayers ConvMaps ConvProperties ConvReference ConvResults ConvTools ConvVoxels
  CoreAliasing CoreMatrix CoreSort CoreWorkspace
  IoClouds IoData IoGenerators IoReader IoWriter Model
  ModelFiles SpgemmChoices SpgemmData SpgemmKernels SpgemmPlans SpgemmProperties SpgemmReference
  SpgemmResults SpmspvData SpmspvPlans SpmspvProperties SpmspvReference SpmspvResults
  SpmvChoices SpmvData SpmvModel SpmvPlans SpmvProperties SpmvReference
  SpmvResults SpmvTools SptrsvChoices SptrsvData SptrsvLevels SptrsvPlans SptrsvProgress
  SptrsvProperties SptrsvReference SptrsvResults)

if(TARGET quintet_cuda)
  target_sources(quintet_tests PRIVATE
    conv/cuda_test.cpp spgemm/cuda_test.cpp spmspv/cuda_test.cpp spmv/cuda_test.cpp
    sptrsv/cuda_test.cpp)
  list(APPEND suites ConvCuda SpgemmCuda SpmspvCuda SpmvCuda SptrsvCuda)
endif()
if(TARGET quintet::kokkos_kernels)
  target_sources(quintet_tests PRIVATE spgemm/kokkos_kernels_test.cpp spmv/kokkos_kernels_test.cpp)
  target_link_libraries(quintet_tests PRIVATE quintet::kokkos_kernels)
  list(APPEND suites SpgemmKokkosKernels SpmvKokkosKernels)
endif()
if(TARGET quintet_cli)
  target_sources(quintet_plain_tests PRIVATE cli/conv_test.cpp cli/program_test.cpp)
  target_link_libraries(quintet_plain_tests PRIVATE nlohmann_json::nlohmann_json)
  set_source_files_properties(cli/conv_test.cpp cli/program_test.cpp PROPERTIES
    COMPILE_DEFINITIONS "QUINTET_PROGRAM=\"$<TARGET_FILE:quintet_cli>\"")
  add_dependencies(quintet_tests quintet_cli)
  list(APPEND suites Program)
endif()

set(listed "")
foreach(suite IN LISTS suites)
  add_test(NAME ${suite} COMMAND quintet_tests "--gtest_filter=${suite}.*:${suite}/*")
  set_tests_properties(${suite} PROPERTIES TIMEOUT 1200)
  string(APPEND listed "${suite}.*:${suite}/*:")
endforeach()
set_tests_properties(BfsData ConvData IoData SpgemmData SpmspvData SpmvData SptrsvData PROPERTIES
  LABELS data SKIP_REGULAR_EXPRESSION "PASSED  \\] 0 tests")
if(Kokkos::OpenMP IN_LIST quintet_spaces)
  # A thread that waits must let the one that it waits for run.
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  math(EXPR threads "4 * (${cores} + 2)")  # cores is 0 where CMake cannot tell
  add_test(NAME more_threads_than_cores
    COMMAND quintet_tests "--gtest_filter=SptrsvProgress/OpenMP.*")
  set_tests_properties(more_threads_than_cores PROPERTIES TIMEOUT 1200
    ENVIRONMENT "OMP_NUM_THREADS=${threads};KOKKOS_NUM_THREADS=${threads};OMP_PROC_BIND=false")
endif()
add_test(NAME every_suite_is_listed COMMAND quintet_tests "--gtest_filter=-${listed}")
set_tests_properties(every_suite_is_listed PROPERTIES PASS_REGULAR_EXPRESSION "Running 0 tests")

# The tests labelled `build` need the compiler where they run.
function(quintet_add_refused_call case message)
  string(TOLOWER "refuses_${case}" name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL compile/refused.cpp)
  target_compile_definitions(${name} PRIVATE ${case})
  target_link_libraries(${name} PRIVATE quintet::quintet)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # or linters fail on it
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --target ${name})
  set_tests_properties(${name} PROPERTIES
    LABELS build RESOURCE_LOCK build_tree PASS_REGULAR_EXPRESSION "${message}")
endfunction()
quintet_add_refused_call(MIXED_SCALARS "must have the same scalar type")
quintet_add_refused_call(DOUBLE_FEATURES "features must be float")
if(NOT QUINTET_ENABLE_COMPLEX_FLOAT)
  quintet_add_refused_call(TYPE_NOT_COMPILED "-DQUINTET_ENABLE_COMPLEX_FLOAT=ON")
endif()

add_test(NAME installed_package
  COMMAND "${CMAKE_COMMAND}"
    "-Dsource=${PROJECT_SOURCE_DIR}" "-Dbuild=${PROJECT_BINARY_DIR}"
    "-Dfolder=${CMAKE_CURRENT_BINARY_DIR}/consumer" "-Dgenerator=${CMAKE_GENERATOR}"
    "-Dcompiler=${CMAKE_CXX_COMPILER}" "-Dflags=${CMAKE_CXX_FLAGS}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/consumer/run.cmake")
set_tests_properties(installed_package PROPERTIES LABELS build RESOURCE_LOCK build_tree)
