"""Ablation: GIOF on the same edges, with each edge given the channel values of another."""

from dataclasses import replace

import numpy as np
from torch import nn

from giof.methods import giof
from giof.methods._interface import Setup
from giof.network.geometry import CHANNELS


def build(setup: Setup, max_scale: float = 4.0) -> nn.Module:
    """Build GIOF on channels that the seed has permuted among the edges."""
    edges = setup.geometry.edges.copy()
    edges[CHANNELS] = np.random.default_rng(setup.seed).permutation(setup.geometry.channels)
    return giof.build(replace(setup, geometry=replace(setup.geometry, edges=edges)), max_scale)
