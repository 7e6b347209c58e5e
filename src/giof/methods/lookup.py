"""The lookup: interpolate a sensor's own readings in time, and away from them take its usual value."""

from torch import Tensor, nn

from giof.methods._bridge import Interpolator
from giof.methods._calendar import Calendar
from giof.methods._interface import Method, Setup, Windows
from giof.methods._profile import Profile


class Lookup(Method):
    """Fills each sensor from its own readings and its own history. It has no parameters, and uses no other sensor."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        calendar = Calendar.of(setup.history)
        # Nothing is trained on these medians, so one table from all days serves every day.
        medians = calendar.usual(calendar.all_days)
        self.usual = Profile(calendar, [medians])
        self.interpolate = Interpolator(calendar, setup.steps)

    def forward(self, windows: Windows) -> Tensor:
        """Predicts every cell, as `(B, n, T)` in the units of the readings. Those that are seen come back exactly."""
        median = self.usual(windows)[0].contiguous()
        filled, _ = self.interpolate(windows.values, windows.seen, median)
        return filled


def build(setup: Setup) -> nn.Module:
    """Fits the lookup to the setup's history. It has no settings, and needs no training."""
    return Lookup(setup)
