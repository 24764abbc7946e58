import numpy as np
import pytest

from formulafit.core.table import make_dataset

RANDOM = np.random.default_rng(0)
CEMENT, NOISE = RANDOM.uniform(280, 480, 24).round(), RANDOM.normal(0, 1, (3, 24)).round(1)
CUBES = (CEMENT / 10).round(1) + NOISE
STRENGTH = CUBES.mean(axis=0).round(1)


def inputs(columns):
    return [c.header for c in make_dataset({"Cement": CEMENT, **columns, "Strength": STRENGTH}, "Strength")[0].inputs]


@pytest.mark.parametrize(
    "columns",
    [
        {"fc (psi)": (STRENGTH * 145.038 / 50).round() * 50},
        {"fc (psi)": np.append(540, (STRENGTH[1:] * 145.038).round())},
        {"Cube 1": CUBES[0], "Cube 2": CUBES[1], "Cube 3": CUBES[2]},
        {"predicted": CUBES[0], "lower_90": CUBES[0] - 3, "lower_bound_95": CUBES[0] - 3, "Residual": NOISE[0]},
        {"Mix no.": 1.1 + np.arange(24) // 3, "Job No": 2201 + np.arange(24) // 8, "Std": np.arange(24) * 7 % 24 + 1},
        {"Predicted strength (MPa)": CUBES[0], "predicted_Strength 2": CUBES[1]},
        {"Cast": 45352 + np.arange(24) // 3},
    ],
)
def test_what_gives_the_target_away_or_labels_it_is_no_input(columns):
    assert inputs(columns) == ["Cement"]


@pytest.mark.parametrize(
    "columns",
    [
        {"f7": 0.7 * CUBES[0], "f90": 1.2 * CUBES[1]},
        {"Core": CUBES[0]},
        {"E": 4700 * np.sqrt(CUBES[0] + 15).round(2)},
        {"Residual": 20 + NOISE[0]},
        {"Predicted slump": CUBES[0]},
    ],
)
def test_other_measurements_stay_however_close_they_are(columns):
    assert inputs(columns) == ["Cement", *columns]


def test_a_dash_for_an_ingredient_is_met_with_the_option_that_makes_it_zero(read):
    notes = make_dataset(read("ash,y\n-,1\n50,2\n80,4\n90,3\n"), "y")[1]
    assert "'ash': row 2. If a dash there means none, give `blank_is_zero='ash'`" in notes[0]


def test_another_target_in_another_unit_is_no_input():
    table = {"Cement": CEMENT, "Strength": STRENGTH, "fc (psi)": (STRENGTH * 145.038).round(), "Slump": 80 + NOISE[0]}
    assert [c.header for c in make_dataset(table, "Slump", other_targets=["Strength"])[0].inputs] == ["Cement"]


FUNCTIONS = [np.log, np.sqrt, np.square, np.reciprocal, lambda y: 22.5 * y, lambda y: 8 - y, lambda y: y / (30 + y)]


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("rows", [12, 40, 400])
def test_any_function_of_the_target_is_left_out_and_a_close_measurement_is_kept_and_named(function, rows):
    random = np.random.default_rng(rows)
    exact = random.uniform(15, 80, rows)
    y, early = exact.round(1), (0.7 * exact + random.normal(0, 0.5, rows)).round(1)
    for derived in (function(y), [float(f"{value:.5g}") for value in function(exact)]):
        data, notes = make_dataset({"x": random.normal(size=rows), "f7": early, "g": derived, "y": y}, "y")
        assert list(data.values) == ["x", "f7"]
        assert "'g'" in notes[0] and "'f7' (r = 1.00)" in notes[1]


def test_classes_of_the_target_are_left_out_and_a_dominant_cause_is_not():
    random = np.random.default_rng(0)
    steel, age = random.random(200) < 0.4, np.arange(1.0, 201)
    y = (random.uniform(20, 50, 200) + 60 * steel).round(2)
    table = {"kind": np.where(steel, "steel", "glass"), "verdict": np.where(y > 35, "pass", "fail"), "band": y // 10}
    assert list(make_dataset(table | {"y": y}, "y")[0].values) == ["kind"]
    assert list(make_dataset({"age": age, "z": y, "creep": np.log(age)}, "creep")[0].values) == ["age", "z"]


def test_a_counter_that_restarts_is_no_input_under_a_blank_header_but_a_factor_with_no_header_is(read):
    rows = "".join(f"{n % 4 + 1},{n * 7 % 11},{n * n % 13}\n" for n in range(12))
    assert list(make_dataset(read(",x,y\n" + rows), "y")[0].values) == ["x"]
    assert list(make_dataset(read(rows), "column 3")[0].values) == ["column 1", "column 2"]
