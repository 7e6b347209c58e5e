"""The cells of a table that have no reading, and the kind of gap that each lies in."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

#: The most steps of a short gap, and of a medium one.
LENGTHS = 3, 24
#: From this share of silent sensors on, there is next to nobody to ask.
ALL_SILENT = 0.9
KINDS = "short", "medium", "long", "short, all silent", "medium, all silent", "long, all silent"
#: A reading that is more steps away than this is not used.
REACH = 96


class Runs(NamedTuple):
    sensor: np.ndarray
    start: np.ndarray
    length: np.ndarray


def runs(marked: np.ndarray) -> Runs:
    """Each unbroken run of marked cells in `(sensors, times)`, in the order of the cells."""
    edges = np.flatnonzero(np.diff(marked, axis=1, prepend=False, append=False))
    sensor, start = np.divmod(edges[::2], marked.shape[1] + 1)
    return Runs(sensor, start, edges[1::2] - edges[::2])


def cells_of(found: Runs) -> tuple[np.ndarray, np.ndarray]:
    """The sensor and the time of each cell."""
    shifts = np.repeat(found.start - (found.length.cumsum() - found.length), found.length)
    return np.repeat(found.sensor.astype(np.int32), found.length), (shifts + np.arange(len(shifts))).astype(np.int32)


@dataclass(frozen=True)
class Gaps:
    """An item for each cell."""

    sensor: np.ndarray
    time: np.ndarray
    #: The steps of its gap, and those to the sensor's nearest reading, up to `REACH`.
    length: np.ndarray
    distance: np.ndarray
    #: The share of the sensors that are silent then.
    silent: np.ndarray
    #: A place in `KINDS`.
    kind: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Gaps":
        """`values` is `(sensors, times)`."""
        missing = np.isnan(values)
        sensor, time = cells_of(found := runs(missing))
        start, length = (np.repeat(by_run.astype(np.int32), found.length) for by_run in (found.start, found.length))
        back = np.where(start > 0, time - start + 1, REACH)
        ahead = np.where(start + length < values.shape[1], start + length - time, REACH)
        silent = missing.mean(axis=0, dtype=np.float32)[time]
        kind = np.searchsorted(LENGTHS, length) + (len(LENGTHS) + 1) * (silent >= ALL_SILENT)
        return cls(sensor, time, length, np.minimum(back, ahead).clip(max=REACH), silent, kind.astype(np.int8))

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Gaps":
        return Gaps(*(items[chosen] for items in vars(self).values()))
