"""Vectors of 32 or 128 integers, or of 16 floats, for numba. LLVM fits them to any processor.

Offsets count elements and are not checked: callers pad their arrays.
"""

import operator
import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core.cgutils import alloca_once, get_or_insert_function
from numba.extending import models, register_model

from classifier.core.layout import LANES, WIDE_LANES

# As numba types them, callers would have to pass the typing context too.
intrinsic: Any = extending.intrinsic
overload: Any = extending.overload

FLOAT_LANES = LANES // 2

_INT32 = ir.IntType(32)
_FLUSH_TO_ZERO = 1 << 15  # A bit of x86's MXCSR register.


class Vector(types.Type):
    def __init__(self, element: Any, lanes: int = LANES) -> None:
        self.element = element
        self.real = element == types.float32
        self.lanes = FLOAT_LANES if self.real else lanes
        self.llvm = ir.VectorType(ir.FloatType() if self.real else ir.IntType(element.bitwidth), self.lanes)
        super().__init__(f"Vector({element}, {self.lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: ir.Type) -> Any:
    """The place named by the first two arguments: an array and an offset."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    offset = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), pointee.as_pointer())


def _shuffle(builder: Any, left: Any, right: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(
        left, right, ir.Constant(ir.VectorType(_INT32, left.type.count), list(lanes))
    )


def _larger(builder: Any, left: Any, right: Any) -> Any:
    compare = builder.icmp_signed if isinstance(left.type.element, ir.IntType) else builder.fcmp_ordered
    return builder.select(compare(">", left, right), left, right)


def _moved(builder: Any, vector: Any, by: int) -> Any:
    """Each lane's value `by` lanes later, or earlier if that is negative. Zeros fill in."""
    count = vector.type.count
    lanes = (lane - by if 0 <= lane - by < count else count for lane in range(count))
    return _shuffle(builder, vector, vector.type(None), lanes)


def _doublings(vector: Vector) -> list[int]:
    return [1 << power for power in range(vector.lanes.bit_length() - 1)]


def _multiply_add(builder: Any, *values: Any) -> Any:
    shape = ir.FunctionType(values[0].type, [values[0].type] * 3)
    return builder.call(
        get_or_insert_function(builder.module, shape, f"llvm.fmuladd.v{FLOAT_LANES}f32"), values
    )


def _loading(lanes: int) -> Any:
    @intrinsic
    def load(_: Any, array: Any, offset: Any) -> Any:
        vector = Vector(array.dtype, lanes)

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(_address(context, builder, signature, arguments, vector.llvm), align=1)

        return vector(array, offset), emit

    return load


load, load_wide = _loading(LANES), _loading(WIDE_LANES)


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, vector.llvm), align=1)

    return types.void(array, offset, vector), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        shape = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(2), _INT32(1)])  # Read, into L2, data.

    return types.void(array, offset), emit


@intrinsic
def splat(_: Any, value: Any, like: Any) -> Any:
    """`value` in every lane of a vector of the same type as `like`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = context.cast(builder, arguments[0], value, like.element)
        first = builder.insert_element(like.llvm(None), element, _INT32(0))
        return _shuffle(builder, first, first, [0] * like.lanes)

    return like(value, like), emit


@intrinsic
def lane_numbers(_: Any, like: Any) -> Any:
    return like(like), lambda *_: like.llvm(list(range(LANES)))


@intrinsic
def widen(_: Any, vector: Any, like: Any) -> Any:
    return like(vector, like), lambda context, builder, signature, values: builder.sext(values[0], like.llvm)


@intrinsic
def to_shorts(_: Any, vector: Any) -> Any:
    shorts = Vector(types.int16, vector.lanes)
    return shorts(vector), lambda context, builder, signature, values: builder.trunc(values[0], shorts.llvm)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    return left(left, right), lambda context, builder, signature, values: _larger(builder, *values)


@intrinsic
def saturating_add(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        shape, symbol = (
            ir.FunctionType(left.llvm, [left.llvm] * 2),
            f"llvm.sadd.sat.v{left.lanes}{left.llvm.element}",
        )
        return builder.call(get_or_insert_function(builder.module, shape, symbol), values)

    return left(left, right), emit


@intrinsic
def look_up(_: Any, table: Any, places: Any) -> Any:
    """The lanes of `table` at `places`. LLVM makes a shuffle of this."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = table.llvm(None)
        for lane in map(_INT32, range(LANES)):
            found = builder.extract_element(values[0], builder.extract_element(values[1], lane))
            result = builder.insert_element(result, found, lane)
        return result

    return table(table, places), emit


@intrinsic
def where_greater(_: Any, left: Any, right: Any, yes: Any, no: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.icmp_signed(">", *values[:2]), *values[2:])

    return yes(left, right, yes, no), emit


