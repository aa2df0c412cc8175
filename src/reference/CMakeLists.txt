# Plain sequential code that the program's --check, the tests and the benchmarks compare against.
add_library(quintet_reference STATIC)
quintet_add_sources(quintet_reference UNIT reference
  bfs.cpp conv.cpp expected.cpp gauss_seidel.cpp ilu.cpp spgemm.cpp spmspv.cpp spmv.cpp sptrsv.cpp)
target_include_directories(quintet_reference PUBLIC
  "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
target_include_directories(quintet_reference PRIVATE "${PROJECT_SOURCE_DIR}")
quintet_enable_warnings(quintet_reference)
quintet_compile_for_host(quintet_reference)

if(QUINTET_BUILD_TESTS OR QUINTET_BUILD_PERF)
  add_library(quintet_inputs STATIC inputs.cpp)
  target_link_libraries(quintet_inputs PUBLIC quintet_reference quintet::quintet)
  quintet_enable_warnings(quintet_inputs)
endif()
