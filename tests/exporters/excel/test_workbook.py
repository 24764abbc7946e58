import re
import zipfile
from dataclasses import replace

import ironcalc
import numpy as np
import openpyxl
import pandas as pd
import pytest
from spreadsheets import Values, numbers, recalculated, with_ironcalc
from xlsxwriter.utility import xl_rowcol_to_cell

import formulafit
from formulafit import FormulaFitError
from formulafit.core.columns import Column
from formulafit.core.dataset import Dataset
from formulafit.core.exporter import Review
from formulafit.core.formula import Branch, Const, Formula, IsIn, Ref, Step, Var, at_most, call, weighted_sum
from formulafit.core.host import host
from formulafit.core.model import Model
from formulafit.core.scoring.calibration import Calibration
from formulafit.core.scoring.metrics import METRICS, score
from formulafit.exporters.excel.syntax import excess

CURING = "=Curing <b>&%_#"
LEVELS = tuple(f"plant number {number}" for number in range(300))
X, KIND = Var("x"), Column("kind", "kind", levels=LEVELS)


def cut(low, high, leaf):
    """A balanced tree over x, with a leaf for each whole number."""
    if high - low == 1:
        return leaf(low)
    middle = (low + high) // 2
    return Branch(at_most(X, middle - 0.5), cut(low, middle, leaf), cut(middle, high, leaf))


def large_models():
    """Formulas that each break one of Excel's limits if they are written in one cell."""
    leaves = tuple(Step(f"LM{i}", weighted_sum([i + 0.25, -i], [X, IsIn("kind", LEVELS[:9])], 3)) for i in range(90))
    grove = tuple(
        Step(
            f"tree{t}", Branch(IsIn("kind", LEVELS[t::2]), cut(0, 400, lambda i, t=t: Const(i * 1.5 + t)), Const(-1.0))
        )
        for t in range(2)
    )
    deep = X
    for _ in range(90):
        deep = call("cbrt", deep)
    formulas = {
        "model tree": Formula(cut(0, 90, lambda i: Ref(f"LM{i}")), leaves),
        "tree": Formula(cut(0, 400, lambda i: Const(i / 7))),
        "forest": Formula((Ref("tree0") + Ref("tree1")) / 2, grove),
        "curved leaves": Formula(cut(0, 400, lambda i: call("ln", X - 3) * (i + 0.5))),
        "long sum": Formula(weighted_sum([i / 8 for i in range(900)], [call("abs", X - i) for i in range(900)])),
        "deep": Formula(deep),
    }
    values = {
        "x": np.array([0, 0.5, 44.5, 44.500001, 200, 1e3, np.nan, 7]),
        "kind": np.array([*LEVELS[::49], "?"], object),
    }
    inputs, target, order = (Column("x", "x", low=0, high=400), KIND), Column("y", "y"), np.arange(8)
    data = Dataset(inputs, target, values, order + 1.0, order, order)
    return {name: Model(formula, inputs, target, data=data) for name, formula in formulas.items()}


LARGE = large_models()


def named_cell(book, name):
    ((sheet, address),) = book.defined_names[name].destinations
    return book[sheet][address.replace("$", "").partition(":")[0]]


