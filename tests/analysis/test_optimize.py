import json
import runpy
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from formulafit import FormulaFitError, fit, from_text, optimize
from formulafit.applying.predictions import flags
from formulafit.core.scoring.validation import Fold
from formulafit.design import ConflictError, design_json, design_tables

FIXTURES = Path(__file__).parent / "fixtures"
WEIGHED = {"level": "none", "near_data": False}
BARE = WEIGHED | {"tolerance": 0}
SUM = from_text("y = a + b + c")
SQUARE = {"a": (0, 10), "b": (0, 10)}
CELLS = [
    ["My mix", None, None, None, None, None],
    ["Input", "Cost ($/kg)", "CO₂", "min", "max", "fixed", "tolerance"],
    ["a", 1, 3, 0, 10, None],
    ["b", 2.0, 1, 0, 10, "", 0],
    ["c", None, None, None, None, 2],
    [None] * 6,
    ["define", "share", "a/(a + b)"],
    ["Constraint", "share <= 0.75"],
    ["requirement", "y", ">=", 12],
    ["level", "none"],
    ["near data", False],
    ["tolerance", "0%"],
]


def batches(design, mix=None):
    """The corners of a design's tolerance, and random batches inside it."""
    mix, shares = mix or design.mix, design.tolerances
    inside = np.random.default_rng(0).uniform(-1, 1, (2000, len(shares)))
    moves = dict(zip(shares, np.vstack([[*product((-1, 1), repeat=len(shares))], inside]).T, strict=True))
    return pd.DataFrame({h: x * (1 + shares[h] * moves[h]) if h in shares else x for h, x in mix.items()})


@pytest.fixture(scope="module")
def tested():
    """Rows in which a and b go together, so that much of one and little of the other was never tried."""
    generator = np.random.default_rng(0)
    a = generator.uniform(10, 100, 300)
    table = pd.DataFrame({"a": a, "b": a + generator.normal(0, 5, 300)})
    return table.assign(y=table["a"] + table["b"] + generator.normal(0, 3, 300), flow=a + generator.normal(0, 9, 300))


@pytest.fixture(scope="module")
def model(tested):
    return fit(tested, "y", "linear", drop="flow")


def test_a_file_cells_and_a_workbook_give_the_known_optimum_and_front(tmp_path):
    pd.DataFrame([row + [None] * (7 - len(row)) for row in CELLS]).to_excel(
        tmp_path / "problem.xlsx", header=False, index=False, startrow=2, startcol=1
    )
    for problem in (FIXTURES / "problem_v2.toml", CELLS, tmp_path / "problem.xlsx"):
        design = optimize(SUM, problem)
        assert design.mix == pytest.approx({"a": 7.5, "b": 2.5, "c": 2}, abs=1e-4)
        assert [text.split(" (")[0] for text in design.binding] == ["share <= 0.75", "y >= 12"]
        front = np.array([point[:2] for point in design.tradeoff.front])
        assert front[[0, -1]] == pytest.approx(np.array([[12.5, 25], [20, 10]]), abs=1e-3)
        assert front[:, 1] == pytest.approx(50 - 2 * front[:, 0], abs=1e-3) and len(front) == 8


def test_a_version_1_problem_gets_the_default_tolerance_and_its_file_is_version_2():
    design = optimize(SUM, FIXTURES / "problem_v1.toml")
    # a + b = 10/0.99 and 1.01*a = 3*0.99*b, with c fixed and without a price, so exact.
    assert design.mix == pytest.approx({"a": 7.5376, "b": 2.5634, "c": 2}, abs=0.01)
    assert design.tolerances == {"a": 0.01, "b": 0.01}
    written, kept = json.loads(design_json(design)), json.loads((FIXTURES / "design_v2.json").read_bytes())
    assert list(written) == list(kept)
    assert all(written[key] == kept[key] for key in ("version", "mix", "tolerances", "predictions", "constraints"))


