! The module that programs use: the generic names of all four kinds of value, merged.
module quintet_of_real32
#define SCALAR real(c_float)
#define VALUE_TYPE QUINTET_FLOAT32
#include "values.inc"
end module

module quintet_of_real64
#define SCALAR real(c_double)
#define VALUE_TYPE QUINTET_FLOAT64
#include "values.inc"
end module

module quintet_of_complex32
#define SCALAR complex(c_float)
#define VALUE_TYPE QUINTET_COMPLEX64
#include "values.inc"
end module

module quintet_of_complex64
#define SCALAR complex(c_double)
#define VALUE_TYPE QUINTET_COMPLEX128
#include "values.inc"
end module

module quintet
  use quintet_plans
  use quintet_of_real32
  use quintet_of_real64
  use quintet_of_complex32
  use quintet_of_complex64
  implicit none
  private

  public :: quintet_options, quintet_context, quintet_matrix, quintet_plan, quintet_spmv_plan, &
    quintet_sptrsv_plan, quintet_ilu_plan, quintet_gauss_seidel_plan, quintet_spgemm_plan, &
    quintet_galerkin_plan, quintet_add_plan, quintet_assembly_plan, quintet_spmspv_plan, &
    quintet_bfs_plan
  public :: quintet_error_message, quintet_context_create, quintet_context_wait, &
    quintet_matrix_wrap_csr, quintet_plan_create, quintet_update_values, quintet_check, &
    quintet_report, quintet_destroy, quintet_apply, quintet_residual, quintet_apply_dot, &
    quintet_relax, quintet_solve, quintet_sweep, quintet_factors, quintet_fill, quintet_multiply, &
    quintet_add, quintet_assemble, quintet_run
  public :: QUINTET_SUCCESS, QUINTET_ERROR_ARGUMENT, QUINTET_ERROR_SHAPE, &
    QUINTET_ERROR_STRUCTURE, QUINTET_ERROR_SINGULAR, QUINTET_ERROR_ALIAS, QUINTET_ERROR_DEVICE, &
    QUINTET_ERROR_OVERFLOW, QUINTET_ERROR_MEMORY, QUINTET_ERROR_STATE, QUINTET_ERROR_UNSUPPORTED, &
    QUINTET_ERROR_OTHER, QUINTET_HOST, QUINTET_DEVICE, QUINTET_INT32, QUINTET_INT64, &
    QUINTET_OP_NONE, QUINTET_OP_TRANSPOSE, QUINTET_OP_CONJUGATE_TRANSPOSE, QUINTET_SWEEP_FORWARD, &
    QUINTET_SWEEP_BACKWARD, QUINTET_SWEEP_SYMMETRIC, QUINTET_BACKEND_AUTOMATIC, &
    QUINTET_BACKEND_TUNED, QUINTET_BACKEND_GENERIC, QUINTET_STORAGE_EXACT, &
    QUINTET_STORAGE_FLOAT32, QUINTET_TRIANGLE_AUTOMATIC, QUINTET_TRIANGLE_LOWER, &
    QUINTET_TRIANGLE_UPPER, QUINTET_DIAGONAL_STORED, QUINTET_DIAGONAL_UNIT, QUINTET_ILU0, &
    QUINTET_IC0, QUINTET_PLUS_TIMES, QUINTET_MIN_PLUS, QUINTET_OR_AND
end module
