"""Times Quintet from Python, and prints a line of JSON for each time, in microseconds.

from_python.py calls | cg | network MODULE SCAN.bin COLUMNS [SCAN.bin COLUMNS ...]
   | host MODULE SCAN.bin COLUMNS, which is on the CPU
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.dlpack import from_dlpack


def wait() -> None:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()


def report(name: str, call: Callable[[], object], batch: int = 1, repeats: int = 15) -> None:
    """The median over batches of calls, each of which is waited for, after one to warm up."""
    seconds = []
    for _ in range(repeats + 1):
        wait()
        start = time.perf_counter()
        for _ in range(batch):
            call()
        wait()
        seconds.append((time.perf_counter() - start) / batch)
    print(json.dumps({name: round(1e6 * statistics.median(seconds[1:]), 2)}), flush=True)


def laplacian(side: int, axes: int) -> Any:
    import cupyx.scipy.sparse as sparse

    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side), "csr")
    A = line
    for _ in range(axes - 1):
        A = sparse.kron(A, sparse.identity(side), "csr") + sparse.kron(
            sparse.identity(A.shape[0]), line, "csr"
        )
    return A


def time_calls() -> None:
    """On the pattern of grid2d5:64, whose product is all overhead."""
    import cupy

    import quintet

    A = laplacian(64, 2)
    plan = quintet.SpmvPlan(A)
    x, y = cupy.ones(A.shape[0]), cupy.ones(A.shape[0])
    u, v = from_dlpack(x), from_dlpack(y)
    report("call/cupy/apply", lambda: plan.apply(x, y), 2000)
    report("call/torch/apply", lambda: plan.apply(u, v), 2000)
    report("call/cupy/matmul", lambda: plan @ x, 2000)
    report("call/torch/matmul", lambda: plan @ u, 2000)
    report("call/cupy/own", lambda: A @ x, 200)


def time_cg(side: int) -> None:
    """To CuPy's default tolerance. Quintet's plans are built within the time."""
    import cupy
    from cupyx.scipy.sparse.linalg import cg

    import quintet

    A = laplacian(side, 3)
    b = cupy.random.default_rng(0).random(A.shape[0])

    def solve(is_planned: bool, is_preconditioned: bool, steps: list[Any] | None = None) -> Any:
        operator = quintet.SpmvPlan(A) if is_planned else A
        M = quintet.IluPlan(A) if is_preconditioned else None
        return cg(operator, b, M=M, callback=None if steps is None else steps.append)[0]

    for name, *how in [("cupy", False, False), ("quintet", True, False), ("ilu", True, True)]:
        steps: list[Any] = []
        if cupy.linalg.norm(A @ solve(how[0], how[1], steps) - b) > 2e-5 * cupy.linalg.norm(b):
            sys.exit(f"{name} has not converged")
        report(f"cg/{side}/{name}/{len(steps)}_steps", partial(solve, how[0], how[1]), repeats=3)


def minkunet(sp: Any) -> nn.Module:
    """That of examples/networks/minkunet.hpp."""

    def normed(layer: Any, *after: nn.Module) -> Any:
        return sp.SparseSequential(layer, nn.BatchNorm1d(layer.out_channels), *after)

    def cube(narrow: int, wide: int, level: int, *after: nn.Module) -> Any:
        return normed(
            sp.SubMConv3d(narrow, wide, 3, bias=False, indice_key=f"cube{level}"), *after
        )

    class Block(sp.SparseModule):  # type: ignore[misc]
        def __init__(self, narrow: int, wide: int, level: int) -> None:
            super().__init__()
            self.main = sp.SparseSequential(
                cube(narrow, wide, level, nn.ReLU(True)), cube(wide, wide, level)
            )
            self.shortcut = (
                sp.SparseSequential()
                if narrow == wide
                else normed(sp.SubMConv3d(narrow, wide, 1, bias=False))
            )

        def forward(self, x: Any) -> Any:
            return x.replace_feature((self.main(x).features + self.shortcut(x).features).relu_())

    def blocks(narrow: int, wide: int, level: int) -> Any:
        return sp.SparseSequential(Block(narrow, wide, level), Block(wide, wide, level))

    class Network(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            down, up = (32, 32, 64, 128, 256), (96, 96, 128, 256, 256)
            self.stem = sp.SparseSequential(
                cube(3, 32, 0, nn.ReLU(True)), cube(32, 32, 0, nn.ReLU(True))
            )
            self.down, self.up, self.after = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
            for i in range(4):
                halve = sp.SparseConv3d(down[i], down[i], 2, 2, bias=False, indice_key=f"down{i}")
                self.down.append(
                    sp.SparseSequential(
                        normed(halve, nn.ReLU(True)), blocks(down[i], down[i + 1], i + 1)
                    )
                )
                back = sp.SparseInverseConv3d(up[i + 1], up[i], 2, f"down{i}", bias=False)
                self.up.append(normed(back, nn.ReLU(True)))
                self.after.append(blocks(up[i] + down[i], up[i], i))
            self.classifier = nn.Linear(up[0], 19)

        def forward(self, x: Any) -> Any:
            levels = [self.stem(x)]
            for stage in self.down:
                levels.append(stage(levels[-1]))
            x = levels.pop()
            for i in reversed(range(4)):
                x = self.up[i](x)
                x = self.after[i](
                    x.replace_feature(torch.cat((x.features, levels[i].features), 1))
                )
            return self.classifier(x.features)

    return Network()


def voxels_of(
    path: str, columns: int, device: str = "cuda"
) -> tuple[torch.Tensor, torch.Tensor, list[int]]:
    """Of 5 cm, in the order of their first points, each with that point's position as features."""
    points = np.fromfile(path, np.float32).reshape(-1, columns)[:, :3]
    cells = np.floor(points / 0.05).astype(np.int32)
    cells -= cells.min(0) // 16 * 16
    first = np.sort(np.unique(cells, axis=0, return_index=True)[1])
    indices = torch.tensor(np.pad(cells[first], ((0, 0), (1, 0))), device=device)
    return (
        torch.tensor(points[first] / 50, device=device),
        indices,
        (cells.max(0) // 16 * 16 + 16).tolist(),
    )


def time_network(sp: Any, path: str, columns: int) -> None:
    """In float16. Every pass of the network builds its maps, and a layer alone has its map."""
    features, indices, shape = voxels_of(path, columns)
    name = f"{sp.__name__}/{len(indices)}_voxels"
    for width in (32, 64, 128):
        layer = sp.SubMConv3d(width, width, 3, bias=False, indice_key="cube").cuda().half()
        rows = torch.randn(len(indices), width, device="cuda").half()
        order = torch.tensor(np.lexsort(indices.cpu().numpy().T[::-1]), device="cuda")
        x = layer(sp.SparseConvTensor(rows, indices[order], shape, 1))
        with torch.no_grad():
            report(f"layer/{name}/{width}", partial(layer, x), 50)
        wanted = (x.features, layer.weight)
        y = layer(x).features
        report(
            f"layer_backward/{name}/{width}",
            partial(torch.autograd.grad, y, wanted, y, True),
            50,
        )

    torch.manual_seed(0)
    network = minkunet(sp).cuda()
    for parameter in network.parameters():  # the same for every module
        if parameter.dim() > 1:
            seeded = torch.Generator("cuda").manual_seed(parameter.numel())
            parameter.data.normal_(0, parameter[0].numel() ** -0.5, generator=seeded)
    labels = torch.randint(19, (len(indices),), device="cuda")
    optimiser = torch.optim.SGD(network.parameters(), 1e-3)

    def train() -> torch.Tensor:
        optimiser.zero_grad()
        with torch.autocast("cuda"):
            scores = network(sp.SparseConvTensor(features, indices, shape, 1))
            loss = nn.functional.cross_entropy(scores, labels)
        (1024 * loss).backward()
        torch._foreach_div_([p.grad for p in network.parameters() if p.grad is not None], 1024)
        optimiser.step()
        return loss

    report(f"training/{name}", train)
    print(json.dumps({f"loss/{name}": train().item()}))
    network.eval().half()
    halves = features.half()
    with torch.no_grad():
        report(
            f"inference/{name}", lambda: network(sp.SparseConvTensor(halves, indices, shape, 1))
        )


def time_on_host(sp: Any, path: str, columns: int) -> None:
    """In float32: a layer that has its map, and the network with all of its maps."""
    features, indices, shape = voxels_of(path, columns, "cpu")
    name = f"{sp.__name__}/{len(indices)}_voxels"
    with torch.no_grad():
        for width in (32, 64, 128):
            layer = sp.SubMConv3d(width, width, 3, bias=False, indice_key="cube")
            x = layer(sp.SparseConvTensor(torch.randn(len(indices), width), indices, shape, 1))
            report(f"host_layer/{name}/{width}", partial(layer, x), repeats=5)
        network = minkunet(sp).eval()
        report(
            f"host_inference/{name}",
            lambda: network(sp.SparseConvTensor(features, indices, shape, 1)),
            repeats=3,
        )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["calls"]:
            time_calls()
        case ["cg"]:
            time_cg(100)
            time_cg(200)
        case ["network", module, *scans]:
            for scan, count in zip(scans[::2], scans[1::2], strict=True):
                time_network(importlib.import_module(module), scan, int(count))
        case ["host", module, scan, count]:
            time_on_host(importlib.import_module(module), scan, int(count))
        case _:
            sys.exit(__doc__)
