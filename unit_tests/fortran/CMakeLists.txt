add_executable(quintet_fortran_tests module_test.f90)
target_link_libraries(quintet_fortran_tests PRIVATE quintet::fortran)
quintet_enable_warnings(quintet_fortran_tests)

add_test(NAME Fortran COMMAND quintet_fortran_tests)
quintet_schedule_test(Fortran LABELS fortran SPACES ${quintet_host_space})

add_test(NAME FortranStopsWithNoStatus COMMAND quintet_fortran_tests stop)
set_property(TEST FortranStopsWithNoStatus PROPERTY PASS_REGULAR_EXPRESSION "x has the size 2, but needs 9")
set_property(TEST FortranStopsWithNoStatus PROPERTY FAIL_REGULAR_EXPRESSION "went on")
quintet_schedule_test(FortranStopsWithNoStatus LABELS fortran SPACES ${quintet_host_space})
