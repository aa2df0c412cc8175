# Checks what quintet_execution_spaces makes of a Kokkos with the devices in Kokkos_DEVICES.
cmake_minimum_required(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/../../cmake/QuintetKokkos.cmake")
string(REPLACE "," ";" Kokkos_DEVICES "${Kokkos_DEVICES}")
quintet_execution_spaces(spaces)
list(JOIN spaces " and " spaces)
message(STATUS "compiles for ${spaces}.")
