"""Algorithm 1, the balanced transport layer, in each block."""

from torch import nn

from giof.methods._family import with_layer
from giof.methods._interface import Setup
from giof.operators.transport import BalancedTransportLayer


def build(setup: Setup) -> nn.Module:
    """Build the backbone with balanced transport layers."""
    return with_layer(setup, BalancedTransportLayer)
