"""A block of the anchored model: propagation at each step, a mix along time, and a mean over the network.

States are `(features, B, n, T)`. A layer is then one matrix product, and so is a mix along time.
"""

import torch
from torch import Tensor, nn

from giof.operators import sparse
from giof.operators.bottleneck import selector
from giof.operators.family import OperatorFamily, combine

WIDTH, EMBEDDING = 32, 8
#: The features that each head propagates, that are mixed along time, and that are averaged over the network.
HEAD, TIME, NETWORK = 4, 8, 4
#: What a silent sensor sends, as a share of what one that reports does.
SILENT = 0.05


class Dense(nn.Linear):
    """A linear layer on the first dimension, with no bias."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return (self.weight @ x.flatten(1)).view(-1, *x.shape[1:])

    def onto(self, total: Tensor, x: Tensor) -> Tensor:
        """`total + self(x)`, in one pass. `total` and the result are `(outputs, cells)`."""
        return total.addmm(self.weight, x.flatten(1))


class Propagation(nn.Module):
    """Weighted means along `exp(tau L)`, where each head picks its own `L` and `tau` for each window.

    A head's first feature is the weight of each cell. Dividing by its propagated sum damps silent sensors, step by
    step, and the sum itself says how much was heard. Each head also scales each edge, by a learned factor under 2.
    """

    def __init__(self, family: OperatorFamily, heads: int, max_scale: float) -> None:
        super().__init__()
        self.family, self.heads, self.max_scale = family, heads, max_scale
        self.selector = selector(WIDTH, heads * (family.num_channels + 1))
        nn.init.normal_(self.selector[-1].get_parameter("bias"))  # So that the heads start apart.
        self.edges = nn.Parameter(torch.zeros(heads, family.num_edges))

    def forward(self, x: Tensor, trust: Tensor, context: Tensor) -> Tensor:
        _, samples, n, steps = x.shape
        weight, values = x.unflatten(0, (self.heads, HEAD)).split([1, HEAD - 1], dim=1)
        weight = weight.sigmoid() * (trust + SILENT)
        sent = torch.cat([weight, values * weight], dim=1).permute(2, 0, 3, 1, 4).reshape(-1, n, HEAD * steps)
        ceiling = 2 * self.max_scale * self.family.max_exit_rate
        heard = sparse.exponential(self.family.pattern, self._generators(context), sent, ceiling)
        heard = heard.view(samples, self.heads, n, HEAD, steps).permute(1, 3, 0, 2, 4).contiguous()
        total, sums = heard.split([1, HEAD - 1], dim=1)
        return torch.cat([total, sums / (total + 0.01)], dim=1).flatten(0, 1)

    def _generators(self, context: Tensor) -> Tensor:
        logits = self.selector(context).view(len(context), self.heads, -1)
        mix = logits[..., :-1].softmax(dim=-1) * self.max_scale * logits[..., -1:].sigmoid()
        rates = combine(mix, self.family.rates) * 2 * (3 * self.edges).sigmoid()
        return self.family.pattern.generator(rates.flatten(0, 1))


class Block(nn.Module):
    """With no `heads`, it has no propagation."""

    def __init__(self, family: OperatorFamily, steps: int, heads: int, max_scale: float) -> None:
        super().__init__()
        self.sizes = [heads * HEAD, TIME, NETWORK]
        self.down, self.up = Dense(WIDTH, sum(self.sizes)), Dense(WIDTH, WIDTH)
        self.propagate = Propagation(family, heads, max_scale) if heads else None
        self.along_time = nn.Parameter(torch.exp(-(torch.arange(steps) - torch.arange(steps)[:, None]).abs() / 2) / 4)
        self.from_state, self.from_mixed = Dense(WIDTH, WIDTH), Dense(heads * HEAD + TIME, WIDTH)
        self.from_network, self.from_sensor = Dense(NETWORK, WIDTH), nn.Linear(EMBEDDING, WIDTH)

    def forward(self, h: Tensor, trust: Tensor, embedding: Tensor) -> Tensor:
        moved, timed, pooled = self.down(h).split(self.sizes)
        mixed = timed @ self.along_time
        if self.propagate:
            mixed = torch.cat([mixed, self.propagate(moved, trust, context=h.flatten(2).mean(dim=2).T)])
        pooled = (pooled * trust).sum(dim=2, keepdim=True) / trust.sum(dim=1, keepdim=True).clamp(min=1)
        hidden = (self.from_network(pooled) + self.from_sensor(embedding).T[:, None, :, None]).flatten(1)
        hidden = self.from_mixed.onto(self.from_state.onto(hidden, h), mixed).relu_()
        return self.up.onto(h.flatten(1), hidden).view_as(h)