@pytest.mark.parametrize("seed", range(3))
def test_linear_problems_match_linprog(seed):
    generator, names = np.random.default_rng(seed), list("abcde")
    cost, gain, volume, load = generator.uniform(0.5, 3, (4, 5)).round(2)

    def weighted(weights):
        return " + ".join(f"{weight}*{name}" for weight, name in zip(weights, names, strict=True))

    need, room, cap = 5 * gain.sum(), 5 * volume.sum(), 5 * load.sum()
    problem = BARE | {
        "cost": dict(zip(names, cost, strict=True)),
        "bounds": dict.fromkeys(names, (1, 9)),
        "constraints": [f"y >= {need}", f"{weighted(volume)} == {room}", f"{weighted(load)} <= {cap}"],
    }
    design = optimize(from_text(f"y = {weighted(gain)}"), problem)
    assert design.value == pytest.approx(linprog(cost, [-gain, load], [-need, cap], [volume], [room], (1, 9)).fun, 1e-5)
    assert design.predictions["y"].predicted >= need
    # With positive weights, the tolerance only scales the inequalities.
    weighed = optimize(from_text(f"y = {weighted(gain)}"), problem | {"tolerance": 0.01})
    best = linprog(cost, [-0.99 * gain, 1.01 * load], [-need, cap], [volume], [room], (1, 9)).fun
    mix = np.array([weighed.mix[name] for name in names])
    assert weighed.value == pytest.approx(best, 2e-3) and (mix == mix.round(3)).all()
    assert 0.99 * gain @ mix >= need and 1.01 * load @ mix <= cap and volume @ mix == pytest.approx(room, 2.6e-4)


@pytest.mark.parametrize(
    ("text", "problem", "expected"),
    [
        ("a*b", {"cost": {"a": 1, "b": 4}, "constraints": ["y >= 16"]}, {"a": 8, "b": 2}),
        ("sin(3*a) - (a - 6.8068)^2/50 - (b - 2)^2", {"maximize": "y"}, {"a": 6.8068, "b": 2}),
        ("if(a <= 9, a + b, 30 + b)", {"cost": {"a": 1, "b": 5}, "constraints": ["y >= 31"]}, {"a": 9, "b": 1}),
        ("if(a/b < 2, b, 3*b)", {"cost": {"a": 1, "b": 1}, "constraints": ["y >= 12"]}, {"a": 8, "b": 4}),
        ("ln(a - 9) + b", {"cost": {"a": 2, "b": 1}, "constraints": ["y >= 3"]}, {"a": 9.5, "b": 3.6931}),
        ("a + b", {"maximize": "a", "constraints": ["a^2 + b^2 == 25", "b >= 3", "b <= 3"]}, {"a": 4, "b": 3}),
        ("a + b", {"minimize": "a", "constraints": ["y == 12", "2*a + 2*b == 24"]}, {"a": 2, "b": 10}),
    ],
)
def test_known_optima(text, problem, expected):
    design = optimize(from_text(f"y = {text}", ranges=SQUARE), BARE | problem)
    assert design.mix == pytest.approx(expected, abs=2e-3)


def test_a_category_is_chosen_or_fixed():
    model = from_text('y = a*if(kind == "strong", 2, 1)', ranges={"a": (0, 10), "kind": ["plain", "strong"]})
    problem = BARE | {"cost": {"a": 1}, "constraints": ["y >= 8"]}
    assert optimize(model, problem).mix == pytest.approx({"a": 4, "kind": "strong"}, abs=1e-4)
    assert optimize(model, problem | {"fixed": {"kind": "Plain"}}).mix["a"] == pytest.approx(8)
    for test in ('kind != "strong"', 'kind in ("plain")'):
        assert optimize(model, problem | {"requirements": [test]}).mix["a"] == pytest.approx(8)


def test_one_input_under_two_names_must_be_tied():
    model, other = from_text("y = sand", ranges={"sand": (0, 9)}), from_text("z = sands", ranges={"sands": (0, 9)})
    problem = BARE | {"maximize": "y", "requirements": ["z <= 4"]}
    with pytest.raises(FormulaFitError, match="sand == sands"):
        optimize(model, problem, models={"z": other})
    assert optimize(model, problem | {"constraints": ["sand == sands"]}, models={"z": other}).value == pytest.approx(
        4, 1e-5
    )


