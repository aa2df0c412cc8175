find_package(MPI REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PETSc REQUIRED IMPORTED_TARGET GLOBAL PETSc>=3.18)

add_library(quintet_petsc SHARED)
quintet_add_sources(quintet_petsc UNIT petsc
  arrays.c factor.c multiply.c plans.c products.c register.c sor.c)
target_link_libraries(quintet_petsc PRIVATE
  "$<BUILD_INTERFACE:quintet::c;PkgConfig::PETSc;MPI::MPI_C>")
if(TARGET quintet_cuda)
  target_link_libraries(quintet_petsc PRIVATE $<BUILD_INTERFACE:CUDA::cudart>)
  target_compile_definitions(quintet_petsc PRIVATE QUINTET_HAS_CUDA)
endif()
set_property(TARGET quintet_petsc PROPERTY C_VISIBILITY_PRESET hidden)
quintet_enable_warnings(quintet_petsc)
quintet_install_interface(petsc)
