import json
import subprocess
import sys
import threading
from dataclasses import dataclass, replace

import pytest

import formulafit
from formulafit.addin import background, training
from formulafit.addin.block import from_blocks
from formulafit.addin.cells import FAILURE
from formulafit.core.formula import Formula, Var
from formulafit.core.host import host

LINE = [["x", "z", "y"], *([float(x), float(x * 7 % 11), 3.0 * x + x * 7 % 11] for x in range(3, 90, 4))]


@pytest.fixture
def stranger(monkeypatch):
    """A third-party family that finds another formula every time, as a timed search may, once `go` is set."""

    @dataclass(frozen=True)
    class Settings:
        tag: str = formulafit.setting("", "Tells one test's models from another's.")

    def fit(data, settings, context):
        context.progress(0.4, "Searching")
        fit.go.wait(60)
        fit.runs += 1
        if settings.tag == "crash":
            raise KeyError("oops")
        return [Formula(Var("x") * float(fit.runs + 1))]

    fit.runs, fit.go = 0, threading.Event()
    fit.go.set()
    monkeypatch.setitem(host().families, "odd", formulafit.Family("odd", "Never the same.", fit, Settings))
    return fit


def test_the_model_is_the_one_the_api_finds(ff, concrete):
    (model,) = from_blocks(ff("TRAIN", concrete, "Strength", "M5P", "seed=3; smoothing=false; drop=slag"))
    expected = formulafit.fit(formulafit.demo_table(), "strength", "m5p", seed=3, smoothing=False, drop="slag")
    assert (model.text, model.scores) == (expected.text, expected.scores)


def test_the_engineers_knowledge_is_typed_among_the_options(ff):
    table = [["b (mm)", "d (mm)", "A (mm2)"], *([x, z + 5, x * (z + 5) * (1 + x / 200)] for x, z, _ in LINE[1:])]
    for options, start in (
        ("dimensional=yes; reference=b=200", "Pi1 = [b (mm)]/200; "),
        ("define=hi=max(b, 1), b/hi=b/(hi + 5); base=min(hi, 999)*d", "hi = max([b (mm)], 1); "),
    ):
        (model,) = from_blocks(ff("TRAIN", table, "A", "linear", options))
        assert model.text.startswith(start) and model.scores["test"]["r2"] > 0.999


def test_the_same_request_never_trains_again(ff, stranger):
    first = ff("TRAIN", LINE, "y", "odd", "tag=a; seed=1")
    whole_columns = [*([*row, None] for row in LINE), *[[None, "", None, None]] * 500]
    assert ff("TRAIN", whole_columns, [["y"]], " ODD", [["seed", 1.0], ["jobs", 2.0], ["tag", "a"]]) == first
    assert stranger.runs == 6
    assert ff("TRAIN", [*LINE[:-1], [87.0, 4.0, 265.000001]], "y", "odd", "tag=a; seed=1") != first
    assert ff("TRAIN", LINE, "y", "odd", "tag=a; seed=2") != first


def test_a_restart_gives_the_stored_model(ff, stranger, monkeypatch):
    monkeypatch.setitem(host().families, "linear", replace(host().families["odd"], name="linear"))
    first = ff("TRAIN", LINE, "y", "linear", "seed=77")
    code = (
        "import json, sys; from formulafit.addin.functions import call; print(json.dumps(call(*json.load(sys.stdin))))"
    )
    request = json.dumps(["FF_TRAIN", [LINE, "y", "linear", "seed=77"]])
    again = subprocess.run([sys.executable, "-c", code], input=request, capture_output=True, text=True, check=True)
    assert json.loads(again.stdout) == first


def test_the_key_of_a_stored_model_is_the_same_in_every_version():
    key, _ = training.training_request([["x", "y"], [1.0, None], [2.5, "é"]], "y", "gp", [["seed=1; max_size=9"]])
    assert key == "48109edc42bbe670a465eb60e96cc25a"


def test_slow_training_goes_on_after_the_spreadsheet_has_its_answer(ff, stranger, monkeypatch):
    stranger.go.clear()
    monkeypatch.setattr(background, "FIRST_WAIT", 0.01)
    monkeypatch.setattr(background, "LATER_WAIT", 0.05)
    said = [ff("TRAIN", LINE, "y", "odd", "tag=slow")[0][0]]
    while "(7% done)" not in said[-1] and len(said) < 500:
        said.append(ff("TRAIN", LINE, "y", "odd", "tag=slow")[0][0])
    assert all(text.startswith(f"{FAILURE}Still working") for text in said) and "(7% done)" in said[-1]
    stranger.go.set()
    monkeypatch.setattr(background, "LATER_WAIT", 60)
    assert from_blocks(ff("TRAIN", LINE, "y", "odd", "tag=slow")) and stranger.runs == 6


