"""Scores the methods on a holdout, picks one for each kind of gap, and calibrates its intervals."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xgboost

from giof.experiment.masks import generator
from giof.filling.estimates import METHODS
from giof.filling.gaps import KINDS
from giof.filling.holdout import Holdout
from giof.filling.intervals import describe, fit_error_model, with_estimates
from giof.filling.scaling import Scaling

TAILS = 0.05, 0.95
#: A kind of gap needs this many distinct cells to be tested, and so many under the file's own gaps to go by those.
FEWEST_CELLS, ENOUGH_COPIED = 100, 2000
#: The most cells of each kind that the size of the errors is learned from.
_MOST_CELLS = 60_000


@dataclass(frozen=True)
class Verdict:
    #: A row for each of `KINDS`, as users see it.
    table: pd.DataFrame
    #: `(2, kinds)`: an interval's ends, in expected errors. NaN where there is no interval.
    factors: np.ndarray
    #: Each predicts the size of an error.
    error_models: list[xgboost.Booster]

    @classmethod
    def untested(cls) -> "Verdict":
        columns = {"tested_cells": 0, "own_gaps": False, **dict.fromkeys(METHODS, np.nan), "method": "lookup"}
        table = pd.DataFrame(columns | {"coverage": np.nan, "width": np.nan}, pd.Index(KINDS, name="kind"))
        return cls(table, np.full((2, len(KINDS)), np.nan), [])


def judge(
    holdout: Holdout, estimates: Mapping[str, np.ndarray], readings: np.ndarray, scaling: Scaling, habits: np.ndarray
) -> Verdict:
    """`estimates` are in standard units, and `readings`, `(sensors, times)`, in the user's."""
    verdict, gaps = Verdict.untested(), holdout.gaps
    truth, chosen = readings[gaps.sensor, holdout.row], estimates["lookup"].copy()
    tested = dict(_tested_cells(holdout, ~np.isnan(truth), readings.shape[1]))
    for kind, cells in tested.items():
        found = {name: scaling.restored(gaps.sensor[cells], standard[cells]) for name, standard in estimates.items()}
        errors = {name: np.abs(values - truth[cells]).mean() for name, values in found.items()}
        best = min(errors, key=errors.__getitem__)  # The lookup comes first, so it wins a tie and beats NaN.
        row = {"tested_cells": len(cells), "own_gaps": holdout.copied[cells].all(), **errors, "method": best}
        verdict.table.loc[KINDS[kind], list(row)] = list(row.values())
        chosen[gaps.kind == kind] = estimates[best][gaps.kind == kind]
    values = scaling.restored(gaps.sensor, chosen)
    errors = (truth - values) / scaling.scale[gaps.sensor]
    features = describe(habits, with_estimates(holdout.table, gaps, chosen), gaps, estimates["lookup"])
    sizes = _fit_error_models(verdict.error_models, holdout, features, errors)
    for kind, cells in tested.items() if verdict.error_models else ():
        ratios, half = errors[cells] / sizes[cells], holdout.half[cells]
        if min(np.bincount(half, minlength=2)) >= FEWEST_CELLS // 4:
            verdict.factors[:, kind] = np.quantile(ratios, TAILS)
            # The coverage that is shown is that of each half, under the other half's factors.
            crossed = np.column_stack([np.quantile(ratios[half != side], TAILS) for side in (0, 1)])[:, half]
            lower, upper = scaling.interval(gaps.sensor[cells], values[cells], crossed * sizes[cells])
            slack = 1e-5 * scaling.scale[gaps.sensor[cells]]  # Readings that were stored in single precision.
            covered = (truth[cells] >= lower - slack) & (truth[cells] <= upper + slack)
            verdict.table.loc[KINDS[kind], ["coverage", "width"]] = covered.mean(), (upper - lower).mean()
    return verdict


def _tested_cells(holdout: Holdout, measured: np.ndarray, steps: int) -> list[tuple[int, np.ndarray]]:
    """For each kind that can be tested, the cells that count."""
    places, found = holdout.gaps.sensor.astype(np.int64) * steps + holdout.row, []
    for kind in range(len(KINDS)):
        cells = np.flatnonzero(measured & (holdout.gaps.kind == kind))
        copied = cells[holdout.copied[cells]]
        if len(pd.unique(places[copied])) >= ENOUGH_COPIED:
            found.append((kind, copied))
        elif len(pd.unique(places[cells])) >= FEWEST_CELLS:
            found.append((kind, cells))
    return found


def _fit_error_models(
    error_models: list[xgboost.Booster], holdout: Holdout, features: np.ndarray, errors: np.ndarray
) -> np.ndarray:
    """Adds an error model for each half of the holdout. Returns each cell's expected error, by the other half's."""
    measured, kinds, sizes = np.isfinite(errors), holdout.gaps.kind, np.empty(len(errors))
    chances = _MOST_CELLS / np.bincount(kinds[measured], minlength=len(KINDS)).clip(min=1)
    rng = generator("sizers")  # The name is the seed: another would change the intervals.
    used = measured & (rng.random(len(errors)) < chances[kinds])
    if min(np.bincount(holdout.half[used], minlength=2)) >= FEWEST_CELLS // 2:
        for in_half in (holdout.half == 0, holdout.half == 1):
            error_models.append(fit_error_model(features[used & in_half], errors[used & in_half]))
            sizes[~in_half] = error_models[-1].inplace_predict(features[~in_half])
    return sizes
