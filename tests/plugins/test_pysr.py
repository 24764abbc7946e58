"""The pysr family, without Julia and without the network. scripts/pysr_real_search.py runs the real thing."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import formulafit
from formulafit import FormulaFitError, testing
from formulafit.core.formula import Const, Formula, IsIn, Var, evaluate, parse_definition
from formulafit.plugins.pysr import installation, search
from formulafit.plugins.pysr.hall_of_fame import HallOfFame, to_node
from formulafit.plugins.pysr.julia import julia_function, translate
from formulafit.plugins.search.kernels.opcodes import CODES

STANDIN = Path(__file__).parents[1] / "support" / "pysr_standin.py"
HEADING = "Complexity,Loss,Equation\n"


@pytest.fixture
def standin(monkeypatch, tmp_path):
    """`standin(mode)` sets up a stand-in, and gives a function that reads what it was asked for."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    record = tmp_path / "record.json"

    def use(mode):
        monkeypatch.setenv(installation.VARIABLE, f'"{sys.executable}" "{STANDIN}" {mode} "{record}"')
        return lambda: json.loads(record.read_text())

    yield use
    assert not list(tmp_path.glob("formulafit-pysr-*"))


def fit(table=None, **options):
    return formulafit.fit(table or testing.sample_table(), "strength", "pysr", test_fraction=0.2, **options)


def assert_ended(*pids):
    """A process that has ended may linger as a zombie until it is collected."""
    for pid in pids if sys.platform == "linux" else ():
        status, deadline = Path(f"/proc/{pid}/status"), time.monotonic() + 10
        while status.exists() and "zombie" not in status.read_text():
            assert time.monotonic() < deadline
            time.sleep(0.05)


@pytest.mark.parametrize("check", testing.FAMILY_CHECKS)
def test_contract(check, standin):
    standin("works")
    check("pysr")


def test_the_current_pysr_accepts_the_request(standin, need_module):
    need_module("pysr")
    asked = standin("juliacall")
    x = np.linspace(-2, 2, 40)
    table = {"w/c": x, "kind": ["a", "b"] * 20, "strength": 3 / (1 + np.exp(-2 * x))}
    own = "sigmoid(rm) = 1/(1+exp(-rm))"
    model = fit(table, operators="+ * ln square", custom_operators=own, loss="absolute", work=60_000, max_size=20)
    expected = {
        "operators": [["square", "log", "own0"], ["+", "*"]],
        "complexity_of_operators": "Dict((square) => 2, (own0) => 6, )",
        "complexity_of_variables": [1, 3],
        "elementwise_loss": "L1DistLoss()",
        "maxsize": 20,
        "niterations": 3,
        "parallelism": "serial",
        "deterministic": True,
        "variable_names": ["x0", "x1"],
        "dtype": "float64",
    }
    assert {name: asked()[name] for name in expected} == expected
    assert not any("sigmoid" in code or "rm)" in code for code in asked()["code"])
    assert f"Searched with PySR {version('pysr')}." in model.notes
    assert model.work == 75_000
    np.testing.assert_allclose(model.predict(table), table["strength"], rtol=1e-12)


def test_the_current_pysr_accepts_every_operator_and_setting(standin, need_module):
    need_module("pysr")
    asked = standin("juliacall")
    settings = {"populations": 4, "population_size": 20, "repeatable": False, "loss": "relative"}
    model = fit(operators=list(CODES), seconds=5, jobs=2, max_size=5, **settings)
    assert sum(map(len, asked()["operators"])) == len(CODES)
    assert (asked()["timeout_in_seconds"], asked()["parallelism"], asked()["npop"]) == (5, "multithreading", 20)
    assert not any("failed" in note for note in model.notes)
    assert model.work is None and model.size <= 5


def test_the_old_pysr_gets_its_own_names(standin):
    asked = standin("works")
    fit(seed=3)
    expected = {"loss": "L2DistLoss()", "procs": 0, "multithreading": False, "random_state": 3, "precision": 64}
    assert {name: asked()[name] for name in expected} == expected


def test_cancelling_keeps_the_best_so_far_and_ends_every_process(standin):
    asked, stop, shares = standin("endless"), threading.Event(), []
    model = fit(stop=stop, progress=lambda share, message: shares.append(share) or (share and stop.set()))
    assert 0.25 in shares and model.scores["test"]["r2"] > 0.5 and model.work is None
    assert_ended(asked()["pid"], asked()["grandchild"])


def test_a_timed_search_has_a_deadline_of_ours(standin, monkeypatch):
    asked = standin("endless")
    monkeypatch.setattr(search, "_GRACE_SECONDS", 0)
    assert fit(seconds=0.1).scores["test"]["r2"] > 0.5
    assert_ended(asked()["pid"])


