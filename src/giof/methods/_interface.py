"""What a method is given. Neither part holds a hidden value, or a day outside its split."""

from dataclasses import dataclass

import pandas as pd
from torch import Tensor

from giof.data.geometry import Geometry


@dataclass(frozen=True)
class Setup:
    """All that a method may be built from."""

    geometry: Geometry
    #: The readings of the training days that are used, NaN where missing.
    history: pd.DataFrame
    #: The standard deviation of `history`.
    spread: float
    steps: int
    seed: int


@dataclass(frozen=True)
class Windows:
    """A batch of `B` windows of `T` steps."""

    #: `(B, n, T)`, in the units of the readings, and 0 where not `seen`.
    values: Tensor
    #: `(B, n, T)`: measured and not hidden.
    seen: Tensor
    #: `(B, T)`: the part of the day that has passed, from 0 to 1.
    time_of_day: Tensor
    #: `(B, T)`: 1 on Saturday and Sunday, else 0.
    weekend: Tensor
