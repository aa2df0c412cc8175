! Every call of the module, against Fortran's own dense arithmetic.
program module_test
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use quintet
  implicit none
  integer, parameter :: n = 9
  real(real64), parameter :: one = 1, half = 0.5_real64

  type :: csr
    integer, pointer, contiguous :: offsets(:), columns(:)
    real(real64), pointer, contiguous :: values(:)
    type(quintet_matrix) :: matrix
  end type

  type(quintet_context) :: context
  type(csr) :: A
  real(real64) :: dense(n, n), x(n), b(n), y(n), xs(n + 2, 3), ys(n, 3)
  integer :: i, j, status

  dense = 0
  do i = 1, n
    do j = max(1, i - 1), min(n, i + 1)
      dense(i, j) = merge(4, 0, i == j) + sin(real(2*i + j, real64))
    end do
  end do
  x = [(cos(real(i, real64)), i=1, n)]
  b = [(i, i=1, n)]
  xs = reshape([(sin(real(i, real64)), i=1, size(xs))], shape(xs))

  call quintet_context_create(context, QUINTET_HOST)
  call test_assembly()
  call test_products()
  call test_solves()
  call test_matrices()
  call test_graphs()
  call test_errors()
  call quintet_context_wait(context)
  call release(A)
  call quintet_destroy(context)

