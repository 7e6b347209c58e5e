"""What the compiled CPU loops are written with: vectors for numba, and how they are compiled.

A vector is one LLVM value, which LLVM splits into whatever registers the processor has. The argument `tile` is a
tuple of zeros: its type tells the compiler the precision and the number of lanes. Nothing here checks an index.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray
from torch import Tensor

Array = Any
Tile = tuple[Any, ...]

#: Lanes of the partial sums that the adjoint keeps for each entry. A tile has twice as many, or more.
PARTIAL_LANES = 4

_FUSE = ["contract"]
_VERSION = zlib.crc32(Path(__file__).read_bytes())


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
    halves = (_shuffle(builder, vectors[0], vectors[-1], [lane + by for lane in low]) for by in (0, shift))
    return builder.fadd(*halves, flags=_FUSE)


def _folded(builder: Any, *factors: Any, lanes: int) -> Any:
    """The dot product of two vectors, as this many partial sums."""
    total = builder.fmul(*factors, flags=_FUSE)
    while (half := total.type.count // 2) >= lanes:
        total = _add_chosen(builder, total, low=list(range(half)), shift=half)
    return total


@intrinsic
def load(_: Any, array: Any, offset: Any, tile: Any) -> Any:
    """The vector that starts `offset` numbers into a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, array, args[0], args[1], vector), align=4)

    return _Vector(array.dtype, tile.count)(array, types.intp, tile), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], args[2].type), align=4)

    return types.void(array, types.intp, vector), generate


@intrinsic
def times(_: Any, factor: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fmul(_splat(builder, args[0], args[1].type), args[1], flags=_FUSE)

    return vector(vector.dtype, vector), generate


@intrinsic
def plus(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(*args, flags=_FUSE)

    return left(left, right), generate


@intrinsic
def where_positive(_: Any, test: Any, chosen: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], args[0].type(None)), args[1], args[2])

    return test(test, test, test), generate


@intrinsic
def splat(_: Any, number: Any, tile: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _splat(builder, args[0], context.get_value_type(signature.return_type))

    return _Vector(tile.dtype, tile.count)(tile.dtype, tile), generate


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(_folded(builder, *args, lanes=1), ir.IntType(32)(0))

    return left.dtype(left, right), generate


@intrinsic
def zero(_: Any, tile: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(signature.return_type)(None)

    return _Vector(tile.dtype, tile.count)(tile), generate


@intrinsic
def add_dots(_: Any, partial: Any, offset: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Adds `a . b` and then `c . d` to `PARTIAL_LANES` partial sums each, side by side in memory."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        low = [*range(PARTIAL_LANES), *range(2 * PARTIAL_LANES, 3 * PARTIAL_LANES)]
        halves = (_folded(builder, *pair, lanes=2 * PARTIAL_LANES) for pair in (args[2:4], args[4:6]))
        total = _add_chosen(builder, *halves, low=low, shift=PARTIAL_LANES)
        address = _address(context, builder, partial, args[0], args[1], total.type)
        builder.store(builder.fadd(total, builder.load(address, align=4)), address, align=4)

    return types.void(partial, types.intp, a, b, c, d), generate


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """A hint to bring a line into the second-level cache. It reads nothing and cannot fault."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, array, args[0], args[1], ir.IntType(8))
        options = [ir.IntType(32)(value) for value in (0, 2, 1)]  # To read; moderate locality; data.
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *options)])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *options])

    return types.void(array, types.intp), generate


def jit(function: Callable[..., Any]) -> Any:
    """numba's cache sees edits to the function's own file alone, so the name carries the version of this one."""
    function.__qualname__ += f"_{_VERSION:x}"
    try:
        return numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return numba.njit(nogil=True)(function)


def as_array(tensor: Tensor) -> NDArray[Any]:
    return tensor.contiguous().numpy(force=True)


def is_native(tensor: Tensor) -> bool:
    """Whether the compiled loops can read it."""
    return tensor.is_cpu and tensor.dtype in (torch.float32, torch.float64)
