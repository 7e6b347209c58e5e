"""Table 1: the MAE under regional outages, and what each method costs."""

import math
from itertools import product

import pandas as pd

from giof.protocol import LEVEL
from giof.report.names import DatasetLabel, data_note, method_name, percent
from giof.report.summary import AVERAGING, cells, notes_on, over_seeds, text_frame, where
from giof.report.tables import Table, spread


def table1(
    scores: pd.DataFrame,
    runs: pd.DataFrame,
    cost: pd.DataFrame,
    datasets: list[DatasetLabel],
    shares: list[float],
    methods: list[str],
) -> Table:
    values, shown = pd.DataFrame(index=pd.Index(methods, name="method")), [("Method", [*map(method_name, methods)])]
    for dataset, share in product(datasets, shares):
        chosen = where(scores, dataset=dataset.name, share=share, pattern="regional", level=LEVEL)
        summary = over_seeds(chosen, "mae", methods)
        values[[f"{dataset.name}_{share}_mae", f"{dataset.name}_{share}_std"]] = summary
        shown.append((f"{dataset.label} {percent(share)}", cells(summary)))
    trained = where(runs, dataset=datasets[0].name, share=shares[-1], method=methods)
    for name, header, source, column, unit, spec in (
        ("parameters_k", "Params (K)", trained, "parameters", 1e3, ".2f"),
        ("train_minutes", "Train (min, {})", trained, "train_seconds", 60, ".2f"),
        ("memory_mib", "Memory (MiB, {})", cost, "training_bytes", 2**20, ".1f"),
        ("inference_ms", "Infer (ms, {})", cost, "inference_seconds", 1e-3, ".2f"),
    ):
        values[name] = source.groupby("method")[column].mean() / unit
        kinds = "/".join(sorted({device.partition(":")[0] for device in source["device"]}))
        shown.append((header.format(kinds), [spread(value, math.nan, spec) for value in values[name]]))
    values = values.assign(train_device=_devices(trained), memory_and_inference_device=_devices(cost))
    units = " and ".join(dict.fromkeys(dataset.unit for dataset in datasets))
    notes = (
        f"{AVERAGING} Seeds: {scores['seed'].nunique()}; masks: {scores['mask'].nunique()}. "
        "The lowest mean of the methods under test is bold.",
        f"Cost on {datasets[0].label} at {percent(shares[-1])}, with one thread. Training, with its validation, on "
        f"{_devices(trained)}. Peak tensor memory of an update and inference time, for one batch of "
        f"{cost['batch_size'].iloc[0]} windows, on {_devices(cost)}.",
        *notes_on(methods),
    )
    caption = f"Test MAE ({units}) with a regional {percent(LEVEL)} of the sensors out, by share of training days."
    return Table(caption, data_note(datasets), values.reset_index(), text_frame(shown), notes)


def _devices(frame: pd.DataFrame) -> str:
    return " and ".join(sorted(set(frame["device"])))
