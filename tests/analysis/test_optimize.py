from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from formulafit import FormulaFitError, fit, from_text, optimize
from formulafit.applying.predictions import flags
from formulafit.design import ConflictError

FIXTURE = Path(__file__).parent / "fixtures" / "problem_v1.toml"
BARE = {"level": "none", "near_data": False}
SUM = from_text("y = a + b + c")
SQUARE = {"a": (0, 10), "b": (0, 10)}
CELLS = [
    ["My mix", None, None, None, None, None],
    ["Input", "Cost ($/kg)", "CO₂", "min", "max", "fixed"],
    ["a", 1, 3, 0, 10, None],
    ["b", 2.0, 1, 0, 10, ""],
    ["c", None, None, None, None, 2],
    [None] * 6,
    ["define", "share", "a/(a + b)"],
    ["Constraint", "share <= 0.75"],
    ["requirement", "y", ">=", 12],
    ["level", "none"],
    ["near data", False],
]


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
    pd.DataFrame([row + [None] * (6 - len(row)) for row in CELLS]).to_excel(
        tmp_path / "problem.xlsx", header=False, index=False, startrow=2, startcol=1
    )
    for problem in (FIXTURE, CELLS, tmp_path / "problem.xlsx"):
        design = optimize(SUM, problem)
        assert design.mix == pytest.approx({"a": 7.5, "b": 2.5, "c": 2}, abs=1e-4)
        assert [text.split(" (")[0] for text in design.binding] == ["share <= 0.75", "y >= 12"]
        front = np.array([point[:2] for point in design.tradeoff.front])
        assert front[[0, -1]] == pytest.approx(np.array([[12.5, 25], [20, 10]]), abs=1e-3)
        assert front[:, 1] == pytest.approx(50 - 2 * front[:, 0], abs=1e-3) and len(front) == 8
    assert len({len(row) for row in design.cells()}) == 1


@pytest.mark.parametrize("seed", range(5))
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


def test_m5p_matches_a_grid_and_its_printed_design_holds():
    generator = np.random.default_rng(1)
    a, b = generator.uniform(0, 10, (2, 600))
    y = np.where(a > 6, np.where(b > 3, 40 + b, 5 + a), 10 + 2 * a + b) + generator.normal(0, 0.3, 600)
    model = fit({"a": a, "b": b, "y": y}, "y", "m5p")
    design = optimize(model, {"cost": {"a": 1, "b": 1}, "requirements": ["y >= 33"], "near_data": False})
    grid = dict(zip("ab", np.mgrid[0.05:9.9:400j, 0.05:9.9:400j].reshape(2, -1), strict=True))
    assert design.value == pytest.approx((grid["a"] + grid["b"])[model.lower_bound(grid) >= 33].min() - 0.03, abs=0.03)
    assert model.lower_bound({name: float(f"{value:.6g}") for name, value in design.mix.items()})[0] >= 33
    assert "jump" in design.notes[0]


def test_by_default_the_lower_bound_is_met_near_the_data(model, tested):
    problem = {"cost": {"a": 1, "b": 3}, "requirements": ["y >= 110"]}
    design, roaming = optimize(model, problem), optimize(model, problem | {"near_data": False})
    assert model.lower_bound(design.mix)[0] == pytest.approx(110) == design.predictions["y"].lower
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
    design = optimize(model, {aim: "a", "requirements": [requirement, "y >= 60"]}, models={"flow": flow})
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
        ({"version": 2}, "version 2"),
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


def test_a_design_that_the_nearest_tests_contradict_says_so():
    a = np.linspace(0, 100, 400)
    model = fit(pd.DataFrame({"a": a, "y": a - 30 * (abs(a - 50) < 1.5) + np.sin(40 * a)}), "y", "linear")

    def doubted(least):
        design = optimize(model, {"minimize": "a", "requirements": [f"y >= {least}"], "level": 0.8})
        return any("too hopeful" in note for note in design.notes)

    assert doubted(model.lower_bound({"a": 50}, 0.8)[0]) and not doubted(5)


def test_a_tradeoff_of_one_design_says_so():
    problem = {"cost": {"a": 1, "b": 2}, "co2": {"a": 1, "b": 3}, "bounds": SQUARE, "constraints": ["y >= 5"]}
    design = optimize(from_text("y = a + b"), problem | BARE)
    assert "nothing to trade" in next(table for table in design.tables() if table.title == "Trade-off").summary[0]
