"""GCN (Kipf and Welling, 2017): PyG's `GCNConv(16, 16)`."""

import torch
from torch import Tensor, nn

from giof.methods._backbone import BOTTLENECK, Backbone
from giof.methods._convolution import ConvolutionBlock, glorot, normalized_adjacency
from giof.methods._interface import Setup
from giof.network.geometry import Geometry
from giof.operators import sparse
from giof.operators.dense import linear
from giof.operators.pattern import Pattern


class GCN(nn.Module):
    """One product with the normalized adjacency matrix, and a linear layer."""

    entries: Tensor

    def __init__(self, geometry: Geometry) -> None:
        super().__init__()
        self.pattern = Pattern(geometry.edge_index, geometry.size)
        self.register_buffer("entries", normalized_adjacency(geometry), persistent=False)
        self.weight = glorot(BOTTLENECK, BOTTLENECK)
        self.bias = nn.Parameter(torch.zeros(BOTTLENECK))

    def forward(self, x: Tensor) -> Tensor:
        return linear(sparse.product(self.pattern, self.entries, x), self.weight, self.bias)


def build(setup: Setup) -> nn.Module:
    """Build the backbone with GCN's blocks."""
    return Backbone(setup, lambda: ConvolutionBlock(setup.geometry, GCN(setup.geometry)))
