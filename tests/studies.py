"""Made-up tidy frames with known answers, for the tests of the reports."""

from itertools import product

import numpy as np
import pandas as pd
import yaml
from paths import ROOT

from giof.report.names import DatasetLabel

PUBLISHED = yaml.safe_load((ROOT / "configs/published.yaml").read_text())
CONDITIONS = [*product(("regional", "sensor", "point"), (0.3, 0.6)), ("gap", 1.0), ("gap", 8.0)]


def label(name="a", kind="excerpt", **fields):
    return DatasetLabel(
        **{"name": name, "label": name.upper(), "kind": kind, "unit": "mph", "paper_column": "pems-bay"} | fields
    )


def tidy(maes, datasets=("a",), seeds=3, days=20, noise=0.0):
    """Each method has about its MAE in `maes`, in every condition. Hard days are hard for all methods alike."""
    rng, run = np.random.default_rng(0), ["dataset", "share", "method", "seed"]
    runs = pd.DataFrame(product(datasets, [0.2], maes, range(seeds)), columns=run)
    cases = runs.merge(pd.DataFrame(CONDITIONS, columns=["pattern", "level"]), how="cross")
    by_day = cases.merge(pd.DataFrame({"day": range(days), "hardness": np.linspace(0.8, 1.2, days)}), how="cross")
    mae = by_day["method"].map(maes) * by_day.pop("hardness") * (1 + noise * rng.normal(size=len(by_day)))
    by_day = by_day.assign(absolute=100 * mae, cells=100)
    sums = by_day.groupby([*run, "pattern", "level"], as_index=False, sort=False)[["absolute", "cells"]].sum()
    scores = sums.assign(mask=0, mae=sums["absolute"] / sums["cells"], rmse=9.0)
    hops = scores.query("pattern == 'regional' and level == 0.3").merge(pd.DataFrame({"hops": [-1, 1, 5]}), how="cross")
    probes = pd.DataFrame(
        {"covariance": ["isotropic", "singular"], "probes": 2, "rank": [72, 40], "error": [1e-29, 0.5]}
    )
    return {
        "scores": scores,
        "days": by_day,
        "hops": hops,
        "runs": runs.assign(parameters=2000, train_seconds=90.0, device="CPU: Model A"),
        "identifiability": probes,
        "residuals": pd.DataFrame({"check": list(PUBLISHED["table3"]), "residual": 1e-15, "passed": True}),
    }