@pytest.mark.parametrize(
    ("text", "problem", "expected"),
    [
        ("if(a <= 9, a + b, 30 + b)", {"cost": {"a": 1, "b": 5}, "constraints": ["y >= 31"]}, {"a": 9.1, "b": 1.02}),
        ("if(a > 9, 30 + b, a + b)", {"cost": {"a": 1, "b": 5}, "constraints": ["y >= 31"]}, {"a": 9.1, "b": 1.02}),
        # A ditch narrower than the tolerance, which neither end of it falls into.
        ("if(a <= 5.02, a, if(a <= 5.03, 0, a))", {"minimize": "a", "constraints": ["y >= 4.96"]}, {"a": 5.09}),
        ("a + b", {"cost": {"a": 1, "b": 2}, "constraints": ["y >= 5"]}, {"a": 5.06, "b": 0}),
        ("a + b", {"cost": {"a": 1}, "fixed": {"b": 4}, "constraints": ["y >= 9"]}, {"a": 5.06, "b": 4}),
        ("a + b", {"cost": {"a": 1, "b": 1}, "fixed": {"b": 4}, "constraints": ["y >= 9"]}, {"a": 5.1, "b": 4}),
        ("a + b", {"minimize": "a", "tolerances": {"a": "10%"}, "constraints": ["a >= 4.5"]}, {"a": 5}),
        ("a + b", {"minimize": "a", "bounds": {"a": [2, 9]}}, {"a": 2}),
        ("a + b", {"minimize": "a", "constraints": ["2 <= a <= 9"]}, {"a": 2.03}),
        ("a + b", {"minimize": "a", "constraints": ["a + b >= 14.99", "a + b <= 15.01"]}, {"a": 4.99, "b": 10}),
        ("a + b", {"minimize": "a", "constraints": ["y == 15"]}, {"a": 5, "b": 10}),
    ],
)
def test_what_the_tolerance_covers(text, problem, expected):
    mix = optimize(from_text(f"y = {text}", ranges={h: SQUARE[h] for h in "ab" if h in text}), WEIGHED | problem).mix
    assert {name: mix[name] for name in expected} == expected


def test_inputs_that_only_harm_together_are_caught_at_the_corners():
    problem = WEIGHED | {"cost": {"a": 1, "b": 1}, "constraints": ["y >= 5", "a == b"]}
    model = from_text("y = max(a, b)", ranges=SQUARE)
    assert 5 <= model.predict(batches(optimize(model, problem))).min() < 5.02


@pytest.fixture(scope="module")
def stepped():
    generator = np.random.default_rng(1)
    a, b = generator.uniform(0, 10, (2, 300))
    y = np.where(a > 6, np.where(b > 3, 40 + b, 5 + a), 10 + 2 * a + b) + generator.normal(0, 0.3, 300)
    return pd.DataFrame({"a": a, "b": b, "kind": generator.choice(["x", "z"], 300), "y": y})


def test_m5p_matches_a_grid(stepped):
    model = fit(stepped, "y", "m5p", drop="kind", test_fraction=0.25)
    design = optimize(model, {"cost": {"a": 1, "b": 1}, "requirements": ["y >= 33"], "near_data": False})
    a, b = np.mgrid[0.05:9.9:400j, 0.05:9.9:400j].reshape(2, -1)
    worst = np.min([model.lower_bound({"a": a * i, "b": b * j}) for i, j in product((0.99, 1.01), repeat=2)], axis=0)
    assert design.value == pytest.approx((a + b)[worst >= 33].min(), abs=0.05)


@pytest.mark.parametrize(("family", "settings"), [("m5p", {}), ("forest", {"trees": 3})])
def test_the_printed_design_and_its_front_hold_throughout_the_tolerance(stepped, family, settings):
    model = fit(stepped, "y", family, jobs=1, **settings)
    problem = {"cost": {"a": 1, "b": 3}, "co2": {"a": 3, "b": 1}, "requirements": ["y >= 17"]}
    design = optimize(model, problem)
    (table,) = (table for table in design_tables(design) if table.title == "Design")
    assert [float(row[1]) for row in table.texts()[1:3]] == [design.mix["a"], design.mix["b"]]
    for mix in (design.mix, *(point.mix for point in design.tradeoff.front)):
        assert model.lower_bound(batches(design, mix)).min() >= 17
        for fold in (fold for fold in model.folds if fold.formula):
            assert replace(model, formula=fold.formula).predict(batches(design, mix)).min() >= 17


