"""Batches of graphs: `GIOFConv`, and a family that is told which graph each node is in."""

import math
import subprocess
import sys

import numpy as np
import pytest
import torch
from graphs import dense_bases, joined, randn, random_geometry
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.linalg import expm
from torch import nn
from torch.autograd import gradcheck, gradgradcheck
from torch_geometric import nn as pyg
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

from giof import BalancedTransportLayer, GIOFConv, OperatorFamily, PropagationLayer, ResidualAdapter


def made(**options):
    torch.manual_seed(0)
    conv = GIOFConv(4, 3, hidden_channels=5, **options).double()
    for parameter in conv.parameters():
        nn.init.normal_(parameter, std=0.4)
    return conv


def by_definition(conv, x, geometry):
    """Algorithm 3 on one graph, with SciPy's exponential."""
    if not len(x):
        return x
    logits = conv.selector(x.mean(dim=0)).detach()
    generator = np.tensordot(logits[:-1].softmax(0), dense_bases(*geometry), 1)
    operator = torch.from_numpy(expm(conv.max_scale * logits[-1].sigmoid().item() * generator))
    return x + conv.up(nn.functional.gelu(operator @ conv.down(x)))


@given(
    sizes=st.lists(st.tuples(st.integers(0, 9), st.integers(0, 25), st.integers(-9, 9)), min_size=1, max_size=5),
    seed=st.integers(0, 999),
)
@example(sizes=[(0, 0, 0), (1, 3, 0), (6, 0, 0), (7, 20, 9), (7, 20, -9), (0, 0, 0)], seed=0)
@example(sizes=[(300, 1, 0), (5, 12, 0)], seed=1)  # One edge among many nodes has an exit rate in the hundreds.
@example(sizes=[(0, 0, 0)], seed=0)
def test_a_batch_gives_what_its_graphs_give_one_by_one(sizes, seed):
    geometries = []
    for number, (nodes, edges, power) in enumerate(sizes):
        edge_index, channels, _ = random_geometry(seed + number, max(nodes, 1), edges if nodes else 0)
        geometries.append((edge_index, channels * 10.0**power, nodes))
    edge_index, edge_attr, batch = joined(geometries)
    x = randn(len(batch), 4, seed=seed)
    conv = made()
    expected = [by_definition(conv, x[batch == number], geometry) for number, geometry in enumerate(geometries)]
    y = conv(x, edge_index, edge_attr, batch, len(sizes))
    torch.testing.assert_close(y, torch.cat(expected), rtol=0, atol=1e-10)


def three_graphs():
    edge_index, edge_attr, batch = joined([random_geometry(seed, 3 + seed, 8) for seed in range(3)])
    return randn(len(batch), 4), edge_index, edge_attr, batch


def test_the_order_of_nodes_and_edges_does_not_matter():
    x, edge_index, edge_attr, batch = three_graphs()
    order = randn(len(x), seed=1).argsort()
    edge_order = randn(len(edge_attr), seed=2).argsort()
    shuffled = made()(x[order], order.argsort()[edge_index[:, edge_order]], edge_attr[edge_order], batch[order])
    torch.testing.assert_close(shuffled, made()(x, edge_index, edge_attr, batch)[order])


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_float64_channels_keep_their_range_beside_float32_features(unit):
    x, edge_index, edge_attr, batch = three_graphs()
    y = made().float()(x.float(), edge_index, unit * edge_attr, batch)
    torch.testing.assert_close(y.double(), made()(x, edge_index, edge_attr, batch), rtol=0, atol=1e-4)


def test_several_graphs_need_their_batch():
    with pytest.raises(ValueError, match="batch is required"):
        made()(*three_graphs()[:3], batch_size=3)


def test_it_is_the_propagation_layer():
    geometry = random_geometry(0)
    edge_index, edge_attr, _ = joined([geometry])
    layer = PropagationLayer(OperatorFamily(*geometry), 4, hidden_channels=5).double()
    layer.load_state_dict(made().state_dict())
    torch.testing.assert_close(made()(randn(9, 4), edge_index, edge_attr), layer(randn(9, 4)))


def test_gradients_reach_the_features_and_the_channels():
    x, edge_index, edge_attr, batch = three_graphs()
    conv = made()

    def call(x, edge_attr):
        return conv(x, edge_index, edge_attr, batch)

    inputs = (x.requires_grad_(), edge_attr.requires_grad_())
    assert gradcheck(call, inputs, check_forward_ad=True)
    assert gradgradcheck(call, inputs, fast_mode=True)


