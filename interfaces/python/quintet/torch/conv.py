"""The convolution layers, with spconv's arguments and weights."""

import math
from typing import Any

import torch
from torch import nn
from torch.autograd.function import once_differentiable

from .. import _core
from .modules import ConvAlgo
from .sites import ONES, PerAxis, Step, stream_of, to_dlpack
from .tensor import SparseConvTensor
from .window import Window, for_kernels


def _exported(tensor: torch.Tensor | None) -> Any:
    return None if tensor is None else to_dlpack(tensor)


def _convolve(
    layer: _core.Layer,
    kernel_map: _core.Map,
    rows: int,
    x: torch.Tensor,
    weight: torch.Tensor,
    bias: torch.Tensor | None,
) -> torch.Tensor:
    y = x.new_empty((rows, weight.shape[0]))
    layer.forward(
        stream_of(x), kernel_map, to_dlpack(weight), _exported(bias), to_dlpack(x), to_dlpack(y)
    )
    return y


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> torch.Tensor:
        ctx.layer, ctx.kernel_map, _, x, weight, _ = arguments
        ctx.save_for_backward(x, weight)
        return _convolve(*arguments)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: torch.Tensor) -> Any:
        x, weight = ctx.saved_tensors
        wants_x, wants_weight, wants_bias = ctx.needs_input_grad[3:]
        wanted = (
            x.new_empty(x.shape) if wants_x else None,
            weight.new_empty(weight.shape) if wants_weight else None,
            x.new_empty(weight.shape[0], dtype=torch.float32) if wants_bias else None,
        )
        arrays = map(_exported, (weight, x, gradient.contiguous(), *wanted))
        ctx.layer.backward(stream_of(x), ctx.kernel_map, *arrays)
        return None, None, None, *wanted


class SparseConvolution(Window):
    """The base of the layers. Its weight is by output channel, three axes and input channel."""

    subm = False
    inverse = False
    transposed = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        stride: PerAxis = 1,
        padding: PerAxis = 0,
        dilation: PerAxis = 1,
        groups: int = 1,
        bias: bool = True,
        indice_key: str | None = None,
        algo: ConvAlgo | None = None,
        fp32_accum: bool | None = None,
        *,
        large_kernel_fast_algo: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, dilation, indice_key, name)
        if groups != 1:
            raise _core.ArgumentError(f"groups is {groups}, but must be 1")
        if self.subm and not all(size % 2 for size in self.kernel_size):
            raise _core.ArgumentError(f"a submanifold kernel must be odd, not {self.kernel_size}")
        self.in_channels = in_channels
        self.out_channels = out_channels
        self.conv1x1 = tuple(self.kernel_size) == ONES and (
            self.subm or tuple(self.stride) == ONES
        )
        if self.conv1x1 and not self.subm and any(self.padding):
            raise _core.ArgumentError("a 1x1x1 layer with no stride takes no padding")
        self.weight = nn.Parameter(torch.empty(out_channels, *self.kernel_size, in_channels))
        self.bias = nn.Parameter(torch.empty(out_channels)) if bias else None
        self.reset_parameters()
        self._layer = _core.Layer(self.conv1x1)

    def reset_parameters(self) -> None:
        """Uniform, as for PyTorch's dense layers."""
        bound = 1 / math.sqrt(self.in_channels * math.prod(self.kernel_size))
        for parameter in (self.weight, self.bias):
            if parameter is not None:
                nn.init.uniform_(parameter, -bound, bound)

    def extra_repr(self) -> str:
        return f"{self.in_channels}, {self.out_channels}, {super().extra_repr()}"

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_layer": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({**state, "_layer": _core.Layer(state["conv1x1"])})

    def forward(self, x: SparseConvTensor) -> SparseConvTensor:
        given = x.sorted_features()
        features = for_kernels(given)
        stream = stream_of(features)
        step = None
        if self.subm or self.conv1x1:
            sites = x.sites
            kernel_map = sites.submanifold_map(
                stream, tuple(self.kernel_size), tuple(self.dilation)
            )
        elif self.inverse:
            inverted = self._step_to_invert(x)
            sites, kernel_map = inverted.input, inverted.map.transposed(stream)
        else:
            step = self.regular_step(stream, x, self.transposed)
            sites, kernel_map = step.output, step.map

        weight: torch.Tensor = self.weight
        if weight.dtype not in (torch.float32, features.dtype):
            weight = weight.float()
        bias = None if self.bias is None else self.bias.float()
        convolve = _Convolve.apply if torch.is_grad_enabled() else _convolve
        rows = convolve(
            self._layer, kernel_map, sites.voxels.size, features, weight.contiguous(), bias
        )
        if not rows.is_cuda:
            rows = rows.to(given.dtype)
        return x.with_rows(rows, sites, True) if step is None else self.result(x, step, rows)

    def _step_to_invert(self, x: SparseConvTensor) -> Step:
        step = x.find_indice_pair(self.indice_key)
        if step is None:
            raise _core.ArgumentError(
                f"no regular layer or pooling before this one has the key {self.indice_key!r}"
            )
        if step.kernel_size != tuple(self.kernel_size):
            raise _core.ShapeError(
                f"the kernel is {self.kernel_size}, "
                f"but that of {self.indice_key!r} is {list(step.kernel_size)}"
            )
        if x.sites is not step.output and not (
            x.sites.voxels.size == step.output.voxels.size
            and torch.equal(x.sites.to_sorted(x.indices), step.output.indices)
        ):
            raise _core.ShapeError(f"the input is not on the voxels that {self.indice_key!r} made")
        return step


class SubMConv3d(SparseConvolution):
    """Its outputs are its inputs' voxels, in the same order. Stride and padding have no effect."""

    subm = True


class SparseConv3d(SparseConvolution):
    """Its outputs are wherever the window meets an input, in sorted order."""


class SparseConvTranspose3d(SparseConvolution):
    """Each input makes a window of outputs, which are in sorted order."""

    transposed = True


class SparseInverseConv3d(SparseConvolution):
    """Returns to the input voxels of the layer with `indice_key`, in the order that they had."""

    inverse = True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        indice_key: str,
        bias: bool = True,
        algo: ConvAlgo | None = None,
        fp32_accum: bool | None = None,
        large_kernel_fast_algo: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(
            in_channels, out_channels, kernel_size, bias=bias, indice_key=indice_key, name=name
        )
