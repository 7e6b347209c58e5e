"""Times `propagate`, forward and backward, beside the best plain-torch form, varying one thing at a time."""

import statistics
from functools import partial

from common import milliseconds, pems_bay, row, scattered, table
from plain_torch import Form, forms
from propagate import arguments, both_ways, check
from torch import Tensor

from giof import OperatorFamily

SWEEPS = {"samples": (1, 4, 64, 256), "features": (3, 8, 50, 128), "scale": (0.1, 0.5, 10, 50)}
NODES = (50, 1000, 10_000, 100_000)
#: The other forms are behind one of these in every case that we tried.
RIVALS = ("shared_csr_own_backward", "nodes_first_index_add", "dense_bmm")
#: Autograd keeps every term, so plain torch takes a large batch in parts of at most this many numbers.
PART = 6_400_000


def in_parts(form: Form, given: list[Tensor]) -> None:
    for part in zip(*(tensor.split(max(1, PART // given[0][0].numel())) for tensor in given), strict=True):
        both_ways(form, list(part))


def lead(case: str, family: OperatorFamily, **sizes: float) -> float:
    given, rivals = arguments(family, **sizes), {name: form for name, form in forms(family).items() if name in RIVALS}
    if family.num_nodes > 10_000:  # Its messages would take tens of GB.
        del rivals["nodes_first_index_add"]
    else:
        for form in rivals.values():
            check(form, family, [tensor[:1] for tensor in given])
    calls = {name: partial(in_parts, form, given) for name, form in rivals.items()}
    ms = milliseconds({"kernel": partial(both_ways, family.propagate, given), **calls})
    best, by_edge = min(rivals, key=ms.__getitem__), 1e3 * ms["kernel"] / family.num_edges
    row(
        case, f"{ms['kernel']:.2f}", f"{by_edge:.2f}", f"`{best}`", f"{ms[best]:.1f}", f"{ms[best] / ms['kernel']:.1f}x"
    )
    return ms[best] / ms["kernel"]


def main() -> None:
    geometry = pems_bay(__doc__)
    family = OperatorFamily(geometry.edge_index, geometry.channels)
    table("Case", "Kernel (ms)", "Per edge (µs)", "Best plain form", "Its time (ms)", "Lead")
    leads = [lead("PEMS-BAY", family)]
    leads += [lead(f"{name} {size}", family, **{name: size}) for name, sizes in SWEEPS.items() for size in sizes]
    for graph in map(scattered, NODES):
        leads.append(lead(f"nodes {graph.size:,}", OperatorFamily(graph.edge_index, graph.channels)))
    small = scattered(90)
    lead("90 nodes, 3 samples, 5 features", OperatorFamily(small.edge_index, small.channels), samples=3, features=5)
    print(f"\nGeometric mean {statistics.geometric_mean(leads):.1f}x, least {min(leads):.1f}x")


if __name__ == "__main__":
    main()
