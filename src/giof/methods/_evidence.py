"""The lookup's answer for each cell, and the features from which `trees` and `anchored` predict its error."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from giof.methods._analogs import RANKS, Analogs
from giof.methods._bridge import Bridge, Interpolator
from giof.methods._interface import Setup, Windows, as_numbers, weekday
from giof.methods._peers import Peers, series_of
from giof.methods._profile import Calendar, Days, Floats, Profile

LEVELS = (0.5, 0.1, 0.25, 0.75, 0.9)
LAGS = (-4, -2, -1, 1, 2, 4)
#: The best peers, which are features one by one.
SHOWN_PEERS = 4
#: The first features, which are differences that could be added to the anchor, and all of them.
CHANGES = 17 + len(LAGS) + len(RANKS) + SHOWN_PEERS
FEATURES = CHANGES + 8


class Findings(NamedTuple):
    #: `(B, n, T)`: the lookup, in the units of the readings.
    anchor: Tensor
    #: `(FEATURES, B, n, T)`, in units of the readings' spread.
    features: Tensor
    #: `(B, n, T)`: 1 at a reading, falling to 0 away from any.
    trust: Tensor


class Evidence(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        calendar = Calendar.of(setup.history)
        usual = [calendar.usual(days, LEVELS) for days in calendar.outside_each_fold]
        medians = [table[0] for table in usual]
        self.usual = Profile(calendar, [*map(np.concatenate, zip(usual, _recent(calendar, medians), strict=True))])
        self.weekly = Profile(calendar, _by_weekday(calendar, medians))
        self.interpolate = Interpolator(calendar, setup.steps)
        centre, spread = np.median(medians[-1], axis=(1, 2))[:, None, None], np.float32(setup.spread)
        levels, expected = ((part - centre) / spread for part in (calendar.readings, calendar.expected(medians)))
        self.peers = Peers(calendar, levels - expected, setup.geometry.positions)
        jolts = levels - (np.roll(levels, 1, axis=1) + np.roll(levels, -1, axis=1)) / 2
        #: The peers in what changes from one step to the next, who are often others.
        self.quick_peers = Peers(calendar, jolts, setup.geometry.positions)
        # A single day cannot be kept from its own windows, so its usual values stand in.
        known = ~np.isnan(levels) & (len(calendar.days) > 1)
        self.analogs = Analogs(calendar, np.where(known, levels, expected), self.peers)
        self.register_buffer("centre", torch.tensor(centre[:, 0]))
        self.register_buffer("spread", torch.tensor(setup.spread, dtype=torch.float32))

    @classmethod
    def of(cls, setup: Setup) -> "Evidence":
        """Fitted once for each setup."""
        evidence = setup.shared.get("evidence")
        setup.shared["evidence"] = evidence = evidence if isinstance(evidence, cls) else cls(setup)
        return evidence

    @torch.no_grad()
    def forward(self, windows: Windows) -> Findings:
        tables = torch.cat([self.usual(windows), self.weekly(windows)])
        anchor, bridge = self.interpolate(windows.values, windows.seen, tables[0])
        level, usual = ((series - self.centre) / self.spread for series in (anchor, tables[0]))
        anomaly, trust, steps = level - usual, bridge.weights.sum(dim=0), anchor.shape[2]
        fold = self.usual.fold(windows.day[:, 0])
        opinions, quick = self.peers(anomaly, trust.mean(dim=2), fold), self.quick_peers(level, trust.mean(dim=2), fold)
        shown = torch.arange(SHOWN_PEERS, device=anchor.device).clamp(max=opinions.peers.shape[2] - 1)
        peers = series_of(anomaly, opinions.peers[..., shown]) * opinions.slopes[..., shown, None]
        best_level = series_of(level, opinions.peers[..., :1])[:, :, 0]
        before, after = bridge.ends(level)
        features = [
            anomaly,
            level,
            *((tables[1:] - tables[0]) / self.spread),
            opinions.estimate,
            opinions.estimate - bridge.across(opinions.estimate),
            level.mean(dim=2, keepdim=True) - level,
            (after - before) * bridge.weights.amin(dim=0),
            best_level - level,
            _unbridged(quick.estimate, bridge),
            _unbridged(series_of(level, quick.peers[..., :1])[:, :, 0] * quick.slopes[..., :1], bridge),
            *_shifted(opinions.estimate, (-3, 3)),
            *_shifted(level, LAGS),
            *(self.analogs(windows, level, trust, fold) - level),
            *peers.unbind(dim=2),
            as_numbers(windows.seen, level),
            *bridge.weights,
            bridge.distances.amin(dim=0) / steps * trust,
            opinions.explained[..., None],
            anomaly.sum(dim=1, keepdim=True) / trust.sum(dim=1, keepdim=True).clamp(min=1),
            (self.centre - self.centre.mean()) / self.spread,
            level.diff(dim=2).abs().sum(dim=2, keepdim=True) / steps,
        ]
        return Findings(anchor, torch.stack(torch.broadcast_tensors(*features)), trust)


def _shifted(series: Tensor, lags: tuple[int, ...]) -> list[Tensor]:
    """How `series` differs so many steps later."""
    padded = nn.functional.pad(series, (max(lags), max(lags)), mode="replicate")
    return [padded.narrow(2, max(lags) + lag, series.shape[2]) - series for lag in lags]


def _unbridged(series: Tensor, bridge: Bridge) -> Tensor:
    """What interpolation across each sensor's own gaps would miss of `series`. 0 for a silent sensor."""
    return series * bridge.weights.sum(dim=0) - bridge.across(series)


def _recent(calendar: Calendar, medians: list[Floats]) -> list[Floats]:
    """For each fold, the medians of the fold before it, since habits drift. The first has the second's."""
    tables = []
    for fold, median in enumerate(medians):
        days = calendar.folds == abs(fold - 1)
        kinds = [days & ((calendar.weekend == kind) | (not calendar.weekends_apart)) for kind in (0, 1)]
        tables.append(_medians(calendar, kinds, [median[:, 0], median[:, 1]]))
    return tables


def _by_weekday(calendar: Calendar, medians: list[Floats]) -> list[Floats]:
    return [
        _medians(
            calendar,
            [days & (weekday(calendar.days) == day) for day in range(7)],
            [median[:, int(day >= 5)] for day in range(7)],
        )
        for days, median in zip(calendar.outside_each_fold, medians, strict=True)
    ]


def _medians(calendar: Calendar, kinds: list[Days], otherwise: list[Floats]) -> Floats:
    """`(1, n, kinds, slots)`."""
    pairs = zip(kinds, otherwise, strict=True)
    return np.stack([calendar.quantiles(days, (0.5,), usual.view) for days, usual in pairs], axis=2)
