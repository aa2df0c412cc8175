! The C interface, as Fortran sees it. quintet/quintet.h documents it.
module quintet_bindings
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(C) :: c_options
    type(c_ptr) :: algorithm = c_null_ptr
    integer(c_int64_t) :: expected_calls = 0, memory_limit = 0
    real(c_double) :: shift = 0
    integer(c_int) :: backend = 0, storage = 0, triangle = 0, diagonal = 0, factorization = 0
    integer(c_int) :: semiring = 0, deterministic = 0, autotune = 0, skip_checks = 0
    integer(c_int) :: reserved(15) = 0
  end type

  ! What several functions have in common.
  abstract interface
    integer(c_int) function takes_1(a) bind(C)
      import
      type(c_ptr), value :: a
    end function
    integer(c_int) function takes_2(a, b) bind(C)
      import
      type(c_ptr), value :: a, b
    end function
    integer(c_int) function takes_3(a, b, c) bind(C)
      import
      type(c_ptr), value :: a, b, c
    end function
    integer(c_int) function takes_4(a, b, c, d) bind(C)
      import
      type(c_ptr), value :: a, b, c, d
    end function
    integer(c_int) function takes_5(a, b, c, d, e) bind(C)
      import
      type(c_ptr), value :: a, b, c, d, e
    end function
    integer(c_int) function takes_6(a, b, c, d, e, f) bind(C)
      import
      type(c_ptr), value :: a, b, c, d, e, f
    end function
    integer(c_int) function takes_7(a, b, c, d, e, f, g) bind(C)
      import
      type(c_ptr), value :: a, b, c, d, e, f, g
    end function
    integer(c_int) function takes_8(a, b, c, d, e, f, g, h) bind(C)
      import
      type(c_ptr), value :: a, b, c, d, e, f, g, h
    end function
    integer(c_int) function creates_from_1(context, plan, A, options) bind(C)
      import
      type(c_ptr), value :: context, A
      type(c_ptr), intent(out) :: plan
      type(c_options), intent(in) :: options
    end function
    integer(c_int) function creates_from_2(context, plan, A, B, options) bind(C)
      import
      type(c_ptr), value :: context, A, B
      type(c_ptr), intent(out) :: plan
      type(c_options), intent(in) :: options
    end function
    integer(c_int) function sweeps(context, plan, sweep, omega, b, x) bind(C)
      import
      type(c_ptr), value :: context, plan, b, x
      integer(c_int), value :: sweep
      real(c_double), value :: omega
    end function
  end interface

  procedure(takes_1), bind(C, name='quintet_context_wait') :: c_context_wait
  procedure(takes_1), bind(C, name='quintet_context_destroy') :: c_context_destroy
  procedure(takes_1), bind(C, name='quintet_matrix_destroy') :: c_matrix_destroy
  procedure(takes_1), bind(C, name='quintet_plan_destroy') :: c_plan_destroy
  procedure(takes_2), bind(C, name='quintet_plan_check') :: c_plan_check
  procedure(takes_3), bind(C, name='quintet_spmv_update_values') :: c_spmv_update_values
  procedure(takes_3), bind(C, name='quintet_sptrsv_update_values') :: c_sptrsv_update_values
  procedure(takes_3), bind(C, name='quintet_ilu_update_values') :: c_ilu_update_values
  procedure(takes_3), bind(C, name='quintet_ilu_factors') :: c_ilu_factors
  procedure(takes_3), bind(C, name='quintet_gauss_seidel_update_values') :: &
    c_gauss_seidel_update_values
  procedure(takes_3), bind(C, name='quintet_spmspv_update_values') :: c_spmspv_update_values
  procedure(takes_4), bind(C, name='quintet_ilu_apply') :: c_ilu_apply
  procedure(takes_4), bind(C, name='quintet_assembly_fill') :: c_assembly_fill
  procedure(takes_4), bind(C, name='quintet_assembly_assemble') :: c_assembly_assemble
  procedure(takes_5), bind(C, name='quintet_spmv_residual') :: c_spmv_residual
  procedure(takes_5), bind(C, name='quintet_spmv_apply_dot') :: c_spmv_apply_dot
  procedure(takes_5), bind(C, name='quintet_spgemm_fill') :: c_spgemm_fill
  procedure(takes_5), bind(C, name='quintet_spgemm_multiply') :: c_spgemm_multiply
  procedure(takes_6), bind(C, name='quintet_galerkin_fill') :: c_galerkin_fill
  procedure(takes_6), bind(C, name='quintet_galerkin_multiply') :: c_galerkin_multiply
  procedure(takes_7), bind(C, name='quintet_add_fill') :: c_add_fill
  procedure(takes_7), bind(C, name='quintet_add_add') :: c_add_add
  procedure(takes_8), bind(C, name='quintet_spmv_relax') :: c_spmv_relax
  procedure(creates_from_1), bind(C, name='quintet_spmv_plan_create') :: c_spmv_plan_create
  procedure(creates_from_1), bind(C, name='quintet_sptrsv_plan_create') :: c_sptrsv_plan_create
  procedure(creates_from_1), bind(C, name='quintet_ilu_plan_create') :: c_ilu_plan_create
  procedure(creates_from_1), bind(C, name='quintet_gauss_seidel_plan_create') :: &
    c_gauss_seidel_plan_create
  procedure(creates_from_1), bind(C, name='quintet_spmspv_plan_create') :: c_spmspv_plan_create
  procedure(creates_from_1), bind(C, name='quintet_bfs_plan_create') :: c_bfs_plan_create
  procedure(creates_from_2), bind(C, name='quintet_spgemm_plan_create') :: c_spgemm_plan_create
  procedure(creates_from_2), bind(C, name='quintet_add_plan_create') :: c_add_plan_create
  procedure(sweeps), bind(C, name='quintet_gauss_seidel_sweep') :: c_gauss_seidel_sweep
  procedure(sweeps), bind(C, name='quintet_gauss_seidel_apply') :: c_gauss_seidel_apply

  interface
    type(c_ptr) function c_last_error() bind(C, name='quintet_last_error')
      import
    end function
    integer(c_size_t) function c_strlen(text) bind(C, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    integer(c_int) function c_fail(status, message) bind(C, name='quintet_fail')
      import
      integer(c_int), value :: status
      character(kind=c_char), intent(in) :: message(*)
    end function
    integer(c_int) function c_context_create(context, place, stream) bind(C, &
        name='quintet_context_create')
      import
      type(c_ptr), intent(out) :: context
      integer(c_int), value :: place
      type(c_ptr), value :: stream
    end function
    integer(c_int) function c_matrix_wrap_csr(context, A, rows, cols, nnz, offsets, columns, &
        values, offset_type, column_type, value_type, base) bind(C, &
        name='quintet_matrix_wrap_csr')
      import
      type(c_ptr), value :: context, offsets, columns, values
      type(c_ptr), intent(out) :: A
      integer(c_int64_t), value :: rows, cols, nnz
      integer(c_int), value :: offset_type, column_type, value_type, base
    end function
    integer(c_int) function c_plan_shape(plan, rows, cols, nnz) bind(C, name='quintet_plan_shape')
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), intent(out) :: rows, cols, nnz
    end function
    integer(c_int) function c_plan_report(plan, text) bind(C, name='quintet_plan_report')
      import
      type(c_ptr), value :: plan
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function c_spmv_apply(context, plan, op, alpha, x, beta, y) bind(C, &
        name='quintet_spmv_apply')
      import
      type(c_ptr), value :: context, plan, alpha, x, beta, y
      integer(c_int), value :: op
    end function
    integer(c_int) function c_spmv_apply_block(context, plan, op, layout, vectors, alpha, x, ldx, &
        beta, y, ldy) bind(C, name='quintet_spmv_apply_block')
      import
      type(c_ptr), value :: context, plan, alpha, x, beta, y
      integer(c_int), value :: op, layout
      integer(c_int64_t), value :: vectors, ldx, ldy
    end function
    integer(c_int) function c_sptrsv_solve(context, plan, op, b, x) bind(C, &
        name='quintet_sptrsv_solve')
      import
      type(c_ptr), value :: context, plan, b, x
      integer(c_int), value :: op
    end function
    integer(c_int) function c_sptrsv_solve_block(context, plan, op, layout, vectors, b, ldb, x, &
        ldx) bind(C, name='quintet_sptrsv_solve_block')
      import
      type(c_ptr), value :: context, plan, b, x
      integer(c_int), value :: op, layout
      integer(c_int64_t), value :: vectors, ldb, ldx
    end function
    integer(c_int) function c_ilu_apply_block(context, plan, layout, vectors, r, ldr, z, ldz) &
        bind(C, name='quintet_ilu_apply_block')
      import
      type(c_ptr), value :: context, plan, r, z
      integer(c_int), value :: layout
      integer(c_int64_t), value :: vectors, ldr, ldz
    end function
    integer(c_int) function c_galerkin_plan_create(context, plan, R, A, P, options) bind(C, &
        name='quintet_galerkin_plan_create')
      import
      type(c_ptr), value :: context, R, A, P
      type(c_ptr), intent(out) :: plan
      type(c_options), intent(in) :: options
    end function
    integer(c_int) function c_assembly_plan_create(context, plan, rows, cols, count, i, j, &
        offset_type, column_type, base, options) bind(C, name='quintet_assembly_plan_create')
      import
      type(c_ptr), value :: context, i, j
      type(c_ptr), intent(out) :: plan
      integer(c_int64_t), value :: rows, cols, count
      integer(c_int), value :: offset_type, column_type, base
      type(c_options), intent(in) :: options
    end function
    integer(c_int) function c_spmspv_apply(context, plan, op, x_size, x_indices, x_values, &
        y_capacity, y_size, y_indices, y_values, mask, complement) bind(C, &
        name='quintet_spmspv_apply')
      import
      type(c_ptr), value :: context, plan, x_indices, x_values, y_indices, y_values, mask
      integer(c_int), value :: op, complement
      integer(c_int64_t), value :: x_size, y_capacity
      integer(c_int64_t), intent(out) :: y_size
    end function
    integer(c_int) function c_bfs_run(context, plan, source, levels, parents, reached) bind(C, &
        name='quintet_bfs_run')
      import
      type(c_ptr), value :: context, plan, levels, parents
      integer(c_int64_t), value :: source
      integer(c_int64_t), intent(out) :: reached
    end function
    integer(c_int) function c_bfs_run_from_set(context, plan, count, sources, levels, parents, &
        reached) bind(C, name='quintet_bfs_run_from_set')
      import
      type(c_ptr), value :: context, plan, sources, levels, parents
      integer(c_int64_t), value :: count
      integer(c_int64_t), intent(out) :: reached
    end function
  end interface
end module
