import copy
import pickle

import numpy as np
import pytest
import torch
from graphs import dense_bases, dense_rates, randn, random_family, random_geometry
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from torch import nn
from torch.autograd import gradcheck, gradgradcheck
from torch.func import functional_call

from giof import BalancedTransportLayer, OperatorFamily, PropagationLayer, ResidualAdapter


def made(kind, family, seed=0, **options):
    """A layer away from its start, where the adapter would be the identity."""
    torch.manual_seed(seed)
    layer = kind(family, 4, hidden_channels=3, **options)
    for parameter in layer.parameters():
        nn.init.normal_(parameter, std=0.4)
    return layer


def matrix(layer, context):
    return layer.operate(torch.eye(layer.num_nodes, dtype=context.dtype)[None], context[None])[0].detach().numpy()


@pytest.fixture(params=[PropagationLayer, BalancedTransportLayer, ResidualAdapter])
def layer(request):
    return made(request.param, random_family(0))


X = randn(2, 9, 4, dtype=torch.float32)


def test_propagation_is_a_bottleneck_around_the_exponential():
    geometry, x = random_geometry(1), randn(9, 4)
    layer = made(PropagationLayer, OperatorFamily(*geometry), max_scale=3).double()
    logits = layer.selector(x.mean(dim=0)).detach()
    generator = np.tensordot(logits[:3].softmax(0), dense_bases(*geometry), 1)
    operator = torch.from_numpy(expm(3 * logits[3].sigmoid().item() * generator))
    expected = x + nn.functional.gelu(operator @ x @ layer.down.weight.T) @ layer.up.weight.T
    torch.testing.assert_close(layer(x), expected, rtol=0, atol=1e-12)


@given(seed=st.integers(0, 999), nodes=st.integers(1, 12), edges=st.integers(0, 30))
def test_transport_is_the_doubly_stochastic_scaling_of_its_kernel(seed, nodes, edges):
    geometry, context = random_geometry(seed, nodes, edges), randn(4, seed=seed)
    layer = made(BalancedTransportLayer, OperatorFamily(*geometry)).double()
    mix = np.tensordot(layer.select(context).detach(), dense_rates(*geometry), 1)
    ours = matrix(layer, context)
    d = np.sqrt(np.diag(ours))
    np.testing.assert_allclose(ours, d[:, None] * (np.eye(nodes) + (mix + mix.T) / 2) * d, atol=1e-10)
    np.testing.assert_allclose([ours.sum(axis=0), ours.sum(axis=1)], 1, atol=1e-13)


@pytest.mark.parametrize("leaves", [1, 30, 499])
def test_transport_balances_a_star_among_isolated_nodes(leaves):
    family = OperatorFamily([[0] * leaves, range(1, leaves + 1)], np.ones(leaves), num_nodes=500)
    ours = matrix(made(BalancedTransportLayer, family), torch.zeros(4))
    assert ours.min() >= -1e-6
    np.testing.assert_allclose([ours.sum(axis=0), ours.sum(axis=1)], 1, atol=1e-5)


def test_the_adapter_applies_its_dictionary():
    geometry, context = random_geometry(2), randn(4)
    layer = made(ResidualAdapter, OperatorFamily(*geometry)).double()
    theta, delta = (t.detach().numpy() for t in layer.select(context))
    expected = np.tensordot(theta, dense_rates(*geometry), 1) + np.diag(delta)
    np.testing.assert_allclose(matrix(layer, context), expected, atol=1e-13)


def test_the_adapter_starts_as_the_identity_and_learns_on_a_frozen_model():
    torch.manual_seed(0)
    geometry = random_geometry(3)
    frozen, adapter = nn.Linear(4, 4).requires_grad_(False), ResidualAdapter(OperatorFamily(*geometry), 4)
    x = randn(64, 9, 4, dtype=torch.float32)
    assert torch.equal(adapter(frozen(x)), frozen(x))
    target = frozen(x) + torch.from_numpy(dense_rates(*geometry)[0]).float() @ frozen(x)  # Needs the neighbours.
    optimizer, losses = torch.optim.Adam(adapter.parameters(), lr=0.02), []
    for _ in range(150):
        optimizer.zero_grad()
        losses.append(nn.functional.mse_loss(adapter(frozen(x)), target))
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < 0.05 * losses[0]


