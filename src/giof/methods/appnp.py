"""APPNP (Gasteiger, Bojchevski and Guennemann, 2019): PyG's `APPNP(K=10, alpha=0.1)`."""

from torch import Tensor, nn

from giof.methods._backbone import Backbone
from giof.methods._convolution import ConvolutionBlock, normalized_adjacency
from giof.methods._interface import Setup
from giof.network.geometry import Geometry
from giof.operators import sparse
from giof.operators.pattern import Pattern


class APPNP(nn.Module):
    """The iteration `h <- (1 - teleport) A h + teleport x`, written out as a polynomial in `A`."""

    entries: Tensor

    def __init__(self, geometry: Geometry, steps: int = 10, teleport: float = 0.1) -> None:
        super().__init__()
        self.pattern = Pattern(geometry.edge_index, geometry.size)
        self.register_buffer("entries", normalized_adjacency(geometry), persistent=False)
        self.coefficients = [teleport * (1 - teleport) ** k for k in range(steps)] + [(1 - teleport) ** steps]

    def forward(self, x: Tensor) -> Tensor:
        return sparse.polynomial(self.pattern, self.entries, self.coefficients, x)


def build(setup: Setup, steps: int = 10, teleport: float = 0.1) -> nn.Module:
    """Build the backbone with APPNP's blocks."""
    return Backbone(setup, lambda: ConvolutionBlock(setup.geometry, APPNP(setup.geometry, steps, teleport)))
