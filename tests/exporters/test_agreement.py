"""predict(), the exported Python and the workbook, recalculated by three engines, give the same numbers."""

import inspect
import runpy
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from random_formulas import INPUTS, awkward_rows, random_model, well_conditioned
from spreadsheets import Values, numbers, recalculated

import formulafit
from formulafit.core.columns import Column
from formulafit.core.dataset import Dataset
from formulafit.core.formula import OPERATORS, Call, Compare, evaluate
from formulafit.core.formula.evaluation import Scope
from formulafit.core.host import host

ENGINES = ("ironcalc", "libreoffice", "libreoffice de-DE", "pyopenvba")
# PySR needs Julia. Its formulas are read by our parser, so the random ones stand for them.
FAMILIES = [name for name, family in host().families.items() if name != "pysr" and not family.unavailable()]
SEEDS = range(110)
# pyOpenVBA is too slow for all.
FEW = 12
ROWS = awkward_rows(0)

# Formula text, the values of x, and the right results.
CASES = {
    "digits": ("x/(0.12341-0.12291)", [1], [2000]),
    "cube root": ("cbrt(x)", [-8, 0, 27], [-2, 0, 3]),
    "minus and power": ("-x^2", [3], [-9]),
    "power of a power": ("2^(x^2)", [3], [512]),
    "natural logarithm": ("ln(x)", [3, 0, -1], [1.0986122886681098, np.nan, np.nan]),
    "zero to the zero": ("x^x", [0, 2, -2, -0.5], [np.nan, 4, 0.25, np.nan]),
    "odd root": ("x^0.2", [-32, 32], [np.nan, 2]),
    "fractions": ("x^(2/3) + x^(3/2)", [-8, 0, 64], [np.nan, 0, 528]),
    "a third": ("x^(1/3)", [-8, 8], [np.nan, 2]),
    "undefined on the way": ("exp(ln(x))", [0, 2], [np.nan, 2]),
    "undefined test": ("if(sqrt(x) <= 1, 1, 2)", [-1, 4], [np.nan, 2]),
    "side not taken": ("a = ln(x); if(x > 0, a, 7)", [-1, 1], [7, 0]),
    "outside asin": ("min(1, asin(x))", [2, 0], [np.nan, 0]),
    "huge angle": ("sin(x)", [2e8, 0], [np.nan, 0]),
    "blank": ("x + 1", [np.nan, 0], [np.nan, 1]),
}


def agree(found, expected):
    assert len(found) == len(expected)
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=0, equal_nan=True)


def on_rows(model, values):
    """`model` with these rows on its Data sheet."""
    values = {c.header: np.array(values[c.header], dtype=object if c.is_category else float) for c in model.inputs}
    order = np.arange(len(next(iter(values.values()))))
    return replace(model, data=Dataset(model.inputs, model.target, values, order + 1.0, order, order), held_out=None)


def exported_python(model, values, folder):
    predict = runpy.run_path(str(model.export("python", folder / "model.py")))["predict"]
    names = inspect.signature(predict).parameters
    found = predict(**{name: values[column.header] for name, column in zip(names, model.used, strict=True)})
    return np.broadcast_to(found, len(next(iter(values.values()))))


def predictions(book, heading="Predicted"):
    return numbers(book.column("Data", heading))


def mixes():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"Cement (kg/m³)": rng.uniform(200, 500, 60).round(1), "w/c": rng.uniform(0.3, 0.7, 60)})
    table["age"], table["Curing"] = rng.choice([3, 7, 28, 90], 60), rng.choice(["air", "water", "steam"], 60)
    strength = 0.02 * table["Cement (kg/m³)"] / table["w/c"] * np.log(table["age"]) + 9 * (table["Curing"] == "air")
    return table.assign(strength=strength + rng.normal(0, 1, 60))


@pytest.fixture(scope="module")
def models():
    found = {}
    for name in FAMILIES:
        budget = {"work": 3000} if host().family(name).searches else {}
        found[name] = formulafit.fit(mixes(), "strength", name, jobs=1, **budget)
    x = np.arange(1.0, 41)
    slope = formulafit.fit(pd.DataFrame({"x": x * 1e5, "y": 5 + 2 * x}), "y", "m5p", test_fraction=0)
    bent = formulafit.fit(pd.DataFrame({"x": x, "y": np.where(x <= 20, 2 * x, 100 - x)}), "y", "m5p", test_fraction=0)
    reserved = ["S", "N", "E", "I", "lambda", "C", "R", "C3A", "SF1"]
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (40, 9)), columns=reserved)
    named = formulafit.fit(table.assign(y=2 * table["E"] + table["S"]), "y", "linear", test_fraction=0)
    found["small slope"] = on_rows(slope, {"x": [1e6]})
    found["boundary"] = on_rows(bent, {"x": [10, 30, 20.5, 20.500001]})
    found["reserved names"] = on_rows(named, dict.fromkeys(reserved, (1,)) | {"E": [3], "S": [5]})
    return found | {name: on_rows(formulafit.from_text(text), {"x": x}) for name, (text, x, _) in CASES.items()}


