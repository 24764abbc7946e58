import numpy as np
import pytest
from searches import dataset, predictions, r2, sampled

from formulafit.core.constraints import Constraints
from formulafit.core.errors import FormulaFitError
from formulafit.core.family import Context
from formulafit.core.formula import Call, Const, IsIn, evaluate, to_text
from formulafit.core.formula.bounds import prove
from formulafit.core.formula.rounding import with_digits
from formulafit.plugins.gp import GpSettings
from formulafit.plugins.gp.evolution import evolve as fit


def mixes(rows=200, seed=0):
    def strength(cement, water, slag, age):
        return 9 * np.log(age) * (cement + 0.6 * np.maximum(slag, 0)) / water - 12 * np.cos(water / 14)

    return sampled(strength, rows, 3.0, seed, cement=(150, 500), water=(140, 230), slag=(0, 200), age=(2, 90))


MIXES = mixes()


def search(data, work=20_000, settings=None, **context):
    return fit(data, GpSettings(**settings or {}), Context(work=work, **context))


def operators_in(formulas):
    return {node.op for formula in formulas for node in formula.nodes() if isinstance(node, Call)}


def test_the_front_is_accurate_and_has_no_pole():
    formulas = search(MIXES, 60_000)
    assert r2(formulas[0], mixes(seed=1)) > 0.93
    assert len({formula.size for formula in formulas}) >= 6
    assert all(prove(formula, MIXES.inputs).status == "proved" for formula in formulas)


@pytest.mark.parametrize("cap", [1, 2, 3, 5, 12, 25, 1000])
def test_max_size_is_hard(cap):
    assert max(formula.size for formula in search(MIXES, 5000, max_size=cap)) <= cap


def test_the_result_depends_on_the_seed_and_not_on_jobs():
    assert search(MIXES, jobs=1) == search(MIXES, jobs=3) != search(MIXES, seed=1)


def test_a_timed_run_is_replayed_by_its_work():
    timed = Context(seconds=0.15)
    assert fit(MIXES, GpSettings(), timed) == search(MIXES, timed.work_done)


def test_cancelling_keeps_the_best_so_far():
    context = Context(work=10**9)
    context.on_progress = lambda fraction, _: fraction is not None and context.stop.set()
    assert r2(fit(MIXES, GpSettings(), context)[0], MIXES) > 0.6
    assert context.work_done < 50_000


@pytest.mark.parametrize(
    ("law", "operators", "texts"),
    [
        (lambda a, b: 2 * a + b, (), {"2*a + b", "b + 2*a"}),
        (lambda a, b: 0.5 * a * b**2, (), {"0.5*a*b^2"}),
        (lambda a, b: 6.674e-11 * a / b**2, (), {"6.674e-11*a/b^2"}),
        (lambda a, b: a * np.sin(b), ("sin",), {"a*sin(b)"}),
    ],
)
def test_an_exact_law_is_found_tidily_and_ends_the_search(law, operators, texts):
    done = []
    context = Context(on_progress=lambda fraction, _: done.append(fraction))
    settings = GpSettings(operators=(*GpSettings.operators, *operators))
    best = fit(sampled(law, a=(1, 5), b=(1, 5)), settings, context)[0]
    assert to_text(with_digits(best, 9)) in texts
    assert done[-1] < 0.125


def test_a_law_through_the_origin_fits_a_cap_with_no_room_for_an_intercept():
    data = sampled(lambda a, b: 2.5 * a / b, a=(1, 5), b=(1, 5))
    assert to_text(with_digits(search(data, max_size=5)[0], 9)) == "2.5*a/b"


def test_noise_is_not_fitted():
    data = sampled(lambda a, b: 4000 + 3 * a, 50, 2.0, a=(0, 50), b=(0, 1))
    best = search(data, 100_000)[0]
    assert best.headers == ("a",) and best.size <= 8


def test_only_the_chosen_operators_appear():
    assert operators_in(search(MIXES, settings={"operators": ("+", "*", "tanh")})) <= {"mul", "tanh"}


