"""The model that all the networks share. Only its spatial blocks differ between methods."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from giof.methods._interface import Method, Setup, Windows, as_numbers
from giof.operators.dense import MIN_SAMPLES, RowLinear, linear

#: The length of each sensor's state.
WIDTH = 32
#: The features that a block's spatial operator acts on.
BOTTLENECK = 16
#: The length of the context: the mean state of the sensors that report, and of those that do not.
CONTEXT = 2 * WIDTH
BLOCKS = 2
HIDDEN = 64
EMBEDDING = 16
HARMONICS = 6
#: In the first guess at a hidden cell, the weight of a reading falls by a factor of e over this many steps.
SMOOTHING = 0.8
_BLOCK_ROWS = 16 * MIN_SAMPLES


class Backbone(Method):
    """A per-sensor encoder, `BLOCKS` spatial blocks, and a per-sensor decoder.

    Hidden cells start from a weighted mean of the sensor's own readings, which the decoder corrects. Without that
    guess, the networks spend most of their training on learning to interpolate.

    A row is one sensor in one window. Rows are counted through a batch, window by window.

    Args:
        block: makes one block, a module from states `(B, n, WIDTH)` and a context `(B, CONTEXT)` to new states.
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
        time = torch.arange(setup.steps)
        steps_apart = (time - time[:, None]).abs()
        self.register_buffer("smoothing", (-steps_apart / SMOOTHING).clamp(min=-40).exp())

        # One linear layer on all four inputs, in parts, so that nothing is repeated for each sensor or window.
        self.embedding = nn.Parameter(0.3 * torch.randn(setup.geometry.size, EMBEDDING))
        self.from_window = nn.Linear(2 * setup.steps, HIDDEN)
        self.from_clock = nn.Linear(2 * HARMONICS + 1, HIDDEN, bias=False)
        self.from_sensor = nn.Linear(EMBEDDING, HIDDEN, bias=False)
        self.encoder = nn.Sequential(nn.ReLU(inplace=True), RowLinear(HIDDEN, WIDTH))
        self.decoder = nn.Sequential(RowLinear(WIDTH, HIDDEN), nn.ReLU(), RowLinear(HIDDEN, setup.steps))
        with torch.no_grad():  # The first predictions are then close to each sensor's mean.
            for parameter in self.decoder[-1].parameters():
                parameter.mul_(0.1)
        # Made last, so that one seed gives every method the same backbone to start from.
        self.blocks = nn.ModuleList([block() for _ in range(BLOCKS)] if block else [])

    def forward(self, windows: Windows) -> Tensor:
        seen = as_numbers(windows.seen, windows.values)
        offsets = self.window_offsets(windows)[:, None] + self.from_sensor(self.embedding)
        guess, states = self.encode(windows.values, seen, self.mean, offsets)
        observed = seen.mean(dim=-1)
        states = self.mix(states, observed)
        if seen.is_cpu:  # Only rows with a hidden cell are decoded. Elsewhere, finding them would make the host wait.
            rows = (observed < 1).flatten().nonzero()[:, 0]
        else:
            rows = torch.arange(observed.numel(), device=seen.device)
        corrections = self.decode(states, rows).to(guess.dtype)
        corrected = guess.flatten(0, 1).index_add(0, rows, corrections).view_as(seen)
        return torch.addcmul(self.mean, corrected, self.spread)

    def window_offsets(self, windows: Windows) -> Tensor:
        """Give what each window's clock adds to the encoder's hidden layer, `(B, HIDDEN)`."""
        phases = windows.time_of_day[:, :1] * self.frequencies
        clock = torch.cat([phases.sin(), phases.cos(), windows.weekend.mean(dim=1, keepdim=True)], dim=-1)
        return self.from_clock(clock) + self.from_window.bias

    def encode(self, values: Tensor, seen: Tensor, mean: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor]:
        """Give each row's first guess and its state, from that row alone. The guess is 0 where a cell is seen."""
        known = (values - mean).mul_(seen).div_(self.spread)
        guess = (known @ self.smoothing).div_((seen @ self.smoothing).clamp_(min=1e-20))
        guess.addcmul_(guess, seen, value=-1)
        inputs = torch.cat([known.add_(guess), seen], dim=-1)
        return guess, self.encoder(offsets + linear(inputs, self.from_window.weight))

    def mix(self, states: Tensor, observed: Tensor) -> Tensor:
        """Take the states through the spatial blocks. `observed`, `(B, n)`, is the share of each row that is seen."""
        weights = _context_weights(observed)
        for block in self.blocks:
            context = (weights @ states).flatten(1)
            states = block(states, context)
        return states

    def decode(self, states: Tensor, rows: Tensor) -> Tensor:
        """Give the corrections of the first guess in some rows, `(rows, T)`, in units of the spread."""
        chosen = states.flatten(0, 1).index_select(0, _in_blocks(rows))
        return self.decoder(chosen.view(MIN_SAMPLES, len(chosen) // MIN_SAMPLES, WIDTH)).flatten(0, 1)[: len(rows)]


class EncodedWindows:
    """Windows that a backbone has encoded once, with nothing hidden, to predict them under many masks.

    A mask leaves most rows whole, and those keep their states. The state of every other row is replaced before
    anything is mixed, so no hidden value reaches a prediction.
    """

    def __init__(self, model: Backbone, windows: Windows) -> None:
        self._model = model
        self._by_window = model.window_offsets(windows)
        self._by_sensor = model.from_sensor(model.embedding)
        seen = as_numbers(windows.seen, windows.values)
        _, self._states = model.encode(windows.values, seen, model.mean, self._by_window[:, None] + self._by_sensor)
        self._observed = seen.mean(dim=-1)

    def predict(self, rows: Tensor, values: Tensor, seen: Tensor) -> Tensor:
        """Predict the rows that a mask touches, from what is left of them. All but `rows` are `(rows, T)`."""
        model = self._model
        window = rows // len(self._by_sensor)
        sensor = rows % len(self._by_sensor)
        mean = model.mean.index_select(0, sensor)
        offsets = self._by_window.index_select(0, window).add_(self._by_sensor.index_select(0, sensor))
        guess, masked_states = model.encode(values, seen, mean, offsets)
        states = self._states.flatten(0, 1).index_copy(0, rows, masked_states).view_as(self._states)
        observed = self._observed.flatten().index_copy(0, rows, seen.mean(dim=-1)).view_as(self._observed)
        corrections = model.decode(model.mix(states, observed), rows)
        return torch.addcmul(mean, guess.add_(corrections), model.spread)


def _in_blocks(rows: Tensor) -> Tensor:
    """Pad `rows` to a whole number of blocks. `RowLinear` prepares for each shape anew, so there should be few."""
    return nn.functional.pad(rows, (0, -len(rows) % _BLOCK_ROWS))


def _context_weights(observed: Tensor) -> Tensor:
    """Weigh the sensors by their observed and by their hidden share, `(B, 2, n)`. Each sums to 1, or is all 0."""
    weights = torch.stack([observed, 1 - observed], dim=1)
    return weights / weights.sum(dim=-1, keepdim=True).clamp(min=1e-6)
