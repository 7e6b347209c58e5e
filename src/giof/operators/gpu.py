"""The GPU kernel, in Triton. It computes what `kernel.py` does, and all samples and graphs share one series.

On small graphs, one launch takes each graph of each sample through the whole series. A large graph is shared out
among many programs, which cannot wait for each other, so it takes a launch for each term.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from giof.operators import portable
from giof.operators.layout import COLUMN_UNIT, Layout, Rows, unpack
from giof.operators.problem import Problem
from giof.operators.series import Series

#: The most memory for the states of one pass. A batch that needs more goes through the backward pass in parts.
MAX_STATE_BYTES = 512 << 20
#: Up to this mean size, a graph is the work of one program.
_SMALL_GRAPH = 1024
_ENTRIES_PER_PROGRAM = 64


class GpuPlan(NamedTuple):
    """What is worked out once for a problem. It holds no features."""

    series: Series
    layout: Layout
    #: The matrix, as `portable.matrix` gives it.
    edges: Tensor
    diagonal: Tensor

    @property
    def coefficients(self) -> np.ndarray:
        return self.series.coefficients[0, : self.series.terms[0]]


def plan(problem: Problem) -> GpuPlan:
    """Choose the series, and make its matrix."""
    problem = problem._replace(entries=problem.entries.detach())
    shared = portable.plan(problem)
    edges, diagonal = portable.matrix(problem, shared)
    layout = unpack(problem.layout, problem.x.shape[1], problem.edge_index.shape[1])
    return GpuPlan(shared.series, layout, edges.contiguous(), diagonal.contiguous())


def forward(problem: Problem, plan: GpuPlan, keep: bool) -> tuple[Tensor, Tensor | None]:
    """Give the result and, if `keep` is set and they are small, the states for the backward pass."""
    y = problem.x
    if keep and len(plan.coefficients) * y.nbytes <= MAX_STATE_BYTES:
        states = _horner(plan, plan.layout.rows, plan.coefficients, y, every_state=True)
        return states[0].clone(), states
    for _ in range(plan.series.segments[0]):
        y = _horner(plan, plan.layout.rows, plan.coefficients, y)[0]
    return y.clone(), None


def backward(
    problem: Problem, plan: GpuPlan, dy: Tensor, kept: Tensor | None, for_entries: bool
) -> tuple[Tensor, Tensor | None]:
    """Give the gradient of `x`, and of each sample's entries, for a series of one segment."""
    if not for_entries:
        return _horner(plan, plan.layout.transposed, plan.coefficients, dy)[0], None
    terms = len(plan.coefficients)
    if len(dy) > 1 and terms * dy.nbytes > MAX_STATE_BYTES:
        return _backward_by_halves(problem, plan, dy)
    h = _horner(plan, plan.layout.rows, plan.coefficients, problem.x, every_state=True) if kept is None else kept
    # The states of the highest power alone are the `g_k`, last first.
    g = _horner(plan, plan.layout.transposed, np.arange(terms) == terms - 1, dy, every_state=True)
    dx = (_on_device(plan.coefficients[::-1], dy).view(-1, 1, 1, 1) * g).sum(dim=0)
    dentries = _entry_gradients(problem, g, h)
    return dx, dentries if problem.coefficients else dentries.mul_(plan.series.factors[0])


