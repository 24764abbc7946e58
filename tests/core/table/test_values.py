import json
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

from formulafit.core.errors import FormulaFitError
from formulafit.core.table import ambiguities, input_values, load_table, make_dataset, read_table
from formulafit.core.wording.notes import storable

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


def test_a_model_remembers_where_a_blank_is_zero(read):
    text = "ash,sand,y\n50,0,1\n,2,2\nN/A,3,4\n80,4,3\n"
    inputs = make_dataset(read(text, blank_is_zero="ash", not_missing="ash=N/A"), "y")[0].inputs
    mapping = {"ash": [7, None, "-", "n/a", "<5"], "sand": [1, None, 1, 1, 1]}
    for new in (mapping, read("ash,sand\n7,1\n,?\n-,1\nn/a,1\n<5,1\n")):
        found = input_values(new, inputs)
        np.testing.assert_equal([found["ash"], found["sand"]], [[7, 0, 0, 0, NAN], [1, NAN, 1, 1, 1]])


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


@pytest.mark.parametrize(
    "head", ["b,b_units,P,P_units", "b,Unit,P,Unit", "b,Unit of b,P,P UOM", "b,measured in,P,given in"]
)
def test_columns_of_units_convert_their_quantity_once(read, head):
    table = read(f"{head}\n10,in,100,kips\n230,mm,460,kN\n20,cm,4000,N\n5,,1,kN\n")
    for again in (table, read_table(table)):
        np.testing.assert_allclose(again[["b", "P"]].T, [[254, 230, 200, NAN], [444.82216, 460, 4, 1]])
        assert again.attrs["units"] == {"b": "mm", "P": "kN"}
    assert list(make_dataset(table, "P")[0].values) == ["b"]


@pytest.mark.parametrize(("head", "units"), [("b,d,Units", "in mm"), ("b,d,d unit", "°C °F"), ("b,d,Units", "SI US")])
def test_units_that_cannot_be_converted_without_a_guess_stop_the_fit(read, head, units):
    text = f"{head},y\n" + "".join(f"{n * n},{9 - n},{units.split()[n % 2]},{n * 5 % 7}\n" for n in range(6))
    with pytest.raises(FormulaFitError, match="gives the rows different units"):
        make_dataset(read(text), "y")
    assert len(make_dataset(read(text, categories=head[4:]), "y")[0]) == 6


def test_one_unit_in_a_column_is_the_unit_and_letters_are_levels(read):
    table = read("b,b unit,x,Unit,size\n1,mm,4,A,S\n2,mm,5,B,M\n3,mm,7,A,L\n")
    assert table.attrs["units"] == {"b": "mm"}
    assert not ambiguities(load_table(table), table.columns)


@pytest.mark.parametrize("code", [-2146826246, -2146826281.0, "-2146826273", "-2,146,826,259"])
def test_the_numbers_that_stand_for_excels_errors_are_missing(code):
    np.testing.assert_equal(column(1.5, code, 3), [1.5, NAN, 3])
    inputs = make_dataset({"x": [1, 2, 4], "y": [1, 5, 2]}, "y")[0].inputs
    assert np.isnan(input_values({"x": code}, inputs)["x"]).all()


def test_a_mark_for_none_can_be_kept_as_the_note_says(read):
    text = "kind,ash,y\nplain,5,1\nN/A,N/A,2\nribbed,9,4\nplain,7,3\nn/a,5,8\nribbed,N/A,6\n"
    notes = " ".join(make_dataset(read(text), "y")[1])
    assert "`not_missing='kind=N/A'`" in notes and "`blank_is_zero='ash'` `not_missing='ash=N/A'`" in notes
    data = make_dataset(read(text, not_missing="N/A", blank_is_zero="ash"), "y")[0]
    assert data.values["ash"].tolist() == [5, 0, 9, 7, 5, 0]
    assert data.inputs[0].levels == ("N/A", "plain", "ribbed")
    assert input_values(read(text), data.inputs)["kind"].tolist() == data.values["kind"].tolist()
    assert read(text, blank_is_zero="kind")["kind"].tolist().count("none") == 2


def test_units_after_in_or_alone_and_codes_under_a_type(read):
    table = read("a (in %),(mm),M (in lb),d [in mm],Type of bar\n" + "1,2,3,4,0\n1,2,3,4,1\n1,2,3,4,2\n" * 2)
    assert list(table.attrs["units"].values()) == ["%", "mm", "in lb", "mm"]
    assert "`categories='Type of bar'`" in table.attrs["notes"][0]


def test_a_garbled_header_is_explained_by_the_encoding(read):
    with pytest.raises(FormulaFitError, match=r"no column 'τ'.*Windows-1252.*`encoding="):
        make_dataset(read("σ,τ\n1,2\n".encode("gbk")), "τ")


def test_stored_notes_quote_no_cell_and_name_no_unused_column(read):
    text = "Client,Slump,x,y\nAcme,5,1,2\nBolt,zz,secret,3\nCole,,3,9\nDyer,,5,4\nEwe,,6,1\n"
    notes = make_dataset(read(text), "y")[1]
    for word in ("secret", "zz", "Client", "Slump"):
        assert word in " ".join(notes) and word not in " ".join(storable(notes))
    assert "'x': 1 cell (row 3) counted as missing." in storable(notes)


def test_the_cells_stay_as_the_file_had_them_unless_they_are_edited(read):
    frame = read("No,x\n007,1.10\n008,<0.01\n009,2.50\n").iloc[::-1].copy()
    frame.loc[4, "x"] = 3
    columns = load_table(frame).columns
    assert [columns[h].cells.tolist() for h in frame] == [["009", "008", "007"], [3, "<0.01", "1.10"]]
