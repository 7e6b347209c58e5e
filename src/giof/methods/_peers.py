"""Estimates each sensor's anomaly from its peers: the sensors whose anomalies are best correlated with its own.

An anomaly is a reading less its usual value. Correlations are found out of fold, as the usual values are, and around
0, not around the mean.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial import KDTree
from torch import Tensor, nn

from giof.methods._calendar import Calendar, Floats

#: Each sensor keeps this many peers.
KEPT = 40
#: A window uses the best of those that report in it.
USED = 8
#: Peers are looked for among this many nearby sensors, so that the work is linear in the size of the network.
POOL = 512
#: What is added to the diagonal of the peers' correlations.
RIDGE = 0.05
#: How far a peer's anomaly may be scaled up. One that was stuck in the history would be, without bound.
MAX_RATIO = 5.0

# These keep a sensor whose anomalies are all 0 from dividing by 0.
_MIN_NORM = 1e-6
_MIN_SIZE = 1e-3
#: Peers are ranked as if they had at least this correlation, so that any that reports comes before a silent one.
_MIN_RANKED_CORRELATION = 1e-3


class PeerRegression(NamedTuple):
    """What the peers that report in a window say about each sensor."""

    #: `(B, n, T)`: the Gaussian conditional mean of the sensor's anomaly, given its peers'.
    estimate: Tensor
    #: `(B, n)`: the share of its variance that they explain.
    explained: Tensor
    #: `(B, n, USED)`: which sensors they are, the best first. A small network has fewer.
    peers: Tensor
    #: `(B, n, USED)`: the slope of a regression on each of them alone.
    slopes: Tensor


class Peers(nn.Module):
    """Finds each sensor's peers in the history, and regresses its anomaly on theirs in each window.

    Each table has one entry for each of `calendar.outside_each_fold`, so the last is from the whole history.

    Args:
        calendar: the history's days and folds.
        anomalies: in the shape of the calendar's readings, and in units of their spread. NaN where missing.
        positions: `(n, 2)`, the sensors' places on the map.
    """

    #: `(folds, n, 1 + KEPT)`: each sensor itself, and then its peers, the best first. A small network has fewer.
    members: Tensor
    #: `(folds, n, 1 + KEPT, 1 + KEPT)`: the correlations among those.
    correlations: Tensor
    #: `(folds, n)`: the root mean square of each sensor's anomalies.
    sizes: Tensor

    def __init__(self, calendar: Calendar, anomalies: Floats, positions: NDArray[np.float64]) -> None:
        super().__init__()
        folds = len(calendar.outside_each_fold)
        sensors = len(anomalies)
        members = min(sensors, 1 + KEPT)
        self.register_buffer("members", torch.zeros(folds, sensors, members, dtype=torch.int64))
        self.register_buffer("correlations", torch.zeros(folds, sensors, members, members))
        self.register_buffer("sizes", torch.zeros(folds, sensors))
        for pool, served in _pools(positions):
            for fold, (gram, counts) in enumerate(_out_of_fold_sums(calendar, anomalies[pool])):
                self._store_best(fold, torch.tensor(pool), torch.tensor(served), gram, counts)

    def _store_best(self, fold: int, pool: Tensor, served: Tensor, gram: Tensor, counts: Tensor) -> None:
        """Fills in one fold's tables for the sensors `pool[served]`, from the sums of their pool."""
        norms = gram.diagonal().sqrt().clamp(min=_MIN_NORM)
        sizes = norms / counts.clamp(min=1).sqrt()
        correlations = gram / norms / norms[:, None]
        correlations.fill_diagonal_(2)  # More than any correlation, so that a sensor comes first in its own row.
        best = correlations[served].topk(self.members.shape[2]).indices
        correlations.fill_diagonal_(1)

        sensors = pool[served]
        self.members[fold, sensors] = pool[best]
        self.correlations[fold, sensors] = correlations[best[:, :, None], best[:, None]]
        self.sizes[fold, sensors] = sizes[served].clamp(min=_MIN_SIZE)

    def forward(self, anomalies: Tensor, trust: Tensor, fold: Tensor) -> PeerRegression:
        """Estimates each sensor's anomaly by a ridge regression on the best of its peers that report.

        Args:
            anomalies: `(B, n, T)`, with no gaps.
            trust: `(B, n)`, from 0 for a silent sensor to 1 for one that reports throughout.
            fold: `(B,)`, the fold of each window.
        """
        candidates = self.members[fold][..., 1:]
        candidate_trust = _values_of(trust, candidates)
        candidate_correlations = self.correlations[fold, :, 0, 1:].clamp(min=_MIN_RANKED_CORRELATION)
        used = min(USED, candidates.shape[2])
        best = (candidate_correlations * candidate_trust).topk(used).indices
        peers = candidates.gather(2, best)
        peer_trust = candidate_trust.gather(2, best)

        # Each peer's anomaly is taken as a noisy view of the true one, with its trust as their correlation.
        with_sensor, among_peers = self._correlations_of(fold, ranks=best + 1)
        with_sensor = with_sensor * peer_trust
        among_peers = among_peers * peer_trust[..., None] * peer_trust[..., None, :]
        among_peers.diagonal(dim1=-2, dim2=-1).fill_(1 + RIDGE)
        weights = torch.linalg.solve_ex(among_peers, with_sensor).result

        # Those weights are for anomalies of size 1.
        sizes = self.sizes[fold]
        size_ratios = (sizes[..., None] / _values_of(sizes, peers)).clamp(max=MAX_RATIO)
        coefficients = weights * size_ratios
        estimate = coefficients[..., None, :] @ series_of(anomalies, peers)
        return PeerRegression(
            estimate=estimate[..., 0, :],
            explained=(weights * with_sensor).sum(dim=2),
            peers=peers,
            slopes=with_sensor * size_ratios,
        )

    def _correlations_of(self, fold: Tensor, ranks: Tensor) -> tuple[Tensor, Tensor]:
        """Looks up how each sensor's members of the `(B, n, k)` ranks correlate with it, and with each other.

        The results are `(B, n, k)` and `(B, n, k, k)`. They are taken by their offsets in the flattened table.
        """
        _, sensors, members = self.members.shape
        matrix = fold[:, None] * sensors + torch.arange(sensors, device=fold.device)
        matrix_start = matrix[..., None] * members**2
        row_starts = matrix_start + ranks * members
        with_sensor = self.correlations.take(matrix_start + ranks)
        among_peers = self.correlations.take(row_starts[..., None] + ranks[..., None, :])
        return with_sensor, among_peers


