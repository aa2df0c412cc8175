! The creation of a PLAN, and its UPDATE if it has one.
  subroutine CREATE(context, plan, A, options, status)
    type(quintet_context), intent(in) :: context
    type(PLAN), intent(out) :: plan
    type(quintet_matrix), intent(in) :: A
    type(quintet_options), intent(in), optional :: options
    integer, intent(out), optional :: status
    character(33), target :: name
    integer(c_int) :: code
    code = C_CREATE(context%handle, plan%handle, A%handle, to_c(options, name))
    call finish_plan(code, plan, A, status)
  end subroutine

#ifdef UPDATE
  subroutine UPDATE(context, plan, A, status)
    type(quintet_context), intent(in) :: context
    type(PLAN), intent(in) :: plan
    type(quintet_matrix), intent(in) :: A
    integer, intent(out), optional :: status
    call finish(C_UPDATE(context%handle, plan%handle, A%handle), status)
  end subroutine
#endif
#undef PLAN
#undef CREATE
#undef C_CREATE
#undef UPDATE
#undef C_UPDATE
