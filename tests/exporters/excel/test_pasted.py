import ironcalc
import pytest
from random_formulas import random_model

import formulafit
from formulafit import FormulaFitError
from formulafit.core.columns import Column
from formulafit.core.formula import Formula, IsIn, parse
from formulafit.core.model import Model
from formulafit.exporters.excel.syntax import excess

COLUMNS = (Column("Fly ash (kg/m³)", "FA"), Column("spare", "spare"), Column("w/c", "wc"))
MODEL = Model(parse("0.5*[Fly ash (kg/m³)] - max([w/c], 2e-5)").formula, COLUMNS, Column("y", "y"))


def formula(model=MODEL, **settings):
    return model.export("excel-formula", **settings)


def test_the_default_is_english_on_the_second_row():
    assert formula() == "=IF(COUNT(A2:B2)=2,0.5*A2-MAX(B2,2E-5),NA())"


@pytest.mark.parametrize(
    ("cells", "first", "second"),
    [
        (["D5", "f5"], "D5", "F5"),
        ("D5, F5", "D5", "F5"),
        ("D5:E5", "D5", "E5"),
        ("D5:F5", "D5", "F5"),
        ("$B$3:$B$4", "$B$3", "$B$4"),
        ("'My mixes, 2.5'!A1:B1", "'My mixes, 2.5'!A1", "'My mixes, 2.5'!B1"),
        ("w/c=A1; Fly ash (kg/m³)=C9", "C9", "A1"),
        ("wc=A1, spare=B1, fly=C9", "C9", "A1"),
        (["FA=[@[Fly ash, dry]]", "w/c=Mixes[@wc]"], "[@[Fly ash, dry]]", "Mixes[@wc]"),
    ],
)
def test_ways_to_name_the_cells(cells, first, second):
    assert formula(cells=cells, separator=";").endswith(f"=2;0,5*{first}-MAX({second};2E-5);NA())")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cells": "A1"}, "names 1 cells, but the formula uses 2"),
        ({"cells": "A1:B2"}, "one row or one column"),
        ({"cells": "A0,B1"}, "is not a cell"),
        ({"cells": "ZZZ1,B1"}, "is not a cell"),
        ({"cells": "A1+1,B1"}, "not understood"),
        ({"cells": "wc=A1"}, "no cell for Fly ash"),
        ({"cells": "wc=A1; w/c=B1"}, "more than one cell"),
        ({"cells": "sand=A1"}, "no single input 'sand'"),
        ({"decimal": ","}, "both the separator and the decimal mark"),
    ],
)
def test_bad_settings_get_a_message(settings, message):
    with pytest.raises(FormulaFitError, match=message):
        formula(**settings)


def test_swiss_settings_keep_the_point():
    assert formula(language="de", decimal=".") == "=WENN(ANZAHL(A2:B2)=2;0.5*A2-MAX(B2;2E-5);NV())"


def test_a_level_is_never_translated():
    column = Column("k", "k", levels=('IF(1.5, "x")',))
    model = Model(Formula(IsIn("k", column.levels)), (column,), Column("y", "y"))
    assert formula(model, language="fr").count('EXACT(MINUSCULE(SUPPRESPACE(A2));"if(1.5, ""x"")")') == 2


def calculated(text, language="en"):
    sheet = ironcalc.create("book", language, "UTC", language)
    for column, value in enumerate([0.5, 0.25, 2.0, 0.75], start=1):
        sheet.update_cell_with_number(0, 2, column, value)
    sheet.update_cell_with_text(0, 2, 5, "CEM I")
    sheet.set_user_input(0, 1, 1, text)
    sheet.evaluate()
    value = sheet.get_cell_value(0, 1, 1)
    return value if isinstance(value, float) else None


@pytest.mark.parametrize("settings", [{"let": True}, *({"language": code} for code in ("de", "fr", "es", "it"))])
def test_other_spellings_give_the_same_number(settings):
    models = [random_model(seed) for seed in range(66)]
    expected = [calculated(formula(model, cells="A2:E2")) for model in models]
    found = [calculated(formula(model, cells="A2:E2", **settings), settings.get("language", "en")) for model in models]
    assert found == expected
    assert sum(value is not None for value in expected) > 30


@pytest.mark.parametrize("language", ["en", "de", "fr", "es", "it"])
def test_switches_and_decimal_levels_are_translated(language):
    columns = Column("on", "on", low=0, high=1), Column("class", "k", levels=("0.25", "0.5"))
    model = Model(parse('3*on + ([class] == "0.25")').formula, columns, Column("y", "y"))
    assert calculated(formula(model, language=language), language) == 2.5


def test_steps_that_would_multiply_are_refused_at_once_and_fit_with_let():
    doubling = formulafit.from_text("s_0 = x; " + "".join(f"s_{i + 1} = s_{i} + s_{i}; " for i in range(50)) + "s_50")
    with pytest.raises(FormulaFitError, match=r"8,192 characters.*workbook"):
        formula(doubling)
    assert calculated(formula(doubling, let=True)) == 2.0**49


def test_excels_other_limits():
    with pytest.raises(FormulaFitError, match="64 levels"):
        formula(formulafit.from_text("abs(" * 64 + "x" + ")" * 64))
    assert calculated(formula(formulafit.from_text("abs(" * 63 + "x" + ")" * 63))) == 0.5
    assert "bytes" in excess("=" + "+".join(["1.5"] * 1700))
