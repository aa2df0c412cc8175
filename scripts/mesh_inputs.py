"""Writes the mesh set of quintet_perf: the patterns that the authors of solvers have.

The values are random, and a square matrix has a dominant diagonal. Beside some matrices X.csr are
the prolongator X.P.csr and the restriction X.R.csr of smoothed aggregation. perf/csr_file.hpp
describes the format.
"""

import argparse
import itertools
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu
from scipy.spatial import Delaunay

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = sp.csr_matrix


def save(folder: Path, name: str, matrix: Matrix) -> None:
    """Writes a pattern, with sorted rows and with values."""
    a = sp.csr_matrix(matrix)
    a.sort_indices()
    rows, cols = a.shape
    lengths = np.diff(a.indptr)
    values = np.random.default_rng(0).uniform(-1, 1, a.nnz)
    if rows == cols:
        values /= np.maximum(np.repeat(lengths, lengths), lengths[a.indices])
        values[np.repeat(np.arange(rows, dtype=np.int32), lengths) == a.indices] = 2
    with open(folder / f"{name}.csr", "wb") as out:
        np.array([rows, cols, a.nnz], np.int64).tofile(out)
        a.indptr.astype(np.int32, copy=False).tofile(out)
        a.indices.astype(np.int32, copy=False).tofile(out)
        values.tofile(out)
    print(f"{name}: {rows} x {cols}, {a.nnz} entries", flush=True)


def pattern(rows: Array, columns: Array, shape: tuple[int, int]) -> Matrix:
    return sp.csr_matrix((np.ones(len(rows), bool), (rows, columns)), shape)


def permuted(a: Matrix, order: Array) -> Matrix:
    return a[order][:, order]


def in_rcm_order(a: Matrix) -> Matrix:
    return permuted(a, reverse_cuthill_mckee(a, symmetric_mode=True))


def in_blocks(a: Matrix, size: int) -> Matrix:
    """Replaces each entry by a dense block."""
    blocks = np.ones((a.nnz, size, size), bool)
    shape = (a.shape[0] * size, a.shape[1] * size)
    return sp.bsr_matrix((blocks, a.indices, a.indptr), shape).tocsr()


def delaunay_edges(points: Array, names: Array, is_owned: Array) -> tuple[Array, Array]:
    """The edges that leave the owned points, except those of the slivers on the hull."""
    longest_edge = 2.4
    starts, ends = Delaunay(points).vertex_neighbor_vertices
    origins = np.repeat(np.arange(len(points)), np.diff(starts))
    lengths = np.linalg.norm(points[origins] - points[ends], axis=1)
    kept = is_owned[origins] & (lengths < longest_edge)
    return names[origins[kept]], names[ends[kept]]


def tetrahedral_mesh(pool: Executor, side: int) -> tuple[Matrix, Array]:
    """The graph and points of a mesh that has a point anywhere in each cell of a lattice.

    It is meshed in 16 overlapping subdomains, in parallel.
    """
    overlap = 3
    cells = np.indices((side,) * 3).reshape(3, -1).T
    points = cells + np.random.default_rng(1).random(cells.shape)
    intervals = itertools.pairwise(np.linspace(0, side, 5))
    subdomains = []
    for (x0, x1), (y0, y1) in itertools.product(intervals, repeat=2):
        beyond = np.maximum([x0, y0] - points[:, :2], points[:, :2] - [x1, y1]).max(axis=1)
        names = np.flatnonzero(beyond < overlap).astype(np.int32)
        subdomains.append(pool.submit(delaunay_edges, points[names], names, beyond[names] <= 0))
    rows, columns = np.hstack([subdomain.result() for subdomain in subdomains])
    a = pattern(rows, columns, (len(points), len(points)))
    return a + a.T + sp.identity(len(points), bool, "csr"), points


def masked_stencil(side: int, has_corners: bool) -> Matrix:
    """A stencil on the half of a cube in which a smooth random field is positive."""
    noise = np.random.default_rng(2).standard_normal((side,) * 3, np.float32)
    inside = gaussian_filter(noise, side / 24, mode="wrap") > 0
    count = int(inside.sum())
    names = np.full((side + 2,) * 3, -1, np.int32)
    names[1:-1, 1:-1, 1:-1][inside] = np.arange(count)
    steps = [s for s in itertools.product(range(3), repeat=3) if has_corners or s.count(1) >= 2]
    shifted = [names[z : z + side, y : y + side, x : x + side][inside] for z, y, x in steps]
    columns = np.stack(shifted, axis=1)
    present = columns >= 0
    offsets = np.r_[0, present.sum(axis=1).cumsum()]
    return sp.csr_matrix((present[present], columns[present], offsets), (count, count))


