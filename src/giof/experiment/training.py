"""Trains a model, and keeps the checkpoint with the best validation MAE."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from giof.errors import GiofError, RateError
from giof.experiment.masks import generator
from giof.experiment.optimizer import Optimizer
from giof.experiment.sampling import batches
from giof.experiment.scoring import errors
from giof.experiment.task import Task
from giof.experiment.windows import Batch

WARM_UP = 0.03
#: The validation days are covered this many times, each with other masks.
VALIDATION_MASKS = 4

Validator = Callable[[nn.Module], float]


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

    curve: list[dict[str, float | None]]
    validation_mae: float
    seconds: float


def train(model: nn.Module, task: Task, training: Training, seed: int) -> Outcome:
    """Leaves `model` at its best checkpoint. One seed gives every method the same windows and masks.

    A model with a method `fit` is handed the batches first. One with no parameters is then only scored.
    """
    stream, validate = batches(task, training.batch_size, seed), validator(task)
    learns = any(parameter.requires_grad for parameter in model.parameters())
    if learns:  # One update of a copy loads the kernel, or compiles it, before the clock starts.
        Optimizer(copy.deepcopy(model), 0.0, task.spread).update(next(stream), 0.0)
    # On the CPU a job has one thread, so its processor time is its duration on an otherwise idle core.
    clock = time.process_time if task.device.type == "cpu" else time.perf_counter
    started, curve, best, best_state = clock(), [], math.inf, model.state_dict()
    if callable(fit := getattr(model, "fit", None)):
        fit((batch.windows, batch.truth, batch.scored) for batch in stream)
    points = _stretches(model, stream, validate, training, task.spread) if learns else [(0, None, validate(model))]
    for update, loss, mae in points:
        curve.append({"update": update, "training_mae": loss, "validation_mae": mae})
        print(f"update {update}: {f'training MAE {loss:.3f}, ' if loss else ''}validation MAE {mae:.3f}", flush=True)
        if mae < best:
            best, best_state = mae, copy.deepcopy(model.state_dict())
    model.load_state_dict(best_state)
    return Outcome(curve, best, clock() - started)


def validator(task: Task) -> Validator:
    """A model's MAE on the mix of patterns that training uses, with the same masks for every method and seed."""
    starts = np.tile(task.validation.tiles, VALIDATION_MASKS)
    hidden = task.masks.mixed(generator(task.name, "validation"), len(starts))

    def validate(model: nn.Module) -> float:
        sums = errors(model, task.validation, starts, hidden).total()
        if not sums["cells"]:
            raise GiofError(f"{task.name}: the validation days hold too few readings to score")
        return float(sums["absolute"] / sums["cells"])

    return validate


def updates(model: nn.Module, stream: Iterator[Batch], training: Training, unit: float) -> Iterator[Tensor]:
    """Makes one update of the schedule for each loss that it yields."""
    optimizer = Optimizer(model, training.weight_decay, unit)
    for update in range(1, training.updates + 1):
        yield optimizer.update(next(stream), training.learning_rate * _schedule(update, training))


def _stretches(
    model: nn.Module, stream: Iterator[Batch], validate: Validator, training: Training, unit: float
) -> Iterator[tuple[int, float | None, float]]:
    """Trains, pausing at each validation with the updates so far, the mean loss since the last, and its MAE.

    Between two validations, nothing is read from the device.
    """
    losses = updates(model, stream, training, unit)
    for stretch in np.array_split(np.arange(1, training.updates + 1), min(training.validations, training.updates)):
        model.train()
        update = int(stretch[-1])
        try:
            loss = _finite(torch.stack([next(losses) for _ in stretch]).mean().item(), "the loss")
            mae = _finite(validate(model), "the validation error")
        except (RateError, FloatingPointError) as error:
            raise GiofError(f"training diverged by update {update}: {error}; try a lower `learning_rate`") from None
        yield update, loss, mae


def _schedule(update: int, training: Training) -> float:
    """A short linear rise, then a linear fall toward zero."""
    progress = update / (training.updates + 1)
    return min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))


def _finite(value: float, name: str) -> float:
    if not math.isfinite(value):
        raise FloatingPointError(f"{name} is not finite")
    return value
