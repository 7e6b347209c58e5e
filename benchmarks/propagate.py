"""Times `propagate`, forward and backward, beside every plain-torch form: 16 samples, 16 features, scale 2."""

from functools import partial

import torch
from common import milliseconds, pems_bay, row, table
from plain_torch import Form, forms
from torch import Tensor

from giof import OperatorFamily
from giof.network.geometry import Geometry


def arguments(family: OperatorFamily, samples: int = 16, features: int = 16, scale: float = 2.0) -> list[Tensor]:
    torch.manual_seed(0)
    x, weights = torch.randn(samples, family.num_nodes, features), torch.randn(samples, family.num_channels)
    return [x, weights.softmax(dim=1), torch.full((samples,), float(scale))]


def both_ways(form: Form, given: list[Tensor]) -> tuple[Tensor, ...]:
    given = [tensor.detach().requires_grad_() for tensor in given]
    y = form(*given)
    return y, *torch.autograd.grad(y, given, given[0].detach())


def check(form: Form, family: OperatorFamily, given: list[Tensor]) -> None:
    """A form is timed only if it gives the kernel's outputs and gradients."""
    for theirs, ours in zip(both_ways(form, given), both_ways(family.propagate, given), strict=True):
        torch.testing.assert_close(theirs, ours, rtol=0, atol=1e-3 * ours.abs().max().item())


def compare(family: OperatorFamily) -> dict[str, float]:
    given, every = arguments(family), {"kernel": family.propagate, **forms(family)}
    for form in every.values():
        check(form, family, [tensor[:2] for tensor in given])
    return milliseconds({name: partial(both_ways, form, given) for name, form in every.items()})


def families(geometry: Geometry) -> dict[str, OperatorFamily]:
    """Make the three graphs of PEMS-BAY: all eight channels, and the road edges in three bands or as one channel."""
    road = geometry.channels[:, :3].any(axis=1)
    edges = geometry.edge_index[:, road]
    bands = geometry.channels[road, :3]
    made = [
        OperatorFamily(geometry.edge_index, geometry.channels),
        OperatorFamily(edges, bands, geometry.size),
        OperatorFamily(edges, bands.sum(axis=1), geometry.size),
    ]
    return {f"{family.num_edges:,} edges, R = {family.num_channels}": family for family in made}


def main() -> None:
    graphs = families(pems_bay(__doc__))
    results = [compare(family) for family in graphs.values()]
    table("Form", *graphs)
    for name in results[0]:
        row(f"`{name}`", *(f"{ms[name]:.1f} ms ({ms[name] / ms['kernel']:.1f}x)" for ms in results))


if __name__ == "__main__":
    main()
