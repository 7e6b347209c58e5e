"""What the baselines share.

PyG's layers define them. Each is written here in a short form for a batch on one fixed graph, which does once
what PyG repeats for every sample. Tests hold the forms equal to PyG's, in outputs and gradients.
"""

import numpy as np
import torch
from torch import Tensor, nn

from giof.methods._backbone import BOTTLENECK, CONTEXT, WIDTH
from giof.methods._edge_products import edge_products
from giof.network.geometry import Geometry
from giof.operators.bottleneck import Bottleneck, selector
from giof.operators.dense import RowLinear


class ConvolutionBlock(Bottleneck):
    """The bottleneck of the GIOF layers, around a graph convolution.

    Args:
        with_context: whether a network like GIOF's selector reads the context, and shifts the convolution's output.
    """

    def __init__(self, geometry: Geometry, convolution: nn.Module, with_context: bool = False) -> None:
        super().__init__(geometry.size, WIDTH, BOTTLENECK, CONTEXT)
        self.convolution = convolution
        self.from_context = selector(CONTEXT, BOTTLENECK) if with_context else None

    def operate(self, h: Tensor, context: Tensor) -> Tensor:
        mixed = self.convolution(h)
        return mixed if self.from_context is None else mixed + self.from_context(context)[:, None]


def glorot(*shape: int) -> nn.Parameter:
    """Make a parameter that starts as PyG's do."""
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(shape)))


def normalized_adjacency(geometry: Geometry) -> Tensor:
    """Give the edges and then the diagonal of `D^-1/2 (A + I) D^-1/2`. An edge weighs its summed channels."""
    source, target = geometry.edge_index
    weight = geometry.channels.sum(axis=1)
    scale = (1 + np.bincount(target, weight, geometry.size)) ** -0.5
    return torch.tensor(np.concatenate([scale[source] * weight * scale[target], scale**2]), dtype=torch.float32)


class EdgeConvolution(nn.Module):
    """`y_i = root(x_i) + sum_j x_j F(e_ij)`, or the mean over `j`: the form of MoNet and of ECC.

    A subclass supplies each edge's matrix `F`, which then serves the whole batch.
    """

    features: Tensor
    edge_index: Tensor
    share: Tensor

    def __init__(self, geometry: Geometry, mean: bool) -> None:
        super().__init__()
        self.root = RowLinear(BOTTLENECK, BOTTLENECK)
        nn.init.zeros_(self.root.bias)
        degree = torch.tensor(geometry.edge_index[1]).bincount(minlength=geometry.size).clamp(min=1)
        self.register_buffer("features", torch.tensor(geometry.features, dtype=torch.float32), persistent=False)
        self.register_buffer("edge_index", torch.tensor(geometry.edge_index), persistent=False)
        share = 1 / degree if mean else torch.ones(geometry.size)
        self.register_buffer("share", share[:, None], persistent=False)

    def matrices(self) -> Tensor:
        """Give each edge's matrix, `(E, C * C)`."""
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        sums = edge_products(x, self.matrices().view(-1, BOTTLENECK, BOTTLENECK), self.edge_index)
        return torch.addcmul(self.root(x), sums, self.share)
