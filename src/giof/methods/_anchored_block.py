"""A block of the anchored model: propagation at each step, a mix along time, and a mean over the network.

A state is `(features, B, n, T)`. With the features first, a layer is one matrix product, and so is a mix along time.
"""

import torch
from torch import Tensor, nn

from giof.operators import sparse
from giof.operators.bottleneck import selector
from giof.operators.family import OperatorFamily

#: The features of a cell's state, and of a sensor's learned embedding.
WIDTH = 32
EMBEDDING = 8
#: The features that each head propagates, that are mixed along time, and that are averaged over the network.
HEAD_FEATURES = 4
TIME_FEATURES = 8
NETWORK_FEATURES = 4

#: What a silent sensor sends, as a share of what one that reports does.
SILENT_SHARE = 0.05
#: A weighted mean fades to 0 where the weights that reach a cell add up to less than about this.
MIN_TOTAL_WEIGHT = 0.01
#: An edge's learned factor starts at 1, and stays between 0 and this.
MAX_EDGE_FACTOR = 2
#: The logits of those factors are scaled up, so that they move faster in training.
EDGE_LOGIT_GAIN = 3

#: The mix along time starts as a smoothing, whose weights fall by a factor of e over this many steps.
INITIAL_SMOOTHING_STEPS = 2


class Dense(nn.Linear):
    """A linear layer with no bias, which acts on the first dimension instead of the last."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        """Maps the features of each cell: `(inputs, ...)` makes `(outputs, ...)`."""
        outputs = self.weight @ x.flatten(1)
        return outputs.view(-1, *x.shape[1:])

    def added_to(self, total: Tensor, x: Tensor) -> Tensor:
        """Returns `total + self(x)`, in one pass. `total` and the result are flat: `(outputs, cells)`."""
        return total.addmm(self.weight, x.flatten(1))


class WeightedPropagation(nn.Module):
    """Takes weighted means along `exp(tau L)`, where each head picks its own `L` and `tau` for each window.

    A head's first feature sets the weight of each cell, and the others are its values. Dividing the propagated values
    by the propagated weights damps silent sensors, step by step. The propagated weights are an output too, since they
    say how much was heard. Each head also scales each edge by a learned factor.
    """

    def __init__(self, family: OperatorFamily, heads: int, max_scale: float) -> None:
        super().__init__()
        self.family = family
        self.heads = heads
        self.max_scale = max_scale
        logit_count = heads * (family.num_channels + 1)  # For each head: its mix of the channels, then its scale.
        self.selector = selector(WIDTH, logit_count)
        nn.init.normal_(self.selector[-1].get_parameter("bias"))  # So that the heads start apart.
        self.edges = nn.Parameter(torch.zeros(heads, family.num_edges))

    def forward(self, x: Tensor, trust: Tensor, context: Tensor) -> Tensor:
        """Propagates `x` over the network at each step, and returns a tensor of the same shape.

        Args:
            x: `(heads * HEAD_FEATURES, B, n, T)`.
            trust: `(B, n, T)`, from 0 far from any reading to 1 at one.
            context: `(B, WIDTH)`, from which the heads pick their generators.
        """
        by_head = x.unflatten(0, (self.heads, HEAD_FEATURES))
        weight_logits, values = by_head.split([1, HEAD_FEATURES - 1], dim=1)
        weights = weight_logits.sigmoid() * (trust + SILENT_SHARE)
        sent = torch.cat([weights, values * weights], dim=1)
        received = self._propagate(sent, context)
        total_weights, weighted_sums = received.split([1, HEAD_FEATURES - 1], dim=1)
        means = weighted_sums / (total_weights + MIN_TOTAL_WEIGHT)
        return torch.cat([total_weights, means], dim=1).flatten(0, 1)

    def _propagate(self, sent: Tensor, context: Tensor) -> Tensor:
        """Applies each head's `exp(tau L)` to its part of `sent`, which is `(heads, features, B, n, T)`."""
        heads, features, batch_size, sensors, steps = sent.shape
        # For the operator, each window and head is one sample, and each feature and step is one column.
        columns = sent.permute(2, 0, 3, 1, 4).reshape(-1, sensors, features * steps)
        propagated = sparse.exponential(self.family.pattern, self._rates(context), columns)
        propagated = propagated.view(batch_size, heads, sensors, features, steps)
        return propagated.permute(1, 3, 0, 2, 4).contiguous()

    def _rates(self, context: Tensor) -> Tensor:
        """Picks `tau L` for each window and head, as the `(B * heads, E)` rates of the family's edges."""
        logits = self.selector(context).view(len(context), self.heads, -1)
        mix = logits[..., :-1].softmax(dim=-1)
        channel_weights = mix * self.max_scale * logits[..., -1:].sigmoid()
        rates = self.family.mix(channel_weights)
        rates = rates * MAX_EDGE_FACTOR * (EDGE_LOGIT_GAIN * self.edges).sigmoid()
        return rates.flatten(0, 1)


class AnchoredBlock(nn.Module):
    """A residual block that lets each cell's state take from other sensors, other steps and the whole network.

    With no `heads`, it has no propagation.
    """

    def __init__(self, family: OperatorFamily, steps: int, heads: int, max_scale: float) -> None:
        super().__init__()
        propagated_features = heads * HEAD_FEATURES
        self.branch_sizes = [propagated_features, TIME_FEATURES, NETWORK_FEATURES]
        self.down = Dense(WIDTH, sum(self.branch_sizes))
        self.up = Dense(WIDTH, WIDTH)
        self.propagate = WeightedPropagation(family, heads, max_scale) if heads > 0 else None
        self.along_time = nn.Parameter(_initial_smoothing(steps))
        # The hidden layer is one linear layer in four parts, so that nothing is repeated for each sensor or step.
        self.from_state = Dense(WIDTH, WIDTH)
        self.from_mixed = Dense(TIME_FEATURES + propagated_features, WIDTH)
        self.from_network = Dense(NETWORK_FEATURES, WIDTH)
        self.from_sensor = nn.Linear(EMBEDDING, WIDTH)

    def forward(self, state: Tensor, trust: Tensor, embedding: Tensor) -> Tensor:
        """Returns the next state. `trust` is `(B, n, T)`, and the sensors' `embedding` is `(n, EMBEDDING)`."""
        for_propagation, for_time, for_network = self.down(state).split(self.branch_sizes)
        mixed = for_time @ self.along_time
        if self.propagate is not None:
            mean_state = state.flatten(2).mean(dim=2).T
            propagated = self.propagate(for_propagation, trust, context=mean_state)
            mixed = torch.cat([mixed, propagated])
        network_sum = (for_network * trust).sum(dim=2, keepdim=True)
        network_mean = network_sum / trust.sum(dim=1, keepdim=True).clamp(min=1)

        by_step = self.from_network(network_mean)
        by_sensor = self.from_sensor(embedding).T[:, None, :, None]
        hidden = (by_step + by_sensor).flatten(1)
        hidden = self.from_state.added_to(hidden, state)
        hidden = self.from_mixed.added_to(hidden, mixed)
        hidden = hidden.relu_()
        return self.up.added_to(state.flatten(1), hidden).view_as(state)


def _initial_smoothing(steps: int) -> Tensor:
    """Returns a `(T, T)` smoothing along time, whose weights sum to about 1 away from the window's edges."""
    time = torch.arange(steps)
    steps_apart = (time - time[:, None]).abs()
    return torch.exp(-steps_apart / INITIAL_SMOOTHING_STEPS) / (2 * INITIAL_SMOOTHING_STEPS)
