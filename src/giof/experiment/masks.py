"""Which readings are hidden. A mask is `(windows, sensors, steps)`, true where hidden."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giof.protocol import LEVEL, TRAINING_LEVELS

#: The patterns of training and validation.
PATTERNS = ("regional", "sensor", "point", "gap")
#: In the pattern `block`: the chance that a sensor fails at a step.
FAILURE_CHANCE = 0.0015
#: The fewest and the most steps that it then stays silent.
FAILURE_STEPS = (12, 48)

Mask = NDArray[np.bool_]


def generator(*key: object) -> np.random.Generator:
    """Make a random stream that depends on `key` alone."""
    digest = hashlib.sha256("/".join(map(str, key)).encode()).digest()
    return np.random.default_rng(list(digest))


@dataclass(frozen=True)
class Masks:
    """Draws the masks of one data set. `ranks` comes from `closeness_ranks`."""

    dataset: str
    ranks: NDArray[np.int32]
    steps: int

    def shared(self, pattern: str, level: float, realization: int, windows: int) -> Mask:
        """Draw the mask that every method and seed is scored on. The level of a `gap` is its length in steps."""
        rng = generator(self.dataset, pattern, float(level), realization)
        if pattern == "block":
            return self._blocks(rng, level, windows)
        share = LEVEL if pattern == "gap" else level
        length = int(level) if pattern == "gap" else self.steps
        return self._draw(rng, pattern, np.full(windows, share), np.full(windows, length))

    def mixed(self, rng: np.random.Generator, windows: int) -> Mask:
        """Draw a mask for training or validation, where each window has its own pattern, level and length of gap."""
        patterns = rng.integers(len(PATTERNS), size=windows)
        shares = rng.uniform(*TRAINING_LEVELS, windows)
        lengths = rng.integers(1, self.steps + 1, windows)
        hidden = np.empty((windows, self._sensors, self.steps), bool)
        for number, pattern in enumerate(PATTERNS):
            chosen = patterns == number
            hidden[chosen] = self._draw(rng, pattern, shares[chosen], lengths[chosen])
        return hidden

    @property
    def _sensors(self) -> int:
        return self.ranks.shape[1]

    def _blocks(self, rng: np.random.Generator, share: float, windows: int) -> Mask:
        """Hide `share` of the cells, and failures that run on across consecutive windows."""
        shape = (self._sensors, windows * self.steps)
        hidden = rng.random(shape, np.float32) < share
        failures = rng.random(shape, np.float32) < FAILURE_CHANCE
        for sensor, start in np.argwhere(failures):
            length = rng.integers(*FAILURE_STEPS, endpoint=True)
            hidden[sensor, start : start + length] = True
        return hidden.reshape(self._sensors, windows, self.steps).transpose(1, 0, 2).copy()

    def _draw(self, rng: np.random.Generator, pattern: str, shares: NDArray[Any], lengths: NDArray[Any]) -> Mask:
        windows = len(shares)
        sensors = self._sensors
        if pattern == "point":
            return rng.random((windows, sensors, self.steps), np.float32) < shares[:, None, None]

        # The sensors of each window are put in an order, and the first of them fall silent.
        if pattern == "sensor":
            places = rng.permuted(np.tile(np.arange(sensors), (windows, 1)), axis=1)
        else:
            places = self.ranks[rng.integers(len(self.ranks), size=windows)]
        counts = np.clip(np.round(shares * sensors), 1, sensors - 1)
        silent = places < counts[:, None]

        outage = np.ones((windows, self.steps), bool)
        if pattern == "gap":
            since_start = np.arange(self.steps) - rng.integers(self.steps - lengths + 1)[:, None]
            outage = (since_start >= 0) & (since_start < lengths[:, None])
        # This is `silent[:, :, None] & outage[:, None]`, by copying whole rows, which is several times faster.
        rows = np.vstack([np.zeros(self.steps, bool), outage])
        return rows.take(silent * np.arange(1, windows + 1)[:, None], axis=0)
