"""One data set at one share of its training days: the windows, the masks, and the models built for them."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from giof.errors import GiofError
from giof.experiment.masks import Masks
from giof.experiment.splits import split_days
from giof.experiment.windows import Period
from giof.methods._interface import Setup
from giof.network.geometry import Geometry
from giof.network.roads import closeness_ranks


@dataclass(frozen=True)
class Dataset:
    """`readings` is on a regular time grid, NaN where missing, with its columns in the order of the geometry."""

    name: str
    readings: pd.DataFrame
    geometry: Geometry

    @classmethod
    def load(cls, name: str, readings: Path, sensors: Path, edges: Path) -> "Dataset":
        return cls(name, pd.read_parquet(readings), Geometry(pd.read_parquet(sensors), pd.read_parquet(edges)))


class Task:
    def __init__(self, dataset: Dataset, share: float, steps: int, device: str = "cpu") -> None:
        self.name, self.geometry, self.steps, self.device = dataset.name, dataset.geometry, steps, torch.device(device)
        self.masks = Masks(dataset.name, closeness_ranks(dataset.geometry), steps)
        self._split = split_days(dataset.readings, share)
        for part, name in (("train", "used training"), ("validation", "validation"), ("test", "test")):
            if not getattr(self._split, part).notna().to_numpy().any():
                raise GiofError(f"{self.name}: the {name} days hold no reading")
        #: The readings of the training days that are used.
        self.history = self._split.train
        self._step = dataset.readings.index[1] - dataset.readings.index[0]

    @cached_property
    def train(self) -> Period:
        period = self._period(self.history)
        if not len(period.starts):
            raise GiofError(f"{self.name}: no window of {self.steps} steps fits the used training days; lower `window`")
        return period

    @cached_property
    def validation(self) -> Period:
        return self._period(self._split.validation)

    @cached_property
    def test(self) -> Period:
        return self._period(self._split.test)

    @cached_property
    def spread(self) -> float:
        """The standard deviation of the used training days, or 1 if they are constant."""
        return float(np.nanstd(self.history.to_numpy(float))) or 1.0

    def model(self, method: str, settings: Mapping[str, Any], seed: int) -> nn.Module:
        """The untrained model of the file `giof/methods/<method>.py`."""
        build = import_module(f"giof.methods.{method}").build
        setup = Setup(self.geometry, self.history, self.spread, self.steps, seed)
        try:
            inspect.signature(build).bind(setup, **settings)
        except TypeError as error:
            raise GiofError(f"the settings of {method}: {error}") from None
        torch.manual_seed(seed)
        return build(setup, **settings).to(self.device)

    def _period(self, readings: pd.DataFrame) -> Period:
        return Period(readings, self._step, self.steps, self.device)
