# How CTest labels, times and places Quintet's tests.
enable_testing()

set(quintet_gpu_slots 4)  # the tests that share one GPU at a time
set(quintet_gpu_space ${quintet_spaces})
list(FILTER quintet_gpu_space INCLUDE REGEX "Cuda|HIP")
list(GET quintet_spaces -1 quintet_default_space)
set(quintet_host_space ${quintet_spaces})
list(REMOVE_ITEM quintet_host_space ${quintet_gpu_space})
list(POP_BACK quintet_host_space quintet_host_space)

# quintet_schedule_test(name LABELS ... [SPACES ...] [TIMEOUT seconds] [RANKS count]
#                       [WHOLE_GPU | COMPILES_ONLY])
# SPACES are those on which the test runs kernels. In a GPU build Kokkos opens a GPU in every
# program, so each test holds a share of one unless it only compiles.
function(quintet_schedule_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "WHOLE_GPU;COMPILES_ONLY" "TIMEOUT;RANKS" "LABELS;SPACES")
  if(NOT test_TIMEOUT)
    set(test_TIMEOUT 1200)
  endif()
  string(TOLOWER "${test_SPACES}" backends)
  string(REPLACE "kokkos::" "" backends "${backends}")
  set_property(TEST ${name} APPEND PROPERTY LABELS ${test_LABELS} ${backends})
  set_property(TEST ${name} PROPERTY TIMEOUT ${test_TIMEOUT})

  if(build IN_LIST test_LABELS)
    set_property(TEST ${name} APPEND PROPERTY RESOURCE_LOCK build_tree)
  endif()
  if(backends MATCHES "openmp|threads")
    set_property(TEST ${name} APPEND PROPERTY RESOURCE_LOCK every_core)
  endif()
  if(test_RANKS)
    set_property(TEST ${name} PROPERTY PROCESSORS ${test_RANKS})
    set_property(TEST ${name} APPEND PROPERTY LABELS mpi)
  endif()

  if(quintet_gpu_space AND NOT test_COMPILES_ONLY)
    set(groups gpus:1)
    if(test_RANKS)
      set(groups ${test_RANKS},gpus:1)
    elseif(test_WHOLE_GPU)
      set(groups gpus:${quintet_gpu_slots})
    endif()
    set_property(TEST ${name} PROPERTY RESOURCE_GROUPS ${groups})
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT CTEST_KOKKOS_DEVICE_TYPE=gpus)
    if(NOT test_RANKS)
      # Kokkos takes the GPU that CTest allots only in a process that has a local rank.
      set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT OMPI_COMM_WORLD_LOCAL_RANK=0)
    endif()
  endif()
endfunction()

# The GPUs are counted when CTest starts, as the node that builds may have none.
if(quintet_gpu_space)
  add_executable(quintet_count_gpus unit_tests/gpus/count.cpp)
  target_link_libraries(quintet_count_gpus PRIVATE quintet::kokkos)
  quintet_enable_warnings(quintet_count_gpus)
  file(GENERATE OUTPUT describe_gpus.cmake CONTENT "\
set(counter [[$<TARGET_FILE:quintet_count_gpus>]])
set(slots ${quintet_gpu_slots})
set(description [[${PROJECT_BINARY_DIR}/gpus.json]])
include([[${PROJECT_SOURCE_DIR}/unit_tests/gpus/describe.cmake]])
")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${PROJECT_BINARY_DIR}/describe_gpus.cmake")
endif()
