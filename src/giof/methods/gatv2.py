"""GATv2 (Brody, Alon and Yahav, 2022): PyG's `GATv2Conv(16, 16)`, with one head."""

import torch
from torch import Tensor, nn

from giof.data.geometry import Geometry
from giof.methods._backbone import BOTTLENECK, Backbone
from giof.methods._convolution import ConvolutionBlock, glorot
from giof.methods._interface import Setup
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
        by_node = x.transpose(0, 1).contiguous()  # One index then moves a node's features for all samples.
        sent = self.sender(by_node)
        pairs = sent.index_select(0, source).add_(self.receiver(by_node).index_select(0, target))
        scores = nn.functional.leaky_relu_(pairs, 0.2) @ self.attention[0]
        zeros = scores.new_zeros(by_node.shape[:2])
        tops = zeros.scatter_reduce(0, target[:, None].expand_as(scores), scores.detach(), "amax", include_self=False)
        weights = (scores - tops.index_select(0, target)).exp().T.contiguous()
        totals = self.pattern.row_sums(weights[:, : self.pattern.num_edges]) + weights[:, self.pattern.num_edges :]
        return torch.addcdiv(self.bias, sparse.product(self.pattern, weights, sent.transpose(0, 1)), totals[..., None])


def build(setup: Setup) -> nn.Module:
    return Backbone(setup, lambda: ConvolutionBlock(setup.geometry, GATv2(setup.geometry)))
