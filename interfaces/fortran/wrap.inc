! A matrix of SCALAR over arrays of one kind of OFFSET and of COLUMN. As pointers, the arrays must be
! contiguous targets, so that the compiler can never pass a temporary copy.
  subroutine WRAP(context, A, cols, offsets, columns, values, base, status)
    type(quintet_context), intent(in) :: context
    type(quintet_matrix), intent(out) :: A
    integer(COLUMN), intent(in) :: cols
    integer(OFFSET), intent(in), contiguous, pointer :: offsets(:)
    integer(COLUMN), intent(in), contiguous, pointer :: columns(:)
    SCALAR, intent(in), contiguous, pointer :: values(:)
    integer, intent(in), optional :: base
    integer, intent(out), optional :: status
    integer(c_int) :: code
    code = QUINTET_SUCCESS
    call require_size(code, 'offsets', size(offsets, kind=int64), 1_int64)
    call require_size(code, 'values', size(values, kind=int64), size(columns, kind=int64))
    if (code == QUINTET_SUCCESS) code = c_matrix_wrap_csr( &
      context%handle, A%handle, size(offsets, kind=int64) - 1, int(cols, int64), &
      size(columns, kind=int64), c_loc(offsets), c_loc(columns), c_loc(values), &
      index_type(OFFSET), index_type(COLUMN), VALUE_TYPE, base_or_1(base))
    if (code == QUINTET_SUCCESS) A = quintet_matrix(A%handle, index_type(COLUMN), VALUE_TYPE)
    call finish(code, status)
  end subroutine

#ifdef APPLY_SPARSE
  subroutine APPLY_SPARSE(context, plan, op, x_indices, x_values, y_size, y_indices, y_values, &
                          mask, complement, status)
    type(quintet_context), intent(in) :: context
    type(quintet_spmspv_plan), intent(in) :: plan
    integer, intent(in) :: op
    integer(COLUMN), intent(in), contiguous, target :: x_indices(:)
    SCALAR, intent(in), contiguous, target :: x_values(:)
    integer(COLUMN), intent(out) :: y_size
    integer(COLUMN), intent(inout), contiguous, target :: y_indices(:)
    SCALAR, intent(inout), contiguous, target :: y_values(:)
    integer(c_int32_t), intent(in), contiguous, target, optional :: mask(:)
    logical, intent(in), optional :: complement
    integer, intent(out), optional :: status
    integer(c_int) :: code, inverts
    integer(int64) :: written
    type(c_ptr) :: allowed
    written = 0
    inverts = 0
    if (present(complement)) inverts = merge(1, 0, complement)
    code = QUINTET_SUCCESS
    call require_type(code, 'x_indices', index_type(COLUMN), plan%column_type)
    call require_type(code, 'x_values', VALUE_TYPE, plan%value_type)
    call require_size(code, 'x_values', size(x_values, kind=int64), size(x_indices, kind=int64))
    call require_size(code, 'y_values', size(y_values, kind=int64), size(y_indices, kind=int64))
    allowed = c_null_ptr
    if (present(mask)) then
      allowed = c_loc(mask)
      call require_size(code, 'mask', size(mask, kind=int64), &
                        merge(plan%rows, plan%cols, op == QUINTET_OP_NONE))
    end if
    if (code == QUINTET_SUCCESS) code = c_spmspv_apply( &
      context%handle, plan%handle, op, size(x_indices, kind=int64), c_loc(x_indices), &
      c_loc(x_values), size(y_indices, kind=int64), written, c_loc(y_indices), c_loc(y_values), &
      allowed, inverts)
    y_size = int(written, COLUMN)
    call finish(code, status)
  end subroutine
#endif
#undef WRAP
#undef APPLY_SPARSE
#undef OFFSET
#undef COLUMN
