"""The CPU kernel: a polynomial of a sparse matrix times a block of features, and its adjoint.

A *unit* is one graph of one sample. Each is taken through the whole series while it is in cache, one tile of features
at a time. A node's row of a tile is one vector, and a *state* is such a row for each place of the graph.

The forward pass is Horner's rule, `h_k = M h_{k+1} + c_k x`, which ends at `y = h_0`. With `g_k = (M^T)^k dy`, the
adjoint is `dx = sum_k c_k g_k` and `dM = sum_k g_k h_{k+1}^T`.
Nothing here checks an index; `cpu.py` is the only caller.
"""

from typing import Any, NamedTuple

import numpy as np

from giof.operators.layout import COLUMN_UNIT, Layout, Rows, unpack
from giof.operators.native import Array, Tile, add_four_sums, jit, load, plus, prefetch, product, store, times, zero
from giof.operators.series import Series

#: How many states of the adjoint are held at a time. It is at least 2.
DEPTH = 6


class Arrays(NamedTuple):
    """A `Problem` as arrays."""

    layout: Array
    edges: int
    #: `(B, ...)`, or one row for all samples: a generator's rates, or a matrix's edges and then its diagonal.
    entries: Array
    #: Beside `entries`: a generator's exit rates by node. It has no columns for any other matrix.
    exits: Array
    x: Array


class Matrix(NamedTuple):
    """One graph's matrix, or its transpose, ready for the loops."""

    rows: Rows
    #: By slot.
    values: Array
    #: By place.
    diagonal: Array
    #: The graph's first row, its number of rows, and the rows in a window.
    first: Any
    size: Any
    window: Any


@jit
def exit_rates(rates: Array, edge_index: Array, packed: Array, by_node: Array) -> Array:
    """Write each node's exit rate into `by_node`, and return the largest of each unit, or NaN for a bad rate."""
    layout = unpack(packed, by_node.shape[1], rates.shape[1])
    graphs = len(layout.first_place) - 1
    highest = np.zeros(len(rates) * graphs)
    for sample in range(len(rates)):
        exits = by_node[sample]
        exits[:] = 0
        valid = True
        for edge, rate in enumerate(rates[sample]):
            exits[np.uint64(edge_index[1, edge])] += rate
            valid &= rate >= 0
        for graph in range(graphs):
            largest = 0.0
            for node in layout.node[layout.first_place[graph] : layout.first_place[graph + 1]]:
                largest = max(largest, exits[node])
            highest[sample * graphs + graph] = largest if valid else np.nan
    return highest


@jit
def _matrix(layout: Layout, rows: Rows, graph: int, values: Array, diagonal: Array) -> Matrix:
    first = np.int64(layout.first_place[graph])
    size = np.int64(layout.first_place[graph + 1]) - first
    return Matrix(rows, values, diagonal, first, size, np.int64(layout.window[0]))


@jit
def _arrange(matrix: Matrix, nodes: Array, entries: Array, exits: Array, factor: float) -> None:
    """Put a sample's entries into their slots. With `exits`, they are a generator's, and `I + factor Q` is made."""
    rows = matrix.rows
    scale = entries.dtype.type(factor)
    for slot in range(rows.start[matrix.first], rows.start[matrix.first + matrix.size]):
        matrix.values[slot] = scale * entries[rows.edge[slot]]
    for place, node in enumerate(nodes):
        matrix.diagonal[place] = 1 - scale * exits[node] if len(exits) else entries[len(rows.edge) + node]


@jit
def _read_tile(x: Array, nodes: Array, first: int, out: Array, tile: Tile) -> None:
    """Copy the features from `first` on into the state `out`. Spare lanes are zero."""
    lanes = len(tile)
    width = x.shape[1]
    for place, node in enumerate(nodes):
        if first + lanes <= width:
            store(out, place * lanes, load(x, node * width + first, tile))
        else:
            store(out, place * lanes, zero(tile))
            for lane in range(width - first):
                out[place * lanes + lane] = x[node, first + lane]


@jit
def _write_tile(state: Array, nodes: Array, first: int, out: Array, tile: Tile) -> None:
    lanes = len(tile)
    width = out.shape[1]
    for place, node in enumerate(nodes):
        if first + lanes <= width:
            store(out, node * width + first, load(state, place * lanes, tile))
        else:
            for lane in range(width - first):
                out[node, first + lane] = state[place * lanes + lane]


