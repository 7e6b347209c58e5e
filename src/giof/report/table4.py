"""Table 4: the ablations."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from giof.protocol import LEVEL
from giof.report.names import DatasetLabel, data_note, method_name, percent
from giof.report.summary import AVERAGING, cells, notes_on, over_seeds, text_frame, where
from giof.report.tables import Table, spread

#: The pattern and the metric of each column, and its header.
COLUMNS = {
    ("regional", "mae"): "Regional MAE",
    ("sensor", "mae"): "Sensor MAE",
    ("point", "mae"): "Point MAE",
    ("regional", "rmse"): "Regional RMSE",
}


def table4(scores: pd.DataFrame, runs: pd.DataFrame, dataset: DatasetLabel, share: float, methods: list[str]) -> Table:
    values, shown = pd.DataFrame(index=pd.Index(methods, name="method")), [("Variant", [*map(method_name, methods)])]
    for (pattern, metric), header in COLUMNS.items():
        chosen = where(scores, dataset=dataset.name, share=share, pattern=pattern, level=LEVEL)
        summary = over_seeds(chosen, metric, methods)
        values[[f"{pattern}_{metric}", f"{pattern}_{metric}_std"]] = summary
        shown.append((header, cells(summary)))
    values["parameters_k"] = where(runs, dataset=dataset.name).groupby("method")["parameters"].mean() / 1e3
    shown.append(("Params (K)", [f"{count:.2f}" for count in values["parameters_k"]]))
    caption = (
        f"Ablations on {dataset.label} with {percent(share)} of the training days: test error ({dataset.unit}) with "
        f"{percent(LEVEL)} hidden as a region, as independent sensors or as independent points."
    )
    return Table(
        caption, data_note([dataset]), values.reset_index(), text_frame(shown), (AVERAGING, *notes_on(methods))
    )


def beside_the_paper(row: Table, published: Mapping[str, Any] | None) -> Table:
    """A table of one variant, with the paper's row under ours if the paper has one."""
    if published is None:
        return row
    theirs = [spread(*published[f"{pattern}_{metric}"]) for pattern, metric in COLUMNS]
    name, *ours = row.shown.iloc[0]
    rows = [[f"{name}, ours", *ours], [f"{name}, paper (PEMS-BAY)", *theirs, f"{published['parameters_k']:.2f}"]]
    return replace(row, shown=pd.DataFrame(rows, columns=row.shown.columns, dtype=object))
