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
        {"E": 4700 * np.sqrt(STRENGTH + 15).round(2)},
        {"Residual": 20 + NOISE[0]},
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
