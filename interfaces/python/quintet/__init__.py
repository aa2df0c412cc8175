"""Sparse kernels on the arrays of SciPy, CuPy and PyTorch, with no copy.

Sparse convolution is in `quintet.torch`.
"""

from ._core import (
    AliasError,
    ArgumentError,
    DeviceError,
    Error,
    OutOfMemoryError,
    OverflowError,
    ShapeError,
    SingularError,
    StateError,
    StructureError,
    UnsupportedError,
    has_gpu,
    index_types,
    scalar_types,
)
from ._core import version as __version__
from ._plans import BfsPlan, GaussSeidelPlan, IluPlan, SpmspvPlan, SpmvPlan, SptrsvPlan, spgemm

__all__ = [
    "AliasError",
    "ArgumentError",
    "BfsPlan",
    "DeviceError",
    "Error",
    "GaussSeidelPlan",
    "IluPlan",
    "OutOfMemoryError",
    "OverflowError",
    "ShapeError",
    "SingularError",
    "SpmspvPlan",
    "SpmvPlan",
    "SptrsvPlan",
    "StateError",
    "StructureError",
    "UnsupportedError",
    "__version__",
    "has_gpu",
    "index_types",
    "scalar_types",
    "spgemm",
]
