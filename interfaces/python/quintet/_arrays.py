"""What differs between the libraries of arrays: streams, allocation and sparse matrices."""

import importlib
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias

Array: TypeAlias = Any
"""A NumPy, CuPy or PyTorch array, or any other with DLPack."""
Matrix: TypeAlias = Any
"""A SciPy, CuPy or PyTorch matrix in CSR format."""


class NumPy:
    """The arrays of NumPy and the matrices of SciPy. Other libraries override what differs."""

    dense = "numpy"
    sparse = "scipy.sparse"
    csr = "csr_array"

    def __init__(self) -> None:
        self.module: Any = importlib.import_module(self.dense)

    def stream(self, x: Array) -> int:
        return 0

    def export(self, x: Array) -> Any:
        """What the compiled module takes for x."""
        return x

    def empty(self, like: Array, shape: Sequence[int]) -> Array:
        # A block of vectors keeps its layout.
        order = "F" if len(shape) > 1 and like.flags.f_contiguous else "C"
        return self.module.empty(shape, like.dtype, order)

    def vector(self, like: Array, elements: Any) -> Array:
        """Whole numbers, of the type and on the device of `like`."""
        given = self.module.asarray(elements).reshape(-1)
        converted = given.astype(like.dtype)
        if (converted != given).any():
            raise TypeError(f"the indices must be whole numbers that fit {like.dtype}")
        return converted

    def parts(self, matrix: Matrix) -> tuple[Array, Array, Array]:
        if getattr(matrix, "format", None) != "csr" or len(matrix.shape) != 2:
            raise TypeError(f"a {type(matrix).__name__} is no CSR matrix: convert it with tocsr()")
        return matrix.indptr, matrix.indices, matrix.data

    def matrix(self, like: Matrix, shape: tuple[int, int], *parts: Array) -> Matrix:
        """Of the type of `like`, or with None of the library's usual one."""
        make = (
            getattr(importlib.import_module(self.sparse), self.csr) if like is None else type(like)
        )
        return make(parts[::-1], shape=shape)

    def operator(self) -> type | None:
        """The base class that this library's iterative solvers take."""
        base: type = importlib.import_module(f"{self.sparse}.linalg").LinearOperator
        return base


class CuPy(NumPy):
    dense = "cupy"
    sparse = "cupyx.scipy.sparse"
    csr = "csr_matrix"

    def stream(self, x: Array) -> int:
        handle: int = self.module.cuda.get_current_stream().ptr
        return handle

    def export(self, x: Array) -> Any:
        return x.__dlpack__(stream=-1)  # which orders nothing, as the stream is CuPy's own


class Torch(NumPy):
    dense = "torch"

    def __init__(self) -> None:
        super().__init__()
        self.to_dlpack = self.module.utils.dlpack.to_dlpack

    def stream(self, x: Array) -> int:
        # torch.cuda.current_stream takes longer than a small kernel.
        device = x.get_device()
        return 0 if device < 0 else int(self.module._C._cuda_getCurrentRawStream(device))

    def export(self, x: Array) -> Any:
        if x.requires_grad and self.module.is_grad_enabled():
            raise TypeError("the plans record no gradients: detach() the tensor")
        if x.is_conj() or x.is_neg():
            raise TypeError("the tensor is a lazy view: call resolve_conj() and resolve_neg()")
        return self.to_dlpack(x)

    def empty(self, like: Array, shape: Sequence[int]) -> Array:
        return like.new_empty(shape)

    def vector(self, like: Array, elements: Any) -> Array:
        given = self.module.as_tensor(elements, device=like.device).reshape(-1)
        converted = given.to(like.dtype).contiguous()
        if (converted != given).any():
            raise TypeError(f"the indices must be whole numbers that fit {like.dtype}")
        return converted

    def parts(self, matrix: Matrix) -> tuple[Array, Array, Array]:
        if matrix.layout != self.module.sparse_csr or matrix.dim() != 2:
            raise TypeError("the tensor is no CSR matrix: convert it with to_sparse_csr()")
        return matrix.crow_indices(), matrix.col_indices(), matrix.values()

    def matrix(self, like: Matrix, shape: tuple[int, int], *parts: Array) -> Matrix:
        return self.module.sparse_csr_tensor(*parts, size=shape, check_invariants=False)

    def operator(self) -> None:
        return None


@cache
def library_of(kind: type) -> NumPy | None:
    """The library that a type of array or matrix derives from, if it is one of the three."""
    libraries = {"numpy": NumPy, "scipy": NumPy, "cupy": CuPy, "cupyx": CuPy, "torch": Torch}
    for base in kind.__mro__:
        if library := libraries.get(base.__module__.partition(".")[0]):
            return library()
    return None


def matrix_library(matrix: Matrix) -> NumPy:
    """The library of a matrix, which must be one of the three."""
    library = library_of(matrix.__class__)
    if library is None:
        raise TypeError(f"a {type(matrix).__name__} is no CSR matrix of SciPy, CuPy or PyTorch")
    return library


def exported(matrix: Matrix) -> tuple[int, Any, Any, Any]:
    """What the compiled module takes for a matrix."""
    library = matrix_library(matrix)
    offsets, columns, values = map(library.export, library.parts(matrix))
    return matrix.shape[1], offsets, columns, values


def adopted(x: Array) -> Array:
    """Any DLPack array as one of NumPy or CuPy, on the same memory."""
    if not hasattr(x, "__dlpack__"):
        raise TypeError(f"a {type(x).__name__} is no array")
    is_on_host = x.__dlpack_device__()[0] == 1
    return importlib.import_module("numpy" if is_on_host else "cupy").from_dlpack(x)


def like(model: Array, result: Array) -> Array:
    """The result as the model's kind of array, if that names its library."""
    namespace = getattr(model, "__array_namespace__", None)
    return namespace().from_dlpack(result) if namespace else result
