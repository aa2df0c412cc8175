# Tests that compile something, and so need the compiler where they run but no GPU.

function(quintet_add_compile_test name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PRIVATE quintet::quintet)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # none is for linters
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --target ${name})
  quintet_schedule_test(${name} LABELS build COMPILES_ONLY)
endfunction()

function(quintet_add_refused_call case message)
  string(TOLOWER "refuses_${case}" name)
  quintet_add_compile_test(${name} refused.cpp)
  target_compile_definitions(${name} PRIVATE ${case})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
endfunction()
quintet_add_refused_call(MIXED_SCALARS "must have the same scalar type")
quintet_add_refused_call(DOUBLE_FEATURES "features must be float")
if(NOT QUINTET_ENABLE_COMPLEX_FLOAT)
  quintet_add_refused_call(TYPE_NOT_COMPILED "-DQUINTET_ENABLE_COMPLEX_FLOAT=ON")
endif()

function(quintet_add_spaces_test devices message)
  string(MAKE_C_IDENTIFIER "kokkos_with_${devices}" name)
  string(TOLOWER ${name} name)
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -DKokkos_DEVICES=${devices}
    -P "${CMAKE_CURRENT_SOURCE_DIR}/spaces.cmake")
  quintet_schedule_test(${name} LABELS build COMPILES_ONLY)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
endfunction()
quintet_add_spaces_test(SERIAL,SYCL "default execution space is SYCL")
quintet_add_spaces_test(HPX,SERIAL "default execution space is HPX")
quintet_add_spaces_test(HPX,OPENMP,SERIAL "compiles for Kokkos::Serial and Kokkos::OpenMP[.]")

add_test(NAME dependencies_point_down COMMAND "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake")
quintet_schedule_test(dependencies_point_down LABELS build COMPILES_ONLY)

# Compiles each header that matches `filter` as all of a source file.
function(quintet_add_header_test name filter)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/include"
    "${PROJECT_SOURCE_DIR}/include/*.hpp")
  list(FILTER headers ${filter} REGEX "tpetra")
  quintet_add_compile_test(${name})
  foreach(header IN LISTS headers)
    file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
    target_sources(${name} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp")
  endforeach()
  quintet_enable_warnings(${name})
endfunction()
quintet_add_header_test(headers_compile_alone EXCLUDE)

include(samples.cmake)
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
list(FILTER pages EXCLUDE REGEX "/(from-kokkos-kernels|mpi)[.]md$")
quintet_add_sample_test(samples_compile givens.hpp ${pages})

if(TARGET quintet::kokkos_kernels AND QUINTET_ENABLE_OFFSET_INT64)
  quintet_add_sample_test(kokkos_kernels_samples_compile givens_kokkos_kernels.hpp
    "${PROJECT_SOURCE_DIR}/docs/from-kokkos-kernels.md")
  target_link_libraries(kokkos_kernels_samples_compile PRIVATE quintet::kokkos_kernels)
endif()
if(TARGET quintet::tpetra)
  quintet_add_header_test(tpetra_headers_compile_alone INCLUDE)
  target_link_libraries(tpetra_headers_compile_alone PRIVATE quintet::tpetra)
  quintet_add_sample_test(tpetra_samples_compile givens_tpetra.hpp "${PROJECT_SOURCE_DIR}/docs/mpi.md")
  target_link_libraries(tpetra_samples_compile PRIVATE quintet::tpetra)
  set_property(TEST tpetra_headers_compile_alone tpetra_samples_compile APPEND PROPERTY LABELS tpetra)
endif()
