"""The time of inference, and the memory of training."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import nn
from torch.profiler import ProfilerActivity, profile

from giof.experiment.optimizer import REFRESH, Optimizer
from giof.experiment.windows import Batch

#: Each batch is timed this many times.
ROUNDS = 3


@torch.inference_mode()
def inference_seconds(models: Sequence[nn.Module], batches: Sequence[Batch]) -> list[float]:
    """Measure each model's median time for a batch. The models take turns, so a slow moment touches all alike."""
    times: list[list[float]] = [[] for _ in models]
    for _ in range(ROUNDS):
        for model, model_times in zip(models, times, strict=True):
            model.eval()
            _seconds(model, batches[0])  # Brings the model back into the cache.
            model_times += [_seconds(model, batch) for batch in batches]
    return [statistics.median(model_times) for model_times in times]


def training_bytes(model: nn.Module, batch: Batch) -> float:
    """Measure the peak of torch's allocations in one update, with the parameters and the optimizer's state.

    It is NaN for a model that is not trained by updates.
    """
    if not any(parameter.requires_grad for parameter in model.parameters()):
        return math.nan
    optimizer = Optimizer(model.train(), weight_decay=0.0, unit=1.0)
    for _ in range(REFRESH):  # The next update is then a usual one, which keeps its bases.
        optimizer.update(batch, learning_rate=0.0)
    held = optimizer.nbytes + sum(parameter.nbytes for parameter in model.parameters())
    return held + peak_bytes(lambda: optimizer.update(batch, learning_rate=0.0), batch.truth.is_cuda)


def peak_bytes(call: Callable[[], object], cuda: bool = False) -> int:
    """Measure the peak of torch's allocations during `call`."""
    if cuda:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        call()
        return torch.cuda.max_memory_allocated() - before
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True, acc_events=True) as trace:
        call()
    recorded: Any = trace.profiler  # Its summaries merge the allocations of an operation, which hides the peak.
    changes = [event for event in recorded.kineto_results.events() if event.name() == "[memory]"]
    changes.sort(key=lambda event: event.start_ns())
    return max(accumulate(event.nbytes() for event in changes))


def _seconds(model: nn.Module, batch: Batch) -> float:
    started = time.perf_counter()
    model(batch.windows)
    if batch.truth.is_cuda:
        torch.cuda.synchronize()
    return time.perf_counter() - started