def test_a_bump_that_the_folds_lack_is_not_used(model):
    def shaped(text):
        return from_text(f"y = a + b{text}").formula

    bumpy = replace(model, formula=shaped(" + 80*exp(-(a - 30)^2/20)"), folds=(Fold(1, formula=shaped("")),) * 5)
    problem = {"cost": {"a": 1, "b": 1}, "requirements": ["y >= 110"], "near_data": False}
    assert 115 < optimize(bumpy, problem).value < 120
    unchecked = optimize(replace(bumpy, folds=()), problem)
    assert unchecked.value < 60 and "no folds' formulas" in unchecked.notes[0]
    assert design_tables(unchecked)[0].summary == unchecked.notes


def test_by_default_the_lower_bound_is_met_near_the_data(model, tested):
    problem = {"cost": {"a": 1, "b": 3}, "requirements": ["y >= 110"]}
    design, roaming = optimize(model, problem), optimize(model, problem | {"near_data": False})
    assert model.lower_bound(design.mix)[0] == design.predictions["y"].lower
    assert 110 <= model.lower_bound(batches(design)).min() < 113
    assert flags(model, design.mix) == [""] and flags(model, roaming.mix) == ["far from any training row"]
    assert any("near the training rows" in text for text in design.binding)
    nearest = design.nearest[0]
    spans = [column.high - column.low for column in model.inputs]
    apart = np.linalg.norm((tested[["a", "b"]] - pd.Series(design.mix)) / spans, axis=1)
    assert (nearest.distance, nearest.measured) == pytest.approx((apart.min(), tested["y"][apart.argmin()]))


@pytest.mark.parametrize(
    ("aim", "requirement", "side", "value"),
    [
        ("maximize", "flow <= 60", "upper", 60),
        ("minimize", "1/flow <= 1/60", "lower", 60),
        ("minimize", "50 <= flow <= 55", "predicted", 50),
        ("minimize", "predicted(flow) >= 60", "predicted", 60),
    ],
)
def test_each_requirement_uses_the_safe_side_of_its_model(model, tested, aim, requirement, side, value):
    flow = fit(tested.rename(columns={"a": "A"}), "flow", "linear", inputs="A")
    problem = {aim: "a", "requirements": [requirement, "a >= 30"], "tolerance": 0, "near_data": False}
    design = optimize(model, problem, models={"flow": replace(flow, folds=())})
    assert getattr(design.predictions["flow"], side) == pytest.approx(value, abs=1e-3)


def test_an_impossible_problem_names_only_what_conflicts():
    problem = BARE | {"minimize": "a", "constraints": ["a <= 3", "b >= 1", "y >= 15", "a + b >= 2"]}
    with pytest.raises(ConflictError, match="closest found for the first is 13") as caught:
        optimize(from_text("y = a + b", ranges=SQUARE), problem)
    assert caught.value.conflicts == ("y >= 15 (on the prediction)", "a <= 3", "b <= 10 (training range)")


def test_nearness_can_be_the_conflict(model):
    with pytest.raises(ConflictError, match="near_data = false") as caught:
        optimize(model, {"minimize": "a", "constraints": ["a >= b + 60", "y >= 20"]})
    assert [text[:12] for text in caught.value.conflicts][:2] == ["a >= b + 60", "near the tra"]


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        ({"constraint": []}, "Did you mean 'constraints'"),
        ({"cost": {"aa": 1}}, "no input 'aa'"),
        ({"cost": {"a": "cheap"}}, "must be a number"),
        ({"cost": {}}, "no aim"),
        ({"fixed": {"bb": 3}}, "no input 'bb'"),
        ({"fixed": {"a": 500}}, "outside the training range"),
        ({"fixed": {"a": 50, "constraints": ["y >= 1"]}}, "Move it up"),
        ({"fixed": {"A": 50}, "bounds": {"a": [60, 70]}, "near_data": False}, "outside the bounds"),
        ({"cost": {"a": 1, "A": 2}}, "two entries"),
        ({"bounds": {"a": [60, 20]}}, "low end"),
        ({"constraints": ["a + b"]}, "no comparison"),
        ({"constraints": ["a <= 2*q"]}, "q is not an input.*character 8"),
        ({"constraints": ["1 <= (a + b <= 2"]}, "never closed.*character 6"),
        ({"constraints": ["a >="]}, "missing"),
        ({"constraints": ["y >= 50"], "level": 0.999}, "too few rows.*predicted"),
        ({"level": 95}, "between 0 and 1"),
        ({"models": {"flow": "flow.json"}}, "Pass it"),
        ({"version": 3}, "version 3"),
        ({"density": {"a": 0}}, "above 0"),
        ({"tolerance": 1}, 'such as 0.01 or "1%"'),
        ({"tolerance": "some"}, "must be a number"),
        ({"tolerances": {"aa": 0.02}}, "no input 'aa'"),
        ({"cost": {"a": 1, "tolerance": 0.02}}, "Move it up"),
    ],
)
def test_mistakes_are_named(model, problem, message):
    with pytest.raises(FormulaFitError, match=message):
        optimize(model, {"cost": {"a": 1}} | problem)


