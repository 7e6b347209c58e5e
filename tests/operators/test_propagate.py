import math
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from graphs import dense_bases, randn, random_family, random_geometry
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from scipy.linalg import expm
from torch.autograd import gradcheck, gradgradcheck

from giof import OperatorFamily
from giof.experiment.cost import peak_bytes
from giof.operators import cpu, layout, portable, sparse, threads

TOLERANCE = {torch.float32: 1e-5, torch.float64: 1e-12}


@pytest.fixture(params=["kernel", "kernel-recomputing", "portable"])
def _path(request, monkeypatch):
    if request.param == "portable":
        monkeypatch.setattr(sparse, "_backend", lambda _: portable)
    if request.param == "kernel-recomputing":
        monkeypatch.setattr(cpu, "MAX_KEPT_BYTES", 0)
        monkeypatch.setattr(layout, "REORDER_FROM", 1)
        monkeypatch.setattr(layout, "MIN_WINDOW", 1)


every_path = pytest.mark.usefixtures("_path")


def arguments(geometry, scales, width=3, dtype=torch.float64):
    _, channels, nodes = geometry
    x = randn(len(scales), nodes, width, seed=1)
    weights = randn(len(scales), channels.shape[1], seed=2).softmax(dim=1)
    return [t.to(dtype).requires_grad_() for t in (x, weights, torch.tensor(scales, dtype=torch.float64))]


def with_scipy(geometry, x, weights, scale):
    x, weights, scale = (t.detach().double().numpy() for t in (x, weights, scale))
    return expm(np.einsum("b,br,rij->bij", scale, weights, dense_bases(*geometry))) @ x


def with_matrix_exp(geometry, x, weights, scale):
    bases = torch.from_numpy(dense_bases(*geometry))
    return torch.matrix_exp(torch.einsum("b,br,rij->bij", scale.double(), weights.double(), bases)) @ x.double()


@every_path
@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("width", [1, 3, 8, 16, 17, 40])
def test_matches_scipy_at_any_width(dtype, width):
    geometry = random_geometry(0, nodes=31, edges=120)
    given = arguments(geometry, [0, 1e-9, 0.1, 1, 4, 20], width, dtype)
    y = OperatorFamily(*geometry).propagate(*given)
    assert y.dtype == dtype
    np.testing.assert_allclose(y.detach(), with_scipy(geometry, *given), rtol=0, atol=TOLERANCE[dtype])


@every_path
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.differing_executors])
@given(
    seed=st.integers(0, 999),
    nodes=st.integers(1, 12),
    edges=st.integers(0, 30),
    width=st.integers(1, 18),
    scale=st.sampled_from([0, 1e-3, 0.7, 6]),
    zero_channel=st.booleans(),
    dtype=st.sampled_from(list(TOLERANCE)),
)
@example(seed=0, nodes=5, edges=0, width=2, scale=1, zero_channel=False, dtype=torch.float64)
@example(seed=1, nodes=12, edges=2, width=2, scale=1, zero_channel=True, dtype=torch.float64)
@example(seed=2, nodes=2, edges=30, width=2, scale=0, zero_channel=False, dtype=torch.float32)
@example(seed=3, nodes=7, edges=12, width=2, scale=500, zero_channel=True, dtype=torch.float64)
@example(seed=3, nodes=7, edges=12, width=2, scale=500, zero_channel=False, dtype=torch.float32)
def test_values_and_gradients_on_any_graph(seed, nodes, edges, width, scale, zero_channel, dtype):
    geometry = random_geometry(seed, nodes, edges)
    geometry[1][:, 1] *= not zero_channel
    x, weights, scales = arguments(geometry, [scale, scale / 3], 2 * width, dtype)
    given = x[..., ::2], weights.T.contiguous().T, scales
    y = OperatorFamily(*geometry).propagate(*given)
    tolerance = TOLERANCE[dtype] * max(1, scale / 10)
    np.testing.assert_allclose(y.detach(), with_scipy(geometry, *given), rtol=0, atol=tolerance)
    dy = randn(width, nodes, 2, seed=3).permute(2, 1, 0)
    ours = torch.autograd.grad(y, given, dy.to(dtype))
    theirs = torch.autograd.grad(with_matrix_exp(geometry, *given), given, dy)
    for mine, other in zip(ours, theirs, strict=True):
        torch.testing.assert_close(mine, other, rtol=1e-4, atol=1e3 * tolerance)


