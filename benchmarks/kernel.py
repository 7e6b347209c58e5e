"""`propagate` on two threads, its forward pass beside SciPy, and the memory of its backward pass."""

import os
from functools import partial

import numpy as np
import torch
from common import milliseconds, pems_bay, row, table
from propagate import arguments, both_ways
from scipy.sparse import csr_array
from scipy.sparse.linalg import expm_multiply

from giof import OperatorFamily
from giof.experiment.cost import peak_bytes


def threads(family: OperatorFamily) -> None:
    def on(count: int, given: list[torch.Tensor]) -> None:
        torch.set_num_threads(count)
        both_ways(family.propagate, given)

    table("Samples", "One thread (ms)", "Two (ms)", "Gain")
    for samples in (16, 64, 256):
        ms = milliseconds({str(count): partial(on, count, arguments(family, samples)) for count in (2, 1)}, rounds=7)
        row(samples, f"{ms['1']:.1f}", f"{ms['2']:.1f}", f"{ms['1'] / ms['2']:.2f}x")


def scipy(family: OperatorFamily) -> None:
    """SciPy's matrices are made before its clock starts."""
    table("Precision", "Kernel (ms)", "`expm_multiply` (ms)", "Lead")
    for dtype in (torch.float32, torch.float64):
        x, weights, scale = given = [tensor.to(dtype) for tensor in arguments(family)]
        generators = torch.tensordot(weights * scale[:, None], family.dense_bases().to(dtype), dims=1)
        pairs = list(zip(map(csr_array, generators.numpy()), x.numpy(), strict=True))
        calls = {"ours": partial(family.propagate, *given), "scipy": lambda p=pairs: [expm_multiply(*a) for a in p]}
        np.testing.assert_allclose(calls["ours"](), calls["scipy"](), atol=1e-4)
        ms = milliseconds(calls)
        name = str(dtype).removeprefix("torch.")
        row(name, f"{ms['ours']:.1f}", f"{ms['scipy']:.1f}", f"{ms['scipy'] / ms['ours']:.1f}x")


def memory(family: OperatorFamily) -> None:
    os.environ.setdefault("KINETO_LOG_LEVEL", "6")
    table("Scale", "Peak memory (MiB)")
    for scale in (0.5, 2, 10, 100, 1000):
        row(scale, f"{peak_bytes(partial(both_ways, family.propagate, arguments(family, scale=scale))) / 2**20:.1f}")


def main() -> None:
    geometry = pems_bay(__doc__)
    family = OperatorFamily(geometry.edge_index, geometry.channels)
    threads(family)
    scipy(family)
    memory(family)


if __name__ == "__main__":
    main()
