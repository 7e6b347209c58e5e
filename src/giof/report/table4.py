"""Table 4: the ablations."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from giof.protocol import LEVEL, SUBJECT
from giof.report.names import DatasetLabel, data_note, method_name, percent
from giof.report.summary import averaging_note, mean_cells, over_seeds, reused_from, row_name, row_notes, where
from giof.report.tables import ReportTable, number, rows_of, spread

#: The header of each column of errors, by its pattern and its metric.
COLUMNS = {
    ("regional", "mae"): "Regional MAE",
    ("sensor", "mae"): "Sensor MAE",
    ("point", "mae"): "Point MAE",
    ("regional", "rmse"): "Regional RMSE",
}


def table4(
    scores: pd.DataFrame, runs: pd.DataFrame, dataset: DatasetLabel, share: float, methods: list[str]
) -> ReportTable:
    """Give a row to each ablation, with its errors under three patterns."""
    scores = where(scores, dataset=dataset.name, share=share, method=methods, level=LEVEL)
    runs = where(runs, dataset=dataset.name, share=share)
    values = pd.DataFrame(index=pd.Index(methods, name="method"))
    columns = [[row_name(runs, method) for method in methods]]
    for pattern, metric in COLUMNS:
        summary = over_seeds(where(scores, pattern=pattern), metric, methods)
        values[[f"{pattern}_{metric}", f"{pattern}_{metric}_std"]] = summary
        columns.append(mean_cells(summary))
    values["parameters_k"] = runs.groupby("method")["parameters"].mean() / 1e3
    values["reused_from"] = [reused_from(runs, method) for method in methods]
    columns.append([number(count, ".2f") for count in values["parameters_k"]])

    caption = (
        f"Ablations on {dataset.label} with {percent(share)} of the training days: test error ({dataset.unit}) with "
        f"{percent(LEVEL)} hidden as a region, as independent sensors or as independent points."
    )
    header = ["Variant", *COLUMNS.values(), "Params (K)"]
    notes = [averaging_note(scores), *row_notes(runs, methods)]
    return ReportTable(caption, data_note([dataset]), values.reset_index(), header, rows_of(columns), notes)


def ablation_row(
    rerun: Mapping[str, pd.DataFrame],
    stored: Mapping[str, pd.DataFrame],
    dataset: DatasetLabel,
    share: float,
    method: str,
    published: Mapping[str, Any] | None,
) -> ReportTable:
    """Set one ablation beside its own row and GIOF's in the stored study, and beside the paper's.

    Args:
        rerun, stored: the frames `scores` and `runs`. `stored` is empty where no study has been finished.
    """
    table = table4(rerun["scores"], rerun["runs"], dataset, share, [method])
    rows = [[f"{method_name(method)}, ours", *table.rows[0][1:]]]

    in_store = set(where(stored["runs"], dataset=dataset.name, share=share)["method"]) if stored else set()
    for other in dict.fromkeys([method, SUBJECT]):
        if other in in_store:
            committed = table4(stored["scores"], stored["runs"], dataset, share, [other])
            rows.append([f"{method_name(other)}, committed", *committed.rows[0][1:]])
    if published is not None:
        errors = [spread(*published[f"{pattern}_{metric}"]) for pattern, metric in COLUMNS]
        rows.append([f"{method_name(method)}, paper (PEMS-BAY)", *errors, f"{published['parameters_k']:.2f}"])

    if SUBJECT in in_store:
        note = "The committed rows are those of the study as it was last finished, under its own settings."
    else:
        note = f"No finished study has GIOF's row for these data; the target ablation_{SUBJECT} makes it."
    return replace(table, rows=rows, notes=[*table.notes, note])
