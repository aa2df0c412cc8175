"""Pooling, in which empty voxels do not count."""

from typing import Any

import torch
from torch.autograd.function import once_differentiable

from .. import _core
from .modules import ConvAlgo, SparseModule
from .sites import PerAxis, Step, stream_of, to_dlpack
from .tensor import SparseConvTensor
from .window import Window, for_kernels


class _Pool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, step: Step, is_mean: bool, x: torch.Tensor) -> torch.Tensor:
        y = x.new_empty((step.output.voxels.size, x.shape[1]))
        _core.pool(stream_of(x), step.map, is_mean, to_dlpack(x), to_dlpack(y))
        ctx.kernel_map, ctx.is_mean = step.map, is_mean
        # A copy of y, which the next module may change in place.
        ctx.save_for_backward(x, y.clone() if ctx.needs_input_grad[2] else None)
        return y

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: torch.Tensor) -> Any:
        x, y = ctx.saved_tensors
        of_x = x.new_empty(x.shape)
        arrays = map(to_dlpack, (x, y, gradient.contiguous(), of_x))
        _core.pool_backward(stream_of(x), ctx.kernel_map, ctx.is_mean, *arrays)
        return None, None, of_x


class _SparsePool(Window):
    is_mean = False

    def __init__(
        self,
        kernel_size: PerAxis,
        stride: PerAxis | None = None,
        padding: PerAxis = 0,
        dilation: PerAxis = 1,
        indice_key: str | None = None,
        algo: ConvAlgo | None = None,
        *,
        name: str | None = None,
    ) -> None:
        super().__init__(
            kernel_size,
            kernel_size if stride is None else stride,
            padding,
            dilation,
            indice_key,
            name,
        )

    def forward(self, x: SparseConvTensor) -> SparseConvTensor:
        given = x.sorted_features()
        step = self.regular_step(stream_of(given), x)
        rows = _Pool.apply(step, self.is_mean, for_kernels(given))
        return self.result(x, step, rows if rows.is_cuda else rows.to(given.dtype))


class SparseMaxPool3d(_SparsePool):
    """The maximum of the inputs in each window."""


class SparseAvgPool3d(_SparsePool):
    """The mean of the inputs in each window."""

    is_mean = True


class SparseGlobalMaxPool(SparseModule):
    """Each batch's maximum, by batch and channel. An empty batch gets zeros."""

    reduction = "amax"

    def forward(self, x: SparseConvTensor) -> torch.Tensor:
        features = x.features
        batches = x.indices[:, :1].long().expand_as(features)
        zeros = features.new_zeros(x.batch_size, features.shape[1], dtype=torch.float32)
        pooled = zeros.scatter_reduce(
            0, batches, features.float(), self.reduction, include_self=False
        )
        return pooled.to(features.dtype)


class SparseGlobalAvgPool(SparseGlobalMaxPool):
    """Each batch's mean, by batch and channel. An empty batch gets zeros."""

    reduction = "mean"
