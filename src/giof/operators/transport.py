"""Algorithm 1 of Zhang, Yu and Lan (arXiv:2609.33089): the balanced transport layer."""

import math

import torch
from torch import Tensor

from giof.operators import checks, sparse
from giof.operators.bottleneck import Bottleneck, selector
from giof.operators.family import OperatorFamily, combine, size_of
from giof.operators.pattern import Pattern

#: How far from 1 a row sum may be when the scaling stops, by the size in bytes of the floating-point type.
TOLERANCE = {4: 2e-6, 8: 1e-13}
MAX_STEPS = 500


class BalancedTransportLayer(Bottleneck):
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
        super().__init__(size_of(family), in_channels, hidden_channels, context_channels)
        self.family, self.undirected = family, _undirected(family)
        self.selector = selector(self.context_channels, family.num_channels)

    def select(self, context: Tensor) -> Tensor:
        """`eta`, `(B, R)`."""
        return self.selector(context).softmax(dim=-1)

    def operate(self, h: Tensor, context: Tensor) -> Tensor:
        eta, pattern = self.select(context), self.undirected.pattern
        return sparse.product(pattern, _balanced(pattern, combine(eta, self.undirected.rates)), h)


def _undirected(family: OperatorFamily) -> OperatorFamily:
    """The family of the channels `(W_r / m_r + W_r^T / m_r) / 2`, whose mean row sums are still 1."""
    edges, rates = family.edge_index, family.rates.like(torch.empty(0, dtype=torch.float64, device="cpu")).T
    return OperatorFamily(torch.cat([edges, edges.flip(0)], dim=1), rates.repeat(2, 1), family.num_nodes)


@sparse.eager
def _balanced(pattern: Pattern, rates: Tensor) -> Tensor:
    """The entries of `Diag(d) K Diag(d)`, by the symmetric Sinkhorn step `d <- sqrt(d / (K d))`."""
    checks.non_negative("weights", rates)
    tolerance = TOLERANCE[rates.element_size()]
    d = rates.new_ones(len(rates), pattern.size, 1)
    entries = torch.cat([rates, d[..., 0]], dim=1)
    for step in range(MAX_STEPS):
        scaled = sparse.product(pattern, entries, d)
        # The derivative of `d` takes this many steps to settle, even where `d` itself starts at its answer.
        if step >= -math.log2(tolerance) and ((d * scaled - 1).abs() <= tolerance).all():
            break
        d = (d / scaled).sqrt()
    target, source = (ends.like(d)[: pattern.num_edges] for ends in (pattern.row, pattern.column))
    edges = rates * d[:, target, 0] * d[:, source, 0]
    # The diagonal takes up what is left, so the sums are 1 even on a graph where the steps converge slowly.
    outflow = pattern.row_sums(edges)
    shrink = outflow.amax(dim=1, keepdim=True).clamp(min=1)
    return torch.cat([edges / shrink, 1 - outflow / shrink], dim=1)
