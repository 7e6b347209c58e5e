"""A linear layer for many rows of few features, which is most of the work in a small graph network.

Torch multiplies matrices with MKL, which leaves half the width of AMD's vector units unused. It computes a 1x1
convolution, which is the same product, with oneDNN, which uses all of it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

#: On one thread, torch gives a 1x1 convolution to oneDNN from this many samples on.
MIN_SAMPLES = 16
#: Fewer rows do not repay a convolution's longer start.
_MIN_ROWS = 2048
_HAS_WIDE_VECTORS = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


class RowLinear(nn.Linear):
    """`nn.Linear`, and quicker on the CPU for features of shape `(B, n, C)`."""

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Compute what `torch.nn.functional.linear` does."""
    if torch.compiler.is_compiling() or not _is_quicker_as_convolution(x):
        return functional.linear(x, weight, bias)
    image = x.unsqueeze(2).permute(0, 3, 1, 2)  # One pixel wide, with the channels last in memory.
    return functional.conv2d(image, weight[:, :, None, None], bias).permute(0, 2, 3, 1).squeeze(2)


def _is_quicker_as_convolution(x: Tensor) -> bool:
    if not (x.is_cpu and x.dtype == torch.float32 and x.dim() == 3):
        return False
    samples, nodes, _ = x.shape
    return samples >= MIN_SAMPLES and samples * nodes >= _MIN_ROWS and _HAS_WIDE_VECTORS
