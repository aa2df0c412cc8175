! The body of the module for one kind of SCALAR, whose code is VALUE_TYPE. Each call has its C
! function's arguments, less the sizes that the arrays know, and then an optional status.
  use quintet_handles
  implicit none
  private
  public :: quintet_matrix_wrap_csr, quintet_apply, quintet_residual, quintet_apply_dot, &
    quintet_relax, quintet_solve, quintet_sweep, quintet_fill, quintet_add, quintet_assemble

  interface quintet_matrix_wrap_csr
    module procedure wrap_32_32, wrap_64_32, wrap_32_64, wrap_64_64
  end interface
  interface quintet_apply
    module procedure apply_spmv, apply_spmv_block, apply_ilu, apply_ilu_block, &
      apply_gauss_seidel, apply_spmspv_32, apply_spmspv_64
  end interface
  interface quintet_residual
    module procedure residual
  end interface
  interface quintet_apply_dot
    module procedure apply_dot
  end interface
  interface quintet_relax
    module procedure relax
  end interface
  interface quintet_solve
    module procedure solve, solve_block
  end interface
  interface quintet_sweep
    module procedure sweep_once
  end interface
  interface quintet_fill
    module procedure fill_sum, fill_assembly
  end interface
  interface quintet_add
    module procedure add
  end interface
  interface quintet_assemble
    module procedure assemble
  end interface

contains

#define WRAP wrap_32_32
#define APPLY_SPARSE apply_spmspv_32
#define OFFSET c_int32_t
#define COLUMN c_int32_t
#include "wrap.inc"

#define WRAP wrap_64_32
#define OFFSET c_int64_t
#define COLUMN c_int32_t
#include "wrap.inc"

#define WRAP wrap_32_64
#define OFFSET c_int32_t
#define COLUMN c_int64_t
#include "wrap.inc"

