"""Which readings are hidden. A mask is `(windows, sensors, steps)`, true where hidden."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giof.protocol import LEVEL, TRAINING_LEVELS

PATTERNS = ("regional", "sensor", "point", "gap")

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
        share, length = (LEVEL, int(level)) if pattern == "gap" else (level, self.steps)
        return self._draw(rng, pattern, np.full(windows, share), np.full(windows, length))

    def mixed(self, rng: np.random.Generator, windows: int) -> Mask:
        """For training and validation: each window has its own pattern, level and length of gap."""
        patterns = rng.integers(len(PATTERNS), size=windows)
        shares, lengths = rng.uniform(*TRAINING_LEVELS, windows), rng.integers(1, self.steps + 1, windows)
        hidden = np.empty((windows, len(self.ranks), self.steps), bool)
        for number, pattern in enumerate(PATTERNS):
            chosen = patterns == number
            hidden[chosen] = self._draw(rng, pattern, shares[chosen], lengths[chosen])
        return hidden

    def _draw(self, rng: np.random.Generator, pattern: str, shares: NDArray[Any], lengths: NDArray[Any]) -> Mask:
        windows, sensors = len(shares), len(self.ranks)
        if pattern == "point":
            return rng.random((windows, sensors, self.steps), np.float32) < shares[:, None, None]
        if pattern == "sensor":
            places = rng.permuted(np.tile(np.arange(sensors), (windows, 1)), axis=1)
        else:
            places = self.ranks[rng.integers(sensors, size=windows)]
        silent = places < np.clip(np.round(shares * sensors), 1, sensors - 1)[:, None]
        during = np.ones((windows, self.steps), bool)
        if pattern == "gap":
            since = np.arange(self.steps) - rng.integers(self.steps - lengths + 1)[:, None]
            during = (since >= 0) & (since < lengths[:, None])
        return silent[:, :, None] & during[:, None, :]
