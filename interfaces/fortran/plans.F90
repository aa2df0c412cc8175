! The calls that take no values. Each has its C function's arguments, and then an optional status.
module quintet_plans
  use quintet_handles
  implicit none

  interface quintet_destroy
    module procedure destroy_context, destroy_matrix, destroy_plan
  end interface

  interface quintet_update_values
    module procedure update_spmv, update_sptrsv, update_ilu, update_gauss_seidel, update_spmspv
  end interface

  interface quintet_plan_create
    module procedure create_spmv, create_sptrsv, create_ilu, create_gauss_seidel, create_spmspv, &
      create_bfs, create_spgemm, create_add, create_galerkin, create_assembly_32, create_assembly_64
  end interface

  interface quintet_fill
    module procedure fill_spgemm, fill_galerkin
  end interface

  interface quintet_multiply
    module procedure multiply_spgemm, multiply_galerkin
  end interface

  interface quintet_run
    module procedure run_32, run_64, run_from_set_32, run_from_set_64
  end interface

contains

  subroutine quintet_context_create(context, place, stream, status)
    type(quintet_context), intent(out) :: context
    integer, intent(in) :: place
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: status
    type(c_ptr) :: given
    given = c_null_ptr
    if (present(stream)) given = stream
    call finish(c_context_create(context%handle, place, given), status)
  end subroutine

  subroutine quintet_context_wait(context, status)
    type(quintet_context), intent(in) :: context
    integer, intent(out), optional :: status
    call finish(c_context_wait(context%handle), status)
  end subroutine

  subroutine destroy_context(context, status)
    type(quintet_context), intent(inout) :: context
    integer, intent(out), optional :: status
    call finish(c_context_destroy(context%handle), status)
    context = quintet_context()
  end subroutine

  subroutine destroy_matrix(A, status)
    type(quintet_matrix), intent(inout) :: A
    integer, intent(out), optional :: status
    call finish(c_matrix_destroy(A%handle), status)
    A = quintet_matrix()
  end subroutine

  subroutine destroy_plan(plan, status)
    class(quintet_plan), intent(inout) :: plan
    integer, intent(out), optional :: status
    call finish(c_plan_destroy(plan%handle), status)
    plan%handle = c_null_ptr
  end subroutine

  subroutine quintet_check(context, plan, status)
    type(quintet_context), intent(in) :: context
    class(quintet_plan), intent(in) :: plan
    integer, intent(out), optional :: status
    call finish(c_plan_check(context%handle, plan%handle), status)
  end subroutine

  !> What the plan chose, and why; or what is wrong with the plan.
  function quintet_report(plan) result(text)
    class(quintet_plan), intent(in) :: plan
    character(:), allocatable :: text
    type(c_ptr) :: pointer
    if (c_plan_report(plan%handle, pointer) /= QUINTET_SUCCESS) pointer = c_last_error()
    text = fortran_text(pointer)
  end function

#define PLAN quintet_spmv_plan
#define CREATE create_spmv
#define C_CREATE c_spmv_plan_create
#define UPDATE update_spmv
#define C_UPDATE c_spmv_update_values
#include "plan_of_one_matrix.inc"

#define PLAN quintet_sptrsv_plan
#define CREATE create_sptrsv
#define C_CREATE c_sptrsv_plan_create
#define UPDATE update_sptrsv
#define C_UPDATE c_sptrsv_update_values
#include "plan_of_one_matrix.inc"

#define PLAN quintet_ilu_plan
#define CREATE create_ilu
#define C_CREATE c_ilu_plan_create
#define UPDATE update_ilu
#define C_UPDATE c_ilu_update_values
#include "plan_of_one_matrix.inc"

#define PLAN quintet_gauss_seidel_plan
#define CREATE create_gauss_seidel
#define C_CREATE c_gauss_seidel_plan_create
#define UPDATE update_gauss_seidel
#define C_UPDATE c_gauss_seidel_update_values
#include "plan_of_one_matrix.inc"

#define PLAN quintet_spmspv_plan
#define CREATE create_spmspv
#define C_CREATE c_spmspv_plan_create
#define UPDATE update_spmspv
#define C_UPDATE c_spmspv_update_values
#include "plan_of_one_matrix.inc"