@every_path
@pytest.mark.parametrize("scales", [[0.5, 3.0], [1e-5, 1e-5], [40.0, 0.2]])
def test_gradcheck(scales):
    geometry = random_geometry(4, nodes=5, edges=9)
    propagate, given = OperatorFamily(*geometry).propagate, arguments(geometry, scales, width=2)
    assert gradcheck(propagate, given, fast_mode=max(scales) > 10)
    assert gradgradcheck(propagate, given, fast_mode=True)


@every_path
@pytest.mark.parametrize("dtype", TOLERANCE)
def test_derivatives_at_scale_zero_are_powers_of_the_generator(dtype):
    geometry = random_geometry(5)
    x, weights, scale = arguments(geometry, [0.0], dtype=dtype)
    generator = np.tensordot(weights.detach()[0], dense_bases(*geometry), 1)
    total = OperatorFamily(*geometry).propagate(x, weights, scale)[0, 0].sum()
    for order in (1, 2):
        (total,) = torch.autograd.grad(total, scale, create_graph=True)
        expected = (np.linalg.matrix_power(generator, order) @ x.detach()[0].numpy())[0].sum()
        assert total.item() == pytest.approx(expected, rel=10 * TOLERANCE[dtype])


def test_second_derivative_when_the_weights_depend_on_x():
    geometry = random_geometry(6, nodes=4, edges=8)
    x, _, scale = arguments(geometry, [1.5])

    def hessian(propagate):
        return torch.autograd.functional.hessian(lambda x: propagate(x, x.mean(1).softmax(1), scale).sin().sum(), x)

    expected = hessian(lambda *given: with_matrix_exp(geometry, *given))
    torch.testing.assert_close(hessian(OperatorFamily(*geometry).propagate), expected, rtol=0, atol=1e-10)


def test_gradient_of_x_alone():
    geometry = random_geometry(7)
    x, weights, scale = arguments(geometry, [2.0, 50.0])
    assert gradcheck(lambda x: OperatorFamily(*geometry).propagate(x, weights.detach(), scale.detach()), [x])


def test_the_target_takes_from_the_source():
    family = OperatorFamily([[0], [1]], [5.0], num_nodes=2)  # A mean exit rate of 1 gives node 1 the rate 2.
    y = family.propagate(torch.tensor([[1.0], [0.0]], dtype=torch.float64), [1.0], 0.3)
    assert y.flatten().tolist() == pytest.approx([1, 1 - math.exp(-0.6)], abs=1e-14)


@every_path
def test_the_memory_of_the_backward_pass_does_not_follow_the_scale():
    geometry = random_geometry(8, nodes=100, edges=1000, channels=1)
    family = OperatorFamily(*geometry)

    def peak(segments):
        given = arguments(geometry, [31.9 * segments / family.max_exit_rate], 64)
        return peak_bytes(lambda: torch.autograd.grad(family.propagate(*given).sum(), given))

    assert peak(32) < 2 * peak(2)  # It follows the logarithm alone.


@pytest.mark.parametrize("openmp", [True, False])
def test_every_call_runs_once_and_a_fault_is_raised(openmp, monkeypatch):
    if not openmp:
        monkeypatch.setattr(threads, "_openmp", lambda: None)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    done = []
    threads.run_together([lambda number=number: done.append(number) for number in range(5)])
    assert sorted(done) == [0, 1, 2, 3, 4]
    with pytest.raises(ZeroDivisionError):
        threads.run_together([lambda: None, lambda: 1 / 0])


def test_a_sample_depends_on_neither_its_batch_nor_the_threads(monkeypatch):
    geometry = random_geometry(8, nodes=200, edges=2000, channels=1)
    family, given = OperatorFamily(*geometry), arguments(geometry, [0.1, 9, 3, 30, 1], 16, torch.float32)

    def run(threads, samples):
        monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
        part = [t[samples] for t in given]
        y = family.propagate(*part)
        return y, torch.autograd.grad(y, part, y)[0]

    for together, threaded, alone in zip(run(1, slice(5)), run(3, slice(5)), run(1, slice(2, 3)), strict=True):
        assert torch.equal(together, threaded)
        assert torch.equal(together[2:3], alone)


def test_a_value_that_is_not_finite_stays_in_its_component():
    family = OperatorFamily([[0, 1, 2, 3, 4], [1, 0, 3, 2, 2]], torch.ones(5))
    x = torch.tensor([[math.nan], [1], [1], [1], [1]])
    assert family.propagate(x, [1], 2)[2:].flatten().tolist() == pytest.approx([1, 1, 1])


