"""Functions of a batch of sparse matrices, applied to features, under autograd and on any device.

`torch.ops.giof.series` is the operator that `torch.compile` and `torch.export` record. Eager code calls the backends
directly, which is quicker and lets the forward pass keep its states for the backward pass.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from giof.operators import cpu, portable
from giof.operators.pattern import Pattern
from giof.operators.problem import Problem, is_differentiated, is_transformed
from giof.operators.registry import below_autograd, is_recorded, register


def widened(x: Tensor) -> Tensor:
    """Give `x` in the precision that the series runs in: float64 stays, and all else is float32."""
    return x if x.dtype in (torch.float32, torch.float64) else x.float()


def exponential(pattern: Pattern, rates: Tensor, x: Tensor) -> Tensor:
    """Compute `exp(W_b - Diag(W_b 1)) x[b]`, where `W_b` has the non-negative `rates[b]` on the pattern's edges.

    Each output is a mean of inputs. `x` is `(B, n, C)`, and `rates` is `(B, E)` or has one row for all samples.
    """
    return _apply(pattern, rates, [], x)


def polynomial(pattern: Pattern, entries: Tensor, coefficients: Sequence[float], x: Tensor) -> Tensor:
    """Compute `sum_k coefficients[k] M_b^k x[b]`, of degree one or more.

    `entries` has the values of the pattern's edges and then the diagonal: `(B, E + n)`, or one row for all samples.
    """
    if len(coefficients) < 2:
        raise ValueError("coefficients must have at least two items")
    return _apply(pattern, entries, list(coefficients), x)


def product(pattern: Pattern, entries: Tensor, x: Tensor) -> Tensor:
    """Compute `M_b x[b]`, with `entries` as for `polynomial`."""
    return polynomial(pattern, entries, (0.0, 1.0), x)


def _apply(pattern: Pattern, entries: Tensor, coefficients: list[float], x: Tensor) -> Tensor:
    if x.dim() != 3 or x.shape[1] != pattern.size:
        raise ValueError(f"x must have shape (B, {pattern.size}, C), not {tuple(x.shape)}")
    if torch.jit.is_tracing():
        raise RuntimeError("torch.jit.trace cannot record this operator; use torch.export")
    wide = widened(x)
    if entries.dim() == 1:
        entries = entries[None]
    arguments = (wide, entries.to(wide.dtype), coefficients, pattern.edge_index.like(x), pattern.layout.like(x))
    y = torch.ops.giof.series(*arguments) if is_recorded(x, entries) else _differentiable(_checked(*arguments), True)
    return y.to(x.dtype)


def _checked(x: Tensor, entries: Tensor, coefficients: list[float], edge_index: Tensor, layout: Tensor) -> Problem:
    """The kernels check no index, so the shapes are checked here."""
    count = edge_index.shape[1] + (x.shape[1] if coefficients else 0)
    if entries.shape not in ((len(x), count), (1, count)) or entries.dtype != x.dtype or entries.device != x.device:
        raise ValueError(f"entries must have shape {(len(x), count)} beside x, not {tuple(entries.shape)}")
    return Problem(x, entries, coefficients, edge_index, layout)


def _differentiable(problem: Problem, eager: bool) -> Tensor:
    """Choose how autograd is to see the series."""
    if is_transformed(problem.x, problem.entries):
        return portable.forward(problem, portable.plan(problem))[0]
    if torch.is_grad_enabled() and (problem.x.requires_grad or problem.entries.requires_grad):
        return _Series.apply(problem.x, problem.entries, problem[2:], eager)
    if eager:
        return _forward(problem)
    with below_autograd():
        return torch.ops.giof.series(*problem)


class _Series(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, entries: Tensor, rest: tuple[Any, ...], eager: bool) -> Tensor:
        problem = Problem(x, entries, *rest)
        ctx.coefficients = problem.coefficients
        ctx.plan = kept = None
        if eager:
            backend = _backend(x)
            ctx.plan = backend.plan(problem)
            y, kept = backend.forward(problem, ctx.plan, ctx.needs_input_grad[1] and _is_short(ctx.plan))
        else:
            with below_autograd():
                y = torch.ops.giof.series(*problem)
        ctx.save_for_backward(x, entries, problem.edge_index, problem.layout, kept)
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor | None, None, None]:
        x, entries, edge_index, layout, kept = ctx.saved_tensors
        problem = Problem(x, entries, ctx.coefficients, edge_index, layout)
        for_entries = ctx.needs_input_grad[1]
        if is_transformed(dy):
            dx, dentries = _differentiable_backward(dy, for_entries, *problem)
        elif ctx.plan is None or is_differentiated(dy, x, entries):
            dx, dentries = torch.ops.giof.series_backward(dy, for_entries, *problem)
        else:
            dx, dentries = _backward(_backend(x), problem, ctx.plan, dy, kept, for_entries)
        return dx, dentries if for_entries else None, None, None


def _backend(x: Tensor) -> Any:
    """Choose the module whose `plan`, `forward` and `backward` serve the device of `x`."""
    return cpu if x.is_cpu else portable


def _is_short(plan: Any) -> bool:
    return bool(plan.series.segments.max(initial=1) == 1)


def _forward(problem: Problem) -> Tensor:
    backend = _backend(problem.x)
    return backend.forward(problem, backend.plan(problem), False)[0]


def _backward(
    backend: Any, problem: Problem, plan: Any, dy: Tensor, kept: Tensor | None, for_entries: bool
) -> tuple[Tensor, Tensor]:
    """Give both gradients. The second is empty unless `for_entries` is set.

    A horizon of several segments is halved, and the state at its middle is computed again. So the memory follows
    only the logarithm of the horizon.
    """
    if _is_short(plan):
        dx, dentries = backend.backward(problem, plan, dy, kept, for_entries)
        if dentries is None:
            return dx, dx.new_empty(0)
        return dx, dentries if len(dentries) == len(problem.entries) else dentries.sum(dim=0, keepdim=True)
    segments = plan.series.segments
    early = plan._replace(series=plan.series._replace(segments=segments // 2))
    late = plan._replace(series=plan.series._replace(segments=segments - segments // 2))
    middle = backend.forward(problem, early, False)[0] if for_entries else problem.x
    dy, from_late = _backward(backend, problem._replace(x=middle), late, dy, None, for_entries)
    dx, from_early = _backward(backend, problem, early, dy, None, for_entries)
    return dx, from_early + from_late


def _backward_operator(dy: Tensor, for_entries: bool, *arguments: Any) -> tuple[Tensor, Tensor]:
    problem = _checked(*arguments)
    backend = _backend(problem.x)
    dx, dentries = _backward(backend, problem, backend.plan(problem), dy, None, for_entries)
    return dx.contiguous(), dentries.contiguous()


def _differentiable_backward(dy: Tensor, for_entries: bool, *arguments: Any) -> tuple[Tensor, Tensor]:
    problem = Problem(*arguments)
    if is_differentiated(dy, problem.x, problem.entries):
        return _backward(portable, problem, portable.plan(problem), dy, None, for_entries)
    with below_autograd():
        return torch.ops.giof.series_backward(dy, for_entries, *arguments)


def _backward_shapes(dy: Tensor, for_entries: bool, x: Tensor, entries: Tensor, *rest: Any) -> tuple[Tensor, Tensor]:
    return x.new_empty(x.shape), entries.new_empty(entries.shape if for_entries else 0)


_ARGUMENTS = "Tensor x, Tensor entries, float[] coefficients, Tensor edge_index, Tensor layout"
register(
    f"series({_ARGUMENTS}) -> Tensor",
    compute=lambda *arguments: _forward(_checked(*arguments)).contiguous(),
    shapes=lambda x, *rest: x.new_empty(x.shape),
    autograd=lambda *arguments: _differentiable(Problem(*arguments), False),
)
register(
    f"series_backward(Tensor dy, bool for_entries, {_ARGUMENTS}) -> (Tensor, Tensor)",
    compute=_backward_operator,
    shapes=_backward_shapes,
    autograd=_differentiable_backward,
)