@pytest.fixture(scope="module")
def files(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("agreement")
    found = {
        name: model.export(
            "excel", folder / f"{name}.xlsx", new_rows=0, contours=False, data="live" if name != "forest" else "auto"
        )
        for name, model in models.items()
    }
    # One sheet of every random formula, since each workbook costs LibreOffice a moment.
    study = {f"seed {seed}": random_model(seed) for seed in SEEDS}
    for name, some in {"": study, "few ": dict(list(study.items())[:FEW])}.items():
        path = folder / f"{name}random.xlsx"
        found[f"{name}random"] = on_rows(random_model(0), ROWS).export("excel-study", path, models=some)
        found[f"{name}pasted"] = pasted(some.values(), folder / f"{name}pasted.xlsx")
    found["planted"] = planted(models["linear"], found["linear"], folder / "planted.xlsx")
    found["typed"] = typed(folder / "typed.xlsx")
    found["switch"] = switch(folder / "switch.xlsx")
    return found


def cell_cases():
    """Models, cells as users type them, and the right results."""
    free = formulafit.from_text('2*(x == "Round bar") + 3*(x in ("round  BAR", "Öl")) + 1')
    words = [" ROUND  bar ", "öL", "Flat", "other"]

    def fitted(levels, y, **options):
        return formulafit.fit({"x": levels * 3, "y": y * 3}, "y", "linear", test_fraction=0, **options)

    step = replace(formulafit.from_text("if(x <= 0.5, 10, 20) + x"), inputs=(Column("x", "x", low=0, high=1),))
    return {
        "any text": (free, words, [6, 4, 1, 1]),
        "words": (fitted(["Round bar", "Öl", "flat"], [6, 4, 1]), words, [6, 4, 1, np.nan]),
        "classes": (
            fitted([32.5, 42.5, 0.00001, 7], [6, 4, 1, 9], categories=["x"]),
            [32.5, 42.5, "42.5", "42,5", 0.00001, 7, 52.5, 425],
            [6, 4, 4, 4, 1, 9, np.nan, np.nan],
        ),
        "codes": (fitted(["007", "1,10", "a"], [6, 4, 1]), ["007", 7, "1,10", 1.1, 8], [6, 6, 4, 4, np.nan]),
        "logical levels": (fitted(["TRUE", "FALSE", "?!"], [6, 4, 1]), [True, False, "true", 2], [6, 4, 6, np.nan]),
        "switch": (step, [True, False, 1, 0, "maybe", None], [21, 10, 21, 10, np.nan, np.nan]),
    }


CELLS = cell_cases()


def typed(path):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Locale").write_formula("A1", '=42.5&""')
        for name, (model, cells, _) in CELLS.items():
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["x", "y"])
            for row, cell in enumerate(cells, 2):
                sheet.write_row(row - 1, 0, [cell, model.export("excel-formula", cells=f"A{row}")])
    return path


def switch(path):
    """A workbook with TRUE in its calculator, and TRUE and FALSE among its new rows."""
    book = openpyxl.load_workbook(CELLS["switch"][0].export("excel", path, new_rows=2))
    book["Calculator"]["D7"], book["New rows"]["B11"], book["New rows"]["B12"] = True, True, False
    book.save(path.with_stem("switched"))
    return path.with_stem("switched")


def pasted(models, path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Data")
        for position, column in enumerate(INPUTS):
            for row, value in enumerate(ROWS[column.header], start=1):
                if not pd.isna(value):
                    (sheet.write_string if column.is_category else sheet.write_number)(row, position, value)
        for seed, model in enumerate(models):
            sheet.write_string(0, len(INPUTS) + seed, f"Predicted by seed {seed}")
            for row in range(1, len(ROWS["x"]) + 1):
                sheet.write_formula(
                    row, len(INPUTS) + seed, model.export("excel-formula", cells=f"A{row + 1}:E{row + 1}")
                )
    return path


def planted(model, source, path):
    """The workbook with one input changed by a millionth, and every cached value left as it was."""
    value = float(model.data.values["w/c"][0])
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(f">{value}<".encode(), f">{value * 1.000001}<".encode()))
    return path