@every_path
@pytest.mark.parametrize("shape", [(0, 9, 4), (2, 9, 0)])
def test_empty_input(shape):
    x, weights = torch.ones(shape, requires_grad=True), torch.ones(3, requires_grad=True)
    random_family(0).propagate(x, weights, 1).sum().backward()
    assert x.grad.shape == shape
    assert not weights.grad.any()


def test_later_edits_to_the_geometry_change_nothing():
    edge_index, channels, nodes = random_geometry(9)
    family, x = OperatorFamily(torch.from_numpy(edge_index), torch.from_numpy(channels), nodes), randn(9, 2)
    expected = with_scipy((edge_index, channels, nodes), x[None], torch.ones(1, 3), torch.ones(1))[0]
    edge_index += 10**6
    channels *= -1
    family.edge_index.add_(10**6)
    np.testing.assert_allclose(family.propagate(x, [1, 1, 1], 1), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "edge_index", "channels", "nodes"),
    [
        ("edge_index", [[0], [3]], [1.0], 3),
        ("edge_index", [[3], [3]], [1.0], 3),
        ("edge_index", [[-1], [0]], [1.0], 3),
        ("edge_index", [[0.0], [1.0]], [1.0], 3),
        ("edge_index", [0, 1], [1.0], 3),
        ("edge_index", [[0, 1], [1]], [1.0], 3),
        ("channels", [[0], [1]], [-1.0], 3),
        ("channels", [[0], [1]], [math.nan], 3),
        ("channels", [[0], [1]], [math.inf], 3),
        ("channels", [[0], [1]], [[1.0], [1.0]], 3),
        ("channels", [[0], [1]], torch.ones(1, requires_grad=True), 3),
        ("num_nodes", [[0], [1]], [1.0], 0),
        ("num_nodes", [[0], [1]], [1.0], 2.5),
        ("num_nodes", [[0], [1]], [1.0], 2**40),
    ],
)
def test_a_bad_geometry_is_named(name, edge_index, channels, nodes):
    with pytest.raises(ValueError, match=name):
        OperatorFamily(edge_index, channels, nodes)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("x", torch.ones(2, 8, 4)),
        ("x", torch.ones(9)),
        ("x", torch.ones(2, 9, 4, dtype=torch.int64)),
        ("x", np.ones((2, 9, 4))),
        ("weights", torch.ones(2, 4)),
        ("weights", torch.ones(3, 3)),
        ("weights", [1, -1e-9, 1]),
        ("weights", [1, math.nan, 1]),
        ("weights", [3e38, 3e38, 3e38]),
        ("scale", torch.ones(3)),
        ("scale", -1),
        ("scale", math.inf),
        ("scale", math.nan),
        ("scale", 1e12),
        ("scale", "far"),
    ],
)
def test_a_bad_argument_is_named(name, value):
    given = {"x": torch.ones(2, 9, 4), "weights": torch.ones(2, 3), "scale": torch.ones(2) * 2, name: value}
    with pytest.raises(ValueError, match=rf"\b{name}\b"):
        random_family(0).propagate(**given)


def test_a_generic_processor_with_bounds_checks_and_a_fork(tmp_path):
    """Compiles for a processor with no wide vectors, then uses the threads before and after a fork."""
    script = """
import os, torch, giof
from giof.operators import cpu
cpu._WORK_PER_THREAD = 1
torch.get_num_threads = lambda: 2
family = giof.OperatorFamily([[0, 1, 2], [1, 2, 0]], [1.0, 2.0, 3.0])
x, scale = torch.rand(2, 3, 21), torch.tensor([1.0, 40.0], requires_grad=True)
expected = torch.matrix_exp(scale[:, None, None].double() * family.dense_bases()) @ x.double()
y = family.propagate(x, [1], scale)
assert torch.allclose(*(torch.autograd.grad(t.square().sum(), scale)[0] for t in (y, expected)), atol=1e-4)
if hasattr(os, "fork") and not os.fork():
    os._exit(int(not torch.allclose(family.propagate(x, [1], scale).double(), expected, atol=1e-5)))
assert not hasattr(os, "fork") or os.wait()[1] == 0
"""
    numba = {"NUMBA_CPU_NAME": "generic", "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=os.environ | numba, check=True, timeout=120)
    assert list(tmp_path.rglob("*.nbc"))
