"""GIOF: the paper's model, with Algorithm 3 in each block."""

from torch import nn

from giof.methods._family import with_layer
from giof.methods._interface import Setup
from giof.operators.propagation import PropagationLayer


def build(setup: Setup, max_scale: float = 4.0) -> nn.Module:
    """Build the backbone with propagation layers, whose scale is at most `max_scale`."""
    return with_layer(setup, PropagationLayer, max_scale=max_scale)
