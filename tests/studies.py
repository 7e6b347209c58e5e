"""Made-up tidy frames with known answers, for the tests of the reports."""

from itertools import product

import numpy as np
import pandas as pd
import yaml
from paths import ROOT

from giof.report.claims.table import claims_table
from giof.report.claims.verdicts import Reproduction
from giof.report.gather import RUN
from giof.report.names import DatasetLabel
from giof.report.summary import TidyFrames

PUBLISHED = yaml.safe_load((ROOT / "configs/published.yaml").read_text(encoding="utf-8"))
CONDITIONS = [*product(("regional", "sensor", "point"), (0.3, 0.6)), ("gap", 1.0), ("gap", 8.0)]
BASELINES = {"gcn": 3.25, "gatv2": 4.5, "appnp": 3.3, "monet": 3.3, "ecc": 3.2}
PROBES = pd.DataFrame(
    [("isotropic", probes, 72, 1e-29) for probes in (2, 4)] + [("singular", probes, 40, 0.5) for probes in (2, 4)],
    columns=["covariance", "probes", "rank", "error"],
)
RESIDUALS = pd.DataFrame({"check": list(PUBLISHED["table3"]), "residual": 1e-15, "passed": True})


def label(name="a", **fields):
    """Describe an excerpt of PEMS-BAY, unless `fields` say otherwise."""
    usual = {"name": name, "label": name.upper(), "kind": "excerpt", "unit": "mph", "paper_column": "pems-bay"}
    return DatasetLabel(**usual | fields)


def tidy(maes, datasets=("a",), seeds=3, days=20, noise=0.0, conditions=CONDITIONS):
    """Give each method about its MAE in `maes`, in every condition. Hard days are hard for all methods alike.

    A key of `maes` is a method, or a pair of a method and the pattern in which it has another MAE.
    """
    rng = np.random.default_rng(0)
    methods = [key for key in maes if isinstance(key, str)]
    runs = pd.DataFrame(product(datasets, [0.2], methods, range(seeds)), columns=RUN)
    runs = runs.query("method != 'lookup' or seed == 0")

    cases = runs.merge(pd.DataFrame(conditions, columns=["pattern", "level"]), how="cross")
    cases["mae"] = [maes.get((case.method, case.pattern), maes[case.method]) for case in cases.itertuples()]
    calendar = pd.DataFrame(
        {"day": pd.date_range("2024-01-01", periods=days), "hardness": np.linspace(-0.2, 0.2, days)}
    )
    by_day = cases.merge(calendar, how="cross")
    mae = by_day.pop("mae") * (1 + by_day.pop("hardness")) * (1 + noise * rng.normal(size=len(by_day)))
    by_day = by_day.assign(absolute=100 * mae, cells=100, window_days=1)

    sums = by_day.groupby([*RUN, "pattern", "level"], as_index=False, sort=False)[["absolute", "cells"]].sum()
    scores = sums.assign(mask=0, mask_digest="0", mae=sums["absolute"] / sums["cells"], rmse=9.0)
    runs = runs.assign(
        parameters=2000.0, validation_mae=runs["method"].map(maes) - 1, train_seconds=90.0, device="CPU: Model A"
    )
    return TidyFrames(scores, by_day, runs)


def judged(maes, datasets=None, ablations=(), probes=PROBES, residuals=RESIDUALS, **options):
    """Give the table of claims of a study with these MAEs. `options` go to `tidy`."""
    datasets = datasets or [label()]
    frames = tidy(maes, [dataset.name for dataset in datasets], **options)
    methods = [method for method in frames.runs["method"].unique() if method not in ablations]
    return claims_table(Reproduction(frames, probes, residuals, datasets, [0.2], methods, list(ablations), PUBLISHED))


def cell(table, row, column):
    """Give the text in the first row that has the cell `row`, under the header `column`."""
    cells = next(cells for cells in table.rows if row in cells)
    return cells[list(table.header).index(column)]
