"""Scores the methods on a trial, picks one for each kind of gap, and calibrates its intervals."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xgboost

from giof.experiment.masks import generator
from giof.filling.doubt import describe, fit_sizer, with_estimates
from giof.filling.estimates import METHODS
from giof.filling.gaps import KINDS
from giof.filling.trial import Trial
from giof.filling.units import Units

TAILS = 0.05, 0.95
#: A kind of gap needs this many distinct cells to be tested, and so many under the file's own gaps to go by those.
FEWEST_CELLS, ENOUGH_OWN = 100, 2000
#: The most cells of each kind that the size of the errors is learned from.
_MOST_CELLS = 60_000


@dataclass(frozen=True)
class Verdict:
    #: A row for each of `KINDS`, as users see it.
    table: pd.DataFrame
    #: `(2, kinds)`: an interval's ends, in expected errors. NaN where there is no interval.
    factors: np.ndarray
    #: Each predicts the size of an error.
    sizers: list[xgboost.Booster]

    @classmethod
    def untested(cls) -> "Verdict":
        columns = {"tested_cells": 0, "own_gaps": False, **dict.fromkeys(METHODS, np.nan), "method": "lookup"}
        table = pd.DataFrame(columns | {"coverage": np.nan, "width": np.nan}, pd.Index(KINDS, name="kind"))
        return cls(table, np.full((2, len(KINDS)), np.nan), [])


def judge(
    trial: Trial, estimates: Mapping[str, np.ndarray], readings: np.ndarray, units: Units, habits: np.ndarray
) -> Verdict:
    """`estimates` are in standard units, and `readings`, `(sensors, times)`, in the user's."""
    verdict, gaps = Verdict.untested(), trial.gaps
    truth, chosen = readings[gaps.sensor, trial.row], estimates["lookup"].copy()
    tested = dict(_tested_cells(trial, ~np.isnan(truth), readings.shape[1]))
    for kind, cells in tested.items():
        found = {name: units.restored(gaps.sensor[cells], own[cells]) for name, own in estimates.items()}
        errors = {name: np.abs(values - truth[cells]).mean() for name, values in found.items()}
        best = min(errors, key=errors.__getitem__)  # The lookup comes first, so it wins a tie and beats NaN.
        row = {"tested_cells": len(cells), "own_gaps": trial.own[cells].all(), **errors, "method": best}
        verdict.table.loc[KINDS[kind], list(row)] = list(row.values())
        chosen[gaps.kind == kind] = estimates[best][gaps.kind == kind]
    values = units.restored(gaps.sensor, chosen)
    errors = (truth - values) / units.scale[gaps.sensor]
    features = describe(habits, with_estimates(trial.table, gaps, chosen), gaps, estimates["lookup"])
    sizes = _fit_sizers(verdict.sizers, trial, features, errors)
    for kind, cells in tested.items() if verdict.sizers else ():
        ratios, half = errors[cells] / sizes[cells], trial.half[cells]
        if min(np.bincount(half, minlength=2)) >= FEWEST_CELLS // 4:
            verdict.factors[:, kind] = np.quantile(ratios, TAILS)
            # The coverage that is shown is that of each half, under the other half's factors.
            crossed = np.column_stack([np.quantile(ratios[half != side], TAILS) for side in (0, 1)])[:, half]
            lower, upper = units.interval(gaps.sensor[cells], values[cells], crossed * sizes[cells])
            slack = 1e-5 * units.scale[gaps.sensor[cells]]  # Readings that were stored in single precision.
            covered = (truth[cells] >= lower - slack) & (truth[cells] <= upper + slack)
            verdict.table.loc[KINDS[kind], ["coverage", "width"]] = covered.mean(), (upper - lower).mean()
    return verdict


def _tested_cells(trial: Trial, measured: np.ndarray, steps: int) -> list[tuple[int, np.ndarray]]:
    """For each kind that can be tested, the cells that count."""
    places, found = trial.gaps.sensor.astype(np.int64) * steps + trial.row, []
    for kind in range(len(KINDS)):
        cells = np.flatnonzero(measured & (trial.gaps.kind == kind))
        if len(pd.unique(places[own := cells[trial.own[cells]]])) >= ENOUGH_OWN:
            found.append((kind, own))
        elif len(pd.unique(places[cells])) >= FEWEST_CELLS:
            found.append((kind, cells))
    return found


def _fit_sizers(sizers: list[xgboost.Booster], trial: Trial, features: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Adds a sizer for each half of the trial. Returns each cell's expected error, by the other half's."""
    measured, kinds, sizes = np.isfinite(errors), trial.gaps.kind, np.empty(len(errors))
    chances = _MOST_CELLS / np.bincount(kinds[measured], minlength=len(KINDS)).clip(min=1)
    used = measured & (generator("sizers").random(len(errors)) < chances[kinds])
    if min(np.bincount(trial.half[used], minlength=2)) >= FEWEST_CELLS // 2:
        for own in (trial.half == 0, trial.half == 1):
            sizers.append(fit_sizer(features[used & own], errors[used & own]))
            sizes[~own] = sizers[-1].inplace_predict(features[~own])
    return sizes
