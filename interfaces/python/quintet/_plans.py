"""The plans that hold a matrix. Their keywords are the C++ options, with names as strings."""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, Literal, TypeAlias

from . import _core
from ._arrays import Array, Matrix, adopted, exported, library_of, like, matrix_library

Op: TypeAlias = Literal["none", "transpose", "conjugate_transpose"]
Sweep: TypeAlias = Literal["forward", "backward", "symmetric"]


class _Codes(dict[str, int]):
    def __missing__(self, name: str) -> int:
        raise _core.ArgumentError(f"{name!r} is none of {', '.join(self)}")


_OPS = _Codes(none=0, transpose=1, conjugate_transpose=2)
_SWEEPS = _Codes(forward=0, backward=1, symmetric=2)


class _Plan:
    _make: ClassVar[Callable[..., _core.Plan]]

    def __init__(self, A: Matrix, **options: Any) -> None:
        """Analyses a CSR matrix, whose arrays the plan shares and keeps alive."""
        self._library = matrix_library(A)
        self._parts = self._library.parts(A)
        self._refused: list[object] = []
        self._plan = type(self)._make(self._stream(), exported(A), options)
        self.shape: tuple[int, int] = (A.shape[0], A.shape[1])
        self.dtype = A.dtype

    def check(self) -> None:
        """Waits, compares the whole matrix with the plan's checksums, and raises any error."""
        self._plan.check(self._stream())

    def report(self) -> str:
        """What the plan chose, and why."""
        return self._plan.report()

    def _stream(self) -> int:
        return self._library.stream(self._parts[0])


class _PlanOfValues(_Plan):
    def update_values(self, A: Matrix) -> None:
        """Takes new values in the same pattern. Call it after any change to them in place."""
        library = matrix_library(A)
        parts = library.parts(A)
        # After a failure, the plan may hold the arrays of either matrix.
        self._refused.append(parts)
        self._plan.update_values(library.stream(parts[0]), exported(A))
        self._library, self._parts, self._refused = library, parts, []


class _Operator(_PlanOfValues):
    """With a matrix of SciPy or CuPy, it derives from that library's LinearOperator too."""

    def __new__(cls, A: Matrix, **options: Any) -> Any:
        base = matrix_library(A).operator()
        plan: type = cls
        return object.__new__(_with_base(plan, base) if base else cls)

    def __init__(self, A: Matrix, **options: Any) -> None:
        """Analyses a CSR matrix, whose arrays the plan shares and keeps alive."""
        _Plan.__init__(self, A, **options)
        base: Any = self._library.operator()
        if base:
            base.__init__(self, dtype=self.dtype, shape=self.shape)

    def _run(self, x: Array, out: Array, form: int, rows: int, omega: float = 1) -> Array:
        library = library_of(x.__class__)
        if library is None:
            target = None if out is None else adopted(out)
            result = self._run(adopted(x), target, form, rows, omega)
            return like(x, result) if out is None else out
        if out is None:
            out = library.empty(x, (rows, *x.shape[1:]))
        elif library_of(out.__class__).__class__ is not library.__class__:
            raise TypeError(f"out is a {type(out).__name__}, but the input a {type(x).__name__}")
        self._plan.run(library.stream(x), library.export(x), library.export(out), form, omega)
        return out

    def matvec(self, x: Array) -> Array:
        """The operator times a vector, or times a block of them in columns."""
        return self._run(x, None, 0, self.shape[0])

    matmat = _matvec = _matmat = matvec

    def __matmul__(self, x: Any) -> Any:
        if hasattr(x, "__dlpack__") or not hasattr(self, "dot"):
            return self.matvec(x)
        return self.dot(x)


class _Transposable(_Operator):
    def rmatvec(self, x: Array) -> Array:
        """The operator's conjugate transpose times a vector, or a block of them."""
        return self._run(x, None, 2, self.shape[1])

    rmatmat = _rmatvec = _rmatmat = rmatvec


@cache
def _with_base(plan: type, base: type) -> type:
    return type(plan.__name__, (plan, base), {"__module__": "quintet", "__doc__": plan.__doc__})


class SpmvPlan(_Transposable):
    """Repeated products with dense vectors: `SpmvPlan(A) @ x`."""

    _make = _core.spmv_plan

    def apply(self, x: Array, out: Array = None, *, op: Op = "none") -> Array:
        """op(A) * x, in `out` or in a new array of x's kind."""
        return self._run(x, out, _OPS[op], self.shape[op != "none"])


class SptrsvPlan(_Transposable):
    """Repeated solves with a triangle of A. As an operator it is that triangle's inverse."""

    _make = _core.sptrsv_plan

    def solve(self, b: Array, out: Array = None, *, op: Op = "none") -> Array:
        """The x of op(T) * x = b, in `out`, which may be b, or in a new array."""
        return self._run(b, out, _OPS[op], self.shape[0])


class IluPlan(_Operator):
    """ILU(0), or IC(0) with `factorization="ic0"`. As an operator it is the preconditioner."""

    _make = _core.ilu_plan

    def apply(self, r: Array, out: Array = None) -> Array:
        """The z of L * U * z = r, in `out`, which may be r, or in a new array."""
        return self._run(r, out, 0, self.shape[0])


class GaussSeidelPlan(_Operator):
    """Sweeps of SOR from zero. As an operator it is symmetric Gauss-Seidel."""

    _make = _core.gauss_seidel_plan

    def apply(
        self, r: Array, out: Array = None, *, sweep: Sweep = "symmetric", omega: float = 1
    ) -> Array:
        """One sweep on A * z = r from z = 0, in `out` or in a new array."""
        return self._run(r, out, _SWEEPS[sweep], self.shape[0], omega)

    def matvec(self, x: Array) -> Array:
        """One symmetric sweep."""
        return self.apply(x)

    matmat = _matvec = _matmat = matvec


class SpmspvPlan(_PlanOfValues):
    """Repeated products with sparse vectors, over the option `semiring`."""

    _make = _core.spmspv_plan

    def apply(self, indices: Array, values: Array, *, op: Op = "none") -> tuple[Array, Array]:
        """The sorted indices and the values of op(A) * x. All are of A's library and types."""
        rows, cols = self.shape if op == "none" else self.shape[::-1]
        found = [self._library.empty(part, (rows,)) for part in self._parts[1:]]
        arrays = map(self._library.export, (indices, values, *found))
        size = self._plan.run_sparse(self._stream(), _OPS[op], cols, *arrays)
        return found[0][:size], found[1][:size]


class BfsPlan(_Plan):
    """Breadth-first searches of the graph with an edge from i to j wherever A[i, j] is stored."""

    _make = _core.bfs_plan

    def run(self, sources: Any) -> Array:
        """Each vertex's distance from the nearest of one or several sources, or -1."""
        return self._search(sources, is_each=False)

    def run_each(self, sources: Any) -> Array:
        """A column of distances for each source."""
        return self._search(sources, is_each=True)

    def _search(self, sources: Any, is_each: bool) -> Array:
        library, columns = self._library, self._parts[1]
        listed = library.vector(columns, sources)
        levels = library.empty(columns, (self.shape[0], len(listed))[: 1 + is_each])
        self._plan.run(
            self._stream(), library.export(listed), library.export(levels), int(is_each), 1
        )
        return levels
