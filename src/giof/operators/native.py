"""What the compiled CPU loops are written with: vectors for numba, and how they are compiled.

A vector is one LLVM value, which LLVM splits into whatever registers the processor has. The argument `tile` is a
tuple of zeros: its type tells the compiler the precision and the number of lanes. Nothing here checks an index.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray
from torch import Tensor

Array = Any
Tile = tuple[Any, ...]

_EIGHT_DOUBLES = (np.float64(0),) * 8
_EIGHT_FLOATS = (np.float32(0),) * 8
_SIXTEEN_FLOATS = (np.float32(0),) * 16
_FUSE = ["contract"]
#: The files whose compiled functions are called from other files.
_SHARED = (Path(__file__), Path(__file__).with_name("layout.py"), Path(__file__).with_name("series.py"))
_VERSION = zlib.crc32(b"".join(path.read_bytes() for path in _SHARED))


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


def _splat(builder: Any, number: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(ir.Undefined), number, ir.IntType(32)(0))
    return _shuffle(builder, first, first, [0] * vector.count)


def _add_chosen(builder: Any, *vectors: Any, low: list[int], shift: int) -> Any:
    """Of one vector, or two end to end, add the lanes `low` to the lanes `shift` places after them."""
    halves = (_shuffle(builder, vectors[0], vectors[-1], [lane + by for lane in low]) for by in (0, shift))
    return builder.fadd(*halves, flags=_FUSE)


def _halved(builder: Any, vector: Any, lanes: int) -> Any:
    """Add a vector's halves until this many partial sums are left."""
    while vector.type.count > lanes:
        half = vector.type.count // 2
        vector = _add_chosen(builder, vector, low=list(range(half)), shift=half)
    return vector


@intrinsic
def load(_: Any, array: Any, offset: Any, tile: Any) -> Any:
    """Read the vector that starts `offset` numbers into a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, array, args[0], args[1], vector), align=4)

    return _Vector(array.dtype, tile.count)(array, types.intp, tile), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector `offset` numbers into a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], args[2].type), align=4)

    return types.void(array, types.intp, vector), generate


@intrinsic
def times(_: Any, factor: Any, vector: Any) -> Any:
    """Multiply a vector by a number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fmul(_splat(builder, args[0], args[1].type), args[1], flags=_FUSE)

    return vector(vector.dtype, vector), generate


@intrinsic
def product(_: Any, left: Any, right: Any) -> Any:
    """Multiply two vectors, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fmul(*args, flags=_FUSE)

    return left(left, right), generate


@intrinsic
def plus(_: Any, left: Any, right: Any) -> Any:
    """Add two vectors. A product that is added is fused with the addition."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(*args, flags=_FUSE)

    return left(left, right), generate


@intrinsic
def where_positive(_: Any, test: Any, chosen: Any, otherwise: Any) -> Any:
    """Choose each lane by the sign of `test`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], args[0].type(None)), args[1], args[2])

    return test(test, test, test), generate


@intrinsic
def splat(_: Any, number: Any, tile: Any) -> Any:
    """Make a vector with one number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _splat(builder, args[0], context.get_value_type(signature.return_type))

    return _Vector(tile.dtype, tile.count)(tile.dtype, tile), generate


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    """Give the dot product of two vectors."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(_halved(builder, builder.fmul(*args, flags=_FUSE), lanes=1), ir.IntType(32)(0))

    return left.dtype(left, right), generate


@intrinsic
def zero(_: Any, tile: Any) -> Any:
    """Make a vector of zeros."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(signature.return_type)(None)

    return _Vector(tile.dtype, tile.count)(tile), generate


@intrinsic
def add_four_sums(_: Any, out: Any, offset: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Add the sum of each vector's lanes to four numbers in a row. Folding them together takes fewer shuffles."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes = args[2].type.count
        # In each block of four lanes, these leave the block's sum of `a`, of `b`, of `c` and of `d`.
        blocks = range(0, lanes, 4)
        interleaved = [block + lane for block in blocks for lane in (0, lanes, 1, lanes + 1)]
        pairs = [_add_chosen(builder, *pair, low=interleaved, shift=2) for pair in (args[2:4], args[4:6])]
        joined = [block + lane for block in blocks for lane in (0, 1, lanes, lanes + 1)]
        total = _halved(builder, _add_chosen(builder, *pairs, low=joined, shift=2), lanes=4)
        address = _address(context, builder, out, args[0], args[1], total.type)
        builder.store(builder.fadd(total, builder.load(address, align=4)), address, align=4)

    return types.void(out, types.intp, a, b, c, d), generate


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask for a line to be brought into the second-level cache. It reads nothing, and cannot fault at any offset."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, array, args[0], args[1], ir.IntType(8))
        options = [ir.IntType(32)(value) for value in (0, 2, 1)]  # To read; moderate locality; data.
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *options)])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *options])

    return types.void(array, types.intp), generate


def jit(function: Callable[..., Any]) -> Any:
    """Compile a function when it is first called, and cache it.

    numba's cache sees edits to the function's own file alone, so its name carries the version of the shared files.
    """
    function.__qualname__ += f"_{_VERSION:x}"
    try:
        return numba.njit(nogil=True, error_model="numpy", cache=True)(function)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return numba.njit(nogil=True, error_model="numpy")(function)


def as_array(tensor: Tensor) -> NDArray[Any]:
    """View a tensor as a contiguous array, with a copy only where that is needed."""
    return tensor.detach().contiguous().numpy(force=True)


def tile_for(tensor: Tensor, width: int) -> Tile:
    """Choose eight lanes, or the sixteen that fill a cache line in float32. Each is compiled when first used."""
    if tensor.dtype == torch.float64:
        return _EIGHT_DOUBLES
    return _EIGHT_FLOATS if width <= 8 else _SIXTEEN_FLOATS


def is_native(tensor: Tensor) -> bool:
    """Tell whether the compiled loops can read it."""
    return tensor.is_cpu and tensor.dtype in (torch.float32, torch.float64)