def prolongator(a: Matrix) -> Matrix:
    """Smoothed aggregation, from greedy roots at a distance of three or more."""
    rows = a.shape[0]
    aggregate: Any = np.full(rows, -1, np.int32)
    # Python indexes a memoryview several times faster than an array.
    starts, columns, owner = memoryview(a.indptr), memoryview(a.indices), memoryview(aggregate)
    count = 0
    for row in range(rows):
        if owner[row] >= 0:
            continue
        neighbours = columns[starts[row] : starts[row + 1]]
        for column in neighbours:
            if owner[column] >= 0:
                break
        else:
            for column in neighbours:
                owner[column] = count
            count += 1
    nearest = np.maximum.reduceat(aggregate[a.indices], a.indptr[:-1])
    aggregate = np.where(aggregate >= 0, aggregate, nearest)
    return a @ pattern(np.arange(rows), aggregate, (rows, count))


def write_masked7(folder: Path, scale: float) -> None:
    a = masked_stencil(int(200 * scale), has_corners=False)
    p = prolongator(a)
    r = p.T.tocsr()
    for suffix, matrix in ("", a), (".P", p), (".R", r), (".RAP", r @ (a @ p)):
        save(folder, "masked7" + suffix, matrix)


def write_masked27(folder: Path, scale: float) -> None:
    save(folder, "masked27", masked_stencil(int(160 * scale), has_corners=True))


def write_superlu(folder: Path, scale: float) -> None:
    """L and U of the 5-point Laplacian in minimum-degree order, in one matrix."""
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (int(700 * scale),) * 2)
    laplacian = sp.kronsum(line, line).tocsc()
    lower = splu(laplacian, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).L.astype(bool)
    save(folder, "superlu", lower + lower.T)


def write_rcm(folder: Path, mesh: Matrix, _points: Array) -> None:
    a = in_rcm_order(mesh)
    save(folder, "mesh_rcm", a)
    save(folder, "mesh_rcm.P", prolongator(a))


def write_morton(folder: Path, mesh: Matrix, points: Array) -> None:
    cells = (points * 4).astype(np.int64)
    bits = itertools.product(range(11), range(3))
    keys = sum((cells[:, axis] >> bit & 1) << (3 * bit + axis) for bit, axis in bits)
    save(folder, "mesh_morton", permuted(mesh, np.argsort(keys)))


def write_random(folder: Path, mesh: Matrix, points: Array) -> None:
    save(folder, "mesh_random", permuted(mesh, np.random.default_rng(3).permutation(len(points))))


def write_3dof(folder: Path, mesh: Matrix, points: Array) -> None:
    """A corner of the mesh, with three unknowns at each vertex."""
    a = in_rcm_order(permuted(mesh, np.flatnonzero(points.max(axis=1) < 0.7 * points.max())))
    a.sort_indices()
    save(folder, "mesh_3dof", in_blocks(a, 3))
    save(folder, "mesh_3dof.P", in_blocks(prolongator(a), 3))


def write_ilu1(folder: Path, mesh: Matrix, _points: Array) -> None:
    """The pattern of ILU(1), with L and U in one matrix."""
    a = in_rcm_order(mesh)
    save(folder, "mesh_ilu1", sp.tril(a, format="csr") @ sp.triu(a, format="csr"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="usually $QUINTET_DATA/meshes")
    parser.add_argument(
        "scale", type=float, nargs="?", default=1.0, help="of every side of every domain"
    )
    arguments = parser.parse_args()
    folder, scale = arguments.folder, arguments.scale
    # The largest matrix must have fewer than 2^31 entries.
    if not 0.1 <= scale <= 3:
        parser.error(f"the scale is {scale}, but must be from 0.1 to 3")
    folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        grids = write_masked7, write_superlu, write_masked27
        jobs = [pool.submit(write, folder, scale) for write in grids]
        mesh, points = tetrahedral_mesh(pool, int(108 * scale))
        meshes = write_3dof, write_ilu1, write_rcm, write_morton, write_random
        jobs += [pool.submit(write, folder, mesh, points) for write in meshes]
        for job in jobs:
            job.result()


if __name__ == "__main__":
    main()
