"""One training update: the masked L1 loss, and SOAP (Vyas et al., 2024, arXiv:2409.11321).

SOAP is AdamW in the eigenbasis of each matrix's gradient covariances. On these small networks it needs about half
of AdamW's updates for the same error. torch has no SOAP, and its `Optimizer` class would import the compiler,
a second and a half in every job.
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


class Optimizer:
    """`unit` is the size of the readings, by which the loss is divided."""

    def __init__(self, model: nn.Module, weight_decay: float, unit: float) -> None:
        self._model, self._weight_decay, self._unit, self._updates = model, weight_decay, unit, 0
        self._parameters: list[Tensor] = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self._bases = [_Basis(parameter) for parameter in self._parameters]
        self._sizes = [parameter.numel() for parameter in self._parameters]
        self._mean, self._square = self._parameters[0].new_zeros(2, sum(self._sizes))
        self._means = self._parts(self._mean)

    @property
    def nbytes(self) -> int:
        """The size of its state."""
        return self._mean.nbytes + self._square.nbytes + sum(basis.nbytes for basis in self._bases)

    def update(self, batch: Batch, learning_rate: float) -> Tensor:
        """Returns the batch's MAE. A batch with nothing to score has a loss and a gradient of zero."""
        loss = batch.errors(self._model(batch.windows)).abs().sum() / batch.scored.count_nonzero().clamp(min=1)
        self._step(torch.autograd.grad(loss / self._unit, self._parameters, materialize_grads=True), learning_rate)
        return loss.detach()

    @torch.no_grad()
    def _step(self, gradients: tuple[Tensor, ...], rate: float) -> None:
        self._updates += 1
        rotated_gradients, rotated_means = [], []
        for basis, gradient, mean in zip(self._bases, gradients, self._means, strict=True):
            basis.observe(gradient, refresh=self._updates < REFRESH or self._updates % REFRESH == 0)
            rotated_gradients.append(basis.into(gradient).flatten())
            rotated_means.append(basis.into(mean.lerp_(gradient, 1 - MOMENTUM)).flatten())
        self._square.lerp_(torch.cat(rotated_gradients).square_(), 1 - MEMORY)
        steps = torch.cat(rotated_means) / (self._square / (1 - MEMORY**self._updates)).sqrt_().add_(EPSILON)
        steps.div_(1 - MOMENTUM**self._updates).clamp_(-MAX_STEP, MAX_STEP).mul_(-rate)
        for parameter, basis, step in zip(self._parameters, self._bases, self._parts(steps), strict=True):
            torch.add(basis.out_of(step), parameter, alpha=1 - rate * self._weight_decay, out=parameter)

    def _parts(self, flat: Tensor) -> list[Tensor]:
        return [part.view_as(p) for part, p in zip(flat.split(self._sizes), self._parameters, strict=True)]


class _Basis:
    """The covariance of a matrix's gradients along each short side, and its eigenvectors. Else the identity."""

    def __init__(self, parameter: Tensor) -> None:
        sides = {side: size for side, size in enumerate(parameter.shape) if parameter.dim() == 2 and size <= MAX_SIDE}
        self._covariances = {side: parameter.new_zeros(size, size) for side, size in sides.items()}
        self._vectors = {side: parameter.new_ones(size).diag() for side, size in sides.items()}
        self.nbytes = 2 * sum(covariance.nbytes for covariance in self._covariances.values())

    def observe(self, gradient: Tensor, refresh: bool) -> None:
        for side, covariance in self._covariances.items():
            covariance.addmm_(*((gradient.T, gradient) if side else (gradient, gradient.T)), beta=MEMORY)
            if refresh:
                # Without the ridge, an unused direction decays through the denormal numbers, which are slow.
                covariance.diagonal().add_(EPSILON**2)
                self._vectors[side] = torch.linalg.qr(covariance @ self._vectors[side]).Q

    def into(self, matrix: Tensor) -> Tensor:
        for side, vectors in self._vectors.items():
            matrix = matrix.mm(vectors) if side else vectors.T.mm(matrix)
        return matrix

    def out_of(self, matrix: Tensor) -> Tensor:
        for side, vectors in self._vectors.items():
            matrix = matrix.mm(vectors.T) if side else vectors.mm(matrix)
        return matrix
