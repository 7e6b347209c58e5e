"""Where the entries of a sparse matrix lie: the edges of one graph, or of a batch of graphs."""

from collections.abc import Callable
from typing import Any

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from giof.operators.layout import build_layout, layout_size
from giof.operators.native import as_array
from giof.operators.registry import register


class Constant:
    """A tensor that follows the features to any device and precision, and is converted once for each.

    Unlike a buffer, it loses no digits to `.float().double()`, and is no part of a `state_dict`.
    """

    def __init__(self, tensor: Tensor) -> None:
        self.original = tensor
        self._copies: dict[tuple[torch.device, torch.dtype], Tensor] = {}

    def like(self, other: Tensor) -> Tensor:
        """Give the values on the device of `other`, and in its precision unless they are indices."""
        dtype = other.dtype if self.original.is_floating_point() else self.original.dtype
        if torch.compiler.is_compiling():
            return self.original.to(other.device, dtype)
        key = (other.device, dtype)
        copy = self._copies.get(key)
        if copy is None:
            with torch.inference_mode(False):  # Or the copy could never be used in training.
                copy = self.original.to(other.device, dtype, copy=self.original.is_inference())
            # Not the stand-in that a tracer or `torch.func` makes.
            if type(copy) is Tensor and not torch._C._are_functorch_transforms_active():
                self._copies[key] = copy
        return copy

    def __reduce__(self) -> tuple[Callable[..., "Constant"], tuple[Tensor]]:
        return Constant, (self.original,)


class Pattern:
    """The edges of `size x size` matrices. An edge `source -> target` is the entry `[target, source]`.

    Args:
        edge_index: `(2, E)`. A tensor is used as it is, so it must not change afterwards.
        batch: the graph of each node, if there are several `graphs`. Each then gets a series of its own.
    """

    def __init__(self, edge_index: Tensor | ArrayLike, size: int, batch: Tensor | None = None, graphs: int = 1) -> None:
        if not isinstance(edge_index, Tensor):
            edge_index = torch.tensor(edge_index, dtype=torch.int64, device="cpu")
        if batch is None:
            batch = edge_index.new_zeros(size)
        self.size = size
        self.num_edges = edge_index.shape[1]
        self.edge_index = Constant(edge_index)
        self.layout = Constant(torch.ops.giof.layout(edge_index, batch, graphs))

    def entry_ends(self, like: Tensor) -> tuple[Tensor, Tensor]:
        """Give the column and the row of each entry: those of the edges, and then of the diagonal."""
        diagonal = torch.arange(self.size, device=like.device).expand(2, -1)
        columns, rows = torch.cat([self.edge_index.like(like), diagonal], dim=1)
        return columns, rows

    def row_sums(self, edge_values: Tensor) -> Tensor:
        """Add up `(..., E)` values over the edges into each node, `(..., size)`."""
        targets = self.edge_index.like(edge_values)[1]
        zeros = edge_values.new_zeros(*edge_values.shape[:-1], self.size)
        return zeros.scatter_add(-1, targets.expand_as(edge_values), edge_values)


def _layout(edge_index: Tensor, batch: Tensor, graphs: int) -> Tensor:
    return torch.from_numpy(build_layout(as_array(edge_index), as_array(batch), graphs)).to(edge_index.device)


def _layout_shape(edge_index: Tensor, batch: Tensor, graphs: Any) -> Tensor:
    return edge_index.new_empty(layout_size(batch.shape[0], edge_index.shape[1], graphs), dtype=torch.int32)


register("layout(Tensor edge_index, Tensor batch, SymInt graphs) -> Tensor", compute=_layout, shapes=_layout_shape)
