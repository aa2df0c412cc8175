"""Sparse kernels on the arrays of SciPy, CuPy and PyTorch, with no copy.

Sparse convolution is in `quintet.torch`.
"""

from ._builders import (
    AddPlan,
    AssemblyPlan,
    GalerkinPlan,
    SpgemmPlan,
    TransposePlan,
    masked_spgemm,
    spgemm,
)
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
from ._plans import BfsPlan, GaussSeidelPlan, IluPlan, SpmspvPlan, SpmvPlan, SptrsvPlan

__all__ = [
    "AddPlan",
    "AliasError",
    "ArgumentError",
    "AssemblyPlan",
    "BfsPlan",
    "DeviceError",
    "Error",
    "GalerkinPlan",
    "GaussSeidelPlan",
    "IluPlan",
    "OutOfMemoryError",
    "OverflowError",
    "ShapeError",
    "SingularError",
    "SpgemmPlan",
    "SpmspvPlan",
    "SpmvPlan",
    "SptrsvPlan",
    "StateError",
    "StructureError",
    "TransposePlan",
    "UnsupportedError",
    "__version__",
    "has_gpu",
    "index_types",
    "masked_spgemm",
    "scalar_types",
    "spgemm",
]
