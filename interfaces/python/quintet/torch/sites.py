"""The voxels of a tensor, sorted as the kernels need them, and the maps that start from them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import torch

from .. import _core
from .._arrays import Torch

Axes: TypeAlias = tuple[int, ...]
PerAxis: TypeAlias = int | Sequence[int]

ONES = (1, 1, 1)
_TORCH = Torch()
stream_of = _TORCH.stream
to_dlpack = _TORCH.to_dlpack


def per_axis(sizes: Any) -> Axes:
    axes = tuple(map(int, sizes)) if hasattr(sizes, "__len__") else (int(sizes),) * 3
    if len(axes) != 3:
        raise _core.ShapeError(f"{sizes} must be one number, or one for each of 3 axes")
    return axes


class _Permute(torch.autograd.Function):
    """Its gradient is a gather too, where index_select's would add atomically."""

    @staticmethod
    def forward(ctx: Any, rows: torch.Tensor, order: torch.Tensor, inverse: torch.Tensor) -> Any:
        ctx.inverse = inverse
        return rows.index_select(0, order)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> Any:
        return gradients[0].index_select(0, ctx.inverse), None, None


def _permuted(rows: torch.Tensor, order: torch.Tensor, inverse: torch.Tensor) -> torch.Tensor:
    if rows.requires_grad and torch.is_grad_enabled():
        result: torch.Tensor = _Permute.apply(rows, order, inverse)
        return result
    return rows.index_select(0, order)


class Sites:
    """What tensors with the same indices share."""

    def __init__(self, shape: Axes, device: torch.device) -> None:
        self.shape = shape
        self.device = device
        self.is_sorted = True
        self._maps: dict[tuple[Axes, Axes], _core.Map] = {}

    @classmethod
    def given(cls, indices: torch.Tensor, shape: Axes) -> "Sites":
        """The caller's, in the caller's order."""
        sites = cls(shape, indices.device)
        sites.indices = indices
        sites.is_sorted = len(indices) == 0
        return sites

    @classmethod
    def generated(cls, voxels: _core.Voxels, device: torch.device) -> "Sites":
        sites = cls(tuple(voxels.grid), device)
        sites.voxels = voxels
        return sites

    @cached_property
    def voxels(self) -> _core.Voxels:
        voxels = self._sorted(self.indices, ONES)
        if voxels.size != len(self.indices):
            raise _core.StructureError(
                f"the {len(self.indices)} indices name only {voxels.size} different voxels"
            )
        return voxels

    @cached_property
    def indices(self) -> torch.Tensor:
        if self.voxels.size == 0:
            return torch.empty(0, 4, dtype=torch.int32, device=self.device)
        indices: torch.Tensor = self.voxels.rows(self.device.index or 0).clone()
        for axis, stride in enumerate(self.voxels.stride):
            indices[:, 1 + axis] //= stride
        return indices

    @cached_property
    def _orders(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The sorted row of each of the caller's, and the reverse."""
        with torch.inference_mode(False):
            rows = self.voxels.row_of_point(self.device.index or 0).long()
            numbers = torch.arange(len(rows), device=self.device)
            return rows, torch.empty_like(rows).scatter_(0, rows, numbers)

    def to_sorted(self, rows: torch.Tensor) -> torch.Tensor:
        return rows if self.is_sorted else _permuted(rows, *self._orders[::-1])

    def from_sorted(self, rows: torch.Tensor) -> torch.Tensor:
        return rows if self.is_sorted else _permuted(rows, *self._orders)

    def submanifold_map(self, stream: int, kernel_size: Axes, dilation: Axes) -> _core.Map:
        key = (kernel_size, dilation)
        if key not in self._maps:
            self._maps[key] = (
                self.voxels.identity()
                if kernel_size == ONES
                else _core.build_map(
                    stream, self.voxels, kernel_size, ONES, dilation, None, False, False
                )
            )
        return self._maps[key]

    def with_room_for(self, stride: Axes) -> _core.Voxels:
        """The same voxels, in a unit so fine that a transposed layer can divide their stride."""
        if all(own % step == 0 for own, step in zip(self.voxels.stride, stride, strict=True)):
            return self.voxels
        return self._sorted(self.indices * self.indices.new_tensor((1, *stride)), stride)

    def _sorted(self, indices: torch.Tensor, stride: Axes) -> _core.Voxels:
        return _core.sort_voxels(stream_of(indices), to_dlpack(indices), self.shape, stride)


class Step(NamedTuple):
    """A map, with the sites at its two ends."""

    map: _core.Map
    input: Sites
    output: Sites
    kernel_size: Axes
