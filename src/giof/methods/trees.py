"""Gradient-boosted trees (XGBoost) that predict the error of the lookup, under the L1 loss."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
import xgboost
from torch import Tensor, nn

from giof.errors import GiofError
from giof.methods._calendar import Floats
from giof.methods._evidence import Evidence
from giof.methods._interface import Method, Setup, Windows, weekday

#: The share of a window's hidden cells that are learned from. Neighbouring cells say much the same.
THINNING = 0.15
#: No more rows are drawn than this many for each reading of the history.
ROWS_PER_READING = 2
#: The corner of the L1 loss is rounded over this much of the readings' spread, which gives it Newton steps.
ROUNDING = 0.1
#: The least that the rows of a leaf may weigh together. A row weighs at most `1 / ROUNDING`.
MIN_LEAF_WEIGHT = 200
#: The share of the features that each split chooses from.
FEATURE_SHARE = 0.5


class Trees(Method):
    """Corrects the lookup in each hidden cell by boosted trees on its evidence. Before `fit`, it is the lookup.

    Args:
        setup: the history and the geometry.
        rows: the number of hidden cells to learn from. A short history gets fewer.
        rounds: the number of trees.
        options: XGBoost's parameters.
    """

    #: The most sensors times windows that are scored at once, since each has features for every step.
    batch_rows = 3000

    def __init__(self, setup: Setup, rows: int, rounds: int, options: dict[str, Any]) -> None:
        super().__init__()
        self.evidence = Evidence.of(setup)
        self.booster: xgboost.Booster | None = None
        reading_count = int(setup.history.notna().to_numpy().sum())
        self._rows = min(rows, ROWS_PER_READING * reading_count)
        self._rounds = rounds
        self._options = options | {"seed": setup.seed, "nthread": torch.get_num_threads()}

    def fit(self, examples: Iterator[tuple[Windows, Tensor, Tensor]]) -> None:
        """Grows the trees, on as many of the `examples` as it takes to have enough rows.

        Each example is a batch of windows, their true values, and the mask of the cells that may be learned from.
        """
        table, errors = self._training_table(examples)

        def rounded_l1(predicted: Floats, _: xgboost.DMatrix) -> tuple[Floats, Floats]:
            """Returns the gradient of `sqrt(residual^2 + ROUNDING^2)`, and an upper bound on its curvature."""
            residuals = predicted - errors
            curvature = 1 / np.hypot(residuals, ROUNDING)
            return residuals * curvature, curvature

        data = xgboost.QuantileDMatrix(table, errors, nthread=self._options["nthread"])
        del table  # XGBoost keeps a smaller copy of its own.
        options = self._options | {"base_score": 0}
        self.booster = xgboost.train(options, data, self._rounds, obj=rounded_l1)

    def forward(self, windows: Windows) -> Tensor:
        """Predicts every cell, as `(B, n, T)` in the units of the readings. Those that are seen come back exactly."""
        hidden = ~windows.seen
        prediction, table = self._anchor_and_table(windows, hidden)
        if self.booster is not None and len(table) > 0:
            corrections = prediction.new_tensor(self.booster.inplace_predict(table))
            prediction[hidden] += self.evidence.spread * corrections
        return prediction

    def _training_table(self, examples: Iterator[tuple[Windows, Tensor, Tensor]]) -> tuple[Floats, Floats]:
        """Draws hidden cells, and returns their features and the lookup's errors on them, in units of the spread."""
        rng = np.random.default_rng(self._options["seed"])
        tables = []
        errors = []
        row_count = 0
        # The examples have no end, and may hold no rows, so there is a limit on them too.
        for windows, truth, scored in islice(examples, self._rows):
            is_kept = rng.random(scored.shape, np.float32) < THINNING
            cells = scored & torch.tensor(is_kept, device=scored.device)
            anchor, table = self._anchor_and_table(windows, cells)
            error = (truth - anchor)[cells] / self.evidence.spread
            tables.append(table)
            errors.append(error.numpy(force=True))
            row_count += len(table)
            if row_count >= self._rows:
                break
        return np.concatenate(tables), np.concatenate(errors)

    def _anchor_and_table(self, windows: Windows, cells: Tensor) -> tuple[Tensor, Floats]:
        """Returns the lookup's answer for all cells, and a row of features for each cell in the mask `cells`.

        A row has the evidence, the time of day, the day of the week and the sensor's number.
        """
        anchor, features, _ = self.evidence(windows)
        flat_cells = cells.flatten().nonzero()[:, 0]
        evidence_columns = features.flatten(1).index_select(1, flat_cells)

        window, sensor, step = cells.nonzero().T
        time_of_day = windows.time_of_day[window, step]
        day_of_week = weekday(windows.day[window, step])
        other_columns = torch.stack([time_of_day, day_of_week, sensor])
        table = torch.cat([evidence_columns, other_columns]).T.contiguous()
        return anchor, table.numpy(force=True)

    def get_extra_state(self) -> Tensor:
        """Saves the trees as bytes of UBJSON, XGBoost's own format, which holds no code. It is empty before `fit`."""
        saved = b"" if self.booster is None else self.booster.save_raw("ubj")
        return torch.tensor(np.frombuffer(saved, np.uint8))

    def set_extra_state(self, state: Tensor) -> None:
        """Restores the trees from the bytes that `get_extra_state` gave."""
        if len(state) > 0:
            saved = bytearray(state.numpy())
            self.booster = xgboost.Booster({"nthread": torch.get_num_threads()}, model_file=saved)


def build(setup: Setup, rows: int = 1_000_000, rounds: int = 200, depth: int = 8, rate: float = 0.2) -> nn.Module:
    """Builds the model, whose trees are then grown by its `fit`.

    Args:
        setup: the history and the geometry.
        rows: the number of hidden cells to learn from. A short history gets fewer.
        rounds: the number of trees.
        depth: the most levels that a tree may have.
        rate: the factor by which each tree is shrunk.
    """
    if min(rows, rounds, depth) < 1 or not 0 < rate <= 1:
        raise GiofError("the settings of trees: `rows`, `rounds` and `depth` are 1 or more, and `rate` is in (0, 1]")
    options = {"max_depth": depth, "eta": rate, "min_child_weight": MIN_LEAF_WEIGHT, "colsample_bynode": FEATURE_SHARE}
    return Trees(setup, rows, rounds, options)
