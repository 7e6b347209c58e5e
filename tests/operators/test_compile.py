"""The registered operators under torch's compiler, its exporter and `torch.func`."""

import pytest
import torch
from graphs import dense_bases, joined, randn, random_family, random_geometry
from torch import nn
from torch.autograd import forward_ad, gradgradcheck

from giof import BalancedTransportLayer, GIOFConv, PropagationLayer, ResidualAdapter


def batch_of(sizes):
    edge_index, edge_attr, batch = joined([random_geometry(nodes, nodes, 3 * nodes) for nodes in sizes])
    return randn(len(batch), 4), edge_index, edge_attr, batch


@pytest.fixture(params=[PropagationLayer, BalancedTransportLayer, ResidualAdapter, GIOFConv])
def case(request):
    """A layer, its features, and its other arguments."""
    torch.manual_seed(0)
    torch.compiler.reset()
    if request.param is GIOFConv:
        layer = GIOFConv(4, 3)
        x, *rest = (*batch_of([5, 7]), 2)
    else:
        layer = request.param(random_family(0), 4)
        x, rest = randn(2, 9, 4), ()
    for parameter in layer.parameters():
        nn.init.normal_(parameter, std=0.4)
    return layer.double(), x, tuple(rest)


def both_ways(module, x, rest):
    x = x.clone().requires_grad_()
    y = module(x, *rest)
    return y, torch.autograd.grad(y.sin().sum(), [x, *module.parameters()])


def test_fullgraph(case):
    layer, x, rest = case
    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager")  # This backend needs no C++ compiler.
    torch.testing.assert_close(both_ways(compiled, x, rest), both_ways(layer, x, rest))


@pytest.mark.long
def test_fullgraph_with_the_default_compiler(case):
    layer, x, rest = case
    torch.testing.assert_close(both_ways(torch.compile(layer, fullgraph=True), x, rest), both_ways(layer, x, rest))


@pytest.mark.parametrize("counted", [True, False])
def test_one_compilation_serves_batches_of_any_size(counted):
    torch.compiler.reset()
    conv = GIOFConv(4, 3).double()
    compiled = torch.compile(conv, fullgraph=True, dynamic=True, backend="aot_eager")
    for number, sizes in enumerate(([5, 7], [8, 2, 6, 9, 1], [20, 11, 2, 2, 2, 2, 2])):
        x, *rest = (*batch_of(sizes), len(sizes) if counted else None)
        with torch.compiler.set_stance("fail_on_recompile" if number else "default"):
            torch.testing.assert_close(both_ways(compiled, x, rest), both_ways(conv, x, rest))


@pytest.mark.filterwarnings("ignore")
def test_an_exported_layer_is_saved_loaded_and_plans_its_series_anew(case, tmp_path):
    layer, x, rest = case
    torch.export.save(torch.export.export(layer, (x, *rest)), tmp_path / "layer.pt2")
    loaded = torch.export.load(tmp_path / "layer.pt2").module()
    torch.testing.assert_close(loaded(10 * x + 3, *rest), layer(10 * x + 3, *rest))


@pytest.mark.parametrize("coefficients", [[], [0.5, 0.3, 0.2]])
def test_opcheck_of_the_series(coefficients):
    pattern = random_family(0).pattern
    entries = randn(2, pattern.num_edges + (9 if coefficients else 0)).abs()
    graph = (coefficients, pattern.edge_index.original, pattern.layout.original)
    giof = torch.ops.giof
    results = [
        torch.library.opcheck(giof.series, (randn(2, 9, 4).requires_grad_(), entries.clone().requires_grad_(), *graph)),
        torch.library.opcheck(giof.series_backward, (randn(2, 9, 4), True, randn(2, 9, 4), entries, *graph)),
    ]
    assert {outcome for result in results for outcome in result.values()} == {"SUCCESS"}


def test_opcheck_of_the_layout_and_the_balancing():
    _, edge_index, _, batch = batch_of([5, 7])
    symmetric = torch.cat([edge_index, edge_index.flip(0)], dim=1)
    rates = randn(2, edge_index.shape[1]).abs().repeat(1, 2)
    results = [
        torch.library.opcheck(torch.ops.giof.layout, (edge_index, batch, 2)),
        torch.library.opcheck(torch.ops.giof.balance, (rates.requires_grad_(), symmetric, 12)),
    ]
    assert {outcome for result in results for outcome in result.values()} == {"SUCCESS"}


def test_the_operator_itself_has_tangents_and_second_derivatives():
    """A plain `custom_op` would give a tangent of zero. That of `exp(t G) x` along `t` is `G exp(t G) x`."""
    family = random_family(0, channels=1)
    graph = ([], family.pattern.edge_index.original, family.pattern.layout.original)
    rates = family.rates.original.T.contiguous()
    x = randn(1, 9, 4)
    with forward_ad.dual_level():
        y, tangent = forward_ad.unpack_dual(torch.ops.giof.series(x, forward_ad.make_dual(rates, rates), *graph))
    generator = torch.from_numpy(dense_bases(*random_geometry(0, channels=1)))
    torch.testing.assert_close(tangent, generator @ y)
    inputs = (x.requires_grad_(), rates.clone().requires_grad_())
    assert gradgradcheck(lambda *inputs: torch.ops.giof.series(*inputs, *graph), inputs, fast_mode=True)


def test_func_grad_and_vmap(case):
    layer, x, rest = case
    several = torch.stack([x, 2 * x, -x])
    gradient = torch.func.grad(lambda x: layer(x, *rest).sin().sum())
    outputs, gradients = zip(*(both_ways(layer, each, rest) for each in several), strict=True)
    expected = torch.stack([each[0] for each in gradients])
    torch.testing.assert_close(gradient(x), expected[0])
    torch.testing.assert_close(torch.vmap(lambda x: layer(x, *rest))(several), torch.stack(outputs))
    torch.testing.assert_close(torch.vmap(gradient)(several), expected)


@pytest.mark.filterwarnings("ignore")
def test_a_vectorized_jacobian(case):
    layer, x, rest = case
    if isinstance(layer, BalancedTransportLayer):
        pytest.skip("torch's older vmap cannot read whether the scaling has converged")
    jacobians = [torch.autograd.functional.jacobian(lambda x: layer(x, *rest), x, vectorize=v) for v in (True, False)]
    torch.testing.assert_close(*jacobians)


def test_func_jvp(case):
    layer, x, rest = case
    direction = randn(*x.shape, seed=1)
    _, tangent = torch.func.jvp(lambda x: layer(x, *rest), (x,), (direction,))
    difference = layer(x + 1e-6 * direction, *rest) - layer(x - 1e-6 * direction, *rest)
    torch.testing.assert_close(tangent, difference / 2e-6, rtol=0, atol=1e-6)


@pytest.mark.filterwarnings("ignore")
def test_tracing_is_refused():
    with torch.no_grad(), pytest.raises(RuntimeError, match="cannot record"):
        torch.jit.trace(PropagationLayer(random_family(0), 4), torch.ones(2, 9, 4))
