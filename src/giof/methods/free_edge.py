"""Ablation: GIOF with `R` learned rates for each edge, in place of the bases."""

from typing import Any

import torch
from torch import Tensor, nn

from giof.methods._family import learned_rates, with_layer
from giof.methods._interface import Setup
from giof.operators import sparse
from giof.operators.propagation import PropagationLayer


class FreeEdgeLayer(PropagationLayer):
    """The rates start at random. Each learned channel is scaled to a mean exit rate of 1, as the bases are."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.rates = nn.Parameter(torch.randn(self.family.num_channels, self.family.num_edges))

    def operate(self, h: Tensor, context: Tensor) -> Tensor:
        channels = learned_rates(self.rates, self.num_nodes)
        return sparse.exponential(self.family.pattern, self.scaled_weights(context) @ channels, h)


def build(setup: Setup, max_scale: float = 4.0) -> nn.Module:
    """Build GIOF with free rates."""
    return with_layer(setup, FreeEdgeLayer, max_scale=max_scale)