def _backward_by_halves(problem: Problem, plan: GpuPlan, dy: Tensor) -> tuple[Tensor, Tensor]:
    halves: list[Any] = []
    for samples in (slice(len(dy) // 2), slice(len(dy) // 2, None)):
        matrices = samples if len(plan.edges) > 1 else slice(None)
        half_plan = plan._replace(edges=plan.edges[matrices], diagonal=plan.diagonal[matrices])
        halves.append(backward(problem._replace(x=problem.x[samples]), half_plan, dy[samples], None, True))
    dx, dentries = zip(*halves, strict=True)
    return torch.cat(dx), torch.cat(dentries)


def _on_device(numbers: np.ndarray, like: Tensor) -> Tensor:
    return torch.from_numpy(numbers.copy()).to(like.dtype).to(like.device, non_blocking=True)


def _horner(plan: GpuPlan, rows: Rows, coefficients: np.ndarray, x: Tensor, every_state: bool = False) -> Tensor:
    """Give the states `h_0`, `h_1` and so on, stacked: all of them, or the first two."""
    samples, nodes, width = x.shape
    x = x.contiguous()
    degree = len(coefficients) - 1
    states = x.new_empty(degree + 1 if every_state else 2, samples, nodes, width)
    if not x.numel():
        return states
    torch.mul(x, float(coefficients[degree]), out=states[degree % len(states)])
    graphs = len(plan.layout.first_place) - 1
    is_small = nodes <= _SMALL_GRAPH * graphs
    # Few small graphs would leave most of the GPU idle, so their features are shared out finely.
    lanes = 4 if is_small and samples * graphs * width < 2048 else 16
    block = 128 if lanes == 16 else 512
    parts = 1 if is_small else triton.cdiv(nodes, graphs * block)
    tiles = triton.cdiv(width, lanes)
    arrays = (x, states, _on_device(coefficients, x), plan.edges, plan.diagonal)
    indices = (plan.layout.node, plan.layout.first_place, *rows)
    sizes = (samples, len(plan.edges), graphs, parts, nodes, plan.edges.shape[1], len(states))
    launches = [(degree - 1, degree)] if is_small else [(k, 1) for k in reversed(range(degree))]
    with torch.cuda.device_of(x):
        for first_term, steps in launches:
            launch = _steps[(samples * graphs * parts * tiles,)]
            launch(*arrays, *indices, *sizes, first_term, steps, width, COLUMN_UNIT, block, lanes, num_warps=16)
    return states


def _entry_gradients(problem: Problem, g: Tensor, h: Tensor) -> Tensor:
    terms, samples, nodes, width = g.shape
    count = problem.entries.shape[1]
    dentries = g.new_empty(samples, count)
    sizes = (terms, samples, nodes, problem.edge_index.shape[1], count, width)
    is_generator = not problem.coefficients
    with torch.cuda.device_of(g):
        launch = _dots[(samples * triton.cdiv(count, _ENTRIES_PER_PROGRAM),)]
        launch(g, h, problem.edge_index.contiguous(), dentries, *sizes, is_generator, _ENTRIES_PER_PROGRAM, 16)
    return dentries


# Triton would compile a kernel again whenever one of these became 1, or a multiple of 16.
_SIZES = ["samples", "matrices", "graphs", "parts", "nodes", "edges", "held", "first_term", "steps"]
_INDICES = ["node", "first_place", "place", "start", "column", "edge"]


@triton.jit(do_not_specialize=_SIZES + _INDICES)
def _steps(
    x: tl.tensor,
    states: tl.tensor,
    coefficients: tl.tensor,
    values: tl.tensor,
    diagonal: tl.tensor,
    node: tl.tensor,
    first_place: tl.tensor,
    place: tl.tensor,
    start: tl.tensor,
    column: tl.tensor,
    edge: tl.tensor,
    samples: int,
    matrices: int,
    graphs: int,
    parts: int,
    nodes: int,
    edges: int,
    held: int,
    first_term: int,
    steps: int,
    width: int,
    column_unit: tl.constexpr,
    block: tl.constexpr,
    lanes: tl.constexpr,
) -> None:
    """Make `h_k = M h_{k+1} + c_k x` for some `k` from `first_term` down, in one tile of one part of one graph."""
    program = tl.program_id(0)
    tiles = tl.cdiv(width, lanes)
    feature = (program % tiles) * lanes + tl.arange(0, lanes)[None, :]
    part = program // tiles % parts
    graph = program // (tiles * parts) % graphs
    sample = (program // (tiles * parts * graphs)).to(tl.int64)
    first = tl.load(first_place + graph)
    end = tl.load(first_place + graph + 1)
    values += sample % matrices * edges
    diagonal += sample % matrices * nodes
    x += sample * nodes * width

    for step in range(steps):
        k = first_term - step
        later = states + ((k + 1) % held * samples + sample) * nodes * width
        out = states + (k % held * samples + sample) * nodes * width
        for first_row in range(first + part * block, end, parts * block):
            row = first_row + tl.arange(0, block)[:, None]
            is_row = row < end
            is_cell = is_row & (feature < width)
            here = tl.load(node + first + tl.load(place + row, is_row, 0)).to(tl.int64)
            cell = here * width + feature
            total = tl.load(diagonal + here) * tl.load(later + cell, is_cell, 0)
            total += tl.load(coefficients + k) * tl.load(x + cell, is_cell, 0)
            first_slot = tl.load(start + row, is_row, 0)
            length = tl.load(start + row + 1, is_row, 0) - first_slot
            for first_offset in range(0, tl.max(length), 4):
                for offset in tl.static_range(4):  # Written out, so that four loads are under way at once.
                    slot = first_slot + first_offset + offset
                    is_slot = first_offset + offset < length
                    source = tl.load(node + first + tl.load(column + slot, is_slot, 0) // column_unit).to(tl.int64)
                    value = tl.load(values + tl.load(edge + slot, is_slot, 0), is_slot, 0)
                    total += value * tl.load(later + source * width + feature, is_slot & is_cell, 0)
            tl.store(out + cell, total, is_cell)
        tl.debug_barrier()  # The next step reads what all threads of this program have written.


@triton.jit(do_not_specialize=["terms", "samples", "nodes", "edges", "count"])
def _dots(
    g: tl.tensor,
    h: tl.tensor,
    edge_index: tl.tensor,
    out: tl.tensor,
    terms: int,
    samples: int,
    nodes: int,
    edges: int,
    count: int,
    width: int,
    is_generator: tl.constexpr,
    block: tl.constexpr,
    lanes: tl.constexpr,
) -> None:
    """Write `sum_k g_k h_{k+1}^T` at a block of entries. A generator's rate also lowers its row's diagonal."""
    blocks = tl.cdiv(count, block)
    sample = (tl.program_id(0) // blocks).to(tl.int64)
    entry = (tl.program_id(0) % blocks * block + tl.arange(0, block)).to(tl.int64)
    is_edge = entry < edges
    source = tl.where(is_edge, tl.load(edge_index + entry, is_edge, 0), entry - edges)[:, None]
    target = tl.where(is_edge, tl.load(edge_index + edges + entry, is_edge, 0), entry - edges)[:, None]
    total = tl.zeros((block, lanes), out.dtype.element_ty)
    for first_feature in range(0, width, lanes):
        feature = first_feature + tl.arange(0, lanes)[None, :]
        is_cell = (entry < count)[:, None] & (feature < width)
        for k in range(terms - 1):
            left = g + ((terms - 1 - k) * samples + sample) * nodes * width + feature
            right = h + ((k + 1) * samples + sample) * nodes * width + feature
            state = tl.load(right + source * width, is_cell, 0)
            if is_generator:
                state -= tl.load(right + target * width, is_cell, 0)
            total += tl.load(left + target * width, is_cell, 0) * state
    tl.store(out + sample * count + entry, tl.sum(total, 1), entry < count)
