"""What a fill returns."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.backend_bases import FigureCanvasBase

from giof.errors import GiofError
from giof.filling.cells import ALL_KINDS
from giof.filling.estimates import METHODS
from giof.filling.intake import Intake
from giof.filling.model import Model
from giof.filling.output import check_targets, publish
from giof.filling.picture import draw
from giof.filling.storage import save_model


@dataclass(frozen=True, repr=False)
class Result:
    """`values`, `lower`, `upper` and `filled` have the layout of the readings. `str(result)` is the back-test."""

    model: Model
    _intake: Intake
    #: From `fill_cells`.
    _cells: pd.DataFrame
    #: The files that were read beside the readings.
    _inputs: list[str]

    @cached_property
    def values(self) -> pd.DataFrame:
        """The readings, with their gaps filled."""
        return self._with("value")

    @cached_property
    def lower(self) -> pd.DataFrame:
        """The lower end of each 90% interval. A measured cell has its value, and one with no interval has NaN."""
        return self._with("lower")

    @cached_property
    def upper(self) -> pd.DataFrame:
        return self._with("upper")

    @cached_property
    def filled(self) -> pd.DataFrame:
        """True in each cell that was filled."""
        marks = np.zeros(self._intake.values.shape, bool)
        marks[self._cells["sensor"], self._cells["time"]] = True
        return self._intake.form.arrange(marks)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row for each filled cell, by sensor and then by time."""
        form, cells = self._intake.form, self._cells.sort_values("sensor", kind="stable", ignore_index=True)
        names = ["date", "time"] if len(form.times) > 1 else ["timestamp"]
        keys = {name: times[cells["time"]] for name, times in zip(names, form.times, strict=True)}
        rest = cells.drop(columns=["time", "sensor"]).astype(dict.fromkeys(["value", "lower", "upper"], form.dtype))
        return pd.DataFrame(keys | {"sensor": form.labels[cells["sensor"]]} | dict(rest.items()))

    @property
    def backtest(self) -> pd.DataFrame:
        """For each kind of gap: each method's mean absolute error on the held-out days, and the one that was used."""
        return self.model.verdict.table.copy()

    @property
    def health(self) -> pd.DataFrame:
        return self._intake.health

    def save_model(self, path: str | os.PathLike[str]) -> None:
        self._save(Path(path), self._write_model)

    def save_picture(self, path: str | os.PathLike[str]) -> None:
        """Where the gaps were, and a few of them filled. The suffix gives the format, such as .png or .pdf."""
        if Path(path).suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
            raise GiofError(f"{path}: a picture's name must end in .png, .pdf, .svg or the like")
        self._save(Path(path), self._write_picture)

    def __repr__(self) -> str:
        table, counts = self.backtest.reindex(ALL_KINDS), self._cells["kind"].value_counts()
        columns = {
            "filled": counts.reindex(ALL_KINDS).map("{:,}".format),
            "tested": table["tested_cells"].fillna(0).map("{:,.0f}".format),
            **{name: _shown(table[name], "{:#.4g}", "-") for name in METHODS},
            "used": table["method"].fillna("neighbours"),
            "90% covers": _shown(table["coverage"], "{:.1%}", "no interval"),
        }
        shown = pd.DataFrame(columns).rename_axis(index=None, columns="kind of gap")
        shown = shown[(shown["filled"] != "0") | (shown["tested"] != "0")]
        if not table["tested_cells"].any():
            return f"Too few readings for a back-test: {len(self._cells):,} cells were filled, with no interval."
        return f"Back-test on held-out readings, as mean absolute errors:\n{shown.to_string()}"

    def _write_model(self, path: Path) -> None:
        """Write straight to `path`. The caller checks the target, and publishes the draft."""
        save_model(self.model, path)

    def _write_picture(self, path: Path) -> None:
        """Write straight to `path`. The caller checks the target, and publishes the draft."""
        draw(self._intake, self._cells, path)

    def _save(self, path: Path, write: Callable[[Path], None]) -> None:
        check_targets([path], [*self._inputs, *(part.table.path for part in self._intake.form.parts)])
        publish({path: write})

    def _with(self, column: str) -> pd.DataFrame:
        values: np.ndarray = self._intake.values.astype(self._intake.form.dtype)
        values[self._cells["sensor"], self._cells["time"]] = self._cells[column]
        return self._intake.form.arrange(values)


def _shown(numbers: pd.Series, layout: str, absent: str) -> pd.Series:
    return numbers.map(lambda number: absent if pd.isna(number) else layout.format(number))
