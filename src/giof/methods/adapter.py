"""Algorithm 2, the residual adapter, in each block."""

from torch import nn

from giof.methods._family import with_layer
from giof.methods._interface import Setup
from giof.operators.adapter import ResidualAdapter


def build(setup: Setup) -> nn.Module:
    """Build the backbone with residual adapters."""
    return with_layer(setup, ResidualAdapter)
