import numpy as np
import pandas as pd
import pytest
from printed import read_latex, run_python
from spreadsheets import with_ironcalc

import formulafit
from formulafit import FormulaFitError, fit_formula, from_text
from formulafit.fitting.options import RowOptions
from formulafit.fitting.preparation import prepare
from formulafit.typed.models import fit_typed

# Murad's formula for nano-modified concrete.
NANO = "CS = NS + ((5.85 + CNT)/[W/C] - CA/CC)/0.34 + 10.53/(CA/CC - [W/C]) + 17.03"


@pytest.fixture(scope="module")
def mixes():
    generator = np.random.default_rng(0)
    cement, water = generator.uniform(300, 500, 60).round(), generator.uniform(150, 220, 60).round()
    kind = generator.choice(["OPC", "PPC"], 60)
    strength = 100 / 8 ** (water / cement) + 3 * (kind == "OPC") + generator.normal(0, 0.5, 60)
    return pd.DataFrame({"Cement (kg)": cement, "age": 28.0, "Mix water": water, "kind": kind, "fc": strength})


def test_abrams_constants_from_three_rows():
    table = {"wc": [0.4, 0.5, 0.6], "fc": [43.527528, 35.355339, 28.717459]}
    for start in ({"A": 1, "B": 1}, {"A": 500, "B": "2 in 1..50"}):
        assert fit_formula(table, "fc", "A/B^wc", start).text == "100/8^wc"


def test_a_papers_formula_gives_its_value_everywhere(tmp_path):
    row = {"NS": 1.0, "CNT": 0.0, "W/C": 0.45, "CA": 920.0, "CC": 430.0}
    model, arrays = from_text(NANO), {header: np.array([value]) for header, value in row.items()}
    pinned = from_text(NANO, ranges=row).export("excel", tmp_path / "nano.xlsx")
    found = [
        model.predict(row)[0],
        run_python(model.export("python"), arrays)[0],
        read_latex(model.export("latex"), model, arrays)[0],
        with_ironcalc([pinned])[0].named("Prediction"),
    ]
    assert found == pytest.approx([56.205] * 4, abs=5e-4)


def test_a_fitted_formula_is_a_model_like_any_other(mixes, tmp_path):
    text = 'A/B^wc + k*(Kind == "opc")'
    model = fit_formula(mixes, "fc", text, {"A": 50, "B": 4, "k": 0}, columns={"wc": "[Mix water]/cement"})
    assert model.scores["test"]["r2"] > 0.98
    assert 0 < model.errors["k"] < 0.3
    again = formulafit.load(model.save(tmp_path / "m.json"))
    assert again.errors == model.errors
    np.testing.assert_array_equal(from_text(model.text).predict(mixes), again.predict(mixes))
    assert (again.lower_bound(mixes) < again.predict(mixes)).all()


