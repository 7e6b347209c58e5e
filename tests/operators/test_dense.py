import pytest
import torch
from graphs import randn

from giof.operators import dense


@pytest.mark.parametrize("shape", [(16, 130, 24), (3, 5, 24), (40, 24), (16, 0, 24)])
@pytest.mark.parametrize("bias", [True, False])
def test_it_is_a_linear_layer(shape, bias, monkeypatch):
    monkeypatch.setattr(dense, "_HAS_WIDE_VECTORS", True)
    layer = dense.RowLinear(24, 7, bias=bias)
    x = randn(*reversed(shape), dtype=torch.float32).permute(*reversed(range(len(shape)))).requires_grad_()
    outputs = (layer(x), torch.nn.Linear.forward(layer, x))
    results = [(y, torch.autograd.grad(y.sin().sum(), [x, *layer.parameters()])) for y in outputs]
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-3)
