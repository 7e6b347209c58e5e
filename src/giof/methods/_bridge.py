"""Interpolation in time that fades into the usual value, away from a sensor's own readings."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from giof.methods._profile import Calendar

#: The times, in slots, that are tried for the two of `Interpolator`.
MEMORIES = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 256.0)
ONSETS = (0.1, 2.0, 8.0, 32.0)
#: Those of a single day, which has no other to be tried on.
UNTRIED = (32.0, 32.0)
_TRIAL_WINDOWS = 3000


@dataclass(frozen=True)
class Bridge:
    """For each cell, the nearest readings before and after it. All are `(2, ..., T)`; a reading is its own."""

    places: Tensor
    distances: Tensor
    weights: Tensor

    def ends(self, series: Tensor) -> Tensor:
        return series.expand_as(self.places).gather(-1, self.places)

    def across(self, series: Tensor) -> Tensor:
        """`series`, known only where there are readings, and 0 far from them."""
        return (self.weights * self.ends(series)).sum(dim=0)


class Interpolator(nn.Module):
    """The mean of an Ornstein-Uhlenbeck process around the usual value, given the nearest readings.

    A difference from the usual value fades over `memory` steps. The rise and fall of the usual value is followed
    only some `onset` steps away from a reading, since it is noisy. Both are chosen on the history.
    """

    times: Tensor

    def __init__(self, calendar: Calendar, steps: int) -> None:
        super().__init__()
        truth, usual, seen, scored = _trial(calendar.sample(), steps)

        def error(times: tuple[float, float]) -> float:
            self.register_buffer("times", torch.tensor(times))
            return float((self(truth, seen, usual)[0] - truth)[scored].abs().sum())

        best = min(product(MEMORIES, ONSETS), key=error) if len(calendar.days) > 1 else UNTRIED
        self.register_buffer("times", torch.tensor(best) * calendar.steps_per_slot)

    def forward(self, values: Tensor, seen: Tensor, usual: Tensor) -> tuple[Tensor, Bridge]:
        """All three are `(..., T)`. What is `seen` comes back exactly."""
        bridge = _bridge(seen, memory=self.times[0])
        lag = (bridge.ends(usual) - usual) * torch.expm1((-bridge.distances / self.times[1]).clamp(min=-30))
        guess = usual + (bridge.weights * (bridge.ends(values) - usual + lag)).sum(dim=0)
        return torch.where(seen, values, guess), bridge


def _bridge(seen: Tensor, memory: Tensor) -> Bridge:
    steps = seen.shape[-1]
    time = torch.arange(1.0, steps + 1, device=seen.device)
    # Counted from the window's edge, so that 0 is "none". The second is in reversed time.
    latest = (torch.stack([seen, seen.flip(-1)]).view(torch.uint8) * time).cummax(dim=-1).values
    distances, found = time - latest, latest.clamp(max=1)
    near = (-distances / memory).clamp(min=-20).exp() * found
    before, after = near[0], near[1].flip(-1)
    share = (1 - (before * after).square()).clamp(min=1e-12)
    here = 1 - distances[0].clamp(max=1)
    weights = torch.stack([before * (1 - after.square()) / share + here, after * (1 - before.square()) / share])
    places = torch.stack([latest[0] - 1, steps - latest[1].flip(-1)]).clamp(0, steps - 1).long()
    return Bridge(places, torch.stack([distances[0], distances[1].flip(-1)]), weights)


def _trial(calendar: Calendar, steps: int) -> tuple[Tensor, ...]:
    """Windows of single sensors: half lack scattered readings, and half lack one run of them."""
    rng = np.random.default_rng(0)
    series = [part.transpose(0, 2, 1).ravel() for part in (calendar.readings, calendar.out_of_fold())]
    places = (rng.integers(len(series[0]), size=(_TRIAL_WINDOWS, 1)) + np.arange(steps)) % len(series[0])
    truth, usual = (part[places] for part in series)
    since = np.arange(steps) - rng.integers(-steps // 2, steps, (len(places), 1))
    hidden = (since >= 0) & (since < rng.integers(1, steps + 1, (len(places), 1)))
    hidden[::2] = rng.random(hidden[::2].shape) < 0.3
    measured = ~np.isnan(truth)
    return tuple(map(torch.tensor, (np.nan_to_num(truth), usual, measured & ~hidden, measured & hidden)))