@jit
def _rescale(factor: float, x: Array, out: Array, length: int, tile: Tile) -> None:
    for offset in range(0, length, len(tile)):
        store(out, offset, times(factor, load(x, offset, tile)))


@jit
def _step(matrix: Matrix, window: int, z: Array, factor: float, x: Array, out: Array, soon: Array, tile: Tile) -> None:
    """Make `out = M z + factor x` in the rows of one window.

    Rows are visited out of order, so the processor would fetch nothing ahead by itself. It is asked for the state
    that is needed `soon`: on a graph of several windows, for the next one.
    """
    place, start, column, _ = matrix.rows
    values = matrix.values
    diagonal = matrix.diagonal
    lanes = len(tile)
    unit = lanes // COLUMN_UNIT

    lead = (matrix.window if matrix.size > matrix.window else 0) - matrix.first

    def begin(row: Any) -> Any:
        prefetch(soon, (np.int64(row) + lead) * lanes)
        here = place[row]
        return plus(times(diagonal[here], load(z, here * lanes, tile)), times(factor, load(x, here * lanes, tile)))

    def add(slot: Any, total: Any) -> Any:
        return plus(times(values[slot], load(z, column[slot] * unit, tile)), total)

    one = np.uint64(1)  # With unsigned indices, numba adds no test for negative ones.
    two = np.uint64(2)
    three = np.uint64(3)
    four = np.uint64(4)
    row = np.uint64(matrix.first + window * matrix.window)
    end = np.uint64(matrix.first + min((window + 1) * matrix.window, matrix.size))
    while row < end:
        first = np.uint64(start[row])
        length = np.uint64(start[row + one]) - first
        if row + four <= end and start[row + four] - first == four * length:
            # Four rows of one length give the processor four independent sums to work on.
            a = begin(row)
            b = begin(row + one)
            c = begin(row + two)
            d = begin(row + three)
            for slot in range(first, first + length):
                a = add(slot, a)
                b = add(slot + length, b)
                c = add(slot + two * length, c)
                d = add(slot + three * length, d)
            store(out, place[row] * lanes, a)
            store(out, place[row + one] * lanes, b)
            store(out, place[row + two] * lanes, c)
            store(out, place[row + three] * lanes, d)
            row += four
        else:
            a = begin(row)
            for slot in range(first, first + length):
                a = add(slot, a)
            store(out, place[row] * lanes, a)
            row += one


