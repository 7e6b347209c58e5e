"""From the tidy frames to the means, row names and notes that several tables share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from giof.protocol import LEVEL, REFERENCE
from giof.report.gather import RUN
from giof.report.names import dagger_notes, method_name
from giof.report.tables import Bold, spread

REUSED = "\N{DOUBLE DAGGER}"


@dataclass(frozen=True)
class TidyFrames:
    """The frames that most tables are made from. docs/artifacts.md lists their columns."""

    scores: pd.DataFrame
    days: pd.DataFrame
    runs: pd.DataFrame

    def where(self, **values: Any) -> "TidyFrames":
        """Keep the rows of some runs, chosen by their `dataset`, `share`, `method` or `seed`."""
        return TidyFrames(where(self.scores, **values), where(self.days, **values), where(self.runs, **values))


def where(frame: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """Keep the rows whose columns equal the given values, or are among them where a list is given."""
    keep = pd.Series(True, frame.index)
    for column, value in values.items():
        keep &= frame[column].isin(value if isinstance(value, list) else [value])
    return frame[keep]


def at_table_levels(frame: pd.DataFrame) -> pd.DataFrame:
    """Keep each pattern at the one level that the tables show, and leave out those that only the figures do."""
    return frame[(frame["level"] == LEVEL) | (frame["pattern"] == "block")]


def by_seed(scores: pd.DataFrame) -> pd.DataFrame:
    """Average the scores over the masks, which leaves one row for each run and condition."""
    return scores.groupby([*RUN, "pattern", "level"], as_index=False, sort=False)[["mae", "rmse"]].mean()


def over_seeds(scores: pd.DataFrame, metric: str, methods: Sequence[str]) -> pd.DataFrame:
    """Give the `mean` and `std` of each method, from the scores of one data set, share and condition."""
    return by_seed(scores).groupby("method")[metric].agg(["mean", "std"]).reindex(methods)


def mean_cells(summary: pd.DataFrame) -> list[str]:
    """Write `over_seeds` as text. Where there is a choice, the lowest mean is bold. The lookup stands apart."""
    rivals = summary["mean"].drop(REFERENCE, errors="ignore")
    lowest = rivals.min() if len(rivals) > 1 else None
    cells = []
    for mean, deviation in summary.to_numpy():
        text = spread(mean, deviation)
        cells.append(Bold(text) if mean == lowest else text)
    return cells


def averaging_note(scores: pd.DataFrame) -> str:
    """Say what the cells of `mean_cells` hold."""
    return (
        "Masks are averaged within each seed; shown is the mean ± sample standard deviation over the seeds. "
        f"Seeds: {scores['seed'].nunique()}; masks: {scores['mask'].nunique()}."
    )


def devices(frame: pd.DataFrame) -> list[str]:
    """List the devices that some runs were measured on. A method from outside giof has none."""
    return sorted(set(frame["device"].dropna()))


def reused_from(runs: pd.DataFrame, method: str) -> str:
    """Name the study from which any of a method's `runs` were taken. Empty if all were made here."""
    studies = where(_reused(runs), method=method)["reused_from"]
    return studies.iloc[0] if len(studies) else ""


def row_name(runs: pd.DataFrame, method: str) -> str:
    """Name a method's row, with a mark if any of its `runs` were taken from another study."""
    name = method_name(method)
    return f"{name} {REUSED}" if reused_from(runs, method) else name


def row_notes(runs: pd.DataFrame, methods: Sequence[str]) -> list[str]:
    """Explain the marks that `row_name` gives to these methods."""
    return [*dagger_notes(methods), *reuse_notes(where(runs, method=list(methods)))]


def reuse_notes(runs: pd.DataFrame) -> list[str]:
    """Give the note that says which of the `runs` were taken from another study, if any were."""
    reused = _reused(runs)
    if reused.empty:
        return []
    note = f"{REUSED} Reused from the study {reused['reused_from'].iloc[0]}, with the costs that were measured there."
    made = runs.groupby("method").size()
    for method, count in reused.groupby("method", sort=False).size().items():
        if count < made[method]:
            note += f" Of {method_name(method)}, only {count} of {made[method]} runs are."
    return [note]


def _reused(runs: pd.DataFrame) -> pd.DataFrame:
    """A study that reuses nothing lacks the column."""
    return runs.reindex(columns=["method", "reused_from"]).dropna()
