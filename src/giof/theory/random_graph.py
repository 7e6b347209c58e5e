"""A random graph, seen twice: through the library's operators, and as dense matrices that are built without them.

The dense matrices are the reference that the library is checked against. In the paper's notation:

    W_r / m_r   the rates of channel `r`, scaled to a mean row sum of 1
    G_r         its basis: the same rates, with a diagonal that makes each row sum to 0
    L           a generator, `sum_r alpha_r G_r`, for weights `alpha`
    A           a member of the adapter's dictionary, `sum_r theta_r W_r / m_r + Diag(delta)`
"""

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

NODES = 64
CHANNELS = 8
#: The dictionary has one term for each channel, and then one for each diagonal entry.
TERMS = CHANNELS + NODES
#: Each point is linked to this many of its nearest.
NEIGHBOURS = 4
KINDS = ("directed", "symmetric")
#: The scales `tau` at which the propagator `exp(tau L)` is checked, from the identity to nearly full mixing.
SCALES = (0.0, 0.25, 1.0, 4.0, 16.0, 64.0)
IDENTITY = np.eye(NODES)

_QUADRANTS = 4


class RandomGraph:
    """Random points in the unit square, linked both ways to near ones, with each edge in one of the channels.

    Args:
        rng: draws the points.
        kind: "directed" channels are four quadrants of direction for short edges and four for long ones.
            "symmetric" channels are eight bands of length.
        components: the sizes of the connected components, which add up to `NODES`.

    Attributes:
        linked: `(n, n)`, whether two points have an edge.
        rates: `(R, n, n)`, the reference `W_r / m_r`.
        bases: `(R, n, n)`, the reference `G_r`.
        family: the same graph in the library.
    """

    def __init__(self, rng: np.random.Generator, kind: str = "directed", components: Sequence[int] = (NODES,)) -> None:
        points = rng.random((NODES, 2))
        boundaries = np.cumsum(components)[:-1]
        links_by_component = [_links(component) for component in np.split(points, boundaries)]
        self.linked = block_diag(*links_by_component)

        target, source = np.nonzero(self.linked)
        edge_index = np.stack([source, target])
        channels = _channels(points[source] - points[target], kind)
        self.family = OperatorFamily(edge_index, channels, NODES)

        channel_totals = channels.sum(axis=0)
        self.rates = np.zeros((CHANNELS, NODES, NODES))
        self.rates[:, target, source] = channels.T * NODES / channel_totals[:, None]
        exit_rates = self.rates.sum(axis=2, keepdims=True)
        self.bases = self.rates - exit_rates * IDENTITY

    # The reference.

    def reference_generator(self, weights: Array) -> Array:
        """Returns the generator `L` for these weights, from the reference bases."""
        return np.tensordot(weights, self.bases, axes=1)

    def member(self, coefficients: Array) -> Array:
        """Returns the reference `A`, for `coefficients` that are `theta` followed by `delta`."""
        theta = coefficients[:CHANNELS]
        delta = coefficients[CHANNELS:]
        return np.tensordot(theta, self.rates, axes=1) + np.diag(delta)

    # The library.

    def library_generator(self, weights: Array) -> Array:
        """Returns the generator `L` for these weights, from the library's bases."""
        bases = self.family.dense_bases()
        return np.tensordot(weights, bases.numpy(), axes=1)

    def propagate(self, weights: Array, scale: float, signals: Array = IDENTITY) -> Array:
        """Applies the library's `exp(scale L)` to each column of `signals`. By default that gives the matrix itself."""
        features = torch.tensor(signals)
        propagated = self.family.propagate(features, weights, scale)
        return propagated.numpy()

    def responses(self, probes: Array = IDENTITY) -> Array:
        """Applies each term of the library's dictionary to the probes. By default that gives the terms themselves.

        `probes` is `(n, N)`, and the result is `(TERMS, n, N)`.
        """
        one_term_each = torch.eye(TERMS, dtype=torch.float64)
        theta, delta = one_term_each.split([CHANNELS, NODES], dim=1)
        features = torch.tensor(probes).expand(TERMS, -1, -1)
        responses = adapter.adapt(self.family, features, theta, delta)
        return responses.numpy()


def draw_weights(rng: np.random.Generator) -> Array:
    """Draws the weights `alpha` of a generator, uniformly on the simplex."""
    return rng.dirichlet(np.ones(CHANNELS))


def largest_exit_rate(generator: Array) -> float:
    """Returns `lam`, the highest total rate at which any node takes from the others."""
    return float(-generator.diagonal().min())


def _links(points: Array) -> NDArray[np.bool_]:
    """Links each point to its nearest, both ways, and along a spanning tree so that the points are connected."""
    lengths = distance_matrix(points, points)
    linked = minimum_spanning_tree(lengths).toarray() > 0
    nearest = lengths.argsort(axis=1)[:, 1 : NEIGHBOURS + 1]  # The very nearest is the point itself.
    np.put_along_axis(linked, nearest, True, axis=1)
    return linked | linked.T


def _channels(offsets: Array, kind: str) -> Array:
    """Puts each edge in one channel, with a weight that falls with its length. `(E, 2)` offsets give `(E, R)`."""
    east, north = offsets.T
    lengths = np.hypot(east, north)
    band_limits = np.quantile(lengths, np.arange(1, CHANNELS) / CHANNELS)
    band = np.searchsorted(band_limits, lengths)
    if kind == "directed":
        quadrant = np.where(east > 0, 1, 0) + np.where(north > 0, 2, 0)
        is_long = band >= CHANNELS // 2
        channel = np.where(is_long, _QUADRANTS + quadrant, quadrant)
    else:
        channel = band
    weights = np.zeros((len(lengths), CHANNELS))
    weights[np.arange(len(lengths)), channel] = 1 / (1 + lengths / lengths.mean())
    return weights