@pytest.fixture(scope="module")
def files(table, tree, edit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbooks")
    network = formulafit.fit(table, "Strength", "ann", test_fraction=0.2)
    gaps = replace(tree, unseen=np.where(np.arange(150) % 50, tree.unseen, np.nan))
    small = pd.DataFrame({"x": [1, 2, 3, 4, 5], "y": [10, 20, 30, 0, 7]})
    shifted = formulafit.from_text("10*x + 10 + 0*sqrt(3 - x)")
    data = Dataset.of(shifted.inputs, shifted.target, {"x": small["x"].to_numpy(float)}, small["y"].to_numpy(float))
    models = {"m5p": tree, "network": network, "gaps": gaps, "shifted": replace(shifted, data=data), **LARGE}
    models |= {
        "constant": replace(tree, formula=Formula(Const(0.1)), candidates=()),
        "typed": formulafit.from_text("1/x"),
    }
    found = {name: model.export("excel", folder / f"{name}.xlsx", new_rows=8) for name, model in models.items()}
    tables = [Review("Data", ("One line.",), ("Family", "R²"), (("=m5p", 0.5), ("ann", float("nan"))))]
    study = {"m5p": tree, "ann": network}
    found["study"] = tree.export("excel-study", folder / "study.xlsx", models=study, tables=tables)

    # Most edits concern the calculator alone, and each copy of the rows would be calculated again.
    sources = found | {"bare": tree.export("excel", folder / "bare.xlsx", new_rows=8, data="none")}

    def setter(name, value, source="bare"):
        return source, lambda book: setattr(named_cell(book, name), "value", value)

    def clear(book):
        # openpyxl saves an emptied cell as a number without a value, which ironcalc loads as 0.
        cell = named_cell(book, "in_age")
        del cell.parent[cell.coordinate]

    def paste(book):
        corner = named_cell(book, "New_inputs")
        rows = [(300, 28, "air"), (900, 28, "air"), (None, 28, "air"), ("n/a", 28, "air"), (300, 28, "a*")]
        for down, row in enumerate(rows):
            for across, value in enumerate(row):
                corner.offset(down, across).value = value

    def raise_intercepts(book):
        for row in range(len(tree.formula.steps)):
            named_cell(book, "Leaf_coefficients").offset(row, 0).value += 100

    changes = {
        "blank": ("bare", clear),
        "text": setter("in_age", "28 days"),
        "unseen": setter(f"in_{tree.symbols[CURING]}", "steam"),
        "curve": setter("Curve_input", "age"),
        "no curve": setter("Curve_input", "slump"),
        "below zero": setter(f"in_{tree.inputs[0].symbol}", -900),
        "outside": setter("in_age", 365),
        "pole": setter("in_x", 0, "typed"),
        "weight": setter("Network_weights", 9.0, "network"),
        "study age": setter("in_age", 3, "study"),
        "pasted": ("bare", paste),
        "intercepts": ("m5p", raise_intercepts),
    }
    return found | {name: edit(sources[of], folder / f"{name}.xlsx", change) for name, (of, change) in changes.items()}


@pytest.fixture(scope="module", params=["ironcalc", "libreoffice de-DE"])
def books(request, files, need_program):
    return dict(zip(files, recalculated(request.param, list(files.values()), need_program), strict=True))


def comparable(cell):
    return "error" if str(cell).startswith("#") else None if cell == "" else cell


@pytest.mark.parametrize("name", ["m5p", "network", "gaps", "shifted", "constant", "typed", "study", *LARGE])
def test_every_cached_value_is_what_its_formula_gives(name, files, books):
    cached = Values(files[name])
    # The hidden sheet and the nodes hold no formulas.
    for sheet in set(cached.book.sheetnames) - {"formulafit", "Nodes"}:
        for (row, column), value in np.ndenumerate(np.array(cached.rows(sheet), dtype=object)):
            address = xl_rowcol_to_cell(row, column)
            stored, found = comparable(value), comparable(books[name].cell(sheet, address))
            if stored != found:
                assert found == pytest.approx(stored, rel=1e-9, abs=1e-10), f"{sheet}!{address}"


@pytest.mark.parametrize("name", LARGE)
def test_a_large_formula_gives_its_predictions(name, books):
    expected = LARGE[name].predict(LARGE[name].data.values)
    np.testing.assert_allclose(numbers(books[name].column("Data", "Predicted")), expected, rtol=1e-9)


@pytest.mark.parametrize("name", LARGE)
def test_a_large_formula_is_spread_within_excels_limits(name, files):
    model, book = LARGE[name], openpyxl.load_workbook(files[name])
    formulas = [cell.value for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert not any(map(excess, formulas))
    with pytest.raises(FormulaFitError, match="does not fit in one cell"):
        replace(model, formula=Formula(model.formula.result * model.formula.result, model.formula.steps)).export(
            "excel-formula"
        )


@pytest.mark.parametrize("name", ["blank", "text", "unseen"])
def test_a_missing_input_is_an_error_never_a_number(name, books):
    assert books[name].named("Prediction") == "#N/A"
    assert books[name].named("Status") == "Fill in every input."


def test_the_calculator_flags_extrapolation_and_poles(books):
    assert "within" in books["m5p"].named("Status")
    assert "Outside" in books["outside"].named("Status")
    assert "Above the range" in books["outside"].column("Calculator", "Check")
    assert "undefined" in books["pole"].named("Status")
    assert books["below zero"].named("Prediction") < 0
    assert books["below zero"].named("Status") == "Predicted at or below 0. Outside the training range"


@pytest.mark.parametrize(("name", "picked"), [("m5p", 0), ("curve", 1), ("outside", 0)])
def test_the_curve_follows_the_picked_input_with_the_others_as_typed(name, picked, tree, books):
    book, column = books[name], tree.inputs[picked]
    x = np.linspace(column.low, column.high, 41)
    rows = {c.header: [book.named(f"in_{c.symbol}")] * 41 for c in tree.inputs} | {column.header: x}
    drawn = [book.column("Curve", label) for label in ("Input", "Predicted", "90% interval, from", "90% interval, to")]
    np.testing.assert_allclose(drawn, [x, tree.predict(rows), *tree.interval(rows)], rtol=1e-9)
    assert book.rows("Curve")[0][:2] == (book.named(f"in_{column.symbol}"), book.named("Prediction"))
    assert set(books["no curve"].column("Curve", "Predicted")) == {"#N/A"}


def test_pasted_rows_are_predicted_and_checked(tree, books):
    expected = tree.predict({"Cement (kg/m³)": [300, 900], "age": [28, 28], CURING: ["air", "air"]})
    predicted, checks = (books["pasted"].column("New rows", name)[:6] for name in ("Predicted", "Check"))
    assert predicted[:2] == pytest.approx(expected, rel=1e-9)
    assert [*map(comparable, predicted[2:])] == ["error"] * 3 + [None]
    assert checks[:5] == ["In range", "Outside the training range", *["Missing or invalid input"] * 3]


def test_the_formulas_really_use_the_tables(table, tree, books):
    assert numbers(books["intercepts"].column("Data", "Predicted")) == pytest.approx(tree.predict(table) + 100)
    assert books["intercepts"].named("Prediction") == pytest.approx(books["m5p"].named("Prediction") + 100)
    assert books["weight"].named("Prediction") != pytest.approx(books["network"].named("Prediction"))


def test_the_leaf_that_applies_and_its_rule_are_shown(books):
    rules = {row[1]: row[2] for row in books["model tree"].rows("Leaves")[4:]}
    assert (rules["LM0"], rules["LM7"]) == ("x ≤ 0.5", "6.5 < x ≤ 7.5")
    assert (books["model tree"].named("in_x"), books["model tree"].named("Leaf")) == (200, "LM89")


def test_live_scores_are_the_models_own(tree, books):
    shown = {row[0]: row[1:3] for row in books["m5p"].rows("Scores")}
    for name, metric in METRICS.items():
        assert shown[metric.label] == pytest.approx((tree.scores["train"][name], tree.scores["test"][name]))


def test_r_squared_is_not_passed_off_as_r2_and_undefined_rows_are_counted(books):
    shown = {row[0]: row[1] for row in books["shifted"].rows("Scores")}
    expected = score(np.array([10.0, 20, 30, 0, 7]), np.array([20, 30, 40, np.nan, np.nan]))
    assert [shown[label] for label in ("R²", "Rows", "Undefined rows")] == pytest.approx([expected["r2"], 5, 2])
    assert shown["R²"] < 0 < shown["r²"]


def test_one_calculator_feeds_every_model_of_a_study(table, tree, books):
    book = books["study age"]
    typed = {column.header: [book.named(f"in_{column.symbol}")] for column in tree.inputs}
    assert typed["age"] == [3]
    assert book.named("Prediction_1") == pytest.approx(tree.predict(typed)[0])
    assert book.named("Prediction_2") < books["study"].named("Prediction_2")
    assert book.book.sheetnames[:2] == ["Calculator", "Data (2)"]
    assert [row[:2] for row in Values(books["study"].path).rows("Data (2)")[-2:]] == [("=m5p", 0.5), ("ann", None)]


def test_the_interval_is_the_conformal_one(tree, tmp_path):
    calibration = Calibration.of(2.0, 0.1, tuple(i / 10 for i in range(-19, 20)))
    path = replace(tree, calibration=calibration).export("excel", tmp_path / "a.xlsx", data="none", new_rows=0)
    (book,) = with_ironcalc([path])
    p = book.named("Prediction")
    found = [book.named(name) for name in ("Interval_from", "Interval_to", "Lower_bound")]
    assert found == pytest.approx([p - 1.8 * (2 + 0.1 * p), p + 1.8 * (2 + 0.1 * p), p - 1.8 * (2 + 0.1 * p)])
    few = replace(tree, calibration=Calibration.of(1.0, 0.0, (0.5, -0.5))).export(
        "excel", path, data="none", new_rows=0
    )
    assert str(Values(few).rows("Calculator")).count("Too few different mixes") == 2


def test_pandas_reads_the_rows_and_text_stays_text(table, tree, files):
    found = pd.read_excel(files["m5p"], sheet_name="Data", engine="openpyxl")
    assert found[CURING].tolist() == table[CURING].tolist()
    assert found["Predicted"].tolist() == pytest.approx(tree.predict(table), rel=1e-12)
    assert found["Residual"].tolist() == pytest.approx(table["Strength (MPa)"] - found["Predicted"])
    assert found["Predicted unseen"].tolist() == pytest.approx(tree.unseen, rel=1e-12)
    assert found["Group"].tolist() == tree.data.groups.tolist()


def test_the_file_has_charts_and_a_drop_down_but_no_macros_or_valueless_formulas(files):
    with zipfile.ZipFile(files["m5p"]) as package:
        parts = {name: package.read(name).decode() for name in package.namelist()}
    assert not any("vba" in name.lower() for name in parts)
    assert "<c:scatterChart>" in parts["xl/charts/chart1.xml"]
    assert "<formula1>Categories!$A$2:$A$4</formula1>" in parts["xl/worksheets/sheet1.xml"]
    empty = [cell for part in parts.values() for cell in re.findall(r"<c ([^>]*)><f>[^<]*</f><v></v>", part)]
    assert empty
    assert all('t="str"' in cell for cell in empty)


def test_no_cell_has_two_rules_for_ignoring_errors(files):
    with zipfile.ZipFile(files["m5p"]) as package:
        sheets = [package.read(name).decode() for name in package.namelist() if "worksheets/sheet" in name]
    for sheet in sheets:
        areas = " ".join(re.findall(r'<ignoredError sqref="([^"]*)"', sheet)).split()
        bounds = sorted(map(openpyxl.utils.range_boundaries, areas))
        assert [area[0] for area in bounds] + [16385] == [1] + [area[2] + 1 for area in bounds]
    assert re.search(r'sqref="[^"]*C1:E1048576[^"]*" numberStoredAsText.*sqref="[^"]*I1:[^"]*" formulaRange', sheets[1])


def test_a_sample_and_stored_predictions_are_declared(tree, tmp_path):
    some = replace(tree, data=tree.data.take(np.arange(40)), held_out=tree.held_out[:40])
    book = Values(some.export("excel", tmp_path / "a.xlsx", data="values", new_rows=0))
    assert "a sample of 40 of the table's 150 rows" in str(book.rows("Calculator"))
    assert book.column("Scores", "Unseen data (stored)")[0] == tree.scores["test"]["r2"]
    assert len(book.column("Data", "Predicted (stored value)")) == 40


def test_too_many_live_rows_are_refused():
    with pytest.raises(FormulaFitError, match="too many for 100,000 live rows"):
        LARGE["long sum"].export("excel", new_rows=100_000)


def test_each_review_gets_a_sheet(tree, tmp_path, monkeypatch):
    review = Review("Poles: a/b?", ("None found.",), ("Input", "Finding"), (("=x", "rises"),))
    monkeypatch.setattr(host(), "reviews", lambda model: [review, review])
    book = Values(tree.export("excel", tmp_path / "a.xlsx", data="none", new_rows=0))
    assert book.column("Poles a b", "Input") == book.column("Poles a b (2)", "Input") == ["=x"]


def test_the_named_lambda_predicts(tree, tmp_path):
    reserved = formulafit.from_text("C + 2*c + R*LM1 + ln([TRUE])")
    mix = {"Cement (kg/m³)": [300], "age": [28], CURING: ["air"]}
    for model, arguments, expected in [
        (tree, '300,28,"air"', tree.predict(mix)[0]),
        (tree, '300,Z99,"air"', "#N/A"),
        (reserved, "1,2,3,4,1", 17),
    ]:
        path = model.export("excel", tmp_path / "a.xlsx", named_lambda=True, data="none", new_rows=0)
        book = ironcalc.load_from_xlsx(str(path), "en", "UTC")
        book.set_user_input(0, 60, 2, f"=PREDICT({arguments})")
        book.evaluate()
        assert book.get_cell_value(0, 60, 2) == pytest.approx(expected)
    with pytest.raises(FormulaFitError, match="too large for a named LAMBDA"):
        LARGE["long sum"].export("excel", named_lambda=True)
