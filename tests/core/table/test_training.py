import numpy as np
import pytest

from formulafit.core.errors import FormulaFitError
from formulafit.core.table import make_dataset

RANDOM = np.random.default_rng(3)
COUNT = np.arange(1, 41)
X = RANDOM.uniform(1, 9, 40).round(2)
Y = (20 + 3 * X + RANDOM.normal(size=40)).round(1)


def inputs_of(data, target="y", **options):
    return [column.header for column in make_dataset(data, target, **options)[0].inputs]


@pytest.mark.parametrize(
    ("header", "values", "reason"),
    [
        ("No.", COUNT, "row numbers"),
        ("Unnamed: 0", COUNT - 1, "row numbers"),
        ("S/N", COUNT, "row numbers"),
        ("Unnamed: 0", np.r_[0:25, 0:15], "row numbers"),
        ("S/N", RANDOM.permutation(COUNT % 8 + 1), "row numbers"),
        ("Run", RANDOM.permutation(COUNT), "row numbers"),
        ("SampleID", COUNT * 7 + 1000, "an identifier"),
        ("Mix no", COUNT // 3, "an identifier"),
        ("Cube", [f"C-{n}" for n in COUNT], "an identifier"),
        ("From", ["Li et al.", "Wu (2004)"] * 20, "references"),
        ("Reference", COUNT // 9, "references"),
        ("Cast", ["01/02/2024", "03/02/2024"] * 20, "dates"),
        ("Test date", COUNT + 45000, "dates"),
        ("Year", COUNT // 4 + 2000, "dates"),
        ("Remarks", ["ok", "cracked"] * 20, "remarks"),
        ("Temperature", [20] * 40, "constant"),
        ("Fibre", [1, 2, 3] + [None] * 37, "empty"),
        ("fold", COUNT % 5, "split"),
        ("Use", ["Train", "Test"] * 20, "split"),
        ("f (psi)", (Y * 145.038).round(-1), "the target in another unit"),
        ("kPa", Y * 1000, "the target in another unit"),
    ],
)
def test_columns_that_are_no_input_unless_named(header, values, reason):
    data = {header: values, "x": X, "y": Y}
    dataset, notes = make_dataset(data, "y")
    assert list(dataset.values) == ["x"]
    assert any(repr(header) in note and reason in note for note in notes)
    assert inputs_of(data, inputs=[header, "x"], fill=True) == [header, "x"]


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Age", COUNT),
        ("Dosage", COUNT * 5),
        ("No. of bars", COUNT % 4),
        ("Reynolds number", COUNT * 1000),
        ("Plasticity index", COUNT),
        ("ID (mm)", COUNT),
        ("NO", RANDOM.integers(0, 30, 40) * 11),
        ("Age (years)", COUNT),
        ("Initial set", COUNT * 5 + 100),
        ("Source", ["river", "quarry"] * 20),
        ("Mix", ["A", "B"] * 20),
        ("Proportions", ["1:2:4", "1:3:6"] * 20),
        ("Cylinder strength", (0.8 * Y + RANDOM.normal(size=40) / 3).round(1)),
        ("n", COUNT % 4 + 1),
    ],
)
def test_real_inputs_stay(header, values):
    assert inputs_of({header: values, "x": X, "y": Y}) == [header, "x"]


@pytest.mark.parametrize("header", ["x", "n", "column 1"])
def test_a_count_stays_as_the_only_input(header):
    assert inputs_of({header: COUNT, "y": Y}) == [header]


def test_the_target_in_another_unit_stays_as_the_only_input():
    assert inputs_of({"No": COUNT, "psi": Y * 145.038, "y": Y}) == ["psi"]


def test_reserved_names_are_ordinary_columns():
    names = ["S", "N", "E", "I", "lambda", "C", "R", "C3A", "SF1"]
    data = dict(zip(names, RANDOM.uniform(1, 9, (9, 40)), strict=True))
    dataset, _ = make_dataset(data | {"y": 2 * data["E"] + data["S"]}, "y")
    assert [column.symbol for column in dataset.inputs] == names


def test_other_targets_and_reserved_columns_are_no_input():
    data = {"x": X, "slump": X**2, "lab": COUNT % 3 / 2, "z": -X, "y": Y}
    assert inputs_of(data, other_targets=["sl", "y"], reserved=["lab"], drop=["z"]) == ["x"]
    assert inputs_of(data, inputs=["x", "slump"], other_targets=["slump"]) == ["x"]


def test_every_dropped_row_is_counted_with_its_reason_and_number(read):
    table = read("Tests\n\nx,kind,y\nmm,,MPa\n1,a,2\n,b,3\n3,a,<1\n4,,5\n5,b,7\n6,A,9\n,a,\n")
    dataset, notes = make_dataset(table, "y")
    assert dataset.rows.tolist() == [5, 9, 10]
    assert notes[-4:-1] == [
        "Left out 2 rows with no value for 'y': rows 7, 11.",
        "Left out 1 row with no value for 'x': row 6.",
        "Left out 1 row with no value for 'kind': row 8.",
    ]
    assert [(c.unit, c.levels) for c in (*dataset.inputs, dataset.target)] == [
        ("mm", None),
        ("", ("a", "b")),
        ("MPa", None),
    ]
    filled, _ = make_dataset(table, "y", fill=True)
    assert filled.rows.tolist() == [5, 6, 8, 9, 10]
    assert np.isnan(filled.values["x"][1]) and filled.values["kind"][2] is None


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"x": X, "y": 5}, {}, "'y' is constant"),
        ({"x": X, "y": ["a", "b"] * 20}, {}, "holds text"),
        ({"x": X, "y": None}, {}, "has no numbers"),
        ({"x": [1, 2], "y": [3, 4]}, {}, "too few rows"),
        ({"x": [1, 2, None], "y": [3, 4, 5]}, {}, "too few rows.*row 3"),
        ({"x": [1, 2, 3], "y": [3, None, None]}, {}, "too few rows"),
        ({"No": COUNT, "y": Y}, {}, "No column is left.*row numbers"),
        ({"x": X, "y": Y}, {"inputs": ["y"]}, "cannot be an input"),
        ({"x": X, "y": Y}, {"drop": ["w"]}, "no column 'w'"),
        ({"x": X, "y": Y[:5]}, {}, "same number of values"),
        ([1, 2], {}, "not list"),
    ],
)
def test_errors(data, options, message):
    with pytest.raises(FormulaFitError, match=message):
        make_dataset(data, "y", **options)