contains

  subroutine expect(what, holds)
    character(*), intent(in) :: what
    logical, intent(in) :: holds
    if (holds) return
    print '(a)', what//' is wrong. The last error was: '//quintet_error_message()
    error stop 1
  end subroutine

  subroutine expect_zero(what, errors)
    character(*), intent(in) :: what
    real(real64), intent(in) :: errors(:)
    call expect(what, all(abs(errors) < 1e-12_real64))
  end subroutine

  subroutine expect_matrix(what, found, expected)
    character(*), intent(in) :: what
    type(csr), intent(in) :: found
    real(real64), intent(in) :: expected(n, n)
    call expect_zero(what, [as_dense(found) - expected])
  end subroutine

  function as_dense(C) result(entries)
    type(csr), intent(in) :: C
    real(real64) :: entries(n, n)
    integer :: row, k
    entries = 0
    do row = 1, n
      do k = C%offsets(row), C%offsets(row + 1) - 1
        entries(row, C%columns(k)) = C%values(k)
      end do
    end do
  end function

  function triangle(entries, lowest, highest) result(part)
    real(real64), intent(in) :: entries(n, n)
    integer, intent(in) :: lowest, highest
    real(real64) :: part(n, n)
    part = merge(entries, 0*one, &
                 reshape([((j - i >= lowest .and. j - i <= highest, i=1, n), j=1, n)], [n, n]))
  end function

  type(csr) function result_of(plan) result(C)
    class(quintet_plan), intent(in) :: plan
    allocate (C%offsets(plan%rows + 1), C%columns(plan%nnz), C%values(plan%nnz))
    call quintet_matrix_wrap_csr(context, C%matrix, int(plan%cols), C%offsets, C%columns, C%values)
  end function

  subroutine release(C)
    type(csr), intent(inout) :: C
    call quintet_destroy(C%matrix)
    deallocate (C%offsets, C%columns, C%values)
  end subroutine

  subroutine test_assembly()
    type(quintet_assembly_plan) :: plan
    integer :: rows(3*n - 2), cols(3*n - 2)
    rows = pack([((i, i=1, n), j=1, n)], [abs(dense) > 0])
    cols = pack([((j, i=1, n), j=1, n)], [abs(dense) > 0])
    call quintet_plan_create(context, plan, n, n, rows, cols)
    A = result_of(plan)
    call quintet_fill(context, plan, 2*pack(dense, abs(dense) > 0), A%matrix)
    call expect_matrix('fill', A, 2*dense)
    call quintet_assemble(context, plan, pack(dense, abs(dense) > 0), A%matrix)
    call expect_matrix('assemble', A, dense)
    call quintet_destroy(plan)
  end subroutine

  subroutine test_products()
    type(quintet_spmv_plan) :: plan
    real(real64) :: dot
    call quintet_plan_create(context, plan, A%matrix, quintet_options(algorithm='sliced_ell'))
    call expect('report', index(quintet_report(plan), 'sliced_ell') > 0)
    y = b
    call quintet_apply(context, plan, QUINTET_OP_TRANSPOSE, half, x, one, y)
    call expect_zero('apply', y - b - half*matmul(x, dense))
    call quintet_apply(context, plan, QUINTET_OP_NONE, one, xs, 0*one, ys)
    call expect_zero('apply to a block', [ys - matmul(dense, xs(:n, :))])
    call quintet_apply(context, plan, QUINTET_OP_NONE, one, x(n:1:-1), 0*one, y(n:1:-1))
    call expect_zero('apply to sections', y(n:1:-1) - matmul(dense, x(n:1:-1)))
    call quintet_apply_dot(context, plan, x, y, dot)
    call expect_zero('apply_dot', [dot - dot_product(x, matmul(dense, x))])
    y = b
    call quintet_relax(context, plan, half, half/2, b, b, x, y)
    call expect_zero('relax', x + half*b*(b - matmul(dense, x)) + half/2*(x - b) - y)
    A%values = 2*A%values
    call quintet_update_values(context, plan, A%matrix)
    call quintet_residual(context, plan, b, x, y)
    call expect_zero('residual', y - b + 2*matmul(dense, x))
    call quintet_check(context, plan)
    A%values = A%values/2
    call quintet_destroy(plan)
  end subroutine

  subroutine test_solves()
    type(quintet_sptrsv_plan) :: upper
    type(quintet_ilu_plan) :: ilu
    type(quintet_gauss_seidel_plan) :: smoother
    type(csr) :: LU
    call quintet_plan_create(context, upper, A%matrix, quintet_options(triangle=QUINTET_TRIANGLE_UPPER))
    call quintet_update_values(context, upper, A%matrix)
    call quintet_solve(context, upper, QUINTET_OP_NONE, b, y)
    call expect_zero('solve', matmul(triangle(dense, 0, n), y) - b)
    call quintet_solve(context, upper, QUINTET_OP_TRANSPOSE, xs, ys)
    call expect_zero('solve a block', [matmul(transpose(triangle(dense, 0, n)), ys) - xs(:n, :)])

    ! ILU(0) of a tridiagonal matrix is exact.
    call quintet_plan_create(context, ilu, A%matrix)
    call quintet_update_values(context, ilu, A%matrix)
    call quintet_apply(context, ilu, b, y)
    call expect_zero('ILU', matmul(dense, y) - b)
    call quintet_apply(context, ilu, xs, ys)
    call expect_zero('ILU of a block', [matmul(dense, ys) - xs(:n, :)])
    LU = result_of(ilu)
    call quintet_factors(context, ilu, LU%matrix)
    call expect_zero('factors', [triangle(as_dense(LU), 0, n) - dense + &
                                 matmul(triangle(as_dense(LU), -n, -1), triangle(as_dense(LU), 0, n))])

    call quintet_plan_create(context, smoother, A%matrix)
    call quintet_update_values(context, smoother, A%matrix)
    y = x
    call quintet_sweep(context, smoother, QUINTET_SWEEP_FORWARD, one, b, y)
    call expect_zero('sweep', matmul(triangle(dense, -n, 0), y) + matmul(triangle(dense, 1, n), x) - b)
    call quintet_apply(context, smoother, QUINTET_SWEEP_BACKWARD, one, b, y)
    call expect_zero('sweep from zero', matmul(triangle(dense, 0, n), y) - b)
    call release(LU)
    call quintet_destroy(upper)
    call quintet_destroy(ilu)
    call quintet_destroy(smoother)
  end subroutine

  subroutine test_matrices()
    type(quintet_spgemm_plan) :: product
    type(quintet_galerkin_plan) :: triple
    type(quintet_add_plan) :: sum
    type(csr) :: square, C
    call quintet_plan_create(context, product, A%matrix, A%matrix)
    square = result_of(product)
    call quintet_fill(context, product, A%matrix, A%matrix, square%matrix)
    square%values = 0
    call quintet_multiply(context, product, A%matrix, A%matrix, square%matrix)
    call expect_matrix('multiply', square, matmul(dense, dense))

    call quintet_plan_create(context, sum, A%matrix, square%matrix)
    C = result_of(sum)
    call quintet_fill(context, sum, one, A%matrix, one, square%matrix, C%matrix)
    call quintet_add(context, sum, half, A%matrix, -one, square%matrix, C%matrix)
    call expect_matrix('add', C, half*dense - as_dense(square))
    call release(C)

    call quintet_plan_create(context, triple, A%matrix, A%matrix)
    C = result_of(triple)
    call quintet_fill(context, triple, A%matrix, A%matrix, C%matrix)
    call expect_matrix('P^T A P', C, matmul(transpose(dense), as_dense(square)))
    call quintet_destroy(triple)
    call quintet_plan_create(context, triple, A%matrix, A%matrix, R=A%matrix)
    call quintet_multiply(context, triple, A%matrix, A%matrix, C%matrix, R=A%matrix)
    call expect_matrix('R A P', C, matmul(dense, as_dense(square)))
    call release(C)
    call release(square)
    call quintet_destroy(product)
    call quintet_destroy(triple)
    call quintet_destroy(sum)
  end subroutine

  subroutine test_graphs()
    type(quintet_spmspv_plan) :: product
    type(quintet_bfs_plan) :: search
    integer :: indices(n), levels(n), parents(n), count
    call quintet_plan_create(context, product, A%matrix)
    call quintet_update_values(context, product, A%matrix)
    call quintet_apply(context, product, QUINTET_OP_NONE, [n], [half], count, indices, y)
    call expect('the pattern of a sparse product', count == 2 .and. all(indices(:2) == [n - 1, n]))
    call expect_zero('a sparse product', y(:2) - half*dense(n - 1:, n))
    call quintet_apply(context, product, QUINTET_OP_NONE, [1], [one], count, indices, y, &
                       mask=[1, (0, i=2, n)], complement=.true.)
    call expect('a masked product', count == 1 .and. indices(1) == 2)

    call quintet_plan_create(context, search, A%matrix)
    call quintet_run(context, search, 1, levels, parents, count)
    call expect('a search', count == n .and. all(levels == [(i, i=0, n - 1)]) .and. &
                all(parents == [1, (i, i=1, n - 1)]))
    call quintet_run(context, search, [1, n], levels)
    call expect('a search from a set', all(levels == [(min(i - 1, n - i), i=1, n)]))
    call quintet_destroy(product)
    call quintet_destroy(search)
  end subroutine

  subroutine test_errors()
    type(quintet_spmv_plan) :: plan
    type(quintet_ilu_plan) :: ilu
    type(quintet_bfs_plan) :: search
    real(real32) :: singles(n), other(n)
    integer(int64) :: wide(n)
    singles = 0
    call quintet_apply(context, plan, QUINTET_OP_NONE, one, x, one, y, status)
    call expect('a plan that was never created', status == QUINTET_ERROR_ARGUMENT)
    call quintet_plan_create(context, plan, A%matrix)
    if (command_argument_count() > 0) then
      call quintet_apply(context, plan, QUINTET_OP_NONE, one, x(:2), one, y)
      print *, 'went on'
    end if
    call quintet_apply(context, plan, QUINTET_OP_NONE, one, x, one, y(2:), status)
    call expect('a short vector', status == QUINTET_ERROR_SHAPE)
    call quintet_apply(context, plan, QUINTET_OP_NONE, one, xs, one, ys(:, :2), status)
    call expect('too few columns', status == QUINTET_ERROR_SHAPE)
    call quintet_apply(context, plan, QUINTET_OP_NONE, 1.0_real32, singles, 0.0_real32, other, status)
    call expect('another kind', quintet_error_message() == &
                'x is real(real32), but the matrix needs real(real64)')
    call quintet_plan_create(context, search, A%matrix)
    call quintet_run(context, search, 1_int64, wide, status=status)
    call expect('another kind of index', status == QUINTET_ERROR_ARGUMENT)
    A%values(1) = 0
    call quintet_plan_create(context, ilu, A%matrix, status=status)
    call expect('a zero pivot', status == QUINTET_ERROR_SINGULAR)
    call expect('its row', index(quintet_error_message(), 'row 1,') > 0)
    call quintet_destroy(ilu)
    call quintet_destroy(search)
    call quintet_destroy(plan)
    call quintet_destroy(plan)
  end subroutine
end program