#define PLAN quintet_bfs_plan
#define CREATE create_bfs
#define C_CREATE c_bfs_plan_create
#include "plan_of_one_matrix.inc"

  subroutine create_spgemm(context, plan, A, B, options, status)
    type(quintet_context), intent(in) :: context
    type(quintet_spgemm_plan), intent(out) :: plan
    type(quintet_matrix), intent(in) :: A, B
    type(quintet_options), intent(in), optional :: options
    integer, intent(out), optional :: status
    character(33), target :: name
    integer(c_int) :: code
    code = c_spgemm_plan_create(context%handle, plan%handle, A%handle, B%handle, to_c(options, name))
    call finish_plan(code, plan, A, status)
  end subroutine

  subroutine create_add(context, plan, A, B, options, status)
    type(quintet_context), intent(in) :: context
    type(quintet_add_plan), intent(out) :: plan
    type(quintet_matrix), intent(in) :: A, B
    type(quintet_options), intent(in), optional :: options
    integer, intent(out), optional :: status
    character(33), target :: name
    integer(c_int) :: code
    code = c_add_plan_create(context%handle, plan%handle, A%handle, B%handle, to_c(options, name))
    call finish_plan(code, plan, A, status)
  end subroutine

  subroutine create_galerkin(context, plan, A, P, R, options, status)
    type(quintet_context), intent(in) :: context
    type(quintet_galerkin_plan), intent(out) :: plan
    type(quintet_matrix), intent(in) :: A, P
    type(quintet_matrix), intent(in), optional :: R
    type(quintet_options), intent(in), optional :: options
    integer, intent(out), optional :: status
    character(33), target :: name
    integer(c_int) :: code
    code = c_galerkin_plan_create(context%handle, plan%handle, handle_or_null(R), A%handle, &
                                  P%handle, to_c(options, name))
    call finish_plan(code, plan, A, status)
  end subroutine

  type(c_ptr) function handle_or_null(R)
    type(quintet_matrix), intent(in), optional :: R
    handle_or_null = c_null_ptr
    if (present(R)) handle_or_null = R%handle
  end function

  subroutine fill_spgemm(context, plan, A, B, C, status)
    type(quintet_context), intent(in) :: context
    type(quintet_spgemm_plan), intent(in) :: plan
    type(quintet_matrix), intent(in) :: A, B, C
    integer, intent(out), optional :: status
    call finish(c_spgemm_fill(context%handle, plan%handle, A%handle, B%handle, C%handle), status)
  end subroutine

  subroutine fill_galerkin(context, plan, A, P, coarse, R, status)
    type(quintet_context), intent(in) :: context
    type(quintet_galerkin_plan), intent(in) :: plan
    type(quintet_matrix), intent(in) :: A, P, coarse
    type(quintet_matrix), intent(in), optional :: R
    integer, intent(out), optional :: status
    call finish(c_galerkin_fill(context%handle, plan%handle, handle_or_null(R), A%handle, &
                                P%handle, coarse%handle), status)
  end subroutine

  subroutine multiply_spgemm(context, plan, A, B, C, status)
    type(quintet_context), intent(in) :: context
    type(quintet_spgemm_plan), intent(in) :: plan
    type(quintet_matrix), intent(in) :: A, B, C
    integer, intent(out), optional :: status
    call finish(c_spgemm_multiply(context%handle, plan%handle, A%handle, B%handle, C%handle), status)
  end subroutine

  subroutine multiply_galerkin(context, plan, A, P, coarse, R, status)
    type(quintet_context), intent(in) :: context
    type(quintet_galerkin_plan), intent(in) :: plan
    type(quintet_matrix), intent(in) :: A, P, coarse
    type(quintet_matrix), intent(in), optional :: R
    integer, intent(out), optional :: status
    call finish(c_galerkin_multiply(context%handle, plan%handle, handle_or_null(R), A%handle, &
                                    P%handle, coarse%handle), status)
  end subroutine

  subroutine quintet_factors(context, plan, LU, status)
    type(quintet_context), intent(in) :: context
    type(quintet_ilu_plan), intent(in) :: plan
    type(quintet_matrix), intent(in) :: LU
    integer, intent(out), optional :: status
    call finish(c_ilu_factors(context%handle, plan%handle, LU%handle), status)
  end subroutine

#define INDEX integer(c_int32_t)
#define INDEX_TYPE QUINTET_INT32
#define CREATE_ASSEMBLY create_assembly_32
#define RUN run_32
#define RUN_FROM_SET run_from_set_32
#include "indices.inc"

#define INDEX integer(c_int64_t)
#define INDEX_TYPE QUINTET_INT64
#define CREATE_ASSEMBLY create_assembly_64
#define RUN run_64
#define RUN_FROM_SET run_from_set_64
#include "indices.inc"
end module
