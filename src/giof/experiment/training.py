"""Trains a model, and keeps the checkpoint with the best validation MAE."""

import copy
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from torch import nn

from giof.data.masks import generator
from giof.errors import GiofError, RateError
from giof.experiment.optimizer import Optimizer
from giof.experiment.scoring import errors
from giof.experiment.task import Task
from giof.experiment.windows import Batch

WARM_UP = 0.03
#: The validation days are covered this many times, each with other masks.
VALIDATION_MASKS = 4
_BATCHES_PER_DRAW = 32


@dataclass(frozen=True)
class Training:
    """The `training` section of a config."""

    updates: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    validations: int


@dataclass(frozen=True)
class Outcome:
    """`curve` has the update, the training MAE and the validation MAE at each validation."""

    curve: list[dict[str, float]]
    validation_mae: float
    seconds: float


def train(model: nn.Module, task: Task, training: Training, seed: int) -> Outcome:
    """Leaves `model` at its best checkpoint. One seed gives every method the same windows and masks."""
    # One update of a copy loads the kernel, or compiles it, before the clock starts.
    Optimizer(copy.deepcopy(model), 0.0, task.spread).update(next(batches(task, training.batch_size, seed)), 0.0)
    # On the CPU a job has one thread, so its processor time is its duration on an otherwise idle core.
    clock = time.process_time if task.device.type == "cpu" else time.perf_counter
    started, curve, best, best_state = clock(), [], math.inf, model.state_dict()
    for update, loss, mae in _stretches(model, task, training, seed):
        curve.append({"update": update, "training_mae": loss, "validation_mae": mae})
        print(f"update {update}: training MAE {loss:.3f}, validation MAE {mae:.3f}", flush=True)
        if mae < best:
            best, best_state = mae, copy.deepcopy(model.state_dict())
    model.load_state_dict(best_state)
    return Outcome(curve, best, clock() - started)


def validation_mae(model: nn.Module, task: Task) -> float:
    """On the mix of patterns that training uses, with the same masks for every method and seed."""
    starts = np.tile(task.validation.tiles, VALIDATION_MASKS)
    hidden = task.masks.mixed(generator(task.name, "validation"), len(starts))
    sums = errors(model, task.validation, starts, hidden).sums()
    if not sums["cells"]:
        raise GiofError(f"{task.name}: the validation days hold too few readings to score")
    return float(sums["absolute"] / sums["cells"])


def batches(task: Task, size: int, seed: int) -> Iterator[Batch]:
    """Random training windows with random masks, without end."""
    rng = generator(task.name, "training", seed)
    while True:
        starts = rng.choice(task.train.starts, (_BATCHES_PER_DRAW, size))
        hidden = task.masks.mixed(rng, starts.size)
        yield from map(task.train.batch, starts, np.split(hidden, _BATCHES_PER_DRAW))


def _stretches(model: nn.Module, task: Task, training: Training, seed: int) -> Iterator[tuple[int, float, float]]:
    """Trains, pausing at each validation with the updates so far, the mean loss since the last, and its MAE."""
    stream, optimizer = batches(task, training.batch_size, seed), Optimizer(model, training.weight_decay, task.spread)
    for updates in np.array_split(np.arange(1, training.updates + 1), min(training.validations, training.updates)):
        model.train()
        total = 0.0
        try:
            for update in updates.tolist():
                rate = training.learning_rate * _schedule(update, training)
                total += _finite(optimizer.update(next(stream), rate).item(), "the loss")
            mae = _finite(validation_mae(model, task), "the validation error")
        except (RateError, FloatingPointError) as error:
            raise GiofError(f"training diverged at update {update}: {error}; try a lower `learning_rate`") from None
        yield update, total / len(updates), mae


def _schedule(update: int, training: Training) -> float:
    """A short linear rise, then a linear fall toward zero."""
    progress = update / (training.updates + 1)
    return min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))


def _finite(value: float, name: str) -> float:
    if not math.isfinite(value):
        raise FloatingPointError(f"{name} is not finite")
    return value
