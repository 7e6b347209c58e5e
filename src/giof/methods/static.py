"""Ablation: GIOF whose mix and scale are learned, but blind to the context."""

from typing import Any

import torch
from torch import Tensor, nn

from giof.methods._family import with_layer
from giof.methods._interface import Setup
from giof.operators.propagation import PropagationLayer


class Blind(nn.Module):
    """Stands in for the selector, and gives the same learned outputs for every context."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(outputs))

    def forward(self, context: Tensor) -> Tensor:
        return self.logits.expand(len(context), -1)


class StaticLayer(PropagationLayer):
    """Propagation with a blind selector."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.selector = Blind(self.family.num_channels + 1)


def build(setup: Setup, max_scale: float = 4.0) -> nn.Module:
    """Build GIOF with no context."""
    return with_layer(setup, StaticLayer, max_scale=max_scale)
