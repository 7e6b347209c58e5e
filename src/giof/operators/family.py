"""A geometry's generator bases, and propagation along any mix of them."""

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from giof.operators import checks, sparse
from giof.operators.pattern import Constant, Pattern, check_ends


class OperatorFamily(nn.Module):
    """The generators `G_r = (W_r - Diag(W_r 1)) / m_r` of `R` channels on one directed graph.

    `W_r[i, j]` is the rate at which node `i` takes from node `j`, and `m_r` is the mean row sum of `W_r`. So
    each basis has a mean exit rate of 1, and an all-zero channel is the zero operator.

    Args:
        edge_index: `(2, E)` integers, source then target as in PyG: the target takes from the source.
            Self-loops are dropped, and repeated edges are added up.
        channels: `(E, R)` finite, non-negative weights, or `(E,)` for one channel.
        num_nodes: the number of nodes, by default one more than the largest index.

    The geometry is copied and fixed. It follows the device and precision of the features, and is no part of
    a `state_dict`.
    """

    def __init__(
        self, edge_index: Tensor | ArrayLike, channels: Tensor | ArrayLike, num_nodes: int | None = None
    ) -> None:
        super().__init__()
        ends = _checked_edges(edge_index)
        self.num_nodes = checks.count("num_nodes", int(ends.max(initial=-1)) + 1 if num_nodes is None else num_nodes)
        check_ends(ends, self.num_nodes)
        self._ends, rates = _normalized(ends, _checked_channels(channels, ends.shape[1]), self.num_nodes)
        self.num_channels, self.num_edges = rates.shape
        self.pattern = Pattern(self._ends, self.num_nodes)
        #: `(R, num_edges)`: each `W_r / m_r` on the edges of `edge_index`.
        self.rates = Constant(rates)
        bases = self.pattern.generator(torch.from_numpy(rates)).numpy()
        #: `(R, pattern.num_entries)`: each `G_r`.
        self.bases = Constant(bases)
        #: The largest exit rate of any basis, and so of any convex mix of them.
        self.max_exit_rate = -float(bases.min())

    @property
    def edge_index(self) -> Tensor:
        """`(2, num_edges)`: the distinct edges, without self-loops, sorted by source and then target."""
        return torch.tensor(self._ends, device="cpu")

    @sparse.eager
    def propagate(self, x: Tensor, weights: Tensor | ArrayLike, scale: Tensor | float) -> Tensor:
        """`exp(scale * sum_r weights_r G_r) x`, twice differentiable in all three arguments.

        The operator is non-negative and its rows sum to 1, so each output is a mean of inputs. Time is linear
        in the edges and in `scale` times the largest exit rate, a product that may be at most a million.

        Args:
            x: `(B, n, C)` or `(n, C)` features. The result has their shape and type.
            weights: `(B, R)` or `(R,)`, non-negative. They need not sum to 1.
            scale: `(B,)` or one number, non-negative.
        """
        batch = sparse.widened(checks.features(x, self.num_nodes))
        weights = checks.per_sample("weights", weights, (self.num_channels,), batch)
        scale = checks.per_sample("scale", scale, (), batch)
        checks.non_negative("weights", weights)
        checks.non_negative("scale", scale)
        generators = combine(weights * scale[:, None], self.bases)
        return sparse.exponential(self.pattern, generators, batch).to(x.dtype).view_as(x)

    def dense_bases(self) -> Tensor:
        """`(R, n, n)`: each `G_r` in float64, for inspecting a small graph."""
        dense = torch.zeros(self.num_channels, self.num_nodes, self.num_nodes, dtype=torch.float64)
        dense[:, self.pattern.row.like(dense), self.pattern.column.like(dense)] = self.bases.like(dense)
        return dense

    def extra_repr(self) -> str:
        return f"num_nodes={self.num_nodes}, num_edges={self.num_edges}, num_channels={self.num_channels}"


def size_of(family: OperatorFamily) -> int:
    """The number of nodes, with a clear error for one who passes a layer an `edge_index` instead."""
    if not isinstance(family, OperatorFamily):
        raise ValueError(f"family must be an OperatorFamily, not {type(family).__name__}")
    return family.num_nodes


@sparse.eager
def combine(weights: Tensor, terms: Constant) -> Tensor:
    """`weights @ terms`, in float32 at least: under autocast a generator's rows would not sum to zero."""
    weights = sparse.widened(weights)
    if weights.device.type != "cpu":  # There, a matrix product may be rounded to TF32.
        return (weights[..., None] * terms.like(weights)).sum(dim=-2)
    with torch.autocast("cpu", enabled=False):
        return weights @ terms.like(weights)


def _checked_edges(edge_index: Tensor | ArrayLike) -> NDArray[np.int64]:
    edges = checks.real_tensor("edge_index", edge_index)
    if edges.dim() != 2 or len(edges) != 2:
        raise ValueError(f"edge_index must have shape (2, E), not {tuple(edges.shape)}")
    if edges.numel() and (edges.is_floating_point() or edges.dtype == torch.bool):
        raise ValueError(f"edge_index must hold integers, not {edges.dtype}")
    return edges.cpu().long().numpy()


def _checked_channels(channels: Tensor | ArrayLike, edges: int) -> NDArray[np.float64]:
    values = checks.real_tensor("channels", channels)
    if values.requires_grad:
        raise ValueError("channels are fixed geometry and get no gradient: pass channels.detach()")
    table = values[:, None] if values.dim() == 1 else values
    if table.dim() != 2 or len(table) != edges or not table.shape[1]:
        raise ValueError(f"channels must have shape ({edges}, R) with R >= 1, not {tuple(values.shape)}")
    table = table.cpu().double()
    checks.non_negative("channels", table)
    return table.numpy()


def _normalized(
    ends: NDArray[np.int64], channels: NDArray[np.float64], nodes: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The distinct edges `(2, E)`, and their rates `(R, E)` at a mean row sum of 1."""
    proper = ends[0] != ends[1]
    keys, edge = np.unique(ends[0, proper] * nodes + ends[1, proper], return_inverse=True)
    rates = np.zeros((channels.shape[1], len(keys)))
    for rate, channel in zip(rates, channels[proper].T, strict=True):
        if channel.any():
            rate += np.bincount(edge, channel / channel.max())  # Scaled first, so that no sum overflows.
            rate *= nodes / rate.sum()
    return np.stack(np.divmod(keys, nodes)), rates