@intrinsic
def next_lanes(_: Any, vector: Any, following: Any) -> Any:
    """The vector that starts one lane later."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _shuffle(builder, values[0], values[1], range(1, LANES + 1))

    return vector(vector, following), emit


@intrinsic
def last_lane(_: Any, vector: Any) -> Any:
    """The last lane's value in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _shuffle(builder, values[0], values[0], [LANES - 1] * LANES)

    return vector(vector), emit


@intrinsic
def reverse(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _shuffle(builder, values[0], values[0], reversed(range(LANES)))

    return vector(vector), emit


def _running(combine: Callable[..., Any]) -> Any:
    """In each lane, that lane combined with all before it, and with zero."""

    @intrinsic
    def accumulate(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            result, zeros, lanes, size = values[0], vector.llvm(None), range(vector.lanes), vector.lanes // 4

            def picked(sources: Any) -> Any:
                return _shuffle(
                    builder, result, zeros, (vector.lanes if each < 0 else each for each in sources)
                )

            # Shuffles inside a quarter of a register are the quickest, so the quarters are joined last.
            for step in _doublings(vector)[:-2]:
                result = combine(
                    builder, result, picked(lane - step if lane % size >= step else -1 for lane in lanes)
                )
            one, two, three = (
                picked((lane // size - back) * size - 1 for lane in lanes) for back in range(3)
            )
            return combine(builder, combine(builder, result, one), combine(builder, two, three))

        return vector(vector), emit

    return accumulate


running_maximum = _running(_larger)
running_total = _running(ir.IRBuilder.add)


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    return left(left, right, addend), lambda context, builder, signature, values: _multiply_add(
        builder, *values
    )


def _passing(direction: int) -> tuple[Any, Any]:
    @intrinsic
    def move(_: Any, vector: Any) -> Any:
        """By one lane."""
        return vector(vector), lambda context, builder, signature, values: _moved(
            builder, values[0], direction
        )

    @intrinsic
    def carry(_: Any, vector: Any, factors: Any) -> Any:
        """Lane by lane, its value plus its factor times the result of the lane that comes first."""

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            result, factor = values
            for step in _doublings(vector):
                result = _multiply_add(builder, factor, _moved(builder, result, direction * step), result)
                factor = builder.fmul(factor, _moved(builder, factor, direction * step))
            return result

        return vector(vector, factors), emit

    return move, carry


move_up, carry_up = _passing(1)
move_down, carry_down = _passing(-1)


@intrinsic
def flush_tiny(_: Any, wanted: Any) -> Any:
    """Whether this thread rounds floats under 1e-38 to zero. Many x86 processors are very slow with them."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        if platform.machine() in ("x86_64", "AMD64"):
            slot = alloca_once(builder, _INT32)
            shape = ir.FunctionType(ir.VoidType(), [slot.type])
            builder.call(get_or_insert_function(builder.module, shape, "llvm.x86.sse.stmxcsr"), [slot])
            others = builder.and_(builder.load(slot), _INT32(~_FLUSH_TO_ZERO))
            builder.store(
                builder.or_(others, builder.select(values[0], _INT32(_FLUSH_TO_ZERO), _INT32(0))), slot
            )
            builder.call(get_or_insert_function(builder.module, shape, "llvm.x86.sse.ldmxcsr"), [slot])

    return types.void(types.boolean), emit


def _reduction(name: str, combine: Callable[..., Any]) -> Any:
    @intrinsic
    def reduce(_: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if vector.real:  # By halves, so that it rounds alike on every processor.
                result = values[0]
                for step in reversed(_doublings(vector)):
                    other = _shuffle(builder, result, result, (lane ^ step for lane in range(FLOAT_LANES)))
                    result = combine(builder, result, other)
                return builder.extract_element(result, _INT32(0))
            shape = ir.FunctionType(vector.llvm.element, [vector.llvm])
            symbol = f"llvm.vector.reduce.{name}.v{vector.lanes}{vector.llvm.element}"
            return builder.call(get_or_insert_function(builder.module, shape, symbol), values)

        return vector.element(vector), emit

    return reduce


total = _reduction("add", ir.IRBuilder.fadd)
largest = _reduction("smax", _larger)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        name = f"f{instruction}" if left.real else instruction
        return left(left, right), lambda _, builder, signature, values: getattr(builder, name)(*values)

    @overload(operation, jit_options={"_nrt": False})
    def _(left, right):  # type: ignore[no-untyped-def]  # Numba wants the lambda's exact signature.
        return (lambda left, right: apply(left, right)) if isinstance(left, Vector) else None


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")
_define(operator.and_, "and_")
_define(operator.rshift, "lshr")
