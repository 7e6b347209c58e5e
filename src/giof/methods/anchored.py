"""Anchored GIOF: propagation on a state for each sensor and step, which predicts the error of the lookup."""

import numpy as np
import torch
from torch import Tensor, nn

from giof.errors import GiofError
from giof.methods._anchored_block import EMBEDDING, WIDTH, Block, Dense
from giof.methods._evidence import CHANGES, FEATURES, Evidence
from giof.methods._interface import Setup, Windows
from giof.methods._peers import Peers
from giof.network.geometry import Geometry
from giof.operators.family import OperatorFamily

HARMONICS = 4
#: The ranks of the peers in each of the two channels that are added to the geometry's.
PEER_RANKS = (range(1, 4), range(4, 9))
#: The correction is scaled by `days / (days + SHRINKAGE)`, for the days of history.
SHRINKAGE = 0.5
#: The head's outputs are scaled down, so that one update changes a prediction by little.
STEP = 0.1


class Anchored(nn.Module):
    """Starts as the lookup. Its correction is a shift, plus a learned gain on each feature that is a difference."""

    batch_rows = 800
    confidence: Tensor

    def __init__(self, setup: Setup, blocks: int, heads: int, max_scale: float) -> None:
        super().__init__()
        self.evidence = Evidence.of(setup)
        days = setup.history.dropna(how="all").index.normalize().nunique()
        self.register_buffer("confidence", torch.tensor(days / (days + SHRINKAGE)))
        self.embedding = nn.Parameter(0.1 * torch.randn(setup.geometry.size, EMBEDDING))
        self.from_features, self.from_clock = Dense(FEATURES, WIDTH), Dense(2 * HARMONICS + 1, WIDTH)
        self.from_sensor, self.head = nn.Linear(EMBEDDING, WIDTH), Dense(WIDTH, 1 + CHANGES)
        nn.init.zeros_(self.head.weight)
        family = _family(setup.geometry, self.evidence.peers)
        self.blocks = nn.ModuleList(Block(family, setup.steps, heads, max_scale) for _ in range(blocks))

    def forward(self, windows: Windows) -> Tensor:
        anchor, features, trust = self.evidence(windows)
        given = self.from_clock(_clock(windows)) + self.from_sensor(self.embedding).T[:, None, :, None]
        # Linear near 0 and a square root beyond, so that both the noise and a breakdown are in range.
        squeezed = features.abs().add_(0.05).rsqrt_().mul_(features)
        h = self.from_features.onto(given.flatten(1), squeezed).relu_().view_as(given)
        for block in self.blocks:
            h = block(h, trust, self.embedding)
        shift, gains = self.head(h).split([1, CHANGES])
        correction = 0.5 * shift[0] + (gains * features[:CHANGES]).sum(dim=0)
        return anchor + correction * (STEP * self.evidence.spread * (1 if self.training else self.confidence))


def _clock(windows: Windows) -> Tensor:
    """`(features, B, 1, T)`."""
    harmonics = torch.arange(1, HARMONICS + 1, device=windows.values.device)[:, None, None]
    phases = 2 * torch.pi * harmonics * windows.time_of_day
    return 0.3 * torch.cat([phases.sin(), phases.cos(), windows.weekend[None]])[:, :, None]


def _family(geometry: Geometry, peers: Peers) -> OperatorFamily:
    """The geometry's channels, and two of the sensors with the best-correlated anomalies, however far away."""
    members, correlations = peers.members[-1].numpy(), peers.correlations[-1, :, 0].numpy()
    edges, channels = [geometry.edge_index], [np.pad(geometry.channels, ((0, 0), (0, len(PEER_RANKS))))]
    for channel, ranks in enumerate(PEER_RANKS, start=geometry.channels.shape[1]):
        for rank in ranks[: max(0, members.shape[1] - ranks.start)]:
            edges.append(np.stack([members[:, rank], members[:, 0]]))
            channels.append(np.outer(correlations[:, rank].clip(0) ** 2, np.arange(channels[0].shape[1]) == channel))
    return OperatorFamily(np.concatenate(edges, axis=1), np.concatenate(channels), geometry.size)


def build(setup: Setup, blocks: int = 2, heads: int = 2, max_scale: float = 1.0) -> nn.Module:
    """Each of the `heads` propagates along its own mix of the channels. With none, there is no propagation."""
    if min(blocks, heads) < 0 or not max_scale > 0:
        raise GiofError("the settings of anchored: `blocks` and `heads` cannot be negative, and `max_scale` is over 0")
    return Anchored(setup, blocks, heads, max_scale)
