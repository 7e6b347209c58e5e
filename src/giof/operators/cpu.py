"""Runs the CPU kernel: plans the series of each graph, and deals the work out to torch's threads."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from giof.operators import kernel
from giof.operators.native import Array, Tile, as_array, tile_for
from giof.operators.problem import Problem
from giof.operators.series import Series
from giof.operators.threads import run_together

#: Up to this size the forward pass keeps its states. Beyond it, computing them again beats fetching them.
MAX_KEPT_BYTES = 30 << 20
#: Multiply-adds that repay waking one more thread.
_WORK_PER_THREAD = 1_500_000


class CpuPlan(NamedTuple):
    """What is worked out once for a problem. It holds no features."""

    series: Series
    exits: Array
    most_terms: int


def plan(problem: Problem) -> CpuPlan:
    """Choose the series. That of a graph depends on its own rates alone, never on the rest of the batch."""
    entries = as_array(problem.entries)
    if problem.coefficients:
        no_exits = np.empty((len(entries), 0), entries.dtype)
        return CpuPlan(Series.polynomial(problem.coefficients), no_exits, len(problem.coefficients))
    exits = np.empty((len(entries), problem.x.shape[1]), entries.dtype)
    highest = kernel.exit_rates(entries, as_array(problem.edge_index), _layout(problem), exits)
    series = Series.exponential(highest, entries.itemsize)
    return CpuPlan(series, exits, int(series.terms.max(initial=0)))


def forward(problem: Problem, plan: CpuPlan, keep: bool) -> tuple[Tensor, Tensor | None]:
    """Give the result and, if `keep` is set and they are small, the states for the backward pass."""
    x = problem.x
    samples, nodes, width = x.shape
    tile = tile_for(x, width)
    shape = (samples, -(-width // len(tile)), nodes, plan.most_terms * len(tile))
    fits = keep and shape[0] * shape[1] * shape[2] * shape[3] * x.element_size() <= MAX_KEPT_BYTES
    kept = x.new_empty(shape) if fits else None
    y = x.new_empty(x.shape)
    _run(kernel.forward, problem, plan, (_kept_array(kept, tile), y.numpy()), 3, tile)
    return y, kept


def backward(
    problem: Problem, plan: CpuPlan, dy: Tensor, kept: Tensor | None, for_entries: bool
) -> tuple[Tensor, Tensor | None]:
    """Give the gradient of `x`, and of each sample's entries, for a series of one segment at most."""
    x = problem.x
    tile = tile_for(x, x.shape[2])
    dx = x.new_empty(x.shape)
    dentries = x.new_empty(len(x) if for_entries else 0, problem.entries.shape[1])
    states = 1 + kernel.DEPTH + (plan.most_terms if for_entries and kept is None else 0)
    arguments = (_kept_array(kept, tile), as_array(dy), (dx.numpy(), dentries.numpy()))
    _run(kernel.backward, problem, plan, arguments, states, tile)
    return dx, dentries if for_entries else None


def _layout(problem: Problem) -> Array:
    return problem.layout.numpy().view(np.uint32)


def _kept_array(kept: Tensor | None, tile: Tile) -> Array:
    return np.empty((0, 0, 0, 0), type(tile[0])) if kept is None else kept.numpy()


def _run(
    function: Callable[..., None], problem: Problem, plan: CpuPlan, arguments: tuple[Any, ...], states: int, tile: Tile
) -> None:
    """Call a kernel on every unit, with scratch memory for so many states. No result depends on the threads."""
    x = problem.x
    samples, nodes, width = x.shape
    layout = _layout(problem)
    edges = problem.edge_index.shape[1]
    given = kernel.Arrays(layout, edges, as_array(problem.entries), plan.exits, as_array(x))
    graphs, largest = kernel.count_graphs(layout, nodes, edges)
    units = np.arange(samples * graphs)
    work = samples * plan.most_terms * (edges + nodes) * max(width, len(tile))
    threads = max(1, min(torch.get_num_threads(), len(units), work // _WORK_PER_THREAD))
    calls = []
    for thread in range(threads):
        # From torch, which aligns to cache lines and counts the memory in its profiler.
        scratch = x.new_empty(states * (largest + 1) * len(tile)).numpy()
        calls.append(partial(function, units[thread::threads].copy(), given, plan.series, *arguments, scratch, tile))
    run_together(calls)
