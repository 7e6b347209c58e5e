"""GATv2 (Brody, Alon and Yahav, 2022): PyG's `GATv2Conv(16, 16)`, with one head."""

import torch
from torch import Tensor, nn

from giof.methods._backbone import BOTTLENECK, Backbone
from giof.methods._convolution import ConvolutionBlock, glorot
from giof.methods._interface import Setup
from giof.methods._pair_scores import pair_scores
from giof.network.geometry import Geometry
from giof.operators import sparse
from giof.operators.pattern import Pattern


class GATv2(nn.Module):
    def __init__(self, geometry: Geometry) -> None:
        super().__init__()
        self.pattern = Pattern(geometry.edge_index, geometry.size)  # Its diagonal is PyG's self-loops.
        self.sender, self.receiver = nn.Linear(BOTTLENECK, BOTTLENECK), nn.Linear(BOTTLENECK, BOTTLENECK)
        self.sender.weight, self.receiver.weight = glorot(BOTTLENECK, BOTTLENECK), glorot(BOTTLENECK, BOTTLENECK)
        self.attention, self.bias = glorot(1, BOTTLENECK), nn.Parameter(torch.zeros(BOTTLENECK))

    def forward(self, x: Tensor) -> Tensor:
        source, target = self.pattern.column.like(x), self.pattern.row.like(x)
        sent = self.sender(x)
        scores = pair_scores(sent, self.receiver(x), (source, target), self.attention[0], slope=0.2)
        targets, zeros = target.expand_as(scores), scores.new_zeros(x.shape[:2])
        tops = zeros.scatter_reduce(1, targets, scores.detach(), "amax", include_self=False)
        weights = (scores - tops.gather(1, targets)).exp()
        totals = zeros.scatter_add(1, targets, weights)
        return torch.addcdiv(self.bias, sparse.product(self.pattern, weights, sent), totals[..., None])


def build(setup: Setup) -> nn.Module:
    return Backbone(setup, lambda: ConvolutionBlock(setup.geometry, GATv2(setup.geometry)))
