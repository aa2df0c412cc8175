# Always shared, so that a C or Fortran program needs no C++ linker and no Kokkos of its own. It
# shows only its C names, and stays loaded, since it may have to end Kokkos at exit.
add_library(quintet_c SHARED)
quintet_add_sources(quintet_c UNIT c
  context.cpp graphs.cpp matrix.cpp plans.cpp setup.cpp solves.cpp spmv.cpp status.cpp)
target_include_directories(quintet_c PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(quintet_c PRIVATE $<BUILD_INTERFACE:quintet::quintet>)
target_link_options(quintet_c PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:--gc-sections
  LINKER:-z,nodelete)
quintet_enable_warnings(quintet_c)

quintet_install_interface(c)
quintet_install_pkg_config(quintet C -lquintet_c)
install(DIRECTORY include/quintet TYPE INCLUDE)