@pytest.fixture(scope="module", params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture(scope="module")
def books(engine, files, need_program):
    if engine == "pyopenvba":
        files = files | {name: files[f"few {name}"] for name in ("random", "pasted")}
        del files["forest"]
    files = {name: path for name, path in files.items() if not name.startswith("few ")}
    return dict(zip(files, recalculated(engine, list(files.values()), need_program), strict=True))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_familys_python_agrees(family, models, tmp_path):
    model = models[family]
    agree(exported_python(model, model.data.values, tmp_path), model.predict(mixes()))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_familys_workbook_agrees(family, engine, models, books):
    if (family, engine) == ("forest", "pyopenvba"):
        pytest.skip("a forest takes pyOpenVBA minutes")
    model, book = models[family], books[family]
    agree(predictions(book), model.predict(mixes()))
    typed = {column.header: [book.named(f"in_{column.symbol}")] for column in model.used}
    agree([book.named("Prediction")], model.predict(typed))


def test_a_planted_wrong_value_is_caught(models, files, books):
    expected = models["linear"].predict(mixes())
    agree(predictions(Values(files["planted"])), expected)
    with pytest.raises(AssertionError, match="Mismatched elements: 1 / 60"):
        agree(predictions(books["planted"]), expected)


@pytest.mark.parametrize("case", CASES)
def test_a_known_answer_everywhere(case, models, files, books, tmp_path):
    model, (_, x, expected) = models[case], CASES[case]
    agree(model.predict({"x": x}), expected)
    agree(exported_python(model, model.data.values, tmp_path), expected)
    agree(predictions(Values(files[case])), expected)
    agree(predictions(books[case]), expected)


def test_fitted_known_answers_everywhere(models, books, tmp_path):
    for name, expected in {"small slope": [25], "reserved names": [11], "boundary": [22.07, 67.31]}.items():
        model = models[name]
        predicted = model.predict(model.data.values)
        assert predicted[: len(expected)] == pytest.approx(expected, abs=0.006)
        agree(predictions(books[name]), predicted)
        agree(exported_python(model, model.data.values, tmp_path), predicted)
    assert any("2e−5·x" in str(row[0]) for row in books["small slope"].rows("Equation"))
    assert books["boundary"].column("Data", "Leaf") == [1, 2, 1, 2]


def test_random_formulas_in_python(tmp_path):
    for seed in SEEDS:
        model = random_model(seed)
        steady = well_conditioned(model.formula, ROWS)
        agree(exported_python(model, ROWS, tmp_path)[steady], evaluate(model.formula, ROWS)[steady])


def engine_departs(engine, formula):
    """The rows on which an engine's own arithmetic is known to differ from ours."""
    scope = Scope(formula, ROWS)
    departs = np.zeros(scope.rows, dtype=bool)
    for node in formula.nodes():
        if isinstance(node, Call) and node.op in ("exp", "pow"):
            args = [scope.value(arg) for arg in node.args]
            with np.errstate(all="ignore"):
                size = np.abs(OPERATORS[node.op].value(*args))
            # ironcalc carries on after an overflow, and LibreOffice refuses a power that underflows.
            extreme = np.isinf(size) if engine == "ironcalc" else (size < 2.3e-308) & (node.op == "pow")
            departs |= extreme & (args[0] != 0)
        elif isinstance(node, Compare):
            # Spreadsheets compare 15 digits, and ironcalc also takes anything below 1e-15 for 0.
            left, right = scope.value(node.left), scope.value(node.right)
            blur = 4e-15 * np.maximum(np.abs(left), engine == "ironcalc")
            departs |= (left != right) & (np.abs(left - right) < blur)
    return departs


@pytest.mark.parametrize("export", ["random", "pasted"])
def test_random_formulas_in_a_sheet(export, engine, books):
    defined = undefined = 0
    headings, *rows = books[export].rows("Data")
    seeds = SEEDS[:FEW] if engine == "pyopenvba" else SEEDS
    for seed in seeds:
        formula = random_model(seed).formula
        expected = evaluate(formula, ROWS)
        checked = well_conditioned(formula, ROWS) & ~engine_departs(engine, formula)
        cells = [row[headings.index(f"Predicted by seed {seed}")] for row in rows]
        np.testing.assert_allclose(numbers(cells)[checked], expected[checked], rtol=1e-9, err_msg=f"seed {seed}")
        assert all(str(cells[row]).startswith("#") for row in np.flatnonzero(checked & np.isnan(expected)))
        defined += np.sum(checked & np.isfinite(expected))
        undefined += np.sum(checked & np.isnan(expected))
    assert defined + undefined > 0.95 * len(seeds) * len(rows)
    assert min(defined, undefined) > 0.3 * len(seeds) * len(rows)


def test_the_random_formulas_use_every_node_and_operator():
    nodes = [node for seed in range(100) for node in random_model(seed).formula.nodes()]
    assert {getattr(node, "op", None) for node in nodes} >= {*OPERATORS, "<=", "<", ">=", ">", "==", "!="}
    assert len({type(node) for node in nodes}) == 8


@pytest.mark.parametrize("case", CELLS)
def test_cells_as_users_type_them_mean_the_same_everywhere(case, engine, books, tmp_path):
    model, cells, expected = CELLS[case]
    assert books["typed"].cell("Locale", "A1") == ("42,5" if "de-DE" in engine else "42.5")
    agree(model.predict({"x": cells}), expected)
    agree(numbers(books["typed"].column(case, "y")), expected)
    if model.used[0].is_category:
        agree(exported_python(model, {"x": cells}, tmp_path), expected)


def test_a_workbook_takes_true_and_false(books):
    book = books["switch"]
    assert [book.named("Prediction"), *book.column("New rows", "Predicted")] == [21, 21, 10]
    assert [book.column("Calculator", "Check")[0], *book.column("New rows", "Check")] == ["In range"] * 3
    assert "within" in book.named("Status")
