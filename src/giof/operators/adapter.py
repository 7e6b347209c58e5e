"""Algorithm 2 of Zhang, Yu and Lan (arXiv:2609.33089): the residual adapter."""

import torch
from torch import Tensor, nn

from giof.operators import sparse
from giof.operators.bottleneck import FamilyLayer, selector
from giof.operators.family import OperatorFamily


class ResidualAdapter(FamilyLayer):
    """A residual bottleneck around `A = sum_r theta_r(c) W_r / m_r + Diag(delta(c))`, with signed coefficients.

    `A` has `n + R` degrees of freedom, reaches one hop, and has no bound on its norm. The layer starts as the
    identity map, with `up = 0`, `theta = 0` and `delta = 1`. It has a gradient there, so it can be added to a
    frozen model without changing that model's output.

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
        if family.is_batch:
            raise ValueError("family must be one graph, with no batch: the adapter has parameters for each node")
        self.selector = selector(self.context_channels, family.num_channels + family.num_nodes)
        for parameter in (self.up.weight, *self.selector[-1].parameters()):
            nn.init.zeros_(parameter)

    def select(self, context: Tensor) -> tuple[Tensor, Tensor]:
        """Give what each context picks: `theta`, `(B, R)`, and `delta`, `(B, n)`."""
        theta, change = self.selector(context).split([self.family.num_channels, self.num_nodes], dim=-1)
        return theta, 1 + change

    def operate(self, h: Tensor, context: Tensor) -> Tensor:
        return adapt(self.family, h, *self.select(context))


def adapt(family: OperatorFamily, x: Tensor, theta: Tensor, delta: Tensor) -> Tensor:
    """Compute `(sum_r theta_r W_r / m_r + Diag(delta)) x`, for shapes `(B, n, C)`, `(B, R)` and `(B, n)`."""
    entries = torch.cat([family.mix(theta), sparse.widened(delta)], dim=1)
    return sparse.product(family.pattern, entries, x)
