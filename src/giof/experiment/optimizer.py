"""One training update: the masked L1 loss, a clipped gradient, and AdamW."""

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from giof.experiment.windows import Batch

#: The largest norm of a gradient, for a loss in standard deviations of the readings.
MAX_GRADIENT = 1.0


class Optimizer:
    """AdamW in torch's functional form. Its class would import the compiler, a second and a half in every job."""

    def __init__(self, model: nn.Module, weight_decay: float, unit: float) -> None:
        self._model, self._weight_decay, self._unit = model, weight_decay, unit
        self._parameters: list[Tensor] = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self._means, self._squares = ([torch.zeros_like(p) for p in self._parameters] for _ in range(2))
        self._steps = [parameter.new_zeros(()) for parameter in self._parameters]

    def update(self, batch: Batch, learning_rate: float) -> Tensor:
        """Returns the batch's MAE. A batch with nothing to score has a loss and a gradient of zero."""
        loss = batch.errors(self._model(batch.windows)).abs().sum() / batch.scored.sum().clamp(min=1)
        gradients = torch.autograd.grad(loss / self._unit, self._parameters, materialize_grads=True)
        flat = torch.cat([gradient.flatten() for gradient in gradients])
        flat *= (MAX_GRADIENT / flat.norm()).clamp(max=1)
        parts = flat.split([parameter.numel() for parameter in self._parameters])
        with torch.no_grad():
            adamw(
                self._parameters,
                [part.view_as(parameter) for part, parameter in zip(parts, self._parameters, strict=True)],
                self._means,
                self._squares,
                [],
                self._steps,
                # The fused step reads memory in order, so each parameter needs the layout of its gradient.
                fused=all(parameter.is_contiguous() for parameter in self._parameters),
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=learning_rate,
                weight_decay=self._weight_decay,
                eps=1e-8,
                maximize=False,
            )
        return loss.detach()