#define WRAP wrap_64_64
#define APPLY_SPARSE apply_spmspv_64
#define OFFSET c_int64_t
#define COLUMN c_int64_t
#include "wrap.inc"

  subroutine apply_spmv(context, plan, op, alpha, x, beta, y, status)
    type(quintet_context), intent(in) :: context
    type(quintet_spmv_plan), intent(in) :: plan
    integer, intent(in) :: op
    SCALAR, intent(in), target :: alpha, beta
    SCALAR, intent(in), contiguous, target :: x(:)
    SCALAR, intent(inout), contiguous, target :: y(:)
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = check_operands(plan, VALUE_TYPE, op, 'x', shape(x, int64), 'y', shape(y, &
                          int64))
    if (code == QUINTET_SUCCESS) code = c_spmv_apply( &
      context%handle, plan%handle, op, c_loc(alpha), c_loc(x), c_loc(beta), c_loc(y))
    call finish(code, status)
  end subroutine

  subroutine apply_spmv_block(context, plan, op, alpha, x, beta, y, status)
    type(quintet_context), intent(in) :: context
    type(quintet_spmv_plan), intent(in) :: plan
    integer, intent(in) :: op
    SCALAR, intent(in), target :: alpha, beta
    SCALAR, intent(in), contiguous, target :: x(:, :)
    SCALAR, intent(inout), contiguous, target :: y(:, :)
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = check_operands(plan, VALUE_TYPE, op, 'x', shape(x, int64), 'y', shape(y, &
                          int64))
    if (code == QUINTET_SUCCESS) code = c_spmv_apply_block( &
      context%handle, plan%handle, op, QUINTET_COLUMN_MAJOR, size(x, 2, int64), c_loc(alpha), &
      c_loc(x), size(x, 1, int64), c_loc(beta), c_loc(y), size(y, 1, int64))
    call finish(code, status)
  end subroutine

  subroutine residual(context, plan, b, x, r, status)
    type(quintet_context), intent(in) :: context
    type(quintet_spmv_plan), intent(in) :: plan
    SCALAR, intent(in), contiguous, target :: b(:), x(:)
    SCALAR, intent(inout), contiguous, target :: r(:)
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = check_operands(plan, VALUE_TYPE, QUINTET_OP_NONE, 'x', shape(x, int64), 'r', &
                          shape(r, int64))
    call require_size(code, 'b', size(b, kind=int64), plan%rows)
    if (code == QUINTET_SUCCESS) code = c_spmv_residual( &
      context%handle, plan%handle, c_loc(b), c_loc(x), c_loc(r))
    call finish(code, status)
  end subroutine

  subroutine apply_dot(context, plan, x, y, dot, status)
    type(quintet_context), intent(in) :: context
    type(quintet_spmv_plan), intent(in) :: plan
    SCALAR, intent(in), contiguous, target :: x(:)
    SCALAR, intent(inout), contiguous, target :: y(:)
    SCALAR, intent(inout), target :: dot
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = check_operands(plan, VALUE_TYPE, QUINTET_OP_NONE, 'x', shape(x, int64), 'y', &
                          shape(y, int64))
    if (code == QUINTET_SUCCESS) code = c_spmv_apply_dot( &
      context%handle, plan%handle, c_loc(x), c_loc(y), c_loc(dot))
    call finish(code, status)
  end subroutine

  subroutine relax(context, plan, weight, momentum, b, scale, x, next, status)
    type(quintet_context), intent(in) :: context
    type(quintet_spmv_plan), intent(in) :: plan
    SCALAR, intent(in), target :: weight, momentum
    SCALAR, intent(in), contiguous, target :: b(:), scale(:), x(:)
    SCALAR, intent(inout), contiguous, target :: next(:)
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = check_operands(plan, VALUE_TYPE, QUINTET_OP_NONE, 'x', shape(x, int64), 'next', &
                          shape(next, int64))
    call require_size(code, 'b', size(b, kind=int64), plan%rows)
    call require_size(code, 'scale', size(scale, kind=int64), plan%rows)
    if (code == QUINTET_SUCCESS) code = c_spmv_relax( &
      context%handle, plan%handle, c_loc(weight), c_loc(momentum), c_loc(b), c_loc(scale), &
      c_loc(x), c_loc(next))
    call finish(code, status)
  end subroutine

  subroutine solve(context, plan, op, b, x, status)
    type(quintet_context), intent(in) :: context
    type(quintet_sptrsv_plan), intent(in) :: plan
    integer, intent(in) :: op
    SCALAR, intent(in), contiguous, target :: b(:)
    SCALAR, intent(inout), contiguous, target :: x(:)
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = check_operands(plan, VALUE_TYPE, op, 'b', shape(b, int64), 'x', shape(x, &
                          int64))
    if (code == QUINTET_SUCCESS) code = c_sptrsv_solve( &
      context%handle, plan%handle, op, c_loc(b), c_loc(x))
    call finish(code, status)
  end subroutine

  subroutine solve_block(context, plan, op, b, x, status)
    type(quintet_context), intent(in) :: context
    type(quintet_sptrsv_plan), intent(in) :: plan
    integer, intent(in) :: op
    SCALAR, intent(in), contiguous, target :: b(:, :)
    SCALAR, intent(inout), contiguous, target :: x(:, :)
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = check_operands(plan, VALUE_TYPE, op, 'b', shape(b, int64), 'x', shape(x, &
                          int64))
    if (code == QUINTET_SUCCESS) code = c_sptrsv_solve_block( &
      context%handle, plan%handle, op, QUINTET_COLUMN_MAJOR, size(b, 2, int64), c_loc(b), size(b, &
      1, int64), c_loc(x), size(x, 1, int64))
    call finish(code, status)
  end subroutine

  subroutine apply_ilu(context, plan, r, z, status)
    type(quintet_context), intent(in) :: context
    type(quintet_ilu_plan), intent(in) :: plan
    SCALAR, intent(in), contiguous, target :: r(:)
    SCALAR, intent(inout), contiguous, target :: z(:)
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = check_operands(plan, VALUE_TYPE, QUINTET_OP_NONE, 'r', shape(r, int64), 'z', &
                          shape(z, int64))
    if (code == QUINTET_SUCCESS) code = c_ilu_apply( &
      context%handle, plan%handle, c_loc(r), c_loc(z))
    call finish(code, status)
  end subroutine

  subroutine apply_ilu_block(context, plan, r, z, status)
    type(quintet_context), intent(in) :: context
    type(quintet_ilu_plan), intent(in) :: plan
    SCALAR, intent(in), contiguous, target :: r(:, :)
    SCALAR, intent(inout), contiguous, target :: z(:, :)
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = check_operands(plan, VALUE_TYPE, QUINTET_OP_NONE, 'r', shape(r, int64), 'z', &
                          shape(z, int64))
    if (code == QUINTET_SUCCESS) code = c_ilu_apply_block( &
      context%handle, plan%handle, QUINTET_COLUMN_MAJOR, size(r, 2, int64), c_loc(r), size(r, 1, &
      int64), c_loc(z), size(z, 1, int64))
    call finish(code, status)
  end subroutine

  subroutine sweep_once(context, plan, sweep, omega, b, x, status)
    type(quintet_context), intent(in) :: context
    type(quintet_gauss_seidel_plan), intent(in) :: plan
    integer, intent(in) :: sweep
    real(c_double), intent(in) :: omega
    SCALAR, intent(in), contiguous, target :: b(:)
    SCALAR, intent(inout), contiguous, target :: x(:)
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = check_operands(plan, VALUE_TYPE, QUINTET_OP_NONE, 'x', shape(x, int64), 'b', &
                          shape(b, int64))
    if (code == QUINTET_SUCCESS) code = c_gauss_seidel_sweep( &
      context%handle, plan%handle, sweep, omega, c_loc(b), c_loc(x))
    call finish(code, status)
  end subroutine

  subroutine apply_gauss_seidel(context, plan, sweep, omega, r, z, status)
    type(quintet_context), intent(in) :: context
    type(quintet_gauss_seidel_plan), intent(in) :: plan
    integer, intent(in) :: sweep
    real(c_double), intent(in) :: omega
    SCALAR, intent(in), contiguous, target :: r(:)
    SCALAR, intent(inout), contiguous, target :: z(:)
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = QUINTET_SUCCESS
    call require_type(code, 'r', VALUE_TYPE, plan%value_type)
    call require_size(code, 'r', size(r, kind=int64), plan%rows)
    call require_size(code, 'z', size(z, kind=int64), plan%rows)
    if (code == QUINTET_SUCCESS) code = c_gauss_seidel_apply( &
      context%handle, plan%handle, sweep, omega, c_loc(r), c_loc(z))
    call finish(code, status)
  end subroutine

  subroutine fill_sum(context, plan, alpha, A, beta, B, C, status)
    type(quintet_context), intent(in) :: context
    type(quintet_add_plan), intent(in) :: plan
    SCALAR, intent(in), target :: alpha, beta
    type(quintet_matrix), intent(in) :: A, B, C
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = QUINTET_SUCCESS
    call require_type(code, 'alpha', VALUE_TYPE, plan%value_type)
    if (code == QUINTET_SUCCESS) code = c_add_fill( &
      context%handle, plan%handle, c_loc(alpha), A%handle, c_loc(beta), B%handle, C%handle)
    call finish(code, status)
  end subroutine

  subroutine add(context, plan, alpha, A, beta, B, C, status)
    type(quintet_context), intent(in) :: context
    type(quintet_add_plan), intent(in) :: plan
    SCALAR, intent(in), target :: alpha, beta
    type(quintet_matrix), intent(in) :: A, B, C
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = QUINTET_SUCCESS
    call require_type(code, 'alpha', VALUE_TYPE, plan%value_type)
    if (code == QUINTET_SUCCESS) code = c_add_add( &
      context%handle, plan%handle, c_loc(alpha), A%handle, c_loc(beta), B%handle, C%handle)
    call finish(code, status)
  end subroutine

  subroutine fill_assembly(context, plan, values, A, status)
    type(quintet_context), intent(in) :: context
    type(quintet_assembly_plan), intent(in) :: plan
    SCALAR, intent(in), contiguous, target :: values(:)
    type(quintet_matrix), intent(in) :: A
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = QUINTET_SUCCESS
    call require_type(code, 'values', VALUE_TYPE, A%value_type)
    call require_size(code, 'values', size(values, kind=int64), plan%triplets)
    if (code == QUINTET_SUCCESS) code = c_assembly_fill( &
      context%handle, plan%handle, c_loc(values), A%handle)
    call finish(code, status)
  end subroutine

  subroutine assemble(context, plan, values, A, status)
    type(quintet_context), intent(in) :: context
    type(quintet_assembly_plan), intent(in) :: plan
    SCALAR, intent(in), contiguous, target :: values(:)
    type(quintet_matrix), intent(in) :: A
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = QUINTET_SUCCESS
    call require_type(code, 'values', VALUE_TYPE, A%value_type)
    call require_size(code, 'values', size(values, kind=int64), plan%triplets)
    if (code == QUINTET_SUCCESS) code = c_assembly_assemble( &
      context%handle, plan%handle, c_loc(values), A%handle)
    call finish(code, status)
  end subroutine
#undef SCALAR
#undef VALUE_TYPE
