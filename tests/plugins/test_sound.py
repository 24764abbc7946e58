"""What a search does unasked: trends, a loss that suits the target, positive predictions and plain sums."""

import numpy as np
import pandas as pd
import pytest
from plugged import plugged

from formulafit import Family, audit, fit, load
from formulafit.core.family import Context
from formulafit.core.formula import Call, Formula, Sum, Var, evaluate, fitted, to_text, walk
from formulafit.core.formula.algebra import simplify
from formulafit.fitting.front import with_short_constants
from formulafit.fitting.preparation import prepare
from formulafit.plugins.gp import GpSettings
from formulafit.plugins.gp.evolution import evolve
from formulafit.plugins.search.features import _quantities
from formulafit.plugins.search.survey import survey

QUICK = {"work": 60_000, "jobs": 1, "test_fraction": 0}


def slabs(seed, count=200):
    rng = np.random.default_rng(seed)
    d, f, r = np.exp(rng.uniform(np.log([50, 15, 0.3]), np.log([400, 90, 3]), (count, 3))).T
    load = 0.03 * d**1.5 * (f * r) ** (1 / 3) * rng.lognormal(0, 0.15, count)
    return pd.DataFrame({"a": d, "b": f, "c": r, "idle": rng.uniform(1, 9, count), "y": load})


def dosages(seed, peak, count=200):
    rng = np.random.default_rng(seed)
    a, dose = rng.uniform(1, 10, (2, count))
    return pd.DataFrame({"a": a, "dose": dose, "y": 60 + 3 * a - 0.6 * (dose - peak) ** 2 + rng.normal(0, 1.5, count)})


def surveyed(table):
    return survey(table.drop(columns="y").to_numpy().T, table.y.to_numpy(), np.arange(len(table)))


@pytest.mark.parametrize("seed", range(8))
def test_the_survey_tells_trends_from_optima_and_from_noise(seed):
    law, dosage = surveyed(slabs(seed)), surveyed(dosages(seed, 7.5))
    assert (law.directions.tolist(), law.power, law.lawful) == ([1, 1, 1, 0], 1, True)
    assert (dosage.directions.tolist(), dosage.power, dosage.lawful) == ([1, 0], 0, False)
    assert not surveyed(slabs(seed).assign(y=slabs(seed + 50).y)).directions.any()


@pytest.mark.parametrize("seed", range(2))
def test_a_power_law_is_found_short_and_holds_far_beyond_the_data(seed, tmp_path):
    model = load(fit(slabs(seed), "y", **QUICK).save(tmp_path / "model.json"))
    assert (model.trends.increasing, model.error_power) == (("a", "b", "c"), 1)
    assert model.size <= 16 and set(audit(model).directions.values()) == {"rises"}
    assert model.predict({"a": 1200, "b": 27, "c": 1, "idle": 5}) == pytest.approx([0.09 * 1200**1.5], rel=0.15)
    assert "rises with a, b, c" in " ".join(model.export("latex").replace("$", "").split())


def test_an_exact_law_may_have_a_pole_beyond_the_data():
    q, r, v = np.random.default_rng(0).uniform(1, 2, (3, 300))
    model = fit({"q": q, "r": r, "v": v, "y": q / r / (3.5 - v)}, "y", test_fraction=0)
    assert model.predict({"q": 1, "r": 1, "v": 3}) == pytest.approx([2])


def test_trends_can_be_left_free_or_overruled():
    assert fit(slabs(0), "y", trends="none", **QUICK).trends is None
    model = fit(slabs(0), "y", decreasing="c", **QUICK)
    assert model.trends.increasing == ("a", "b") and audit(model).directions.get("c", "falls") == "falls"


@pytest.mark.parametrize("peak", [4, 7.5])
def test_a_real_optimum_is_found(peak):
    doses = np.linspace(1, 10, 91)
    predicted = fit(dosages(0, peak), "y", **QUICK).predict({"a": 5, "dose": doses})
    assert doses[predicted.argmax()] == pytest.approx(peak, abs=0.5)


