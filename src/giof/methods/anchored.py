"""Anchored GIOF: propagation on a state for each sensor and step, which predicts the error of the lookup."""

import numpy as np
import torch
from torch import Tensor, nn

from giof.errors import GiofError
from giof.methods._anchored_block import EMBEDDING, WIDTH, AnchoredBlock, Dense
from giof.methods._evidence import DIFFERENCES, FEATURES, Evidence
from giof.methods._interface import Method, Setup, Windows
from giof.methods._peers import Peers
from giof.network.geometry import Geometry
from giof.operators.family import OperatorFamily

#: The ranks of the peers in each of the two channels that are added to the geometry's. The best has rank 1.
PEER_CHANNELS = (range(1, 4), range(4, 9))

#: The clock is a sine and a cosine for each harmonic of the day, and a flag for the weekend.
HARMONICS = 4
CLOCK_FEATURES = 2 * HARMONICS + 1
CLOCK_SCALE = 0.3
INITIAL_EMBEDDING_STD = 0.1
#: A feature enters the network in proportion up to about this size, and as its square root beyond.
LINEAR_RANGE = 0.05

#: The head's outputs are scaled down, so that one update changes a prediction by little.
OUTPUT_SCALE = 0.1
#: The shift is scaled down further than the gains are.
SHIFT_SCALE = 0.5
#: Outside training, the correction is scaled by `days / (days + SHRINKAGE_DAYS)`, for the days of history.
SHRINKAGE_DAYS = 0.5


class Anchored(Method):
    """A network that corrects the lookup, and starts as the lookup exactly.

    Its correction of a cell is a shift, plus a gain on each feature that is a difference. Both come from the cell's
    last state.
    """

    #: The most sensors times windows that are scored at once, since each has a state for every step.
    batch_rows = 800
    #: The share of the correction that is applied outside training. It is lower for a short history.
    confidence: Tensor

    def __init__(self, setup: Setup, blocks: int, heads: int, max_scale: float) -> None:
        super().__init__()
        self.evidence = Evidence.of(setup)
        times_with_readings = setup.history.dropna(how="all").index
        days = times_with_readings.normalize().nunique()
        self.register_buffer("confidence", torch.tensor(days / (days + SHRINKAGE_DAYS)))

        self.embedding = nn.Parameter(INITIAL_EMBEDDING_STD * torch.randn(setup.geometry.size, EMBEDDING))
        self.from_features = Dense(FEATURES, WIDTH)
        self.from_clock = Dense(CLOCK_FEATURES, WIDTH)
        self.from_sensor = nn.Linear(EMBEDDING, WIDTH)
        self.head = Dense(WIDTH, 1 + DIFFERENCES)
        nn.init.zeros_(self.head.weight)
        family = _family_with_peers(setup.geometry, self.evidence.peers)
        self.blocks = nn.ModuleList(AnchoredBlock(family, setup.steps, heads, max_scale) for _ in range(blocks))

    def forward(self, windows: Windows) -> Tensor:
        """Predicts every cell, as `(B, n, T)` in the units of the readings."""
        anchor, features, trust = self.evidence(windows)
        state = self._first_state(windows, features)
        for block in self.blocks:
            state = block(state, trust, self.embedding)

        shift, gains = self.head(state).split([1, DIFFERENCES])
        correction = SHIFT_SCALE * shift[0] + (gains * features[:DIFFERENCES]).sum(dim=0)
        scale = OUTPUT_SCALE * self.evidence.spread
        if not self.training:
            scale = scale * self.confidence
        return anchor + correction * scale

    def _first_state(self, windows: Windows, features: Tensor) -> Tensor:
        """Encodes each cell's features, time and sensor, as `(WIDTH, B, n, T)`."""
        by_step = self.from_clock(_clock_features(windows))
        by_sensor = self.from_sensor(self.embedding).T[:, None, :, None]
        by_cell = by_step + by_sensor
        state = self.from_features.added_to(by_cell.flatten(1), _compressed(features))
        return state.relu_().view_as(by_cell)


def _compressed(features: Tensor) -> Tensor:
    """Returns `x / sqrt(|x| + LINEAR_RANGE)`, so that both the noise and a breakdown of traffic are in range."""
    return features.abs().add_(LINEAR_RANGE).rsqrt_().mul_(features)


def _clock_features(windows: Windows) -> Tensor:
    """Describes the time of each step, as `(CLOCK_FEATURES, B, 1, T)`."""
    harmonics = torch.arange(1, HARMONICS + 1, device=windows.values.device)
    phases = 2 * torch.pi * harmonics[:, None, None] * windows.time_of_day
    features = torch.cat([phases.sin(), phases.cos(), windows.weekend[None]])
    return CLOCK_SCALE * features[:, :, None]


def _family_with_peers(geometry: Geometry, peers: Peers) -> OperatorFamily:
    """Makes the operators of the geometry's channels, and of two more that link each sensor to its peers.

    A peer may be any distance away. Its weight is its squared correlation, or 0 if the correlation is negative.
    """
    members = peers.members[-1].numpy()
    correlations = peers.correlations[-1, :, 0].numpy()
    sensors, member_count = members.shape
    first_peer_channel = geometry.channels.shape[1]
    channel_count = first_peer_channel + len(PEER_CHANNELS)

    edge_groups = [geometry.edge_index]
    weight_groups = [np.pad(geometry.channels, ((0, 0), (0, len(PEER_CHANNELS))))]
    for channel, ranks in enumerate(PEER_CHANNELS, start=first_peer_channel):
        for rank in ranks:
            if rank >= member_count:  # A small network has too few peers.
                break
            weights = np.zeros((sensors, channel_count))
            weights[:, channel] = correlations[:, rank].clip(min=0) ** 2
            edge_groups.append(np.stack([members[:, rank], members[:, 0]]))
            weight_groups.append(weights)

    edge_index = np.concatenate(edge_groups, axis=1)
    channels = np.concatenate(weight_groups)
    return OperatorFamily(edge_index, channels, sensors)


def build(setup: Setup, blocks: int = 2, heads: int = 2, max_scale: float = 1.0) -> nn.Module:
    """Builds the untrained model.

    Args:
        setup: the history and the geometry.
        blocks: the number of residual blocks.
        heads: how many mixes of the channels each block propagates along. With 0, there is no propagation.
        max_scale: the largest scale `tau` that a head can pick.
    """
    if blocks < 0 or heads < 0 or not max_scale > 0:
        raise GiofError("the settings of anchored: `blocks` and `heads` cannot be negative, and `max_scale` is over 0")
    return Anchored(setup, blocks, heads, max_scale)
