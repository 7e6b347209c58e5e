"""Times `GIOFConv`, forward and backward, on a new batch of 128 graphs of 20 to 200 nodes in each call."""

from collections.abc import Callable
from functools import partial
from itertools import cycle

import numpy as np
import torch
from common import milliseconds, row, table
from scipy.spatial import KDTree
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.data import Batch, Data
from torch_geometric.nn import APPNP, global_mean_pool
from torch_geometric.utils import scatter

from giof import GIOFConv
from giof.operators.series import Series

FEATURES = 64
CHANNELS = 4
Model = Callable[[Batch], Tensor]


def nearest_neighbours(rng: np.random.Generator, neighbours: int) -> Data:
    """Make a graph of random points, in which each takes from its nearest."""
    nodes = rng.integers(20, 201)
    points = rng.random((nodes, 2))
    sources = KDTree(points).query(points, neighbours + 1)[1][:, 1:].ravel()
    edge_index = torch.tensor(np.stack([sources, np.arange(nodes).repeat(neighbours)]))
    return Data(torch.randn(nodes, FEATURES), edge_index, torch.rand(len(sources), CHANNELS))


def in_plain_torch(conv: GIOFConv, data: Batch) -> Tensor:
    """Compute the same layer, with the series of the batch's largest exit rate."""
    source, target = data.edge_index
    graph = data.batch[target]
    means = scatter(data.edge_attr, graph, dim_size=data.num_graphs) / data.ptr.diff()[:, None]
    weights = conv.scaled_weights(global_mean_pool(data.x, data.batch, data.num_graphs)) / means
    rates = (weights.index_select(0, graph) * data.edge_attr).sum(dim=1, keepdim=True)
    exits = scatter(rates, target, dim_size=data.num_nodes)
    series = Series.exponential(np.array([exits.max().item()]), itemsize=4)
    moving = rates * series.factors[0]
    staying = 1 - exits * series.factors[0]
    *earlier, last = series.coefficients[0, : series.terms[0]].tolist()
    x = conv.down(data.x)
    y = last * x
    for coefficient in reversed(earlier):
        y = torch.add(staying * y, x, alpha=coefficient).index_add(0, target, moving * y.index_select(0, source))
    return data.x + conv.up(functional.gelu(y))


def with_appnp(conv: GIOFConv, appnp: nn.Module, data: Batch) -> Tensor:
    """Put PyG's APPNP into the same bottleneck."""
    return conv.around(lambda h: appnp(h, data.edge_index, data.edge_attr.sum(dim=1)), data.x)


def with_giof(conv: GIOFConv, data: Batch) -> Tensor:
    return conv(data.x, data.edge_index, data.edge_attr, data.batch, data.num_graphs)


def updater(model: Model, batches: list[Batch]) -> Callable[[], None]:
    stream = cycle(batches)
    return lambda: model(next(stream)).sum().backward()


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    conv = GIOFConv(FEATURES, CHANNELS)
    models = {
        "giof": partial(with_giof, conv),
        "plain": partial(in_plain_torch, conv),
        "appnp": partial(with_appnp, conv, APPNP(K=10, alpha=0.1)),
    }
    table("Edges for a node", "`GIOFConv` (ms)", "The same in plain torch", "PyG's `APPNP`, 10 steps")
    for neighbours in (3, 8, 16):
        batches = [Batch.from_data_list([nearest_neighbours(rng, neighbours) for _ in range(128)]) for _ in range(8)]
        torch.testing.assert_close(models["giof"](batches[0]), models["plain"](batches[0]), rtol=0, atol=1e-4)
        ms = milliseconds({name: updater(model, batches) for name, model in models.items()}, rounds=5)
        others = (f"{ms[name]:.1f} ms ({ms[name] / ms['giof']:.1f}x)" for name in ("plain", "appnp"))
        row(neighbours, f"{ms['giof']:.1f}", *others)


if __name__ == "__main__":
    main()
