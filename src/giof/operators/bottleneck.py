"""The residual bottleneck that every layer shares, and the selector that reads its context."""

from torch import Tensor, nn
from torch.nn import functional

from giof.operators import checks

SELECTOR_WIDTH = 32


class Bottleneck(nn.Module):
    """`x + up(gelu(operate(down(x), context)))`. A subclass supplies `operate`.

    Args:
        num_nodes: the size of the graph.
        in_channels: the features of each node, in and out.
        hidden_channels: the features that the operator acts on.
        context_channels: the length of the context. By default the context is the mean of `x` over the nodes,
            or any vector of `in_channels` numbers that the caller passes.
    """

    def __init__(
        self, num_nodes: int, in_channels: int, hidden_channels: int = 16, context_channels: int | None = None
    ) -> None:
        super().__init__()
        self.num_nodes = num_nodes
        self.in_channels = checks.count("in_channels", in_channels)
        self.hidden_channels = checks.count("hidden_channels", hidden_channels)
        self.context_channels = checks.count(
            "context_channels", in_channels if context_channels is None else context_channels
        )
        self.down = nn.Linear(self.in_channels, self.hidden_channels, bias=False)
        self.up = nn.Linear(self.hidden_channels, self.in_channels, bias=False)

    def operate(self, h: Tensor, context: Tensor) -> Tensor:
        """Mixes `h`, `(B, n, hidden_channels)`, across the nodes. `context` is `(B, context_channels)`."""
        raise NotImplementedError

    def forward(self, x: Tensor, context: Tensor | None = None) -> Tensor:
        """`x` is `(B, n, C)` or `(n, C)`; `context` is `(B, context_channels)`, or one vector for all."""
        batch = checks.features(x, self.num_nodes, self.in_channels)
        if context is None:
            if self.context_channels != self.in_channels:
                raise ValueError(f"context is required, since context_channels is {self.context_channels}")
            context = batch.mean(dim=1)
        context = checks.per_sample("context", context, (self.context_channels,), batch)
        return x + self.up(functional.gelu(self.operate(self.down(batch), context))).view_as(x)


def selector(context_channels: int, outputs: int) -> nn.Sequential:
    """A two-layer network from the context to an operator's coefficients."""
    return nn.Sequential(nn.Linear(context_channels, SELECTOR_WIDTH), nn.GELU(), nn.Linear(SELECTOR_WIDTH, outputs))
