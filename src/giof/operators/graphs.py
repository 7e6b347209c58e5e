"""What is taken over each graph of a batch by itself: its mean features, and the normalization of its channels."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Graphs:
    """Which graph each node and each edge belongs to. With `of_node` as None, all are in one."""

    nodes: int
    count: int = 1
    of_node: Tensor | None = None
    of_edge: Tensor | None = None

    def mean(self, x: Tensor) -> Tensor:
        """Average `(B, n, C)` over each graph's nodes, `(B, graphs, C)`. An empty graph has zeros."""
        if self.of_node is None:
            return x.sum(dim=1, keepdim=True) / max(self.nodes, 1)
        wide = x.to(torch.promote_types(x.dtype, torch.float32))
        sums = wide.new_zeros(x.shape[0], self.count, x.shape[2]).index_add(1, self.of_node, wide)
        return (sums / self._sizes(wide).clamp(min=1)).to(x.dtype)

    def normalized(self, channels: Tensor) -> Tensor:
        """Scale each of the `(E, R)` channels to a mean exit rate of 1 in each graph, where it is not all zero."""
        if self.of_edge is None:
            means = channels.sum(dim=0, keepdim=True) / max(self.nodes, 1)
        else:
            totals = channels.new_zeros(self.count, channels.shape[1]).index_add(0, self.of_edge, channels)
            means = totals / self._sizes(channels).clamp(min=1)
        # Dividing by infinity keeps an all-zero channel at zero, with no gradient. A sum that overflowed gives NaN.
        means = torch.where(means > 0, means + 0 * means, torch.inf)
        return channels / (means if self.of_edge is None else means.index_select(0, self.of_edge))

    def mixed(self, weights: Tensor, rates: Tensor) -> Tensor:
        """Mix the `(E, R)` rates by each graph's `(B, graphs, R)` weights, into `(B, E)`."""
        if self.of_edge is not None:
            return (weights.index_select(1, self.of_edge) * rates).sum(dim=2)
        return combine(weights[:, 0], rates)

    def _sizes(self, like: Tensor) -> Tensor:
        assert self.of_node is not None
        return like.new_zeros(self.count, 1).index_add(0, self.of_node, like.new_ones(self.nodes, 1))


def combine(weights: Tensor, rates: Tensor) -> Tensor:
    """Mix `(E, R)` rates by `(..., R)` weights into `(..., E)`, in their own precision even under autocast."""
    device = weights.device.type
    if device != "meta" and torch.is_autocast_enabled(device):
        with torch.autocast(device, enabled=False):
            return weights @ rates.T
    return weights @ rates.T
