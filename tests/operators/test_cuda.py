"""On a GPU, plain torch gives what the CPU kernel gives."""

import pytest
import torch
from graphs import joined, randn, random_family, random_geometry

from giof import BalancedTransportLayer, GIOFConv, PropagationLayer, ResidualAdapter
from giof.operators import sparse

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch has no GPU")
TOLERANCE = {torch.float32: 2e-4, torch.float64: 1e-10}


def assert_same_on_both(function, *tensors):
    """Compare the result and every gradient, each to its own size."""
    results = []
    for device in ("cuda", "cpu"):
        inputs = [tensor.detach().to(device).requires_grad_(tensor.is_floating_point()) for tensor in tensors]
        y = function(*inputs)
        gradients = torch.autograd.grad(y.sin().sum(), [tensor for tensor in inputs if tensor.requires_grad])
        results.append([y, *gradients])
    for ours, expected in zip(*results, strict=True):
        size = max(1, expected.abs().max().item()) if expected.numel() else 1
        assert ours.is_cuda
        torch.testing.assert_close(ours.cpu(), expected, rtol=0, atol=TOLERANCE[expected.dtype] * size)


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize(
    ("nodes", "edges", "samples", "width", "scale"),
    [
        (31, 120, 3, 5, 2),
        (31, 120, 3, 5, 60),
        (700, 9000, 150, 16, 1),
        (5000, 40_000, 2, 21, 3),
        (9, 0, 2, 5, 1),
        (9, 20, 0, 5, 1),
        (9, 20, 2, 0, 1),
    ],
)
def test_propagation(nodes, edges, samples, width, scale, dtype):
    family = random_family(0, nodes=nodes, edges=edges)
    x = randn(samples, width, nodes, dtype=dtype).transpose(1, 2)
    weights = randn(samples, 3, dtype=dtype).softmax(dim=1)
    assert_same_on_both(family.propagate, x, weights, scale * randn(samples, dtype=dtype).sigmoid())


@pytest.mark.parametrize("matrices", [1, 3])
def test_polynomials(matrices):
    pattern = random_family(0).pattern
    entries = 0.3 * randn(matrices, pattern.num_edges + 9)
    x = randn(3, 9, 5)
    assert_same_on_both(lambda x, entries: sparse.polynomial(pattern, entries, [0.5, -1, 2], x), x, entries)
    assert_same_on_both(lambda x: sparse.product(pattern, entries.to(x.device), x), x)


@pytest.mark.parametrize("kind", [PropagationLayer, BalancedTransportLayer, ResidualAdapter])
def test_layers(kind):
    layer = kind(random_family(0), 4).double()
    torch.nn.init.normal_(layer.up.weight)
    assert_same_on_both(lambda x: layer.to(x.device)(x), randn(2, 9, 4))


@pytest.mark.parametrize("compiled", [False, True])
def test_a_batch_of_graphs(compiled):
    torch.compiler.reset()
    nothing = (*random_geometry(0, edges=0)[:2], 0)
    graphs = joined([random_geometry(0, 600, 4000), nothing, random_geometry(1, 1, 1), random_geometry(2, 20, 5)])
    conv = GIOFConv(4, 3).double()
    on_gpu = torch.compile(conv, fullgraph=True, disable=not compiled)

    def call(x, *graphs):
        conv.to(x.device)
        return (on_gpu if x.is_cuda else conv)(x, *graphs, 4)

    assert_same_on_both(call, randn(621, 4), *graphs)


def test_a_bad_rate_is_an_error():
    with pytest.raises(ValueError, match="finite"):
        PropagationLayer(random_family(0), 4).cuda()(torch.full((9, 4), torch.nan, device="cuda"))
