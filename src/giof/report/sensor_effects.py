"""The MAE at the average sensor, by the size of a regional outage or by the distance to a sensor that reports.

Regions hide some sensors far more often than others, and which ones depends on the outage's size. A sensor's distance
to a reading depends on where it lies. So a plain MAE by size or by distance mostly shows which sensors were counted.
Two steps take that out:

- Fixed effects: each error is fitted as its sensor's own level plus the effect of its group, a size or a distance.
  Groups are thus compared within sensors, and then all sensors weigh the same.
- A paired control: the lookup uses no neighbours, so whatever differs between its groups is the luck of which windows
  were hidden. A method's errors are taken as differences to the lookup's on the same cells, which cancels that luck.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from giof.protocol import REFERENCE
from giof.report.summary import where

_RUN = ["method", "seed"]


def controlled_maes(by_sensor: pd.DataFrame, group: str) -> pd.DataFrame:
    """Give `average_sensor_maes` with the lookup as a paired control. Its own MAE is then the same in every group."""
    maes = average_sensor_maes(by_sensor, group)
    lookup = where(maes, method=REFERENCE).set_index(["mask", group])
    luck = lookup["mae"] - np.average(lookup["mae"], weights=lookup["cells"])
    maes = maes.join(luck.rename("luck"), on=["mask", group])
    maes["mae"] -= maes.pop("luck")
    return maes


def average_sensor_maes(by_sensor: pd.DataFrame, group: str) -> pd.DataFrame:
    """Estimate, from each mask by itself, the MAE that each run has at the average sensor in each group.

    A group is left out if its sensors are never seen in the other groups, since its effect then cannot be told from
    their own levels.

    Args:
        by_sensor: the error sums by sensor of one data set and share. All runs share the masks.
        group: the column that holds each row's group.

    Returns:
        The columns `method`, `seed`, `mask`, `group`, `mae` and `cells`.
    """
    parts = []
    for mask, rows in by_sensor.groupby("mask"):
        sums = rows.astype({"absolute": float}).groupby([*_RUN, "sensor", group])[["absolute", "cells"]].sum()
        cells = _comparable(sums["cells"].groupby(["sensor", group]).first().unstack(fill_value=0))
        for (method, seed), absolute in sums["absolute"].groupby(_RUN):
            errors = absolute.droplevel(_RUN).unstack(fill_value=0).loc[cells.index, cells.columns]
            maes = _fitted(errors.to_numpy(float), cells.to_numpy(float))
            labels = {"method": method, "seed": seed, "mask": mask, group: cells.columns}
            parts.append(pd.DataFrame({**labels, "mae": maes, "cells": cells.sum().to_numpy()}))
    return pd.concat(parts, ignore_index=True)


def _comparable(cells: pd.DataFrame) -> pd.DataFrame:
    """Keep of a `(sensors, groups)` table the groups that shared sensors link to the largest, and their sensors."""
    occurs = (cells > 0).to_numpy(float)
    _, components = connected_components(occurs.T @ occurs)
    largest = cells.sum().to_numpy().argmax()
    linked = cells.loc[:, components == components[largest]]
    return linked[linked.sum(axis=1) > 0]


def _fitted(absolute: NDArray[np.float64], cells: NDArray[np.float64]) -> NDArray[np.float64]:
    """Fit each cell's error as a sensor's level plus a group's effect by least squares, from `(sensors, groups)` sums.

    Returns:
        Each group's effect plus the mean of the sensors' levels.
    """
    sensor_maes = absolute.sum(axis=1) / cells.sum(axis=1)
    group_shares = cells / cells.sum(axis=1, keepdims=True)
    # The normal equations of the effects, once the sensors' levels are eliminated. They leave one constant free.
    matrix = np.diag(cells.sum(axis=0)) - cells.T @ group_shares
    residuals = absolute.sum(axis=0) - cells.T @ sensor_maes
    effects = np.zeros(cells.shape[1])
    effects[1:] = np.linalg.solve(matrix[1:, 1:], residuals[1:])
    sensor_levels = sensor_maes - group_shares @ effects
    return effects + sensor_levels.mean()
