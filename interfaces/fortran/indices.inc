! The calls that take arrays of one kind of INDEX, and no values.

  !> \param offset_type of the matrices that it will fill, if not that of i and j
  subroutine CREATE_ASSEMBLY(context, plan, rows, cols, i, j, base, offset_type, options, status)
    type(quintet_context), intent(in) :: context
    type(quintet_assembly_plan), intent(out) :: plan
    INDEX, intent(in) :: rows, cols
    INDEX, intent(in), contiguous, target :: i(:), j(:)
    integer, intent(in), optional :: base, offset_type
    type(quintet_options), intent(in), optional :: options
    integer, intent(out), optional :: status
    character(33), target :: name
    integer(c_int) :: code, offsets
    offsets = INDEX_TYPE
    if (present(offset_type)) offsets = offset_type
    plan%triplets = size(i, kind=int64)
    code = QUINTET_SUCCESS
    call require_size(code, 'i', size(i, kind=int64), size(j, kind=int64))
    call require_size(code, 'j', size(j, kind=int64), size(i, kind=int64))
    if (code == QUINTET_SUCCESS) code = c_assembly_plan_create( &
      context%handle, plan%handle, int(rows, int64), int(cols, int64), plan%triplets, c_loc(i), &
      c_loc(j), offsets, INDEX_TYPE, base_or_1(base), to_c(options, name))
    call finish_plan(code, plan, quintet_matrix(column_type=INDEX_TYPE), status)
  end subroutine

  subroutine RUN(context, plan, source, levels, parents, reached, status)
    type(quintet_context), intent(in) :: context
    type(quintet_bfs_plan), intent(in) :: plan
    INDEX, intent(in) :: source
    INDEX, intent(inout), contiguous, target :: levels(:)
    INDEX, intent(inout), contiguous, target, optional :: parents(:)
    INDEX, intent(out), optional :: reached
    integer, intent(out), optional :: status
    integer(c_int) :: code
    integer(int64) :: count
    type(c_ptr) :: tree
    count = 0
    tree = c_null_ptr
    if (present(parents)) tree = c_loc(parents)
    code = check_search(plan, INDEX_TYPE, size(levels, kind=int64))
    if (present(parents)) call require_size(code, 'parents', size(parents, kind=int64), plan%rows)
    if (code == QUINTET_SUCCESS) code = c_bfs_run( &
      context%handle, plan%handle, int(source, int64), c_loc(levels), tree, count)
    if (present(reached)) reached = int(count, kind(reached))
    call finish(code, status)
  end subroutine

  subroutine RUN_FROM_SET(context, plan, sources, levels, parents, reached, status)
    type(quintet_context), intent(in) :: context
    type(quintet_bfs_plan), intent(in) :: plan
    INDEX, intent(in), contiguous, target :: sources(:)
    INDEX, intent(inout), contiguous, target :: levels(:)
    INDEX, intent(inout), contiguous, target, optional :: parents(:)
    INDEX, intent(out), optional :: reached
    integer, intent(out), optional :: status
    integer(c_int) :: code
    integer(int64) :: count
    type(c_ptr) :: tree
    count = 0
    tree = c_null_ptr
    if (present(parents)) tree = c_loc(parents)
    code = check_search(plan, INDEX_TYPE, size(levels, kind=int64))
    if (present(parents)) call require_size(code, 'parents', size(parents, kind=int64), plan%rows)
    if (code == QUINTET_SUCCESS) code = c_bfs_run_from_set( &
      context%handle, plan%handle, size(sources, kind=int64), c_loc(sources), c_loc(levels), tree, &
      count)
    if (present(reached)) reached = int(count, kind(reached))
    call finish(code, status)
  end subroutine
#undef INDEX
#undef INDEX_TYPE
#undef CREATE_ASSEMBLY
#undef RUN
#undef RUN_FROM_SET
