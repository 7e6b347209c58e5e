"""MoNet (Monti et al., 2017): PyG's `GMMConv(16, 16, dim=11, kernel_size=8)`."""

import torch
from torch import Tensor, nn

from giof.methods._backbone import BOTTLENECK, Backbone
from giof.methods._convolution import ConvolutionBlock, EdgeConvolution, glorot
from giof.methods._interface import Setup
from giof.network.geometry import Geometry

KERNELS = 8


class MoNet(EdgeConvolution):
    """Each edge's matrix is a mix of `KERNELS` filters, weighted by Gaussians of the edge's features."""

    def __init__(self, geometry: Geometry, width: float | None = None) -> None:
        super().__init__(geometry, mean=True)
        shape = (KERNELS, self.features.shape[1])
        self.root.weight = glorot(BOTTLENECK, BOTTLENECK)
        self.filters = glorot(BOTTLENECK, KERNELS * BOTTLENECK)
        self.mu = glorot(*shape)
        self.sigma = glorot(*shape) if width is None else nn.Parameter(torch.full(shape, float(width)))

    def matrices(self) -> Tensor:
        # Edges are the last dimension, where torch's loops are fast.
        squares = (self.features.T.contiguous() - self.mu[..., None]).square()
        exponents = (-0.5 / (1e-15 + self.sigma.square()))[:, None] @ squares
        # Far smaller Gaussians would be denormal numbers, which many processors are slow on.
        gaussians = exponents[:, 0].clamp(min=-50).exp()
        by_kernel = self.filters.unflatten(1, (KERNELS, -1)).transpose(0, 1).flatten(1)
        return gaussians.T @ by_kernel


def build(setup: Setup, width: float | None = None) -> nn.Module:
    """Build the backbone with MoNet's blocks. Every sigma starts at `width`, or else at random as in PyG."""
    return Backbone(setup, lambda: ConvolutionBlock(setup.geometry, MoNet(setup.geometry, width)))
