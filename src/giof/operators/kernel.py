"""The CPU kernel: a polynomial of a sparse matrix times a block of features, and its adjoint.

Each sample is taken through the whole series while it is in cache, one tile of features at a time. A node's
row of a tile is one vector. Nothing here checks an index; `fused.py` is the only caller.
"""

from typing import Any

import numpy as np

from giof.operators.native import PARTIAL_LANES, Array, Tile, add_dots, jit, load, plus, prefetch, store, times, zero


@jit
def _read_tile(x: Array, nodes: Array, first: int, out: Array, tile: Tile) -> None:
    """Copies the features from `first` on into `out`. Spare lanes and the spare node are zero."""
    lanes, width = len(tile), x.shape[1]
    store(out, len(nodes) * lanes, zero(tile))
    for place, node in enumerate(nodes):
        if first + lanes <= width:
            store(out, place * lanes, load(x, node * width + first, tile))
        else:
            store(out, place * lanes, zero(tile))
            for lane in range(width - first):
                out[place, lane] = x[node, first + lane]


@jit
def _write_tile(rows: Array, nodes: Array, first: int, out: Array, tile: Tile) -> None:
    lanes, width = len(tile), out.shape[1]
    for place, node in enumerate(nodes):
        if first + lanes <= width:
            store(out, node * width + first, load(rows, place * lanes, tile))
        else:
            for lane in range(width - first):
                out[node, first + lane] = rows[place, lane]


@jit
def _arrange(entries: Array, entry: Array, out: Array) -> None:
    """Puts each entry into its slot, and zero into the padding."""
    entry, out = entry.ravel(), out.ravel()
    for slot in range(len(entry)):
        out[slot] = entries[entry[slot]] if entry[slot] < len(entries) else 0


@jit
def _collect(partial: Array, entry: Array, out: Array) -> None:
    """The reverse of `_arrange`, adding up the partial sums of each slot."""
    entry, partial = entry.ravel(), partial.reshape(-1, PARTIAL_LANES)
    for slot in range(len(entry)):
        if entry[slot] < len(out):
            out[entry[slot]] = (partial[slot, 0] + partial[slot, 1]) + (partial[slot, 2] + partial[slot, 3])


@jit
def _rescale(factor: float, x: Array, out: Array, tile: Tile) -> None:
    for offset in range(0, x.size, len(tile)):
        store(out, offset, times(factor, load(x, offset, tile)))


@jit
def _step(layout: Any, values: Array, powers: Array, k: int, factor: float, y: Array, tile: Tile) -> None:
    """`powers[k] = M powers[k - 1]`, and `y += factor powers[k]`. `powers` is used as a ring."""
    _, row, start, column, _ = layout
    z, out, coming = powers[(k - 1) % len(powers)], powers[k % len(powers)], powers[(k + 1) % len(powers)]
    lanes = np.uint64(len(tile))
    store(out, out.size - len(tile), zero(tile))
    for visit in range(len(row)):
        # Rows are visited out of order, so the processor would not fetch the next power by itself.
        prefetch(coming, 2 * visit * len(tile))
        prefetch(coming, (2 * visit + 1) * len(tile))
        upper = lower = zero(tile)
        for slot in range(start[visit], start[visit + 1]):
            upper = plus(times(values[slot, 0], load(z, column[slot, 0] * lanes, tile)), upper)
            lower = plus(times(values[slot, 1], load(z, column[slot, 1] * lanes, tile)), lower)
        for here, total in ((row[visit, 0] * lanes, upper), (row[visit, 1] * lanes, lower)):
            store(out, here, total)
            store(y, here, plus(times(factor, total), load(y, here, tile)))


