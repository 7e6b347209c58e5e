"""What a method is given, and what it must give back. Nothing here holds a hidden value of a scored day."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from giof.network.geometry import Geometry

DAY = pd.Timedelta(days=1)


@dataclass(frozen=True)
class Setup:
    """All that a method may be built from."""

    #: The sensors' positions, and the edges with their channels.
    geometry: Geometry
    #: The readings of the training days that are used, NaN where missing.
    history: pd.DataFrame
    #: The standard deviation of `history`.
    spread: float
    #: The length of a window, `T`.
    steps: int
    #: torch is seeded with this already.
    seed: int
    #: Fitted parts that the methods built from this setup have in common, by name.
    shared: dict[str, nn.Module] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Windows:
    """A batch of `B` windows, each with `T` steps of all `n` sensors."""

    #: `(B, n, T)`, in the units of the readings, and 0 where not `seen`.
    values: Tensor
    #: `(B, n, T)`: measured and not hidden.
    seen: Tensor
    #: `(B, T)`: the part of the day that has passed, from 0 to 1.
    time_of_day: Tensor
    #: `(B, T)`: 1 on Saturday and Sunday, else 0.
    weekend: Tensor
    #: `(B, T)`: whole days since 1970-01-01.
    day: Tensor


#: Windows of the training days, their true values, and the cells to learn from. The last two are `(B, n, T)`.
Example = tuple[Windows, Tensor, Tensor]


class Method(nn.Module, ABC):
    """A model that reconstructs the hidden readings of each window. Any torch module with this `forward` will do.

    The experiment trains its parameters, if it has any, and saves its `state_dict`. To score it, the experiment
    builds it again and loads that state.
    """

    #: Windows times sensors in one batch of scoring. Lower it if the states would not fit the processor's cache.
    batch_rows = 12_000

    @abstractmethod
    def forward(self, windows: Windows) -> Tensor:
        """Predict a finite reading for every cell, `(B, n, T)`. Each window must be predicted from itself alone."""


@runtime_checkable
class Fittable(Protocol):
    """A method that learns in a way of its own, before any training by gradients."""

    def fit(self, examples: Iterator[Example]) -> None:
        """Learn from as many of the endless `examples` as it likes, and keep the result in the `state_dict`."""


class Clock(NamedTuple):
    """Timestamps as the numbers that `Windows` holds."""

    time_of_day: NDArray[np.float32]
    weekend: NDArray[np.float32]
    day: NDArray[np.int64]


def clock(time: pd.DatetimeIndex) -> Clock:
    """Turn timestamps into the numbers that methods see."""
    return Clock(
        time_of_day=((time - time.normalize()) / DAY).to_numpy(np.float32),
        weekend=(time.day_of_week >= 5).astype(np.float32),
        day=time.to_numpy("datetime64[D]").astype(np.int64),
    )


def weekday(day: Any) -> Any:
    """Give 0 for Monday and so on, from an array or a tensor of days since 1970-01-01, which was a Thursday."""
    return (day + 3) % 7


def as_numbers(mask: Tensor, like: Tensor) -> Tensor:
    """Turn a mask into 0 and 1. It goes through bytes, because torch converts booleans one at a time."""
    return mask.view(torch.uint8).to(like.dtype)
