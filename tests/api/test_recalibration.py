import dataclasses

import numpy as np
import pandas as pd
import pytest

from formulafit import FormulaFitError, audit, fit, from_text, recalibrate
from formulafit.core.constraints import Constraints
from formulafit.core.formula import Const
from formulafit.core.formula.leaves import leaves
from formulafit.core.formula.rounding import with_digits


def truth(table):
    return np.where(table["x"] <= 5, 10 + 4 * table["x"], 60 - 2 * table["x"]) + 2 * table["z"]


def rows(count, seed, top=10, noise=0.3):
    generator = np.random.default_rng(seed)
    table = pd.DataFrame({"x": generator.uniform(0, top, count), "z": generator.uniform(0, 5, count)})
    return table.assign(y=truth(table) + generator.normal(0, noise, count))


def shape(model):
    return model.formula.rewritten(lambda n: Const(1.0) if isinstance(n, Const) and n.kind != "threshold" else n)


@pytest.mark.parametrize(("family", "settings"), [("m5p", {}), ("rsm", {}), ("tree", {}), ("forest", {"trees": 5})])
@pytest.mark.parametrize("count", [4, 40])
def test_the_shape_is_kept_and_the_plant_is_met(family, settings, count):
    model, plant, fresh = fit(rows(200, 0), "y", family, **settings), rows(count, 1), rows(200, 2)
    new = recalibrate(model, plant.assign(y=1.3 * plant["y"]), test_fraction=0)
    before, after = (np.abs(m.predict(fresh) - 1.3 * fresh["y"]).mean() for m in (model, new))
    assert shape(new) == shape(model)
    assert after < 0.6 * before
    if count == 40:
        assert (new.lower_bound(fresh) < 1.3 * fresh["y"]).mean() > 0.8


def test_a_leaf_without_rows_follows_the_overall_correction():
    model, plant = fit(rows(300, 0), "y", "m5p", smoothing=False), rows(30, 1, top=4.5)
    assert len(leaves(model.formula)) > 1
    new, far = recalibrate(model, plant.assign(y=1.2 * plant["y"])), rows(100, 2).query("x > 6")
    np.testing.assert_allclose(new.predict(far), 1.2 * truth(far), rtol=0.06)


def test_many_rows_move_each_constant():
    plant = rows(80, 1).assign(y=lambda t: 3 * t["x"] - 2 * t["z"] + 7)
    new = recalibrate(from_text("y = a*x + b*z + c", {"a": 1, "b": 1, "c": 1}), plant)
    np.testing.assert_allclose(new.predict(plant), plant["y"], atol=1e-3)


def test_a_formula_without_constants_is_scaled():
    plant = rows(30, 1).assign(y=lambda t: 1.1 * 4 * np.sqrt(t["x"]) + 2)
    np.testing.assert_allclose(recalibrate(from_text("y = 4*sqrt(x)"), plant).predict(plant), plant["y"], atol=0.01)


@pytest.mark.parametrize("typed", [("y = 4700*sqrt(x)", {}), ("y = A*sqrt(x) + B", {"A": 4700, "B": 1})])
def test_three_rows_that_line_up_by_chance_do_not_tilt_a_typed_formula(typed):
    model = from_text(*typed, ranges={"x": (17, 80)})
    plant, far = pd.DataFrame({"x": [33.3, 39.9, 33.2], "y": [26600, 26200, 26800]}), {"x": [20, 70]}
    assert recalibrate(model, plant).predict(far) == pytest.approx(model.predict(far), rel=0.17)


@pytest.mark.parametrize(("family", "lower", "floor"), [("gp", None, 2), ("gp", 4, 4), ("typed", None, 4)])
def test_a_searchs_floor_follows_the_plant_and_the_users_stays(family, lower, floor):
    model = from_text("y = max(a - b*x, 4)", {"a": 40, "b": 3}, ranges={"x": (0, 14)})
    model = dataclasses.replace(model, family=family, constraints=Constraints(lower=lower))
    new = recalibrate(model, rows(5, 1).assign(y=lambda t: (40 - 3 * t["x"]) / 2))
    assert new.predict({"x": [5, 14]}) == pytest.approx([12.5, floor], rel=0.05)


def test_constraints_outlast_rows_that_break_them():
    model = fit(rows(200, 0), "y", work=2000, jobs=1, increasing=["z"], require=["z"])
    new = recalibrate(model, rows(80, 1).assign(y=lambda t: t["y"] - 5 * t["z"]))
    assert new.constraints == model.constraints
    assert audit(new).directions["z"] == "rises"


def test_another_unit_is_converted_or_refused():
    model, new = fit(rows(50, 0).rename(columns={"y": "y (MPa)"}), "y", "linear"), rows(20, 1)
    in_psi = recalibrate(model, new.assign(y=new["y"] * 145.0377377).rename(columns={"y": "fc (psi)"}), "fc")
    assert in_psi.text == recalibrate(model, new.rename(columns={"y": "y (MPa)"})).text
    assert "Converted 'fc (psi)' from psi to MPa, as the model has it." in in_psi.notes
    with pytest.raises(FormulaFitError, match="is in kN"):
        recalibrate(model, new.rename(columns={"y": "load (kN)"}), "load")


def test_a_few_noisy_rows_do_not_flatten_a_formula():
    model = from_text("y = A/B^wc", {"A": 100, "B": 8}, ranges={"wc": (0.3, 0.8)})
    plant = pd.DataFrame({"wc": [0.4, 0.5, 0.6, 0.7], "y": [30.0, 27, 31, 29]})
    low, high = recalibrate(model, plant, test_fraction=0).predict({"wc": [0.8, 0.3]})
    assert high > 1.1 * low


@pytest.mark.parametrize("count", [5, 30])
def test_a_searchs_constants_stay_short(count):
    def beams(count, seed, factor):
        x, z = np.random.default_rng(seed).uniform(1, 10, (2, count))
        scatter = np.random.default_rng(seed + 9).lognormal(0, 0.08, count)
        return pd.DataFrame({"x": x, "z": z, "y": factor * x**1.27 * z**0.6 * scatter})

    model, fresh = fit(beams(150, 0, 7), "y", work=60_000, jobs=1), beams(200, 2, 9.137)
    short, full = (recalibrate(model, beams(count, 1, 9.137), digits=digits) for digits in ("auto", "full"))
    assert with_digits(short.formula, 3) == short.formula
    assert short.predict(fresh) == pytest.approx(full.predict(fresh), rel=0.04)


def test_a_value_that_the_fit_took_as_measured_is_not_questioned_again():
    def fatigue(seed):
        table = rows(30, seed).assign(R=np.tile([-1, 0.1, 0.5], 10))
        return table.assign(y=table.y + 20 * table.R + 30)

    model = fit(fatigue(0), "y", "linear", not_missing="-1")
    assert recalibrate(model, fatigue(1)).scores["train"]["rows"] == 30
    with pytest.raises(FormulaFitError, match="-999 stands apart"):
        recalibrate(model, fatigue(1).replace(-1, -999))
