"""Ablation: GIOF with edge rates from a small network of edge features and context, in place of the bases."""

import torch
from torch import Tensor, nn

from giof.methods._backbone import BOTTLENECK, CONTEXT, WIDTH, Backbone
from giof.methods._family import learned_rates
from giof.methods._interface import Setup
from giof.methods._pair_scores import pair_scores
from giof.network.geometry import Geometry
from giof.operators import sparse
from giof.operators.bottleneck import SELECTOR_WIDTH, Bottleneck
from giof.operators.pattern import Pattern


class GeoMLPLayer(Bottleneck):
    """Propagation whose rates come from one hidden layer on each edge's features and the context."""

    features: Tensor

    def __init__(self, geometry: Geometry, max_scale: float) -> None:
        super().__init__(geometry.size, WIDTH, BOTTLENECK, CONTEXT)
        self.pattern = Pattern(geometry.edge_index, geometry.size)
        self.max_scale = max_scale
        self.register_buffer("features", torch.tensor(geometry.features, dtype=torch.float32), persistent=False)
        self.from_edge = nn.Linear(self.features.shape[1], SELECTOR_WIDTH, bias=False)
        self.from_context = nn.Linear(CONTEXT, SELECTOR_WIDTH)
        self.rate = nn.Linear(SELECTOR_WIDTH, 1)
        self.scale = nn.Linear(SELECTOR_WIDTH, 1)

    def operate(self, h: Tensor, context: Tensor) -> Tensor:
        by_edge = self.from_edge(self.features)
        by_sample = self.from_context(context)
        edges = torch.arange(len(by_edge), device=h.device)
        pairs = (edges, torch.zeros_like(edges))  # Every edge meets the one context of its sample.
        logits = pair_scores(by_edge[None], by_sample[:, None], pairs, self.rate.weight[0], slope=0.0) + self.rate.bias
        scale = self.max_scale * self.scale(nn.functional.gelu(by_sample)).sigmoid()
        return sparse.exponential(self.pattern, scale * learned_rates(logits, self.num_nodes), h)


def build(setup: Setup, max_scale: float = 4.0) -> nn.Module:
    """Build GIOF with rates from a network."""
    return Backbone(setup, lambda: GeoMLPLayer(setup.geometry, max_scale))
