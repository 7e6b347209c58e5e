"""Anchored GIOF: propagation on a state for each sensor and step, which predicts the error of the lookup.

States are `(features, B, n, T)`. A layer is then one matrix product, and so is a mix along time.
"""

import numpy as np
import torch
from torch import Tensor, nn

from giof.methods._evidence import CHANGES, FEATURES, Evidence
from giof.methods._interface import Setup, Windows
from giof.operators import sparse
from giof.operators.bottleneck import selector
from giof.operators.family import OperatorFamily, combine

HARMONICS = 4
#: Each head carries this many features: a weight, and the others times that weight.
HEAD = 4
TIME, GLOBAL = 8, 4


class Dense(nn.Linear):
    """A linear layer on the first dimension."""

    def forward(self, x: Tensor) -> Tensor:
        return (self.weight @ x.flatten(1)).view(-1, *x.shape[1:])


class Block(nn.Module):
    def __init__(self, family, steps, width, heads, max_scale, free, emb) -> None:
        super().__init__()
        self.family, self.heads, self.max_scale = family, heads, max_scale
        self.sizes = [heads * HEAD, TIME, GLOBAL]
        self.down = Dense(width, sum(self.sizes), bias=False)
        self.selector = selector(width, max(heads, 1) * (family.num_channels + 1))
        with torch.no_grad():
            self.selector[-1].bias.normal_()
        self.free = nn.Parameter(torch.zeros(heads, family.num_edges)) if free else None
        self.time = nn.Parameter(torch.exp(-(torch.arange(steps) - torch.arange(steps)[:, None]).abs() / 2) / 4)
        self.own = Dense(width, width, bias=False)
        self.mixed = Dense(heads * HEAD + TIME, width, bias=False)
        self.network = Dense(GLOBAL, width, bias=False)
        self.sensor = nn.Linear(emb, width)
        self.up = Dense(width, width, bias=False)

    def forward(self, h: Tensor, trust: Tensor, embedding: Tensor) -> Tensor:
        moved, timed, pooled = self.down(h).split(self.sizes)
        parts = [timed @ self.time]
        if self.heads:
            parts.append(self._propagate(moved, trust, h[..., ::6].mean(dim=(2, 3)).T))
        pooled = (pooled * trust).sum(dim=2, keepdim=True) / trust.sum(dim=1, keepdim=True).clamp(min=1)
        hidden = self.network(pooled) + self.sensor(embedding).T[:, None, :, None]
        hidden = (
            hidden.flatten(1)
            .addmm(self.own.weight, h.flatten(1))
            .addmm_(self.mixed.weight, torch.cat(parts).flatten(1))
        )
        return h.flatten(1).addmm(self.up.weight, hidden.relu_()).view_as(h)

    def _propagate(self, moved: Tensor, trust: Tensor, context: Tensor) -> Tensor:
        _, samples, n, steps = moved.shape
        gate, values = moved.view(self.heads, HEAD, samples, n, steps).split([1, HEAD - 1], dim=1)
        gate = gate.sigmoid() * (trust + 0.05)
        x = torch.cat([gate, values * gate], dim=1).permute(2, 0, 3, 1, 4).reshape(samples * self.heads, n, -1)
        logits = self.selector(context).view(samples * self.heads, -1)
        weights, scale = logits[:, :-1].softmax(dim=1), self.max_scale * logits[:, -1].sigmoid()
        if self.free is None:
            y = self.family.propagate(x, weights, scale)
        else:
            rates = (
                combine(weights * scale[:, None], self.family.rates).view(samples, self.heads, -1)
                * 2
                * (3 * self.free).sigmoid()
            )
            y = sparse.exponential(self.family.pattern, self.family.pattern.generator(rates.flatten(0, 1)), x)
        y = (y - x * self.minus).view(samples, self.heads, n, HEAD, steps).permute(1, 3, 0, 2, 4).contiguous()
        total, sums = y.split([1, HEAD - 1], dim=1)
        return torch.cat([total, sums / (total + 0.01)], dim=1).flatten(0, 1)

    minus = 0


class Anchored(nn.Module):
    batch_rows = 800

    def __init__(self, setup: Setup, width=32, heads=2, blocks=2, max_scale=2.0, free=False, emb=8, drop=0.0) -> None:
        super().__init__()
        self.evidence = Evidence(setup)
        self.drop = drop
        family = _family(setup, self.evidence)
        self.embedding = nn.Parameter(0.1 * torch.randn(setup.geometry.size, emb))
        self.from_features = Dense(FEATURES, width, bias=False)
        self.from_clock = Dense(2 * HARMONICS + 1, width, bias=False)
        self.from_sensor = nn.Linear(emb, width)
        self.blocks = nn.ModuleList(
            Block(family, setup.steps, width, heads, max_scale, free, emb) for _ in range(blocks)
        )
        self.head = Dense(width, CHANGES + 1, bias=False)
        nn.init.zeros_(self.head.weight)

    def forward(self, windows: Windows) -> Tensor:
        anchor, features, trust = self.evidence(windows)
        phases = (
            windows.time_of_day * (2 * torch.pi * torch.arange(1, HARMONICS + 1, device=anchor.device))[:, None, None]
        )
        clock = torch.cat([phases.sin(), phases.cos(), windows.weekend[None]])[:, :, None]
        embedding = nn.functional.dropout1d(self.embedding, self.drop, self.training)
        h = self.from_clock(clock) * 0.3 + self.from_sensor(embedding).T[:, None, :, None]
        squeezed = features.abs().add_(0.05).rsqrt_().mul_(features)
        h = h.flatten(1).addmm(self.from_features.weight, squeezed.flatten(1)).relu_().view_as(h)
        for block in self.blocks:
            h = block(h, trust, embedding)
        shift, gains = self.head(h).split([1, CHANGES])
        return anchor + self.evidence.spread * 0.2 * (shift[0] * 0.5 + (gains * features[:CHANGES]).sum(dim=0))


def _family(setup: Setup, evidence: Evidence) -> OperatorFamily:
    """The geometry's channels, and two more: the best-correlated peers, and the next best."""
    geometry, peers = setup.geometry, evidence.peers
    members, strength = (
        peers.members[-1, :, 1:9].numpy(),
        peers.correlations[-1, :, 0, 1:9].clamp(min=0).square().numpy(),
    )
    target, rank = np.indices(members.shape).reshape(2, -1)
    channels = np.zeros((len(geometry.edges) + len(target), geometry.channels.shape[1] + 2))
    channels[: len(geometry.edges), :-2] = geometry.channels
    channels[len(geometry.edges) + np.arange(len(target)), -2 + (rank >= 3)] = strength.ravel()
    edges = np.concatenate([geometry.edge_index, [members.ravel(), target]], axis=1)
    return OperatorFamily(edges, channels, geometry.size)


def build(setup: Setup, **settings) -> nn.Module:
    return Anchored(setup, **settings)
