"""The benchmark's table: every method's MAE and training time, and the gain of the last method over each other."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from giof.protocol import BLOCK_LEVEL, LEVEL, REFERENCE
from giof.report.bootstrap import MIN_DAYS, Estimate, estimate
from giof.report.names import REFERENCE_NOTE, DatasetLabel, data_note, method_name, percent
from giof.report.summary import AVERAGING, over_seeds, where
from giof.report.tables import Bold, Table, spread

PATTERNS = ("regional", "sensor", "point", "block")


def gain(days: pd.DataFrame, method: str, rival: str) -> Estimate:
    """The percentage by which the MAE of `method` is lower."""
    return estimate(where(days, method=[method, rival]), lambda mae: 100 * (1 - mae[method] / mae[rival]))


def benchmark_table(
    scores: pd.DataFrame, days: pd.DataFrame, runs: pd.DataFrame, datasets: list[DatasetLabel], methods: list[str]
) -> Table:
    methods = [REFERENCE, *methods]
    values = pd.DataFrame(row for dataset in datasets for row in _values(scores, days, runs, dataset.name, methods))
    rows = [row for dataset in datasets for row in _shown(where(values, dataset=dataset.name), dataset, methods)]
    shown = pd.DataFrame(rows, columns=["Data set", "Method", *map(str.title, PATTERNS), "Train (min)"], dtype=object)
    caption = (
        f"Test MAE with {percent(runs['share'].iloc[0])} of the training days. {percent(LEVEL)} is hidden, except in "
        f"block, which hides {percent(BLOCK_LEVEL)} of the cells and random failures of 12 to 48 steps."
    )
    notes = (
        f"{AVERAGING} Seeds: {scores['seed'].nunique()}; masks: {scores['mask'].nunique()}. The lowest mean is bold.",
        f"A gain is the percentage by which the MAE of {method_name(methods[-1])} is lower. Its 95% interval is from a "
        f"paired bootstrap over test days and seeds, and needs {MIN_DAYS} test days. Training is on one thread of "
        f"{' and '.join(sorted(set(runs['device'])))}, with validation.",
        REFERENCE_NOTE,
    )
    return Table(caption, data_note(datasets), values, shown, notes)


def _values(
    scores: pd.DataFrame, days: pd.DataFrame, runs: pd.DataFrame, dataset: str, methods: list[str]
) -> Iterator[dict[str, Any]]:
    minutes = where(runs, dataset=dataset).groupby("method")["train_seconds"].mean() / 60
    for pattern in PATTERNS:
        case = {"dataset": dataset, "pattern": pattern}
        for method, (mae, deviation) in over_seeds(where(scores, **case), "mae", methods).iterrows():
            row = case | {"method": method, "mae": mae, "std": deviation, "train_minutes": minutes[method]}
            if method != methods[-1]:
                found = gain(where(days, **case), methods[-1], method)
                row |= {"gain_over_it": found.value, "gain_low": found.low, "gain_high": found.high}
            yield row


def _shown(values: pd.DataFrame, dataset: DatasetLabel, methods: list[str]) -> Iterator[list[str]]:
    lowest = values.groupby("pattern")["mae"].min()
    for method in methods:
        own = where(values, method=method)
        maes = [(Bold if r.mae == lowest[r.pattern] else str)(spread(r.mae, r.std)) for r in own.itertuples()]
        label = f"{dataset.label} ({dataset.unit})" * (method == methods[0])
        yield [label, method_name(method), *maes, spread(own["train_minutes"].iloc[0], math.nan, ".2f")]
    for method in methods[:-1]:
        gains = [Estimate(*row) for row in where(values, method=method).filter(like="gain").to_numpy()]
        texts = [f"{found.value:+.1f} {found.interval('+.1f')}".strip() for found in gains]
        yield ["", f"gain over {method_name(method)} (%)", *texts, ""]