def test_gradients(layer):
    names, parameters = zip(*layer.double().named_parameters(), strict=True)

    def call(x, *values):
        return functional_call(layer, dict(zip(names, values, strict=True)), x)

    given = X.double().requires_grad_(), *parameters
    assert gradcheck(call, given, fast_mode=True)
    assert gradgradcheck(call, given, fast_mode=True)


def test_a_single_sample_and_an_explicit_context(layer):
    torch.testing.assert_close(layer(X[1]), layer(X)[1])
    torch.testing.assert_close(layer(X[1], X[1].mean(dim=0)), layer(X)[1])
    assert not torch.allclose(layer(X, torch.ones(2, 4)), layer(X))


def test_copies_give_the_same_output(layer, tmp_path):
    expected = layer(X)
    torch.save(layer.state_dict(), tmp_path / "layer.pt")
    loaded = made(type(layer), random_family(0), seed=1)
    loaded.load_state_dict(torch.load(tmp_path / "layer.pt", weights_only=True))
    for other in (loaded, copy.deepcopy(layer), pickle.loads(pickle.dumps(layer)), layer.to("cpu")):
        assert torch.equal(other(X), expected)


def test_precisions(layer):
    single = layer(X)
    double = layer.double()(X.double())
    torch.testing.assert_close(single.double(), double, rtol=0, atol=1e-5)
    assert torch.equal(layer.float().double()(X.double()), double)
    torch.testing.assert_close(layer.to(torch.bfloat16)(X.bfloat16()).float(), single, rtol=0.05, atol=0.1)


def test_training_works_after_inference(layer):
    with torch.inference_mode():
        inferred = layer(X)
    with torch.no_grad():
        assert not layer(X).requires_grad
    layer(X).sum().backward()
    assert torch.equal(layer(X), inferred)
    assert all(parameter.grad.any() for parameter in layer.parameters())


def test_autocast(layer):
    with torch.autocast("cpu", torch.bfloat16):
        y = layer(X)
    y.sum().backward()
    torch.testing.assert_close(y, layer(X), rtol=0.05, atol=0.1)
    assert all(parameter.grad.isfinite().all() for parameter in layer.parameters())


def test_autocast_leaves_propagation_exact():
    family, weights = random_family(0), torch.tensor([0.3, 0.3, 0.4])
    with torch.autocast("cpu", torch.bfloat16):
        y = family.propagate(X, weights, 3.0)
    assert torch.equal(y, family.propagate(X, weights, 3.0))


def test_bad_arguments_are_named(layer):
    with pytest.raises(ValueError, match=r"x must have shape \(B, 9, 4\)"):
        layer(torch.ones(2, 9, 5))
    with pytest.raises(ValueError, match="context must have shape"):
        layer(X, torch.ones(2, 5))
    with pytest.raises(ValueError, match="context is required"):
        made(type(layer), random_family(0), context_channels=7)(X)
    with pytest.raises(ValueError, match="in_channels"):
        type(layer)(random_family(0), 0)
    with pytest.raises(ValueError, match="family"):
        type(layer)(torch.zeros(2, 5), 4)


def test_forward_mode_derivatives(layer):
    frozen = layer.double().requires_grad_(False)
    assert gradcheck(frozen, [X.double().requires_grad_()], check_forward_ad=True, fast_mode=True)


def test_the_default_device_does_not_move_the_geometry(layer):
    with torch.device("meta"):
        elsewhere = type(layer)(random_family(0), 4)
        y = elsewhere.family.propagate(X, [1, 1, 1], 1.0)
    assert torch.equal(y, random_family(0).propagate(X, [1, 1, 1], 1.0))
