"""Not in the paper: APPNP with the global context that otherwise only GIOF gets."""

from torch import nn

from giof.methods._backbone import Backbone
from giof.methods._convolution import ConvolutionBlock
from giof.methods._interface import Setup
from giof.methods.appnp import APPNP


def build(setup: Setup, steps: int = 10, teleport: float = 0.1) -> nn.Module:
    """Build the backbone with APPNP's blocks, each of which also reads the context."""
    geometry = setup.geometry
    return Backbone(setup, lambda: ConvolutionBlock(geometry, APPNP(geometry, steps, teleport), with_context=True))
