"""A graph's edges in the order in which the kernels visit them, as one array of integers.

Each graph of a batch has a run of *places*, and `node` has the node at each. A matrix and its transpose are each
stored as compressed rows. Rows are sorted by length, so that equal ones can be summed side by side, but only within
*windows* of places. A window is wider than any edge is long, so an edge reaches the next window at most.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from giof.operators.native import Array, jit

#: A column is stored times this, which lets the processor form a vector's address with no further instruction.
COLUMN_UNIT = 8
#: The fewest places in a window. Their features then fit the second-level cache.
MIN_WINDOW = 512
#: In a graph of this many nodes the features leave the cache, so neighbours are put close together.
REORDER_FROM = 2048
#: A graph that comes alone is mostly used many times, which repays that from this size on.
REORDER_ALONE_FROM = 256
MAX_NODES = 2**31 // COLUMN_UNIT - 1
MAX_EDGES = 2**31 - 1


class Rows(NamedTuple):
    """Compressed rows. Row `v` is that of the place `place[v]`, and has the slots `start[v]:start[v + 1]`.

    A slot has a `column`, and the `edge` whose value it holds. Places and columns count from their graph's first.
    """

    place: Array
    start: Array
    column: Array
    edge: Array


class Layout(NamedTuple):
    """The parts of the array."""

    node: Array
    #: An edge is the entry `[target, source]` of the matrix.
    rows: Rows
    transposed: Rows
    #: The inverse of `rows.place`: the row of each place.
    row_of: Array
    #: One number: the places in a window.
    window: Array
    #: The first place of each graph, and then the number of nodes.
    first_place: Array


def layout_size(nodes: Any, edges: Any, graphs: Any) -> Any:
    """Count the integers of a layout. It follows from these sizes alone, as a compiler needs."""
    return 6 * nodes + 4 * edges + graphs + 4


@jit
def unpack(packed: Array, nodes: int, edges: int) -> Layout:
    """View the parts of a layout."""
    size = 2 * nodes + 1 + 2 * edges
    rows = _unpack_rows(packed[nodes:], nodes, edges)
    transposed = _unpack_rows(packed[nodes + size :], nodes, edges)
    rest = packed[nodes + 2 * size :]
    return Layout(packed[:nodes], rows, transposed, rest[:nodes], rest[nodes : nodes + 1], rest[nodes + 1 :])


@jit
def _unpack_rows(packed: Array, nodes: int, edges: int) -> Rows:
    slots = packed[2 * nodes + 1 :]
    return Rows(packed[:nodes], packed[nodes : 2 * nodes + 1], slots[:edges], slots[edges : 2 * edges])


def build_layout(edge_index: NDArray[np.int64], batch: NDArray[np.int64], graphs: int) -> NDArray[np.int32]:
    """Lay out the graphs whose nodes `batch` numbers. The kernels trust the result, so the indices are checked."""
    nodes = len(batch)
    check_edges(edge_index, nodes)
    if nodes and not 0 <= batch.min() <= batch.max() < graphs:
        raise ValueError(f"batch must lie in [0, {graphs}), but spans [{batch.min()}, {batch.max()}]")
    sizes = np.bincount(batch, minlength=graphs)
    is_large = sizes.max(initial=0) >= REORDER_FROM or (graphs == 1 and nodes >= REORDER_ALONE_FROM)
    order = _neighbours_together(edge_index, nodes) if is_large else np.arange(nodes)
    order = order[np.argsort(batch[order], kind="stable")]
    packed = np.empty(layout_size(nodes, edge_index.shape[1], graphs), np.uint32)
    crossing = _fill(packed, np.ascontiguousarray(edge_index), order, sizes, MIN_WINDOW)
    if crossing >= 0:
        raise ValueError(
            f"edge_index joins the nodes {edge_index[0, crossing]} and {edge_index[1, crossing]}, "
            "which batch puts into different graphs"
        )
    return packed.view(np.int32)


def check_edges(edge_index: NDArray[np.int64], nodes: int) -> None:
    """Refuse indices that are out of range, and graphs that a layout could not number."""
    if nodes > MAX_NODES or edge_index.shape[1] > MAX_EDGES:
        raise ValueError(f"num_nodes may be {MAX_NODES:,} at most, and edge_index may have {MAX_EDGES:,} edges")
    if edge_index.size and not 0 <= edge_index.min() <= edge_index.max() < nodes:
        raise ValueError(f"edge_index must lie in [0, {nodes}), but spans [{edge_index.min()}, {edge_index.max()}]")


def _neighbours_together(edge_index: NDArray[np.int64], nodes: int) -> NDArray[np.int64]:
    from scipy.sparse import csgraph, csr_array  # Slow to import.

    adjacency = csr_array((np.ones(edge_index.shape[1], bool), tuple(edge_index)), shape=(nodes, nodes))
    return csgraph.reverse_cuthill_mckee(adjacency).astype(np.int64)


@jit
def _fill(packed: Array, edge_index: Array, order: Array, sizes: Array, min_window: int) -> int:
    """Write the layout of the nodes in this `order`. Return an edge between two graphs, or -1 if there is none."""
    layout = unpack(packed, len(order), edge_index.shape[1])
    place_of = np.empty(len(order), np.uint32)
    first_of = np.empty(len(order), np.uint32)
    first = 0
    for graph, size in enumerate(sizes):
        layout.first_place[graph] = first
        for place in range(first, first + size):
            layout.node[place] = order[place]
            place_of[order[place]] = place
            first_of[place] = first
        first += size
    layout.first_place[len(sizes)] = first

    ends = np.empty(edge_index.shape, np.uint32)
    window = min_window
    for edge in range(edge_index.shape[1]):
        source = place_of[edge_index[0, edge]]
        target = place_of[edge_index[1, edge]]
        if first_of[source] != first_of[target]:
            return edge
        ends[0, edge] = source
        ends[1, edge] = target
        window = max(window, int(abs(np.int64(source) - np.int64(target))))
    layout.window[0] = window
    _compress(ends[1], ends[0], first_of, window, layout.rows)
    _compress(ends[0], ends[1], first_of, window, layout.transposed)
    for row, place in enumerate(layout.rows.place):
        layout.row_of[first_of[row] + place] = row
    return -1


@jit
def _compress(row_of: Array, column_of: Array, first_of: Array, window: int, rows: Rows) -> None:
    nodes = len(first_of)
    lengths = np.zeros(nodes, np.int64)
    for place in row_of:
        lengths[place] += 1
    window_start = np.arange(nodes) - (np.arange(nodes) - first_of) % window
    by_length = _counting_sort(np.arange(nodes), lengths)
    next_slot = np.empty(nodes, np.uint32)
    rows.start[0] = 0
    for number, place in enumerate(_counting_sort(by_length, window_start)):
        rows.place[number] = place - first_of[place]
        next_slot[place] = rows.start[number]
        rows.start[number + 1] = rows.start[number] + lengths[place]
    for edge, place in enumerate(row_of):
        slot = next_slot[place]
        next_slot[place] += 1
        rows.column[slot] = (column_of[edge] - first_of[place]) * COLUMN_UNIT
        rows.edge[slot] = edge


@jit
def _counting_sort(items: Array, key_of: Array) -> Array:
    """Sort `items` by their small non-negative keys, and keep the order of equal ones."""
    starts = np.zeros(2 + (key_of.max() if len(key_of) else 0), np.int64)
    for key in key_of:
        starts[key + 1] += 1
    starts = np.cumsum(starts)
    result = np.empty_like(items)
    for item in items:
        result[starts[key_of[item]]] = item
        starts[key_of[item]] += 1
    return result
