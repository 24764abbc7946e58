"""One contract for every family that can run here, and proof that the contract can be broken."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from plugged import plugged

import formulafit
from formulafit import testing
from formulafit.core.formula import Const, Formula, Ref, Step, Var, fitted, weighted_sum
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


def hides_an_input(data, settings, context):
    """Its step is named after a column, so the printed formula means something else."""
    return [Formula(Ref("fly_ash") + Var("fly_ash"), (Step("fly_ash", 20 / Var("w/c")),))]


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
    (testing.scores_are_the_formulas_own, {"fit": hides_an_input}),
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
