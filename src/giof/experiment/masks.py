"""Which readings are hidden. A mask is `(windows, sensors, steps)`, true where hidden."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giof.protocol import LEVEL, TRAINING_LEVELS

#: The patterns of training and validation.
PATTERNS = ("regional", "sensor", "point", "gap")
#: In the pattern `block`: the chance that a sensor fails at a step, and the least and most steps that it stays silent.
FAILURE_CHANCE, FAILURE_STEPS = 0.0015, (12, 48)

Mask = NDArray[np.bool_]


def generator(*key: object) -> np.random.Generator:
    """A random stream that depends on `key` alone."""
    return np.random.default_rng(list(hashlib.sha256("/".join(map(str, key)).encode()).digest()))


@dataclass(frozen=True)
class Masks:
    """Draws the masks of one data set. `ranks` comes from `closeness_ranks`."""

    dataset: str
    ranks: NDArray[np.int32]
    steps: int

    def shared(self, pattern: str, level: float, realization: int, windows: int) -> Mask:
        """The masks that every method and seed is scored on. The level of a `gap` is its length in steps."""
        rng = generator(self.dataset, pattern, float(level), realization)
        if pattern == "block":
            return self._blocks(rng, level, windows)
        share, length = (LEVEL, int(level)) if pattern == "gap" else (level, self.steps)
        return self._draw(rng, pattern, np.full(windows, share), np.full(windows, length))

    def mixed(self, rng: np.random.Generator, windows: int) -> Mask:
        """For training and validation: each window has its own pattern, level and length of gap."""
        patterns = rng.integers(len(PATTERNS), size=windows)
        shares, lengths = rng.uniform(*TRAINING_LEVELS, windows), rng.integers(1, self.steps + 1, windows)
        hidden = np.empty((windows, self.ranks.shape[1], self.steps), bool)
        for number, pattern in enumerate(PATTERNS):
            chosen = patterns == number
            hidden[chosen] = self._draw(rng, pattern, shares[chosen], lengths[chosen])
        return hidden

    def _blocks(self, rng: np.random.Generator, share: float, windows: int) -> Mask:
        """`share` of the cells, and failures that run on across consecutive windows."""
        sensors, period = self.ranks.shape[1], windows * self.steps
        hidden = rng.random((sensors, period), np.float32) < share
        for sensor, start in np.argwhere(rng.random((sensors, period), np.float32) < FAILURE_CHANCE):
            hidden[sensor, start : start + rng.integers(*FAILURE_STEPS, endpoint=True)] = True
        return hidden.reshape(sensors, windows, self.steps).transpose(1, 0, 2).copy()

    def _draw(self, rng: np.random.Generator, pattern: str, shares: NDArray[Any], lengths: NDArray[Any]) -> Mask:
        windows, sensors = len(shares), self.ranks.shape[1]
        if pattern == "point":
            return rng.random((windows, sensors, self.steps), np.float32) < shares[:, None, None]
        if pattern == "sensor":
            places = rng.permuted(np.tile(np.arange(sensors), (windows, 1)), axis=1)
        else:
            places = self.ranks[rng.integers(len(self.ranks), size=windows)]
        silent = places < np.clip(np.round(shares * sensors), 1, sensors - 1)[:, None]
        choices = np.zeros((windows, 2, self.steps), bool)  # The row of a sensor that reports, and of a silent one.
        choices[:, 1] = True
        if pattern == "gap":
            since = np.arange(self.steps) - rng.integers(self.steps - lengths + 1)[:, None]
            choices[:, 1] = (since >= 0) & (since < lengths[:, None])
        return choices.reshape(-1, self.steps).take(silent + 2 * np.arange(windows)[:, None], axis=0)