@jit
def _horner(matrix: Matrix, coefficients: Array, x: Array, states: Array, tile: Tile) -> None:
    """Leave `h_k` in `states[k % len(states)]`, for `k` from the last term down to 0.

    A step follows the one before it a window behind, so that on a large graph they all work within the cache.
    """
    degree = len(coefficients) - 1
    windows = -(-matrix.size // matrix.window)
    _rescale(coefficients[degree], x, states[degree % len(states)], matrix.size * len(tile), tile)
    for front in range(windows + degree - 1):
        for behind in range(max(0, front - windows + 1), min(degree, front + 1)):
            k = degree - 1 - behind
            later = states[(k + 1) % len(states)]
            out = states[k % len(states)]
            soon = out if windows > 1 else states[(k - 1) % len(states)]
            _step(matrix, front - behind, later, coefficients[k], x, out, soon, tile)


@jit
def _add_gradients(matrix: Matrix, row_of: Array, window: int, g: Array, h: Array, sums: Array, tile: Tile) -> None:
    """Add `sum_k g[k] h[k]^T` to `sums`, in the rows of one window.

    They are taken in the order of their places, so that one row finds the last one's columns in the cache.
    `sums` has each row's slots, then its diagonal entry, then three spare numbers.
    """
    place, start, column, _ = matrix.rows
    lanes = len(tile)
    unit = lanes // COLUMN_UNIT
    g_stride = g.shape[1]
    h_stride = h.shape[1]
    first = matrix.first + window * matrix.window
    for row in row_of[first : min(first + matrix.window, matrix.first + matrix.size)]:
        here = place[row] * lanes
        slot = np.int64(start[row])
        end = np.int64(start[row + np.uint64(1)])
        # The diagonal entry is taken as one more slot. Past that, the sums are those of the diagonal again.
        while slot <= end:
            first_column = column[np.uint64(slot)] * unit if slot < end else here
            second_column = column[np.uint64(slot + 1)] * unit if slot + 1 < end else here
            third_column = column[np.uint64(slot + 2)] * unit if slot + 2 < end else here
            fourth_column = column[np.uint64(slot + 3)] * unit if slot + 3 < end else here
            a = b = c = d = zero(tile)
            for k in range(len(h)):
                left = load(g, k * g_stride + here, tile)
                state = k * h_stride
                a = plus(product(left, load(h, state + first_column, tile)), a)
                b = plus(product(left, load(h, state + second_column, tile)), b)
                c = plus(product(left, load(h, state + third_column, tile)), c)
                d = plus(product(left, load(h, state + fourth_column, tile)), d)
            add_four_sums(sums, slot + 4 * np.int64(row), a, b, c, d)
            slot += 4


@jit
def _adjoint(graph: Any, coefficients: Array, h: Array, g: Array, dx: Array, sums: Array, tile: Tile) -> None:
    """From `dy` in `g[0]`, make `dx` and add to `sums`. The `g_k` are made and used `len(g)` at a time."""
    matrix, transposed, row_of = graph
    lanes = len(tile)
    windows = -(-matrix.size // matrix.window)
    dx[: matrix.size * lanes] = 0
    for first in range(0, len(coefficients), len(g)):
        count = min(len(g), len(coefficients) - first)
        for front in range(windows + count - 1):
            for k in range(max(0, front - windows + 1), min(count, front + 1)):
                if first + k:
                    soon = h[min(first + k + 1, len(h) - 1)]
                    _step(transposed, front - k, g[k - 1], 0.0, g[k - 1], g[k], soon, tile)
            window = front - count + 1
            if window >= 0:
                _add_gradients(
                    matrix, row_of, window, g, h[first + 1 : min(first + 1 + count, len(coefficients))], sums, tile
                )
                end = min((window + 1) * matrix.window, matrix.size) * lanes
                for k in range(count):
                    factor = coefficients[first + k]
                    for offset in range(window * matrix.window * lanes, end, lanes):
                        term = times(factor, load(g, k * g.shape[1] + offset, tile))
                        store(dx, offset, plus(term, load(dx, offset, tile)))


@jit
def _collect(matrix: Matrix, nodes: Array, sums: Array, is_generator: bool, factor: float, out: Array) -> None:
    """Turn `sums` into the gradient of the entries. A generator's rate also lowers its row's diagonal."""
    place, start, _, edge = matrix.rows
    scale = out.dtype.type(factor)
    for row in range(np.uint64(matrix.first), np.uint64(matrix.first + matrix.size)):
        padding = np.uint64(4) * row
        end = np.uint64(start[row + np.uint64(1)])
        lowered = sums[end + padding]
        if not is_generator:
            out[len(edge) + nodes[place[row]]] = lowered
            lowered = out.dtype.type(0)
        for slot in range(np.uint64(start[row]), end):
            out[edge[slot]] = scale * (sums[slot + padding] - lowered)


@jit
def _states(memory: Array, count: int, matrix: Matrix, tile: Tile) -> Array:
    """View some states. Each has an odd length, or the same place in all would compete for one set of the cache."""
    length = (matrix.size | 1) * len(tile)
    return memory[: count * length].reshape(count, length)


@jit
def _kept_states(kept: Array, count: int, matrix: Matrix, tile: Tile) -> Array:
    """View a graph's part of `kept`, which is `(n, terms * lanes)` for one sample and tile."""
    length = matrix.size * len(tile)
    return kept[matrix.first :].reshape(-1)[: count * length].reshape(count, length)


@jit
def count_graphs(packed: Array, nodes: int, edges: int) -> tuple[int, int]:
    """Count the graphs of a layout, and the nodes of the largest."""
    sizes = np.diff(unpack(packed, nodes, edges).first_place.astype(np.int64))
    return len(sizes), sizes.max() if len(sizes) else 0


@jit
def forward(units: Array, given: Arrays, series: Series, kept: Array, y: Array, scratch: Array, tile: Tile) -> None:
    """Make `y = series(M) x` in the `units`. Their states are left in `kept`, unless that is empty."""
    packed, edges, entries, exits, x = given
    layout = unpack(packed, x.shape[1], edges)
    graphs = len(layout.first_place) - 1
    values = np.empty(edges, x.dtype)
    diagonal = np.empty(x.shape[1], x.dtype)
    arranged = -1
    for unit in units:
        sample, graph = divmod(unit, graphs)
        plan = unit % len(series.terms)
        coefficients = series.coefficients[plan, : series.terms[plan]]
        matrix = _matrix(layout, layout.rows, graph, values, diagonal)
        nodes = layout.node[matrix.first : matrix.first + matrix.size]
        shared = sample % len(entries)
        if arranged != shared * graphs + graph:
            _arrange(matrix, nodes, entries[shared], exits[shared], series.factors[plan])
            arranged = shared * graphs + graph
        states = _states(scratch, 3, matrix, tile)
        for first in range(0, x.shape[2], len(tile)):
            h = (
                _kept_states(kept[sample, first // len(tile)], len(coefficients), matrix, tile)
                if len(kept)
                else states[1:]
            )
            _read_tile(x[sample], nodes, first, states[0], tile)
            for segment in range(series.segments[plan]):
                if segment:
                    _rescale(1, h[0], states[0], matrix.size * len(tile), tile)
                _horner(matrix, coefficients, states[0], h, tile)
            _write_tile(h[0] if series.segments[plan] else states[0], nodes, first, y[sample], tile)


@jit
def backward(
    units: Array, given: Arrays, series: Series, kept: Array, dy: Array, wanted: Any, scratch: Array, tile: Tile
) -> None:
    """Write `wanted = (dx, dentries)` in the `units`, each of which has one segment or none.

    With an empty `dentries` only `dx` is made, as the series of the transpose. With an empty `kept`, the states of
    the forward pass are made again.
    """
    packed, edges, entries, exits, x = given
    dx, dentries = wanted
    layout = unpack(packed, x.shape[1], edges)
    graphs = len(layout.first_place) - 1
    values = np.empty((2, edges), x.dtype)
    diagonal = np.empty(x.shape[1], x.dtype)
    sums = np.empty(edges + 4 * x.shape[1], x.dtype)
    arranged = -1
    for unit in units:
        sample, graph = divmod(unit, graphs)
        plan = unit % len(series.terms)
        coefficients = series.coefficients[plan, : series.terms[plan]] if series.segments[plan] else np.ones(1)
        matrix = _matrix(layout, layout.rows, graph, values[0], diagonal)
        transposed = _matrix(layout, layout.transposed, graph, values[1], diagonal)
        nodes = layout.node[matrix.first : matrix.first + matrix.size]
        shared = sample % len(entries)
        if arranged != shared * graphs + graph:
            _arrange(transposed, nodes, entries[shared], exits[shared], series.factors[plan])
            if len(dentries) and not len(kept):
                _arrange(matrix, nodes, entries[shared], exits[shared], series.factors[plan])
            arranged = shared * graphs + graph
        states = _states(
            scratch, 1 + DEPTH + (0 if len(kept) or not len(dentries) else len(coefficients)), matrix, tile
        )
        if not len(dentries):
            for first in range(0, x.shape[2], len(tile)):
                _read_tile(dy[sample], nodes, first, states[0], tile)
                _horner(transposed, coefficients, states[0], states[1:3], tile)
                _write_tile(states[1], nodes, first, dx[sample], tile)
            continue

        last = matrix.first + matrix.size
        sums[matrix.rows.start[matrix.first] + 4 * matrix.first : matrix.rows.start[last] + 4 * last] = 0
        for first in range(0, x.shape[2], len(tile)):
            if len(kept):
                h = _kept_states(kept[sample, first // len(tile)], len(coefficients), matrix, tile)
            else:
                h = states[1 + DEPTH :]
                _read_tile(x[sample], nodes, first, states[0], tile)
                _horner(matrix, coefficients, states[0], h, tile)
            _read_tile(dy[sample], nodes, first, states[1], tile)
            _adjoint((matrix, transposed, layout.row_of), coefficients, h, states[1 : 1 + DEPTH], states[0], sums, tile)
            _write_tile(states[0], nodes, first, dx[sample], tile)
        _collect(matrix, nodes, sums, exits.shape[1] > 0, series.factors[plan], dentries[sample])
