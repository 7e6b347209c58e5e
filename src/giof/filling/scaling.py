"""Brings any quantity to the size that the methods expect, and their estimates back."""

from dataclasses import dataclass

import numpy as np

#: Sensors whose spreads are within this factor of the median share one scale, so that their errors count alike.
ALIKE = 3
_MOST_DECIMALS = 15


@dataclass(frozen=True)
class Scaling:
    """An item for each sensor."""

    centre: np.ndarray
    scale: np.ndarray
    #: The range that was measured. For a sensor with no reading, that of all.
    low: np.ndarray
    high: np.ndarray
    #: Estimates are rounded as the readings are.
    decimals: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Scaling":
        """`values` is `(sensors, times)`."""
        centre, spread, low, high = np.array([_statistics(row[~np.isnan(row)]) for row in values]).T
        usual = np.median(spread[spread > 0]) if (spread > 0).any() else 1.0
        spread = np.where(spread > 0, spread, usual)
        scale = spread / np.clip(spread / usual, 1 / ALIKE, ALIKE)
        sample = values[~np.isnan(values)]
        written = _decimals(sample[:: len(sample) // 100_000 + 1])
        decimals = np.minimum(written, (5 - np.log10(scale)).astype(int).clip(min=0))
        low, high = np.nan_to_num(low, nan=np.nanmin(low)), np.nan_to_num(high, nan=np.nanmax(high))
        return cls(np.nan_to_num(centre), scale, low, high, decimals)

    def __getitem__(self, sensors: np.ndarray) -> "Scaling":
        return Scaling(*(items[sensors] for items in vars(self).values()))

    def widened(self, values: np.ndarray) -> "Scaling":
        """With the range of these readings too."""
        low, high = (
            np.fmin(self.low, np.fmin.reduce(values, axis=1)),
            np.fmax(self.high, np.fmax.reduce(values, axis=1)),
        )
        return Scaling(self.centre, self.scale, low, high, self.decimals)

    def standard(self, values: np.ndarray) -> np.ndarray:
        result = np.subtract(values, self.centre[:, None], out=np.empty(values.shape, np.float32))
        return np.divide(result, self.scale[:, None], out=result)

    def restored(self, sensor: np.ndarray, standard: np.ndarray) -> np.ndarray:
        return self.finished(sensor, self.centre[sensor] + self.scale[sensor] * standard)

    def finished(self, sensor: np.ndarray, values: np.ndarray) -> np.ndarray:
        factor = (10.0**self.decimals)[sensor]
        return (np.rint(values * factor) / factor).clip(self.low[sensor], self.high[sensor]) + 0.0

    def interval(self, sensor: np.ndarray, values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """`(2, cells)` from standard `offsets`. Rounded inward, it holds the same readings as it did before."""
        factor = (10.0**self.decimals)[sensor]
        lower, upper = (values + self.scale[sensor] * offsets) * factor
        ends = np.minimum(np.ceil(lower - 1e-6) / factor, values), np.maximum(np.floor(upper + 1e-6) / factor, values)
        return np.clip(ends, self.low.min(), self.high.max()) + 0.0


def _statistics(readings: np.ndarray) -> tuple[float, ...]:
    if not len(readings):
        return (np.nan,) * 4
    low, high = readings.min(), readings.max()
    return np.median(readings), readings.std() * (high > low), low, high


def _decimals(sample: np.ndarray) -> int:
    def holds(rounded: np.ndarray) -> bool:
        return bool(((rounded == sample) | (rounded.astype(np.float32) == sample)).all())

    return next((count for count in range(_MOST_DECIMALS) if holds(sample.round(count))), 300)
