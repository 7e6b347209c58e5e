"""What a sensor read at this time of day on its analogs: the past days when it and its peers were most like today."""

import numpy as np
import torch
from torch import Tensor, nn

from giof.methods._calendar import RECENT_DAYS, Calendar, Floats, slot_of
from giof.methods._interface import Windows
from giof.methods._peers import Peers
from giof.operators import sparse
from giof.operators.pattern import Pattern

#: The number of analogs, if the history has that many days to choose from.
ANALOG_DAYS = 9
#: The ranks among their readings that are features: the second lowest, the median and the second highest.
ANALOG_RANKS = (1, 4, 7)
#: Analogs are chosen anew for each segment of this many steps, by the readings in and around it.
SEGMENT_STEPS = 6
#: Only every second step is compared, since the steps between say much the same.
COMPARED_STRIDE = 2
#: How many sensors are compared: the sensor itself, and its best peers.
COMPARED_SENSORS = 24

# These are added to a day's distance. So a day of the other kind is chosen only when those of the same kind run out,
# and one of the window's own fold only when there is no other.
OTHER_KIND_PENALTY = 1e3
SAME_FOLD_PENALTY = 1e6

#: Exponents are cut off where they no longer matter, since denormal numbers are slow.
_MIN_EXPONENT = -30


class Analogs(nn.Module):
    """Keeps the last days of the history, and finds those that are most like each part of a window.

    A day's distance is a weighted sum of absolute differences, over nearby steps and over the sensor and its peers.

    Args:
        calendar: the history's days and folds.
        levels: the calendar's readings in units of their spread, with no gaps.
        peers: says which sensors are compared along with each one.
    """

    #: `(slots, n, days)`: the last days of the history.
    levels: Tensor
    #: `(2, days)`: the fold of each day, and whether it is at a weekend.
    labels: Tensor
    #: The penalty for a day of the other kind, which is 0 if all days are alike.
    other_kind: Tensor
    #: The entries of `pattern`: how much each peer counts in a sensor's distance, and then the sensor itself.
    weights: Tensor

    def __init__(self, calendar: Calendar, levels: Floats, peers: Peers) -> None:
        super().__init__()
        recent_levels = torch.tensor(levels[..., -RECENT_DAYS:])
        labels = np.stack([calendar.folds[-RECENT_DAYS:], calendar.weekend[-RECENT_DAYS:]])
        other_kind = OTHER_KIND_PENALTY if calendar.weekends_apart else 0.0
        self.register_buffer("levels", recent_levels.transpose(0, 1).contiguous())
        self.register_buffer("labels", torch.tensor(labels))
        self.register_buffer("other_kind", torch.tensor(other_kind))
        self.link(peers)

    def link(self, peers: Peers) -> None:
        """Derives what is no part of a `state_dict` from the buffers and `peers`. Call it after replacing either."""
        folds = self.labels[0].numpy()
        outside_largest_fold = len(folds) - np.bincount(folds).max()
        #: The number of analogs, which every window must be able to find outside its own fold.
        self.chosen = int(np.clip(outside_largest_fold, 1, ANALOG_DAYS))

        members = peers.members[-1, :, :COMPARED_SENSORS]
        sensors = len(members)
        sources = members[:, 1:]
        targets = members[:, :1].expand_as(sources)
        edge_index = torch.stack([sources, targets]).flatten(1)
        self.pattern = Pattern(edge_index, sensors)

        correlations = peers.correlations[-1, :, 0, 1:COMPARED_SENSORS]
        peer_weights = correlations.clamp(min=0).square().flatten()
        self.register_buffer("weights", torch.cat([peer_weights, torch.ones(sensors)]), persistent=False)

    def forward(self, windows: Windows, level: Tensor, trust: Tensor, fold: Tensor) -> Tensor:
        """Returns a low, the middle and a high one of the analogs' levels for each cell, as `(3, B, n, T)`.

        Args:
            windows: gives the times.
            level: `(B, n, T)`, the windows' values in the units of `levels`, with no gaps.
            trust: `(B, n, T)`, how much each cell counts in the comparison.
            fold: `(B,)`, the fold of each window, whose days are not chosen.
        """
        slots = slot_of(windows.time_of_day, len(self.levels))
        distances = self._distances(slots, level, trust)
        distances = distances + self._penalties(windows, fold)[:, None, None]
        days_by_segment = distances.topk(self.chosen, largest=False, sorted=False).indices
        segment_of_step = torch.arange(level.shape[2], device=level.device) // SEGMENT_STEPS
        days_by_step = days_by_segment.index_select(1, segment_of_step)

        ordered = self._levels_on(slots, days_by_step).sort().values
        ranks = [rank * self.chosen // ANALOG_DAYS for rank in ANALOG_RANKS]
        return torch.stack([ordered[..., rank].mT for rank in ranks])

    def _distances(self, slots: Tensor, level: Tensor, trust: Tensor) -> Tensor:
        """Measures how far each past day is from each segment and sensor, as `(B, segments, n, days)`."""
        batch_size, sensors, steps = level.shape
        days = self.levels.shape[2]
        compared_slots = slots[:, ::COMPARED_STRIDE]
        compared_level = level.mT[:, ::COMPARED_STRIDE, :, None]
        compared_trust = trust.mT[:, ::COMPARED_STRIDE, :, None]

        # This is the largest tensor, `(B, compared steps, n, days)`, so it is changed in place.
        past = self.levels.index_select(0, compared_slots.flatten()).unflatten(0, (batch_size, -1))
        by_step = past.sub_(compared_level).abs_().mul_(compared_trust)
        step_weights = _step_weights(steps, level.device).expand(batch_size, -1, -1)
        by_segment = step_weights.bmm(by_step.flatten(2)).view(-1, sensors, days)
        with_peers = sparse.product(self.pattern, self.weights, by_segment)
        return with_peers.unflatten(0, (batch_size, -1))

    def _penalties(self, windows: Windows, fold: Tensor) -> Tensor:
        """Returns what is added to the distance of each past day from each window, as `(B, days)`."""
        is_same_fold = self.labels[0] == fold[:, None]
        is_other_kind = self.labels[1] != windows.weekend[:, :1]
        for_fold = torch.where(is_same_fold, SAME_FOLD_PENALTY, 0.0)
        for_kind = torch.where(is_other_kind, self.other_kind, 0.0)
        return for_fold + for_kind

    def _levels_on(self, slots: Tensor, days: Tensor) -> Tensor:
        """Looks up each sensor's levels at the `(B, T)` slots on its `(B, T, n, k)` days, in the shape of `days`."""
        _, sensors, stored_days = self.levels.shape
        rows = slots[..., None] * sensors + torch.arange(sensors, device=slots.device)
        return self.levels.take(rows[..., None] * stored_days + days)


def _step_weights(steps: int, device: torch.device) -> Tensor:
    """Weighs the compared steps for each segment, as `(segments, compared steps)`.

    A segment's weights sum to 1. They fall by a factor of e for each half segment away from its middle.
    """
    time = torch.arange(steps, device=device)
    segment_starts = time[::SEGMENT_STEPS, None]
    from_middle = time[::COMPARED_STRIDE] - segment_starts - (SEGMENT_STEPS - 1) / 2
    exponents = -from_middle.abs() / (SEGMENT_STEPS / 2)
    return exponents.clamp(min=_MIN_EXPONENT).softmax(dim=1)
