# Every CMake difference between the supported versions of Kokkos. Included after Kokkos is found,
# by the build and by the installed package alike.

# Defines quintet::kokkos, the target through which Quintet and its users link Kokkos.
function(quintet_import_kokkos)
  if(TARGET quintet::kokkos)
    return()
  endif()
  add_library(quintet::kokkos INTERFACE IMPORTED GLOBAL)
  if(Kokkos_VERSION VERSION_GREATER_EQUAL 4.0)
    target_link_libraries(quintet::kokkos INTERFACE Kokkos::kokkos)
  elseif(TARGET trilinos_kokkoscore)
    # Debian's and Ubuntu's 3.4, whose Kokkos::kokkos names an include folder that does not exist.
    target_link_libraries(quintet::kokkos INTERFACE trilinos_kokkoscore)
    target_include_directories(quintet::kokkos INTERFACE ${Kokkos_INCLUDE_DIRS})
  else()
    message(FATAL_ERROR "Quintet needs Kokkos 4.0 or later, or the 3.4 of Debian and Ubuntu. "
                        "Found ${Kokkos_VERSION} in ${Kokkos_DIR}.")
  endif()
endfunction()

function(quintet_kokkos_is_shared out)
  set(type SHARED_LIBRARY)
  if(TARGET Kokkos::kokkoscore AND NOT TARGET trilinos_kokkoscore)
    get_target_property(type Kokkos::kokkoscore TYPE)
  endif()
  string(COMPARE NOTEQUAL ${type} STATIC_LIBRARY is_shared)
  set(${out} ${is_shared} PARENT_SCOPE)
endfunction()

# Defines quintet::kokkos_kernels if there is a Kokkos Kernels built on the Kokkos in use.
function(quintet_import_kokkos_kernels)
  if(TARGET trilinos_kokkoscore)
    find_package(KokkosKernels CONFIG QUIET PATHS "${Kokkos_DIR}/.." NO_DEFAULT_PATH)
    set(target trilinos_kokkoskernels)
  else()
    # With a version, so that Debian's, which states none and brings its own Kokkos, is passed over.
    find_package(KokkosKernels 4.0 CONFIG QUIET HINTS "${Kokkos_DIR}/..")
    set(target Kokkos::kokkoskernels)
  endif()
  if(KokkosKernels_FOUND AND NOT TARGET quintet::kokkos_kernels)
    add_library(quintet::kokkos_kernels INTERFACE IMPORTED GLOBAL)
    target_link_libraries(quintet::kokkos_kernels INTERFACE ${target} quintet::kokkos)
  endif()
endfunction()

# Sets `out` to the C++ names of the enabled execution spaces that Quintet is compiled for. The
# last is Kokkos's default.
function(quintet_execution_spaces out)
  # Kokkos' default is the first of these that it has.
  foreach(device CUDA OPENMPTARGET HIP SYCL OPENACC OPENMP THREADS HPX SERIAL)
    if(device IN_LIST Kokkos_DEVICES)
      set(default ${device})
      break()
    endif()
  endforeach()
  if(NOT default MATCHES "^(CUDA|HIP|OPENMP|THREADS|SERIAL)$")
    message(FATAL_ERROR "Kokkos' default execution space is ${default}, which Quintet does not "
      "support. It needs Serial, OpenMP, Threads, Cuda or HIP, and the Kokkos in ${Kokkos_DIR} has "
      "${Kokkos_DEVICES}: set Kokkos_ROOT to another.")
  endif()
  set(spaces "")
  foreach(space Serial OpenMP Threads Cuda HIP)
    string(TOUPPER ${space} device)
    if(device IN_LIST Kokkos_DEVICES)
      list(APPEND spaces Kokkos::${space})
    endif()
  endforeach()
  set(${out} ${spaces} PARENT_SCOPE)
endfunction()

# Sets `out` to the tuned kernels' architectures: the one that Kokkos was built for, such as 80 for
# AMPERE80. Hopper's is 90a, which adds the tensor core instructions that only it has, with plain
# 90's PTX for later GPUs. CMAKE_CUDA_ARCHITECTURES overrides that only at the top level, since in a
# parent project with the CUDA language CMake sets it unasked.
function(quintet_cuda_architectures out)
  string(REGEX MATCH "(VOLTA|TURING|AMPERE|ADA|HOPPER|BLACKWELL)([0-9]+)" named "${Kokkos_ARCH}")
  set(architectures ${CMAKE_MATCH_2})
  if(DEFINED CMAKE_CUDA_ARCHITECTURES AND (PROJECT_IS_TOP_LEVEL OR NOT named))
    set(architectures ${CMAKE_CUDA_ARCHITECTURES})
  elseif(NOT named)
    message(FATAL_ERROR "Kokkos names no NVIDIA architecture from Volta on (${Kokkos_ARCH}): "
                        "set CMAKE_CUDA_ARCHITECTURES.")
  elseif(architectures EQUAL 90 AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.25.1)  # takes the suffix
    set(architectures 90a-real 90-virtual)
  endif()
  set(${out} ${architectures} PARENT_SCOPE)
endfunction()

# For a target with no Kokkos in it. nvcc_wrapper would take it through nvcc, which is far slower.
function(quintet_compile_for_host target)
  if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
    target_compile_options(${target} PRIVATE --host-only)
  endif()
endfunction()
