! The Fortran side of call_cost.cpp, on the handles that it has made.
subroutine apply_from_fortran(context_handle, plan_handle, x, y, calls) bind(C)
  use, intrinsic :: iso_c_binding
  use quintet
  implicit none
  type(c_ptr), value :: context_handle, plan_handle
  real(c_double), intent(in) :: x(1)
  real(c_double), intent(inout) :: y(1)
  integer(c_int), value :: calls
  type(quintet_context) :: context
  type(quintet_spmv_plan) :: plan
  integer :: k
  context%handle = context_handle
  plan%handle = plan_handle
  do k = 1, calls
    call quintet_apply(context, plan, QUINTET_OP_NONE, 1.0_c_double, x, 0.0_c_double, y)
  end do
end subroutine
