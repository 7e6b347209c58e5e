"""Times `propagate` on a GPU, forward and backward: the Triton kernel beside plain torch."""

from functools import partial
from unittest import mock

import torch
from common import milliseconds, pems_bay, row, scattered, table
from propagate import arguments, both_ways
from torch import Tensor

from giof import OperatorFamily
from giof.operators import gpu, portable, sparse


def with_backend(backend: object, family: OperatorFamily, given: list[Tensor]) -> tuple[Tensor, ...]:
    with mock.patch.object(sparse, "_gpu_backend", lambda _: backend):
        results = both_ways(family.propagate, given)
    torch.cuda.synchronize()
    return results


def main() -> None:
    graphs = {"PEMS-BAY": pems_bay(__doc__)} | {f"{nodes:,} nodes": scattered(nodes) for nodes in (90, 10_000, 100_000)}
    print(torch.cuda.get_device_name())
    table("Graph", "Samples", "Triton (ms)", "Plain torch (ms)", "Lead")
    for name, geometry in graphs.items():
        family = OperatorFamily(geometry.edge_index, geometry.channels)
        for samples in (16, 256) if name == "PEMS-BAY" else (16,):
            given = [tensor.cuda() for tensor in arguments(family, samples)]
            triton = partial(with_backend, gpu, family, given)
            plain = partial(with_backend, portable, family, given)
            for ours, theirs in zip(triton(), plain(), strict=True):
                torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-3 * theirs.abs().max().item())
            ms = milliseconds({"triton": triton, "plain": plain}, rounds=5)
            row(name, samples, f"{ms['triton']:.2f}", f"{ms['plain']:.2f}", f"{ms['plain'] / ms['triton']:.1f}x")


if __name__ == "__main__":
    main()
