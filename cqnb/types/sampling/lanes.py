"""A numba type for one number per chain, held in the processor's vector registers.

Arithmetic on ``Lanes`` looks like arithmetic on floats and runs all chains at once. In memory,
lanes are the rows of C-ordered arrays with ``LANES`` columns.
"""

import math
import operator
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

LANES = 8

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(64), LANES)
_MANTISSA_BITS, _BIAS = 52, 1023
_SOURCE = zlib.crc32(Path(__file__).read_bytes())
_intrinsic: Any = intrinsic  # callers leave out its first argument, which type checkers miss


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    # numba notices changes to the kernel's own file only, and names its cache after the function.
    function.__qualname__ += f"_{_SOURCE:x}"
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package nor the home folder can be written to
        return numba.njit(**options)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a small function into each kernel that calls it."""
    return numba.njit(forceinline=True, error_model="numpy")(function)


def subroutine(function: Any = None, **options: Any) -> Any:
    """Compile a part of a kernel that makes no arrays, and so need not count references."""
    options |= {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(function, error_model="numpy", **options)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _elementwise(emit: Callable[..., Any], arity: int) -> Any:
    """An operation on lanes that takes plain numbers too."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def widen(value: Any, kind: Any) -> Any:
            if kind == _lanes:
                return value
            number = context.cast(builder, value, kind, types.float64)
            first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

        return emit(builder, *map(widen, arguments, signature.args))

    def unary(_: Any, a: Any) -> Any:
        return _lanes(a), generate

    def binary(_: Any, a: Any, b: Any) -> Any:
        return _lanes(a, b), generate

    def ternary(_: Any, a: Any, b: Any, c: Any) -> Any:
        return _lanes(a, b, c), generate

    return _intrinsic([unary, binary, ternary][arity - 1])


def _overload_arithmetic(function: Callable[..., Any], instruction: str) -> None:
    operation = _elementwise(
        lambda ir_, a, b: getattr(ir_, instruction)(a, b, flags=["contract"]), 2
    )

    @overload(function, jit_options={"forceinline": True})
    def _(a: Any, b: Any) -> Any:
        def implementation(a: Any, b: Any) -> Any:
            return operation(a, b)

        return implementation if _lanes in (a, b) else None


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _overload_arithmetic(getattr(operator, _name), _instruction)
    _overload_arithmetic(getattr(operator, f"i{_name}"), _instruction)


def _row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(
        builder.gep(array.data, [builder.mul(row, row.type(LANES))]), _FLOATS.as_pointer()
    )


@_intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """One row of an array, as lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row(context, builder, signature, arguments), typ=_FLOATS, align=8)

    return (_lanes(array, row), generate) if array.layout == "C" else None


@_intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """Write lanes to one row of an array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _row(context, builder, signature, arguments), align=8)

    return (types.none(array, row, _lanes), generate) if array.layout == "C" else None


def _llvm(name: str) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
        return builder.call(function, [x])

    return _elementwise(emit, 1)


def _emit_power_of_two(builder: Any, n: Any) -> Any:
    biased = builder.fadd(n, _FLOATS(2.0**_MANTISSA_BITS + _BIAS))  # now in the lowest bits
    return builder.bitcast(
        builder.shl(builder.bitcast(biased, _BITS), _BITS(_MANTISSA_BITS)), _FLOATS
    )


def _emit_exponent(builder: Any, x: Any) -> Any:
    biased = builder.lshr(builder.bitcast(x, _BITS), _BITS(_MANTISSA_BITS))
    return builder.fsub(builder.sitofp(biased, _FLOATS), _FLOATS(float(_BIAS)))


def _emit_if_positive(builder: Any, x: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, _FLOATS(0.0)), then, otherwise)


spread = _elementwise(lambda _, number: number, 1)
if_positive = _elementwise(_emit_if_positive, 3)  # NaN is not positive
sqrt, _nearest = _llvm("sqrt"), _llvm("rint")
_power_of_two, _exponent = _elementwise(_emit_power_of_two, 1), _elementwise(_emit_exponent, 1)

_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(11, -1, -1))
_ATANH_SERIES = tuple(2 / n for n in range(19, 0, -2))


@inlined
def _polynomial(coefficients: Any, x: Any) -> Any:
    result = spread(0.0)
    for coefficient in coefficients:
        result = result * x + coefficient
    return result


@inlined
def exp(x: Any) -> Any:
    """e to the power of each lane, for powers up to 700. Those below -700 count as -700."""
    x = if_positive(x + 700, x, -700.0)
    n = _nearest(x * (1 / math.log(2)))
    return _polynomial(_EXP_SERIES, x - n * math.log(2)) * _power_of_two(n)


@inlined
def log(x: Any) -> Any:
    """The natural logarithm of each lane. It is NaN for lanes that are not positive."""
    n = _exponent(x * math.sqrt(2))
    near_one = x * _power_of_two(0 - n)
    ratio = (near_one - 1) / (near_one + 1)
    return if_positive(
        x, ratio * _polynomial(_ATANH_SERIES, ratio * ratio) + n * math.log(2), math.nan
    )