def test_a_positive_target_gets_positive_predictions():
    rng = np.random.default_rng(0)
    a = rng.uniform(0, 10, 200)
    b = np.clip(a + rng.normal(0, 1.5, 200), 0, 10)
    y = 14 + 2 * a - 2.5 * b + rng.normal(0, 0.7, 200)
    model = fit({"a": a[y > 0], "b": b[y > 0], "y": y[y > 0]}, "y", **QUICK)
    corners = {"a": [0.1, 0.1, 9.9, 9.9], "b": [0, 10, 0, 10]}
    assert model.scores["train"]["r2"] > 0.9 and all((member.predict(corners) > 0).all() for member in model.front)


def test_unlike_quantities_are_not_added():
    rng = np.random.default_rng(0)
    d, f = rng.uniform(10, 100, (2, 200))
    model = fit({"d (mm)": d, "f (MPa)": f, "y": 900 / (d + f) * rng.lognormal(0, 0.1, 200)}, "y", **QUICK)
    for member in model.front:
        nodes = list(walk(member.formula.result))
        # In the outer sum, or in an exponent, each term has a weight of its own.
        outer = [member.formula.result, *(n.args[0] for n in nodes if isinstance(n, Call) and n.op == "exp")]
        for node in nodes:
            if isinstance(node, Sum) and node not in outer:
                assert len({term.factor for term in node.terms if isinstance(term.factor, Var)}) < 2, member.text


def test_without_units_amounts_are_alike_and_an_age_is_not():
    cement, slag, age = _quantities([""] * 3, np.array([[100, 130, 180, 540], [0, 0, 90, 360], [1, 7, 28, 365.0]]))
    assert cement == slag != age


def test_a_cap_asks_for_accuracy_and_no_cap_for_simplicity():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 10, (8, 2000))
    y = 50 + 3 * x[0] + 0.06 * x[1:].sum(axis=0) * 1.0 + rng.normal(0, 1.2, 2000)
    table = {f"x{i}": np.exp(row / 3) if i % 2 else row for i, row in enumerate(x)} | {"y": y}
    plain, accurate = (fit(table, "y", max_size=cap, **QUICK) for cap in (None, 60))
    assert plain.size < accurate.size and plain.scores["train"]["r2"] > accurate.scores["train"]["r2"] - 0.005


def test_a_power_of_powers_shows_each_exponent():
    a, b, c = map(Var, "abc")
    nested = fitted(2) / ((a / c) ** fitted(-0.4) / (b * c)) ** fitted(1.5)
    values = dict(zip("abc", np.random.default_rng(0).uniform(1, 9, (3, 20)), strict=True))
    assert to_text(Formula(simplify(nested))).replace("0.6000000000000001", "0.6") == "2*(a/c)^0.6*(b*c)^1.5"
    np.testing.assert_allclose(evaluate(Formula(simplify(nested)), values), evaluate(Formula(nested), values))


