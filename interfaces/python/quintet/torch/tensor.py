"""The sparse tensor."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import torch

from .. import _core
from .sites import Sites, Step, per_axis


class SparseConvTensor:
    """Features on the voxels of a grid. Each row of `indices` is a batch and three coordinates.

    The indices are of int32, must differ and lie within `spatial_shape`, and must not change in
    place once a layer has read them.
    """

    def __init__(
        self,
        features: torch.Tensor,
        indices: torch.Tensor,
        spatial_shape: Sequence[int],
        batch_size: int,
        grid: Any = None,
        voxel_num: Any = None,
        indice_dict: dict[str, Step] | None = None,
        benchmark: bool = False,
    ) -> None:
        if indices.dtype != torch.int32:
            raise TypeError(f"the indices are of {indices.dtype}, but must be of torch.int32")
        if features.dim() != 2 or indices.dim() != 2 or indices.shape[1] != 4:
            raise _core.ShapeError(
                f"features of {tuple(features.shape)} and indices of {tuple(indices.shape)} "
                "must each have a row for a voxel, and the indices 4 columns"
            )
        self.sites = Sites.given(indices, per_axis(spatial_shape))
        self.batch_size = batch_size
        self.grid = grid
        self.voxel_num = voxel_num
        self.indice_dict = {} if indice_dict is None else indice_dict
        self.benchmark = benchmark
        # A layer leaves its rows sorted until somebody reads them.
        self._rows = features
        self._are_rows_sorted = False

    @property
    def features(self) -> torch.Tensor:
        """A row for each of `indices`."""
        if self._are_rows_sorted and not self.sites.is_sorted:
            # With a gradient, even if this first reader wants none.
            with torch.inference_mode(self._rows.is_inference()), torch.enable_grad():
                self._rows = self.sites.from_sorted(self._rows)
            self._are_rows_sorted = False
        return self._rows

    @features.setter
    def features(self, features: torch.Tensor) -> None:
        self._rows, self._are_rows_sorted = features, False

    @property
    def indices(self) -> torch.Tensor:
        return self.sites.indices

    @indices.setter
    def indices(self, indices: torch.Tensor) -> None:
        self.features = self.features
        self.sites = Sites.given(indices, self.sites.shape)

    @property
    def spatial_shape(self) -> list[int]:
        return list(self.sites.shape)

    @spatial_shape.setter
    def spatial_shape(self, shape: Sequence[int]) -> None:
        self.features = self.features
        self.sites = Sites.given(self.indices, per_axis(shape))

    @property
    def spatial_size(self) -> int:
        return math.prod(self.sites.shape)

    def sorted_features(self) -> torch.Tensor:
        """The rows in the kernels' order."""
        if self._are_rows_sorted:
            return self._rows
        if len(self._rows) != self.sites.voxels.size:
            raise _core.ShapeError(
                f"there are {len(self._rows)} rows of features for {self.sites.voxels.size} voxels"
            )
        return self.sites.to_sorted(self._rows)

    def with_rows(self, rows: torch.Tensor, sites: Sites, are_sorted: bool) -> "SparseConvTensor":
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__, sites=sites, _rows=rows, _are_rows_sorted=are_sorted)
        return other

    def map_rows(self, row_wise: torch.nn.Module) -> "SparseConvTensor":
        """Applies a module for which the order of the rows does not matter."""
        return self.with_rows(row_wise(self._rows), self.sites, self._are_rows_sorted)

    def is_empty(self) -> bool:
        return len(self._rows) == 0

    def replace_feature(self, feature: torch.Tensor) -> "SparseConvTensor":
        """A tensor with other features on the same voxels."""
        return self.with_rows(feature, self.sites, False)

    def shadow_copy(self) -> "SparseConvTensor":
        return copy.copy(self)

    def find_indice_pair(self, key: str | None) -> Step | None:
        return None if key is None else self.indice_dict.get(key)

    def dense(self, channels_first: bool = True) -> torch.Tensor:
        """By batch, channel and the three axes, or with the channel last."""
        features = self.features
        shape = [self.batch_size, *self.sites.shape]
        shape.insert(1 if channels_first else 4, features.shape[1])
        dense = features.new_zeros(shape)
        by_voxel = dense.movedim(1, 4) if channels_first else dense
        by_voxel[self.indices.long().unbind(1)] = features
        return dense

    @classmethod
    def from_dense(cls, x: torch.Tensor) -> "SparseConvTensor":
        """The voxels of a tensor with its channels last where any channel is not zero."""
        is_kept = x.ne(0).any(-1)
        return cls(x[is_kept], is_kept.nonzero().int(), x.shape[1:-1], x.shape[0])

    def __add__(self, other: "SparseConvTensor | torch.Tensor") -> "SparseConvTensor":
        added = other.features if isinstance(other, SparseConvTensor) else other
        return self.replace_feature(self.features + added)

    __radd__ = __add__

    def __repr__(self) -> str:
        return f"SparseConvTensor[shape={self._rows.shape}]"
