"""Vectors of 16 numbers for numba kernels. LLVM maps them to whatever SIMD registers the processor has.

They take + - * & ^ << >>, with a vector or a number on the right, and the functions below. Loads and stores count
elements from the start of a contiguous array, and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
# numba's annotations count the typing context among an intrinsic's arguments.
intrinsic: Any = extending.intrinsic


def aligned_empty(count: int, dtype: type) -> np.ndarray:
    """(count,) values that start on a cache line, so that no vector straddles two."""
    size = count * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    start = -memory.__array_interface__["data"][0] % 64
    return memory[start : start + size].view(dtype)


class Lanes(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT32, len(picks)), picks))


def _broadcast(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    if isinstance(given, Lanes):
        return value
    blank = ir.Constant(context.get_value_type(wanted), None)
    first = builder.insert_element(blank, context.cast(builder, value, given, wanted.dtype), _INT32(0))
    return _shuffle(builder, first, blank, [0] * LANES)


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Calls `emit(builder, *vectors)`, after turning numbers into vectors like the first argument."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(values, signature.args, strict=True)
        return emit(builder, *(_broadcast(context, builder, *argument, signature.args[0]) for argument in given))

    return lower


def _is_float(vector: Any) -> bool:
    return not isinstance(vector.type.element, ir.IntType)


def _define_operator(function: Callable[..., Any], on_integers: str, on_floats: str = "") -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, on_floats if _is_float(left) else on_integers)(left, right)

    type_callable(function)(lambda context: lambda left, right: left if isinstance(left, Lanes) else None)
    lower_builtin(function, Lanes, types.Any)(_lowering(emit))


_define_operator(operator.add, "add", "fadd")
_define_operator(operator.sub, "sub", "fsub")
_define_operator(operator.mul, "mul", "fmul")
_define_operator(operator.and_, "and_")
_define_operator(operator.xor, "xor")
_define_operator(operator.lshift, "shl")
_define_operator(operator.rshift, "ashr")


def _compare(builder: Any, relation: str, left: Any, right: Any) -> Any:
    return (builder.fcmp_ordered if _is_float(left) else builder.icmp_signed)(relation, left, right)


def _choose(builder: Any, relation: str, left: Any, right: Any) -> Any:
    return builder.select(_compare(builder, relation, left, right), left, right)


def _reduce(builder: Any, relation: str, vector: Any) -> Any:
    while (half := vector.type.count // 2) > 0:
        low, high = (_shuffle(builder, vector, vector, list(range(start, start + half))) for start in (0, half))
        vector = _choose(builder, relation, low, high)
    return builder.extract_element(vector, _INT32(0))


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), context.get_value_type(Lanes(array_type.dtype)).as_pointer())


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return Lanes(array.dtype)(array, types.intp), lower


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, Lanes(array.dtype)), lower


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    lanes = Lanes(number)
    return lanes(number), lambda context, builder, _, values: _broadcast(context, builder, values[0], number, lanes)


@intrinsic
def minimum(typing: Any, left: Any, right: Any) -> Any:
    return left(left, right), _lowering(lambda builder, a, b: _choose(builder, "<", a, b))


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    return left(left, right), _lowering(lambda builder, a, b: _choose(builder, ">", a, b))


@intrinsic
def least(typing: Any, vector: Any) -> Any:
    return vector.dtype(vector), _lowering(lambda builder, a: _reduce(builder, "<", a))


@intrinsic
def greatest(typing: Any, vector: Any) -> Any:
    return vector.dtype(vector), _lowering(lambda builder, a: _reduce(builder, ">", a))


@intrinsic
def where_less(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    lower = _lowering(lambda builder, a, b, c, d: builder.select(_compare(builder, "<", a, b), c, d))
    return left(left, right, then, otherwise), lower


@intrinsic
def bits_less(typing: Any, left: Any, right: Any) -> Any:
    """An integer with a bit set for each lane where `left` < `right`."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        return builder.zext(builder.bitcast(_compare(builder, "<", a, b), ir.IntType(LANES)), _INT64)

    return types.int64(left, right), _lowering(emit)


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The place of the lowest set bit of an integer that is not zero."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(*values, cgutils.true_bit)


@intrinsic
def shift_in(typing: Any, before: Any, vector: Any) -> Any:
    """The last lane of `before`, then all but the last of `vector`."""
    picks = list(range(LANES - 1, 2 * LANES - 1))
    return vector(before, vector), _lowering(lambda builder, a, b: _shuffle(builder, a, b, picks))


@intrinsic
def pack(typing: Any, high: Any, low: Any) -> Any:
    """int64 keys from the bits of two 32-bit vectors. If none is negative, they sort by `high`, then by `low`."""

    def emit(builder: Any, *halves: Any) -> Any:
        narrow, wide = ir.VectorType(_INT32, LANES), ir.VectorType(_INT64, LANES)
        upper, lower = (builder.zext(builder.bitcast(half, narrow), wide) for half in halves)
        return builder.or_(builder.shl(upper, ir.Constant(wide, [32] * LANES)), lower)

    return Lanes(types.int64)(high, low), _lowering(emit)


@intrinsic
def transpose(typing: Any, source: Any, start: Any, step: Any, target: Any, target_start: Any, target_step: Any) -> Any:
    """Read 16 vectors, `step` apart, as the rows of a square, and write its columns, `target_step` apart."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def addresses(array_type: Any, array: Any, first: Any, step: Any) -> list[Any]:
            offsets = (builder.add(first, builder.mul(step, step.type(row))) for row in range(LANES))
            return [_address(context, builder, array_type, array, offset) for offset in offsets]

        half = LANES // 2
        zips = [[first + lane // 2 + lane % 2 * LANES for lane in range(LANES)] for first in (0, half)]
        rows = [builder.load(address, align=4) for address in addresses(source, *values[:3])]
        for _ in range(half.bit_length()):
            rows = [_shuffle(builder, rows[row], rows[row + half], picks) for row in range(half) for picks in zips]
        for row, address in zip(rows, addresses(target, *values[3:]), strict=True):
            builder.store(row, address, align=4)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), lower


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Ask for an element to be brought into the outer caches, which can await the most at once. Any offset is safe."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, _INT32(0), _INT32(1), _INT32(1)])

    return types.void(array, types.intp), lower
