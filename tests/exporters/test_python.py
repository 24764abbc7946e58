"""The exported module: it predicts as the model does, and is clean, typed Python."""

import ast
import inspect
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from printed import import_python, run_python
from printed_models import (
    FAMILIES,
    HEADERS,
    awkward_model,
    fitted_model,
    forest_rows,
    fresh_rows,
    long_sum,
    model_of,
    random_forest,
)
from random_formulas import awkward_rows, random_model, well_conditioned

import formulafit
from formulafit.core.columns import Column
from formulafit.core.formula import Branch, Const, Formula, IsIn, Var, at_most, call, evaluate, weighted_sum
from formulafit.core.model import Model
from formulafit.core.scoring.calibration import Calibration

pytestmark = pytest.mark.filterwarnings("error")

SYMBOLS = ["lambda", "lambda_", "np", "µ", "μ", "ﬁ", "fi", "I", "predict", "float", "_result", "INPUTS", "None", "y"]


def exported(model):
    return import_python(model.export("python"))


def assert_agrees(model, values):
    np.testing.assert_allclose(run_python(model.export("python"), values), evaluate(model.formula, values), rtol=1e-12)


def clashing_model():
    inputs = tuple(Column(f"column {symbol}", symbol) for symbol in SYMBOLS)
    formula = Formula(weighted_sum(range(2, 2 + len(inputs)), [Var(column.header) for column in inputs]))
    return Model(formula, inputs, Column("y", "y"))


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_predicts_the_same(family):
    assert_agrees(fitted_model(family), fresh_rows(fitted_model(family)))


def test_random_formulas_agree_and_are_undefined_on_the_same_rows():
    for seed in range(120):
        model, values = random_model(seed, 3 + seed % 3), awkward_rows(seed)
        source, expected = model.export("python"), evaluate(model.formula, values)
        steady = well_conditioned(model.formula, values)
        np.testing.assert_allclose(run_python(source, values)[steady], expected[steady], rtol=1e-9)
        module = import_python(source)
        for row in np.flatnonzero(steady)[::6]:
            alone = module.predict(**{name: values[c.header].tolist()[row] for name, c in module.INPUTS.items()})
            assert type(alone) is float
            assert alone == pytest.approx(expected[row], rel=1e-9, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("x/(0.12341-0.12291)", 1, 2000),
        ("cbrt(x)", -8, -2),
        ("-x^2", 3, -9),
        ("2^(x^2)", 3, 512),
        ("if(x > 0, ln(x), 7)", -1, 7),
        ("x + ln(1e15*1e15*1e15)", 0, 103.61632918),
        *((text, 0, np.nan) for text in ("exp(ln(x))", "x^x", "1/(1/x)", "tanh(1/x)", "if(ln(x) < 1, 1, 2)")),
        *(
            (text, 0, np.nan)
            for text in ("x + 1/0", "x + (-8)^0.5", "x + 10^400", "a = 0; x + 1/a", "a = -8; x + a^0.5")
        ),
        ("1/(1 + exp(x))", 710, np.nan),
        ("1^sqrt(x)", -1, np.nan),
        ("min(1, x^400)", 10, np.nan),
        ("sin(x)", 2e8, np.nan),
        ("1/x", np.inf, np.nan),
        ("2*x", None, np.nan),
    ],
)
def test_known_answers(text, x, expected):
    assert exported(formulafit.from_text(text)).predict(x=x) == pytest.approx(expected, rel=1e-9, nan_ok=True)


def test_arrays_broadcast_and_a_constant_needs_no_input():
    module = exported(formulafit.from_text("a*b"))
    assert module.predict(a=[[1], [2]], b=[1, 10]).tolist() == [[1, 10], [2, 20]]
    assert module.predict(a=[], b=1).shape == (0,)
    assert exported(formulafit.from_text("2.5")).predict() == 2.5


def test_symbols_become_legal_distinct_arguments():
    model = clashing_model()
    names = dict(zip(SYMBOLS, inspect.signature(exported(model).predict).parameters, strict=True))
    changed = {symbol: name for symbol, name in names.items() if symbol != name}
    assert changed == {"lambda": "lambda_2", "np": "np_", "µ": "μ_", "ﬁ": "fi_", "_result": "_result_", "None": "None_"}
    assert_agrees(model, {column.header: np.array([3.0**i]) for i, column in enumerate(model.inputs)})


def test_users_text_never_becomes_code():
    model = awkward_model()
    source = model.export("python")
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", node.names[0].name).partition(".")[0] for node in imports}
    assert modules == {"__future__", "numpy", "re", "typing", "unicodedata"}
    assert [column.header for column in import_python(source).INPUTS.values()] == [c.header for c in model.used]
    assert len(model.used) == len(HEADERS) + 1
    assert_agrees(model, model.data.values)


