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
from giof.experiment.scoring import Scorer
from giof.experiment.task import Task
from giof.experiment.windows import Batch
from giof.methods._interface import Fittable

#: The share of the updates over which the learning rate rises.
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
class Validation:
    """One point of a learning curve. `training_mae` is the mean loss since the point before."""

    update: int
    training_mae: float | None
    validation_mae: float


@dataclass(frozen=True)
class Outcome:
    """How a training went."""

    curve: list[Validation]
    validation_mae: float
    seconds: float


def train(model: nn.Module, task: Task, training: Training, seed: int) -> Outcome:
    """Train `model`, and leave it at its best checkpoint. One seed gives every method the same windows and masks.

    A `Fittable` model is handed the batches first. One with no parameters is then only scored.
    """
    stream = batches(task, training.batch_size, seed)
    validate = validator(task)
    has_parameters = any(parameter.requires_grad for parameter in model.parameters())
    if has_parameters:  # One update of a copy loads the kernel, or compiles it, before the clock starts.
        Optimizer(copy.deepcopy(model), 0.0, task.spread).update(next(stream), 0.0)
    # On the CPU a job has one thread, so its processor time is its duration on an otherwise idle core.
    clock = time.process_time if task.device.type == "cpu" else time.perf_counter
    started = clock()

    if isinstance(model, Fittable):
        model.fit((batch.windows, batch.truth, batch.scored) for batch in stream)
    if has_parameters:
        points = _validations(model, stream, validate, training, task.spread)
    else:
        points = iter([Validation(0, None, validate(model))])
    curve = []
    best_mae = math.inf
    best_state = model.state_dict()
    for point in points:
        print(point, flush=True)
        curve.append(point)
        if point.validation_mae < best_mae:
            best_mae = point.validation_mae
            best_state = copy.deepcopy(model.state_dict())
    model.load_state_dict(best_state)
    return Outcome(curve, best_mae, clock() - started)


def validator(task: Task) -> Validator:
    """Make the measure of a model's MAE on training's mix of patterns, with the same masks for every method."""
    starts = np.tile(task.validation.tiles, VALIDATION_MASKS)
    hidden = task.masks.mixed(generator(task.name, "validation"), len(starts))
    scorer = Scorer(task.validation, starts)

    def validate(model: nn.Module) -> float:
        absolute, _, cells = scorer.errors(hidden, scorer.predictor(model)).total()
        if not cells:
            raise GiofError(f"{task.name}: the validation days hold too few readings to score")
        return float(absolute / cells)

    return validate


def updates(model: nn.Module, stream: Iterator[Batch], training: Training, unit: float) -> Iterator[Tensor]:
    """Make one update of the schedule for each loss that is yielded."""
    optimizer = Optimizer(model, training.weight_decay, unit)
    for update in range(1, training.updates + 1):
        yield optimizer.update(next(stream), training.learning_rate * _schedule(update, training))


def _validations(
    model: nn.Module, stream: Iterator[Batch], validate: Validator, training: Training, unit: float
) -> Iterator[Validation]:
    """Train, and pause at each validation."""
    losses = updates(model, stream, training, unit)
    stretches = np.array_split(np.arange(1, training.updates + 1), min(training.validations, training.updates))
    for stretch in stretches:
        model.train()
        update = int(stretch[-1])
        try:
            loss = torch.stack([next(losses) for _ in stretch]).mean().item()
            mae = validate(model)
            if not math.isfinite(loss + mae):
                raise FloatingPointError("an error is not finite")
        except (RateError, FloatingPointError) as error:
            raise GiofError(f"training diverged by update {update}: {error}; try a lower `learning_rate`") from None
        yield Validation(update, loss, mae)


def _schedule(update: int, training: Training) -> float:
    """Give the share of the peak learning rate: a short linear rise, then a linear fall toward zero."""
    progress = update / (training.updates + 1)
    return min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
