"""The tables of the trainings that never meet the test days: the tuning, the sweeps and the convergence.

Each takes `trials`, with a row for each training: its `method`, `share`, `seed`, training keys and `validation_mae`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from giof.report.names import DatasetLabel, data_note, method_name, percent
from giof.report.summary import text_frame
from giof.report.tables import Bold, Table, spread


def tuning_table(trials: pd.DataFrame, dataset: DatasetLabel) -> Table:
    """Set the learning rates side by side, for each method."""
    values = trials[["method", "learning_rate", "validation_mae"]].rename(columns={"learning_rate": "rate"})
    wide = values.pivot_table("validation_mae", "method", "rate", sort=False)
    lowest = wide.min(axis=1)
    shown = [("Method", [method_name(method) for method in wide.index])]
    for rate, maes in wide.items():
        cells = [Bold(f"{mae:.3f}") if mae == lowest[method] else f"{mae:.3f}" for method, mae in maes.items()]
        shown.append((f"{rate:g}", cells))
    caption = f"Validation MAE ({dataset.unit}) by learning rate, {_setting(trials, dataset)} and one seed."
    return Table(f"{caption} Each method's best is bold.", data_note([dataset]), values, text_frame(shown))


def sweep_table(trials: pd.DataFrame, swept: Sequence[Mapping[str, Any]], dataset: DatasetLabel) -> Table:
    """Give a row to each combination of the swept values. `swept` has those of each trial."""
    texts = [", ".join(f"{key} = {value}" for key, value in chosen.items()) for chosen in swept]
    by_values = trials.assign(values=texts).groupby(["method", "values"], sort=False)["validation_mae"]
    values = by_values.agg(validation_mae="mean", std="std").reset_index()
    is_best = values["validation_mae"] == values.groupby("method")["validation_mae"].transform("min")
    maes = [spread(row.validation_mae, row.std) for row in values.itertuples()]
    shown = [
        ("Method", [method_name(method) for method in values["method"]]),
        ("Values", list(values["values"])),
        ("Validation MAE", [Bold(mae) if best else mae for mae, best in zip(maes, is_best, strict=True)]),
    ]
    caption = (
        f"Validation MAE ({dataset.unit}) {_setting(trials, dataset)}: the mean ± sample standard deviation over "
        f"{trials['seed'].nunique()} seed(s). Each method's best is bold. No test day was scored."
    )
    return Table(caption, data_note([dataset]), values, text_frame(shown))


def convergence_table(trials: pd.DataFrame, dataset: DatasetLabel) -> Table:
    """Set each usual training beside the one with twice the updates, which follows it in `trials`."""
    usual = trials.iloc[0::2].reset_index(drop=True)
    doubled = trials.iloc[1::2].reset_index(drop=True)
    values = usual[["method", "share", "updates"]].assign(
        usual_mae=usual["validation_mae"],
        doubled_mae=doubled["validation_mae"],
        gain_percent=100 * (1 - doubled["validation_mae"] / usual["validation_mae"]),
    )
    shown = [
        ("Method", [method_name(method) for method in values["method"]]),
        ("Training days", [percent(share) for share in values["share"]]),
        ("Updates", [f"{updates:,}" for updates in values["updates"]]),
        ("MAE", [f"{mae:.3f}" for mae in values["usual_mae"]]),
        ("With twice as many", [f"{mae:.3f}" for mae in values["doubled_mae"]]),
        ("Gain (%)", [f"{gain:+.1f}" for gain in values["gain_percent"]]),
    ]
    caption = f"Validation MAE ({dataset.unit}) on {dataset.label} by the cap on updates, from one seed."
    return Table(caption, data_note([dataset]), values, text_frame(shown))


def _setting(trials: pd.DataFrame, dataset: DatasetLabel) -> str:
    return f"on {dataset.label} with {percent(trials['share'].iloc[0])} of the training days"
