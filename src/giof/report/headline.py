"""A study's main results, in the forms that `dvc metrics` and `dvc plots` read."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import yaml

from giof.protocol import LEVEL, REFERENCE
from giof.report.names import DatasetLabel
from giof.report.summary import by_seed, where


def headline_results(scores: pd.DataFrame, datasets: list[DatasetLabel], methods: list[str]) -> pd.DataFrame:
    """Give each method's test MAE under regional outages, and its gain over the lookup, by data set and share."""
    runs = by_seed(where(scores, pattern="regional", level=LEVEL, method=methods))
    results = runs.groupby(["dataset", "share", "method"], as_index=False, sort=False)["mae"].mean()
    lookup = where(results, method=REFERENCE).drop(columns="method").rename(columns={"mae": "lookup"})
    results = results.merge(lookup)
    results["gain_percent"] = 100 * (1 - results["mae"] / results.pop("lookup"))
    results["data"] = results["dataset"].map({dataset.name: dataset.kind for dataset in datasets})
    return results


def write_headline(results: pd.DataFrame, outputs: Mapping[str, Path]) -> None:
    """Write `DATASET-SHARE.yaml` with a metric for each method, and `headline.csv` with a row for each bar."""
    for (dataset, share), rows in results.groupby(["dataset", "share"]):
        maes = {row.method: round(row.mae, 3) for row in rows.itertuples()}
        text = yaml.safe_dump({"data": rows["data"].iloc[0], **maes}, sort_keys=False)
        outputs[f"{dataset}-{share}.yaml"].write_text(text, newline="\n")
    bars = results[results["method"] != REFERENCE]
    names = [f"{row.dataset} ({row.data}), {row.share:.0%} of days: {row.method}" for row in bars.itertuples()]
    bars.assign(name=names).to_csv(outputs["headline.csv"], index=False, lineterminator="\n", float_format="%.3f")
