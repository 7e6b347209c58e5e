"""Times one training update of each baseline, beside the same model on PyG's own layers: 32 windows of PEMS-BAY."""

import copy
import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import milliseconds, pems_bay, row, table

from giof.experiment.optimizer import Optimizer
from giof.experiment.sampling import batches
from giof.experiment.task import Dataset, Task

SETTINGS = {"gcn": {}, "gatv2": {}, "appnp": {}, "monet": {"width": 1.0}, "ecc": {"mean": True}}


def main() -> None:
    geometry = pems_bay(__doc__)
    stock = runpy.run_path(str(Path(__file__).parents[1] / "tests/stock_pyg.py"))["stock"]
    noise = np.random.default_rng(0).normal(size=(240, geometry.size))
    readings = pd.DataFrame(noise, pd.date_range("2020-01-01", periods=len(noise), freq="h"), geometry.sensors.index)
    task = Task(Dataset("graph", readings, geometry), 1.0, 24)
    batch = next(batches(task, 32, seed=0))
    table("Method", "Ours (ms)", "On PyG (ms)", "Lead")
    for method, settings in SETTINGS.items():
        theirs = copy.deepcopy(ours := task.model(method, settings, seed=0))
        for block in theirs.blocks:
            block.convolution = stock(method, block.convolution, geometry, settings.get("mean", False))
        models = {"ours": ours, "pyg": theirs}
        ms = milliseconds({name: partial(Optimizer(m, 0.01, 1.0).update, batch, 1e-3) for name, m in models.items()})
        row(f"`{method}`", f"{ms['ours']:.1f}", f"{ms['pyg']:.1f}", f"{ms['pyg'] / ms['ours']:.1f}x")
    update = partial(Optimizer(task.model("giof", {}, seed=0), 0.01, 1.0).update, batch, 1e-5)
    row("`giof`", f"{milliseconds({'giof': update}, rounds=10)['giof']:.1f}", "", "")


if __name__ == "__main__":
    main()
