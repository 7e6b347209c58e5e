"""What a sensor read at this time of day on the past days when it and its peers were most like today."""

import numpy as np
import torch
from torch import Tensor, nn

from giof.methods._interface import Windows
from giof.methods._peers import Peers
from giof.methods._profile import RECENT_DAYS, Calendar, Floats, slot_of
from giof.operators import sparse
from giof.operators.pattern import Pattern

#: The days that are chosen. The second lowest of their readings, the median and the second highest are features.
CHOSEN, RANKS = 9, (1, 4, 7)
#: Days are chosen anew for each run of this many steps, by the readings in and around it.
RUN = 6
#: The sensor itself and its best peers, whose readings are compared.
COMPARED = 24


class Analogs(nn.Module):
    #: `(slots, n, days)`: the last days of the history.
    levels: Tensor
    #: `(2, days)`: the fold of each, and whether it is at a weekend.
    labels: Tensor
    #: What is added to the distance of a day of the other kind.
    other_kind: Tensor
    weights: Tensor

    def __init__(self, calendar: Calendar, levels: Floats, peers: Peers) -> None:
        """`levels` has the shape of the calendar's readings, in units of their spread, and no gaps."""
        super().__init__()
        folds, weekend = calendar.folds[-RECENT_DAYS:], calendar.weekend[-RECENT_DAYS:]
        self.register_buffer("levels", torch.tensor(levels[..., -RECENT_DAYS:]).transpose(0, 1).contiguous())
        self.register_buffer("labels", torch.tensor(np.stack([folds, weekend])))
        self.register_buffer("other_kind", torch.tensor(1e3 * calendar.weekends_apart))
        self.link(peers)

    def link(self, peers: Peers) -> None:
        """Sets what follows from the buffers and from `peers`, and so is no part of a `state_dict`."""
        folds = self.labels[0].numpy()
        self.chosen = int(np.clip(len(folds) - np.bincount(folds).max(), 1, CHOSEN))
        members, correlations = peers.members[-1, :, :COMPARED], peers.correlations[-1, :, 0, 1:COMPARED]
        others = members[:, 1:]
        self.pattern = Pattern(torch.stack([others, members[:, :1].expand_as(others)]).flatten(1), len(members))
        weights = torch.cat([correlations.clamp(min=0).square().flatten(), torch.ones(len(members))])
        self.register_buffer("weights", weights, persistent=False)

    def forward(self, windows: Windows, level: Tensor, trust: Tensor, fold: Tensor) -> Tensor:
        """`(3, B, n, T)`, from `level` and `trust`, both `(B, n, T)`. No day of the window's own `fold` is chosen."""
        (samples, n, _), time = level.shape, torch.arange(level.shape[2], device=level.device)
        slots = slot_of(windows.time_of_day, len(self.levels))
        # Every second step is compared: the steps between say much the same.
        past = self.levels.index_select(0, slots[:, ::2].flatten()).unflatten(0, (samples, -1))
        apart = past.sub_(level.mT[:, ::2, :, None]).abs_().mul_(trust.mT[:, ::2, :, None])
        nearness = (-(time[::2] - time[::RUN, None] - (RUN - 1) / 2).abs() / (RUN / 2)).clamp(min=-30).softmax(dim=1)
        apart = nearness.expand(samples, -1, -1).bmm(apart.flatten(2))
        apart = sparse.product(self.pattern, self.weights, apart.view(-1, n, past.shape[3]))
        barred = 1e6 * (self.labels[0] == fold[:, None]) + self.other_kind * (self.labels[1] != windows.weekend[:, :1])
        apart = apart.unflatten(0, (samples, -1)) + barred[:, None, None]
        days = apart.topk(self.chosen, largest=False, sorted=False).indices.index_select(1, time // RUN)
        rows = slots[..., None] * n + torch.arange(n, device=level.device)
        found = self.levels.take(rows[..., None] * self.levels.shape[2] + days).sort().values
        return torch.stack([found[..., rank * self.chosen // CHOSEN].mT for rank in RANKS])
