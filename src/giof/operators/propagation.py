"""Algorithm 3 of Zhang, Yu and Lan (arXiv:2609.33089): the propagation layer."""

import math

from torch import Tensor, nn

from giof.operators import sparse
from giof.operators.bottleneck import Bottleneck, selector
from giof.operators.family import OperatorFamily, combine, size_of


class PropagationLayer(Bottleneck):
    """A residual bottleneck around `exp(tau L)`, with `L = sum_r alpha_r G_r` and `tau` chosen by the context.

    `alpha = softmax(f(c))` and `tau = max_scale * sigmoid(s(c))`. Whatever is learned, the operator is
    non-negative and its rows sum to 1, so it never enlarges the largest feature.

    Args:
        family: the geometry.
        in_channels, hidden_channels, context_channels: see `Bottleneck`.
        max_scale: the bound on `tau`, which is the mean number of hops.
    """

    def __init__(
        self,
        family: OperatorFamily,
        in_channels: int,
        hidden_channels: int = 16,
        context_channels: int | None = None,
        max_scale: float = 4.0,
    ) -> None:
        super().__init__(size_of(family), in_channels, hidden_channels, context_channels)
        if not 0 < max_scale < math.inf:
            raise ValueError(f"max_scale must be positive and finite, not {max_scale!r}")
        self.family, self.max_scale = family, float(max_scale)
        self.selector: nn.Module = selector(self.context_channels, family.num_channels + 1)

    def select(self, context: Tensor) -> tuple[Tensor, Tensor]:
        """`alpha`, `(B, R)`, and `tau`, `(B,)`."""
        logits = self.selector(context)
        return logits[..., :-1].softmax(dim=-1), self.max_scale * logits[..., -1].sigmoid()

    def operate(self, h: Tensor, context: Tensor) -> Tensor:
        (weights, scale), family = self.select(context), self.family
        if h.is_cpu:
            return family.propagate(h, weights, scale)
        ceiling = self.max_scale * family.max_exit_rate
        return sparse.exponential(family.pattern, combine(weights * scale[:, None], family.bases), h, ceiling)