def test_a_channel_that_is_zero_in_one_graph_has_finite_gradients():
    x, edge_index, edge_attr, batch = three_graphs()
    edge_attr[:8, 1] = 0
    made()(x, edge_index, edge_attr.requires_grad_(), batch).square().sum().backward()
    assert edge_attr.grad.isfinite().all()
    assert edge_attr.grad[8:, 1].any()


def test_it_learns_in_a_pyg_model_under_a_pyg_loader():
    graphs = []
    for seed in range(12):
        edge_index, edge_attr, _ = joined([random_geometry(seed, 3 + seed, 20)])
        graphs.append(Data(randn(3 + seed, 4, seed=seed).float(), edge_index, edge_attr.float(), y=float(seed % 2)))
    torch.manual_seed(0)
    steps = [
        (GIOFConv(4, 3), "x, edge_index, edge_attr, batch -> x"),
        (pyg.global_mean_pool, "x, batch -> x"),
        nn.Linear(4, 1),
    ]
    model = pyg.Sequential("x, edge_index, edge_attr, batch", steps)
    model.reset_parameters()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.03)
    losses = []
    for _ in range(40):
        for data in DataLoader(graphs, batch_size=6):
            loss = nn.functional.mse_loss(model(data.x, data.edge_index, data.edge_attr, data.batch)[:, 0], data.y)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
    assert sum(losses[-2:]) < 0.2 * sum(losses[:2])


def test_it_needs_no_pyg():
    script = "import sys, giof; giof.GIOFConv(4, 2); assert 'torch_geometric' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("x", lambda x: x[:, :3]),
        ("x", lambda x: x[None]),
        ("edge_index", lambda edges: edges + 1000),
        ("edge_index", lambda edges: edges - 1000),
        ("edge_index", lambda edges: torch.stack([edges[0], edges[1].flip(0)])),
        ("edge_index", lambda edges: edges.double()),
        ("edge_attr", lambda channels: -channels),
        ("edge_attr", lambda channels: channels * math.nan),
        ("edge_attr", lambda channels: channels[:, :2]),
        ("edge_attr", lambda channels: channels[1:]),
        ("edge_attr", lambda channels: None),
        ("batch", lambda batch: batch[1:]),
        ("batch", lambda batch: batch - 1),
        ("batch", lambda batch: batch.double()),
    ],
)
def test_a_bad_argument_is_named(name, spoil):
    arguments = dict(zip(("x", "edge_index", "edge_attr", "batch"), three_graphs(), strict=True))
    with pytest.raises(ValueError, match=rf"\b{name}\b"):
        made()(**arguments | {name: spoil(arguments[name])})


@pytest.mark.parametrize("kind", [PropagationLayer, BalancedTransportLayer])
def test_a_layer_on_a_batched_family_keeps_its_graphs_apart(kind):
    geometries = [random_geometry(0, 5, 12), random_geometry(1, 1, 2), random_geometry(2, 9, 40)]
    edge_index, channels, batch = joined(geometries)
    x = randn(2, len(batch), 4)

    def layer(family):
        torch.manual_seed(0)
        return kind(family, 4).double()

    alone = [layer(OperatorFamily(*geometry))(x[:, batch == number]) for number, geometry in enumerate(geometries)]
    torch.testing.assert_close(layer(OperatorFamily(edge_index, channels, batch=batch))(x), torch.cat(alone, dim=1))


def test_each_graph_of_a_family_has_its_own_weights_and_scale():
    geometries = [random_geometry(0, 5, 12), random_geometry(2, 9, 40)]
    edge_index, channels, batch = joined(geometries)
    x = randn(len(batch), 2)
    weights = randn(2, 3).abs()
    scales = [0.1, 30.0]
    y = OperatorFamily(edge_index, channels, batch=batch).propagate(x, weights, scales)
    for number, geometry in enumerate(geometries):
        operator = expm(scales[number] * np.tensordot(weights[number], dense_bases(*geometry), 1))
        np.testing.assert_allclose(y[batch == number], operator @ x[batch == number].numpy(), atol=1e-11)


def test_the_adapter_refuses_a_batch():
    _, edge_index, channels, batch = three_graphs()
    with pytest.raises(ValueError, match="batch"):
        ResidualAdapter(OperatorFamily(edge_index, channels, batch=batch), 4)
