"""The lookup: interpolate a sensor's own readings in time, and away from them take its usual value."""

from torch import Tensor, nn

from giof.methods._bridge import Interpolator
from giof.methods._interface import Setup, Windows
from giof.methods._profile import Calendar, Profile


class Lookup(nn.Module):
    def __init__(self, setup: Setup) -> None:
        super().__init__()
        calendar = Calendar.of(setup.history)
        self.usual = Profile(calendar, [calendar.usual(calendar.outside_each_fold[-1])])
        self.interpolate = Interpolator(calendar, setup.steps)

    def forward(self, windows: Windows) -> Tensor:
        return self.interpolate(windows.values, windows.seen, self.usual(windows)[0].contiguous())[0]


def build(setup: Setup) -> nn.Module:
    return Lookup(setup)
