"""Single-precision arithmetic on whole columns.

numba does not vectorise the C library's functions. These branch-free series, good to about 1e-6, do.
"""

import math
from typing import Any

import numpy as np
from numba.core import cgutils

from .compiler import expose, inlined, kernel, reduction, types
from .layout import Vector, Workspace

F = np.float32


@inlined
def ln(x: Any) -> Any:
    """Split off the power of two, then sum the series of atanh. Gives about -88 at zero."""
    bits = F(x).view(np.int32)
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    s = (mantissa - F(1)) / (mantissa + F(1))
    z = s * s
    return s * (F(2) + z * (F(2 / 3) + z * (F(2 / 5) + z * F(2 / 7)))) + F(exponent) * F(math.log(2))


@inlined
def exp(x: Any) -> Any:
    """Saturates at exp(±60), so that no product is subnormal."""
    x = x if x > F(-60) else F(-60)
    x = x if x < F(60) else F(60)
    biased = np.int32(x * F(1 / math.log(2)) + F(127.5))
    r = x - (F(biased) - F(127)) * F(math.log(2))
    tail = F(1 / 6) + r * (F(1 / 24) + r * (F(1 / 120) + r * F(1 / 720)))
    return (F(1) + r * (F(1) + r * (F(1 / 2) + r * tail))) * np.int32(biased << 23).view(np.float32)


@inlined
def sine(x: Any, turns: Any) -> Any:
    """sin(x + 2π·turns)."""
    t = x * F(0.5 / math.pi) + turns + F(0.25)
    r = (F(0.25) - abs(t - np.floor(t) - F(0.5))) * F(2 * math.pi)
    z = r * r
    tail = F(-1 / 5040) + z * (F(1 / 362880) + z * F(-1 / 39916800))
    return r * (F(1) + z * (F(-1 / 6) + z * (F(1 / 120) + z * tail)))


def vector(w: Workspace, slot: int, width: int) -> Vector:
    """The first `width` of a slot's rows and probes."""
    return w.pool[slot * w.stride :][:width]


def _generate_vector(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """`vector` as machine code, because a kernel cannot return a view."""
    w, slot, width = args

    def field(name: str, of: Any) -> Any:
        return cgutils.get_record_member(builder, w, signature.args[0].offset(name), context.get_data_type(of))

    data = builder.gep(field("pool", types.float32), [builder.mul(slot, builder.load(field("stride", types.int64)))])
    view, item = context.make_array(signature.return_type)(context, builder), context.get_constant(types.intp, 4)
    context.populate_array(view, data=data, shape=[width], strides=[item], itemsize=item, meminfo=None)
    return view._getvalue()


expose(vector, lambda _, args: types.float32[::1](args[0], types.int64, types.int64), _generate_vector)


@reduction
def dot(a: Vector, b: Vector) -> float:
    total = F(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return float(total)


@reduction
def dots(a: Vector, b: Vector, c: Vector, d: Vector, e: Vector) -> tuple[float, float, float, float]:
    """`a` times each of four vectors, read once."""
    ab = ac = ad = ae = F(0)
    for i in range(len(a)):
        ab += a[i] * b[i]
        ac += a[i] * c[i]
        ad += a[i] * d[i]
        ae += a[i] * e[i]
    return float(ab), float(ac), float(ad), float(ae)


@kernel
def fill(out: Vector, value: float) -> None:
    for i in range(len(out)):
        out[i] = F(value)


@kernel
def multiply(out: Vector, a: Vector, b: Vector) -> None:
    for i in range(len(out)):
        out[i] = a[i] * b[i]


@kernel
def scale(out: Vector, factor: float, a: Vector) -> None:
    for i in range(len(out)):
        out[i] = F(factor) * a[i]


@kernel
def accumulate(out: Vector, factor: float, a: Vector) -> None:
    for i in range(len(out)):
        out[i] += F(factor) * a[i]