def test_wide_bounds_invent_no_jump_and_no_binding_limit():
    limits = ["stress <= 20", "h <= 3*b", "b >= 180"]
    problem = {"minimize": "b*h", "constraints": limits, "bounds": {"b": (1, 1e6), "h": (1, 1e6)}}
    design = optimize(from_text("stress = 1.2e9/(b*h^2)"), problem | BARE)
    assert design.mix["b"] == pytest.approx((6e7 / 9) ** (1 / 3), rel=1e-3)
    assert len(design.binding) == 2 and not design.notes


def test_a_design_that_the_nearest_tests_contradict_is_moved_or_refused():
    a = np.linspace(0, 100, 400)
    model = fit(pd.DataFrame({"a": a, "y": a - 30 * (abs(a - 50) < 1.5) + np.sin(40 * a)}), "y", "linear")
    problem = {"minimize": "a", "requirements": [f"y >= {model.lower_bound({'a': 49}, 0.8)[0]}"], "level": 0.8}
    assert 51.4 <= optimize(model, problem).mix["a"] <= 51.8
    with pytest.raises(ConflictError, match="nearest real results"):
        optimize(model, problem | {"bounds": {"a": [0, 51]}})


def test_without_rows_the_design_stays_near_the_data_and_a_table_restores_the_rest(model, tested):
    problem, bare = {"cost": {"a": 1, "b": 3}, "requirements": ["y >= 110"]}, model.without_rows()
    blind, given = optimize(bare, problem), optimize(bare, problem, tested)
    assert flags(model, blind.mix) == [""] and model.lower_bound(batches(blind)).min() >= 110
    assert not blind.nearest and "not checked against real results" in blind.notes[0]
    assert len(given.nearest) == 3 and not given.notes
    # Weaker results than the model was fitted to call for a richer mix.
    assert optimize(bare, problem, tested.assign(y=tested["y"] - 30)).value > 1.1 * given.value


def test_densities_give_a_volume_unless_a_formula_means_a_total():
    rows = [["input", "cost", "density", "max", "min"], ["a", 1, 2, 10, 0], ["b", 3, 4, 10, 0], ["level", "none"]]
    model = from_text("y = a + b")
    assert optimize(model, [*rows, ["constraint", "volume == 6"]]).mix == {"a": 10, "b": 4}
    assert optimize(model, [*rows, ["constraint", "density == 24"]]).mix == {"a": 10, "b": 1}


@pytest.mark.parametrize(("family", "options"), [("m5p", {}), ("gp", {"work": 20_000})])
def test_designs_truly_meet_their_requirement(family, options):
    simulate = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "design.py")["simulate"]
    found = simulate(family, tables=1, count=3, jobs=1, **options)
    assert found["designed"].all() and found["throughout"].all() and found["extra"].between(0, 0.3).all()


def test_a_tradeoff_of_one_design_says_so():
    problem = {"cost": {"a": 1, "b": 2}, "co2": {"a": 1, "b": 3}, "bounds": SQUARE, "constraints": ["y >= 5"]}
    design = optimize(from_text("y = a + b"), problem | BARE)
    assert "nothing to trade" in next(table for table in design_tables(design) if table.title == "Trade-off").summary[0]
