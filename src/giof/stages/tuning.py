"""Writes the validation MAE of each method at each trial learning rate."""

import json

import pandas as pd

from giof.report.names import data_note, method_name, percent
from giof.report.summary import text_frame
from giof.report.tables import Bold, Table, write_table
from giof.stages._frames import datasets
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    trials, dataset = pd.DataFrame(work.settings["trials"]), datasets(work)[0]
    records = (json.loads(work.inputs[key].read_bytes()) for key in trials.pop("key"))
    trials["validation_mae"] = [record["details"]["validation_mae"] for record in records]
    wide = trials.pivot_table("validation_mae", "method", "rate", sort=False)
    shown = [("Method", [*map(method_name, wide.index)])]
    for rate, maes in wide.items():
        marks = (Bold if best else str for best in maes == wide.min(axis=1))
        shown.append((f"{rate:g}", [mark(f"{mae:.3f}") for mark, mae in zip(marks, maes, strict=True)]))
    caption = (
        f"Validation MAE ({dataset.unit}) by learning rate, on {dataset.label} with {percent(work.settings['share'])} "
        "of the training days and one seed. Each method's best is bold."
    )
    write_table(Table(caption, data_note([dataset]), trials, text_frame(shown)), "tuning", work.outputs)
    return {"summary": f"{len(trials)} trials"}
