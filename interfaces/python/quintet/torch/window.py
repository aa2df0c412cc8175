"""What convolution and pooling share: the window, and the map that it makes of a tensor."""

import torch

from .. import _core
from .modules import SparseModule
from .sites import ONES, PerAxis, Sites, Step, per_axis
from .tensor import SparseConvTensor


def for_kernels(features: torch.Tensor) -> torch.Tensor:
    """In the type that autocast asks for, or on a host in float32."""
    if not features.is_cuda:
        return features.float() if features.element_size() == 2 else features
    if torch.is_autocast_enabled():
        return features.to(torch.get_autocast_dtype("cuda"))
    return features


class Window(SparseModule):
    def __init__(
        self,
        kernel_size: PerAxis,
        stride: PerAxis,
        padding: PerAxis,
        dilation: PerAxis,
        indice_key: str | None,
        name: str | None,
    ) -> None:
        super().__init__(name)
        self.kernel_size = list(per_axis(kernel_size))
        self.stride = list(per_axis(stride))
        self.padding = list(per_axis(padding))
        self.dilation = list(per_axis(dilation))
        self.indice_key = indice_key

    def extra_repr(self) -> str:
        return f"kernel_size={self.kernel_size}, stride={self.stride}, padding={self.padding}"

    def regular_step(self, stream: int, x: SparseConvTensor, is_transposed: bool = False) -> Step:
        """Its outputs are wherever the window meets an input."""
        voxels = x.sites.with_room_for(tuple(self.stride) if is_transposed else ONES)
        # With a key it may be inverted, and one wait then serves both maps.
        with_transposed = self.indice_key is not None or torch.is_grad_enabled()
        made = _core.build_map(
            stream,
            voxels,
            self.kernel_size,
            self.stride,
            self.dilation,
            self.padding,
            is_transposed,
            with_transposed,
        )
        return Step(
            made, x.sites, Sites.generated(made.output, x.sites.device), tuple(self.kernel_size)
        )

    def result(self, x: SparseConvTensor, step: Step, rows: torch.Tensor) -> SparseConvTensor:
        """The tensor after a regular step, which it records under the key."""
        y = x.with_rows(rows, step.output, True)
        if self.indice_key is not None:
            y.indice_dict = {**x.indice_dict, self.indice_key: step}
        return y
