"""The plans against SciPy, on every library of arrays."""

import gc
import inspect
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csgraph, linalg

import quintet

on_gpu = pytest.mark.skipif(not quintet.has_gpu, reason="built for the host")


def random_array(seed, shape, dtype="float64"):
    real, imaginary = np.random.default_rng(seed).uniform(-1, 1, (2, *shape))
    return (real + 1j * imaginary if "complex" in dtype else real).astype(dtype)


def random_matrix(seed, rows, cols, dtype="float64"):
    dense = random_array(seed, (rows, cols), dtype)
    return sp.csr_array(dense * (random_array(seed + 1, (rows, cols)) > 0.8))


def laplacian(side):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    return sp.csr_array(sp.kronsum(line, line))


@pytest.mark.parametrize("dtype", quintet.scalar_types)
@pytest.mark.parametrize("seed", range(4))
def test_products_in_any_layout(library, dtype, seed):
    A = random_matrix(seed, 1 + 37 * seed, 50, dtype)
    plan = quintet.SpmvPlan(library.matrix(A))
    gc.collect()
    X = random_array(seed, (100, 6), dtype)
    for layout in (X, np.asfortranarray(X)):
        for part in (np.s_[:50, 0], np.s_[::2, 1], np.s_[:50], np.s_[50:, ::2], np.s_[:50, :1]):
            y = plan @ library.array(layout)[part]
            assert_allclose(library.host(y), A @ X[part], atol=1e-5)
    x = random_array(seed, (A.shape[0],), dtype)
    out = library.array(np.full(100, np.nan, dtype))[::2]
    assert plan.apply(library.array(x), out, op="transpose") is out
    assert_allclose(library.host(out), A.T @ x, atol=1e-5)
    assert_allclose(library.host(plan.rmatvec(library.array(x))), A.conj().T @ x, atol=1e-5)


def test_the_matrix_is_shared_and_a_change_needs_an_update(library):
    A = library.matrix(laplacian(5))
    plan = quintet.SpmvPlan(A, algorithm="sliced_ell")
    assert "sliced_ell" in plan.report()
    library.values(A)[:] *= 2
    with pytest.raises(quintet.StateError, match="update_values"):
        plan.check()
    plan.update_values(A)
    assert_allclose(
        library.host(plan @ library.array(np.ones(25))), 2 * laplacian(5) @ np.ones(25)
    )


def test_refused_updates_leave_the_matrix_alive():
    A = laplacian(5)
    plan, values = quintet.SpmvPlan(A), weakref.ref(A.data)
    for _ in range(3):
        with pytest.raises(TypeError):
            plan.update_values(A.astype(int))
    del A
    gc.collect()
    assert values() is not None
    assert_allclose(plan @ np.ones(25), laplacian(5) @ np.ones(25))


def test_solves_and_preconditioners(library):
    A = laplacian(7)
    b = random_array(0, (49, 3))
    given, B = library.matrix(A), library.array(b)
    lower, upper = sp.tril(A).toarray(), sp.triu(A).toarray()
    solve = quintet.SptrsvPlan(given, triangle="upper").solve
    assert_allclose(upper @ library.host(solve(B)), b)
    assert_allclose(lower @ library.host(solve(B, op="transpose")), b)
    assert_allclose(
        lower @ library.host(quintet.GaussSeidelPlan(given).apply(B, sweep="forward")), b
    )
    # A tridiagonal matrix has no fill.
    line = sp.csr_array(sp.diags([-1.0, 3.0, -1.0], [-1, 0, 1], (49, 49)))
    assert_allclose(line @ library.host(quintet.IluPlan(library.matrix(line)).apply(B, B)), b)


@pytest.mark.parametrize("name", ["scipy", pytest.param("cupy", marks=on_gpu)])
def test_plans_are_operators_for_conjugate_gradients(name):
    solvers, A, b = linalg, laplacian(30), np.ones(900)
    if name == "cupy":
        import cupy
        import cupyx.scipy.sparse.linalg as solvers
        from cupyx.scipy.sparse import csr_matrix

        A, b = csr_matrix(A), cupy.array(b)
    product = quintet.SpmvPlan(A)
    assert isinstance(product, solvers.LinearOperator) and isinstance(product, quintet.SpmvPlan)
    assert abs((product @ product.T) @ b - A @ (A @ b)).max() < 1e-12
    steps = []
    for M in (None, quintet.IluPlan(A), quintet.GaussSeidelPlan(A)):
        seen = []
        x, failure = solvers.cg(product, b, M=M, callback=seen.append)
        assert failure == 0 and abs(A @ x - b).max() < 1e-3
        steps.append(len(seen))
    assert max(steps[1:]) < steps[0]


