"""Times each baseline's short form beside PyG's own layer: one convolution on 16 samples, forward and backward."""

import runpy
from functools import partial
from pathlib import Path

import pandas as pd
import torch
from common import milliseconds, pems_bay

from giof.data.dataset import Dataset
from giof.experiment.task import Task


def both_ways(layer: torch.nn.Module, x: torch.Tensor) -> None:
    y = layer(x)
    torch.autograd.grad(y, [x, *layer.parameters()], y)


def main() -> None:
    geometry = pems_bay(__doc__)
    stock = runpy.run_path(str(Path(__file__).parents[1] / "tests/stock_pyg.py"))["stock"]
    readings = pd.DataFrame(1.0, pd.date_range("2020-01-01", periods=72, freq="h"), geometry.sensors.index)
    task, x = Task(Dataset("graph", readings, geometry), 1.0, 24), torch.randn(16, geometry.size, 16).requires_grad_()
    print("| Layer | Ours | PyG | Ratio |\n|---|---:|---:|---:|")
    for method in ("gcn", "gatv2", "appnp", "monet", "ecc"):
        ours = task.model(method, {"width": 1.0} if method == "monet" else {}, seed=0).blocks[0].convolution
        layers = {"ours": ours, "pyg": stock(method, ours, geometry)}
        ms = milliseconds({name: partial(both_ways, layer, x) for name, layer in layers.items()})
        print(f"| `{method}` | {ms['ours']:.1f} ms | {ms['pyg']:.1f} ms | {ms['pyg'] / ms['ours']:.1f}x |")


if __name__ == "__main__":
    main()
