"""Ablation: GIOF with one hop in place of the exponential."""

import torch
from torch import Tensor, nn

from giof.methods._family import with_layer
from giof.methods._interface import Setup
from giof.operators import sparse
from giof.operators.propagation import PropagationLayer


class OneStepLayer(PropagationLayer):
    """`(1 - s) I + s P`, with `P = I + L / lam` for the largest exit rate `lam`, and the scale `s` in (0, 1)."""

    def operate(self, h: Tensor, context: Tensor) -> Tensor:
        weights, scale = self.select(context)
        pattern = self.family.pattern
        rates = self.family.mix(weights)
        exits = weights @ pattern.row_sums(self.family.rates.like(weights).T)
        lam = exits.amax(dim=1).clamp(min=1e-12)
        generator = torch.cat([rates, -exits], dim=1)
        return h + sparse.product(pattern, generator * (scale / lam)[:, None], h)


def build(setup: Setup) -> nn.Module:
    """Build GIOF with one hop."""
    return with_layer(setup, OneStepLayer, max_scale=1.0)
