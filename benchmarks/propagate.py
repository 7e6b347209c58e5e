"""Times `propagate`, forward and backward, beside plain torch: 16 samples, 16 features, scale 2."""

from functools import partial

import torch
from common import milliseconds, pems_bay
from plain_torch import Form, forms

from giof import OperatorFamily


def compare(family: OperatorFamily) -> dict[str, float]:
    torch.manual_seed(0)
    x, dy = torch.randn(2, 16, family.num_nodes, 16)
    weights, scale = torch.randn(16, family.num_channels).softmax(dim=1), torch.full((16,), 2.0)
    given = [tensor.requires_grad_() for tensor in (x, weights, scale)]

    def both_ways(form: Form) -> tuple[torch.Tensor, ...]:
        y = form(*given)
        return y, *torch.autograd.grad(y, given, dy)

    every = {"kernel": family.propagate, **forms(family)}
    for form in every.values():
        for theirs, ours in zip(both_ways(form), both_ways(family.propagate), strict=True):
            torch.testing.assert_close(theirs, ours, rtol=0, atol=1e-4 * ours.abs().max().item())
    return milliseconds({name: partial(both_ways, form) for name, form in every.items()}, rounds=3)


def main() -> None:
    geometry = pems_bay(__doc__)
    road = geometry.channels[:, :3].any(axis=1)
    edges, bands = geometry.edge_index[:, road], geometry.channels[road, :3]
    families = [
        OperatorFamily(geometry.edge_index, geometry.channels),
        OperatorFamily(edges, bands, geometry.size),
        OperatorFamily(edges, bands.sum(axis=1), geometry.size),
    ]
    results = [compare(family) for family in families]
    print("| Form |", *(f"{family.num_edges:,} edges, R = {family.num_channels} |" for family in families))
    print("|---|" + "---:|" * len(families))
    for name in results[0]:
        print(f"| `{name}` |", *(f"{ms[name]:.1f} ms ({ms[name] / ms['kernel']:.1f}x) |" for ms in results))


if __name__ == "__main__":
    main()
