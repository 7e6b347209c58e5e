"""The residual bottleneck that every layer shares, and the selector that reads its context."""

from collections.abc import Callable

from torch import Tensor, nn
from torch.nn import functional

from giof.operators import checks
from giof.operators.dense import RowLinear
from giof.operators.family import OperatorFamily

SELECTOR_WIDTH = 32


class Residual(nn.Module):
    """`x + up(gelu(operator(down(x))))`, where the operator mixes the nodes.

    Args:
        in_channels: the features of each node, in and out.
        hidden_channels: the features that the operator acts on.
    """

    def __init__(self, in_channels: int, hidden_channels: int) -> None:
        super().__init__()
        self.in_channels = checks.count("in_channels", in_channels)
        self.hidden_channels = checks.count("hidden_channels", hidden_channels)
        self.down = RowLinear(self.in_channels, self.hidden_channels, bias=False)
        self.up = RowLinear(self.hidden_channels, self.in_channels, bias=False)

    def around(self, operator: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
        """Apply the whole layer to `(B, n, in_channels)` features."""
        return x + self.up(functional.gelu(operator(self.down(x))))


class Bottleneck(Residual):
    """A residual layer on a fixed graph, whose operator is picked by a context. A subclass supplies `operate`.

    Args:
        num_nodes: the size of the graph.
        in_channels, hidden_channels: see `Residual`.
        context_channels: the length of the context. By default the context is the mean of `x` over the nodes,
            or any vector of `in_channels` numbers that the caller passes.
    """

    def __init__(
        self, num_nodes: int, in_channels: int, hidden_channels: int = 16, context_channels: int | None = None
    ) -> None:
        super().__init__(in_channels, hidden_channels)
        self.num_nodes = num_nodes
        self.context_channels = checks.count(
            "context_channels", in_channels if context_channels is None else context_channels
        )

    def operate(self, h: Tensor, context: Tensor) -> Tensor:
        """Mix `h`, `(B, n, hidden_channels)`, across the nodes. `context` is `(B, context_channels)`."""
        raise NotImplementedError

    def forward(self, x: Tensor, context: Tensor | None = None) -> Tensor:
        """`x` is `(B, n, C)` or `(n, C)`. `context` is `(B, context_channels)`, or one vector for all."""
        samples = checks.features(x, self.num_nodes, self.in_channels)
        if context is None:
            if self.context_channels != self.in_channels:
                raise ValueError(f"context is required, since context_channels is {self.context_channels}")
            context = self._mean(samples)
        shape = (samples.shape[0], *self._context_shape())
        checked = checks.broadcast("context", context, shape, 1, samples)
        y = self.around(lambda h: self.operate(h, checked), samples)
        return y if x.dim() == 3 else y[0]

    def _mean(self, x: Tensor) -> Tensor:
        return x.mean(dim=1)

    def _context_shape(self) -> tuple[int, ...]:
        return (self.context_channels,)


class FamilyLayer(Bottleneck):
    """A bottleneck on an operator family. If that is a batch, each graph has a context of its own."""

    def __init__(
        self, family: OperatorFamily, in_channels: int, hidden_channels: int, context_channels: int | None
    ) -> None:
        if not isinstance(family, OperatorFamily):
            raise ValueError(f"family must be an OperatorFamily, not {type(family).__name__}")
        super().__init__(family.num_nodes, in_channels, hidden_channels, context_channels)
        self.family = family

    def _mean(self, x: Tensor) -> Tensor:
        return self.family.graphs(x).mean(x) if self.family.is_batch else super()._mean(x)

    def _context_shape(self) -> tuple[int, ...]:
        return (self.family.num_graphs, self.context_channels) if self.family.is_batch else super()._context_shape()


def selector(context_channels: int, outputs: int) -> nn.Sequential:
    """Make a two-layer network from the context to an operator's coefficients."""
    return nn.Sequential(nn.Linear(context_channels, SELECTOR_WIDTH), nn.GELU(), nn.Linear(SELECTOR_WIDTH, outputs))
