! The constants, the handles and the errors, and the checks that only Fortran's arrays make possible.
module quintet_handles
  use, intrinsic :: iso_fortran_env, only: error_unit, int64
  use quintet_bindings
  implicit none

  enum, bind(C)
    enumerator :: QUINTET_SUCCESS = 0, QUINTET_ERROR_ARGUMENT, QUINTET_ERROR_SHAPE, &
      QUINTET_ERROR_STRUCTURE, QUINTET_ERROR_SINGULAR, QUINTET_ERROR_ALIAS, QUINTET_ERROR_DEVICE, &
      QUINTET_ERROR_OVERFLOW, QUINTET_ERROR_MEMORY, QUINTET_ERROR_STATE, &
      QUINTET_ERROR_UNSUPPORTED, QUINTET_ERROR_OTHER
    enumerator :: QUINTET_HOST = 0, QUINTET_DEVICE
    enumerator :: QUINTET_INT32 = 1, QUINTET_INT64, QUINTET_FLOAT32, QUINTET_FLOAT64, &
      QUINTET_COMPLEX64, QUINTET_COMPLEX128
    enumerator :: QUINTET_OP_NONE = 0, QUINTET_OP_TRANSPOSE, QUINTET_OP_CONJUGATE_TRANSPOSE
    enumerator :: QUINTET_COLUMN_MAJOR = 0
    enumerator :: QUINTET_SWEEP_FORWARD = 0, QUINTET_SWEEP_BACKWARD, QUINTET_SWEEP_SYMMETRIC
    enumerator :: QUINTET_BACKEND_AUTOMATIC = 0, QUINTET_BACKEND_TUNED, QUINTET_BACKEND_GENERIC
    enumerator :: QUINTET_STORAGE_EXACT = 0, QUINTET_STORAGE_FLOAT32
    enumerator :: QUINTET_TRIANGLE_AUTOMATIC = 0, QUINTET_TRIANGLE_LOWER, QUINTET_TRIANGLE_UPPER
    enumerator :: QUINTET_DIAGONAL_STORED = 0, QUINTET_DIAGONAL_UNIT
    enumerator :: QUINTET_ILU0 = 0, QUINTET_IC0
    enumerator :: QUINTET_PLUS_TIMES = 0, QUINTET_MIN_PLUS, QUINTET_OR_AND
  end enum

  !> As in C. A blank algorithm is the automatic one.
  type :: quintet_options
    character(32) :: algorithm = ''
    integer(int64) :: expected_calls = 0, memory_limit = 0
    real(c_double) :: shift = 0
    integer :: backend = 0, storage = 0, triangle = 0, diagonal = 0, factorization = 0, semiring = 0
    logical :: deterministic = .false., autotune = .false., skip_checks = .false.
  end type

  !> Each has in `handle` the pointer that C functions take.
  type :: quintet_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: quintet_matrix
    type(c_ptr) :: handle = c_null_ptr
    integer :: column_type = 0, value_type = 0
  end type

  !> The shape is that of the plan's result, if that is a matrix, and otherwise of its matrix.
  type, abstract :: quintet_plan
    type(c_ptr) :: handle = c_null_ptr
    integer(int64) :: rows = 0, cols = 0, nnz = 0
    integer :: column_type = 0, value_type = 0
  end type
  type, extends(quintet_plan) :: quintet_spmv_plan
  end type
  type, extends(quintet_plan) :: quintet_sptrsv_plan
  end type
  type, extends(quintet_plan) :: quintet_ilu_plan
  end type
  type, extends(quintet_plan) :: quintet_gauss_seidel_plan
  end type
  type, extends(quintet_plan) :: quintet_spgemm_plan
  end type
  type, extends(quintet_plan) :: quintet_galerkin_plan
  end type
  type, extends(quintet_plan) :: quintet_add_plan
  end type
  type, extends(quintet_plan) :: quintet_assembly_plan
    integer(int64) :: triplets = 0
  end type
  type, extends(quintet_plan) :: quintet_spmspv_plan
  end type
  type, extends(quintet_plan) :: quintet_bfs_plan
  end type

