"""Writes what twice the updates would do to each method's validation MAE."""

import json

import pandas as pd

from giof.report.names import data_note, method_name, percent
from giof.report.summary import text_frame
from giof.report.tables import Table, write_table
from giof.stages._frames import datasets
from giof.stages._work import Details, Work


def run(work: Work) -> Details:
    trials, dataset = pd.DataFrame(work.settings["trials"]), datasets(work)[0]
    for role in ("usual", "doubled"):
        records = (json.loads(work.inputs[f"{number}/{role}"].read_bytes()) for number in trials.index)
        trials[f"{role}_mae"] = [record["details"]["validation_mae"] for record in records]
    trials["gain_percent"] = 100 * (1 - trials["doubled_mae"] / trials["usual_mae"])
    shown = [
        ("Method", [*map(method_name, trials["method"])]),
        ("Training days", [*map(percent, trials["share"])]),
        ("Updates", [f"{updates:,}" for updates in trials["updates"]]),
        ("MAE", [f"{mae:.3f}" for mae in trials["usual_mae"]]),
        ("With twice as many", [f"{mae:.3f}" for mae in trials["doubled_mae"]]),
        ("Gain (%)", [f"{gain:+.1f}" for gain in trials["gain_percent"]]),
    ]
    caption = f"Validation MAE ({dataset.unit}) on {dataset.label} by the cap on updates, from one seed."
    write_table(Table(caption, data_note([dataset]), trials, text_frame(shown)), "convergence", work.outputs)
    return {"summary": f"twice the updates gain {trials['gain_percent'].max():.1f}% at most"}
