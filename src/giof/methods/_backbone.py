"""The model that all the networks share. Only its spatial blocks differ between methods."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from giof.methods._interface import Setup, Windows, as_numbers

WIDTH, BOTTLENECK, BLOCKS = 32, 16, 2
#: The length of the context: the mean state of the sensors that report, and of those that do not.
CONTEXT = 2 * WIDTH
HIDDEN, EMBEDDING, HARMONICS = 64, 16, 6
#: In the first guess at a hidden cell, the weight of a reading falls by a factor of e over this many steps.
SMOOTHING = 0.8


class Backbone(nn.Module):
    """A per-sensor encoder, `BLOCKS` spatial blocks, and a per-sensor decoder.

    Hidden cells start from a weighted mean of the sensor's own readings, which the decoder corrects. Without that
    guess, the networks spend most of their training on learning to interpolate.

    `block` makes one block, a module from states `(B, n, WIDTH)` and a context `(B, CONTEXT)` to new states.
    """

    mean: Tensor
    spread: Tensor
    frequencies: Tensor
    smoothing: Tensor

    def __init__(self, setup: Setup, block: Callable[[], nn.Module] | None) -> None:
        super().__init__()
        history = setup.history.astype(float)
        mean = history.mean().fillna(np.nanmean(history))
        self.register_buffer("mean", torch.tensor(mean.to_numpy(), dtype=torch.float32)[:, None])
        self.register_buffer("spread", torch.tensor(setup.spread, dtype=torch.float32))
        self.register_buffer("frequencies", 2 * torch.pi * torch.arange(1, HARMONICS + 1), persistent=False)
        apart = (torch.arange(setup.steps) - torch.arange(setup.steps)[:, None]).abs()
        self.register_buffer("smoothing", (-apart / SMOOTHING).clamp(min=-40).exp())
        # One linear layer on all four inputs, in parts, so that nothing is repeated for each sensor or window.
        self.embedding = nn.Parameter(0.3 * torch.randn(setup.geometry.size, EMBEDDING))
        self.from_window = nn.Linear(2 * setup.steps, HIDDEN)
        self.from_clock = nn.Linear(2 * HARMONICS + 1, HIDDEN, bias=False)
        self.from_sensor = nn.Linear(EMBEDDING, HIDDEN, bias=False)
        self.encoder = nn.Sequential(nn.ReLU(inplace=True), nn.Linear(HIDDEN, WIDTH))
        self.decoder = nn.Sequential(nn.Linear(WIDTH, HIDDEN), nn.ReLU(inplace=True), nn.Linear(HIDDEN, setup.steps))
        with torch.no_grad():  # The first predictions are then close to each sensor's mean.
            for parameter in self.decoder[-1].parameters():
                parameter.mul_(0.1)
        # Made last, so that one seed gives every method the same backbone to start from.
        self.blocks = nn.ModuleList([block() for _ in range(BLOCKS)] if block else [])

    def forward(self, windows: Windows) -> Tensor:
        seen = as_numbers(windows.seen, windows.values)
        known = (windows.values - self.mean).mul_(seen).div_(self.spread)
        guess = (known @ self.smoothing).div_((seen @ self.smoothing).clamp_(min=1e-20))
        guess.addcmul_(guess, seen, value=-1)
        window = torch.cat([known.add_(guess), seen], dim=-1)
        phases = windows.time_of_day[:, :1] * self.frequencies
        clock = torch.cat([phases.sin(), phases.cos(), windows.weekend.mean(dim=1, keepdim=True)], dim=-1)
        # Rows are two-dimensional wherever they are changed in place: autograd would copy the gradient of a view.
        hidden = (self.from_clock(clock) + self.from_window.bias)[:, None] + self.from_sensor(self.embedding)
        hidden = hidden.flatten(0, 1).addmm(window.flatten(0, 1), self.from_window.weight.T)
        states = self.encoder(hidden).unflatten(0, seen.shape[:2])
        observed = seen.mean(dim=-1)
        weights = _context_weights(observed)
        for block in self.blocks:
            states = block(states, (weights @ states).flatten(1))
        # Only sensors with a hidden cell are decoded. Off the CPU, finding them would make the host wait.
        rows = (
            (observed < 1).flatten().nonzero()[:, 0] if seen.is_cpu else torch.arange(len(hidden), device=seen.device)
        )
        changes = self.decoder(states.flatten(0, 1).index_select(0, rows)).to(guess.dtype)
        return torch.addcmul(self.mean, guess.flatten(0, 1).index_add(0, rows, changes).view_as(seen), self.spread)


def _context_weights(observed: Tensor) -> Tensor:
    """`(B, n) -> (B, 2, n)`: each sensor's observed and hidden fraction, scaled to sum to 1, or all 0."""
    weights = torch.stack([observed, 1 - observed], dim=1)
    return weights / weights.sum(dim=-1, keepdim=True).clamp(min=1e-6)