contains

  function fortran_text(pointer) result(text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(pointer, letters, [c_strlen(pointer)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

  !> The message of this thread's latest error.
  function quintet_error_message() result(text)
    character(:), allocatable :: text
    text = fortran_text(c_last_error())
  end function

  !> Ends every call. With no `status` to take it, an error stops the program.
  subroutine finish(code, status)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: status
    if (present(status)) then
      status = code
    else if (code /= QUINTET_SUCCESS) then
      write (error_unit, '(a)') quintet_error_message()
      error stop 1
    end if
  end subroutine

  !> Like the next, it does nothing after an earlier check has failed.
  subroutine require_size(code, name, found, least)
    integer(c_int), intent(inout) :: code
    character(*), intent(in) :: name
    integer(int64), intent(in) :: found, least
    character(120) :: message
    if (code /= QUINTET_SUCCESS .or. found >= least) return
    write (message, '(a, " has the size ", i0, ", but needs ", i0)') name, found, least
    code = c_fail(QUINTET_ERROR_SHAPE, trim(message)//c_null_char)
  end subroutine

  !> A type of 0 is that of a handle that was never created, which the C interface refuses.
  subroutine require_type(code, name, found, wanted)
    integer(c_int), intent(inout) :: code
    character(*), intent(in) :: name
    integer, intent(in) :: found, wanted
    character(*), parameter :: names(6) = [character(15) :: 'integer(int32)', 'integer(int64)', &
      'real(real32)', 'real(real64)', 'complex(real32)', 'complex(real64)']
    if (code /= QUINTET_SUCCESS .or. found == wanted .or. wanted == 0) return
    code = c_fail(QUINTET_ERROR_ARGUMENT, name//' is '//trim(names(found))// &
                  ', but the matrix needs '//trim(names(wanted))//c_null_char)
  end subroutine

  !> Checks the input and the output of op(A), by their shapes: a length, and any number of vectors.
  integer(c_int) function check_operands(plan, value_type, op, in_name, in, out_name, out) result(code)
    class(quintet_plan), intent(in) :: plan
    integer, intent(in) :: value_type, op
    character(*), intent(in) :: in_name, out_name
    integer(int64), intent(in) :: in(:), out(:)
    code = QUINTET_SUCCESS
    call require_type(code, in_name, value_type, plan%value_type)
    call require_size(code, in_name, in(1), merge(plan%cols, plan%rows, op == QUINTET_OP_NONE))
    call require_size(code, out_name, out(1), merge(plan%rows, plan%cols, op == QUINTET_OP_NONE))
    if (code /= QUINTET_SUCCESS .or. all(in(2:) == out(2:))) return
    code = c_fail(QUINTET_ERROR_SHAPE, &
                  in_name//' and '//out_name//' differ in their number of columns'//c_null_char)
  end function

  integer(c_int) function check_search(plan, level_type, levels) result(code)
    type(quintet_bfs_plan), intent(in) :: plan
    integer, intent(in) :: level_type
    integer(int64), intent(in) :: levels
    code = QUINTET_SUCCESS
    call require_type(code, 'levels', level_type, plan%column_type)
    call require_size(code, 'levels', levels, plan%rows)
  end function

  integer function index_type(index_kind)
    integer, intent(in) :: index_kind
    index_type = merge(QUINTET_INT32, QUINTET_INT64, index_kind == c_int32_t)
  end function

  integer function base_or_1(base)
    integer, intent(in), optional :: base
    base_or_1 = 1
    if (present(base)) base_or_1 = base
  end function

  !> \param name holds the algorithm's name for as long as the result is used
  type(c_options) function to_c(options, name) result(given)
    type(quintet_options), intent(in), optional :: options
    character(33), intent(out), target :: name
    given = c_options()
    name = c_null_char
    if (.not. present(options)) return
    name = trim(options%algorithm)//c_null_char
    given = c_options(c_null_ptr, options%expected_calls, options%memory_limit, options%shift, &
                      options%backend, options%storage, options%triangle, options%diagonal, &
                      options%factorization, options%semiring, merge(1, 0, options%deterministic), &
                      merge(1, 0, options%autotune), merge(1, 0, options%skip_checks))
    if (options%algorithm /= '') given%algorithm = c_loc(name(1:1))
  end function

  !> Ends the creation of a plan, which has the types of `like`.
  subroutine finish_plan(code, plan, like, status)
    integer(c_int), value :: code
    class(quintet_plan), intent(inout) :: plan
    type(quintet_matrix), intent(in) :: like
    integer, intent(out), optional :: status
    if (code == QUINTET_SUCCESS) then
      plan%column_type = like%column_type
      plan%value_type = like%value_type
      code = c_plan_shape(plan%handle, plan%rows, plan%cols, plan%nnz)
    end if
    call finish(code, status)
  end subroutine
end module