def test_product_of_matrices(library):
    A, B = random_matrix(1, 40, 30), random_matrix(3, 30, 55)
    C = quintet.spgemm(library.matrix(A), library.matrix(B), deterministic=True)
    assert type(C) is type(library.matrix(A))
    assert_allclose(library.host(library.dense(C)), (A @ B).toarray(), atol=1e-12)
    with pytest.raises(quintet.ShapeError):
        quintet.spgemm(library.matrix(A), library.matrix(A))


def test_searches_and_sparse_vectors(library):
    A = random_matrix(5, 60, 60)
    distances = csgraph.shortest_path(abs(A), unweighted=True, indices=range(10))
    expected = np.nan_to_num(distances, posinf=-1)
    given = library.matrix(A)
    search = quintet.BfsPlan(given)
    assert_array_equal(library.host(search.run(3)), expected[3])
    assert_array_equal(library.host(search.run_each(list(range(10)))), expected.T)
    with pytest.raises(TypeError, match="whole numbers"):
        search.run(0.5)
    index = quintet.index_types[-1] if torch.is_tensor(given) else "int32"
    x = library.array(np.array([7, 2], index)), library.array(np.array([1.0, 2.0]))
    rows, values = map(library.host, quintet.SpmspvPlan(given).apply(*x))
    y = A[:, [7, 2]] @ np.array([1.0, 2.0])
    assert_array_equal(rows, y.nonzero()[0])
    assert_allclose(values, y[rows])


def test_any_dlpack_array_is_taken():
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    A, x = laplacian(3), random_array(0, (9,))
    assert_allclose(quintet.SpmvPlan(A) @ Foreign(x), A @ x)


def test_threads_share_a_plan():
    A = laplacian(40)
    plan = quintet.SpmvPlan(A)
    xs = random_array(0, (64, 1600))

    def multiply(x):
        plan.update_values(A)
        return plan @ x

    with ThreadPoolExecutor(4) as pool:
        assert_allclose(list(pool.map(multiply, xs)), xs @ A, atol=1e-12)


def test_bad_input_is_refused_with_its_cause():
    A, x = laplacian(3), np.ones(9)
    plan = quintet.SpmvPlan(A)
    unaligned = np.zeros(73, np.uint8)[1:].view(np.float64)
    singular = sp.csr_array(sp.diags([1.0, 0.0]).toarray())
    for error, words, call in [
        (TypeError, "int64, but must be of float64", lambda: plan @ np.arange(9)),
        (TypeError, "incompatible", lambda: plan @ x.astype(">f8")),
        (TypeError, "incompatible", lambda: plan.apply(x, np.broadcast_to(x + 1, 9))),
        (TypeError, "list is no array", lambda: plan.apply([1.0] * 9)),
        (TypeError, "detach", lambda: plan @ torch.ones(9).double().requires_grad_()),
        (TypeError, "lazy", lambda: plan @ torch.ones(9, dtype=torch.complex128).conj().imag),
        (TypeError, "tocsr", lambda: quintet.SpmvPlan(A.tocsc())),
        (TypeError, "values are of int64", lambda: quintet.SpmvPlan(A.astype(int))),
        (TypeError, "no option 'speed'", lambda: quintet.SpmvPlan(A, speed=3)),
        (TypeError, "expected_calls cannot be", lambda: quintet.SpmvPlan(A, expected_calls="")),
        (quintet.ArgumentError, "merge_path", lambda: quintet.SpmvPlan(A, algorithm="fast")),
        (quintet.ArgumentError, "transpose", lambda: plan.apply(x, op="T")),
        (quintet.ArgumentError, "aligned", lambda: plan @ unaligned),
        (quintet.ShapeError, "negative", lambda: plan @ x[::-1]),
        (quintet.ShapeError, "8", lambda: plan @ x[:8]),
        (quintet.ShapeError, "3 axes", lambda: plan @ np.ones((9, 1, 1))),
        (quintet.AliasError, "share memory", lambda: plan.apply(x, x)),
        (quintet.SingularError, "row 1", lambda: quintet.SptrsvPlan(singular)),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert_allclose(plan @ x, A @ x)


def test_the_public_names_have_docstrings():
    for name in quintet.__all__:
        if name.endswith("Plan") or name.endswith("spgemm"):
            assert inspect.getdoc(getattr(quintet, name)), name


@on_gpu
def test_calls_run_on_the_current_stream():
    import cupyx.scipy.sparse

    plan = quintet.SpmvPlan(cupyx.scipy.sparse.csr_matrix(laplacian(20)))
    with pytest.raises(quintet.DeviceError, match="runs on a GPU"):
        plan @ np.ones(400)
    x = torch.zeros(400, dtype=torch.float64, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        plan @ x
        torch.cuda._sleep(50_000_000)
        y = (plan @ x.fill_(1)).cpu()
    assert_allclose(y, laplacian(20) @ np.ones(400))
