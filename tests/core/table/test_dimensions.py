import pytest

from formulafit.core.table import describe_headers, input_values
from formulafit.core.table.dimensions import conversion, measure


@pytest.mark.parametrize(
    ("given", "wanted", "factor"),
    [
        ("psi", "Mpa", 0.006894757),
        ("N/mm²", "MPA", 1),
        ("kg/cm2", "MPa", 0.0980665),
        ("lb/in2", "ksi", 0.001),
        ("lb/yd3", "kg/m3", 0.5932764),
        ("kg m-3", "g/cm³", 0.001),
        ("kg m^-3", "kg/cum", 1),
        ("lbs", "KN", 0.004448222),
        ("lb", "kg", 0.4535924),
        ("kips", "kN", 4.448222),
        ("kip-ft", "kN·m", 1.355818),
        ("Nm", "kNm", 0.001),
        ("nm", "mm", 1e-6),
        ("sq in", "mm^2", 645.16),
        ("inches", "cm", 2.54),
        ("hrs", "days", 1 / 24),
        ("kg/m2/s", "g/(cm2 s)", 0.1),
        ("W/mK", "kW/m·K", 0.001),
        ("mPa·s", "Pa.s", 0.001),
        ("1/min", "Hz", 1 / 60),
        ("wt.%", "-", 0.01),
        ("microstrain", "%", 1e-4),
        ("deg", "rad", 0.01745329),
    ],
)
def test_units_as_engineers_spell_them(given, wanted, factor):
    assert conversion(given, wanted) == pytest.approx((factor, 0), rel=1e-6)


@pytest.mark.parametrize(
    ("given", "wanted"),
    [("mm", "MPa"), ("%", "°"), ("bags", "kg"), ("M", "mm"), ("% of binder", "% of cement"), ("wt%", "vol%")],
)
def test_unlike_or_unknown_units_are_not_converted(given, wanted):
    assert conversion(given, wanted) is None


@pytest.mark.parametrize("text", ["", "/", "m//s", "2**9**9**9", "__import__", "m^", "(", "1/0", "°C/°F/x"])
def test_odd_text_is_no_unit(text):
    assert measure(text) is None


def test_temperatures_and_pure_numbers_are_converted():
    columns = describe_headers(["T (°C)", "rho (%)", "w (-)"])
    values = input_values({"T (°F)": [212, -40], "rho (-)": [0.012, 0], "w (%)": [35, "7%"]}, columns)
    assert [v.tolist() for v in values.values()] == [[100, -40], [1.2, 0], [0.35, 0.07]]