@pytest.mark.parametrize("seed", range(2))
def test_no_formula_fails_for_a_smaller_or_larger_positive_input(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(2, 6, (2, 200))
    model = fit({"a": a, "b": b, "y": np.sqrt(a - 1.9) / (7 - b) + rng.normal(2, 0.1, 200)}, "y", **QUICK)
    grid = dict(zip("ab", np.meshgrid(np.linspace(0.1, 11, 60), np.linspace(0.1, 11, 60)), strict=True))
    for member in model.front:
        assert np.isfinite(member.predict({name: x.ravel() for name, x in grid.items()})).all(), member.text


def test_an_amount_that_comes_near_zero_may_be_zero():
    rng = np.random.default_rng(0)
    a, dose = rng.uniform(1, 10, 200), np.append(0.05, rng.uniform(0.3, 10, 199))
    model = fit({"a": a, "dose": dose, "y": 3 * a + 8 * np.log(dose) + rng.normal(0, 3, 200)}, "y", **QUICK)
    assert "dose" in model.formula.headers and np.isfinite(model.predict({"a": 5, "dose": 0})).all()


def test_short_constants_keep_what_guards_a_trace_against_zero():
    rng = np.random.default_rng(0)
    a, dose = rng.uniform(1, 10, 200), rng.uniform(0.3, 10, 200)
    guarded = Formula(fitted(3) * Var("a") / (Var("dose") + fitted(0.02)) ** fitted(0.06))
    table = {"a": a, "dose": dose, "y": 3 * a / dose**0.06 + rng.normal(0, 0.5, 200)}
    (short,) = with_short_constants([guarded], prepare(table, "y").train, Context(), "squared")
    assert np.isfinite(evaluate(short, {"a": np.array([5.0]), "dose": np.array([0.0])}, 1)).all()


def test_a_slight_power_of_a_trace_stays_sensible_at_zero():
    table = slabs(0, 400).assign(idle=np.random.default_rng(1).uniform(0.05, 9, 400))
    model = fit(table.assign(y=table.y / table.idle**0.04), "y", **QUICK)
    assert model.predict({"a": 100, "b": 27, "c": 1, "idle": 0}) == pytest.approx([90 / 0.05**0.04], rel=0.25)


def test_the_last_search_goes_on_from_the_folds_and_they_from_nothing():
    calls = []

    def search(data, settings, context):
        calls.append((len(data), sorted(context.leads), context.work))
        context.lead = len(data)
        context.record_work(context.work)
        return [Formula(fitted(len(calls)) * Var("a"))]

    with plugged(Family("relay", "Relay.", search, searches=True, resumes=True)):
        model = fit(slabs(0), "y", "relay", work=800, jobs=1)
    assert calls == [(200, [], 100), *[(160, [], 100)] * 5, (200, [160] * 5 + [200], 200)]
    assert (model.text, model.work) == ("7*a", 800) and "shorter search" in model.validation.meaning(model.folds)


def test_a_search_keeps_what_it_is_led_to_though_the_features_differ():
    table = slabs(0).assign(kind=["p", "q", "r", "s"] * 50)
    earlier, later = Context(work=60_000), Context(work=1)
    evolve(prepare(table.drop(columns=["idle", "kind"])[::2], "y").train, GpSettings(), earlier)
    later.leads, data = [earlier.lead], prepare(table[table.columns[::-1]], "y").train
    found = evolve(data, GpSettings(), later)[0]
    assert np.std(np.log(data.y / evaluate(found, data.values))) < 0.17


def mixes(seed, count=45):
    """A few mixes at four ages, with a dosage whose best value is 2.7."""
    rng = np.random.default_rng(seed)
    ranges = {"c": (280, 480), "w": (150, 205), "sand": (620, 820), "gravel": (950, 1150), "lot": (0.94, 1.06)}
    table = pd.DataFrame({name: rng.uniform(*ends, count) for name, ends in ranges.items()})
    table = table.assign(dose=rng.integers(6, size=count)).merge(pd.DataFrame({"age": [3, 7, 28, 90]}), how="cross")
    gain = table.age / (3.5 + 0.87 * table.age) * (1 + 0.14 * table.dose - 0.026 * table.dose**2)
    scatter = table.pop("lot") * rng.lognormal(0, 0.03, len(table))
    return table.assign(y=135 / 9 ** (table.w / table.c) * gain * scatter)


@pytest.mark.parametrize("seed", range(3))
def test_a_slight_optimum_is_found_in_few_mixes(seed):
    doses = np.linspace(0, 5, 51)
    model = fit(mixes(seed), "y", **QUICK | {"work": 250_000})
    predicted = model.predict({"c": 380, "w": 180, "sand": 700, "gravel": 1050, "age": 28, "dose": doses})
    assert doses[predicted.argmax()] == pytest.approx(2.7, abs=0.7), model.text


@pytest.mark.parametrize("seed", range(4))
def test_the_survey_tells_curves_from_lines_and_from_idle_inputs(seed):
    law = surveyed(slabs(seed))
    assert (law.evident.tolist(), law.curved.any()) == ([True, True, True, False], False)
    assert surveyed(dosages(seed, 5.5)).curved[1]


def test_evident_effects_are_kept_apart_in_a_small_table():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, (5, 40))
    table = dict(zip("abcde", x, strict=True)) | {"y": [3, -2, 2, 1, -0.5] @ x + rng.normal(0, 1.5, 40)}
    terms = fit(table, "y", **QUICK).formula.result.terms
    assert {term.factor for term in terms} - {None} == set(map(Var, "abcde"))
    assert terms[0].factor == Var("a")


