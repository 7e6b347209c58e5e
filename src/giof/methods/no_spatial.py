"""Ablation: the backbone alone. Each sensor sees only itself and the clock."""

from torch import nn

from giof.methods._backbone import Backbone
from giof.methods._interface import Setup


def build(setup: Setup) -> nn.Module:
    """Build the backbone with no blocks."""
    return Backbone(setup, None)
