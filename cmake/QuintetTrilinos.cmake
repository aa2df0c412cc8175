# Every CMake difference between the supported versions of Trilinos. Included after Kokkos is found,
# by the build and by the installed package alike.

# Defines quintet::trilinos_tpetra or quintet::trilinos_belos, if that package is there and built on
# the Kokkos in use. Further arguments go to find_package.
function(quintet_import_trilinos package)
  string(TOLOWER "quintet::trilinos_${package}" target)
  if(TARGET ${target})
    return()
  endif()

  if(TARGET trilinos_kokkoscore)
    # Debian's and Ubuntu's 13.2, whose CMake files include others that their packages do not bring.
    set(Tpetra_names tpetra tpetraclassic tpetraclassicnodeapi kokkostsqr kokkoskernels
      kokkoscontainers teuchoscomm teuchoscore teuchoskokkoscomm teuchoskokkoscompat
      teuchosnumerics teuchosparameterlist)
    set(Belos_names belostpetra belos)
    set(libraries MPI::MPI_CXX)
    foreach(name IN LISTS ${package}_names)
      find_library(trilinos_${name}_path trilinos_${name} NO_CACHE)
      if(NOT trilinos_${name}_path)
        return()
      endif()
      list(APPEND libraries "${trilinos_${name}_path}")
    endforeach()
  else()
    # With no version, since Trilinos would refuse any but its own major one.
    find_package(Trilinos CONFIG QUIET COMPONENTS ${package} ${ARGN})
    if(NOT TARGET ${package}::all_libs)
      return()
    endif()
    # One that holds a Kokkos of its own would take ours in its place, without a word.
    get_filename_component(theirs "${Trilinos_DIR}/../Kokkos" REALPATH)
    get_filename_component(ours "${Kokkos_DIR}" REALPATH)
    if(EXISTS "${theirs}" AND NOT theirs STREQUAL ours)
      return()
    endif()
    set(libraries ${package}::all_libs)
    # Trilinos leaves MPI to the compiler wrappers that it was built with.
    if(Trilinos_MPI_EXEC)
      list(APPEND libraries MPI::MPI_CXX)
    endif()
  endif()

  if(MPI::MPI_CXX IN_LIST libraries)
    find_package(MPI QUIET COMPONENTS CXX)
    if(NOT MPI_CXX_FOUND)
      return()
    endif()
  endif()
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(${target} INTERFACE ${libraries} quintet::kokkos)
endfunction()
