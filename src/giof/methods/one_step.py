"""Ablation: GIOF with one hop in place of the exponential."""

from torch import Tensor, nn

from giof.methods._family import with_layer
from giof.methods._interface import Setup
from giof.operators import sparse
from giof.operators.family import combine
from giof.operators.propagation import PropagationLayer


class OneStepLayer(PropagationLayer):
    """`(1 - s) I + s P`, with `P = I + L / lam` for the largest exit rate `lam`, and the scale `s` in (0, 1)."""

    def operate(self, h: Tensor, context: Tensor) -> Tensor:
        weights, scale = self.select(context)
        generators = combine(weights, self.family.bases)
        lam = (-generators).amax(dim=1).clamp(min=1e-12)
        return h + sparse.product(self.family.pattern, generators * (scale / lam)[:, None], h)


def build(setup: Setup) -> nn.Module:
    return with_layer(setup, OneStepLayer, max_scale=1.0)
