find_package(MPI REQUIRED COMPONENTS C)
add_executable(quintet_petsc_tests operations_test.c)
add_executable(quintet_petsc_poisson "${PROJECT_SOURCE_DIR}/examples/petsc.c")
foreach(target quintet_petsc_tests quintet_petsc_poisson)
  target_link_libraries(${target} PRIVATE PkgConfig::PETSc MPI::MPI_C m)
  quintet_enable_warnings(${target})
  add_dependencies(${target} quintet_petsc)
endforeach()

set(plugin $<TARGET_FILE_DIR:quintet_petsc>/$<TARGET_LINKER_FILE_NAME:quintet_petsc>)

# compare_solves(name OPTIONS ... [ON_QUINTET ...] EXPECTED ...), on the caller's `launch` and `ranks`
function(compare_solves name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "OPTIONS;ON_QUINTET;EXPECTED")
  set(command ${launch} $<TARGET_FILE:quintet_petsc_poisson> ${MPIEXEC_POSTFLAGS} -varies ${given_OPTIONS})
  add_test(NAME Petsc${name}.${ranks} COMMAND "${CMAKE_COMMAND}" "-Dcommand=${command}"
    "-Dplugin=${plugin}" "-Don_quintet=${given_ON_QUINTET}" "-Dexpected=${given_EXPECTED}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/compare.cmake")
  quintet_schedule_test(Petsc${name}.${ranks} ${schedule})
endfunction()

foreach(ranks 1 2 4)
  set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS})
  set(schedule LABELS petsc SPACES ${quintet_host_space} RANKS ${ranks} TIMEOUT 300)
  add_test(NAME PetscOperations.${ranks} COMMAND ${launch} $<TARGET_FILE:quintet_petsc_tests>
    ${MPIEXEC_POSTFLAGS} -dll_append ${plugin} -mat_type aijquintet)
  quintet_schedule_test(PetscOperations.${ranks} ${schedule})

  compare_solves(Jacobi OPTIONS -pc_type jacobi EXPECTED multiplies)
  compare_solves(Sor OPTIONS -pc_type sor EXPECTED multiplies sweeps)
  foreach(factors Ilu Icc)
    string(TOLOWER ${factors} type)
    compare_solves(${factors} OPTIONS -pc_type bjacobi -sub_pc_type ${type}
      ON_QUINTET -sub_pc_factor_mat_solver_type quintet EXPECTED factors)
  endforeach()
  compare_solves(Gamg OPTIONS -pc_type gamg -pc_gamg_reuse_interpolation -mg_levels_pc_type sor
    EXPECTED "multiplies a [0-9][0-9]?[0-9]? x" sweeps forms)
endforeach()