@pytest.mark.parametrize("levels", [("CEM I", "cem i", "28", "Self-cured", "TRUE", "None", "O'Neil"), ()])
def test_categories_are_matched_as_the_model_matches_them(levels):
    named = ("CEM I", "cem i", "28", "Self-cured", "TRUE", "None", "O'Neil")
    formula = Formula(weighted_sum(range(2, 9), [IsIn("kind", (level,)) for level in named], 100))
    model = Model(formula, (Column("kind", "kind", levels=levels),), Column("y", "y"))
    cells = [*named, " CEM\xa0 I ", "Cem I.", 28, 28.0, "28,0", "self–CURED", True, "none", "O’Neil", "\ufeffCEM I"]
    cells += ["other", "", " ", None, np.nan, "-", "n/a", "#N/A"]
    expected = model.predict({"kind": cells})
    assert np.isnan(expected[-7:]).all() and np.isfinite(expected[:-8]).all()
    np.testing.assert_array_equal(exported(model).predict(kind=cells), expected)


def test_in_range():
    inputs = (Column("x", "x", low=1.0, high=2.0), Column("kind", "kind", levels=("a", "b")))
    module = exported(Model(Formula(Var("x") + IsIn("kind", ("a",))), inputs, Column("y", "y")))
    assert module.in_range(x=[0.9, 1, 2, 2.1, np.nan], kind="B").tolist() == [False, True, True, False, False]
    assert module.in_range(x=1.5, kind="c") is False


def test_intervals_are_the_models():
    model = fitted_model("linear")
    calibration = Calibration.of(1.5, 0.05, np.random.default_rng(0).normal(size=60))
    module, predicted = exported(replace(model, calibration=calibration)), np.array([-5.0, 40.0, np.nan])
    margin = calibration.limit("to", 0.9).factor * (1.5 + 0.05 * abs(predicted))
    np.testing.assert_allclose(module.interval(predicted), [predicted - margin, predicted + margin])
    assert module.lower_bound(40, 0.8) == pytest.approx(calibration.limit("lower", 0.8).value(40))
    with pytest.raises(ValueError, match=r"not 0\.99"):
        module.interval(40, level=0.99)
    assert not hasattr(exported(replace(model, calibration=None)), "interval")


def test_deep_and_long_formulas_import():
    nested, tree, stairs = Var("x"), Const(0.0), Var("x")
    for level in range(95):
        nested = call("tanh", nested) if level % 2 else 1 / nested
        tree = Branch(at_most(Var("x"), 1 - level / 95), tree, Const(level + 1.0))
        stairs = Branch(at_most(Var("x"), 1 - level / 95), stairs, Var("x") * level)
    for model in (*(model_of(Formula(node)) for node in (nested, tree, stairs)), long_sum(4000)):
        assert_agrees(model, {"x": np.linspace(0, 1.1, 50)})


def test_a_forest_is_walked_as_tables():
    model, values = random_forest(trees=20, leaves=300), forest_rows(2000)
    values["x"][0], values["kind"][1] = np.nan, None
    assert model.export("python").count("= _tree(") == 20
    assert_agrees(model, values)
    module = exported(model)
    assert module.predict(x=0.5, z=0.5, kind="a") == model.predict({"x": 0.5, "z": 0.5, "kind": "a"})[0]
    assert module.predict(x=[], z=[], kind=[]).shape == (0,)


def test_modules_pass_ruff_and_mypy(need_module, tmp_path):
    need_module("ruff"), need_module("mypy")
    models = [*map(fitted_model, FAMILIES), *map(random_model, range(25)), awkward_model(), clashing_model()]
    models += [formulafit.from_text("2.5"), formulafit.from_text("A/B^wc", {"A": 100, "B": 8}), random_forest(2, 30)]
    for number, model in enumerate(models):
        model.export("python", tmp_path / f"model{number}.py")
    ruff = ["ruff", "check", "--isolated", "--select=E,F,W,I,B,UP,SIM,C4,RET,NPY,RUF100", "--line-length=320"]
    for command in (ruff, ["mypy", "--strict"]):
        run = subprocess.run([sys.executable, "-m", *command, "."], cwd=tmp_path, capture_output=True, check=False)
        assert run.returncode == 0, run.stdout.decode()[:3000]


@pytest.mark.parametrize("family", FAMILIES)
def test_lines_fit(family):
    assert [line for line in fitted_model(family).export("python").splitlines() if len(line) > 88] == []
