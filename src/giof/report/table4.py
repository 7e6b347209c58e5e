"""Table 4: the ablations."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from giof.protocol import LEVEL, SUBJECT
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


def ablation_row(
    rerun: Mapping[str, pd.DataFrame],
    stored: Mapping[str, pd.DataFrame],
    dataset: DatasetLabel,
    share: float,
    method: str,
    published: Mapping[str, Any] | None,
) -> Table:
    """Set one ablation beside its own row and GIOF's in the stored study, and beside the paper's.

    Args:
        rerun, stored: the frames `scores` and `runs`. `stored` is empty where no study has been finished.
    """
    table = table4(rerun["scores"], rerun["runs"], dataset, share, [method])
    name, *cells = table.shown.iloc[0]
    rows = [[f"{name}, ours", *cells]]
    found = set(where(stored["runs"], dataset=dataset.name, share=share)["method"]) if stored else set()
    for other in dict.fromkeys([method, SUBJECT]):
        if other in found:
            other_name, *cells = table4(stored["scores"], stored["runs"], dataset, share, [other]).shown.iloc[0]
            rows.append([f"{other_name}, committed", *cells])
    if published is not None:
        cells = [spread(*published[f"{pattern}_{metric}"]) for pattern, metric in COLUMNS]
        rows.append([f"{name}, paper (PEMS-BAY)", *cells, f"{published['parameters_k']:.2f}"])
    if SUBJECT in found:
        note = "The committed rows are those of the study as it was last finished, under its own settings."
    else:
        note = f"No finished study has GIOF's row for these data; the target ablation_{SUBJECT} makes it."
    shown = pd.DataFrame(rows, columns=table.shown.columns, dtype=object)
    return replace(table, shown=shown, notes=(*table.notes, note))
