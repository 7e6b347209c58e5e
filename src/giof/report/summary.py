"""From scores by mask to the means that tables show."""

from typing import Any

import pandas as pd

from giof.protocol import REFERENCE
from giof.report.gather import RUN
from giof.report.names import REFERENCE_NOTE
from giof.report.tables import Bold, spread

AVERAGING = "Masks are averaged within each seed; shown is the mean ± sample standard deviation over the seeds."


def where(frame: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The rows whose columns equal the given values, or are among them where a list is given."""
    keep = pd.Series(True, frame.index)
    for column, value in values.items():
        keep &= frame[column].isin(value if isinstance(value, list) else [value])
    return frame[keep]


def by_seed(scores: pd.DataFrame) -> pd.DataFrame:
    """One row for each run and condition, with the mean over its masks."""
    return scores.groupby([*RUN, "pattern", "level"], as_index=False, sort=False)[["mae", "rmse"]].mean()


def over_seeds(scores: pd.DataFrame, metric: str, methods: list[str]) -> pd.DataFrame:
    """The `mean` and `std` of each of `methods`, from the scores of one data set, share and condition."""
    return by_seed(scores).groupby("method")[metric].agg(["mean", "std"]).reindex(methods)


def cells(summary: pd.DataFrame) -> list[str]:
    """`over_seeds` as text. Where there is a choice, the lowest mean is bold. The reference stands apart from it."""
    rivals = summary["mean"].drop(REFERENCE, errors="ignore")
    lowest = rivals.min() if len(rivals) > 1 else None
    return [(Bold if mean == lowest else str)(spread(mean, std)) for mean, std in summary.to_numpy()]


def notes_on(methods: list[str]) -> tuple[str, ...]:
    return (REFERENCE_NOTE,) * (REFERENCE in methods)


def text_frame(columns: list[tuple[str, list[str]]]) -> pd.DataFrame:
    """Keeps `Bold` cells as they are, which a column of pandas strings would not."""
    rows = list(zip(*(column for _, column in columns), strict=True))
    return pd.DataFrame(rows, columns=[header for header, _ in columns], dtype=object)
