"""Each baseline's convolution as PyG's own layer with the same parameters. The benchmarks use it too."""

import copy

import torch
from torch import nn
from torch_geometric import nn as pyg


class Stock(nn.Module):
    """Applies a PyG layer to a batch as PyG does: to disjoint copies of the graph.

    `twins` pairs each of our parameters with PyG's. With `static`, the batch is a dimension of the features
    instead, which GCNConv and APPNP allow, and is faster.
    """

    def __init__(self, layer, twins, geometry, edge_data=None, static=False):
        super().__init__()
        self.layer, self.twins, self.static = layer, twins, static
        self.edges = torch.tensor(geometry.edge_index)
        self.edge_data = [] if edge_data is None else [torch.tensor(edge_data, dtype=torch.float32)]
        for ours, theirs in twins:
            theirs.data = ours.detach().clone().view_as(theirs)

    def forward(self, x):
        if self.static:
            return self.layer(x, self.edges, *self.edge_data)
        samples, nodes, _ = x.shape
        edges = torch.cat([self.edges + nodes * sample for sample in range(samples)], dim=1)
        return self.layer(x.flatten(0, 1), edges, *(torch.cat([data] * samples) for data in self.edge_data)).view_as(x)


def stock(method, ours, geometry, mean=False, heads=1):
    weights = geometry.channels.sum(axis=1)
    if method == "appnp":
        return Stock(pyg.APPNP(K=10, alpha=0.1, cached=True), [], geometry, weights, static=True)
    if method == "gcn":
        layer = pyg.GCNConv(16, 16, cached=True)
        return Stock(layer, [(ours.weight, layer.lin.weight), (ours.bias, layer.bias)], geometry, weights, static=True)
    if method == "gatv2":
        layer = pyg.GATv2Conv(16, 16 // heads, heads)
        twins = [(ours.attention, layer.att), (ours.bias, layer.bias)]
        return Stock(layer, twins + _paired(ours.sender, layer.lin_l) + _paired(ours.receiver, layer.lin_r), geometry)
    if method == "monet":
        layer = pyg.GMMConv(16, 16, dim=11, kernel_size=8)
        twins = [(ours.filters, layer.g), (ours.mu, layer.mu), (ours.sigma, layer.sigma)]
        twins.append((ours.root.weight, layer.root.weight))
    else:
        layer = pyg.NNConv(16, 16, copy.deepcopy(ours.network), aggr="mean" if mean else "add")
        twins = [*_paired(ours.network, layer.nn), (ours.root.weight, layer.lin.weight)]
    return Stock(layer, [*twins, (ours.root.bias, layer.bias)], geometry, geometry.features)


def _paired(ours, theirs):
    return list(zip(ours.parameters(), theirs.parameters(), strict=True))
