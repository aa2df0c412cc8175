"""What builds a matrix from others. Each result is of the first operand's kind, with sorted rows.

A plan holds the patterns' analysis, and none of the matrices. Its call returns a new matrix, or
writes only the values of `out`, which must be an earlier result.
"""

from collections.abc import Callable
from typing import Any

from . import _core
from ._arrays import Array, Matrix, NumPy, exported, library_of, matrix_library

_Exported = tuple[int, Any, Any, Any]


def _empty(
    library: NumPy, like: tuple[Array, ...], shape: tuple[int, int], entries: int
) -> tuple[list[Array], _Exported]:
    """A result's arrays, and the same for the compiled module."""
    sizes = (shape[0] + 1, entries, entries)
    parts = [library.empty(part, (size,)) for part, size in zip(like, sizes, strict=True)]
    offsets, columns, values = map(library.export, parts)
    return parts, (shape[1], offsets, columns, values)


class _Builder:
    _plan: _core.Builder
    _library: NumPy
    shape: tuple[int, int]
    """Of the result."""

    @property
    def nnz(self) -> int:
        """The result's entries."""
        return self._plan.entries

    def check(self) -> None:
        """Waits, and raises any error of the earlier calls."""
        self._plan.check(self._library.stream(self._marker))

    def _adopt(self, library: NumPy, index: Array, shape: tuple[int, int]) -> int:
        """Returns the stream on which to build."""
        self._library, self.shape = library, shape
        self._marker = library.empty(index, (1,))  # of the plan's device and index type
        return library.stream(index)

    def _analyse(
        self,
        make: Callable[..., _core.Builder],
        operands: list[Matrix],
        shape: Callable[[], tuple[int, int]],
        options: dict[str, Any],
    ) -> None:
        given = list(map(exported, operands))
        library = matrix_library(operands[0])
        stream = self._adopt(library, library.parts(operands[0])[1], shape())
        self._plan = make(stream, given, options)

    def _write(
        self, operands: list[Matrix], out: Matrix, alpha: complex = 1, beta: complex = 1
    ) -> Matrix:
        given = list(map(exported, operands))
        library = matrix_library(operands[0])
        like = library.parts(operands[0])
        stream = library.stream(like[0])
        if out is not None:
            self._plan.write(stream, exported(out), False, given, alpha, beta)
            return out
        parts, result = _empty(library, like, self.shape, self.nnz)
        self._plan.write(stream, result, True, given, alpha, beta)
        return library.matrix(operands[0], self.shape, *parts)


class _Product(_Builder):
    def report(self) -> str:
        """What the plan chose, and why."""
        return self._plan.report()


class SpgemmPlan(_Product):
    """Repeated products of two matrices whose patterns stay."""

    def __init__(self, A: Matrix, B: Matrix, **options: Any) -> None:
        """Analyses the patterns of A * B."""
        self._analyse(_core.spgemm_plan, [A, B], lambda: (A.shape[0], B.shape[1]), options)

    def multiply(self, A: Matrix, B: Matrix, out: Matrix = None) -> Matrix:
        """A * B, as a new matrix or in an earlier result."""
        return self._write([A, B], out)


class GalerkinPlan(_Product):
    """Multigrid's R * A * P, in which R is P's conjugate transpose unless it is given."""

    def __init__(self, A: Matrix, P: Matrix, *, R: Matrix = None, **options: Any) -> None:
        """Analyses the patterns."""
        self._analyse(
            _core.galerkin_plan if R is None else _core.restricted_galerkin_plan,
            [A, P] if R is None else [R, A, P],
            lambda: (P.shape[1] if R is None else R.shape[0], P.shape[1]),
            options,
        )

    def multiply(self, A: Matrix, P: Matrix, out: Matrix = None, *, R: Matrix = None) -> Matrix:
        """The coarse matrix, as a new one or in an earlier result. Give R if the plan had one."""
        return self._write([A, P] if R is None else [R, A, P], out)


class TransposePlan(_Builder):
    """Repeated transposes of one pattern, which are conjugated with `conjugate=True`."""

    def __init__(self, A: Matrix, **options: Any) -> None:
        """Analyses A's pattern."""
        self._analyse(_core.transpose_plan, [A], lambda: (A.shape[1], A.shape[0]), options)

    def transpose(self, A: Matrix, out: Matrix = None) -> Matrix:
        """A's transpose in CSR, as a new matrix or in an earlier result."""
        return self._write([A], out)


class AddPlan(_Builder):
    """Repeated sums of two matrices whose patterns stay."""

    def __init__(self, A: Matrix, B: Matrix, **options: Any) -> None:
        """Finds the union of the patterns."""
        self._analyse(_core.add_plan, [A, B], lambda: (A.shape[0], A.shape[1]), options)

    def add(
        self, alpha: complex, A: Matrix, beta: complex, B: Matrix, out: Matrix = None
    ) -> Matrix:
        """alpha * A + beta * B, as a new matrix or in an earlier result."""
        return self._write([A, B], out, alpha, beta)


class AssemblyPlan(_Builder):
    """A matrix from triplets in any order. Repeats add up, and a negative index is skipped."""

    def __init__(self, shape: tuple[int, int], i: Array, j: Array, **options: Any) -> None:
        """Sorts the rows i and the columns j, whose type the result's indices get."""
        library = self._library_of(i)
        rows, cols = shape
        stream = self._adopt(library, i, (rows, cols))
        indices = library.export(i), self._library_of(j).export(j)
        self._plan = _core.assembly_plan(stream, rows, cols, *indices, options)

    def assemble(self, values: Array, out: Matrix = None) -> Matrix:
        """The matrix of a value for each triplet, as a new one or in an earlier result."""
        library = self._library_of(values)
        stream = library.stream(values)
        if out is not None:
            self._plan.assemble(stream, exported(out), False, library.export(values))
            return out
        if type(library) is not type(self._library):
            raise TypeError(f"the values are a {type(values).__name__}, but the indices were not")
        parts, result = _empty(library, (self._marker, self._marker, values), self.shape, self.nnz)
        self._plan.assemble(stream, result, True, library.export(values))
        return library.matrix(None, self.shape, *parts)

    @staticmethod
    def _library_of(x: Array) -> NumPy:
        library = library_of(x.__class__)
        if library is None:
            raise TypeError(f"a {type(x).__name__} is no array of NumPy, CuPy or PyTorch")
        return library


def _multiply(operands: list[Matrix], options: dict[str, Any]) -> Matrix:
    given = list(map(exported, operands))
    A, B = operands[:2]
    library = matrix_library(A)
    like = library.parts(A)
    shape = (A.shape[0], B.shape[1])
    parts: list[Array] = []

    def allocate(entries: int) -> _Exported:
        parts[:], result = _empty(library, like, shape, entries)
        return result

    _core.spgemm(library.stream(like[0]), given, allocate, options)
    return library.matrix(A, shape, *parts)


def spgemm(A: Matrix, B: Matrix, **options: Any) -> Matrix:
    """A * B as a new matrix of A's kind, with sorted rows. Entries that cancel stay."""
    return _multiply([A, B], options)


def masked_spgemm(A: Matrix, B: Matrix, mask: Matrix, **options: Any) -> Matrix:
    """Those entries of A * B, over the option `semiring`, that the mask's pattern has."""
    return _multiply([A, B, mask], options)
