import json
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

from formulafit.core.errors import FormulaFitError
from formulafit.core.table import ambiguities, load_table, make_dataset, read_table

NAN = np.nan


def column(*cells, header="x", **options):
    return read_table({header: list(cells)}, **options)[header].tolist()


@pytest.mark.parametrize(
    ("text", "value"),
    {
        " 12 ": 12,
        "−3.5": -3.5,
        "–3.5": -3.5,
        "3.5-": -3.5,
        "+.5": 0.5,
        "5.": 5,
        "1.2E-3": 0.0012,
        "1.2×10³": 1200,
        "2 x 10^-2": 0.02,
        "１２．５": 12.5,
        "12,5": 12.5,
        "1,234.5": 1234.5,
        "1.234,5": 1234.5,
        "1,234,567": 1234567,
        "12,34,567": 1234567,
        "1\u00a0234,5": 1234.5,
        "1'234.5": 1234.5,
        "'42": 42,
        "16%": 16,
        "16 %": 16,
        "26.56# ": 26.56,
        "3.75※": 3.75,
        "26.5¹": 26.5,
        "26.5 [3]": 26.5,
        "26.5a": 26.5,
        "26.5 (b)": 26.5,
        "35.2 ± 1.1": 35.2,
        **dict.fromkeys(["", "-", "—", "n/a", "NA", "N.D.", "#DIV/0!", "inf", "1e999", "NaN"], NAN),
        **dict.fromkeys(["<10", "≥ 5", "87~89", "87-89", "about 12", "(3.5)", "failed", "1_0", "5 cm"], NAN),
    }.items(),
)
def test_one_cell_among_numbers(text, value):
    np.testing.assert_equal(column("20", text, "30", "40"), [20, value, 30, 40])


def test_cells_that_count_as_missing_are_reported(read):
    table = read("x,y\n1,<10\n2,87~89\n3,5\n4,-\n5,6\n")
    assert table.attrs["notes"] == ("'y': 2 cells such as '<10', '87~89' (rows 2-3) counted as missing.",)


def test_units_typed_in_cells():
    table = read_table({"age": ["7 d", "28 days", "90d"], "sp": ["1%", "2%", "0"], "h (mm)": ["5 mm", "6", "7 cm"]})
    np.testing.assert_equal(table.to_numpy().T, [[7, 28, 90], [1, 2, 0], [5, 6, NAN]])
    assert table.attrs["units"] == {"age": "d", "sp": "%", "h (mm)": "mm"}
    assert column(0.16, "12%", 0.2) == [0.16, 0.12, 0.2]


def test_a_blank_is_zero_only_on_request():
    cells = ("50", "", "-", "n/a", "<5")
    np.testing.assert_equal(column(*cells), [50, NAN, NAN, NAN, NAN])
    np.testing.assert_equal(column(*cells, blank_is_zero="x"), [50, 0, 0, NAN, NAN])
    assert column(2.5, None, blank_is_zero="x") == [2.5, 0]


def test_categories():
    assert column("42.5N", "42.5R", "52.5N") == ["42.5N", "42.5R", "52.5N"]
    assert column("OPC", " opc ", "OPC", "None", "NA", "-", "") == ["OPC", "OPC", "OPC", "None", "NA", None, None]
    assert column("Béton", "Be\u0301ton", "BÉTON") == ["Béton"] * 3
    assert column("1a", "1b", "2a", "2b") == ["1a", "1b", "2a", "2b"]
    assert column("5-10", "10-20") == ["5-10", "10-20"]
    assert column(*[1, 2.0, "control"] * 3)[:3] == ["1", "2", "control"]
    assert column(1, 2, 1, categories="x") == ["1", "2", "1"]
    assert column("TRUE", False, "true") == [1, 0, 1]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('x,y\n"1,234",0.5\n980,2\n', [1234, 980]),
        ('x,y\n"1,234",1\n"2,345.5",2\n', [1234, 2345.5]),
        ("x;y\n1,234;0,5\n2;2\n", [1.234, 2]),
        ("x;y\n1.234;0,5\n980;2\n", [1234, 980]),
        ("x;y\n1.234;0.5\n2;2\n", [1.234, 2]),
        ("x,y\n1.234,1\n2.345,2\n", [1.234, 2.345]),
        ("x;y\n1,234;1\n0,345;2\n", [1.234, 0.345]),
    ],
)
def test_the_rest_of_the_table_settles_a_separator(read, text, values):
    table = read(text)
    assert table["x"].tolist() == values
    assert not ambiguities(load_table(table), table.columns)


@pytest.mark.parametrize(
    ("text", "cell", "point", "comma"),
    [
        ('x,y\n"1,234",1\n980,2\n7,4\n', "A2 (1,234)", 1234, 1.234),
        ("x;y\n1.234;1\n980;2\n7;4\n", "A2 (1.234)", 1.234, 1234),
        ("x\ty\n1,234\t1\n1.1\t2\n1.3\t4\n", "A2 (1,234)", 1234, 1.234),
    ],
)
def test_fit_stops_where_nothing_settles_it(read, text, cell, point, comma):
    with pytest.raises(FormulaFitError, match=r"decimal='(point|comma)'.*decimal='(point|comma)'") as error:
        make_dataset(read(text), "y")
    assert cell in str(error.value)
    for decimal, value in (("point", point), ("comma", comma)):
        assert make_dataset(read(text, decimal=decimal), "y")[0].values["x"][0] == value