@jit
def _adjoint_step(layout: Any, values: Array, powers: Array, k: int, factor: float, state: Any, tile: Tile) -> None:
    """One pass for `u_k = M^T u_{k+1} + factor g` and `partial += u_{k+1} powers[k]^T`. `u_0` replaces `g`."""
    _, row, start, column, _ = layout
    g, us, partial = state
    u, out = us[(k + 1) % 2], us[k % 2] if k else g
    z, coming = powers[k], powers[max(k - 1, 0)]
    lanes = np.uint64(len(tile))
    store(out, out.size - len(tile), zero(tile))
    for visit in range(len(row)):
        prefetch(coming, 2 * visit * len(tile))
        prefetch(coming, (2 * visit + 1) * len(tile))
        above, below = row[visit, 0] * lanes, row[visit, 1] * lanes
        upper, lower = times(factor, load(g, above, tile)), times(factor, load(g, below, tile))
        upper_z, lower_z = load(z, above, tile), load(z, below, tile)
        for slot in range(start[visit], start[visit + 1]):
            upper_u, lower_u = (
                load(u, column[slot, 0] * lanes, tile),
                load(u, column[slot, 1] * lanes, tile),
            )
            upper = plus(times(values[slot, 0], upper_u), upper)
            lower = plus(times(values[slot, 1], lower_u), lower)
            add_dots(partial, slot * 2 * PARTIAL_LANES, upper_u, upper_z, lower_u, lower_z)
        store(out, above, upper)
        store(out, below, lower)


@jit
def _segment(layout: Any, values: Array, series: Array, powers: Array, y: Array, tile: Tile) -> None:
    """`y <- sum_k series[k] M^k y`, leaving as many of the `M^k y` in `powers` as fit."""
    _rescale(1, y, powers[0], tile)
    _rescale(series[0], y, y, tile)
    for k in range(1, len(series)):
        _step(layout, values, powers, k, series[k], y, tile)


@jit
def forward(samples: Array, layout: Any, plan: Any, given: Any, y: Array, scratch: Any, tile: Tile) -> None:
    """`y[b] = series_b(M_b) x[b]` for each `b` in `samples`. Fills `kept`, unless that is empty."""
    coefficients, terms, segments = plan
    entries, x, kept = given
    values, tiles = scratch
    for b in samples:
        _arrange(entries[b], layout.entry, values)
        for first in range(0, x.shape[2], len(tile)):
            powers = kept[b, first // len(tile)] if len(kept) else tiles[1:]
            _read_tile(x[b], layout.node, first, tiles[0], tile)
            for _ in range(segments[b]):
                _segment(layout, values, coefficients[b, : terms[b]], powers, tiles[0], tile)
            _write_tile(tiles[0], layout.node, first, y[b], tile)


@jit
def backward(samples: Array, layouts: Any, plan: Any, given: Any, wanted: Any, scratch: Any, tile: Tile) -> None:
    """Writes `wanted = (dx, dentries)` for each of `samples`.

    If the forward pass kept no powers, the start of each segment is found first, and then its powers again.
    """
    layout, transposed = layouts
    coefficients, terms, segments = plan
    (entries, x, kept, dy), (dx, dentries) = given, wanted
    values, transposed_values, partial, tiles, starts = scratch
    g, spare = tiles[0], tiles[1:3]
    for b in samples:
        series, last = coefficients[b, : terms[b]], terms[b] - 1
        _arrange(entries[b], transposed.entry, transposed_values)
        partial.fill(0)
        if not len(kept):
            _arrange(entries[b], layout.entry, values)
        for first in range(0, x.shape[2], len(tile)):
            powers = kept[b, first // len(tile)] if len(kept) else tiles[3:]
            _read_tile(dy[b], layout.node, first, g, tile)
            if not len(kept):
                _read_tile(x[b], layout.node, first, starts[0], tile)
                for segment in range(1, segments[b]):
                    _rescale(1, starts[segment - 1], starts[segment], tile)
                    _segment(layout, values, series, spare, starts[segment], tile)
            for segment in range(segments[b] - 1, -1, -1):
                if not len(kept):
                    _segment(layout, values, series[:last], powers, starts[segment], tile)
                _rescale(series[last], g, spare[last % 2], tile)
                for k in range(last - 1, -1, -1):
                    _adjoint_step(transposed, transposed_values, powers, k, series[k], (g, spare, partial), tile)
            _write_tile(g, layout.node, first, dx[b], tile)
        _collect(partial, transposed.entry, dentries[b])
