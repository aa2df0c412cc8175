! Assembles linear finite elements for -div grad u + u = 1 on a square, from triplets that count from
! 1, and solves by conjugate gradients with ILU(0), on the host. With no flux across the edge, u = 1.
program poisson
  use, intrinsic :: iso_fortran_env, only: real64
  use quintet
  implicit none
  integer, parameter :: side = 60, n = side*side, triplets = 2*9*(side - 1)**2
  real(real64), parameter :: h = 1.0_real64/(side - 1)
  integer :: i(triplets), j(triplets), count, row, col, corner, iterations
  real(real64) :: entries(triplets), b(n), x(n), r(n), z(n), p(n), q(n), rz, last, pq
  integer, allocatable, target :: offsets(:), columns(:)
  real(real64), allocatable, target :: values(:)
  type(quintet_context) :: context
  type(quintet_matrix) :: A
  type(quintet_assembly_plan) :: assembly
  type(quintet_spmv_plan) :: product
  type(quintet_ilu_plan) :: factors

  count = 0
  b = 0
  do row = 1, side - 1
    do col = 1, side - 1
      corner = (row - 1)*side + col
      call add_triangle([corner, corner + 1, corner + side])
      call add_triangle([corner + side + 1, corner + side, corner + 1])
    end do
  end do

  call quintet_context_create(context, QUINTET_HOST)
  call quintet_plan_create(context, assembly, n, n, i, j)
  allocate (offsets(n + 1), columns(assembly%nnz), values(assembly%nnz))
  call quintet_matrix_wrap_csr(context, A, n, offsets, columns, values)
  call quintet_fill(context, assembly, entries, A)
  call quintet_plan_create(context, product, A)
  call quintet_plan_create(context, factors, A)

  x = 0
  p = 0
  r = b
  rz = 1
  do iterations = 1, n
    call quintet_apply(context, factors, r, z)
    last = rz
    rz = dot_product(r, z)
    p = z + rz/last*p
    call quintet_apply_dot(context, product, p, q, pq)
    x = x + rz/pq*p
    r = r - rz/pq*q
    if (norm2(r) < 1e-10_real64*norm2(b)) exit
  end do
  print '(i0, " iterations, error ", es7.1)', iterations, maxval(abs(x - 1))

  call quintet_destroy(factors)
  call quintet_destroy(product)
  call quintet_destroy(assembly)
  call quintet_destroy(A)
  call quintet_destroy(context)
  deallocate (offsets, columns, values)
  if (maxval(abs(x - 1)) > 1e-7_real64) error stop 'no solution'

contains

  ! A right triangle, whose first vertex has the right angle.
  subroutine add_triangle(vertices)
    integer, intent(in) :: vertices(3)
    real(real64), parameter :: stiffness(3, 3) = reshape([2, -1, -1, -1, 1, 0, -1, 0, 1], [3, 3])/2d0
    integer :: k, l
    do k = 1, 3
      b(vertices(k)) = b(vertices(k)) + h*h/6
      do l = 1, 3
        count = count + 1
        i(count) = vertices(k)
        j(count) = vertices(l)
        entries(count) = stiffness(k, l) + h*h*merge(2, 1, k == l)/24
      end do
    end do
  end subroutine
end program
