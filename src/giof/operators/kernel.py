"""The CPU kernel: a polynomial of a sparse matrix times a block of features, and its adjoint.

Each sample is taken through the whole series while it is in cache, one tile of features at a time. A node's
row of a tile is one LLVM vector, which LLVM splits into whatever registers the processor has. The argument
`tile` is a tuple of zeros: its type tells the compiler the precision and the number of lanes.

Nothing here checks an index; `fused.py` is the only caller. All jitted code stays in this one file, because
numba's cache misses edits to other files.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

Array = Any
Tile = tuple[Any, ...]

#: Lanes of the partial sums that the adjoint keeps for each entry. A tile has twice as many, or more.
PARTIAL_LANES = 4

_FUSE = ["contract"]


class _Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"giof_vector_{dtype}x{lanes}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, vector: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _shuffle(builder: Any, left: Any, right: Any, chosen: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(ir.IntType(32), len(chosen))(chosen))


@intrinsic
def _load(_: Any, array: Any, offset: Any, tile: Any) -> Any:
    """The vector that starts `offset` numbers into a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, array, args[0], args[1], vector), align=4)

    return _Vector(array.dtype, tile.count)(array, types.intp, tile), generate


@intrinsic
def _store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], args[2].type), align=4)

    return types.void(array, types.intp, vector), generate


