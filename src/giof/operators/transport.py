"""Algorithm 1 of Zhang, Yu and Lan (arXiv:2609.33089): the balanced transport layer."""

import torch
from torch import Tensor

from giof.operators import sparse
from giof.operators.bottleneck import FamilyLayer, selector
from giof.operators.family import OperatorFamily
from giof.operators.sinkhorn import balance


class BalancedTransportLayer(FamilyLayer):
    """A residual bottleneck around a doubly stochastic matrix, which conserves the total of each feature.

    `K = I + (A + A^T) / 2`, with `A = sum_r eta_r W_r / m_r` and `eta = softmax(g(c))`, is scaled to
    `Diag(d) K Diag(d)` with unit row and column sums. `K` is symmetric, so the layer ignores the direction of
    the edges. It reaches one hop.

    Args:
        family: the geometry.
        in_channels, hidden_channels, context_channels: see `Bottleneck`.
    """

    def __init__(
        self,
        family: OperatorFamily,
        in_channels: int,
        hidden_channels: int = 16,
        context_channels: int | None = None,
    ) -> None:
        super().__init__(family, in_channels, hidden_channels, context_channels)
        self.undirected = _undirected(family)
        self.selector = selector(self.context_channels, family.num_channels)

    def select(self, context: Tensor) -> Tensor:
        """Give what each context picks: `eta`, `(..., R)`."""
        return self.selector(context).softmax(dim=-1)

    def operate(self, h: Tensor, context: Tensor) -> Tensor:
        pattern = self.undirected.pattern
        wide = sparse.widened(h)
        rates = self.undirected.mix(self.select(context)).to(wide.dtype)
        scaling, shortfall = balance(pattern, rates)
        entries = torch.cat([rates, torch.ones_like(scaling)], dim=1)
        scaling = scaling.unsqueeze(-1)
        balanced = scaling * sparse.product(pattern, entries, scaling * wide)
        # The diagonal takes up what is left, so the sums are 1 even on a graph where the scaling converges slowly.
        return torch.addcmul(balanced, shortfall.unsqueeze(-1), wide).to(h.dtype)


def _undirected(family: OperatorFamily) -> OperatorFamily:
    """Make the family of the channels `(W_r / m_r + W_r^T / m_r) / 2`, whose mean row sums are still 1."""
    edges = family.edge_index
    both_ways = torch.cat([edges, edges.flip(0)], dim=1)
    batch = family.graphs(edges).of_node
    return OperatorFamily(both_ways, family.rates.original.repeat(2, 1), family.num_nodes, batch, family.num_graphs)
