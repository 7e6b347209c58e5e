"""Where the entries of a sparse matrix lie, in the forms that the kernel and torch want."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

_SORT_WINDOW = 1024
#: Past this many nodes the features leave the cache, so neighbours are put close together.
_REORDER_FROM = 2048


class Layout(NamedTuple):
    """Compressed rows in pairs, which gives the processor two independent sums to work on.

    Visit `v` makes the two rows `row[v]` from the slots `start[v]:start[v + 1]`. A slot has a `column` and an
    `entry` for each of the two. The shorter row is padded with an entry past the last, in a column past the
    last. That spare node stays zero; it is also the partner of an odd row.

    Rows and columns count places, and `node` has the node at each place.
    """

    node: NDArray[np.uint32]
    row: NDArray[np.uint32]
    start: NDArray[np.uint32]
    column: NDArray[np.uint32]
    entry: NDArray[np.uint32]


class Constant:
    """An array that hands out a tensor on any device and in any precision, converting each once.

    Unlike a buffer, it loses no digits to `.float().double()`, and is no part of a `state_dict`.
    """

    def __init__(self, array: NDArray[Any]) -> None:
        self._array = array
        self._copies: dict[tuple[torch.device, torch.dtype], Tensor] = {}

    def like(self, other: Tensor) -> Tensor:
        """The values on the device of `other`, and in its precision unless they are indices."""
        dtype = other.dtype if self._array.dtype.kind == "f" else torch.int64
        key = other.device, dtype
        if (copy := self._copies.get(key)) is None:
            with torch.inference_mode(False):  # Or the copy could never be used in training.
                copy = torch.tensor(self._array, dtype=dtype, device=other.device)
            if type(copy) is Tensor:  # Not the stand-in that a tracer makes.
                self._copies[key] = copy
        return copy

    def __reduce__(self) -> tuple[Callable[..., "Constant"], tuple[NDArray[Any]]]:
        return Constant, (self._array,)


class Pattern:
    """The entries of `size x size` matrices: first one for each edge `source -> target`, then the diagonal.

    An edge is the entry `[target, source]`. The kernel trusts these indices, so they are checked and copied.
    """

    def __init__(self, edge_index: ArrayLike, size: int) -> None:
        ends = np.asarray(edge_index, np.int64)
        self.size, self.num_edges = size, ends.shape[1]
        self.num_entries = self.num_edges + size
        check_ends(ends, size)
        self._column, self._row = np.concatenate([ends, np.tile(np.arange(size), (2, 1))], axis=1)
        self.column, self.row = Constant(self._column), Constant(self._row)
        self.identity = Constant(np.repeat([0.0, 1.0], [self.num_edges, size]))

    @cached_property
    def layout(self) -> Layout:
        return _compress(self._row, self._column, self._nodes)

    @cached_property
    def transposed_layout(self) -> Layout:
        return _compress(self._column, self._row, self._nodes)

    @cached_property
    def _nodes(self) -> NDArray[np.int64]:
        if self.size < _REORDER_FROM:
            return np.arange(self.size)
        from scipy.sparse import csgraph, csr_array  # Slow to import.

        return csgraph.reverse_cuthill_mckee(csr_array((np.ones(self.num_entries, bool), (self._row, self._column))))

    def row_sums(self, edge_values: Tensor) -> Tensor:
        """`(..., num_edges) -> (..., size)`: the sum over the edges into each node."""
        zeros = edge_values.new_zeros(*edge_values.shape[:-1], self.size)
        rows = self.row.like(edge_values)[: self.num_edges]
        return zeros.scatter_add(-1, rows.expand_as(edge_values), edge_values)

    def generator(self, rates: Tensor) -> Tensor:
        """`(..., num_edges) -> (..., num_entries)`: the entries of `W - Diag(W 1)`."""
        return torch.cat([rates, -self.row_sums(rates)], dim=-1)


def check_ends(ends: NDArray[np.int64], size: int) -> None:
    if ends.shape[1] + size >= 2**32:
        raise ValueError("edge_index and num_nodes must together have fewer than 2**32 items")
    if ends.size and not 0 <= ends.min() <= ends.max() < size:
        raise ValueError(f"edge_index must lie in [0, {size}), but spans [{ends.min()}, {ends.max()}]")


def _compress(row: NDArray[np.int64], column: NDArray[np.int64], nodes: NDArray[np.int64]) -> Layout:
    size, place = len(nodes), np.argsort(nodes)
    row, column = place[row], place[column]
    # Rows of equal length are visited together: pairs then need little padding, and the processor predicts
    # where each ends. They are sorted only within windows, which keeps the locality of a large graph.
    lengths = np.bincount(row, minlength=size + size % 2)
    order = np.lexsort((lengths, np.arange(len(lengths)) // _SORT_WINDOW))
    start = np.concatenate([[0], np.cumsum(lengths[order].reshape(-1, 2).max(axis=1))])
    entry = np.lexsort((column, row))
    visit, side = np.divmod(np.argsort(order)[row[entry]], 2)
    slot = start[visit] + np.arange(len(entry)) - (np.cumsum(lengths) - lengths)[row[entry]]
    columns, entries = np.full((start[-1], 2), size), np.full((start[-1], 2), len(entry))
    columns[slot, side], entries[slot, side] = column[entry], entry
    return Layout(*(part.astype(np.uint32) for part in (nodes, order.reshape(-1, 2), start, columns, entries)))