@pytest.mark.parametrize(
    ("mode", "settings", "message"),
    [
        ("offline", {}, r"could not start \(OSError: <urlopen error.*internet access"),
        ("fails", {}, r"PySR 0.16.8 failed \(RuntimeError: DomainError"),
        ("silent", {"patience": 0.5}, "no result for 0.5 s"),
        ("works", {"operators": "+ run"}, "no operator 'run'"),
        ("works", {"custom_operators": "f(x) = run(`ls`)"}, "no meaning here"),
        ("works", {"custom_operators": "f(a, b, c) = a*b + c"}, "one or two arguments"),
    ],
)
def test_failures_name_their_cause(standin, mode, settings, message):
    standin(mode)
    with pytest.raises(FormulaFitError, match=message):
        fit(**settings)


def test_a_late_failure_keeps_what_was_found(standin):
    standin("fails-late")
    model = fit()
    assert model.scores["test"]["r2"] > 0.5 and any("DomainError" in note for note in model.notes)


def test_a_formula_with_a_pole_in_range_does_not_lead():
    x = np.array([1.0, 2, 4, 5])
    column = formulafit.from_text("x").inputs[0]
    data = formulafit.Dataset.of([column], column, {"x": x}, x + 1 / (x - 3))
    exact, safe, context = Formula(Var("x") + 1 / (Var("x") - 3)), Formula(Var("x")), formulafit.Context()
    assert search._ranked([safe, exact], data, "squared", context) == [safe, exact]
    assert "undefined" in context.warnings[0]


def test_not_installed(monkeypatch):
    monkeypatch.delenv(installation.VARIABLE, raising=False)
    monkeypatch.setattr(installation, "find_spec", lambda name: None)
    with pytest.raises(FormulaFitError, match=r"pip install .formulafit\[pysr\]"):
        fit()
    for command, problem in (("no-such-python", "not a program"), ('"python', "never closed")):
        monkeypatch.setenv(installation.VARIABLE, command)
        assert problem in installation.unavailable()


def test_installed_is_not_enough_until_julia_is_set_up(need_module, tmp_path):
    need_module("pysr")
    script = f"""
import sys
from formulafit.plugins.pysr import unavailable
print(unavailable())
from juliapkg.deps import META_VERSION, PkgSpec, save_meta
packages = [PkgSpec("SymbolicRegression", "8254be44-1295-4e6a-a16d-46603ac705cb").dict()]
save_meta(dict(meta_version=META_VERSION, pkgs=packages, executable={sys.executable!r}))
print(unavailable(), "pysr" in sys.modules, "juliacall" in sys.modules)
"""
    environment = {**os.environ, installation.VARIABLE: "", "PYTHON_JULIAPKG_PROJECT": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    before, after = run.stdout.splitlines()
    assert "Julia and its packages are not" in before and "import pysr" in before
    assert after == "None False False"


@pytest.mark.parametrize(
    ("equation", "expected"),
    [
        ("(-2.0 ^ x0)", 4),
        ("x0 - -1.5e-1", 2.15),
        ("(x0 * 1.0e10) / -4.0", -5e9),
        ("neg(square(x0)) + cube(x0 + 1.0)", 23),
        ("log(x0) / log10(100.0)", np.log(2) / 2),
        ("own0(x0 + 1.0, own0(x0, 0.0)) * x1", 0.75),
        ("-(x0)", -2),
    ],
)
def test_equations_are_read_as_julia_prints_them(equation, expected):
    own = {"own0": parse_definition("share(x, k) = x/(x + k)")}
    formula = Formula(to_node(equation, [Var("x1"), IsIn("kind", ("a",))], own))
    assert evaluate(formula, {"x1": np.array([2.0]), "kind": np.array(["a"], dtype=object)}) == pytest.approx(expected)


def test_numbers_are_fitted_but_a_definitions_own_are_not():
    formula = Formula(to_node("own0(x0 / 2.5)", [Var("x")], {"own0": parse_definition("f(x) = x^3")}))
    assert [node for node in formula.nodes() if isinstance(node, Const)] == [Const(2.5, "fitted"), Const(3.0)]


@pytest.mark.parametrize("equation", ["x0 + Inf", "x7", "gamma(x0)", "(x0 + 1.0"])
def test_a_strange_equation_is_refused(equation):
    with pytest.raises(FormulaFitError):
        to_node(equation, [Var("x")], {})


def test_a_half_written_hall_of_fame_is_ignored(tmp_path):
    whole, hall = HEADING + '1,9.0,"1.5"\n3,4.0,"x0 + 1.25"\n', HallOfFame(tmp_path)
    assert not hall.refresh()
    (tmp_path / "hall_of_fame.csv").write_text(whole)
    assert hall.refresh()
    for length in range(len(whole)):
        (tmp_path / "hall_of_fame.csv").write_text(whole[:length])
        hall.refresh()
        assert hall.entries == [(9.0, "1.5"), (4.0, "x0 + 1.25")]


def test_definitions_give_nan_where_julia_would_throw():
    assert julia_function("own0", parse_definition("f(x) = ln(x)")) == (
        "own0(a0) = begin (isfinite(a0)) || return oftype(a0, NaN); (a0 > 0) || return oftype(a0, NaN); "
        "v2 = log(a0); (isfinite(v2)) || return oftype(a0, NaN); oftype(a0, v2) end"
    )
    assert "abs(a0) <= 1" in translate(["asin"]).unary[0]