def test_a_plugins_crash_is_one_line_and_a_log_entry(ff, stranger, home):
    ((message,),) = ff("TRAIN", LINE, "y", "odd", "tag=crash")
    assert message.startswith(FAILURE) and "KeyError" in message and "Traceback" not in message
    assert "Traceback" in (home / "addin.log").read_text()
    assert ["odd", "yes", "Never the same.", "", "tag="] in ff("FAMILIES")


@pytest.mark.parametrize("name", host().families)
def test_every_family_works_or_says_why_not(ff, name):
    family = host().families[name]
    if name == "pysr" and not family.unavailable():
        pytest.skip("a real PySR search takes minutes")
    block = ff("TRAIN", LINE, "y", name, "work=2000" if family.searches else None)
    if family.unavailable():
        assert "cannot run here" in block[0][0]
        return
    (model,) = from_blocks(block)
    columns = dict(zip(LINE[0], zip(*LINE[1:], strict=True), strict=True))
    assert ff("PREDICT", block, LINE) == [[value] for value in model.predict(columns)]
    for function in ("FORMULA", "LATEX", "PYTHON", "METRICS", "FRONT", "COEFFICIENTS", "SENSITIVITY"):
        assert "went wrong" not in str(ff(function, block)[0][0]), function


def test_a_model_too_large_for_cells_works_by_its_path(ff, small, monkeypatch):
    monkeypatch.setattr("formulafit.addin.block.MAX_BLOCK_ROWS", 120)
    ((message,),) = ff("TRAIN", small, "strength", "forest", "trees=10")
    assert "too large for cells" in message
    path = message.rpartition("block: ")[2]
    assert ff("PREDICT", path, small[:2]) == [[formulafit.load(path).predict(formulafit.demo_table())[0]]]


def test_constraints_and_no_rows(ff, small):
    block = ff("TRAIN", small, "strength", "gp", "work=4000; increasing=age; require=slag; lower=0; no_rows=true")
    (model,) = from_blocks(block)
    assert (model.constraints.increasing, model.constraints.lower) == (("age (days)",), 0) and model.data is None
    assert "cannot honour" in ff("TRAIN", small, "strength", "m5p", "increasing=age")[0][0]


def test_an_ambiguous_table_names_the_option_that_settles_it(ff):
    data = [[-200.0, *row[1:]] if number in (3, 5, 9, 11) else row for number, row in enumerate(LINE)]
    assert "Give missing=-200 if" in ff("TRAIN", data, "y", "linear")[0][0]
    assert from_blocks(ff("TRAIN", data, "y", "linear", "missing=-200"))[0].scores["train"]["rows"] == len(LINE) - 5


def test_a_blank_can_be_zero_and_the_family_can_be_an_option(ff):
    data = [["x", "slag", "y"], *([float(x), float(x % 3) or None, 2.0 * x + x % 3 + x % 7 / 10] for x in range(30))]
    (model,) = from_blocks(ff("TRAIN", data, "y", None, "family=m5p; smoothing=false; blank_is_zero=slag; folds=3"))
    assert (model.family, model.scores["train"]["rows"], len(model.folds)) == ("m5p", 30, 3)
    assert "given twice" in ff("TRAIN", data, "y", "linear", "family=m5p")[0][0]


def test_own_formula_with_fitted_constants(ff):
    data = [["wc", "f"], [0.4, 43.527528], [0.5, 35.355339], [0.6, 28.717459]]
    for constants in ("A=90; B=5", [["A", 90.0, None, None], ["B", 5.0, 1.0, 20.0]]):
        rows = ff("COEFFICIENTS", ff("MODEL", "A/B^wc", data, "f", constants))
        assert {row[0]: row[1] for row in rows[1:]} == pytest.approx({"A": 100, "B": 8}, rel=1e-4)
    assert ff("PREDICT", ff("MODEL", "=A*W", None, None, "A=3", "columns=W=water/2"), [["water"], [4]]) == [[6]]
    assert "give the target" in ff("MODEL", "2*wc", data)[0][0]
