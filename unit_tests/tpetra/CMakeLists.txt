add_executable(quintet_tpetra_tests)
quintet_add_sources(quintet_tpetra_tests UNIT tpetra
  ilu_test.cpp main.cpp operator_test.cpp problems.cpp)
target_include_directories(quintet_tpetra_tests PRIVATE ..)
target_link_libraries(quintet_tpetra_tests PRIVATE quintet::tpetra GTest::gtest)
quintet_enable_warnings(quintet_tpetra_tests)

find_package(MPI REQUIRED COMPONENTS CXX)
foreach(ranks 1 2 4)
  add_test(NAME Tpetra.${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
    ${MPIEXEC_PREFLAGS} $<TARGET_FILE:quintet_tpetra_tests> ${MPIEXEC_POSTFLAGS})
  quintet_schedule_test(Tpetra.${ranks}
    LABELS tpetra SPACES ${quintet_default_space} RANKS ${ranks} TIMEOUT 300)
endforeach()