def test_small_readings_that_are_rounded_do_not_spoil_a_steep_law():
    rng = np.random.default_rng(0)
    speed, shape = np.tile(np.linspace(0.125, 0.45, 14), 20), np.repeat(rng.uniform(2, 4, 20), 14)
    drag = 3 * speed + 0.0045 * np.exp(21 * speed) * rng.lognormal(0, 0.06, 280) + rng.normal(0, 0.15, 280)
    model = fit({"speed": speed, "shape": shape, "y": np.maximum(drag.round(2), 0.01)}, "y", **QUICK)
    assert model.scores["train"]["r2"] > 0.98, model.text


@pytest.mark.parametrize("seed", range(3))
def test_ten_mixes_keep_their_strong_effects(seed):
    rng = np.random.default_rng(seed)
    table = pd.MultiIndex.from_product([[0.35, 0.45], [0, 5, 10, 15, 20], [7, 28, 90]], names=["wb", "sf", "age"])
    table = table.to_frame(index=False)
    truth = 25 * np.exp(-3.4 / table.age - 0.0015 * (table.sf - 11) ** 2) / table.wb
    model = fit(table.assign(y=truth * rng.lognormal(0, 0.03, 30)), "y", **QUICK)
    np.testing.assert_allclose(model.predict(table), truth, rtol=0.08, err_msg=model.text)


@pytest.mark.parametrize("seed", range(3))
def test_a_power_law_in_a_dozen_rows_is_found_at_once(seed):
    e, i, length, idle = np.random.default_rng(seed).uniform(1, 9, (4, 12))
    table = {"e": e, "i": i, "length": length, "idle": idle, "y": 9.87 * e * i / length**2}
    model = fit(table, "y", **QUICK | {"work": 1})
    assert model.predict({"e": 20, "i": 30, "length": 10, "idle": 1}) == pytest.approx([59.22])


@pytest.mark.parametrize("seed", range(6))
def test_more_inputs_than_rows_give_no_false_trends(seed):
    x = np.random.default_rng(seed).uniform(1, 9, (9, 13))
    table = pd.DataFrame(x[:, :12]).assign(y=50 + 5 * x[:, 0] + x[:, 12] / 2)
    assert surveyed(table).directions.tolist() == [1] + [0] * 11


def test_a_copy_of_a_column_is_left_out_unless_it_is_required():
    table = slabs(0).assign(copy=lambda t: t.a)
    model = fit(table, "y", **QUICK)
    assert not any("copy" in member.formula.headers for member in model.front)
    assert "The search left out 'copy', which has the same values as 'a'." in model.notes
    assert "copy" in fit(table, "y", require="copy", **QUICK).formula.headers


def test_one_strong_input_is_found_among_many_more_than_there_are_rows():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 9, (20, 80))).add_prefix("x")
    model = fit(table.assign(y=5 * table.x7 + rng.normal(0, 3, 20)), "y", inputs=list(table), **QUICK)
    assert list(model.formula.headers) == ["x7"], model.text