def series_of(series: Tensor, peers: Tensor) -> Tensor:
    """Gives each sensor the series of its peers: `(B, n, T)` and `(B, n, k)` make `(B, n, k, T)`."""
    batch_size, sensors, _ = series.shape
    first_rows = sensors * torch.arange(batch_size, device=peers.device)
    rows = peers + first_rows[:, None, None]
    return series.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, peers.shape)


def _values_of(values: Tensor, peers: Tensor) -> Tensor:
    """Gives each sensor the values of its peers: `(B, n)` and `(B, n, k)` make `(B, n, k)`."""
    return values.gather(1, peers.flatten(1)).view_as(peers)


def _out_of_fold_sums(calendar: Calendar, anomalies: Floats) -> Iterator[tuple[Tensor, Tensor]]:
    """For each of `calendar.outside_each_fold`, yields the sensors' Gram matrix and their numbers of readings.

    A missing anomaly counts as 0. Each fold's products are found once, and then added up for the others.
    """
    folds = calendar.folds
    outside_each_fold = np.array(calendar.outside_each_fold)
    by_day = torch.tensor(anomalies).transpose(1, 2)
    counts_by_day = (~by_day.isnan()).sum(dim=2).float()
    counts = counts_by_day @ torch.tensor(outside_each_fold.T, dtype=torch.float32)

    gram_by_fold = []
    for fold in np.unique(folds):
        in_fold = by_day[:, folds == fold].nan_to_num().flatten(1)
        gram_by_fold.append(in_fold @ in_fold.T)

    for fold, days in enumerate(outside_each_fold):
        other_folds = np.unique(folds[days])
        gram = torch.stack([gram_by_fold[other] for other in other_folds]).sum(dim=0)
        yield gram, counts[:, fold]


def _pools(positions: NDArray[np.float64]) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Covers the network with pools of nearby sensors, so that each sensor is served by exactly one.

    It yields each pool, and the places in it of the sensors that it serves. Those are in its inner half, so that
    few of their own nearest lie outside it.
    """
    sensors = len(positions)
    if sensors <= POOL:
        yield np.arange(sensors), np.arange(sensors)
        return
    tree = KDTree(positions)
    is_waiting = np.ones(sensors, bool)
    for centre in tree.indices:  # In this order, sensors that are near each other follow each other.
        if not is_waiting[centre]:
            continue
        _, nearest = tree.query(positions[centre], POOL)
        pool = np.concatenate([[centre], nearest[nearest != centre]])
        inner_half = pool[: POOL // 2]
        served = np.flatnonzero(is_waiting[inner_half])
        is_waiting[pool[served]] = False
        yield pool, served
