"""The series in plain torch: for devices without a kernel, for `torch.func`, and for higher derivatives.

It follows `kernel.py`, and both passes are themselves differentiable. All samples and graphs share one series.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from giof.operators.problem import Problem, highest
from giof.operators.series import Series


class SharedPlan(NamedTuple):
    """The one series that serves a whole problem."""

    series: Series

    @property
    def coefficients(self) -> list[float]:
        return list(self.series.coefficients[0, : self.series.terms[0]].tolist())


def plan(problem: Problem) -> SharedPlan:
    """Choose the series, from the largest exit rate of all."""
    if problem.coefficients:
        return SharedPlan(Series.polynomial(problem.coefficients))
    rates = problem.entries.detach()
    rate = highest(_exit_rates(problem, rates.masked_fill(rates < 0, torch.nan)))
    return SharedPlan(Series.exponential(np.array([rate]), rates.element_size()))


def forward(problem: Problem, plan: SharedPlan, keep: bool = False) -> tuple[Tensor, None]:
    """Give the result. Nothing is kept, since the backward pass finds the states again."""
    y = problem.x
    for _ in range(plan.series.segments[0]):
        y = _horner(problem._replace(x=y), plan)[0]
    return y, None


def backward(
    problem: Problem, plan: SharedPlan, dy: Tensor, kept: None, for_entries: bool
) -> tuple[Tensor, Tensor | None]:
    """Give the gradient of `x`, and of each sample's entries, for a series of one segment."""
    source, target = problem.edge_index
    edges, diagonal = _matrix(problem, plan)
    states = _horner(problem, plan) if for_entries else []
    dedges = dy.new_zeros(len(dy), len(source))
    ddiagonal = dy.new_zeros(dy.shape[:2])
    power = dy
    dx = plan.coefficients[0] * dy
    for k, coefficient in enumerate(plan.coefficients[1:], start=1):
        arriving = power.index_select(1, target)
        if for_entries:
            dedges = dedges + (arriving * states[k].index_select(1, source)).sum(dim=2)
            ddiagonal = ddiagonal + (power * states[k]).sum(dim=2)
        power = (diagonal * power).index_add(1, source, edges * arriving)
        dx = dx + coefficient * power
    if not for_entries:
        return dx, None
    if problem.coefficients:
        return dx, torch.cat([dedges, ddiagonal], dim=1)
    return dx, float(plan.series.factors[0]) * (dedges - ddiagonal.index_select(1, target))


def _exit_rates(problem: Problem, rates: Tensor) -> Tensor:
    return rates.new_zeros(len(rates), problem.x.shape[1]).index_add(1, problem.edge_index[1], rates)


def _matrix(problem: Problem, plan: SharedPlan) -> tuple[Tensor, Tensor]:
    """Give the values of the edges and the diagonal, each with a last dimension of 1."""
    if problem.coefficients:
        edges, diagonal = problem.entries.split([problem.edge_index.shape[1], problem.x.shape[1]], dim=1)
    else:
        edges = float(plan.series.factors[0]) * problem.entries
        diagonal = 1 - _exit_rates(problem, edges)
    return edges[..., None], diagonal[..., None]


def _horner(problem: Problem, plan: SharedPlan) -> list[Tensor]:
    """Give the states `h_0`, `h_1` and so on of one segment."""
    source, target = problem.edge_index
    edges, diagonal = _matrix(problem, plan)
    *earlier, last = plan.coefficients
    states = [last * problem.x]
    for coefficient in reversed(earlier):
        staying = torch.add(diagonal * states[-1], problem.x, alpha=coefficient)
        states.append(staying.index_add(1, target, edges * states[-1].index_select(1, source)))
    return states[::-1]
