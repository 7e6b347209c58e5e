"""What the sensors whose anomalies are best correlated with a sensor's own say about it.

An anomaly is a reading less its usual value. Correlations are found out of fold, as the profiles are.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial import KDTree
from torch import Tensor, nn

from giof.methods._profile import Calendar, Floats

#: Each sensor keeps this many peers. A window uses the best `USED` of those that report in it.
KEPT, USED = 40, 8
#: Peers are looked for among this many nearby sensors, so that the work is linear in the size of the network.
POOL = 512
RIDGE = 0.05
#: How far a peer's anomaly may be scaled up. One that was stuck in the history would be, without bound.
MAX_RATIO = 5.0


class Opinions(NamedTuple):
    #: `(B, n, T)`: the Gaussian conditional mean of each sensor's anomaly, given its peers'.
    estimate: Tensor
    #: `(B, n)`: the share of its variance that they explain.
    explained: Tensor
    #: `(B, n, USED)`: which sensors they are, the best first, and the slope of a regression on each alone.
    peers: Tensor
    slopes: Tensor


class Peers(nn.Module):
    #: `(folds, n, 1 + kept)`: each sensor itself, and then its peers, the best first.
    members: Tensor
    #: `(folds, n, 1 + kept, 1 + kept)`: the correlations among them.
    correlations: Tensor
    #: `(folds, n)`: the root mean square of each sensor's anomalies.
    sizes: Tensor

    def __init__(self, calendar: Calendar, anomalies: Floats, positions: NDArray[np.float64]) -> None:
        """`anomalies` has the shape of the calendar's readings, in units of their spread."""
        super().__init__()
        n, outside = len(anomalies), np.array(calendar.outside_each_fold)
        shape = len(outside), n, min(n, 1 + KEPT)
        self.register_buffer("members", torch.zeros(shape, dtype=torch.int64))
        self.register_buffer("correlations", torch.zeros(*shape, shape[2]))
        self.register_buffer("sizes", torch.zeros(shape[:2]))
        for pool, own in _pools(positions):
            known = torch.tensor(anomalies[pool]).transpose(1, 2)
            counts = (~known.isnan()).sum(dim=2).float() @ torch.tensor(outside.T, dtype=torch.float32)
            parts = (known[:, calendar.folds == fold].nan_to_num().flatten(1) for fold in range(len(outside) - 1))
            products = [part @ part.T for part in parts]
            for fold, days in enumerate(outside):
                total = torch.stack([products[other] for other in np.unique(calendar.folds[days])]).sum(dim=0)
                self._keep(fold, torch.tensor(pool), torch.tensor(own), total, counts[:, fold])

    def _keep(self, fold: int, pool: Tensor, own: Tensor, products: Tensor, counts: Tensor) -> None:
        lengths = products.diagonal().sqrt().clamp(min=1e-6)
        correlations = (products / lengths / lengths[:, None]).fill_diagonal_(2)  # A sensor comes first in its own row.
        best = correlations[own].topk(self.members.shape[2]).indices
        self.members[fold, pool[own]] = pool[best]
        self.correlations[fold, pool[own]] = correlations.fill_diagonal_(1)[best[:, :, None], best[:, None]]
        self.sizes[fold, pool[own]] = (lengths / counts.clamp(min=1).sqrt())[own].clamp(min=1e-3)

    def forward(self, anomalies: Tensor, trust: Tensor, fold: Tensor) -> Opinions:
        """`anomalies` is `(B, n, T)`, and `fold` is `(B,)`. `trust`, `(B, n)`, runs from 0, if silent, to 1."""
        (_, n, kept), members, sizes = self.members.shape, self.members[fold][..., 1:], self.sizes[fold]
        trusts = _of_peers(trust, members)
        best = (self.correlations[fold, :, 0, 1:].clamp(min=1e-3) * trusts).topk(min(USED, kept - 1)).indices
        peers, trusts = members.gather(2, best), trusts.gather(2, best)
        corner = (fold[:, None] * n + torch.arange(n, device=fold.device))[..., None] * kept**2
        with_own = self.correlations.take(corner + best + 1) * trusts
        among = self.correlations.take((corner + (best + 1) * kept)[..., None] + best[..., None, :] + 1)
        # Each peer's anomaly is taken as a noisy view of the true one, with `trust` as their correlation.
        among = among * trusts[..., None] * trusts[..., None, :]
        among.diagonal(dim1=-2, dim2=-1).fill_(1 + RIDGE)
        weights = torch.linalg.solve_ex(among, with_own).result
        ratios = (sizes[..., None] / _of_peers(sizes, peers)).clamp(max=MAX_RATIO)
        estimate = ((weights * ratios)[..., None, :] @ series_of(anomalies, peers))[..., 0, :]
        return Opinions(estimate, (weights * with_own).sum(dim=2), peers, with_own * ratios)


def series_of(series: Tensor, peers: Tensor) -> Tensor:
    """`(B, n, T), (B, n, k) -> (B, n, k, T)`."""
    rows = peers + series.shape[1] * torch.arange(len(peers), device=peers.device)[:, None, None]
    return series.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, peers.shape)


def _of_peers(values: Tensor, peers: Tensor) -> Tensor:
    return values.gather(1, peers.flatten(1)).view_as(peers)


def _pools(positions: NDArray[np.float64]) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
    """Sets of nearby sensors, each with the places in it of those that it serves."""
    if len(positions) <= POOL:
        yield np.arange(len(positions)), np.arange(len(positions))
        return
    tree, waiting = KDTree(positions), np.ones(len(positions), bool)
    for centre in tree.indices:
        if waiting[centre]:
            near = tree.query(positions[centre], POOL)[1]
            pool = np.concatenate([[centre], near[near != centre]])
            own = np.flatnonzero(waiting[pool[: POOL // 2]])
            waiting[pool[own]] = False
            yield pool, own
