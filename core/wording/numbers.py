"""How a number is written, wherever it is shown."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Number:
    """A worksheet gets the value, a page the text, and a terminal or a message `str()`, which has a plain minus."""

    value: float
    text: str

    @property
    def typeset(self) -> str:
        """With `2e−5` as 2 × 10⁻⁵."""
        return re.sub(r"(?<=[0-9])e(−?[0-9]+)", lambda power: f"\u00a0×\u00a010{raised(power[1])}", self.text)

    def __str__(self) -> str:
        return self.text.replace("−", "-").replace("–", "-")


@dataclass(frozen=True)
class Live(Number):
    """In a workbook, the cells of one `name` are a named range, and a cell with a `formula` is worked out by it.

    In a formula, `{name}` is the cell of that name on the same row.
    """

    name: str = ""
    formula: str = ""


def live(shown: Number, name: str = "", formula: str = "") -> Live:
    return Live(shown.value, shown.text, name, formula)


def number(value: float) -> str:
    """The shortest text that reads back as `value`: `3`, `0.25`, `2e-5`, `1.3e7`."""
    text = _short(repr(float(value) + 0.0)).removesuffix(".0")
    return _short(f"{Decimal(text).normalize():e}") if text.endswith("00000") and abs(value) >= 1e6 else text


def whole(value: float) -> Number:
    """With every digit: for a formula's constants."""
    return _written(value, number(value))


def exact(value: float) -> Number:
    """Up to six digits: for a value from the data, or a setting."""
    return _written(value, f"{value + 0.0:.6g}")


def digits(value: float, count: int = 4) -> Number:
    """For errors and other amounts, of any size."""
    if 10 ** (count - 1) <= abs(value) < 1e7:
        return _written(value, f"{value:,.0f}")
    return _written(value, f"{value:#.{count}g}".replace(".e", "e").rstrip(".") if value else "0")


def fixed(value: float, decimals: int = 3) -> Number:
    """For R² and shares."""
    return _written(value, f"{value:z.{decimals}f}") if abs(value) < 1e4 else digits(value, 3)


def count(value: float) -> Number:
    return Number(int(value), f"{int(value):,}")


def with_spread(mean: Number, sd: float | None) -> Number:
    """`0.851 ± 0.020`, the spread to the mean's decimals."""
    if sd is None or not math.isfinite(sd):
        return mean
    spread = digits(sd, 2) if "e" in mean.text else fixed(sd, len(mean.text.partition(".")[2]))
    return Number(mean.value, f"{mean.text} ± {spread.text}")


def raised(power: str) -> str:
    """A whole number as an exponent."""
    return power.translate(str.maketrans("-−0123456789", "⁻⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def _short(text: str) -> str:
    mantissa, _, exponent = text.partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else text


def _written(value: float, text: str) -> Number:
    return Number(value, _short(text).replace("-", "−")) if math.isfinite(value) else Number(math.nan, "–")
