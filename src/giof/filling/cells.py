"""Applies a model to a table: a value, an interval and a method for each cell that has no reading."""

import numpy as np
import pandas as pd

from giof.data.ids import some_ids
from giof.data.options import spell
from giof.errors import GiofError
from giof.filling.estimates import METHODS, estimate
from giof.filling.gaps import KINDS, Gaps
from giof.filling.intake import Intake, refuse_tested_sensors
from giof.filling.intervals import expected_errors, with_estimates
from giof.filling.model import Model
from giof.filling.neighbours import from_neighbours
from giof.filling.progress import Progress
from giof.filling.scaling import Scaling

ALL_KINDS = *KINDS, "never reported", "too few readings"
ALL_METHODS = *METHODS, "neighbours"


def refuse_misfit(model: Model, intake: Intake, unlocated: str | None) -> None:
    """For a model that was fitted to another table."""
    refuse_tested_sensors(intake, model.ids)
    strangers = intake.ids[~intake.ids.isin(model.ids)]
    if len(strangers) and (unlocated != "leave" or len(strangers) == len(intake.ids)):
        raise GiofError(
            f"{intake.name}: the model does not know {len(strangers)} of its sensors: {some_ids(strangers)}; "
            "fit a new one, or set the option unlocated to leave"
        )
    if intake.step != model.step:
        raise GiofError(
            f"{intake.name}: its step is {spell(intake.step)}, but the model's is {spell(model.step)}; "
            "set the option step, or fit a new model"
        )


def fill_cells(model: Model, intake: Intake, progress: Progress) -> pd.DataFrame:
    """`sensor` and `time` are places in `intake.values`. A sensor that only the model has counts as silent."""
    places, known = intake.ids.get_indexer(model.ids), model.known
    values = intake.values[places]
    values[places < 0] = np.nan
    scaling = model.scaling.widened(values)
    known_values = values if known.all() else values[known]
    gaps = Gaps.of(known_values)
    parts = [
        _estimated(model, scaling[known], known_values, intake.wall, gaps, progress).assign(
            sensor=places[known][gaps.sensor]
        )
    ]
    if not known.all():
        known_values[gaps.sensor, gaps.time] = parts[0]["value"]
        gaps, silent = Gaps.of(values[~known]), intake.health["never_reported"].to_numpy()[places[~known]]
        found = scaling[~known].finished(
            gaps.sensor, from_neighbours(model.neighbours, known_values, values[~known], gaps)
        )
        cells = _frame(gaps, found, (np.nan, np.nan), len(METHODS), len(KINDS) + ~silent[gaps.sensor])
        parts.append(cells.assign(sensor=places[~known][gaps.sensor]))
    cells = pd.concat(parts, ignore_index=True)
    return cells[cells["sensor"] >= 0]


def _estimated(
    model: Model, scaling: Scaling, values: np.ndarray, wall: pd.DatetimeIndex, gaps: Gaps, progress: Progress
) -> pd.DataFrame:
    table, verdict = pd.DataFrame(scaling.standard(values).T, wall, copy=False), model.verdict
    method = np.array([METHODS.index(name) for name in verdict.table["method"]], np.int8)[gaps.kind]
    lookup = estimate("lookup", model.methods["lookup"], table, model.step, gaps, progress, "Filling with")
    standard = lookup.copy()
    for number, name in enumerate(METHODS):
        if name != "lookup" and (chosen := method == number).any():
            standard[chosen] = estimate(
                name, model.methods[name], table, model.step, gaps[chosen], progress, "Filling with"
            )
    failed = ~np.isfinite(standard)  # Readings far beyond any that a saved model has met.
    standard[failed], method[failed] = lookup[failed], 0
    found, offsets = scaling.restored(gaps.sensor, standard), verdict.factors[:, gaps.kind]
    if verdict.error_models:
        offsets *= expected_errors(
            verdict.error_models, model.habits, with_estimates(table, gaps, standard), gaps, lookup
        )
    return _frame(gaps, found, tuple(scaling.interval(gaps.sensor, found, offsets)), method, gaps.kind)


def _frame(
    gaps: Gaps, values: np.ndarray, ends: tuple[object, ...], method: np.ndarray | int, kind: np.ndarray
) -> pd.DataFrame:
    columns = {"time": gaps.time, "value": values, "lower": ends[0], "upper": ends[1]}
    methods = pd.Categorical.from_codes(np.broadcast_to(method, len(gaps)), ALL_METHODS)
    kinds = pd.Categorical.from_codes(kind, ALL_KINDS)
    return pd.DataFrame(columns | {"method": methods, "kind": kinds, "gap_steps": gaps.length})
