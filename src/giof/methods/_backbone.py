"""The model that all the networks share. Only its spatial blocks differ between methods."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from giof.methods._interface import Setup, Windows

WIDTH, BOTTLENECK, BLOCKS = 32, 16, 2
#: The length of the context: the mean state of the sensors that report, and of those that do not.
CONTEXT = 2 * WIDTH
HIDDEN, EMBEDDING, HARMONICS = 64, 16, 6


class Backbone(nn.Module):
    """A per-sensor encoder, `BLOCKS` spatial blocks, and a per-sensor decoder.

    `block` makes one block, a module from states `(B, n, WIDTH)` and a context `(B, CONTEXT)` to new states.
    """

    mean: Tensor
    spread: Tensor
    frequencies: Tensor

    def __init__(self, setup: Setup, block: Callable[[], nn.Module] | None) -> None:
        super().__init__()
        history = setup.history.astype(float)
        mean = history.mean().fillna(np.nanmean(history))
        self.register_buffer("mean", torch.tensor(mean.to_numpy(), dtype=torch.float32)[:, None])
        self.register_buffer("spread", torch.tensor(setup.spread, dtype=torch.float32))
        self.register_buffer("frequencies", 2 * torch.pi * torch.arange(1, HARMONICS + 1), persistent=False)
        # One linear layer on all four inputs, in parts, so that nothing is repeated for each sensor or window.
        self.embedding = nn.Parameter(0.3 * torch.randn(setup.geometry.size, EMBEDDING))
        self.from_window = nn.Linear(2 * setup.steps, HIDDEN)
        self.from_clock = nn.Linear(2 * HARMONICS + 1, HIDDEN, bias=False)
        self.from_sensor = nn.Linear(EMBEDDING, HIDDEN, bias=False)
        self.encoder = nn.Sequential(nn.ReLU(), nn.Linear(HIDDEN, WIDTH))
        self.decoder = nn.Sequential(nn.Linear(WIDTH, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, setup.steps))
        with torch.no_grad():  # The first predictions are then close to each sensor's mean.
            for parameter in self.decoder[-1].parameters():
                parameter.mul_(0.1)
        # Made last, so that one seed gives every method the same backbone to start from.
        self.blocks = nn.ModuleList([block() for _ in range(BLOCKS)] if block else [])

    def forward(self, windows: Windows) -> Tensor:
        seen = windows.seen.to(windows.values.dtype)
        window = torch.cat([(windows.values - self.mean) * (seen / self.spread), seen], dim=-1)
        phases = windows.time_of_day[:, :1] * self.frequencies
        clock = torch.cat([phases.sin(), phases.cos(), windows.weekend.mean(dim=1, keepdim=True)], dim=-1)
        states = self.encoder(
            self.from_window(window) + self.from_clock(clock)[:, None] + self.from_sensor(self.embedding)
        )
        weights = _context_weights(seen.mean(dim=-1))
        for block in self.blocks:
            states = block(states, (weights @ states).flatten(1))
        return torch.addcmul(self.mean, self.decoder(states), self.spread)


def _context_weights(observed: Tensor) -> Tensor:
    """`(B, n) -> (B, 2, n)`: each sensor's observed and hidden fraction, scaled to sum to 1, or all 0."""
    weights = torch.stack([observed, 1 - observed], dim=1)
    return weights / weights.sum(dim=-1, keepdim=True).clamp(min=1e-6)
