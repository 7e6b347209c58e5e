"""GATv2 (Brody, Alon and Yahav, 2022): PyG's `GATv2Conv(16, 16 // heads, heads)`."""

import torch
from torch import Tensor, nn

from giof.errors import GiofError
from giof.methods._backbone import BOTTLENECK, Backbone
from giof.methods._convolution import ConvolutionBlock, glorot
from giof.methods._interface import Setup
from giof.methods._pair_scores import pair_scores
from giof.network.geometry import Geometry
from giof.operators import sparse
from giof.operators.dense import RowLinear
from giof.operators.pattern import Pattern


class GATv2(nn.Module):
    """Attention over each node's incoming edges and itself. Several heads share out the features among them."""

    def __init__(self, geometry: Geometry, heads: int = 1) -> None:
        super().__init__()
        self.pattern = Pattern(geometry.edge_index, geometry.size)  # Its diagonal is PyG's self-loops.
        self.sender = RowLinear(BOTTLENECK, BOTTLENECK)
        self.receiver = RowLinear(BOTTLENECK, BOTTLENECK)
        self.sender.weight = glorot(BOTTLENECK, BOTTLENECK)
        self.receiver.weight = glorot(BOTTLENECK, BOTTLENECK)
        self.attention = glorot(heads, BOTTLENECK // heads)
        self.bias = nn.Parameter(torch.zeros(BOTTLENECK))

    def forward(self, x: Tensor) -> Tensor:
        heads = len(self.attention)
        by_head = zip(self.sender(x).chunk(heads, 2), self.receiver(x).chunk(heads, 2), self.attention, strict=True)
        return torch.cat([self._attend(*head) for head in by_head], dim=2) + self.bias

    def _attend(self, sent: Tensor, received: Tensor, attention: Tensor) -> Tensor:
        source, target = self.pattern.entry_ends(sent)
        scores = pair_scores(sent, received, (source, target), attention, slope=0.2)
        # A softmax over each node's entries. The division by their total comes after the sum.
        targets = target.expand_as(scores)
        zeros = scores.new_zeros(sent.shape[:2])
        largest = zeros.scatter_reduce(1, targets, scores.detach(), "amax", include_self=False)
        weights = (scores - largest.gather(1, targets)).exp()
        totals = zeros.scatter_add(1, targets, weights)
        return sparse.product(self.pattern, weights, sent) / totals[..., None]


def build(setup: Setup, heads: int = 1) -> nn.Module:
    """Build the backbone with GATv2's blocks. The `heads` are joined end to end, so the size stays the same."""
    if heads not in (1, 2, 4, 8):
        raise GiofError(f"the settings of gatv2: `heads` is 1, 2, 4 or 8, not {heads!r}")
    return Backbone(setup, lambda: ConvolutionBlock(setup.geometry, GATv2(setup.geometry, heads)))
