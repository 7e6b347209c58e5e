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
    """A prepared data set."""

    name: str
    #: On a regular time grid, NaN where missing, with its columns in the order of the geometry.
    readings: pd.DataFrame
    geometry: Geometry

    @classmethod
    def load(cls, name: str, readings: Path, sensors: Path, edges: Path) -> "Dataset":
        """Read the Parquet files of the steps `prepare` and `geometry`."""
        geometry = Geometry(pd.read_parquet(sensors), pd.read_parquet(edges))
        return cls(name, pd.read_parquet(readings), geometry)


class Task:
    """What every method is trained and scored on.

    Args:
        share: the share of the training days that are used.
        steps: the length of a window.
        plugins: the users' methods by name, each as "module:function".
    """

    def __init__(
        self, dataset: Dataset, share: float, steps: int, device: str = "cpu", plugins: Mapping[str, str] | None = None
    ) -> None:
        self.name = dataset.name
        self.geometry = dataset.geometry
        self.steps = steps
        self.device = torch.device(device)
        self.masks = Masks(dataset.name, closeness_ranks(dataset.geometry), steps)
        self.split = split_days(dataset.readings, share)
        #: The readings of the training days that are used.
        self.history = self.split.train
        self._step = dataset.readings.index[1] - dataset.readings.index[0]
        self._plugins = plugins or {}
        parts = {"used training": self.history, "validation": self.split.validation, "test": self.split.test}
        for part, readings in parts.items():
            if readings.isna().to_numpy().all():
                raise GiofError(f"{self.name}: the {part} days hold no reading")

    @cached_property
    def train(self) -> Period:
        period = self._period(self.history)
        if not len(period.starts):
            raise GiofError(f"{self.name}: no window of {self.steps} steps fits the used training days; lower `window`")
        return period

    @cached_property
    def validation(self) -> Period:
        return self._period(self.split.validation)

    @cached_property
    def test(self) -> Period:
        return self._period(self.split.test)

    @cached_property
    def spread(self) -> float:
        """The standard deviation of the used training days, or 1 if they are constant."""
        return float(np.nanstd(self.history.to_numpy(float))) or 1.0

    def model(self, method: str, settings: Mapping[str, Any], seed: int) -> nn.Module:
        """Build the untrained model of a plugin, or of the file `giof/methods/<method>.py`."""
        builder = self._plugins.get(method, f"giof.methods.{method}:build")
        module, _, function = builder.partition(":")
        build = getattr(import_module(module), function, None)
        if not callable(build):
            raise GiofError(f"the method {method}: the module {module} has no function {function}")
        setup = Setup(self.geometry, self.history, self.spread, self.steps, seed)
        try:
            inspect.signature(build).bind(setup, **settings)
        except TypeError as error:
            raise GiofError(f"the settings of {method}: {error}") from None
        torch.manual_seed(seed)
        model = build(setup, **settings)
        if not isinstance(model, nn.Module):
            raise GiofError(f"the method {method}: {builder} must return a torch module, not {type(model).__name__}")
        return model.to(self.device)

    def _period(self, readings: pd.DataFrame) -> Period:
        return Period(readings, self._step, self.steps, self.device)