def test_a_users_operator_is_found_and_written_out():
    data = sampled(lambda a, b: 4 * b / (1 + np.exp(-a)), a=(-4, 4), b=(1, 3))
    settings = {"operators": ("+", "*"), "custom_operators": ("sigmoid(x) = 1/(1+exp(-x))",)}
    assert to_text(with_digits(search(data, 100_000, settings)[0], 9)) == "4*b/(1 + exp(-a))"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"operators": ("sqr",)}, "Did you mean 'sqrt'"),
        ({"operators": ()}, "empty"),
        ({"custom_operators": ("f(x) = if(x > 0, x, 0)",)}, "condition"),
        ({"custom_operators": ("f(x) = x + y",)}, "in x alone"),
        ({"loss": "relative"}, "undefined where 'y' is 0"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(FormulaFitError, match=message):
        search(dataset(np.arange(9.0), a=np.arange(9.0)), settings=settings)


def test_absolute_loss_ignores_outliers():
    a = np.linspace(1, 10, 100)
    data = dataset(2 * a + 1 + 40 * (np.arange(100) % 10 == 5), a=a)
    found = {loss: search(data, settings={"loss": loss}, max_size=5)[0] for loss in ("absolute", "squared")}
    assert np.abs(predictions(found["absolute"], data) - 2 * a - 1).max() < 0.6
    assert np.abs(predictions(found["squared"], data) - 2 * a - 1).max() > 3


def test_relative_loss_serves_small_values():
    data = sampled(lambda a: 1 + a**4 * (1 + 0.2 * np.sin(9 * a)), a=(0.5, 9))

    def worst(loss):
        return np.abs(predictions(search(data, settings={"loss": loss}, max_size=9)[0], data) / data.y - 1).max()

    assert worst("relative") < 0.5 < worst("squared")


def test_constraints_hold_over_the_whole_box():
    wanted = Constraints(increasing=("age",), decreasing=("water",), require=("slag",), lower=10.0, upper=90.0)
    formulas = search(MIXES, 60_000, constraints=wanted, max_size=30)
    generator = np.random.default_rng(0)
    box = {c.header: c.low + (c.high - c.low) * generator.beta(0.3, 0.3, 5000) for c in MIXES.inputs}
    for formula in formulas:
        values = evaluate(formula, box)
        assert formula.size <= 30 and "slag" in formula.headers and 10 <= values.min() <= values.max() <= 90
        for column, sign in ((MIXES.inputs[3], 1), (MIXES.inputs[1], -1)):
            raised = {**box, column.header: (box[column.header] + column.high) / 2}
            assert (sign * (evaluate(formula, raised) - values)).min() > -1e-9
    # As good as the true law without its wave, within the same bounds.
    v = MIXES.values
    law = np.log(v["age"]) * (v["cement"] + 0.6 * v["slag"]) / v["water"]
    misses = np.polyval(np.polyfit(law, MIXES.y, 1), law).clip(10, 90) - MIXES.y
    assert r2(formulas[0], MIXES) > 1 - np.mean(misses**2) / MIXES.y.var()


def test_an_impossible_demand_is_named():
    with pytest.raises(FormulaFitError, match=r"No formula of size 3 .* uses 'slag' and uses 'age'"):
        search(MIXES, max_size=3, constraints=Constraints(require=("slag", "age")))


def test_a_category_is_used():
    a, kind = np.linspace(1, 5, 90), np.array(["round", "square", "oval"] * 30, dtype=object)
    data = dataset(a * (1 + 2 * (kind == "square")), a=a, kind=kind)
    best = search(data, 100_000)[0]
    assert IsIn("kind", ("square",)) in list(best.nodes()) and r2(best, data) > 1 - 1e-9


@pytest.mark.parametrize(("low", "high"), [(1e-30, 5e-30), (1e25, 5e25), (1.7e9, 1.7e9 + 100), (-5, -1)])
@pytest.mark.parametrize(("scale", "offset"), [(1e-20, 0), (1, 1e9)])
def test_any_units_will_do(low, high, scale, offset):
    data = sampled(lambda a: offset + scale * ((a - low) / (high - low)) ** 2, a=(low, high))
    assert r2(search(data)[0], data) > 0.999


@pytest.mark.parametrize("rows", [2, 3, 5])
def test_a_handful_of_rows_gives_a_short_formula(rows):
    assert search(mixes(rows))[0].size <= 2 * rows + 3


def test_forty_rows_do_not_blow_up_elsewhere():
    for seed in range(3):
        assert r2(search(mixes(40, seed), 100_000)[0], mixes(1000, 9)) > 0.6


def test_a_long_table_is_sampled_and_then_refitted_whole():
    data = sampled(lambda a, b: 3 * a + 1, 20_000, 1.0, a=(0, 5), b=(0, 1))
    best = search(data, 3000, max_size=5)[0]
    numbers = [node.value for node in best.nodes() if isinstance(node, Const)]
    assert numbers == pytest.approx(np.polyfit(data.values["a"], data.y, 1), rel=1e-6)


def test_a_constant_target_gives_that_constant():
    data = dataset(np.full(20, 7.0), a=np.arange(20.0))
    assert to_text(with_digits(search(data, 2000)[0], 9)) == "7"


def test_an_ingredient_seen_in_small_amounts_may_be_left_out():
    data = sampled(lambda a, b: 5 * np.log(a + 1.5) + b, 80, 0.5, a=(0.5, 12), b=(0, 5))
    assert evaluate(search(data, 60_000)[0], {"a": np.zeros(1), "b": np.ones(1)})[0] == pytest.approx(3, abs=2.5)


def test_a_root_of_an_input_that_reaches_zero_can_be_constrained():
    a = np.linspace(0, 9, 60)
    data, wanted = dataset(np.sqrt(a) + 0.05 * np.sin(40 * a), a=a), Constraints(increasing=("a",))
    best = search(data, constraints=wanted)[0]
    assert wanted.unmet(best, data.inputs) is None and r2(best, data) > 0.99
