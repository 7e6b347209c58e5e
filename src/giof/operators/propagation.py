"""Algorithm 3 of Zhang, Yu and Lan (arXiv:2609.33089), on a fixed graph and on graphs that come with each call."""

import math

import torch
from torch import Tensor, nn

from giof.operators import checks, sparse
from giof.operators.bottleneck import FamilyLayer, Residual, selector
from giof.operators.family import OperatorFamily
from giof.operators.graphs import Graphs
from giof.operators.pattern import Pattern


class _Selecting:
    """What both layers share: a `selector` whose last output gives the scale, and whose others give the mix."""

    selector: nn.Module
    max_scale: float

    def _add_selector(self, context_channels: int, channels: int, max_scale: float) -> None:
        if not 0 < max_scale < math.inf:
            raise ValueError(f"max_scale must be positive and finite, not {max_scale!r}")
        self.max_scale = float(max_scale)
        self.selector = selector(context_channels, channels + 1)

    def select(self, context: Tensor) -> tuple[Tensor, Tensor]:
        """Give what each context picks: `alpha`, `(..., R)`, and `tau`, `(...)`."""
        logits = self.selector(context)
        return logits[..., :-1].softmax(dim=-1), self.max_scale * logits[..., -1].sigmoid()

    def scaled_weights(self, context: Tensor) -> Tensor:
        """Give `tau * alpha`, in float32 at least."""
        alpha, tau = self.select(context)
        return sparse.widened(alpha) * tau.unsqueeze(-1)


class PropagationLayer(_Selecting, FamilyLayer):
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
        super().__init__(family, in_channels, hidden_channels, context_channels)
        self._add_selector(self.context_channels, family.num_channels, max_scale)

    def operate(self, h: Tensor, context: Tensor) -> Tensor:
        return sparse.exponential(self.family.pattern, self.family.mix(self.scaled_weights(context)), h)


class GIOFConv(_Selecting, Residual):
    """`PropagationLayer` for graphs that come with each call, with the signature of a PyG layer.

    Each graph of a batch has its own normalization, context and scale, so a batch gives what its graphs give one by
    one. The context is the mean of `x` over a graph's nodes. Gradients reach `edge_attr`.

    Args:
        in_channels: the features of each node, in and out.
        edge_dim: the channels of each edge, `R`.
        hidden_channels: the features that are propagated.
        max_scale: the bound on `tau`, which is the mean number of hops.
    """

    def __init__(self, in_channels: int, edge_dim: int, hidden_channels: int = 16, max_scale: float = 4.0) -> None:
        super().__init__(in_channels, hidden_channels)
        self.edge_dim = checks.count("edge_dim", edge_dim)
        self._add_selector(self.in_channels, self.edge_dim, max_scale)

    def forward(
        self,
        x: Tensor,
        edge_index: Tensor,
        edge_attr: Tensor,
        batch: Tensor | None = None,
        batch_size: int | None = None,
    ) -> Tensor:
        """Propagate over one graph, or over each graph of a batch. The result has the shape of `x`.

        Args:
            x: `(n, in_channels)`.
            edge_index: `(2, E)`, source then target: the target takes from the source. Self-loops count for nothing.
            edge_attr: `(E, edge_dim)` finite, non-negative channels, or `(E,)` for one.
            batch: `(n,)`, the graph of each node. Without it all nodes are one graph, connected or not.
            batch_size: the number of graphs, by default one more than the largest in `batch`.
        """
        if not isinstance(x, Tensor) or x.dim() != 2:
            raise ValueError(f"x must be a tensor of shape (n, {self.in_channels}), with the nodes of all graphs")
        nodes = x.shape[0]
        sample = checks.features(x, nodes, self.in_channels)
        edge_index = checks.edges(edge_index)
        channels = checks.channel_table("edge_attr", edge_attr, edge_index.shape[1], self.edge_dim)
        channels = checks.non_negative("edge_attr", sparse.widened(channels))
        source, target = edge_index

        if batch is None:
            if batch_size not in (None, 1):
                raise ValueError(f"batch is required, since batch_size is {batch_size}")
            pattern = Pattern(edge_index, nodes)
            graphs = Graphs(nodes)
        else:
            batch = checks.graph_numbers(batch, nodes)
            if batch_size is None:
                batch_size = int(batch.max().clamp(min=0)) + 1 if nodes else 0
            elif isinstance(batch_size, float):
                raise ValueError(f"batch_size must be an integer, not {batch_size!r}")
            pattern = Pattern(edge_index, nodes, batch, batch_size)
            graphs = Graphs(nodes, batch_size, batch, batch.index_select(0, target))
        weights = self.scaled_weights(graphs.mean(sample))
        # Normalized in the better of the two precisions, so that neither loses digits or range.
        channels = channels.to(torch.promote_types(channels.dtype, weights.dtype))
        bases = graphs.normalized(channels * (source != target).unsqueeze(1))
        rates = graphs.mixed(weights, bases.to(weights.dtype))
        return self.around(lambda h: sparse.exponential(pattern, rates, h), sample)[0]

    def reset_parameters(self) -> None:
        """Draw all parameters anew, as PyG's containers expect of a layer."""
        for module in self.modules():
            if isinstance(module, nn.Linear):
                module.reset_parameters()

    def extra_repr(self) -> str:
        return f"{self.in_channels}, edge_dim={self.edge_dim}"
