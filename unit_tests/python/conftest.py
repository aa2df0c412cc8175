import numpy as np
import pytest
import torch

import quintet


class SciPy:
    def matrix(self, A):
        return A.copy()

    def array(self, x):
        return np.array(x, order="K")

    def host(self, x):
        assert isinstance(x, np.ndarray)
        return x

    def values(self, A):
        return A.data

    def dense(self, A):
        return A.toarray()


class CuPy(SciPy):
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.sparse = pytest.importorskip("cupyx.scipy.sparse")

    def matrix(self, A):
        return self.sparse.csr_matrix(A)

    def array(self, x):
        return self.cupy.array(x)

    def host(self, x):
        assert isinstance(x, self.cupy.ndarray)
        return x.get()


class Torch:
    def __init__(self, device):
        self.device = device

    def matrix(self, A):
        index = quintet.index_types[-1]
        parts = (A.indptr.astype(index), A.indices.astype(index), A.data)
        return torch.sparse_csr_tensor(
            *map(self.array, parts), size=A.shape, check_invariants=False
        )

    def array(self, x):
        return torch.tensor(x, device=self.device)

    def host(self, x):
        assert x.device.type == self.device
        return x.cpu().numpy()

    def values(self, A):
        return A.values()

    def dense(self, A):
        return A.to_dense()


LIBRARIES = {"scipy": SciPy, "torch": lambda: Torch("cpu")}
if quintet.has_gpu:
    LIBRARIES |= {"cupy": CuPy, "torch_cuda": lambda: Torch("cuda")}


@pytest.fixture(params=LIBRARIES)
def library(request):
    return LIBRARIES[request.param]()


@pytest.fixture(params=["cpu", "cuda"][: 1 + quintet.has_gpu])
def device(request):
    return request.param
