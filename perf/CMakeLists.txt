find_package(benchmark CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_executable(quintet_perf)
quintet_add_sources(quintet_perf UNIT own
  amg.cpp bfs.cpp context.cpp conv.cpp conv_cloud.cpp copy.cpp csr_file.cpp facts.cpp harness.cpp
  inputs.cpp main.cpp network.cpp operands.cpp operation.cpp pcg.cpp preconditioners.cpp read.cpp setup.cpp
  solve_matrices.cpp spgemm.cpp spmspv.cpp spmv.cpp sptrsv.cpp triangles.cpp)
target_link_libraries(quintet_perf PRIVATE
  quintet::quintet quintet_inputs quintet_internals benchmark::benchmark Threads::Threads)
quintet_enable_warnings(quintet_perf)
quintet_install_program(quintet_perf)

if(TARGET quintet_cuda)
  find_package(CUDAToolkit 12.4 REQUIRED)  # for cusparseSpMV_preprocess
  quintet_add_sources(quintet_perf UNIT cusparse amg_cusparse.cpp cusparse.cpp
    preconditioners_cusparse.cpp setup_cusparse.cpp spgemm_cusparse.cpp spmv_cusparse.cpp
    sptrsv_cusparse.cpp)
  set(QUINTET_CUSPARSE_INCLUDE "" CACHE PATH
    "A folder with a newer cusparse.h than the toolkit's, whose library LD_LIBRARY_PATH then names")
  if(QUINTET_CUSPARSE_INCLUDE)
    if(NOT EXISTS "${QUINTET_CUSPARSE_INCLUDE}/cusparse.h")
      message(FATAL_ERROR "QUINTET_CUSPARSE_INCLUDE is ${QUINTET_CUSPARSE_INCLUDE}, which has no cusparse.h")
    endif()
    # Not as a system folder, which would come after the toolkit's.
    set_property(SOURCE "${quintet_latest_unit}" PROPERTY INCLUDE_DIRECTORIES "${QUINTET_CUSPARSE_INCLUDE}")
  endif()
  target_link_libraries(quintet_perf PRIVATE CUDA::cusparse)
  target_compile_definitions(quintet_perf PRIVATE QUINTET_HAS_CUSPARSE)
endif()
if(TARGET quintet::kokkos_kernels)
  quintet_add_sources(quintet_perf UNIT kokkos_kernels
    ilu_kokkos_kernels.cpp spgemm_kokkos_kernels.cpp spmv_kokkos_kernels.cpp sptrsv_kokkos_kernels.cpp)
  target_link_libraries(quintet_perf PRIVATE quintet::kokkos_kernels)
  target_compile_definitions(quintet_perf PRIVATE QUINTET_HAS_KOKKOS_KERNELS)
  # GCC warns inside Kokkos Kernels 3.4's complex product, though it is a system header.
  set_property(SOURCE "${quintet_latest_unit}" PROPERTY
    COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endif()

if(TARGET quintet::c)
  add_executable(quintet_call_cost call_cost.cpp)
  target_link_libraries(quintet_call_cost PRIVATE quintet::quintet quintet::c benchmark::benchmark)
  quintet_enable_warnings(quintet_call_cost)
  if(TARGET quintet::fortran)
    add_library(quintet_fortran_calls OBJECT call_cost.f90)
    target_link_libraries(quintet_fortran_calls PUBLIC quintet::fortran)
    quintet_enable_warnings(quintet_fortran_calls)
    target_link_libraries(quintet_call_cost PRIVATE quintet_fortran_calls)
    target_compile_definitions(quintet_call_cost PRIVATE QUINTET_HAS_FORTRAN)
  endif()
endif()

# With as many threads as Kokkos has: one, or those of the same OpenMP runtime.
set(MKL_INTERFACE lp64)
set(MKL_THREADING sequential)
if(Kokkos::OpenMP IN_LIST quintet_spaces)
  set(MKL_THREADING gnu_thread)
endif()
if(NOT TARGET quintet_cuda AND NOT Kokkos::HIP IN_LIST quintet_spaces)
  find_package(MKL CONFIG QUIET)
endif()
if(MKL_FOUND)
  target_sources(quintet_perf PRIVATE mkl.cpp)
  target_link_libraries(quintet_perf PRIVATE MKL::MKL)
  target_compile_definitions(quintet_perf PRIVATE QUINTET_HAS_MKL)
endif()

find_library(QUINTET_GRAPHBLAS_LIBRARY graphblas)
find_path(QUINTET_GRAPHBLAS_INCLUDE GraphBLAS.h PATH_SUFFIXES suitesparse)
if(QUINTET_GRAPHBLAS_LIBRARY AND QUINTET_GRAPHBLAS_INCLUDE AND NOT TARGET quintet_cuda)
  target_sources(quintet_perf PRIVATE graphblas.cpp)
  target_include_directories(quintet_perf SYSTEM PRIVATE "${QUINTET_GRAPHBLAS_INCLUDE}")
  target_link_libraries(quintet_perf PRIVATE "${QUINTET_GRAPHBLAS_LIBRARY}")
  target_compile_definitions(quintet_perf PRIVATE QUINTET_HAS_GRAPHBLAS)
endif()

if(QUINTET_BUILD_TESTS)
  # Every implementation's result is checked, so this fails on a wrong one. It judges no time.
  # The tests of scripts/figures read its JSON.
  add_test(NAME perf_checks_every_result
    COMMAND quintet_perf "--benchmark_filter=^(sp|ilu|gauss|bfs|pcg|conv|voxel|network|transpose|triangles|add|assembly|galerkin|amg)" --benchmark_min_time=0.001
      --benchmark_out=results.json)
  add_test(NAME perf_checks_reading
    COMMAND quintet_perf --benchmark_filter=^read --benchmark_min_time=0.001)
  set_tests_properties(perf_checks_every_result perf_checks_reading PROPERTIES
    ENVIRONMENT "QUINTET_INPUTS=fem3dof:4,rmat:9:8;QUINTET_CLOUDS=cube:100,lidar:64")
  quintet_schedule_test(perf_checks_every_result LABELS perf SPACES ${quintet_default_space} WHOLE_GPU)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/damaged.csr" "This text is no header of three sizes.")
  add_test(NAME perf_refuses_a_damaged_file COMMAND quintet_perf --benchmark_filter=^spmv/.*/quintet$)
  set_tests_properties(perf_refuses_a_damaged_file PROPERTIES ENVIRONMENT QUINTET_INPUTS=damaged.csr
    PASS_REGULAR_EXPRESSION "damaged.csr is not a valid .csr file: its header")
  quintet_schedule_test(perf_refuses_a_damaged_file LABELS perf io)
  quintet_schedule_test(perf_checks_reading LABELS perf io)
endif()
