"""quintet.torch against spconv's CPU build, and a GPU against the host."""

import copy
import pickle

import pytest
import torch
from networks import generator, random_voxels, second, unet
from torch.nn import functional
from torch.testing import assert_close

import quintet
import quintet.torch as sp

SHAPE = (41, 16, 12)
on_gpu = pytest.mark.skipif(not quintet.has_gpu, reason="built for the host")


@pytest.fixture
def spconv(monkeypatch):
    # Its threads race, and its gradients ask for a CUDA stream even on a CPU.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    module = pytest.importorskip("spconv.pytorch")
    monkeypatch.setattr(module.ops, "get_current_stream", lambda: 0)
    torch.set_num_threads(1)
    return module


def step(module, network, device="cpu"):
    """The output, and the gradients of the input and of every parameter."""
    features, indices = random_voxels(1, SHAPE, 1500)
    features = features.to(device).requires_grad_()
    output = network.to(device)(module.SparseConvTensor(features, indices.to(device), SHAPE, 2))
    weights = torch.randn(output.shape, generator=torch.Generator().manual_seed(2))
    (output * weights.to(device)).sum().backward()
    return [output, features.grad, *(parameter.grad for parameter in network.parameters())]


def assert_all_close(found, expected, tolerance):
    for own, other in zip(found, expected, strict=True):
        assert own.shape == other.shape
        assert (own.cpu() - other).norm() <= tolerance * other.norm()


@pytest.mark.parametrize("build", [second, unet, generator])
def test_a_state_dict_of_spconv_gives_its_outputs_and_gradients(spconv, build, device):
    torch.manual_seed(0)
    theirs, ours = build(spconv), build(sp)
    ours.load_state_dict(theirs.state_dict())
    assert_all_close(step(sp, ours, device), step(spconv, theirs), 1e-4)


@on_gpu
@pytest.mark.parametrize("build", [second, unet, generator])
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(None, 1e-4), (torch.float16, 0.1), (torch.bfloat16, 0.3)]
)
def test_a_gpu_agrees_with_the_host(build, dtype, tolerance):
    torch.manual_seed(0)
    network = build(sp)
    expected = step(sp, copy.deepcopy(network))
    with torch.cuda.stream(torch.cuda.Stream()), torch.autocast("cuda", dtype, dtype is not None):
        found = step(sp, network, "cuda")
        assert found[0].dtype == (dtype or torch.float32)
        assert_all_close(found, expected, tolerance)


def test_voxels_are_spconvs(spconv, device):
    points = torch.rand(3000, 5, generator=torch.Generator().manual_seed(0)) * 10 - 1
    arguments = ([0.5, 1, 2], [0, 0, 0, 8, 6, 4], 5, 150, 3)
    theirs = pytest.importorskip("spconv.pytorch.utils").PointToVoxel(*arguments)
    *expected, expected_ids = theirs.generate_voxel_with_id(points)
    *found, ids = sp.utils.PointToVoxel(*arguments).generate_voxel_with_id(points.to(device))
    assert_close(found, expected, check_device=False)
    assert_close(ids.cpu(), expected_ids)


def test_points_find_their_voxels(device):
    points = torch.tensor(
        [[2.5, 0.5, 1.5], [9, 0, 0], [0.5, 0.5, 0.5], [2.1, 0.1, 1.1]], device=device
    )
    voxelise = sp.utils.PointToVoxel([1, 1, 1], [0, 0, 0, 4, 4, 4], 3, 10, 3)
    voxels, indices, sizes, ids = voxelise.generate_voxel_with_id(points, empty_mean=True)
    assert (indices.tolist(), sizes.tolist()) == ([[1, 0, 2], [0, 0, 0]], [2, 1])
    assert_close(voxels[0, 2], points[[0, 3]].mean(0))
    assert sp.utils.gather_features_by_pc_voxel_id(sizes, ids, -7).tolist() == [2, -7, 1, 2]
    assert voxelise(points[:0])[0].shape == (0, 3, 3)


def test_layers_and_pools_agree_with_dense_ones(device):
    features, indices = random_voxels(3, (6, 8, 10), 200)
    x = sp.SparseConvTensor(features.to(device), indices.to(device), (6, 8, 10), 2)
    dense = x.dense().cpu()
    layer = sp.SparseConv3d(4, 5, (3, 2, 1), (2, 1, 3), (1, 1, 0), (1, 2, 1), bias=False).to(
        device
    )
    for _ in range(2):
        weight = layer.weight.movedim(4, 1).cpu()
        expected = functional.conv3d(dense, weight, None, (2, 1, 3), (1, 1, 0), (1, 2, 1))
        assert_close(layer(x).dense().cpu(), expected)
        layer.weight.data.mul_(-2)  # which no counter of versions sees
    present = dense.ne(0).float()
    means = (functional.avg_pool3d(dense, 2) / functional.avg_pool3d(present, 2)).nan_to_num()
    assert_close(sp.SparseAvgPool3d(2)(x).dense().cpu(), means)
    assert_close(sp.SparseGlobalAvgPool()(x).cpu(), dense.sum((2, 3, 4)) / present.sum((2, 3, 4)))
    assert_close(sp.SparseGlobalMaxPool()(x).cpu(), dense.amax((2, 3, 4)))
    assert_close(sp.SparseConvTensor.from_dense(x.dense(False)).dense().cpu(), dense)


def test_a_network_learns_and_survives_pickling(device):
    torch.manual_seed(0)
    features, indices = (part.to(device) for part in random_voxels(4, SHAPE, 300))
    network = unet(sp).to(device)
    optimiser = torch.optim.Adam(network.parameters(), 0.02)

    def loss(model):
        scores = model(sp.SparseConvTensor(features, indices, SHAPE, 2))
        return functional.cross_entropy(scores, features.argmax(1))

    first = loss(network).item()
    for _ in range(25):
        optimiser.zero_grad()
        loss(network).backward()
        optimiser.step()
    network.down = pickle.loads(pickle.dumps(network.down))
    with torch.inference_mode():
        assert loss(network) < first / 2


def test_no_voxels_give_zeros(device):
    features, indices = (part.to(device) for part in random_voxels(0, SHAPE, 0))
    assert not second(sp).to(device)(sp.SparseConvTensor(features, indices, SHAPE, 2)).any()


def test_bad_tensors_are_refused_with_their_cause():
    features, indices = random_voxels(5, SHAPE, 10)
    layer = sp.SubMConv3d(4, 4, 3)
    for error, words, arguments in [
        (TypeError, "int32", (features, indices.long(), SHAPE)),
        (TypeError, "float64", (features.double(), indices, SHAPE)),
        (quintet.StructureError, "only 1 different", (features, indices * 0, SHAPE)),
        (quintet.Error, "grid", (features, indices, (2, 2, 2))),
        (quintet.ShapeError, "9 rows", (features[:9], indices, SHAPE)),
        (quintet.ShapeError, "needs 10 x 4", (features[:, :3], indices, SHAPE)),
    ]:
        with pytest.raises(error, match=words):
            layer(sp.SparseConvTensor(*arguments, 2))
    with pytest.raises(quintet.ArgumentError, match="'down'"):
        sp.SparseInverseConv3d(4, 4, 2, "down")(sp.SparseConvTensor(features, indices, SHAPE, 2))
