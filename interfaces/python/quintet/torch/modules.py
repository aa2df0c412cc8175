"""Containers, and the modules that need no map."""

import enum
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import nn

from .. import _core
from .tensor import SparseConvTensor

# These treat all rows alike, and so may be given them sorted.
_ROW_WISE = {
    nn.BatchNorm1d,
    nn.GELU,
    nn.Identity,
    nn.LayerNorm,
    nn.LeakyReLU,
    nn.Linear,
    nn.ReLU,
    nn.SiLU,
}


class ConvAlgo(enum.Enum):
    """Accepted where spconv takes it. Quintet chooses its own kernels."""

    Native = 0
    MaskImplicitGemm = 1
    MaskSplitImplicitGemm = 2


class SparseModule(nn.Module):
    """SparseSequential gives such a module the sparse tensor, and any other its features."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__()
        self.name = name


class SparseSequential(SparseModule):
    """Runs modules in turn. They are given in order, in an OrderedDict, or by keyword."""

    def __init__(self, *modules: Any, **named: nn.Module) -> None:
        super().__init__()
        is_dict = len(modules) == 1 and isinstance(modules[0], OrderedDict)
        for key, module in (
            *(modules[0].items() if is_dict else enumerate(modules)),
            *named.items(),
        ):
            self.add(module, str(key))

    def add(self, module: nn.Module, name: str | None = None) -> "SparseSequential":
        name = str(len(self)) if name is None else name
        if name in self._modules:
            raise KeyError(f"there is a module {name!r} already")
        self.add_module(name, module)
        return self

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._modules.values())

    def __getitem__(self, index: int) -> Any:
        return list(self)[index]

    def forward(self, x: Any) -> Any:
        for module in self:
            if isinstance(module, SparseModule) or not isinstance(x, SparseConvTensor):
                x = module(x)
            elif x.is_empty():
                continue
            elif type(module) in _ROW_WISE and not (
                module._forward_hooks or module._forward_pre_hooks
            ):
                x = x.map_rows(module)
            else:
                x = x.replace_feature(module(x.features))
        return x


class ConcatTable(SparseSequential):
    """Gives one input to each of its modules, and lists their results."""

    def forward(self, x: Any) -> list[Any]:
        return [module(x) for module in self]


def _aligned_features(tensors: Sequence[SparseConvTensor]) -> list[torch.Tensor]:
    first = tensors[0]
    if any(
        x.sites is not first.sites and not torch.equal(x.indices, first.indices) for x in tensors
    ):
        raise _core.ShapeError("the tensors must have the same indices, in the same order")
    return [x.features for x in tensors]


class JoinTable(SparseModule):
    """Joins the channels of a list of tensors."""

    def forward(self, tensors: Sequence[SparseConvTensor]) -> SparseConvTensor:
        return tensors[0].replace_feature(torch.cat(_aligned_features(tensors), 1))


class AddTable(SparseModule):
    """Adds a list of tensors."""

    def forward(self, tensors: Sequence[SparseConvTensor]) -> SparseConvTensor:
        first, *rest = _aligned_features(tensors)
        return tensors[0].replace_feature(sum(rest, first))


class ToDense(SparseModule):
    def forward(self, x: SparseConvTensor) -> torch.Tensor:
        return x.dense()


class Identity(nn.Identity):
    pass


SparseIdentity = Identity


class SparseBatchNorm(nn.BatchNorm1d):
    def forward(self, input: Any) -> Any:
        if isinstance(input, SparseConvTensor):
            return input.replace_feature(super().forward(input.features))
        return super().forward(input)


class SparseReLU(nn.ReLU):
    def forward(self, input: Any) -> Any:
        if isinstance(input, SparseConvTensor):
            return input.replace_feature(super().forward(input.features))
        return super().forward(input)
