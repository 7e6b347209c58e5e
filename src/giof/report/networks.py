"""The table of GIOF's lead on other networks: each method's MAE, and GIOF's paired gain over it."""

import math

import pandas as pd

from giof.protocol import LEVEL, SUBJECT
from giof.report.bootstrap import gain, interval_note, resampled_maes
from giof.report.names import DatasetLabel, data_note, percent
from giof.report.summary import TidyFrames, over_seeds, reused_from, row_name, row_notes, where
from giof.report.tables import Bold, ReportTable, rows_of

#: In the CSV file, the `method` of the row for whichever of the paper's baselines is best. No method can be so named.
BEST_BASELINE = "best baseline"
_SIGNIFICANT_DIGITS = 4


def networks_table(
    frames: TidyFrames, datasets: list[DatasetLabel], methods: list[str], baselines: list[str]
) -> ReportTable:
    """Give a column to each network, and a row to GIOF, to each other method and to the best of the `baselines`."""
    frames = frames.where(method=methods)
    methods = [SUBJECT, *(method for method in methods if method != SUBJECT)]
    baselines = [method for method in baselines if method in methods]
    rivals = {method: [method] for method in methods[1:]}
    names = [row_name(frames.runs, method) for method in methods]
    if len(baselines) > 1:
        rivals[BEST_BASELINE] = baselines
        names.append(BEST_BASELINE.capitalize())

    values = []
    columns = [names]
    for dataset in datasets:
        of_dataset = frames.where(dataset=dataset.name)
        condition = {"pattern": "regional", "level": LEVEL}
        summary = over_seeds(where(of_dataset.scores, **condition), "mae", methods)
        maes = resampled_maes(where(of_dataset.days, **condition))
        lowest = summary["mean"].idxmin()
        decimals = _decimals(summary.loc[lowest, "mean"])
        cells = []
        for name in (SUBJECT, *rivals):
            method = summary.loc[baselines, "mean"].idxmin() if name == BEST_BASELINE else name
            mae, deviation = summary.loc[method]
            row = {"dataset": dataset.name, "unit": dataset.unit, "method": name, "mae": mae, "std": deviation}
            text = f"{mae:.{decimals}f}"
            if name in rivals:
                estimate = gain(maes, SUBJECT, rivals[name])
                row |= estimate.columns("giof_gain")
                text = f"{text}, {estimate.value:+.1f}% {estimate.interval('+.1f')}".strip()
            values.append(row | {"reused_from": reused_from(of_dataset.runs, method)})
            cells.append(Bold(text) if name == lowest else text)
        columns.append(cells)

    caption = (
        f"Test MAE with a regional {percent(LEVEL)} of the sensors out, then the percentage by which GIOF's is lower. "
        "The lowest MAE is bold."
    )
    header = ["Method", *(dataset.with_unit for dataset in datasets)]
    notes = [f"{_sample_note(frames, datasets)} {interval_note(frames.days)}", *row_notes(frames.runs, methods)]
    if BEST_BASELINE in rivals:
        notes[0] += f" The best of the {len(baselines)} baselines from the paper is chosen anew in each replicate."
    return ReportTable(caption, data_note(datasets), pd.DataFrame(values), header, rows_of(columns), notes)


def _decimals(mae: float) -> int:
    """Choose the decimals of a column, since the networks' units differ by orders of magnitude."""
    whole_digits = math.floor(math.log10(mae)) + 1 if mae > 0 else 1
    return max(0, _SIGNIFICANT_DIGITS - whole_digits)


def _sample_note(frames: TidyFrames, datasets: list[DatasetLabel]) -> str:
    test_days = frames.days.groupby("dataset")["day"].nunique()
    counts = ", ".join(f"{dataset.label} {test_days[dataset.name]:,}" for dataset in datasets)
    return (
        f"Trained on {percent(frames.runs['share'].iloc[0])} of the training days. "
        f"Seeds: {frames.scores['seed'].nunique()}; masks: {frames.scores['mask'].nunique()}; test days: {counts}."
    )
