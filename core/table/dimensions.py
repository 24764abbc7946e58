"""What a unit measures and how large it is. pint knows that, once a header's spelling is put into its words."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from formulafit.core.table.units import FRACTION, plain, unit_key
from formulafit.core.table.vocabulary import UNIT_SPELLINGS

# Case is ignored, as in `Mpa` and `KN`, but for these.
_CASED = {"Nm": "N*m", "mN": "mN", "mW": "mW", "Mg": "Mg", "mJ": "mJ", "M": "mol/l", "A": "A", "MV": "MV"}
_SAME = "nm mm cm dm m km ft yd mg g kg t tonne oz lbf kgf tf kip bar mbar atm psi ksi ms s min h month ml l cc mol"
_MIXED = "N kN MN Pa hPa kPa MPa GPa K J kJ MJ W kW MW Wh kWh MWh V mV kV mA Hz kHz MHz cP kohm"
_PINT = {name.casefold(): name for name in f"{_SAME} {_MIXED} mmol ppm kcal ohm rad rpm".split()}
_PINT |= {
    "in": "inch", "μm": "um", "μg": "ug", "ug": "ug", "μs": "us", "d": "day", "wk": "week", "yr": "year",
    "months": "month", "°": "degree", "°c": "K", "°f": "degR", "ω": "ohm", "kω": "kohm", "molar": "mol/l",
    "nmm": "N*mm", "knm": "kN*m", "knmm": "kN*mm", "kipft": "kip*ft", "kipin": "kip*inch", "cum": "m**3",
    "psf": "lbf/ft**2", "pcf": "lb/ft**3", "pcy": "lb/yd**3", "kph": "km/h", "mph": "mile/h", "%": "percent",
    "‰": "permille", "με": "ppm", "microstrain": "ppm", "coulomb": "C", "coulombs": "C", "lb": "lb",
}  # fmt: skip
_PURE = {"-", "–", "—", "1", "ratio", FRACTION, "cycles", "blows", "pcs"}
_SCALES = {"°c": "degC", "°f": "degF"}
_WEIGHTS = {"lb": "lbf", "kg": "kgf", "t": "tf"}
_FACTOR = re.compile(r"([^\s\d^*·⋅.×()-]+|1)(?:\^?(-?\d))?[\s*·⋅.×()-]*")


class Measure(NamedTuple):
    """A value `x` in some unit is `x*size + zero` in SI's base units, whose powers are in `dimension`."""

    dimension: Mapping[str, float]
    size: float = 1.0
    zero: float = 0.0


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def _expression(unit: str, weight: bool) -> str | None:
    """`unit` as pint spells it. All that follows a slash divides, as in `W/m·K`."""
    text = re.sub(r"(?i)\b(sq|cu)[. ]*([cm]?m|in|ft|yd)\b", lambda m: m[2] + "23"[m[1].lower() == "cu"], unit)
    text = re.sub(r"(?i)(?<=/m)k\b|(?<=/kg)k\b", " K", text)
    if viscosity := re.fullmatch(r"(m?)pa[\s*·⋅.-]?s", text.casefold()):
        return f"{viscosity[1]}Pa*s"
    factors = []
    for below, side in enumerate(part.strip(" ()") for part in text.split("/")):
        if not side or _FACTOR.sub("", side):
            return None
        for name, power in _FACTOR.findall(side):
            key = UNIT_SPELLINGS.get(name.casefold(), name.casefold())
            if not (spelt := "1" if key in _PURE else _CASED.get(name) or _PINT.get(key)):
                return None
            factors.append(
                f"({_WEIGHTS.get(spelt, spelt) if weight else spelt})**{int(power or 1) * (-1 if below else 1)}"
            )
    return "*".join(factors)


@lru_cache(maxsize=1024)
def measure(unit: str, weight: bool | None = None) -> Measure | None:
    """None for a unit that is not known. `weight` says whether pounds and kilograms are forces, if that is known."""
    unit = plain(unit)
    key = unit_key(unit)
    if key in _PURE:
        return Measure({})
    if weight is None:
        weight = bool(re.fullmatch(r"lbs?(/?(in|ft)2?)?|(in|ft)lbs?|kg/[cm]m2|t/m2", key))
    if not (
        text := _SCALES.get(key) or ("percent" if re.match(r"(wt|vol|mass)?%", key) else _expression(unit, weight))
    ):
        return None
    zero, one = (_registry().Quantity(value, text).to_base_units() for value in (0.0, 1.0))
    return Measure(dict(one.unit_items()), float(f"{one.magnitude - zero.magnitude:.13g}"), zero.magnitude)


def conversion(given: str, wanted: str) -> tuple[float, float] | None:
    """The factor and the addend that turn one unit into another; None unless both are known to measure one thing."""
    # A share by weight is not one by volume, nor is one of the binder one of the cement.
    if "%" in given and "%" in wanted:
        return None
    for weights in ((None, None), (False, False), (True, True)):
        a, b = measure(given, weights[0]), measure(wanted, weights[1])
        if a and b and a.dimension == b.dimension:
            return a.size / b.size, (a.zero - b.zero) / b.size
    return None
