"""Scores scikit-learn's IterativeImputer and PyPOTS' SAITS on the benchmark study's BAY-94 masks.

Run the study first, and `pip install scikit-learn pypots`. Both tools see the training days alone, standardized by
sensor, with the clock as three more columns. IterativeImputer is fitted in two ways, and the better on
validation days is scored.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from common import row, table
from torch import Tensor, nn

from giof.experiment.evaluation import Condition, evaluate
from giof.experiment.masks import generator
from giof.experiment.task import Dataset, Task
from giof.experiment.training import validator
from giof.experiment.windows import Period
from giof.methods import Windows
from giof.report.benchmark import PATTERNS
from giof.report.summary import where
from giof.study.plan import Plan, stored_config

RESULTS, DATASET = Path("results/benchmark"), "bay-94"
Impute = Callable[[np.ndarray], np.ndarray]


class Tool(nn.Module):
    """`impute` fills the NaN of `(B, T, n + 3)` arrays."""

    batch_rows = 10**6
    impute: Impute
    seconds: float

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task = task
        self.mean, self.spread = (
            torch.tensor(s.to_numpy())[:, None] for s in (task.history.mean(), task.history.std())
        )

    def columns(self, windows: Windows) -> np.ndarray:
        phase = 2 * torch.pi * windows.time_of_day
        values = torch.where(windows.seen, (windows.values - self.mean) / self.spread, torch.nan)
        return torch.cat([values, torch.stack([phase.sin(), phase.cos(), windows.weekend], dim=1)], dim=1).mT.numpy()

    def sample(self, period: Period, count: int, masked: bool) -> np.ndarray:
        """Evenly spaced windows, whole or under the study's training masks."""
        starts = period.starts[np.linspace(0, len(period.starts) - 1, count).astype(int)]
        return self.columns(period.batch(starts, self.task.masks.mixed(generator("tools"), count) & masked).windows)

    def forward(self, windows: Windows) -> Tensor:
        return torch.tensor(self.impute(self.columns(windows))).float().mT[:, :-3] * self.spread + self.mean


def iterative(tool: Tool, masked: bool) -> Impute:
    """It fits as many rounds as its training rows need, so rows with gaps like the test's may serve it better."""
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    rows = tool.sample(tool.task.train, 1500, masked)[:, ::4]
    started, imputer = time.process_time(), IterativeImputer(random_state=0).fit(rows.reshape(-1, rows.shape[2]))
    tool.seconds = time.process_time() - started
    return lambda x: imputer.transform(x.reshape(-1, x.shape[2])).reshape(x.shape)


def saits(tool: Tool, seconds: float, width: int) -> Impute:
    """Trained for at least `seconds`, with PyPOTS' own masks and optimizer. It keeps its best epoch."""
    from pypots.imputation import SAITS

    task = tool.task
    training = {"X": tool.sample(task.train, 3000, masked=False)}
    validation = {"X": tool.sample(task.validation, 200, True), "X_ori": tool.sample(task.validation, 200, False)}
    sizes = {"n_layers": 1, "d_model": width, "n_heads": 4, "d_k": width // 4, "d_v": width // 4, "d_ffn": width}

    def trained(epochs: int) -> tuple[SAITS, float]:
        torch.manual_seed(0)
        model, started = SAITS(*training["X"].shape[1:], **sizes, epochs=epochs, verbose=False), time.process_time()
        model.fit(training, validation)
        return model, time.process_time() - started

    epochs, (model, tool.seconds) = 2, trained(2)
    while tool.seconds < seconds:
        epochs = int(1.25 * epochs * seconds / tool.seconds) + 1
        model, tool.seconds = trained(epochs)
    return lambda x: model.impute({"X": x})


def fitted(task: Task, fit: Callable[[Tool], Impute]) -> tuple[float, float, Tool]:
    """The validation MAE, the minutes of fitting, and the tool."""
    tool = Tool(task)
    tool.impute = fit(tool)
    return validator(task)(tool), tool.seconds / 60, tool


def main() -> None:
    torch.set_num_threads(1)
    plan = Plan(stored_config(RESULTS))
    prepared = RESULTS / "runs" / plan.prepared[DATASET].folder
    geometry = RESULTS / "runs" / plan.geometry[DATASET].folder
    files = (prepared / "readings.parquet", geometry / "sensors.parquet", geometry / "edges.parquet")
    task = Task(Dataset.load(DATASET, *files), 1.0, 24)
    scores, runs = (where(pd.read_parquet(RESULTS / f"{name}.parquet"), dataset=DATASET) for name in ("scores", "runs"))
    masks, seconds = where(scores, method="lookup"), runs.groupby("method")["train_seconds"].mean()
    conditions = [Condition(*pair) for pair in masks[["pattern", "level"]].drop_duplicates().to_numpy()]
    tools = {
        "IterativeImputer": [partial(iterative, masked=masked) for masked in (False, True)],
        "SAITS": [partial(saits, seconds=seconds["anchored"], width=128)],
    }
    results = {name: (where(scores, method=name), seconds[name] / 60) for name in ("lookup", "trees", "anchored")}
    for name, ways in tools.items():
        _, minutes, tool = min((fitted(task, way) for way in ways), key=lambda found: found[0])
        results[name] = evaluate(tool, task, conditions, masks["mask"].nunique()).scores, minutes
        assert list(results[name][0]["mask_digest"]) == list(masks["mask_digest"]), "these are not the study's masks"
    table("Method", *map(str.title, PATTERNS), "Train (min)")
    for name, (found, minutes) in results.items():
        row(name, *(f"{where(found, pattern=pattern)['mae'].mean():.3f}" for pattern in PATTERNS), f"{minutes:.2f}")


if __name__ == "__main__":
    main()