def test_an_ambiguity_in_an_unused_column_does_not_stop_the_fit(read):
    table = read('x,z,y\n1,"1,234",1\n5,-200,2\n7,-200,4\n')
    assert len(make_dataset(table, "y", drop=["z"])[0]) == 3


@pytest.mark.parametrize("marker", [-200, -1, -999, 9999])
def test_a_repeated_placeholder_stops_the_fit_until_it_is_settled(read, marker):
    text = f"x,y\n4,1\n{marker},2\n6,4\n{marker},3\n9,7\n"
    with pytest.raises(FormulaFitError, match=f"rows 3, 5.*`missing='{marker}'.*not_missing='{marker}'"):
        make_dataset(read(text), "y")
    assert make_dataset(read(text, missing=marker), "y")[0].rows.tolist() == [2, 4, 6]
    assert len(make_dataset(read(text, not_missing=[str(marker)]), "y")[0]) == 5
    assert len(make_dataset(read(text), "y", literal=True)[0]) == 5
    assert len(make_dataset(read(text).replace(marker, np.nan), "y")[0]) == 3


@pytest.mark.parametrize("x", [[-1, 1, -1, 1, 0], [-20, 5, -20, 20, 40], [-1, -3, -1, 2, 5], [-1, 0, 1, 2, 3]])
def test_real_negative_values_are_not_questioned(x):
    assert not ambiguities(load_table({"x": x}), ["x"])


def test_a_placeholder_can_be_set_for_one_column():
    data = pd.DataFrame({"Slump": [-1, 50, -1, 80], "T": [-5, -1, 3, 8]})
    assert "missing=['Slump=-1']" in ambiguities(load_table(data), data.columns)[0]
    assert read_table(data, missing="slump=-1").count().tolist() == [2, 4]


def test_a_plain_dataframe_is_tidied_and_left_unchanged():
    data = pd.DataFrame({0: ["1,5", "2", None], 1: pd.array([1, None, 3], dtype="Int64")}, index=list("abc"))
    data["code"] = pd.Categorical([1, 2, 1])
    data["day"] = pd.to_datetime(["2024-01-01", None, "2024-01-03"])
    data["kind"] = pd.array(["a", None, "A"], dtype="string")
    before = data.copy()
    table = read_table(data)
    np.testing.assert_equal(table[["0", "1"]].to_numpy().T, [[1.5, 2, NAN], [1, NAN, 3]])
    assert table["code"].tolist() == ["1", "2", "1"]
    assert table["kind"].tolist() == ["a", None, "a"]
    assert table["day"].isna().tolist() == [False, True, False]
    assert load_table(table).rows.tolist() == [1, 2, 3]
    pd.testing.assert_frame_equal(data, before)


def test_what_was_learned_survives_slicing_and_copying(read):
    table = read('x,y\nmm,MPa\n"1,234",1\n980,2\n7,4\n8,5\n')
    for copy in (table.iloc[:3], deepcopy(table), pd.concat([table[:2], table[2:]])):
        again = read_table(copy)
        assert again.attrs["units"] == {"x": "mm", "y": "MPa"}
        assert ambiguities(load_table(again), ["x"])


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["300", "〃", "-do-", "350", "ditto"], [300, 300, 300, 350, 350], None),
        (["45.4 (1.2)", "38 (2%)"], [45.4, 38], None),
        (["7-day", "28-day"], [7, 28], "day"),
        (["1 day", "7 days", "28 days", "3 months", "6 months", "1 year"], [1, 7, 28, *[np.nan] * 3], "days"),
        (["nil", "50", "nil", "100", "nil", "50"], [np.nan, 50, np.nan, 100, np.nan, 50], None),
        (["42.5", "42.5R", "52.5"] * 3, ["42.5", "42.5R", "52.5"] * 3, None),
        (["100x200", "100×200", "150x300"], ["100x200", "100x200", "150x300"], None),
    ],
)
def test_columns_as_laboratories_type_them(cells, values, unit):
    table = read_table({"x": cells})
    np.testing.assert_equal(table["x"].tolist(), values)
    assert table.attrs["units"].get("x") == unit


def test_a_duration_is_a_number_of_days():
    ages = pd.to_timedelta([36, 672], "h")
    for table in (pd.DataFrame({"age": ages}), {"age": ages.to_pytimedelta()}):
        assert read_table(table)["age"].tolist() == [1.5, 28]


def test_several_marks_in_one_column_are_all_questioned():
    questions = ambiguities(load_table({"x": [-1, -200, -1, -200, 30, 41, 52, 63]}), ["x"])
    assert [question.split()[0] for question in questions] == ["-200", "-1"]
    assert not ambiguities(load_table({"x": [-200, -100, 0, 100, 200] * 2}), ["x"])


def test_the_attrs_can_be_written_as_json_as_parquet_does(read):
    assert json.loads(json.dumps(read("x (mm),y\n1,2\n").attrs))["units"] == {"x (mm)": "mm"}


@pytest.mark.parametrize("units", [["кг/м³", "сут", "МПа"], ["bags", "lit/cu.m", "N/sq.mm"], ["kg", "W/mK", "sq ft"]])
def test_unit_rows_in_other_spellings(read, units):
    assert read(f"a,b,c\n{','.join(units)}\n4,5,6\n").attrs["units"] == dict(zip("abc", units, strict=True))
