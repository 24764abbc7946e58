"""Tables and column names in the forms that Python users hand over."""

import numpy as np
import pandas as pd
import pytest

import formulafit
from formulafit.applying.predictions import predict_table

FRAME = pd.DataFrame({"a": [1.0, 4, 2, 8, 5, 7], "b": [3.0, 1, 4, 1, 5, 9]}).eval("y = 2 * a + b")


def fit(table=FRAME, target="y", **options):
    return formulafit.fit(table, target, "linear", test_fraction=0, **options)


@pytest.mark.parametrize("orient", ["dict", "list", "series", "records"])
def test_a_frame_as_a_dict_is_the_frame(orient):
    table = FRAME.to_dict(orient)
    assert fit(table).predict(table) == pytest.approx(FRAME["y"])


def test_columns_may_be_named_by_numbers_and_none_names_none():
    model = fit(FRAME.set_axis([0, 1, 2], axis=1), 2, drop=1, increasing=None)
    assert [column.header for column in model.inputs] == ["0"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": None}, "No target"),
        ({"target": FRAME["y"]}, "name, not its values"),
        ({"group_by": FRAME["a"]}, "name, not its values"),
        ({"group_by": ["a", "b"]}, "one column"),
        ({"table": FRAME.to_numpy()}, "give an array its headers"),
    ],
)
def test_mistakes_are_explained(options, message):
    with pytest.raises(formulafit.FormulaFitError, match=message):
        fit(**options)


def test_a_table_on_its_side_is_named_as_the_cause(tmp_path):
    path = tmp_path / "mixes.csv"
    named = FRAME.set_axis(["Cement", "Water", "Strength (MPa)"], axis=1)
    named.rename(index="M{}".format).T.to_csv(path)
    with pytest.raises(formulafit.FormulaFitError, match=r"'Strength \(MPa\)' names a row.*Transpose"):
        fit(path, "strength")
    with pytest.raises(formulafit.FormulaFitError, match="'Cement' names a row"):
        fit(named, "strength").predict(path)


def test_a_model_remembers_the_marks_for_missing_values(tmp_path):
    marked = pd.concat([FRAME, pd.DataFrame({"a": [-200.0], "b": [2.0], "y": [5.0]})], ignore_index=True)
    model = formulafit.load(fit(formulafit.read_table(marked, missing=-200)).save(tmp_path / "model.json"))
    assert [column.missing for column in model.inputs] == [(-200,), ()]
    np.testing.assert_allclose(model.predict(marked), [*FRAME["y"], np.nan])
    assert predict_table(model, marked)["flag"].iloc[-1] == "blank or unknown: a"
    assert model.predict(formulafit.read_table(marked, not_missing=-200))[-1] == pytest.approx(-398)
