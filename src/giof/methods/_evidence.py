"""The lookup's answer for each cell, and the features from which `trees` and `anchored` predict its error.

    anchor    the lookup's answer, in the units of the readings
    level     the same less the sensor's typical reading, in units of the readings' spread
    anomaly   the level less the usual level at that time
    trust     how much of the anchor rests on readings: 1 at a reading, falling to 0 away from any

Saved models know the features by their places, so their order must not change.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from giof.methods._analogs import ANALOG_RANKS, Analogs
from giof.methods._bridge import Bridge, Interpolator
from giof.methods._calendar import Calendar, Floats, fill_gaps
from giof.methods._interface import Setup, Windows, as_numbers
from giof.methods._peers import PeerRegression, Peers, series_of
from giof.methods._profile import Profile, recent_medians, weekday_medians

#: The quantiles of the usual readings. The median comes first, and the others are features.
QUANTILE_LEVELS = (0.5, 0.1, 0.25, 0.75, 0.9)
#: The changes of a sensor's level over these numbers of steps are features, and so are those of its peers' estimate.
LEVEL_LAGS = (-4, -2, -1, 1, 2, 4)
PEER_LAGS = (-3, 3)
#: The number of best peers that are features one by one.
SHOWN_PEERS = 4

#: The other quantiles, the recent median and the weekday's median.
_PROFILE_FEATURES = len(QUANTILE_LEVELS[1:]) + 2
#: The features that have a line to themselves in `Evidence._differences`.
_SINGLE_DIFFERENCES = 9
#: The first features are differences in level, any of which could be added to the anchor.
DIFFERENCES = (
    _SINGLE_DIFFERENCES + _PROFILE_FEATURES + len(PEER_LAGS) + len(LEVEL_LAGS) + len(ANALOG_RANKS) + SHOWN_PEERS
)
#: The rest say how far the anchor and those differences can be relied on.
CIRCUMSTANCES = 8
FEATURES = DIFFERENCES + CIRCUMSTANCES


class CellEvidence(NamedTuple):
    """What is known about each cell of a batch of windows."""

    #: `(B, n, T)`, in the units of the readings.
    anchor: Tensor
    #: `(FEATURES, B, n, T)`, in units of the readings' spread.
    features: Tensor
    #: `(B, n, T)`, from 0 to 1.
    trust: Tensor


class _Sources(NamedTuple):
    """What the features of a batch are made from. A tensor is `(B, n, T)`, unless it says otherwise."""

    level: Tensor
    anomaly: Tensor
    trust: Tensor
    bridge: Bridge
    #: `(statistics, B, n, T)`: the profiles' other statistics less the median, in units of the spread.
    profile_offsets: Tensor
    #: `(3, B, n, T)`: a low, the middle and a high level of the analogs.
    analog_levels: Tensor
    #: Each sensor's anomaly, as its peers estimate it.
    by_peers: PeerRegression
    #: Each sensor's level, as its peers in quick changes estimate it. Only its changes mean anything.
    by_quick_peers: PeerRegression


class Evidence(nn.Module):
    """Fits the profiles, the peers and the analogs to a history, and turns windows into features with them.

    It has no parameters, and passes no gradient.
    """

    #: `(n, 1)`: each sensor's typical reading.
    centre: Tensor
    #: The standard deviation of all readings.
    spread: Tensor

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        calendar = Calendar.of(setup.history)
        quantiles = [calendar.usual(days, QUANTILE_LEVELS) for days in calendar.outside_each_fold]
        medians = [table[0] for table in quantiles]
        recent = recent_medians(calendar, medians)
        self.usual = Profile(calendar, [np.concatenate(tables) for tables in zip(quantiles, recent, strict=True)])
        self.weekly = Profile(calendar, weekday_medians(calendar, medians))
        self.interpolate = Interpolator(calendar, setup.steps)

        centre = np.median(medians[-1], axis=(1, 2))[:, None, None]
        spread = np.float32(setup.spread)
        levels = (calendar.readings - centre) / spread
        usual_levels = (calendar.expected(medians) - centre) / spread
        positions = setup.geometry.positions
        self.peers = Peers(calendar, levels - usual_levels, positions)
        #: The peers in what changes from one step to the next, who are often others.
        self.quick_peers = Peers(calendar, _quick_changes(levels), positions)

        # A single day cannot be kept from its own windows, so its usual values stand in.
        is_single_day = len(calendar.days) == 1
        analog_levels = usual_levels if is_single_day else fill_gaps(levels, usual_levels)
        self.analogs = Analogs(calendar, analog_levels, self.peers)
        self.register_buffer("centre", torch.tensor(centre[:, 0]))
        self.register_buffer("spread", torch.tensor(setup.spread, dtype=torch.float32))

    @classmethod
    def of(cls, setup: Setup) -> "Evidence":
        """Returns the evidence of a setup. It is fitted once, and shared by all methods built from that setup."""
        evidence = setup.shared.get("evidence")
        if not isinstance(evidence, cls):
            evidence = cls(setup)
            setup.shared["evidence"] = evidence
        return evidence

    @torch.no_grad()
    def forward(self, windows: Windows) -> CellEvidence:
        """Finds the anchor, the features and the trust of every cell, seen or not."""
        statistics = torch.cat([self.usual(windows), self.weekly(windows)])
        median = statistics[0]
        anchor, bridge = self.interpolate(windows.values, windows.seen, median)

        level = self._as_level(anchor)
        anomaly = level - self._as_level(median)
        trust = bridge.weights.sum(dim=0)
        sensor_trust = trust.mean(dim=2)
        fold = self.usual.fold(windows.day[:, 0])
        sources = _Sources(
            level=level,
            anomaly=anomaly,
            trust=trust,
            bridge=bridge,
            profile_offsets=(statistics[1:] - median) / self.spread,
            analog_levels=self.analogs(windows, level, trust, fold),
            by_peers=self.peers(anomaly, sensor_trust, fold),
            by_quick_peers=self.quick_peers(level, sensor_trust, fold),
        )
        features = self._differences(sources) + self._circumstances(sources, windows.seen)
        return CellEvidence(anchor, torch.stack(torch.broadcast_tensors(*features)), trust)

    def _as_level(self, readings: Tensor) -> Tensor:
        return (readings - self.centre) / self.spread

    def _differences(self, sources: _Sources) -> list[Tensor]:
        """Makes the first `DIFFERENCES` features, each of which suggests a correction of the level."""
        level = sources.level
        bridge = sources.bridge
        by_peers = sources.by_peers
        by_quick_peers = sources.by_quick_peers

        window_mean = level.mean(dim=2, keepdim=True)
        level_before, level_after = bridge.ends(level)
        change_across_gap = (level_after - level_before) * bridge.weights.amin(dim=0)
        best_peer_level = _series_of_best_peer(level, by_peers)
        by_best_quick_peer = _series_of_best_peer(level, by_quick_peers) * by_quick_peers.slopes[..., :1]
        return [
            sources.anomaly,
            level,
            *sources.profile_offsets,
            by_peers.estimate,
            by_peers.estimate - bridge.across(by_peers.estimate),
            window_mean - level,
            change_across_gap,
            best_peer_level - level,
            _missed_by_interpolation(by_quick_peers.estimate, sources),
            _missed_by_interpolation(by_best_quick_peer, sources),
            *_changes(by_peers.estimate, PEER_LAGS),
            *_changes(level, LEVEL_LAGS),
            *(sources.analog_levels - level),
            *_estimates_by_single_peers(sources.anomaly, by_peers),
        ]

    def _circumstances(self, sources: _Sources, seen: Tensor) -> list[Tensor]:
        """Makes the last `CIRCUMSTANCES` features. Some lack the dimensions along which they do not vary."""
        level = sources.level
        trust = sources.trust
        steps = level.shape[2]

        is_seen = as_numbers(seen, level)
        weight_before, weight_after = sources.bridge.weights
        distance_to_reading = sources.bridge.distances.amin(dim=0) / steps * trust
        explained_by_peers = sources.by_peers.explained[..., None]
        network_trust = trust.sum(dim=1, keepdim=True).clamp(min=1)
        network_anomaly = sources.anomaly.sum(dim=1, keepdim=True) / network_trust
        relative_centre = (self.centre - self.centre.mean()) / self.spread
        roughness = level.diff(dim=2).abs().sum(dim=2, keepdim=True) / steps
        return [
            is_seen,
            weight_before,
            weight_after,
            distance_to_reading,
            explained_by_peers,
            network_anomaly,
            relative_centre,
            roughness,
        ]


def _quick_changes(levels: Floats) -> Floats:
    """Returns how far each of a calendar's levels is from the mean of the slots on either side of it."""
    mean_of_both_sides = (np.roll(levels, 1, axis=1) + np.roll(levels, -1, axis=1)) / 2
    return levels - mean_of_both_sides


