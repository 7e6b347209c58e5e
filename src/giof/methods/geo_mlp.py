"""Ablation: GIOF with edge rates from a small network of edge features and context, in place of the bases."""

import torch
from torch import Tensor, nn

from giof.methods._backbone import BOTTLENECK, CONTEXT, WIDTH, Backbone
from giof.methods._interface import Setup
from giof.methods._pair_scores import pair_scores
from giof.network.geometry import Geometry
from giof.operators import sparse
from giof.operators.bottleneck import SELECTOR_WIDTH, Bottleneck
from giof.operators.pattern import Pattern


class GeoMLPLayer(Bottleneck):
    """The rates are scaled to a mean exit rate of 1, as the bases are."""

    features: Tensor

    def __init__(self, geometry: Geometry, max_scale: float) -> None:
        super().__init__(geometry.size, WIDTH, BOTTLENECK, CONTEXT)
        self.pattern, self.max_scale = Pattern(geometry.edge_index, geometry.size), max_scale
        self.register_buffer("features", torch.tensor(geometry.features, dtype=torch.float32), persistent=False)
        self.from_edge = nn.Linear(self.features.shape[1], SELECTOR_WIDTH, bias=False)
        self.from_context = nn.Linear(CONTEXT, SELECTOR_WIDTH)
        self.rate, self.scale = nn.Linear(SELECTOR_WIDTH, 1), nn.Linear(SELECTOR_WIDTH, 1)

    def operate(self, h: Tensor, context: Tensor) -> Tensor:
        shared, edges = self.from_context(context), torch.arange(len(self.features), device=h.device)
        parts = self.from_edge(self.features)[None], shared[:, None]
        scores = pair_scores(*parts, (edges, torch.zeros_like(edges)), self.rate.weight[0], slope=0.0) + self.rate.bias
        rates = nn.functional.normalize(nn.functional.softplus(scores), p=1, dim=1, eps=1e-30) * self.num_nodes
        scale = self.max_scale * self.scale(nn.functional.gelu(shared)).sigmoid()
        return sparse.exponential(self.pattern, self.pattern.generator(scale * rates), h)


def build(setup: Setup, max_scale: float = 4.0) -> nn.Module:
    return Backbone(setup, lambda: GeoMLPLayer(setup.geometry, max_scale))
