"""One training update: the masked L1 loss, and SOAP (Vyas et al., 2024, arXiv:2409.11321).

SOAP is AdamW in the eigenbasis of each matrix's gradient covariances. On these small networks it needs about half
of AdamW's updates for the same error. torch has no SOAP, and its `Optimizer` class would import the compiler,
a second and a half in every job. docs/method.md says where ours differs from the published one.
"""

import torch
from torch import Tensor, nn

from giof.experiment.windows import Batch

MOMENTUM = 0.7
#: The decay of the squared gradients and of the covariances.
MEMORY = 0.95
#: A longer side of a matrix, such as the sensors of an embedding, is not rotated.
MAX_SIDE = 64
#: Updates between two steps of the orthogonal iteration that follows the eigenvectors.
REFRESH = 10
#: In learning rates. After the basis turns, momentum can meet a direction with no record of squared gradients.
MAX_STEP = 2.0
EPSILON = 1e-8
_ROWS = 0


class Optimizer:
    """Trains a model, one batch at a time. `unit` is the size of the readings, by which the loss is divided."""

    def __init__(self, model: nn.Module, weight_decay: float, unit: float) -> None:
        self._model = model
        self._weight_decay = weight_decay
        self._unit = unit
        self._updates = 0
        self._parameters: list[Tensor] = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self._bases = [_Basis(parameter) for parameter in self._parameters]
        self._sizes = [parameter.numel() for parameter in self._parameters]
        # Adam's moments of all parameters lie end to end, so that one operation serves them all.
        self._momentum = self._parameters[0].new_zeros(sum(self._sizes))
        self._squares = torch.zeros_like(self._momentum)
        self._momenta = self._by_parameter(self._momentum)

    @property
    def nbytes(self) -> int:
        """The size of its state."""
        return self._momentum.nbytes + self._squares.nbytes + sum(basis.nbytes for basis in self._bases)

    def update(self, batch: Batch, learning_rate: float) -> Tensor:
        """Make one update, and return the batch's MAE. A batch with nothing to score has a gradient of zero."""
        errors = batch.errors(self._model(batch.windows))
        loss = errors.abs().sum() / batch.scored.count_nonzero().clamp(min=1)
        gradients = torch.autograd.grad(loss / self._unit, self._parameters, materialize_grads=True)
        self._step(gradients, learning_rate)
        return loss.detach()

    @torch.no_grad()
    def _step(self, gradients: tuple[Tensor, ...], rate: float) -> None:
        self._updates += 1
        refresh = self._updates < REFRESH or self._updates % REFRESH == 0
        rotated_gradients = []
        rotated_momenta = []
        for basis, gradient, momentum in zip(self._bases, gradients, self._momenta, strict=True):
            basis.observe(gradient, refresh)
            momentum.lerp_(gradient, 1 - MOMENTUM)
            rotated_gradients.append(basis.into(gradient).flatten())
            rotated_momenta.append(basis.into(momentum).flatten())

        self._squares.lerp_(torch.cat(rotated_gradients).square_(), 1 - MEMORY)
        typical_size = (self._squares / (1 - MEMORY**self._updates)).sqrt_().add_(EPSILON)
        steps = (torch.cat(rotated_momenta) / typical_size).div_(1 - MOMENTUM**self._updates)
        steps.clamp_(-MAX_STEP, MAX_STEP).mul_(-rate)
        decay = 1 - rate * self._weight_decay
        for parameter, basis, step in zip(self._parameters, self._bases, self._by_parameter(steps), strict=True):
            torch.add(basis.out_of(step), parameter, alpha=decay, out=parameter)

    def _by_parameter(self, flat: Tensor) -> list[Tensor]:
        parts = flat.split(self._sizes)
        return [part.view_as(parameter) for part, parameter in zip(parts, self._parameters, strict=True)]


class _Basis:
    """The covariance of a matrix's gradients along each short side, and its eigenvectors. Else the identity."""

    def __init__(self, parameter: Tensor) -> None:
        shape = parameter.shape if parameter.dim() == 2 else ()
        sides = {side: size for side, size in enumerate(shape) if size <= MAX_SIDE}
        self._covariances = {side: parameter.new_zeros(size, size) for side, size in sides.items()}
        self._vectors = {side: parameter.new_ones(size).diag() for side, size in sides.items()}
        self.nbytes = 2 * sum(covariance.nbytes for covariance in self._covariances.values())

    def observe(self, gradient: Tensor, refresh: bool) -> None:
        """Add a gradient to the covariances and, on a refresh, turn the vectors toward their eigenvectors."""
        for side, covariance in self._covariances.items():
            along_side = gradient if side == _ROWS else gradient.T
            covariance.addmm_(along_side, along_side.T, beta=MEMORY)
            if refresh:
                # Without the ridge, an unused direction decays through the denormal numbers, which are slow.
                covariance.diagonal().add_(EPSILON**2)
                self._vectors[side] = torch.linalg.qr(covariance @ self._vectors[side]).Q

    def into(self, matrix: Tensor) -> Tensor:
        for side, vectors in self._vectors.items():
            matrix = vectors.T.mm(matrix) if side == _ROWS else matrix.mm(vectors)
        return matrix

    def out_of(self, matrix: Tensor) -> Tensor:
        for side, vectors in self._vectors.items():
            matrix = vectors.mm(matrix) if side == _ROWS else matrix.mm(vectors.T)
        return matrix
