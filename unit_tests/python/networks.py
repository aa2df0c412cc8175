"""Networks as they are written for spconv, built from whichever module is given."""

import torch
from torch import nn


def second(sp):
    """SECOND's backbone, up to its bird's-eye view."""

    def block(layer):
        return sp.SparseSequential(layer, nn.BatchNorm1d(layer.out_channels, 1e-3), nn.ReLU())

    layers = [block(sp.SubMConv3d(4, 16, 3, padding=1, bias=False, indice_key="subm1"))]
    for level, (narrow, wide, padding) in enumerate(
        [(16, 32, 1), (32, 64, 1), (64, 64, (0, 1, 1))], 2
    ):
        layers.append(
            block(
                sp.SparseConv3d(narrow, wide, 3, 2, padding, bias=False, indice_key=f"down{level}")
            )
        )
        layers.append(block(sp.SubMConv3d(wide, wide, 3, bias=False, indice_key=f"subm{level}")))
    layers.append(block(sp.SparseConv3d(64, 128, (3, 1, 1), (2, 1, 1), bias=False)))
    return sp.SparseSequential(*layers, sp.ToDense())


def unet(sp):
    class UNet(sp.SparseModule):
        def __init__(self):
            super().__init__()
            self.stem = sp.SubMConv3d(4, 8, 3, dilation=(1, 2, 1), indice_key="top")
            self.down = sp.SparseSequential(
                sp.SparseConv3d(8, 24, 2, 2, indice_key="a"),
                nn.ReLU(inplace=True),
                sp.SparseMaxPool3d(3, 2, 1, indice_key="b"),
                sp.SubMConv3d(24, 20, (1, 3, 3), indice_key="bottom"),
                nn.Tanh(),
                sp.SparseInverseConv3d(20, 16, 3, "b"),
                sp.SparseInverseConv3d(16, 8, 2, "a"),
            )
            self.mix = sp.SubMConv3d(16, 5, 1)

        def forward(self, x):
            x = self.stem(x)
            x = x.replace_feature(x.features.relu())
            return self.mix(sp.JoinTable()([x, self.down(x) + x])).features

    return UNet()


def generator(sp):
    """It goes finer than its input."""
    return sp.SparseSequential(
        sp.SparseConv3d(4, 6, 1, (1, 2, 2)),
        sp.SparseConvTranspose3d(6, 7, 3, 2, 1),
        sp.SparseConvTranspose3d(7, 3, (1, 2, 2), (1, 2, 2)),
        sp.ToDense(),
    )


def random_voxels(seed, shape, count, batches=2):
    """Features, and indices in no order."""
    seeded = torch.Generator().manual_seed(seed)
    cells = torch.randperm(batches * torch.Size(shape).numel(), generator=seeded)[:count]
    indices = torch.stack(torch.unravel_index(cells, (batches, *shape)), 1).int()
    return torch.randn(count, 4, generator=seeded), indices
