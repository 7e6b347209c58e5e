"""Each variant beside its base, on validation and on test days, with their paired difference."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from giof.protocol import LEVEL, REFERENCE
from giof.report.bootstrap import Estimate, interval_note, resampled_maes
from giof.report.names import DatasetLabel, dagger_notes, data_note, percent
from giof.report.summary import REUSED, TidyFrames, at_table_levels, reuse_notes, reused_from, row_name, where
from giof.report.tables import ReportTable

_HEADER = (
    "Variant",
    "Base",
    "Data set",
    "Training days",
    "Base validation",
    "Variant validation",
    "Pattern",
    "Base test",
    "Variant test",
    "Test difference",
)


def variants_table(
    frames: TidyFrames, datasets: list[DatasetLabel], bases: Mapping[str, str], gains: bool = False
) -> ReportTable:
    """Give a row to each variant, data set, share and pattern.

    Args:
        bases: the base of each variant.
        gains: whether to set each difference against the base's gain over the lookup.
    """
    labels = {dataset.name: dataset.with_unit for dataset in datasets}
    days = at_table_levels(frames.days)
    values = []
    rows = []
    for variant, base in bases.items():
        settings = where(days, method=variant)[["dataset", "share", "pattern"]].drop_duplicates()
        for dataset, share, pattern in settings.itertuples(index=False):
            runs = where(frames.runs, dataset=dataset, share=share)
            validation = runs.groupby("method")["validation_mae"].mean()
            setting = {"dataset": dataset, "share": share, "pattern": pattern}
            maes = resampled_maes(where(days, method=[variant, base, REFERENCE], **setting))
            difference = Estimate.of(maes[variant] - maes[base])
            row: dict[str, Any] = {
                "variant": variant,
                "base": base,
                **setting,
                "base_validation_mae": validation[base],
                "variant_validation_mae": validation[variant],
                "base_mae": maes[base].iloc[0],
                "variant_mae": maes[variant].iloc[0],
                "difference": difference.value,
                "low": difference.low,
                "high": difference.high,
                "reused_from": reused_from(runs, variant) or reused_from(runs, base),
            }
            cells = [
                f"{variant} {REUSED}" if reused_from(runs, variant) else variant,
                row_name(runs, base),
                labels[dataset],
                percent(share),
                f"{validation[base]:.3f}",
                f"{validation[variant]:.3f}",
                pattern,
                f"{row['base_mae']:.3f}",
                f"{row['variant_mae']:.3f}",
                difference.text("+.3f"),
            ]
            if gains:
                lost = Estimate.of(100 * (maes[variant] - maes[base]) / (maes[REFERENCE] - maes[base]))
                row |= lost.columns("lost")
                cells.append(lost.text(".0f"))
            values.append(row)
            rows.append(cells)

    hidden = "under the benchmark's patterns" if gains else f"with {percent(LEVEL)} hidden"
    caption = f"MAE of each variant and its base: on validation days, and on test days {hidden}. Lower is better."
    header = list(_HEADER)
    if gains:
        caption += " The last column is the difference as a share of the base's gain over the lookup."
        header.append("Gain lost (%)")
    notes = [
        "Choose between variants by their validation MAE, or the test days are no longer a test. Validation mixes the "
        "patterns and levels of training, so it has one value for all patterns.",
        interval_note(days),
        *dagger_notes(bases.values()),
        *reuse_notes(where(frames.runs, method=[*bases, *bases.values()])),
    ]
    return ReportTable(caption, data_note(datasets), pd.DataFrame(values), header, rows, notes)