def _series_of_best_peer(series: Tensor, regression: PeerRegression) -> Tensor:
    """Gives each sensor the `(B, n, T)` series of its best peer."""
    best_peer = regression.peers[..., :1]
    return series_of(series, best_peer)[:, :, 0]


def _estimates_by_single_peers(anomaly: Tensor, regression: PeerRegression) -> tuple[Tensor, ...]:
    """Estimates each sensor's anomaly from each of its best peers alone. If it has too few, the last is repeated."""
    last_rank = regression.peers.shape[2] - 1
    ranks = torch.arange(SHOWN_PEERS, device=anomaly.device).clamp(max=last_rank)
    peer_anomalies = series_of(anomaly, regression.peers[..., ranks])
    estimates = peer_anomalies * regression.slopes[..., ranks, None]
    return estimates.unbind(dim=2)


def _missed_by_interpolation(series: Tensor, sources: _Sources) -> Tensor:
    """Returns what interpolation across each sensor's own gaps would miss of `series`. It is 0 for a silent sensor."""
    return series * sources.trust - sources.bridge.across(series)


def _changes(series: Tensor, lags: tuple[int, ...]) -> list[Tensor]:
    """For each lag, returns how `series` differs that many steps later. Beyond its window, it is held constant."""
    steps = series.shape[2]
    margin = max(lags)
    padded = nn.functional.pad(series, (margin, margin), mode="replicate")
    return [padded.narrow(2, margin + lag, steps) - series for lag in lags]
