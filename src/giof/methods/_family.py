"""What the methods built on an operator family share."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from giof.methods._backbone import BOTTLENECK, CONTEXT, WIDTH, Backbone
from giof.methods._interface import Setup
from giof.operators.family import OperatorFamily


def with_layer(setup: Setup, layer: Callable[..., nn.Module], **settings: Any) -> nn.Module:
    """Build the backbone, with blocks of the class `layer` on the family of the geometry's channels."""
    geometry = setup.geometry
    family = OperatorFamily(geometry.edge_index, geometry.channels, geometry.size)
    return Backbone(setup, lambda: layer(family, WIDTH, BOTTLENECK, CONTEXT, **settings))


def learned_rates(logits: Tensor, nodes: int) -> Tensor:
    """Turn each row of `(rows, E)` numbers into rates with a mean exit rate of 1, as the bases have."""
    rates = nn.functional.softplus(logits)
    return rates * (nodes / rates.sum(dim=1, keepdim=True).clamp(min=1e-30))
