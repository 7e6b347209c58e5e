"""The tables of the trainings that never meet the test days: the tuning, the sweeps and the convergence.

Each takes `trials`, with a row for each training: its `method`, `share`, `seed`, training keys and `validation_mae`.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from giof.protocol import SUBJECT
from giof.report.names import DatasetLabel, dagger_notes, data_note, method_name, percent
from giof.report.summary import where
from giof.report.tables import Bold, ReportTable, number, spread


def tuning_table(trials: pd.DataFrame, dataset: DatasetLabel) -> ReportTable:
    """Set the learning rates side by side, for each method."""
    values = trials[["method", "learning_rate", "validation_mae"]].rename(columns={"learning_rate": "rate"})
    by_rate = values.pivot_table("validation_mae", "method", "rate", sort=False)
    rows = []
    for method, maes in by_rate.iterrows():
        cells = [Bold(number(mae)) if mae == maes.min() else number(mae) for mae in maes]
        rows.append([method_name(method), *cells])

    caption = (
        f"Validation MAE ({dataset.unit}) by learning rate, {_setting(trials, dataset)} and one seed. "
        "Each method's best is bold."
    )
    header = ["Method", *(f"{rate:g}" for rate in by_rate.columns)]
    return ReportTable(caption, data_note([dataset]), values, header, rows, dagger_notes(by_rate.index))


def sweep_table(trials: pd.DataFrame, swept: Sequence[Mapping[str, Any]], dataset: DatasetLabel) -> ReportTable:
    """Give a row to each combination of the swept values. `swept` has those of each trial."""
    trials = trials.assign(values=[_combination(chosen) for chosen in swept])
    trials = trials.drop_duplicates(["method", "values", "seed"])  # Two sweeps may overlap.
    by_values = trials.groupby(["method", "values"], sort=False)["validation_mae"]
    values = by_values.agg(validation_mae="mean", std="std").reset_index()
    lowest = values.groupby("method")["validation_mae"].min()
    rows = []
    for row in values.itertuples():
        mae = spread(row.validation_mae, row.std)
        is_best = row.validation_mae == lowest[row.method]
        rows.append([method_name(row.method), row.values, Bold(mae) if is_best else mae])

    caption = (
        f"Validation MAE ({dataset.unit}) {_setting(trials, dataset)}: the mean ± sample standard deviation over "
        f"{trials['seed'].nunique()} seed(s). Each method's best is bold. No test day was scored."
    )
    header = ["Method", "Values", "Validation MAE"]
    return ReportTable(caption, data_note([dataset]), values, header, rows, dagger_notes(values["method"]))


def convergence_table(trials: pd.DataFrame, dataset: DatasetLabel) -> ReportTable:
    """Set each usual training beside the one with twice the updates, which follows it in `trials`."""
    usual = trials.iloc[0::2].reset_index(drop=True)
    doubled = trials.iloc[1::2].reset_index(drop=True)
    values = usual[["method", "share", "updates"]].assign(
        usual_mae=usual["validation_mae"],
        doubled_mae=doubled["validation_mae"],
        gain_percent=100 * (1 - doubled["validation_mae"] / usual["validation_mae"]),
        usual_lead_percent=_lead(usual),
        doubled_lead_percent=_lead(doubled),
    )
    rows = [
        [
            method_name(row.method),
            percent(row.share),
            f"{row.updates:,}",
            number(row.usual_mae),
            number(row.doubled_mae),
            number(row.gain_percent, "+.1f"),
            number(row.usual_lead_percent, "+.1f"),
            number(row.doubled_lead_percent, "+.1f"),
        ]
        for row in values.itertuples()
    ]

    caption = f"Validation MAE ({dataset.unit}) on {dataset.label} by the cap on updates, from one seed."
    header = ["Method", "Training days", "Updates", "MAE", "With twice as many", "Gain (%)"]
    header += ["GIOF's lead (%)", "Lead with twice as many (%)"]
    notes = [
        "The gain is what twice the updates take off a method's MAE. The lead is the percentage by which GIOF's MAE is "
        "lower, where it was trained on the same days.",
        *dagger_notes(values["method"]),
    ]
    return ReportTable(caption, data_note([dataset]), values, header, rows, notes)


def _lead(trials: pd.DataFrame) -> pd.Series:
    """Give the percentage by which GIOF's MAE is lower than each other trial's at the same share, or NaN."""
    subject_maes = where(trials, method=SUBJECT).set_index("share")["validation_mae"]
    lead = 100 * (1 - trials["share"].map(subject_maes) / trials["validation_mae"])
    return lead.mask(trials["method"] == SUBJECT)


def _combination(chosen: Mapping[str, Any]) -> str:
    """Spell the values as a config would."""
    return ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in chosen.items())


def _setting(trials: pd.DataFrame, dataset: DatasetLabel) -> str:
    return f"on {dataset.label} with {percent(trials['share'].iloc[0])} of the training days"
