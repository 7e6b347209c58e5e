import pytest
import torch
from graphs import randn
from networks import simulated
from stock_pyg import stock

from giof.experiment.task import Task
from giof.methods import _edge_products, _pair_scores


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        *((method, {}) for method in ("gcn", "appnp", "gatv2", "monet", "ecc")),
        ("gatv2", {"heads": 4}),
        ("ecc", {"mean": True}),
    ],
)
def test_the_short_form_equals_pyg_in_outputs_and_gradients(method, settings):
    dataset = simulated()
    ours = Task(dataset, 1.0, 24).model(method, settings, seed=0).blocks[0].convolution
    for name, parameter in ours.named_parameters():
        torch.nn.init.normal_(parameter, mean=1.5 * (name == "sigma"), std=0.3)
    theirs = stock(method, ours, dataset.geometry, **settings)
    assert len(theirs.twins) == len(list(ours.parameters())) == len(list(theirs.parameters()))
    x = randn(3, dataset.geometry.size, 16, dtype=torch.float32).requires_grad_()
    dy, outputs = randn(*x.shape, seed=1, dtype=torch.float32), (ours(x), theirs(x))
    torch.testing.assert_close(*outputs, rtol=1e-4, atol=1e-4)
    sides = zip(*[(x, x), *theirs.twins], strict=True)
    gradients = [torch.autograd.grad(y, inputs, dy) for y, inputs in zip(outputs, sides, strict=True)]
    for mine, other in zip(*gradients, strict=True):
        assert other.abs().max() > 1e-2
        torch.testing.assert_close(mine.view_as(other), other, rtol=1e-4, atol=1e-5 * other.abs().max().item())


@pytest.mark.parametrize("samples", [1, 4, 6])
def test_the_compiled_edge_loops_equal_their_torch_forms(samples):
    edges = torch.randint(5, (2, 20), generator=torch.Generator().manual_seed(0))
    x, other, shared = (randn(size, 5, 16, seed=seed) for seed, size in enumerate((samples, samples, 1)))
    for module, name, given in (
        (_edge_products, "edge_products", (x, randn(20, 16, 16), edges)),
        (_pair_scores, "pair_scores", (x, other, tuple(edges), randn(16), 0.2)),
        (_pair_scores, "pair_scores", (shared, other, tuple(edges), randn(16), 0.0)),
    ):
        inputs = [t.requires_grad_() for t in given if torch.is_tensor(t) and t.is_floating_point()]
        outputs = getattr(module, name)(*given), module.in_torch(*given)
        torch.testing.assert_close(*((y, torch.autograd.grad(y.sin().sum(), inputs)) for y in outputs))
