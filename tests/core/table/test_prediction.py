import numpy as np
import pandas as pd
import pytest

from formulafit.core.columns import Column
from formulafit.core.errors import FormulaFitError
from formulafit.core.table import describe_headers, input_values, match_columns

COLUMNS = describe_headers(["Fly ash", "Age (day)", "Fläche [mm²]"])


def test_columns_are_matched_by_header_not_position(read):
    values = input_values(read("Fläche [mm²],other,Age (day),Fly ash\n1,2,3,4\n"), COLUMNS)
    assert {h: v.tolist() for h, v in values.items()} == {"Fly ash": [4], "Age (day)": [3], "Fläche [mm²]": [1]}
    with pytest.raises(FormulaFitError, match="no column 'Fly ash'"):
        input_values(read("Fläche [mm²],other,Age (day)\n1,2,3\n"), COLUMNS)


@pytest.mark.parametrize(
    "headers",
    [
        ["FLY ASH ", "age(day)", "Fla\u0308che [mm2]"],
        ["Fly_ash", "Age", "Fläche"],
        ["fly-ash (kg)", "Age, days", "fläche（mm^2）"],
    ],
)
def test_other_spellings_match(headers):
    assert list(match_columns(headers[::-1], COLUMNS).values()) == headers


def test_another_unit_is_converted_or_refused(read):
    for text in ("Age (h)\n36\n", "Age,x\nh,mm\n36,1\n", "Age\n36 h\n"):
        assert input_values(read(text), COLUMNS[1:2])["Age (day)"].tolist() == [1.5]
    assert input_values({"Age (day)": ["7", "36 h"]}, COLUMNS[1:2])["Age (day)"].tolist() == [7, 1.5]
    with pytest.raises(FormulaFitError, match=r"in day, but .* is in mm"):
        input_values(read("Age (mm)\n5\n"), COLUMNS[1:2])
    with pytest.raises(FormulaFitError, match=r"in day, but .* is in h"):
        match_columns(["Age (h)"], COLUMNS[1:2])
    assert match_columns(["Age (h)", "Age (d)"], COLUMNS[1:2]) == {"Age (day)": "Age (d)"}


def test_headers_that_differ_by_case_are_kept_apart():
    big, small = describe_headers(["D", "d"])
    assert match_columns(["d", "D"], [big, small]) == {"D": "D", "d": "d"}
    for columns, others in (([big, small], []), ([big], ["D", "d"])):
        with pytest.raises(FormulaFitError, match="no column 'D'"):
            match_columns(["d"], columns, others=others)


@pytest.mark.parametrize("wrap", [dict, pd.DataFrame])
def test_blanks_and_text_keep_their_rows(wrap):
    columns = [Column("x", "x"), Column("k", "k", levels=("1", "OPC"))]
    values = input_values(wrap({"x": ["2,5", None, "abc", np.inf], "k": [" opc", 1.0, "new", None]}), columns)
    np.testing.assert_equal(values["x"], [2.5, np.nan, np.nan, np.nan])
    assert values["k"].tolist() == ["OPC", "1", None, None]


def test_single_values_are_repeated_and_any_text_may_be_allowed():
    values = input_values({"x": [1, 2], "k": " new  kind"}, [Column("x", "x"), Column("k", "k", levels=())])
    assert values["k"].tolist() == ["new kind"] * 2


@pytest.mark.parametrize("cells", [["01", "2", "3a"], ["None"], ["2"], ["5%", "2"], ["TRUE"], ["NA", "2", "2"]])
def test_levels_that_look_like_numbers_or_blanks(read, cells):
    column = Column("k", "k", levels=("01", "2", "3a", "None", "5%", "TRUE", "NA"))
    table = read("x,k\n" + "".join(f"1,{cell}\n" for cell in cells))
    assert input_values(table, [column])["k"].tolist() == cells


def test_an_ambiguous_number_stops_a_prediction(read):
    for data in (read('x,y\n"1,234",1\n'), {"x": "1,234"}):
        with pytest.raises(FormulaFitError, match="decimal="):
            input_values(data, [Column("x", "x")])


@pytest.mark.parametrize(
    ("unit", "high", "value"), [("%", 30, 16), ("fraction", 0.3, 0.16), ("", 0.3, 0.16), ("", 30, 16)]
)
def test_percentages_take_the_scale_of_the_model(read, workbook, unit, high, value):
    def as_percent(book):
        book["S"]["A2"].number_format = "0%"

    for data in (read("sp\n16%\n"), {"sp": "16%"}, workbook(as_percent, S=[["sp"], [0.16]])):
        assert input_values(data, [Column("sp", "sp", unit, high=high)])["sp"] == pytest.approx([value])


def test_a_mapping_with_a_column_of_units_is_converted_or_refused():
    columns = describe_headers(["b (mm)"])
    assert input_values({"b": [10, 200], "b_units": ["in", "mm"]}, columns)["b (mm)"].tolist() == [254, 200]
    assert input_values({"b": 10, "b_units": "in"}, columns)["b (mm)"].tolist() == [254]
    with pytest.raises(FormulaFitError, match=r"needs .* in mm"):
        input_values({"b": 10, "b_units": "kg"}, columns)
