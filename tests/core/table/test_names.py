import subprocess
import sys

import numpy as np
import pytest

import formulafit
from formulafit.core.errors import FormulaFitError
from formulafit.core.table import describe_headers, find_column

HEADERS = ["Cement (kg)", "Cement type", "Compressive strength (MPa) ", "D", "d (mm)", "Fläche"]


@pytest.mark.parametrize(
    ("name", "position"),
    [
        ("cement", 0),
        ("cement_t", 1),
        ("COMP", 2),
        ("compressivestrength(mpa)", 2),
        ("D", 3),
        ("d", 4),
        ("fla\u0308", 5),
    ],
)
def test_find_column(name, position):
    assert find_column(HEADERS, name) == HEADERS[position]


@pytest.mark.parametrize(
    ("name", "message"),
    [("Cem", "could be .* or 'Cement type'"), ("strength", "Did you mean 'Compressive"), ("", "no column")],
)
def test_find_column_explains_itself(name, message):
    with pytest.raises(FormulaFitError, match=message):
        find_column(HEADERS, name)


@pytest.mark.parametrize(
    ("header", "symbol", "unit"),
    [
        ("Cement (component 1)(kg in a m^3 mixture)", "Cement", "kg in a m^3 mixture"),
        ("Concrete compressive strength(MPa, megapascals) ", "strength", "MPa"),
        ("w/c", "w_c", ""),
        ("ln(M)", "ln_M", ""),
        ("SP (%)", "SP", "%"),
        ("Nano-SiO₂ (kg/m³)", "Nano_SiO2", "kg/m³"),
        ("FA/B (Fly Ash Replacement, %)", "FA_B", "%"),
        ("CO(GT)", "CO", ""),
        ("Strength (MPa) (28-day)", "Strength", "MPa"),
        ("28 day strength, N/mm²", "strength_28_day", "N/mm²"),
        ("Moment [kN·m]", "Moment", "kN·m"),
        ("Depth in mm", "Depth", "mm"),
        ("f'c / MPa", "fc", "MPa"),
        ("Ratio (w/c)", "Ratio", ""),
        ("Temp min", "Temp_min", ""),
        ("strength_psi", "strength_psi", "psi"),
        ("w_c", "w_c", ""),
        ("lambda", "lambda", ""),
        ("Longitudinal reinforcement ratio", "reinf_ratio", ""),
        ("水泥（kg）", "水泥", "kg"),
        ("%", "x", ""),
    ],
)
def test_symbols_and_units(header, symbol, unit):
    (column,) = describe_headers([header])
    assert (column.header, column.symbol, column.unit) == (header, symbol, unit)


def test_rivals_get_telling_symbols():
    headers = ["f (MPa)", "f (psi)", "w/c", "w_c", "Compressive strength", "Tensile strength", "D (mm)", "d (mm)"]
    symbols = ["f_MPa", "f_psi", "w_c_2", "w_c", "Comp_strength", "Tensile_strength", "D", "d"]
    assert [column.symbol for column in describe_headers(headers)] == symbols


def test_symbols_are_always_distinct_identifiers():
    random = np.random.default_rng(2)
    pieces = [*"aAx12 _/()%²µ·-\n😀", "(mm)", "strength ", "of "]
    for _ in range(300):
        headers = list({"".join(random.choice(pieces, random.integers(1, 7))) for _ in range(8)})
        symbols = [column.symbol for column in describe_headers(headers)]
        assert len(set(symbols)) == len(headers) and all(map(str.isidentifier, symbols)), headers


def test_the_user_sets_symbols_and_units():
    first, second = describe_headers(["Cement", "C"], units={"cem": "kg"}, symbols={"cem": "C"})
    assert (first.symbol, first.unit, second.symbol) == ("C", "kg", "C_2")
    for symbols, message in (({"a": "2x"}, "cannot be the symbol"), ({"a": "x", "b": "x"}, "two columns")):
        with pytest.raises(FormulaFitError, match=message):
            describe_headers(["a", "b"], symbols=symbols)


def test_values_from_a_mapping_need_no_pandas():
    code = (
        "import sys; from formulafit.core.table import *; input_values({'x': '1'}, describe_headers('x'));"
        "sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("header", "symbol"),
    [
        ("Water to cement ratio mw/mc", "Water_cement"),
        ("Water-to-binder ratio (-)", "Water_binder"),
        ("Aggregate/cement ratio", "Aggregate_cement"),
    ],
)
def test_the_symbol_of_a_ratio_keeps_both_its_parts(header, symbol):
    assert describe_headers([header])[0].symbol == symbol


def test_a_missing_input_is_matched_to_an_abridged_name():
    model = formulafit.fit({"coarse aggregate (kg/m³)": [1.0, 2, 4, 7], "y": [2.0, 4, 9, 14]}, "y", "linear")
    with pytest.raises(FormulaFitError, match=r"If 'coarse_agg' is 'coarse aggregate .*rename it"):
        model.predict({"coarse_agg": [3.0]})
