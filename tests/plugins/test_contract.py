"""One contract for every family that can run here, and proof that the contract can be broken."""

import ast
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from plugged import plugged

import formulafit
from formulafit import testing
from formulafit.core.formula import Const, Formula, Var, fitted, weighted_sum
from formulafit.core.host import host

RUNNABLE = [name for name, family in formulafit.families().items() if not family.unavailable()]
QUICK = {"forest": {"trees": 5}, "ann": {"generations": 10, "iterations": 30}}


def test_every_built_in_plugin_loads():
    assert host().broken == {}
    assert set(RUNNABLE) >= {"linear", "rsm", "m5p", "gp", "gep", "mep", "epr", "ann", "tree", "forest"}


@pytest.mark.parametrize("check", testing.FAMILY_CHECKS)
@pytest.mark.parametrize("family", RUNNABLE)
def test_contract(family, check):
    check(family, work=30_000, **QUICK.get(family, {}))


def sound(data, settings, context):
    """A search in 20 rounds that keeps the contract. Each fault below is one change to it."""
    for _ in range(20):
        if context.cancelled():
            break
    nodes, x = data.features()
    centred = x - x.mean(axis=0)
    spread = np.where(x.std(axis=0) > 1e-9 * np.abs(x).max(axis=0), x.std(axis=0), np.inf)
    weights = np.linalg.lstsq(centred / spread, data.y)[0] / spread
    line = Formula(weighted_sum(weights, nodes, data.y.mean() - x.mean(axis=0) @ weights))
    return [line if line.size <= (context.max_size or line.size) else Formula(fitted(data.y.mean()))]


def never_asks(data, settings, context):
    return sound(data, settings, replace(context, stop=threading.Event()))


def asks_and_goes_on(data, settings, context):
    for _ in range(20):
        context.cancelled()
    return never_asks(data, settings, context)


def scales_in_place(data, settings, context):
    data.y[:] /= data.y.max()
    return sound(data, settings, context)


def needs_many_rows(data, settings, context):
    return sound(data, settings, context) * (len(data.y) > 10)


FALLING = 20 / Var("w/c") + Var("lambda")
SOUND = formulafit.Family("planted", "Sound.", sound, searches=True)
FAULTS = [
    (testing.describes_itself, {"summary": ""}),
    (testing.describes_itself, {"sweep": [{"no_such_setting": 1}]}),
    (testing.describes_itself, {"loss": lambda settings: "huber"}),
    (testing.learns, {"fit": lambda *_: [Formula(Const(40.0))]}),
    (testing.learns, {"fit": lambda *_: 1 / 0}),
    (testing.scores_are_the_formulas_own, {"fit": scales_in_place}),
    (testing.repeats_for_a_seed, {"fit": lambda *_: [Formula(fitted(np.random.default_rng().random()) * Var("w/c"))]}),
    (testing.repeats_for_a_seed, {"fit": lambda data, _, context: [Formula(context.jobs / Var("w/c"))]}),
    (testing.keeps_to_max_size, {"fit": lambda data, _, context: sound(data, _, replace(context, max_size=None))}),
    (testing.copes_with_awkward_tables, {"fit": needs_many_rows}),
    (testing.stops_when_asked, {"fit": never_asks}),
    (testing.stops_when_asked, {"fit": asks_and_goes_on}),
    *[
        (
            testing.honours_or_refuses_constraints,
            {"constraints": frozenset({kind}), "fit": lambda *_: [Formula(FALLING)]},
        )
        for kind in ("increasing", "decreasing", "require", "bounds")
    ],
]


def test_a_sound_family_passes_and_every_check_has_a_fault():
    with plugged(SOUND):
        testing.check_family("planted")
    assert {check for check, _ in FAULTS} == set(testing.FAMILY_CHECKS)


@pytest.mark.parametrize(("check", "fault"), FAULTS)
def test_a_faulty_family_is_caught(check, fault):
    with plugged(replace(SOUND, **fault)), pytest.raises(AssertionError, match="A family must"):
        check("planted")


def test_no_code_outside_the_plugins_decides_by_a_familys_name():
    root, names = Path(__file__).parents[2], set(host().families)
    for folder in ("addin", "analysis", "api", "cli", "core", "exporters", "reports"):
        for path in (root / folder).rglob("*.py"):
            tests = [n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.Compare | ast.MatchValue)]
            constants = {n.value for test in tests for n in ast.walk(test) if isinstance(n, ast.Constant)}
            assert not constants & names, path


@pytest.mark.parametrize(("loss", "sizes"), [("squared", 2), ("absolute", 1)])
def test_the_declared_loss_decides_which_formulas_are_offered(loss, sizes):
    """The larger formula is nearer the one wild result, and further from all the others."""
    formulas = [Formula(Var("x")), Formula(Var("x") + 1)]
    with plugged(replace(SOUND, fit=lambda *_: formulas, loss=lambda settings: loss)):
        model = formulafit.fit({"x": range(10), "y": [*range(9), 29]}, "y", "planted", inputs="x", test_fraction=0)
    assert len(model.front) == sizes
