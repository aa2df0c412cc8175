"""The plans that build matrices against SciPy, on every library of arrays."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from test_plans import random_array, random_matrix

import quintet


def assert_matrix(library, found, expected):
    assert type(found) is type(library.matrix(expected))
    tolerance = 1e-4 if expected.dtype in ("float32", "complex64") else 1e-12
    assert_allclose(library.host(library.dense(found)), expected.toarray(), atol=tolerance)


@pytest.mark.parametrize("dtype", quintet.scalar_types)
@pytest.mark.parametrize("seed", range(0, 30, 10))
def test_plans_build_and_refresh(library, dtype, seed):
    rows, coarse = 25 + seed, 3 + seed // 2
    shapes = {"A": (rows, rows), "B": (rows, rows), "P": (rows, coarse), "R": (7, rows)}
    host = {n: random_matrix(seed + 2 * i, *s, dtype) for i, (n, s) in enumerate(shapes.items())}
    A, B, P, R = map(library.matrix, host.values())
    beta = 2j if "complex" in dtype else -2
    product = quintet.SpgemmPlan(A, P)
    galerkin = quintet.GalerkinPlan(A, P)
    restricted = quintet.GalerkinPlan(A, P, R=R)
    adjoint = quintet.TransposePlan(P, conjugate=True)
    adding = quintet.AddPlan(A, B)
    cases = [
        (product, lambda out: product.multiply(A, P, out), lambda A, P, **_: A @ P),
        (galerkin, lambda out: galerkin.multiply(A, P, out), lambda A, P, **_: P.conj().T @ A @ P),
        (
            restricted,
            lambda out: restricted.multiply(A, P, out, R=R),
            lambda A, P, R, **_: R @ A @ P,
        ),
        (adjoint, lambda out: adjoint.transpose(P, out), lambda P, **_: P.conj().T),
        (adding, lambda out: adding.add(3, A, beta, B, out), lambda A, B, **_: 3 * A + beta * B),
    ]
    results = [None] * len(cases)
    for _ in range(2):
        for i, (plan, call, expected) in enumerate(cases):
            results[i], before = call(results[i]), results[i]
            assert before is None or results[i] is before
            assert (plan.shape, plan.nnz) == (results[i].shape, len(library.values(results[i])))
            assert_matrix(library, results[i], sp.csr_array(expected(**host)))
            plan.check()
        for matrix, name in ((A, "A"), (P, "P")):
            host[name].data[:] = random_array(seed, (host[name].nnz,), dtype)
            library.values(matrix)[:] = library.array(host[name].data)
    assert "galerkin" in galerkin.report()


def test_assembly_adds_repeats_and_skips_negative_indices(library):
    i, j = np.random.default_rng(1).integers(-1, 9, (2, 200), "int32")
    plan = quintet.AssemblyPlan((9, 12), library.array(i), library.array(j))
    kept = (i >= 0) & (j >= 0)
    A = None
    for seed in (1, 2):
        values = random_array(seed, i.shape)
        A = plan.assemble(library.array(values), A)
        expected = sp.csr_array((values[kept], (i[kept], j[kept])), shape=(9, 12))
        assert_matrix(library, A, expected)


def test_a_masked_product_counts_triangles(library):
    host = sp.csr_array(np.tril(np.ones((12, 12)), -1))
    L = library.matrix(host)
    closed = quintet.masked_spgemm(L, L, L, semiring="plus_pair")
    assert_matrix(library, closed, sp.csr_array((host @ host) * host))
    assert float(library.values(closed).sum()) == 12 * 11 * 10 / 6


def test_wrong_operands_are_refused():
    A, P = random_matrix(1, 20, 20), random_matrix(3, 20, 5)
    galerkin, adding = quintet.GalerkinPlan(A, P), quintet.AddPlan(A, A)
    indices = np.arange(3, dtype="int32")
    assembly = quintet.AssemblyPlan((3, 3), indices, indices)
    for error, message, call in [
        (quintet.ShapeError, "20 x 5", lambda: quintet.SpgemmPlan(P, A)),
        (TypeError, "no CSR matrix", lambda: quintet.SpgemmPlan(A, [1])),
        (quintet.ArgumentError, "takes 2 matrices", lambda: galerkin.multiply(A, P, R=A)),
        (quintet.ShapeError, "the result is 5 x 5", lambda: galerkin.multiply(A, P, A.copy())),
        (TypeError, "float32", lambda: galerkin.multiply(A, P.astype("float32"))),
        (TypeError, "complex factor", lambda: adding.add(1j, A, 1, A)),
        (quintet.AliasError, "share memory", lambda: adding.add(1, A, 1, A, A)),
        (quintet.ShapeError, "4", lambda: assembly.assemble(np.ones(4))),
        (TypeError, "no array", lambda: assembly.assemble([1.0, 2.0, 3.0])),
        (TypeError, "no option 'shift'", lambda: quintet.TransposePlan(A, shift=1)),
    ]:
        with pytest.raises(error, match=message):
            call()
