"""Gradient-boosted trees (XGBoost) that predict the error of the lookup, under the L1 loss."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
import xgboost
from numpy.typing import NDArray
from torch import Tensor, nn

from giof.methods._evidence import Evidence
from giof.methods._interface import Setup, Windows, weekday

#: The share of a window's hidden cells that are learned from. Neighbouring cells say much the same.
THINNING = 0.15
#: No more rows are drawn than this many for each reading of the history.
ROWS_PER_READING = 2
#: The corner of the L1 loss is rounded over this much of the readings' spread, which gives it Newton steps.
ROUNDING = 0.1


class Trees(nn.Module):
    batch_rows = 3000

    def __init__(self, setup: Setup, rows: int, rounds: int, options: dict[str, Any]) -> None:
        super().__init__()
        self.evidence = Evidence.of(setup)
        self.booster: xgboost.Booster | None = None
        self._rows = min(rows, ROWS_PER_READING * int(setup.history.notna().to_numpy().sum()))
        self._rounds, self._options = rounds, options | {"seed": setup.seed, "nthread": torch.get_num_threads()}

    def fit(self, examples: Iterator[tuple[Windows, Tensor, Tensor]]) -> None:
        """`examples` are windows, their true values, and the cells to learn from."""
        rng, tables, errors = np.random.default_rng(self._options["seed"]), [], []
        for windows, truth, scored in islice(examples, self._rows):
            chosen = scored & torch.tensor(rng.random(scored.shape, np.float32) < THINNING, device=scored.device)
            anchor, table = self._table(windows, chosen)
            tables.append(table)
            errors.append(((truth - anchor)[chosen] / self.evidence.spread).numpy(force=True))
            if sum(map(len, errors)) >= self._rows:
                break
        target = np.concatenate(errors)

        def objective(predicted: NDArray[np.float32], _: Any) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
            weight = 1 / np.hypot(predicted - target, ROUNDING)
            return (predicted - target) * weight, weight

        data = xgboost.QuantileDMatrix(np.concatenate(tables), target, nthread=self._options["nthread"])
        self.booster = xgboost.train(self._options | {"base_score": 0}, data, self._rounds, obj=objective)

    def forward(self, windows: Windows) -> Tensor:
        hidden = ~windows.seen
        anchor, table = self._table(windows, hidden)
        if self.booster and len(table):
            anchor[hidden] += self.evidence.spread * anchor.new_tensor(self.booster.inplace_predict(table))
        return anchor

    def _table(self, windows: Windows, cells: Tensor) -> tuple[Tensor, NDArray[np.float32]]:
        """The lookup, and a row of features for each of `cells`."""
        anchor, features, _ = self.evidence(windows)
        sample, sensor, step = cells.nonzero().T
        clock = windows.time_of_day[sample, step], weekday(windows.day[sample, step]), sensor
        columns = features.flatten(1).index_select(1, cells.flatten().nonzero()[:, 0])
        return anchor, torch.cat([columns, torch.stack(clock)]).T.contiguous().numpy(force=True)

    def get_extra_state(self) -> Tensor:
        """The trees in XGBoost's own format, UBJSON, which holds no code. Empty before they are fitted."""
        fitted = self.booster.save_raw("ubj") if self.booster else b""
        return torch.tensor(np.frombuffer(fitted, np.uint8))

    def set_extra_state(self, state: Tensor) -> None:
        if len(state):
            self.booster = xgboost.Booster({"nthread": torch.get_num_threads()}, model_file=bytearray(state.numpy()))


def build(setup: Setup, rows: int = 1_000_000, rounds: int = 200, depth: int = 8, rate: float = 0.2) -> nn.Module:
    """`rounds` trees of at most `depth` levels, each shrunk by `rate`, on at most `rows` hidden cells."""
    return Trees(
        setup, rows, rounds, {"max_depth": depth, "eta": rate, "min_child_weight": 200, "colsample_bynode": 0.5}
    )
