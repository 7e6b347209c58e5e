"""`giof.fill`. torch is imported only once the input has been found sound."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import pandas as pd

from giof.data.files import Source
from giof.data.ids import some_ids
from giof.data.options import Options, duration, spell
from giof.errors import GiofError
from giof.filling.intake import Intake, locate, take_in
from giof.filling.progress import Progress

if TYPE_CHECKING:
    from giof.filling.model import Model
    from giof.filling.result import Result


def fill(
    readings: Source | Sequence[Source],
    sensors: Source | None = None,
    distances: Source | None = None,
    *,
    model: "Model | str | os.PathLike[str] | None" = None,
    max_gap: str | timedelta | None = None,
    drop_stuck: bool = False,
    unlocated: str | None = None,
    progress: bool = True,
    **options: Any,
) -> "Result":
    """Fills the gaps in `readings` with the method that does best on held-out days, for each kind of gap.

    Args:
        readings: a frame or a path, or a list of them. Wide: a time index or column, and a column for each sensor.
            Long: columns of the time, the sensor's id and the value. It is not changed.
        sensors: ids, in the index or a column, with `latitude` and `longitude` or with `x` and `y`.
        distances: road distances, as `from`, `to` and `cost`.
        model: an earlier result's `model`, or the path of a saved one. Nothing is then fitted.
        max_gap: longer gaps stay empty, such as `"6h"`.
        drop_stuck: long runs of one value count as gaps.
        unlocated: `"fill"` or `"leave"` the sensors that have no location, which are else an error.
        progress: whether to say what was read, and how far the work is.
        options: how the tables are read, as for the command: `missing`, `time`, `id`, `value`, `valid`, `where`,
            `step`, `duplicates`, `timezone`, `dayfirst`, `decimal`, `encoding`, `sheet` and `sensor_id`.

    Raises:
        GiofError: a `ValueError` that names what is wrong with the input, and the fix.
    """
    given = readings, sensors, distances, model, max_gap, drop_stuck, unlocated
    return fill_with(*given, Options(**options), Progress(progress))


def fill_with(
    readings: Source | Sequence[Source],
    sensors: Source | None,
    distances: Source | None,
    model: "Model | str | os.PathLike[str] | None",
    max_gap: str | timedelta | None,
    drop_stuck: bool,
    unlocated: str | None,
    options: Options,
    progress: Progress,
    check: Callable[[Intake], None] = lambda _: None,
) -> "Result":
    """`check` may refuse the readings before anything is fitted."""
    limit = duration("max_gap", max_gap)
    inputs = [os.fspath(source) for source in (sensors, distances, model) if isinstance(source, str | os.PathLike)]
    model = None if model is None else _model(model)
    if model and model.missing and options.missing is None:
        options = replace(options, missing=model.missing)
    intake = take_in(readings, options, drop_stuck)
    network = None if model else locate(intake, sensors, distances, unlocated)
    check(intake)
    from giof.filling.cells import fill_cells, refuse_misfit
    from giof.filling.model import fit
    from giof.filling.result import Result

    if model:
        refuse_misfit(model, intake, unlocated)
    for line in intake.summary:
        progress.say(line)
    model = fit(intake, *network, progress) if network else model
    assert model
    cells = fill_cells(model, intake, progress)
    if len(left := intake.ids[~intake.ids.isin(model.ids)]):
        progress.say(f"{len(left):,} sensors with no location are not filled: {some_ids(left)}.")
    return Result(model, intake, _within(cells, limit, intake.step, progress), inputs)


def _model(given: object) -> "Model":
    from giof.filling.model import Model
    from giof.filling.storage import load_model

    if not isinstance(given, Model | str | os.PathLike):
        raise GiofError(f"the option model takes a result's model or a path, not {type(given).__name__}")
    return given if isinstance(given, Model) else load_model(given)


def _within(cells: pd.DataFrame, limit: pd.Timedelta | None, step: pd.Timedelta, progress: Progress) -> pd.DataFrame:
    if limit is None:
        return cells
    short = cells["gap_steps"] <= limit // step
    progress.say(f"{(~short).sum():,} cells are left empty, in gaps of over {spell(limit)}.")
    return cells[short]