def test_without_constants_every_row_scores_the_formula(mixes):
    model = fit_formula(mixes, "fc", "100/8^(mix_water/cement)")
    errors = mixes["fc"] - 100 / 8 ** (mixes["Mix water"] / mixes["Cement (kg)"])
    assert list(model.scores) == ["test"] and model.held_out.all()
    assert model.scores["test"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert model.calibration.groups == len(set(model.data.groups))
    assert fit_formula(mixes, "fc", "A/8^(mix_water/cement)", {"A": 100}, keep_constants=True).text == model.text


def test_constants_never_see_the_test_rows(mixes):
    options = RowOptions.of(test_fraction=0.2)
    prepared = prepare(mixes, "fc", options)
    spoilt = mixes.assign(fc=np.where(prepared.held_out, 1.0, mixes["fc"]))
    a, b = (fit_typed(p, "A/8^(mix_water/cement)", {"A": 1}) for p in (prepared, prepare(spoilt, "fc", options)))
    assert a.text == b.text and a.scores["test"]["rmse"] < b.scores["test"]["rmse"]


def test_cell_references_are_the_sheets_own_columns(mixes, tmp_path):
    mixes.to_excel(tmp_path / "lab.xlsx", index=False, startcol=2, startrow=3)
    model = fit_formula(tmp_path / "lab.xlsx", "fc", "=$K$1/8^(E5/$C5)", {"K1": 50})
    assert model.formula.headers == ("Mix water", "Cement (kg)")
    assert from_text("=A2*B2", columns={"A2": "Fly ash (kg/m³)", "B2": "x"}).text == "[Fly ash (kg/m³)]*x"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("100/8^(mix_water/cemnt)", {}, r"Did you mean Cement\?.*character 18"),
        ("A*cement", {}, "A is not a column or a constant"),
        ("2*(cement", {}, "character 3"),
        ("=$K$1*A2", {}, "one fixed cell"),
        ("=A2/C3", {}, "not in the same row"),
        ("=Z2", {}, "no input in column Z"),
        ("2*kind", {}, "holds text"),
        ('cement == "a"', {}, "holds numbers"),
        ("2*fc", {}, "not the target"),
        ("ln(-cement)", {}, "undefined on every row"),
        ("A*cement", {"constants": {"A": 1, "B": 2}}, "B is not in the formula"),
        ("A*cement", {"constants": {"A": "many"}}, "starting value"),
        ("A*cement", {"constants": {"A": (9, 1, 2)}}, "between them"),
        ("2*cement", {"columns": {"W": "cement"}}, "no name in the formula"),
    ],
)
def test_mistakes_are_named(mixes, text, options, message):
    with pytest.raises(FormulaFitError, match=message):
        fit_formula(mixes, "fc", text, **options)


def test_a_range_stands_for_its_columns(mixes):
    model = fit_formula(mixes, "fc", "=SUMPRODUCT(A2:B2,$K$1:$L$1)/SUM(A2:C2)", {"K1": 2, "L1": 3}, keep_constants=True)
    np.testing.assert_allclose(model.predict(mixes), (2 * mixes["Cement (kg)"] + 84) / mixes.iloc[:, :3].sum(axis=1))


@pytest.mark.parametrize(("text", "cure"), [("e^(-age/28)", r"exp\("), ("2*[age + 1]", "round brackets")])
def test_a_name_that_is_really_notation_is_explained(mixes, text, cure):
    with pytest.raises(FormulaFitError, match=cure):
        fit_formula(mixes, "fc", text)


def test_a_level_may_be_in_single_quotes_as_a_command_line_needs():
    typed = from_text("if(shape in ('round', 'it''s'), f'c, 2*f'c)")
    assert typed.text == from_text("""if(shape in ("round", "it's"), f'c, 2*f'c)""").text
    assert typed.predict({"shape": ["it's", "square"], "f'c": [3, 3]}).tolist() == [3, 6]


def test_a_relative_fit_is_least_squares_in_logarithms():
    from scipy.stats import linregress

    rng = np.random.default_rng(0)
    x = np.exp(rng.uniform(0, 6, 60))
    table = {"x": x, "y": 3 * x**1.5 * rng.lognormal(0, 0.2, 60)}
    line = linregress(np.log(x), np.log(table["y"]))
    model = formulafit.fit_formula(table, "y", "A*x^B", {"A": -1, "B": 1}, loss="relative", digits="full")
    assert model.predict(table) == pytest.approx(np.exp(line.intercept) * x**line.slope, rel=1e-6)
    assert model.errors["B"] == pytest.approx(line.stderr, rel=1e-4)
    squared = formulafit.fit_formula(table, "y", "A*x^B", {"A": 1, "B": 1})
    assert model.scores["test"]["ln_error"] < 0.25 < squared.scores["test"]["ln_error"]
    with pytest.raises(formulafit.FormulaFitError, match=r"above 0.*row 2"):
        formulafit.fit_formula({"x": x[:6], "y": [1, 0, 2, 3, 5, 4]}, "y", "A*x", {"A": 1}, loss="relative")
