"""The closed set of operators: each one's arity, domain, value, derivative and interval rule.

No operator is protected. Outside its domain a value is NaN or infinite, and evaluation turns both into NaN.
The domains are Excel's, so that a sheet shows an error on exactly those rows.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import log, pi

import numpy as np

from formulafit.core.columns import Floats
from formulafit.core.formula import intervals as rules
from formulafit.core.formula.intervals import Interval
from formulafit.core.formula.nodes import MINUS_ONE, ONE, Branch, Compare, Const, Node, call

# Excel's SIN, COS and TAN give #NUM! from here on.
MAX_ANGLE = 2.0**27


@dataclass(frozen=True)
class Operator:
    """`partials` takes the argument nodes and gives the derivative by each; `domain` is said in words.

    Every notation calls a function by its `name` (Excel in capitals), unless `names` has another for "latex",
    "numpy" or "sympy". `keeps_zero` marks a monotone function that is 0 at 0.
    """

    name: str
    arity: int
    value: Callable[..., Floats]
    partials: Callable[..., tuple[Node, ...]]
    interval: Callable[..., Interval]
    domain: str = ""
    names: Mapping[str, str] = field(default_factory=dict, compare=False)
    keeps_zero: bool = False

    def spelt(self, notation: str) -> str:
        return self.names.get(notation, self.name)

    @cached_property
    def saturates(self) -> bool:
        """Whether an infinite argument can give a finite value, as in `exp(-inf)`."""
        with np.errstate(all="ignore"):
            return bool(np.isfinite(self.value(np.array([-np.inf, np.inf]), *[1.0] * (self.arity - 1))).any())


def _power(base: Floats, exponent: Floats) -> Floats:
    # numpy gives 1 for 0^0, NaN^0 and 1^NaN.
    undefined = np.isnan(base) | np.isnan(exponent) | ((base == 0) & (exponent == 0))
    return np.where(undefined, np.nan, np.power(base, exponent))


def _power_partials(a: Node, b: Node) -> tuple[Node, ...]:
    by_base: Node = b * a ** (b - 1)
    if isinstance(b, Const):
        by_base = ONE if b.value == 1 else b * (a if b.value == 2 else a ** (b.value - 1))
    # At a = 0 the power is 0 for every exponent in its domain.
    return by_base, Branch(Compare("==", a, Const(0.0)), Const(0.0), a**b * call("ln", a))


def _angle(function: Callable[..., Floats]) -> Callable[[Floats], Floats]:
    return lambda a: function(np.where(np.abs(a) < MAX_ANGLE, a, np.nan))


def _monotone(
    name: str, value: Callable[..., Floats], slope: Callable[[Node], Node], domain: str = "", **names: str
) -> Operator:
    with np.errstate(all="ignore"):
        keeps_zero = bool(value(0.0) == 0)
    return Operator(name, 1, value, lambda a: (slope(a),), rules.monotone(value), domain, names, keeps_zero)


_sin, _cos, _tan = _angle(np.sin), _angle(np.cos), _angle(np.tan)
_SMALL_ANGLE, _UNIT = "an angle below 2^27 in size", "an argument from -1 to 1"

_TABLE = (
    Operator("mul", 2, np.multiply, lambda a, b: (b, a), rules.multiply),
    Operator("div", 2, np.divide, lambda a, b: (1 / b, -(a / b**2)), rules.divide, "a divisor other than 0"),
    Operator(
        "pow",
        2,
        _power,
        _power_partials,
        rules.power,
        "a positive base, 0 to a positive power, or a negative base to a whole power",
    ),
    _monotone("neg", np.negative, lambda a: MINUS_ONE),
    _monotone("sqrt", np.sqrt, lambda a: 0.5 / call("sqrt", a), "an argument of 0 or more"),
    _monotone("cbrt", np.cbrt, lambda a: 1 / (3 * call("cbrt", a) ** 2)),
    _monotone("exp", np.exp, lambda a: call("exp", a), "an argument below 709.78"),
    _monotone("ln", np.log, lambda a: 1 / a, "an argument above 0", numpy="log", sympy="log"),
    _monotone("log10", np.log10, lambda a: 1 / (log(10) * a), "an argument above 0", latex="log_{10}"),
    _monotone("tanh", np.tanh, lambda a: 1 - call("tanh", a) ** 2),
    _monotone("asin", np.arcsin, lambda a: 1 / call("sqrt", 1 - a**2), _UNIT, latex="arcsin", numpy="arcsin"),
    _monotone("acos", np.arccos, lambda a: -1 / call("sqrt", 1 - a**2), _UNIT, latex="arccos", numpy="arccos"),
    _monotone("atan", np.arctan, lambda a: 1 / (1 + a**2), latex="arctan", numpy="arctan"),
    Operator("abs", 1, np.abs, lambda a: (Branch(Compare("<", a, Const(0.0)), MINUS_ONE, ONE),), rules.absolute),
    Operator("sin", 1, _sin, lambda a: (call("cos", a),), rules.wave(_sin, pi / 2), _SMALL_ANGLE),
    Operator("cos", 1, _cos, lambda a: (-call("sin", a),), rules.wave(_cos, 0.0), _SMALL_ANGLE),
    Operator(
        "tan",
        1,
        _tan,
        lambda a: (1 + call("tan", a) ** 2,),
        rules.tangent(_tan),
        "an angle that is not a right angle",
    ),
    Operator(
        "min",
        2,
        np.minimum,
        lambda a, b: (Compare("<=", a, b), Compare(">", a, b)),
        rules.endwise(np.minimum),
        names={"numpy": "minimum", "sympy": "Min"},
    ),
    Operator(
        "max",
        2,
        np.maximum,
        lambda a, b: (Compare(">=", a, b), Compare("<", a, b)),
        rules.endwise(np.maximum),
        names={"numpy": "maximum", "sympy": "Max"},
    ),
)

OPERATORS = {operator.name: operator for operator in _TABLE}
# The operators that are written as `name(arguments)`.
FUNCTIONS = tuple(name for name in OPERATORS if name not in ("mul", "div", "pow", "neg"))

COMPARISONS: dict[str, np.ufunc] = {
    "<=": np.less_equal,
    "<": np.less,
    ">=": np.greater_equal,
    ">": np.greater,
    "==": np.equal,
    "!=": np.not_equal,
}
