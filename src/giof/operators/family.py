"""A geometry's generator bases, and propagation along any mix of them."""

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from giof.operators import checks, sparse
from giof.operators.graphs import Graphs, combine
from giof.operators.layout import check_edges
from giof.operators.pattern import Constant, Pattern


class OperatorFamily(nn.Module):
    """The generators `G_r = (W_r - Diag(W_r 1)) / m_r` of `R` channels on a fixed, directed graph.

    `W_r[i, j]` is the rate at which node `i` takes from node `j`, and `m_r` is the mean row sum of `W_r`. So
    each basis has a mean exit rate of 1, and an all-zero channel is the zero operator.

    Args:
        edge_index: `(2, E)` integers, source then target as in PyG: the target takes from the source.
            Self-loops are dropped, and repeated edges are added up.
        channels: `(E, R)` finite, non-negative weights, or `(E,)` for one channel.
        num_nodes: the number of nodes. By default it is the length of `batch`, or one more than the largest index.
        batch: `(n,)`, the graph of each node, as in a PyG `Batch`. Each graph then has its own `m_r`, weights, scale
            and context. Without it all nodes are one graph, connected or not, and so bear on each other's results.
        batch_size: the number of graphs, by default one more than the largest in `batch`.

    The geometry is copied and fixed. It follows the device and precision of the features, and is no part of
    a `state_dict`. For graphs that change from call to call, or channels that are learned, use `GIOFConv`.
    """

    def __init__(
        self,
        edge_index: Tensor | ArrayLike,
        channels: Tensor | ArrayLike,
        num_nodes: int | None = None,
        batch: Tensor | ArrayLike | None = None,
        batch_size: int | None = None,
    ) -> None:
        super().__init__()
        given = checks.edges(edge_index).cpu()
        table = checks.channel_table("channels", channels, given.shape[1])
        if table.requires_grad:
            raise ValueError("channels are fixed geometry and get no gradient: pass channels.detach(), or use GIOFConv")
        table = checks.non_negative("channels", table.cpu().double())
        if num_nodes is None:
            num_nodes = checks.indices("batch", batch).numel() if batch is not None else _one_past(given)
        self.num_nodes = checks.count("num_nodes", num_nodes)
        check_edges(given.numpy(), self.num_nodes)
        distinct, table = _merged(given, table, self.num_nodes)
        self.num_edges, self.num_channels = table.shape

        #: Whether there is a dimension for the graphs in weights, scales and contexts.
        self.is_batch = batch is not None
        self.num_graphs = 1
        self._graph_of_node = self._graph_of_edge = None
        numbers = None
        if batch is not None:
            numbers = checks.graph_numbers(batch, self.num_nodes).to("cpu", copy=True)
            self.num_graphs = checks.count(
                "batch_size", max(_one_past(numbers), 1) if batch_size is None else batch_size
            )
            self._graph_of_node = Constant(numbers)
            self._graph_of_edge = Constant(numbers[distinct[1]])
        self.pattern = Pattern(distinct, self.num_nodes, numbers, self.num_graphs)
        #: `(num_edges, R)`: each `W_r / m_r` on the edges of `edge_index`. In memory, a channel is one run.
        self.rates = Constant(self.graphs(table).normalized(table).T.contiguous().T)

    @property
    def edge_index(self) -> Tensor:
        """`(2, num_edges)`: the distinct edges, without self-loops, sorted by source and then target."""
        return self.pattern.edge_index.original.clone()

    @property
    def max_exit_rate(self) -> float:
        """The largest exit rate of any basis, and so of any convex mix of them."""
        return float(self.pattern.row_sums(self.rates.original.T).max())

    def graphs(self, like: Tensor) -> Graphs:
        """Say which graph each node and edge is in, on the device of `like`."""
        if self._graph_of_node is None or self._graph_of_edge is None:
            return Graphs(self.num_nodes)
        return Graphs(self.num_nodes, self.num_graphs, self._graph_of_node.like(like), self._graph_of_edge.like(like))

    def mix(self, weights: Tensor) -> Tensor:
        """Give the rates of `sum_r weights_r W_r / m_r`, `(B, num_edges)`, in float32 at least.

        `weights` is `(B, R)`, or `(B, graphs, R)` for a batch.
        """
        weights = sparse.widened(weights)
        rates = self.rates.like(weights)
        return self.graphs(weights).mixed(weights, rates) if self.is_batch else combine(weights, rates)

    def propagate(self, x: Tensor, weights: Tensor | ArrayLike, scale: Tensor | float) -> Tensor:
        """Compute `exp(scale * sum_r weights_r G_r) x`, twice differentiable in all three arguments.

        The operator is non-negative and its rows sum to 1, so each output is a mean of inputs. Time is linear
        in the edges and in `scale` times the largest exit rate, a product that may be at most a million.

        Args:
            x: `(B, n, C)` or `(n, C)` features. The result has their shape and type.
            weights: `(B, R)` or `(R,)`, non-negative. They need not sum to 1.
            scale: `(B,)` or one number, non-negative.

        With a `batch`, the weights are `(B, graphs, R)`, `(graphs, R)` or `(R,)`, and the scale is as they are.
        """
        wide = sparse.widened(checks.features(x, self.num_nodes))
        each = (wide.shape[0], self.num_graphs) if self.is_batch else (wide.shape[0],)
        weights = checks.non_negative(
            "weights", checks.broadcast("weights", weights, (*each, self.num_channels), 1, wide)
        )
        scale = checks.non_negative("scale", checks.broadcast("scale", scale, each, 0, wide))
        y = sparse.exponential(self.pattern, self.mix(weights * scale.unsqueeze(-1)), wide).to(x.dtype)
        return y if x.dim() == 3 else y[0]

    def dense_bases(self) -> Tensor:
        """Give each `G_r` in float64, `(R, n, n)`, for inspecting a small graph."""
        dense = torch.zeros(self.num_channels, self.num_nodes, self.num_nodes, dtype=torch.float64)
        source, target = self.pattern.edge_index.like(dense)
        dense[:, target, source] = self.rates.like(dense).T
        return dense - dense.sum(dim=2).diag_embed()

    def extra_repr(self) -> str:
        sizes = f"num_nodes={self.num_nodes}, num_edges={self.num_edges}, num_channels={self.num_channels}"
        return f"{sizes}, num_graphs={self.num_graphs}" if self.is_batch else sizes


def _one_past(indices: Tensor) -> int:
    return int(indices.max()) + 1 if indices.numel() else 0


def _merged(edge_index: Tensor, channels: Tensor, nodes: int) -> tuple[Tensor, Tensor]:
    """Drop the self-loops, and add up the repeated edges."""
    source, target = edge_index
    proper = source != target
    keys, edge = torch.unique((source * nodes + target)[proper], return_inverse=True)
    channels = channels[proper]
    if len(channels):
        channels = channels / channels.amax(dim=0).clamp(min=1)  # So that no sum overflows.
    summed = channels.new_zeros(len(keys), channels.shape[1]).index_add(0, edge, channels)
    return torch.stack([keys // nodes, keys % nodes]), summed
