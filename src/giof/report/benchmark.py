"""The benchmark's table: every method's MAE and training time, and the gain of the last method over each other."""

import pandas as pd

from giof.protocol import BLOCK_LEVEL, LEVEL, REFERENCE, SUBJECT
from giof.report.bootstrap import Estimate, gain, interval_note, resampled_maes
from giof.report.names import PAPER_METHODS, DatasetLabel, data_note, method_name, percent
from giof.report.summary import (
    TidyFrames,
    averaging_note,
    devices,
    over_seeds,
    reused_from,
    row_name,
    row_notes,
    where,
)
from giof.report.tables import Bold, ReportTable, number, spread

PATTERNS = ("regional", "sensor", "point", "block")


def benchmark_table(frames: TidyFrames, datasets: list[DatasetLabel], methods: list[str]) -> ReportTable:
    """Give each data set a row for the lookup and for each method, and then the paired gains.

    Those are the last method's over each other, and GIOF's over each of the rest that is not in the paper.
    """
    methods = [REFERENCE, *methods]
    frames = frames.where(method=methods)
    parts = []
    rows = []
    for dataset in datasets:
        of_dataset = frames.where(dataset=dataset.name)
        values = _values(of_dataset, dataset, methods)
        parts.append(values)
        rows += _error_rows(values, of_dataset.runs, dataset, methods)
        rows += _gain_rows(values, ["gain_over_it", "gain_low", "gain_high"], "gain")
        rows += _gain_rows(values, ["giof_gain", "giof_gain_low", "giof_gain_high"], "GIOF's gain")

    caption = (
        f"Test MAE with {percent(frames.runs['share'].iloc[0])} of the training days. {percent(LEVEL)} is hidden, "
        f"except in block, which hides {percent(BLOCK_LEVEL)} of the cells and random failures of 12 to 48 steps."
    )
    header = ["Data set", "Method", *map(str.title, PATTERNS), "Train (min)"]
    notes = [
        f"{averaging_note(frames.scores)} The lowest mean is bold.",
        f"A gain is the percentage by which the MAE of {method_name(methods[-1])} is lower, unless it is called "
        f"GIOF's. {interval_note(frames.days)} "
        f"Training is on one thread of {' and '.join(devices(frames.runs))}, with validation.",
        *row_notes(frames.runs, methods),
    ]
    return ReportTable(caption, data_note(datasets), pd.concat(parts, ignore_index=True), header, rows, notes)


def _values(frames: TidyFrames, dataset: DatasetLabel, methods: list[str]) -> pd.DataFrame:
    """Give the numbers of one data set, with a row for each pattern and method."""
    minutes = frames.runs.groupby("method")["train_seconds"].mean() / 60
    last = methods[-1]
    rows = []
    for pattern in PATTERNS:
        summary = over_seeds(where(frames.scores, pattern=pattern), "mae", methods)
        maes = resampled_maes(where(frames.days, pattern=pattern))
        for method in methods:
            row = {
                "dataset": dataset.name,
                "pattern": pattern,
                "method": method,
                "mae": summary.loc[method, "mean"],
                "std": summary.loc[method, "std"],
                "train_minutes": minutes[method],
                "reused_from": reused_from(frames.runs, method),
            }
            if method != last:
                estimate = gain(maes, last, [method])
                row |= {"gain_over_it": estimate.value, "gain_low": estimate.low, "gain_high": estimate.high}
            if method not in PAPER_METHODS and SUBJECT in methods and last not in (method, SUBJECT):
                row |= gain(maes, SUBJECT, [method]).columns("giof_gain")
            rows.append(row)
    return pd.DataFrame(rows)


def _error_rows(values: pd.DataFrame, runs: pd.DataFrame, dataset: DatasetLabel, methods: list[str]) -> list[list[str]]:
    lowest = values.groupby("pattern")["mae"].min()
    rows = []
    for method in methods:
        by_pattern = where(values, method=method)
        cells = [dataset.with_unit if method == methods[0] else "", row_name(runs, method)]
        for score in by_pattern.itertuples():
            text = spread(score.mae, score.std)
            cells.append(Bold(text) if score.mae == lowest[score.pattern] else text)
        cells.append(number(by_pattern["train_minutes"].iloc[0], ".2f"))
        rows.append(cells)
    return rows


def _gain_rows(values: pd.DataFrame, columns: list[str], whose: str) -> list[list[str]]:
    """Give a row to each method that has a gain and its interval in these `columns`."""
    numbers = values.set_index("method").reindex(columns=columns).dropna(how="all")
    rows = []
    for rival, by_pattern in numbers.groupby("method", sort=False):
        gains = [Estimate(*estimate).text() for estimate in by_pattern.to_numpy()]
        rows.append(["", f"{whose} over {method_name(rival)} (%)", *gains, ""])
    return rows
