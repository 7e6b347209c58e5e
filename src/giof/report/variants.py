"""Each variant beside its base, with their paired difference."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from giof.protocol import LEVEL, REFERENCE
from giof.report.bootstrap import Estimate, estimate
from giof.report.names import DatasetLabel, data_note, method_name, percent
from giof.report.summary import text_frame, where
from giof.report.tables import Table


def variants_table(
    days: pd.DataFrame, datasets: list[DatasetLabel], bases: Mapping[str, str], gains: bool = False
) -> Table:
    """`bases` maps each variant's name to that of its base. `gains` sets each difference against the reference."""
    days = days[(days["level"] == LEVEL) | (days["pattern"] == "block")]
    rows = [
        {"variant": variant, "base": base, "dataset": dataset, "share": share, "pattern": pattern}
        | _paired(runs, variant, base)
        | (_lost(runs, variant, base) if gains else {})
        for variant, base in bases.items()
        for (dataset, share, pattern), runs in where(days, method=[variant, base, REFERENCE]).groupby(
            ["dataset", "share", "pattern"], sort=False
        )
        if variant in set(runs["method"])
    ]
    values, labels = pd.DataFrame(rows), {dataset.name: f"{dataset.label} ({dataset.unit})" for dataset in datasets}
    shown = [
        ("Variant", list(values["variant"])),
        ("Base", [*map(method_name, values["base"])]),
        ("Data set", [labels[name] for name in values["dataset"]]),
        ("Training days", [*map(percent, values["share"])]),
        ("Pattern", list(values["pattern"])),
        ("Base MAE", [f"{mae:.3f}" for mae in values["base_mae"]]),
        ("Variant MAE", [f"{mae:.3f}" for mae in values["variant_mae"]]),
        ("Difference", [f"{difference:+.3f}" for difference in values["difference"]]),
        ("95% interval", [Estimate(row["difference"], row["low"], row["high"]).interval("+.3f") for row in rows]),
    ]
    hidden = "under the benchmark's patterns" if gains else f"with {percent(LEVEL)} hidden"
    caption = f"Test MAE of each variant and its base, {hidden}. A negative difference is better."
    if gains:
        lost = [Estimate(row["lost"], row["lost_low"], row["lost_high"]) for row in rows]
        shown.append(("Gain lost (%)", [f"{part.value:.0f} {part.interval('.0f')}".strip() for part in lost]))
        caption += " The last column is the difference as a share of the base's gain over the lookup."
    return Table(caption, data_note(datasets), values, text_frame(shown))


def _paired(days: pd.DataFrame, variant: str, base: str) -> dict[str, Any]:
    difference = estimate(days, lambda mae: mae[variant] - mae[base])
    base_mae = estimate(days, lambda mae: mae[base]).value
    maes = {"base_mae": base_mae, "variant_mae": base_mae + difference.value}
    return maes | {"difference": difference.value, "low": difference.low, "high": difference.high}


def _lost(days: pd.DataFrame, variant: str, base: str) -> dict[str, float]:
    lost = estimate(days, lambda mae: 100 * (mae[variant] - mae[base]) / (mae[REFERENCE] - mae[base]))
    return {"lost": lost.value, "lost_low": lost.low, "lost_high": lost.high}
