"""Table 1: the MAE under regional outages, and what each method costs."""

from itertools import product

import pandas as pd

from giof.protocol import LEVEL, SUBJECT
from giof.report.bootstrap import gain, interval_note, resampled_maes
from giof.report.names import PAPER_METHODS, DatasetLabel, data_note, method_name, percent
from giof.report.summary import (
    TidyFrames,
    averaging_note,
    devices,
    mean_cells,
    over_seeds,
    reused_from,
    row_name,
    row_notes,
    where,
)
from giof.report.tables import ReportTable, number, rows_of

#: The format of each column of costs.
_COST_FORMATS = {"parameters_k": ".2f", "train_minutes": ".2f", "memory_mib": ".1f", "inference_ms": ".2f"}


def table1(
    frames: TidyFrames, cost: pd.DataFrame, datasets: list[DatasetLabel], shares: list[float], methods: list[str]
) -> ReportTable:
    """Give a row to each method, and under those GIOF's paired gain over each that is not in the paper."""
    frames = frames.where(method=methods)
    others = [method for method in methods if method not in PAPER_METHODS and SUBJECT in methods]
    values = pd.DataFrame(index=pd.Index(methods, name="method"))
    header = ["Method"]
    names = [row_name(frames.runs, method) for method in methods]
    names += [f"GIOF's gain over {method_name(method)} (%)" for method in others]
    columns = [names]

    for dataset, share in product(datasets, shares):
        setting = {"dataset": dataset.name, "share": share, "pattern": "regional", "level": LEVEL}
        prefix = f"{dataset.name}_{share}"
        summary = over_seeds(where(frames.scores, **setting), "mae", methods)
        values[[f"{prefix}_mae", f"{prefix}_std"]] = summary
        maes = resampled_maes(where(frames.days, **setting))
        gains = {method: gain(maes, SUBJECT, [method]) for method in others}
        gain_values = [estimate.columns(f"{prefix}_giof_gain") for estimate in gains.values()]
        values = values.join(pd.DataFrame(gain_values, index=others))
        header.append(f"{dataset.label} {percent(share)}")
        columns.append(mean_cells(summary) + [estimate.text() for estimate in gains.values()])

    trained = where(frames.runs, dataset=datasets[0].name, share=shares[-1])
    values = values.join(_costs(trained, cost))
    header += [
        "Params (K)",
        f"Train (min, {_device_kinds(trained)})",
        f"Memory (MiB, {_device_kinds(cost)})",
        f"Infer (ms, {_device_kinds(cost)})",
    ]
    for name, spec in _COST_FORMATS.items():
        columns.append([number(value, spec) for value in values[name]] + [""] * len(others))
    values["train_device"] = " and ".join(devices(trained))
    values["memory_and_inference_device"] = " and ".join(devices(cost))
    values["reused_from"] = [reused_from(frames.runs, method) for method in methods]

    notes = [f"{averaging_note(frames.scores)} The lowest mean of the methods under test is bold."]
    if others:
        notes.append(f"A gain is the percentage by which GIOF's MAE is lower. {interval_note(frames.days)}")
    notes.append(_cost_note(trained, cost, f"{datasets[0].label} at {percent(shares[-1])}"))
    notes += row_notes(frames.runs, methods)
    units = " and ".join(dict.fromkeys(dataset.unit for dataset in datasets))
    caption = f"Test MAE ({units}) with a regional {percent(LEVEL)} of the sensors out, by share of training days."
    return ReportTable(caption, data_note(datasets), values.reset_index(), header, rows_of(columns), notes)


def _costs(trained: pd.DataFrame, cost: pd.DataFrame) -> pd.DataFrame:
    """Average each method's costs over its seeds."""
    training = trained.groupby("method")
    measured = cost.groupby("method")
    costs = {
        "parameters_k": training["parameters"].mean() / 1e3,
        "train_minutes": training["train_seconds"].mean() / 60,
        "memory_mib": measured["training_bytes"].mean() / 2**20,
        "inference_ms": measured["inference_seconds"].mean() * 1e3,
    }
    return pd.DataFrame(costs)


def _device_kinds(frame: pd.DataFrame) -> str:
    kinds = {device.partition(":")[0] for device in devices(frame)}
    return "/".join(sorted(kinds))


def _cost_note(trained: pd.DataFrame, cost: pd.DataFrame, setting: str) -> str:
    batch_sizes = sorted(set(cost["batch_size"]))
    note = (
        f"Cost on {setting}, with one thread. Training, with its validation, on {' and '.join(devices(trained))}. "
        f"Peak tensor memory of an update and inference time, for one batch of {' or '.join(map(str, batch_sizes))} "
        f"windows, on {' and '.join(devices(cost))}."
    )
    if trained["device"].isna().any():
        note += " A method that ran outside giof has no costs."
    return note
