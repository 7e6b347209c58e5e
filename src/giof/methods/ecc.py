"""ECC (Simonovsky and Komodakis, 2017): PyG's `NNConv(16, 16)`, with an 11-32-256 edge network."""

from torch import Tensor, nn

from giof.methods._backbone import BOTTLENECK, Backbone
from giof.methods._convolution import ConvolutionBlock, EdgeConvolution
from giof.methods._interface import Setup
from giof.network.geometry import Geometry

HIDDEN = 32


class ECC(EdgeConvolution):
    """Each edge's matrix comes from a small network of its features."""

    def __init__(self, geometry: Geometry, mean: bool = False) -> None:
        super().__init__(geometry, mean)
        inputs = self.features.shape[1]
        self.network = nn.Sequential(nn.Linear(inputs, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, BOTTLENECK**2))

    def matrices(self) -> Tensor:
        return self.network(self.features)


def build(setup: Setup, mean: bool = False) -> nn.Module:
    """Build the backbone with ECC's blocks. `mean` averages over the neighbours, where PyG adds them up."""
    return Backbone(setup, lambda: ConvolutionBlock(setup.geometry, ECC(setup.geometry, mean)))