@intrinsic
def _times(_: Any, factor: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(args[1].type(ir.Undefined), args[0], ir.IntType(32)(0))
        return builder.fmul(_shuffle(builder, first, first, [0] * vector.lanes), args[1], flags=_FUSE)

    return vector(vector.dtype, vector), generate


@intrinsic
def _plus(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(*args, flags=_FUSE)

    return left(left, right), generate


@intrinsic
def _zero(_: Any, tile: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(signature.return_type)(None)

    return _Vector(tile.dtype, tile.count)(tile), generate


@intrinsic
def _add_dots(_: Any, partial: Any, offset: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Adds `a . b` and then `c . d` to `PARTIAL_LANES` partial sums each, side by side in memory."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def add_chosen(left: Any, right: Any, low: list[int], shift: int) -> Any:
            halves = (_shuffle(builder, left, right, [lane + by for lane in low]) for by in (0, shift))
            return builder.fadd(*halves, flags=_FUSE)

        def folded(left: Any, right: Any) -> Any:
            total = builder.fmul(left, right, flags=_FUSE)
            while (half := total.type.count // 2) > PARTIAL_LANES:
                total = add_chosen(total, total, list(range(half)), half)
            return total

        low = [*range(PARTIAL_LANES), *range(2 * PARTIAL_LANES, 3 * PARTIAL_LANES)]
        total = add_chosen(folded(*args[2:4]), folded(*args[4:6]), low, PARTIAL_LANES)
        address = _address(context, builder, partial, args[0], args[1], total.type)
        builder.store(builder.fadd(total, builder.load(address, align=4)), address, align=4)

    return types.void(partial, types.intp, a, b, c, d), generate


@intrinsic
def _prefetch(_: Any, array: Any, offset: Any) -> Any:
    """A hint to bring a line into the second-level cache. It reads nothing and cannot fault."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, array, args[0], args[1], ir.IntType(8))
        options = [ir.IntType(32)(value) for value in (0, 2, 1)]  # To read; moderate locality; data.
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *options)])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *options])

    return types.void(array, types.intp), generate


def _jit(function: Callable[..., None]) -> Any:
    try:
        return numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return numba.njit(nogil=True)(function)


@_jit
def _read_tile(x: Array, first: int, out: Array, tile: Tile) -> None:
    """Copies the features from `first` on into `out`. Spare lanes and the spare node are zero."""
    lanes, width = len(tile), x.shape[1]
    for node in range(len(out)):
        if first + lanes <= width and node < len(x):
            _store(out, node * lanes, _load(x, node * width + first, tile))
        else:
            _store(out, node * lanes, _zero(tile))
            for lane in range(width - first if node < len(x) else 0):
                out[node, lane] = x[node, first + lane]


@_jit
def _write_tile(rows: Array, first: int, out: Array, tile: Tile) -> None:
    lanes, width = len(tile), out.shape[1]
    for node in range(len(out)):
        if first + lanes <= width:
            _store(out, node * width + first, _load(rows, node * lanes, tile))
        else:
            for lane in range(width - first):
                out[node, first + lane] = rows[node, lane]


@_jit
def _arrange(entries: Array, entry: Array, out: Array) -> None:
    """Puts each entry into its slot, and zero into the padding."""
    entry, out = entry.ravel(), out.ravel()
    for slot in range(len(entry)):
        out[slot] = entries[entry[slot]] if entry[slot] < len(entries) else 0


@_jit
def _collect(partial: Array, entry: Array, out: Array) -> None:
    """The reverse of `_arrange`, adding up the partial sums of each slot."""
    entry, partial = entry.ravel(), partial.reshape(-1, PARTIAL_LANES)
    for slot in range(len(entry)):
        if entry[slot] < len(out):
            out[entry[slot]] = (partial[slot, 0] + partial[slot, 1]) + (partial[slot, 2] + partial[slot, 3])


@_jit
def _rescale(factor: float, x: Array, out: Array, tile: Tile) -> None:
    for offset in range(0, x.size, len(tile)):
        _store(out, offset, _times(factor, _load(x, offset, tile)))


@_jit
def _step(layout: Any, values: Array, powers: Array, k: int, factor: float, y: Array, tile: Tile) -> None:
    """`powers[k] = M powers[k - 1]`, and `y += factor powers[k]`. `powers` is used as a ring."""
    row, start, column, _ = layout
    z, out, coming = powers[(k - 1) % len(powers)], powers[k % len(powers)], powers[(k + 1) % len(powers)]
    lanes = np.uint64(len(tile))
    _store(out, out.size - len(tile), _zero(tile))
    for visit in range(len(row)):
        # Rows are visited out of order, so the processor would not fetch the next power by itself.
        _prefetch(coming, 2 * visit * len(tile))
        _prefetch(coming, (2 * visit + 1) * len(tile))
        upper = lower = _zero(tile)
        for slot in range(start[visit], start[visit + 1]):
            upper = _plus(_times(values[slot, 0], _load(z, column[slot, 0] * lanes, tile)), upper)
            lower = _plus(_times(values[slot, 1], _load(z, column[slot, 1] * lanes, tile)), lower)
        for here, total in ((row[visit, 0] * lanes, upper), (row[visit, 1] * lanes, lower)):
            _store(out, here, total)
            _store(y, here, _plus(_times(factor, total), _load(y, here, tile)))


@_jit
def _adjoint_step(layout: Any, values: Array, powers: Array, k: int, factor: float, state: Any, tile: Tile) -> None:
    """One pass for `u_k = M^T u_{k+1} + factor g` and `partial += u_{k+1} powers[k]^T`. `u_0` replaces `g`."""
    row, start, column, _ = layout
    g, us, partial = state
    u, out = us[(k + 1) % 2], us[k % 2] if k else g
    z, coming = powers[k], powers[max(k - 1, 0)]
    lanes = np.uint64(len(tile))
    _store(out, out.size - len(tile), _zero(tile))
    for visit in range(len(row)):
        _prefetch(coming, 2 * visit * len(tile))
        _prefetch(coming, (2 * visit + 1) * len(tile))
        above, below = row[visit, 0] * lanes, row[visit, 1] * lanes
        upper, lower = _times(factor, _load(g, above, tile)), _times(factor, _load(g, below, tile))
        upper_z, lower_z = _load(z, above, tile), _load(z, below, tile)
        for slot in range(start[visit], start[visit + 1]):
            upper_u, lower_u = (
                _load(u, column[slot, 0] * lanes, tile),
                _load(u, column[slot, 1] * lanes, tile),
            )
            upper = _plus(_times(values[slot, 0], upper_u), upper)
            lower = _plus(_times(values[slot, 1], lower_u), lower)
            _add_dots(partial, slot * 2 * PARTIAL_LANES, upper_u, upper_z, lower_u, lower_z)
        _store(out, above, upper)
        _store(out, below, lower)


@_jit
def _segment(layout: Any, values: Array, series: Array, powers: Array, y: Array, tile: Tile) -> None:
    """`y <- sum_k series[k] M^k y`, leaving as many of the `M^k y` in `powers` as fit."""
    _rescale(1, y, powers[0], tile)
    _rescale(series[0], y, y, tile)
    for k in range(1, len(series)):
        _step(layout, values, powers, k, series[k], y, tile)


@_jit
def forward(samples: Array, layout: Any, plan: Any, given: Any, y: Array, scratch: Any, tile: Tile) -> None:
    """`y[b] = series_b(M_b) x[b]` for each `b` in `samples`. Fills `kept`, unless that is empty."""
    coefficients, terms, segments = plan
    entries, x, kept = given
    values, tiles = scratch
    for b in samples:
        _arrange(entries[b], layout.entry, values)
        for first in range(0, x.shape[2], len(tile)):
            powers = kept[b, first // len(tile)] if len(kept) else tiles[1:]
            _read_tile(x[b], first, tiles[0], tile)
            for _ in range(segments[b]):
                _segment(layout, values, coefficients[b, : terms[b]], powers, tiles[0], tile)
            _write_tile(tiles[0], first, y[b], tile)


@_jit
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
            _read_tile(dy[b], first, g, tile)
            if not len(kept):
                _read_tile(x[b], first, starts[0], tile)
                for segment in range(1, segments[b]):
                    _rescale(1, starts[segment - 1], starts[segment], tile)
                    _segment(layout, values, series, spare, starts[segment], tile)
            for segment in range(segments[b] - 1, -1, -1):
                if not len(kept):
                    _segment(layout, values, series[:last], powers, starts[segment], tile)
                _rescale(series[last], g, spare[last % 2], tile)
                for k in range(last - 1, -1, -1):
                    _adjoint_step(transposed, transposed_values, powers, k, series[k], (g, spare, partial), tile)
            _write_tile(g, first, dx[b], tile)
        _collect(partial, transposed.entry, dentries[b])
