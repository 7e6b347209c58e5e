"""Interpolation in time that fades into the usual value, away from a sensor's own readings."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from giof.methods._calendar import Calendar

#: The candidates for the two time constants of `Interpolator`, in slots.
MEMORIES = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 256.0)
ONSETS = (0.1, 2.0, 8.0, 32.0)
#: The memory and the onset for a history of a single day, which has no other day to be tested on.
SINGLE_DAY_TIMES = (32.0, 32.0)

#: The candidates are compared on this many windows of single sensors.
HOLDOUT_WINDOWS = 3000
#: The share of the readings that is hidden in those windows that have scattered gaps.
HOLDOUT_SCATTERED_SHARE = 0.3

# Exponents are cut off where they no longer matter, since denormal numbers are slow.
_MIN_MEMORY_EXPONENT = -20
_MIN_ONSET_EXPONENT = -30
_MIN_DETERMINANT = 1e-12


@dataclass(frozen=True)
class Bridge:
    """The nearest readings before and after each cell, and the weights with which they predict it.

    The weights give the conditional mean of an Ornstein-Uhlenbeck process around 0, for which no other reading
    matters. A cell that is a reading is both of its own ends, and has the weights 1 and 0.

    Each tensor is `(2, ..., T)`, with the reading before first.
    """

    #: The step of the reading. Where there is none, it is that of the window's edge, and the weight is 0.
    end_steps: Tensor
    #: How many steps away the reading is. Where there is none, it counts to just outside the window.
    distances: Tensor
    weights: Tensor

    @classmethod
    def of(cls, seen: Tensor, memory: Tensor) -> "Bridge":
        """Bridges the gaps in `seen`, `(..., T)`, for a correlation that falls by a factor of e in `memory` steps."""
        steps = seen.shape[-1]
        # The reading after a cell is the one before it in reversed time, so both are found in one pass.
        both_ways = torch.stack([seen, seen.flip(-1)])
        time = torch.arange(1.0, steps + 1, device=seen.device)  # It starts at 1, so that 0 can mean "no reading".
        latest = (both_ways.view(torch.uint8) * time).cummax(dim=-1).values
        distances = time - latest
        has_reading = latest.clamp(max=1)
        correlations = (-distances / memory).clamp(min=_MIN_MEMORY_EXPONENT).exp() * has_reading

        is_reading = 1 - distances[0].clamp(max=1)
        weights = _conditional_weights(correlations[0], correlations[1].flip(-1), is_reading)
        step_before = latest[0] - 1
        step_after = steps - latest[1].flip(-1)
        return cls(
            end_steps=torch.stack([step_before, step_after]).clamp(0, steps - 1).long(),
            distances=torch.stack([distances[0], distances[1].flip(-1)]),
            weights=weights,
        )

    def ends(self, series: Tensor) -> Tensor:
        """Returns the values of `series`, `(..., T)`, at the two ends of each cell, as `(2, ..., T)`."""
        return series.expand_as(self.end_steps).gather(-1, self.end_steps)

    def across(self, series: Tensor) -> Tensor:
        """Interpolates `series` from its values at the readings alone. Far from any, the result fades to 0."""
        return (self.weights * self.ends(series)).sum(dim=0)


class Interpolator(nn.Module):
    """Fills a sensor's gaps from its nearest readings and its usual values.

    It has two time constants, which are chosen on the history. A reading's difference from the usual value fades over
    `memory` steps. The rise and fall of the usual value is noisy, so it is followed only from some `onset` steps away
    from a reading.

    Args:
        calendar: the history.
        steps: the length of the windows on which the time constants are chosen.
    """

    #: The memory and the onset, in steps.
    times: Tensor

    def __init__(self, calendar: Calendar, steps: int) -> None:
        super().__init__()
        if len(calendar.days) > 1:
            holdout = _Holdout.draw(calendar.sample(), steps)
            times_in_slots = min(product(MEMORIES, ONSETS), key=holdout.error)
        else:
            times_in_slots = SINGLE_DAY_TIMES
        self.register_buffer("times", torch.tensor(times_in_slots) * calendar.steps_per_slot)

    def forward(self, values: Tensor, seen: Tensor, usual: Tensor) -> tuple[Tensor, Bridge]:
        """Returns `values` with each cell that is not `seen` filled, and the bridge that was used.

        All three arguments are `(..., T)`. What is `seen` comes back exactly.
        """
        return _interpolate(values, seen, usual, self.times)


def _interpolate(values: Tensor, seen: Tensor, usual: Tensor, times: Tensor) -> tuple[Tensor, Bridge]:
    """Does what `Interpolator` does, with the given memory and onset."""
    memory = times[0]
    onset = times[1]
    bridge = Bridge.of(seen, memory)
    # Each reading is carried to the cell. On its way it takes on more and more of the change in the usual value.
    minus_share_followed = torch.expm1((-bridge.distances / onset).clamp(min=_MIN_ONSET_EXPONENT))
    followed_change = (bridge.ends(usual) - usual) * minus_share_followed
    carried_anomalies = bridge.ends(values) - usual + followed_change
    estimate = usual + (bridge.weights * carried_anomalies).sum(dim=0)
    return torch.where(seen, values, estimate), bridge


def _conditional_weights(before: Tensor, after: Tensor, is_reading: Tensor) -> Tensor:
    """Regresses each cell on its two ends, given its correlations with them. Theirs with each other is the product."""
    determinant = (1 - (before * after).square()).clamp(min=_MIN_DETERMINANT)
    weight_before = before * (1 - after.square()) / determinant
    weight_after = after * (1 - before.square()) / determinant
    # At a reading both correlations are 1, which leaves both weights at 0.
    return torch.stack([weight_before + is_reading, weight_after])


class _Holdout(NamedTuple):
    """Windows of single sensors, with readings hidden to compare time constants on. Each part is `(windows, T)`."""

    truth: Tensor
    usual: Tensor
    seen: Tensor
    scored: Tensor

    @classmethod
    def draw(cls, calendar: Calendar, steps: int) -> "_Holdout":
        """Draws the windows from anywhere in the history, with the usual values of the other folds."""
        rng = np.random.default_rng(0)
        # One sensor after another, each in time order.
        readings = calendar.readings.transpose(0, 2, 1).ravel()
        usual = calendar.out_of_fold().transpose(0, 2, 1).ravel()
        starts = rng.integers(len(readings), size=(HOLDOUT_WINDOWS, 1))
        cells = (starts + np.arange(steps)) % len(readings)
        truth = readings[cells]
        measured = ~np.isnan(truth)
        hidden = _draw_gaps(rng, steps)
        return cls(
            truth=torch.tensor(np.nan_to_num(truth)),
            usual=torch.tensor(usual[cells]),
            seen=torch.tensor(measured & ~hidden),
            scored=torch.tensor(measured & hidden),
        )

    def error(self, times: tuple[float, float]) -> float:
        """Sums the absolute errors on the hidden readings, for one memory and onset."""
        estimate, _ = _interpolate(self.truth, self.seen, self.usual, torch.tensor(times))
        errors = (estimate - self.truth)[self.scored]
        return float(errors.abs().sum())


def _draw_gaps(rng: np.random.Generator, steps: int) -> NDArray[np.bool_]:
    """Hides one run of steps in half of the windows, and scattered steps in the others."""
    starts = rng.integers(-steps // 2, steps, (HOLDOUT_WINDOWS, 1))  # A run may start before its window.
    lengths = rng.integers(1, steps + 1, (HOLDOUT_WINDOWS, 1))
    since_start = np.arange(steps) - starts
    hidden = (since_start >= 0) & (since_start < lengths)
    hidden[::2] = rng.random(hidden[::2].shape) < HOLDOUT_SCATTERED_SHARE
    return hidden
