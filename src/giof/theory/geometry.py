"""A random geometry, seen twice: through the library's operators, and as dense matrices built without them."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import distance_matrix

from giof.operators import adapter
from giof.operators.family import OperatorFamily
from giof.theory.frames import Array

NODES, CHANNELS, NEIGHBOURS = 64, 8, 4
TERMS = CHANNELS + NODES
KINDS = "directed", "symmetric"
SCALES = 0.0, 0.25, 1.0, 4.0, 16.0, 64.0
IDENTITY = np.eye(NODES)


class Geometry:
    """Points in the unit square, linked both ways to near ones, with each edge in one of the channels.

    The attributes `rates` and `bases` and the method `generator` are the reference. The other methods call the
    library.

    Args:
        kind: "directed" channels are four quadrants of direction for short edges and four for long ones.
            "symmetric" channels are eight bands of length.
        components: the sizes of the connected components.
    """

    def __init__(self, rng: np.random.Generator, kind: str = "directed", components: Sequence[int] = (NODES,)) -> None:
        points = rng.random((NODES, 2))
        self.linked = block_diag(*map(_links, np.split(points, np.cumsum(components)[:-1])))
        target, source = np.nonzero(self.linked)
        channels = _channels(points[source] - points[target], kind)
        self.family = OperatorFamily(np.stack([source, target]), channels, NODES)
        self.rates = np.zeros((CHANNELS, NODES, NODES))
        self.rates[:, target, source] = channels.T * NODES / channels.sum(axis=0)[:, None]
        self.bases = self.rates - self.rates.sum(axis=2, keepdims=True) * IDENTITY

    def generator(self, weights: Array) -> Array:
        """The reference `L`."""
        return np.tensordot(weights, self.bases, 1)

    def library_generator(self, weights: Array) -> Array:
        """`L` from the library's bases."""
        return np.tensordot(weights, self.family.dense_bases().numpy(), 1)

    def propagate(self, weights: Array, scale: float, x: Array = IDENTITY) -> Array:
        """`exp(scale L) x`, by default the matrix itself."""
        return self.family.propagate(torch.tensor(x), weights, scale).numpy()

    def responses(self, probes: Array = IDENTITY) -> Array:
        """`(TERMS, n, N)`: each term of the adapter's dictionary applied to the probes, by default the terms."""
        theta, delta = torch.eye(TERMS, dtype=torch.float64).split([CHANNELS, NODES], dim=1)
        return adapter.adapt(self.family, torch.tensor(probes).expand(TERMS, -1, -1), theta, delta).numpy()

    def member(self, coefficients: Array) -> Array:
        """The reference `A`, from `theta` followed by `delta`."""
        return np.tensordot(coefficients[:CHANNELS], self.rates, 1) + np.diag(coefficients[CHANNELS:])


def mix(rng: np.random.Generator) -> Array:
    """Weights `alpha`, uniform on the simplex."""
    return rng.dirichlet(np.ones(CHANNELS))


def exit_rate(generator: Array) -> float:
    """`lam`, the largest exit rate."""
    return float(-generator.diagonal().min())


def _links(points: Array) -> NDArray[np.bool_]:
    """Each point's nearest, and a spanning tree so that the graph is connected."""
    lengths = distance_matrix(points, points)
    linked = minimum_spanning_tree(lengths).toarray() > 0
    np.put_along_axis(linked, lengths.argsort(axis=1)[:, 1 : NEIGHBOURS + 1], True, axis=1)
    return linked | linked.T


def _channels(offsets: Array, kind: str) -> Array:
    lengths = np.hypot(*offsets.T)
    channel = np.searchsorted(np.quantile(lengths, np.arange(1, CHANNELS) / CHANNELS), lengths)
    if kind == "directed":
        channel = 4 * (channel // 4) + (offsets > 0) @ np.array([1, 2])
    return np.eye(CHANNELS)[channel] / (1 + lengths / lengths.mean())[:, None]
